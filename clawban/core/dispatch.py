"""The verb `next`: finds a ready ticket, and claims one against rival agents.

A caller that already has a ticket in progress is refused another.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from clawban.core.agent_names import Caller
from clawban.core.board import Board, Queue
from clawban.core.claim_history import (
    ClaimHistory,
    claim_of,
    read_claim,
    with_claim,
    without_claims,
)
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.plan_graph import Plan
from clawban.core.selection import Candidates, NoWork
from clawban.core.tickets import Card, Pick, Stage, Thread, Ticket
from clawban.core.vetting import FindUnvetted

if TYPE_CHECKING:
    from clawban.core.claiming import Lost

_WIDEST_SPREAD = 16
"""After a lost race, an agent skips a random number of tickets that is below this."""


def next_ticket(
    board: Board,
    pick: Pick,
    find_unvetted: FindUnvetted,
    caller: Caller,
    is_handed_in: Callable[[Card], bool] = lambda _: False,
) -> Ticket | NoWork:
    """Return the first ready ticket that no other agent holds, or why there is none.

    It writes nothing, and raises if the caller has a ticket in progress. `is_handed_in` tells which
    tickets in progress are nobody's unfinished work, and so do not count.
    """
    queue = board.queue()
    started = [each for each in started_threads(board, pick, queue) if not is_handed_in(each.card)]
    candidates = _guarded_candidates(board, pick, find_unvetted, caller, queue, started)
    for ticket in candidates:
        found = with_claim(board, ticket, caller.claim_minutes)
        # A claim in the backlog is that of an agent who is about to start the ticket.
        if not found.claim or found.claim.stale or found.claim.agent == caller.agent:
            return found
    return candidates.no_work()


def claim_next(
    board: Board, pick: Pick, find_unvetted: FindUnvetted, agent: str, minutes: float
) -> Ticket | NoWork:
    """Claim and start a ticket whose claim is stale, or else the first ready one.

    It raises if the agent has a ticket in progress, and returns the reasons if there is no work.
    """
    queue = board.queue()
    started = started_threads(board, pick, queue)
    candidates = _guarded_candidates(
        board, pick, find_unvetted, Caller(agent, minutes), queue, started
    )
    return (
        _claim_first_free(board, _stale_tickets(board, started, minutes), agent, minutes)
        or _claim_first_free(board, candidates, agent, minutes)
        or candidates.no_work()
    )


def require_name(caller: Caller) -> str:
    """Return the caller's name, or raise a usage error if it has none."""
    if caller.agent is None:
        raise ClawbanError(
            Code.USAGE, "A claim needs an agent's name.", "Give --as NAME, or set CLAWBAN_AGENT."
        )
    return caller.agent


def started_threads(board: Board, pick: Pick, queue: Queue) -> list[Thread]:
    """Read the comments of the tickets in progress that `pick` admits."""
    cards = [card for card in queue.in_progress if pick.admits(card)]
    commented = [card for card in cards if card.comment_count != 0]
    read = {thread.card.uid: thread for thread in board.threads(commented)} if commented else {}
    return [read.get(card.uid, Thread(card, ())) for card in cards]


def _claim_first_free(
    board: Board, tickets: Iterable[Ticket], agent: str, minutes: float
) -> Ticket | None:
    """Try to claim each ticket in turn, and return the first that is won, or None.

    After a lost race it skips some tickets and tries them last, or all losers would meet again at
    the next ticket.
    """
    passed_over: list[Ticket] = []
    to_pass, spread = 0, 1
    for ticket in tickets:
        if to_pass:
            to_pass -= 1
            passed_over.append(ticket)
        elif isinstance(result := _try_claim(board, ticket, agent, minutes), Ticket):
            return result
        elif result is not None:
            to_pass = max(result.rivals, os.urandom(1)[0] % spread)
            spread = min(2 * spread, _WIDEST_SPREAD)
    return _claim_first_free(board, passed_over, agent, minutes) if passed_over else None


def _try_claim(board: Board, ticket: Ticket, agent: str, minutes: float) -> "Ticket | Lost | None":
    """Claim one ticket. Return it if won, `Lost` after a race, or None if it is not to be had."""
    from clawban.core import claiming  # A `next` that claims nothing starts faster without it.

    with unless_gone(), board.transaction():
        thread = board.thread(board.exact_name(ticket.card.uid))
        if thread.card.stage is not ticket.card.stage:
            return None
        # One that is in progress under no name is somebody's work, and never goes stale.
        if thread.card.stage is Stage.IN_PROGRESS and not read_claim(board, thread, minutes):
            return None
        result = claiming.take(board, thread, agent, minutes)
        if isinstance(result, claiming.Won):
            said = without_claims(thread.comments)
            # The reply to a write need not list the relatives.
            card = result.card._replace(
                parent=ticket.card.parent,
                children=ticket.card.children,
                blockers=ticket.card.blockers,
            )
            return ticket._replace(card=card, comments=said, claim=result.claim)
        return result if isinstance(result, claiming.Lost) else None
    return None


def _stale_tickets(board: Board, started: Iterable[Thread], minutes: float) -> Iterator[Ticket]:
    """Yield the tickets in progress whose claim is stale, and that wait for no other ticket."""
    plan = Plan(board)
    for thread in started:
        if (claim := claim_of(thread, minutes)) and claim.stale:
            with unless_gone():
                ticket = board.ticket(thread.card.uid)
                plan.note([ticket.card])
                if ticket.card.stage is Stage.IN_PROGRESS and not plan.waits_for(ticket.card):
                    yield ticket


def _guarded_candidates(
    board: Board,
    pick: Pick,
    find_unvetted: FindUnvetted,
    caller: Caller,
    queue: Queue,
    started: Iterable[Thread],
) -> Candidates:
    """Return the backlog's ready tickets, or raise if the caller has a ticket in progress.

    Iterating raises too, if a listed ticket turns out to be the caller's work in progress.
    """

    def guard(threads: Iterable[Thread]) -> None:
        _require_none_in_progress(
            [thread.card for thread in threads if is_callers_work(board, thread, caller)]
        )

    guard(started)
    return Candidates(
        board, pick, queue, find_unvetted, lambda each: guard([Thread(each.card, each.comments)])
    )


def is_callers_work(board: Board, thread: Thread, caller: Caller) -> bool:
    """Tell whether the ticket is in progress under the caller's name.

    With no name, the caller's tickets are those that nobody holds.
    """
    if thread.card.stage is not Stage.IN_PROGRESS:
        return False
    last = ClaimHistory(thread).last
    if caller.agent and (not last or last.agent != caller.agent):
        return False
    claim = read_claim(board, thread, caller.claim_minutes)
    return (claim and claim.agent) == caller.agent


def _require_none_in_progress(in_progress: list[Card]) -> None:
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
