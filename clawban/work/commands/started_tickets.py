"""Finds the tickets that a run on this machine has in progress, or left so when it was cut off."""

from collections.abc import Iterator
from typing import NamedTuple

from clawban.app.project import Project
from clawban.core.claim_history import ClaimHistory, read_claim
from clawban.core.dispatch import started_threads
from clawban.core.errors import unless_gone
from clawban.core.tickets import Card, Stage, Thread
from clawban.work.ledger import Ledger, Phase
from clawban.work.names import Names
from clawban.work.workspace import Workspace


class StartedTicket(NamedTuple):
    """A ticket in progress, and whether a run is working on it at this moment."""

    card: Card
    name: str | None
    """The name under which it is claimed, if it is."""
    is_running: bool


def started_here(workspace: Workspace, project: Project, names: Names) -> Iterator[StartedTicket]:
    """Yield the tickets in progress that a run of ours began.

    Those with no claim are known by their ledgers, and the others by their claims alone. On the
    way, it corrects the ledger of an interrupted ticket that is no longer in progress.
    """
    board = project.board
    ledgers = ledgers_by_uid(workspace, project)
    threads = {t.card.uid: t for t in started_threads(board, project.config.pick, board.queue())}
    for uid, ledger in ledgers.items():
        # The listing leaves out what `pick` does not admit, and can trail behind a write.
        if ledger.phase is Phase.WORKING:
            with unless_gone():
                threads[uid] = board.thread(board.exact_name(uid))
    damaged = workspace.damaged_ledgers()
    for uid, thread in threads.items():
        known = ledgers.get(uid)
        is_running = known is not None and workspace.is_running(known.ticket.key)
        is_unfinished = known.phase is Phase.WORKING if known else thread.card.id in damaged
        if thread.card.stage is not Stage.IN_PROGRESS:
            if known and is_unfinished and not is_running:
                _record_ending(workspace, known.ticket.key, thread.card.stage)
        elif is_unfinished or _is_our_claim_last(thread, names):
            claim = read_claim(board, thread, project.config.claim_minutes)
            if names.include(claim.agent) if claim else is_unfinished:
                yield StartedTicket(thread.card, claim.agent if claim else None, is_running)


def ledgers_by_uid(workspace: Workspace, project: Project) -> dict[str, Ledger]:
    """Return the ledgers of this board's tickets, by each ticket's uid."""
    refs = ((each, *(each.board_ref or "").rpartition("#")) for each in workspace.ledgers())
    return {uid: ledger for ledger, board, _, uid in refs if board == project.board.name}


def _is_our_claim_last(thread: Thread, names: Names) -> bool:
    """Tell whether the ticket's last claim has one of our names, and was not handed over.

    After a question or a completion, a platform's automation may have moved it back to in-progress.
    """
    last = ClaimHistory(thread).last
    return last is not None and names.include(last.agent) and not last.handed_over


def _record_ending(workspace: Workspace, key: str, stage: Stage | None) -> None:
    """Set the phase of an interrupted ledger from the stage that its ticket is now in.

    The run was killed before it could write down how its ticket ended.
    """
    with workspace.claim(key):
        ledger = workspace.find(key)
        if ledger.phase is not Phase.WORKING or stage is Stage.BACKLOG:
            return
        if stage is Stage.BLOCKED and ledger.question:
            ledger.wait()
        elif stage is Stage.IN_REVIEW and ledger.validated:
            ledger.finish()
        else:
            ledger.stop()
