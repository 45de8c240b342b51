"""What `next` does: the guard for each name, and the claim of a ticket that others want too."""

import os
from collections.abc import Callable, Iterable, Iterator

from clawban.core import claiming
from clawban.core.board import Board, Queue
from clawban.core.claiming import Caller, Lost, Won
from clawban.core.claims import Claims, claim_of, judged, read_claim, without_claims
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.plans import Plan
from clawban.core.selection import Candidates, NoWork, Pick
from clawban.core.tickets import Card, Stage, Thread, Ticket
from clawban.core.vetting import FindUnvetted

_WIDEST_SPREAD = 16


def next_ticket(
    board: Board,
    pick: Pick,
    find_unvetted: FindUnvetted,
    caller: Caller,
    is_handed_in: Callable[[Card], bool] = lambda _: False,
) -> Ticket | NoWork:
    """`is_handed_in` tells of a ticket in progress that is nobody's unfinished work."""
    queue = board.queue()
    started = [each for each in started_threads(board, pick, queue) if not is_handed_in(each.card)]
    candidates = _guarded(board, pick, find_unvetted, caller, queue, started)
    for ticket in candidates:
        found = judged(board, ticket, caller.claim_minutes)
        # A claim in the backlog is that of an agent who is about to start the ticket.
        if not found.claim or found.claim.stale or found.claim.agent == caller.agent:
            return found
    return candidates.no_work()


def claim_next(
    board: Board, pick: Pick, find_unvetted: FindUnvetted, agent: str, minutes: float
) -> Ticket | NoWork:
    queue = board.queue()
    started = started_threads(board, pick, queue)
    candidates = _guarded(board, pick, find_unvetted, Caller(agent, minutes), queue, started)
    return (
        _claim_one(board, _abandoned(board, started, minutes), agent, minutes)
        or _claim_one(board, candidates, agent, minutes)
        or candidates.no_work()
    )


def require_name(caller: Caller) -> str:
    if caller.agent is None:
        raise ClawbanError(
            Code.USAGE, "A claim needs an agent's name.", "Give --as NAME, or set CLAWBAN_AGENT."
        )
    return caller.agent


def started_threads(board: Board, pick: Pick, queue: Queue) -> list[Thread]:
    cards = [card for card in queue.in_progress if pick.admits(card)]
    commented = [card for card in cards if card.comment_count != 0]
    read = {thread.card.uid: thread for thread in board.threads(commented)} if commented else {}
    return [read.get(card.uid, Thread(card, ())) for card in cards]


def _claim_one(
    board: Board, tickets: Iterable[Ticket], agent: str, minutes: float
) -> Ticket | None:
    """Losers spread out, or all of them would meet again at the next ticket."""
    passed_over: list[Ticket] = []
    to_pass, spread = 0, 1
    for ticket in tickets:
        if to_pass:
            to_pass -= 1
            passed_over.append(ticket)
        elif isinstance(result := _try(board, ticket, agent, minutes), Ticket):
            return result
        elif result is not None:
            to_pass = max(result.rivals, os.urandom(1)[0] % spread)
            spread = min(2 * spread, _WIDEST_SPREAD)
    return _claim_one(board, passed_over, agent, minutes) if passed_over else None


def _try(board: Board, ticket: Ticket, agent: str, minutes: float) -> Ticket | Lost | None:
    with unless_gone(), board.transaction():
        thread = board.thread(board.exact_name(ticket.card.uid))
        if thread.card.stage is not ticket.card.stage:
            return None
        # One that is in progress under no name is somebody's work, and never goes stale.
        if thread.card.stage is Stage.IN_PROGRESS and not read_claim(board, thread, minutes):
            return None
        result = claiming.take(board, thread, agent, minutes)
        if isinstance(result, Won):
            said = without_claims(thread.comments)
            return ticket._replace(card=result.card, comments=said, claim=result.claim)
        return result if isinstance(result, Lost) else None
    return None


def _abandoned(board: Board, started: Iterable[Thread], minutes: float) -> Iterator[Ticket]:
    plan = Plan(board)
    for thread in started:
        if (claim := claim_of(thread, minutes)) and claim.stale:
            with unless_gone():
                ticket = board.ticket(thread.card.uid)
                plan.note([ticket.card])
                if ticket.card.stage is Stage.IN_PROGRESS and not plan.waits_for(ticket.card):
                    yield ticket


def _guarded(
    board: Board,
    pick: Pick,
    find_unvetted: FindUnvetted,
    caller: Caller,
    queue: Queue,
    started: Iterable[Thread],
) -> Candidates:
    def guard(threads: Iterable[Thread]) -> None:
        _guard([thread.card for thread in threads if _is_callers(board, thread, caller)])

    guard(started)
    return Candidates(
        board, pick, queue, find_unvetted, lambda each: guard([Thread(each.card, each.comments)])
    )


def _is_callers(board: Board, thread: Thread, caller: Caller) -> bool:
    """With no name, the caller's tickets are those that nobody holds."""
    if thread.card.stage is not Stage.IN_PROGRESS:
        return False
    last = Claims(thread).last
    if caller.agent and (not last or last.agent != caller.agent):
        return False
    claim = read_claim(board, thread, caller.claim_minutes)
    return (claim and claim.agent) == caller.agent


def _guard(in_progress: list[Card]) -> None:
    names = ", ".join(f"{card.id} ({card.title})" for card in in_progress)
    if len(in_progress) > 1:
        raise ClawbanError(
            Code.INCONSISTENT_STATE,
            f"{len(in_progress)} tickets are in progress at once: {names}.",
            "Ask a person to move all but one of them out of in-progress.",
        )
    if in_progress:
        raise ClawbanError(
            Code.ALREADY_IN_PROGRESS,
            f"{names} is already in progress.",
            f"Continue with `clawban show {in_progress[0].id}`, and end with `ask` or `complete`.",
        )
