"""Runs the pipeline on one ticket of the board. However that ends, the ticket says so."""

import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clawban.app import running_claims
from clawban.app.failures import explained
from clawban.app.project import Project, open_project
from clawban.core.errors import ClawbanError, Code, TransientError
from clawban.core.marks import derive_key
from clawban.work import history
from clawban.work.agents.base import AgentUnavailableError
from clawban.work.channel import BoardChannel, WithdrawnError
from clawban.work.failure import Failure
from clawban.work.faults import SetupError
from clawban.work.job import Job, Run
from clawban.work.ledger import Ledger, Phase
from clawban.work.pipeline import lifecycle
from clawban.work.pipeline.lifecycle import Ending
from clawban.work.privacy import Public
from clawban.work.run_budget import RunBudgetError
from clawban.work.state import WorkTicket
from clawban.work.workspace import Workspace, branch_name

_LOOKS_PER_CLAIM = 8
"""A claim is renewed once half of its time is up, so several looks in a row may fail."""
_WAKING_SECONDS = 1.0


def run_ticket(run: Run, channel: BoardChannel, *, with_feedback: bool) -> Ending:
    """Run the pipeline on the channel's ticket, holding its lock and renewing its claim."""
    workspace = run.workspace
    key = key_for(workspace, channel)
    with workspace.claim(key), _claim_renewed(run, channel):
        known = _known_ledger(workspace, channel, key)
        ticket = channel.as_ticket(channel.thread, key, workspace.project_name)
        ledger = known or new_ledger(ticket, channel.ref).kept_in(workspace.records(key))
        job = Job(run, channel, ledger)
        is_paused = key in run.touched
        run.touched.add(key)
        if known and known.phase is Phase.WORKING and not is_paused:
            _report_interruption(
                job, channel, "The last run was cut off. I go on from where it was."
            )
        try:
            with explained():
                return lifecycle.run_job(job, with_feedback=with_feedback)
        except KeyboardInterrupt:
            _report_interruption(
                job, channel, "The run was stopped. The next one goes on from here."
            )
            raise
        except SetupError:
            _leave_after_fault(job, channel)
            raise
        except ClawbanError as error:
            return _end_after_error(job, channel, error)
        except Exception as error:  # noqa: BLE001 - A fault of ours must not leave it in progress.
            return _end_after_crash(job, error)


def channel_to(run: Run, project: Project, name: str) -> BoardChannel:
    """Fetch the ticket with the id `name`, and return the run's means to start, ask and report."""
    trust_anyone = run.workspace.settings.trust == "anyone"
    return BoardChannel(
        project, name, trust_anyone=trust_anyone, warn=run.warn, stopping=run.stopping
    )


def key_for(workspace: Workspace, channel: BoardChannel) -> str:
    """Return the key under which a ticket's work is stored.

    That is the ticket's id, with a suffix if work from another board has that name already.
    """
    ledgers = {ledger.ticket.key: ledger.board_ref for ledger in workspace.ledgers()}
    fresh = (
        f"{channel.card.id}-{derive_key(channel.ref)[:6]}"
        if channel.card.id in ledgers
        else channel.card.id
    )
    return next((key for key, ref in ledgers.items() if ref == channel.ref), fresh)


def new_ledger(ticket: WorkTicket, board_ref: str | None = None) -> Ledger:
    return Ledger(
        ticket=ticket, board_ref=board_ref, branch=branch_name(ticket.key, ticket.summary)
    )


def is_temporary(error: ClawbanError) -> bool:
    """Tell whether an error is no fault of the ticket's, so that waiting may cure it."""
    if isinstance(error, AgentUnavailableError):
        return error.may_pass
    return isinstance(error, TransientError)


def is_taken(error: ClawbanError) -> bool:
    """Tell whether an error means that someone else has claimed, started or closed the ticket."""
    return error.code in (Code.CLAIMED, Code.ALREADY_IN_PROGRESS, Code.TICKET_CLOSED)


def record_crash(workspace: Workspace, key: str, error: Exception) -> tuple[str, str]:
    """Put a traceback in the ticket's history, and return a message and a hint to publish.

    The error's own text could hold anything, so neither has it.
    """
    what = f"Clawban met an error of its own ({type(error).__name__})."
    history.record(workspace.records(key), what, "".join(traceback.format_exception(error)))
    return what, f"`clawban work logs {key}` has the details. Please report them."


def _known_ledger(workspace: Workspace, channel: BoardChannel, key: str) -> Ledger | None:
    """Return the ticket's stored ledger, if any. If it is unreadable, block the ticket and raise.

    The ticket would otherwise be the next one for ever.
    """
    try:
        return workspace.ledger(key)
    except ClawbanError:
        path = (workspace.records(key) / Ledger.file_name).relative_to(workspace.layout.home)
        question = Public(
            f"I stopped: `{path}` is damaged, or from a newer release. "
            "Upgrade Clawban or delete that file, and then reply."
        )
        with suppress(WithdrawnError):
            channel.ask(question)
        raise


def _leave_after_fault(job: Job, channel: BoardChannel) -> None:
    """Leave the ticket for the next run: in progress if work was done, and else in the backlog."""
    with suppress(ClawbanError), explained():  # The disk may be full.
        if job.ledger.total.calls:
            text = "The machine needs attention. The next run goes on from here."
            _report_interruption(job, channel, text)
        else:
            channel.put_back()


def _end_after_error(job: Job, channel: BoardChannel, error: ClawbanError) -> Ending:
    """Say on the ticket that an error ended its run, and raise the error.

    In a loop, an error that is the ticket's own blocks it instead, and that ending is returned.
    """
    history.record(job.records, error.message, error.hint)
    if isinstance(error, RunBudgetError):
        _report_interruption(
            job, channel, "The run's budget is spent. The next one goes on from here."
        )
    elif error.code is Code.CLI_MISSING:
        with suppress(ClawbanError):
            channel.put_back()
    elif job.run.loops and not (error.is_outage or is_temporary(error) or is_taken(error)):
        with suppress(WithdrawnError):
            return lifecycle.stop(job, Failure.of_error(error))
    elif not (job.run.loops and is_temporary(error)):
        _report_interruption(
            job, channel, f"The run ended ({error.code}). The next one goes on from here."
        )
    raise error


def _end_after_crash(job: Job, error: Exception) -> Ending:
    """Block the ticket after a fault of Clawban's own, and return that ending."""
    what, hint = record_crash(job.run.workspace, job.key, error)
    with suppress(WithdrawnError):
        return lifecycle.stop(job, Failure(f"{what} {hint}"))
    raise ClawbanError(Code.WORK_STOPPED, what, hint) from error


def _report_interruption(job: Job, channel: BoardChannel, text: str) -> None:
    """Comment on a ticket in progress that its run was interrupted.

    Each interruption is told once: by the run that ends, or else by the one that goes on.
    """
    if job.ledger.unanswered:
        return
    history.record(job.records, text)
    with suppress(ClawbanError, WithdrawnError), explained():
        if channel.is_in_progress():
            key = f"break:{job.ledger.branch}:{job.ledger.total.calls}"
            channel.report(Public(text), key=key)


@contextmanager
def _claim_renewed(run: Run, channel: BoardChannel) -> Iterator[None]:
    """Renew the ticket's claim from a thread while the block runs.

    One agent call or check can outlast a claim. The thread goes by the wall clock, since a timer
    stands still while the machine sleeps.
    """
    name, minutes = channel.project.caller
    if name is None:
        yield
        return
    over, seconds = threading.Event(), minutes * 60 / _LOOKS_PER_CLAIM

    def renew(note: Path) -> None:
        looked_at = time.time()
        while not over.wait(min(seconds, _WAKING_SECONDS)):
            if abs(time.time() - looked_at) < seconds:
                continue
            looked_at = time.time()
            with suppress(ClawbanError), open_project(run.workspace.start, agent=name) as project:
                project.renew(channel.card.uid)
                note.touch()

    claim = running_claims.RunningClaim(name, channel.card.uid)
    with running_claims.announced(run.workspace.layout, claim) as note:
        renewer = threading.Thread(target=renew, args=[note], daemon=True)
        renewer.start()
        try:
            yield
        finally:
            over.set()
            renewer.join()
