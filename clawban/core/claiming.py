"""Writes claims: takes, renews and ends them, and refuses a caller who meets another's.

To take a claim, an agent posts a comment and reads the ticket back. The earliest comment wins.
`claim_history` has the reading side.

Two agents can both win if that read misses the earlier claim. On Linear and Plane this is rarer:
rivals give their comments the same id, and the platform refuses the second.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from clawban.core.agent_names import Caller, signed
from clawban.core.board import Board
from clawban.core.claim_history import (
    Claim,
    ClaimAction,
    ClaimEntry,
    ClaimHistory,
    claim_ending_moves,
    read_claim,
)
from clawban.core.errors import ClawbanError, Code, SpentMarkError
from clawban.core.tickets import Card, Comment, Stage, Thread

_COMMENT_TEXTS = {
    ClaimAction.CLAIM: "Claims this ticket.",
    ClaimAction.RENEW: "Is still working on this ticket.",
    ClaimAction.RELEASE: "The claim on this ticket has ended.",
    ClaimAction.WITHDRAW: "Withdraws its claim.",
}
_MOST_ATTEMPTS = 20
_CLOCK_TOLERANCE = timedelta(minutes=1)


class Won(NamedTuple):
    """A claim that succeeded, with the ticket now in progress."""

    card: Card
    claim: Claim
    changed: bool = True


class Lost(NamedTuple):
    """A claim that failed because a rival was quicker, or the ticket changed meanwhile."""

    rivals: int
    """How many other losers came first, as far as their comments show."""


def claimed_error(card: Card, claim: Claim) -> ClawbanError:
    """Return the error which says that another agent holds the ticket."""
    return ClawbanError(
        Code.CLAIMED,
        f"{card.id} is claimed by {claim.agent}.",
        f"Leave it to {claim.agent}, and run `clawban next --claim`. "
        f"A person can end the claim with `clawban release {card.id}`.",
    )


def require_free(board: Board, thread: Thread, caller: Caller) -> None:
    """Raise the `claimed` error if the ticket has a live claim that is not the caller's."""
    last = ClaimHistory(thread).last
    if last and last.agent != caller.agent:
        refuse_rival(thread.card, read_claim(board, thread, caller.claim_minutes), caller)


def refuse_rival(card: Card, claim: Claim | None, caller: Caller) -> None:
    """Raise the `claimed` error if `claim` is live and not the caller's. It makes no call."""
    if claim and not claim.stale and claim.agent != caller.agent:
        error = claimed_error(card, claim)
        if caller.agent is None:
            error.hint += f" If you are {claim.agent}, give that name with --as."
        raise error


def require_own(board: Board, thread: Thread, caller: Caller) -> Claim | None:
    """Return the ticket's claim, or raise if it is another name's, even if it is stale.

    A caller with no name is never refused.
    """
    claim = read_claim(board, thread, caller.claim_minutes)
    if claim and caller.agent not in (None, claim.agent):
        raise claimed_error(thread.card, claim)
    return claim


def take(board: Board, thread: Thread, agent: str, minutes: float) -> Won | Lost | Claim:
    """Claim the ticket and move it to in-progress, or return the live claim that is in the way."""
    card, claims, moves = thread.card, ClaimHistory(thread), board.moves(thread.card)
    held = claims.current(moves, minutes)
    if held and held.agent == agent and (card.stage is Stage.IN_PROGRESS or not held.stale):
        renew(board, thread, agent, minutes)
        changed = held.stale or card.stage is not Stage.IN_PROGRESS
        return Won(board.move(card, Stage.IN_PROGRESS), held._replace(stale=False), changed)
    if held and not held.stale:
        return held
    # The moves are the later read, so the move that ended the claim may be missing from the card.
    if claims.last and not held and _changed_meanwhile(thread, _read_again(board, card), held):
        return Lost(0)
    entry = ClaimEntry(ClaimAction.CLAIM, claims.next_turn, len(claim_ending_moves(moves)))
    return _compete(board, thread, entry, held, agent, minutes)


def _compete(
    board: Board, thread: Thread, entry: ClaimEntry, held: Claim | None, agent: str, minutes: float
) -> Won | Lost | Claim:
    """Post a claim, read the ticket back, and start it if that claim has won.

    `held` is the stale claim that is being taken over, if any. The comment goes first: a crash then
    leaves a claim that goes stale, and no nameless work.
    """
    card, claims = thread.card, ClaimHistory(thread)
    _post_entry(board, card, entry, agent)
    after = _read_again(board, card)
    winner = ClaimHistory(after).last
    if not winner or (winner.agent, winner.entry.turn) != (agent, entry.turn):
        return _concede(board, after, entry.turn, agent)
    # The comment's own time tells whether our clock was right to call the old claim stale.
    was_early = held and not claims.is_stale(winner.since + _CLOCK_TOLERANCE, minutes)
    if was_early or _changed_meanwhile(thread, after, held):
        _post_entry(board, card, entry._replace(act=ClaimAction.WITHDRAW), agent)
        return held._replace(stale=False) if held and was_early else Lost(0)
    return Won(board.move(after.card, Stage.IN_PROGRESS), Claim(agent, winner.since, stale=False))


def renew(board: Board, thread: Thread, agent: str, minutes: float) -> None:
    """Post a comment that keeps the claim live, once half of the claim's time is up.

    It is for a verb that has nothing else to write.
    """
    claims = ClaimHistory(thread)
    if claims.last and claims.is_stale(datetime.now(UTC), minutes / 2):
        entry = ClaimEntry(ClaimAction.RENEW, claims.last.entry.turn, attempt=len(thread.comments))
        _post_entry(board, thread.card, entry, agent)


def end(board: Board, thread: Thread, agent: str | None) -> None:
    """Post the comment that ends the ticket's claim, if it has one."""
    if last := ClaimHistory(thread).last:
        _post_entry(board, thread.card, ClaimEntry(ClaimAction.RELEASE, last.entry.turn), agent)


def _post_entry(board: Board, card: Card, entry: ClaimEntry, agent: str | None) -> None:
    """Post a claim comment, under a new mark each time the platform refuses a spent one."""
    for attempt in range(entry.attempt, entry.attempt + _MOST_ATTEMPTS):
        mark = entry._replace(attempt=attempt).mark
        with suppress(SpentMarkError):
            board.add_comment(card, *signed(_COMMENT_TEXTS[ClaimAction(entry.act)], mark, agent))
            return
    raise ClawbanError(
        Code.PLATFORM_ERROR,
        f"The platform takes no claim on {card.id}, since too many were deleted there.",
        f"Start it with no name: `clawban start {card.id}`.",
    )


def _read_again(board: Board, card: Card) -> Thread:
    return board.thread(board.exact_name(card.uid))


def _changed_meanwhile(before: Thread, after: Thread, held: Claim | None) -> bool:
    """Tell whether the ticket moved, or its former holder wrote, between two reads."""
    if (before.card.stage, before.card.closed) != (after.card.stage, after.card.closed):
        return True
    known = {comment.id for comment in before.comments}
    news = (comment for comment in after.comments if comment.id not in known)
    return held is not None and any(c.agent == held.agent and not _asks_for_turn(c) for c in news)


def _concede(board: Board, thread: Thread, turn: int, agent: str) -> Lost:
    """Delete the agent's losing claim comment, and count the losers ahead of it.

    A claim that came late is void anyway. It is deleted only for the people who read along.
    """
    late = [comment for comment in thread.comments if _asks_for_turn(comment, turn)][1:]
    agents = [comment.agent for comment in late]
    if agent not in agents:
        return Lost(0)
    with suppress(ClawbanError):
        board.remove_comment(thread.card, late[agents.index(agent)])
    return Lost(agents.index(agent))


def _asks_for_turn(comment: Comment, turn: int | None = None) -> bool:
    """Tell whether the comment asks for a claim: for this `turn`, or with None for any."""
    entry = ClaimEntry.of(comment)
    return entry is not None and entry.act == ClaimAction.CLAIM and turn in (None, entry.turn)
