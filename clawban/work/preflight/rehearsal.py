"""Takes the steps that need no agent before a ticket's first call, to see that they work.

The worktree, `init` and the checks on the base are the ticket's own, so none is done twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from clawban.app.failures import explained
from clawban.core.errors import ClawbanError, Code
from clawban.work.failure import Failure
from clawban.work.faults import SetupError, lacks_a_program
from clawban.work.git.command import Refusal
from clawban.work.git.commit import through_hook
from clawban.work.git.urls import without_login
from clawban.work.job import CapError, Job
from clawban.work.ledger import Ledger
from clawban.work.preflight import recheck
from clawban.work.preflight.unshared import warn_of_unshared_files
from clawban.work.sandbox import Place
from clawban.work.sandbox.home import Home
from clawban.work.state import WorkTicket


@contextmanager
def rehearsed(job: Job) -> Iterator[None]:
    """Rehearse a commit and the checks, once the block has made the worktree and run `init`.

    If a new ticket meets a fault, it is forgotten, and so will start from the base as it is then.
    """
    job.require_room()
    if not _is_new(job):
        yield
        recheck.require_signing(job.worktree.git, "HEAD")
        return
    if job.ledger.is_initialised:  # A rehearsal was cut off, and a hook may have left files.
        job.run.workspace.repository.discard_worktree(job.folder, job.ledger.branch)
    try:
        with explained(), recheck.unless_the_machine_fails(job):
            yield
            recheck.require_signing(job.worktree.git, "HEAD")
            _try_hooks_once(job)
            recheck.require_runnable_checks(job, job.worktree.head())
    except CapError as cap:
        _forget(job)
        failure = cap.failure.reworded(f"No ticket can start: {cap.failure}")
        raise SetupError(failure, "Put that right, then run the command again.") from cap
    except ClawbanError as error:
        _forget(job)
        if error.is_outage:
            raise
        raise SetupError(
            Failure("No worktree can be set up.", error.message), error.hint
        ) from error
    warn_of_unshared_files(job)


def _is_new(job: Job) -> bool:
    """Tell whether neither an agent nor a person has worked on the ticket's branch."""
    ledger = job.ledger
    if ledger.total.calls or ledger.shared_commit:
        return False
    if job.folder.exists() and (ledger.ticket.handovers or WorkTicket.load(job.state)):
        return False
    return job.run.workspace.repository.local_tip(ledger.branch) in (None, ledger.start_commit)


def _forget(job: Job) -> None:
    with suppress(ClawbanError):  # The fault itself may be in the way, and matters more.
        job.run.workspace.repository.discard_worktree(job.folder, job.ledger.branch)
        Home(job.folder).remove()
        Ledger.delete(job.records)


def _try_hooks_once(job: Job) -> None:
    """Raise if a hook cannot run. One that runs may refuse an empty commit, and take a real one."""
    run = job.run
    with run.rehearsal_turn:
        if run.has_tried_hooks:
            return
        for refusal in filter(None, _run_hooks(job)):
            failure = Failure(f"{refusal.command} {refusal.fate}.", refusal.reason)
            advice = run.sandbox_advice(Place.CHECKS)
            if lacks_a_program(refusal.exit_code, refusal.reason):
                failure = failure.reworded(f"A git hook cannot run on the base: {failure}")
                remedy = f"Install what it lacks, or have `work.init` do that. {advice}"
                raise SetupError(failure, remedy, Code.CLI_MISSING)
            if not refusal.is_of_message:
                run.warn(f"On the base already, {failure.for_terminal()}\n{advice}".strip())
        run.has_tried_hooks = True


def _run_hooks(job: Job) -> list[Refusal | None]:
    """Run the hooks that can refuse, as for a commit and a push with nothing in them."""
    worktree, repository = job.worktree, job.run.workspace.repository
    hooks, refusals = worktree.hooks, list[Refusal | None]()
    if not (found := hooks.find()):
        return refusals
    message = f"{job.run.workspace.settings.commit_subject(job.key, 'Try the hooks')}\n".encode()
    with worktree.unchanged(patches=job.records):
        if hook := found.get("pre-commit"):
            refusals.append(hooks.run(hook))
        for name, source in (("prepare-commit-msg", ["message"]), ("commit-msg", [])):
            if hook := found.get(name):
                refusals.append(through_hook(worktree.git, hooks, hook, message, source)[1])
        if (hook := found.get("pre-push")) and job.run.forge.shares_branches:
            url = without_login(repository.require_remote())
            refusals.append(hooks.run(hook, [repository.remote, url]))
    return refusals
