"""Commits the developer's work, and has it repair a message that the repository's hook refuses."""

from clawban.app.config.work import Role
from clawban.work.failure import Failure
from clawban.work.git.command import Refusal
from clawban.work.job import CapError, Job
from clawban.work.results import Development
from clawban.work.roles.call import call_role
from clawban.work.state import Notes
from clawban.work.text import abridged, one_line

_REPAIR = (
    "The files are finished, but the repository's commit-msg hook refused their commit's message. "
    "Change no file, and leave the hook as it is. Put a whole message that the hook will take in "
    "`commit_message`, and set `done` to true."
)


def commit(job: Job, title: str, body: str = "", *, spare: str | None = None) -> Failure | None:
    """Returns why the files were refused, if they were. `spare` is a second message to try."""
    subject = job.run.workspace.settings.commit_subject(job.key, one_line(title))
    message = f"{subject}\n\n{body}".strip()
    refusal = _commit_all(job, message)
    if refusal and refusal.is_of_message and spare:
        refusal = _commit_all(job, message := spare)
    if refusal and refusal.is_of_message:
        return _repair(job, message, refusal.reason)
    return _failure(refusal) if refusal else None


def _commit_all(job: Job, message: str) -> Refusal | None:
    refusal = job.worktree.commit_all(job.run.masked(message))
    if refusal and refusal.command:
        job.keep_private(refusal.reason, echoed=message)
    return refusal


def _failure(refusal: Refusal) -> Failure:
    if refusal.command is None:
        return Failure(f"The commit was refused: {refusal.reason}")
    return Failure(f"The commit was refused: {refusal.command} {refusal.fate}.", refusal.reason)


def _repair(job: Job, refused: str, reason: str) -> Failure | None:
    told = {"Refused message": refused, "What the hook said": reason}
    step = "repairing a commit message"
    result = call_role(job, Role.DEVELOPER, Development, told, step, instruction=_REPAIR)
    message = (result.commit_message or result.summary).strip() or refused
    refusal = _commit_all(job, message)
    subject = message.splitlines()[0]
    if refusal and refusal.is_of_message:
        raise CapError(
            f"the commit-msg hook also refused the repaired message, “{abridged(subject)}”: it "
            f"{refusal.fate}. "
            'Set `work.commit_message` to the form that it wants, such as "feat: {title}".',
            refusal.reason,
        )
    if refusal:
        return _failure(refusal)
    # The next task's developer can then give a fitting message at once.
    Notes.add(job.state, [f"The commit-msg hook refused a plain title, and took: {subject}"])
    job.run.warn("The commit-msg hook refused a message. `work.commit_message` can prevent that.")
    return None
