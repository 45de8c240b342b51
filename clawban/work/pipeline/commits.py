"""Commits the developer's work, and has it repair a message that the repository's hook refuses."""

import re
import textwrap
from functools import partial

from clawban.app.config.work import Role
from clawban.work.failure import Failure
from clawban.work.git.command import Refusal
from clawban.work.job import CapError, Job
from clawban.work.preflight import recheck
from clawban.work.results import Development
from clawban.work.roles.call import call_role
from clawban.work.state import CurrentTask, LastTry, Notes
from clawban.work.text import abridged, one_line

_WIDTH = 72
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) +")
_REPAIR = (
    "The files are finished, but the repository's commit-msg hook refused their commit's message. "
    "Change no file, and leave the hook as it is. Put a whole message that the hook will take in "
    "`commit_message`, and set `done` to true."
)


def commit_try(job: Job, task: CurrentTask) -> LastTry | Failure:
    """Commit the developer's newest try, in place of the unapproved one that it repairs."""
    worktree, last = job.worktree, LastTry.load(job.state)
    if last and last.tip == worktree.head() and not worktree.uncommitted_files():
        return last  # It is committed already, as when its review was cut off.
    start, subject, body = task.start or worktree.head(), task.title, task.log[-1].text
    if last and last.tip == task.replaces and _is_private(job, last.start):
        worktree.git.run("reset", "--soft", start := last.start)
        if last.task_id == task.id:
            subject, body = last.subject, last.body  # The newest summary tells only of the repair.
    if task.subject:
        subject, body = task.subject, task.body
    if refusal := _commit(job, subject, body, spare=task.commit_message):
        return refusal
    made = LastTry(
        task_id=task.id, start=start, tip=worktree.head(), subject=subject_of(subject), body=body
    )
    made.save(job.state)
    return made


def commit_the_rest(job: Job) -> Failure | None:
    """Commit any changes that belong to no finished task. Return why they were refused."""
    return _commit(job, "Keep the remaining changes")


def subject_of(title: str, width: int = _WIDTH) -> str:
    """Fit a title into one line of a log, cut between words and with no full stop."""
    line = re.sub(r"(?<!\.)\.$", "", one_line(title))
    if len(line) <= width:
        return line
    start = line[:width]
    return f"{(start.rpartition(' ')[0] or start[:-1]).rstrip(',;:')}…"


def _is_private(job: Job, start: str) -> bool:
    """Tell whether the commits since `start` are the branch's alone, so that they may be redone."""
    ledger, git = job.ledger, job.worktree.git
    if not (job.worktree.is_on_its_branch() and git.is_ancestor(start, "HEAD")):
        return False
    handed_over = filter(None, (ledger.shared_commit, ledger.delivered_commit))
    elsewhere = (f"--exclude={ledger.branch}", "--branches", "--remotes", "--tags", *handed_over)
    span = f"{start}..HEAD"
    own = git.run("rev-list", "--ignore-missing", span, "--not", *elsewhere)
    return own == git.run("rev-list", span)


def _message(job: Job, title: str, body: str) -> str:
    # Masked first, as a secret that is cut or wrapped would not be recognised.
    title, body = job.run.masked(title), job.run.masked(body)
    with_title = partial(job.run.workspace.settings.commit_subject, job.key)
    room = max(_WIDTH - len(with_title("")), _WIDTH // 2)
    lines = [with_title(subject_of(title, room)), "", *map(_wrapped, body.splitlines())]
    return "\n".join(lines).strip()


def _wrapped(line: str) -> str:
    """Wrap a line of prose, or an item of a list. Indented code and long words stay whole."""
    item = _LIST_ITEM.match(line)
    if line.startswith(("    ", "\t")) and not item:
        return line
    indent = " " * len(item[0]) if item else ""
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _commit(job: Job, title: str, body: str = "", *, spare: str | None = None) -> Failure | None:
    """Commit, or return why the files were refused. `spare` is a second message to try."""
    message = _message(job, title, body)
    refusal = _commit_all(job, message)
    if refusal and refusal.is_of_message and spare:
        refusal = _commit_all(job, message := spare)
    if refusal and refusal.is_of_message:
        return _repair(job, message, refusal.reason)
    return _failure(refusal) if refusal else None


def _commit_all(job: Job, message: str) -> Refusal | None:
    refusal = job.worktree.commit_all(job.run.masked(message))
    if refusal and refusal.command and not refusal.hook:
        recheck.require_signing(job.worktree.git, "HEAD")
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
    result = call_role(
        job, Role.DEVELOPER, Development, told, step, instruction=_REPAIR, resumes=True
    )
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
