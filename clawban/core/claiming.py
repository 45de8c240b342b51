"""Takes, renews and ends claims: write, read back, and let the earliest win."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.claims import Act, Claim, Claims, Note, departures, read_claim
from clawban.core.errors import ClawbanError, Code, SpentMarkError
from clawban.core.names import signed
from clawban.core.tickets import Card, Comment, Stage, Thread

_TEXTS = {
    Act.CLAIM: "Claims this ticket.",
    Act.RENEW: "Is still working on this ticket.",
    Act.RELEASE: "The claim on this ticket has ended.",
    Act.WITHDRAW: "Withdraws its claim.",
}
_MOST_ATTEMPTS = 20
_CLOCK_TOLERANCE = timedelta(minutes=1)


class Caller(NamedTuple):
    agent: str | None = None
    claim_minutes: float = float("inf")


class Won(NamedTuple):
    card: Card
    claim: Claim
    changed: bool = True


class Lost(NamedTuple):
    rivals: int
    """How many other losers came first, as far as their comments show."""


def claimed(card: Card, claim: Claim) -> ClawbanError:
    return ClawbanError(
        Code.CLAIMED,
        f"{card.id} is claimed by {claim.agent}.",
        f"Leave it to {claim.agent}, and run `clawban next --claim`. "
        f"A person can end the claim with `clawban release {card.id}`.",
    )


def require_free(board: Board, thread: Thread, caller: Caller) -> None:
    """Raise `claimed` if the ticket has a live claim that is not the caller's."""
    last = Claims(thread).last
    if last and last.agent != caller.agent:
        refuse_rival(thread.card, read_claim(board, thread, caller.claim_minutes), caller)


def refuse_rival(card: Card, claim: Claim | None, caller: Caller) -> None:
    """Like `require_free`, for a claim that has been read."""
    if claim and not claim.stale and claim.agent != caller.agent:
        error = claimed(card, claim)
        if caller.agent is None:
            error.hint += f" If you are {claim.agent}, give that name with --as."
        raise error


def require_own(board: Board, thread: Thread, caller: Caller) -> Claim | None:
    """Return the ticket's claim, unless it is another name's. A call with no name passes."""
    claim = read_claim(board, thread, caller.claim_minutes)
    if claim and caller.agent not in (None, claim.agent):
        raise claimed(thread.card, claim)
    return claim


def take(board: Board, thread: Thread, agent: str, minutes: float) -> Won | Lost | Claim:
    """Claim and start the ticket, or give the live claim that is in the way.

    The comment goes first: a crash then leaves a claim that goes stale, and no nameless work.
    """
    card, claims, moves = thread.card, Claims(thread), board.moves(thread.card)
    held = claims.current(moves, minutes)
    if held and held.agent == agent and (card.stage is Stage.IN_PROGRESS or not held.stale):
        renew(board, thread, agent, minutes)
        changed = held.stale or card.stage is not Stage.IN_PROGRESS
        return Won(board.move(card, Stage.IN_PROGRESS), held._replace(stale=False), changed)
    if held and not held.stale:
        return held
    # The moves are the later read, so the move that ended the claim may be missing from the card.
    if claims.last and not held and _has_changed(thread, _read_again(board, card), held):
        return Lost(0)

    note = Note(Act.CLAIM, claims.next_turn, len(departures(moves)))
    _post(board, card, note, agent)
    after = _read_again(board, card)
    winner = Claims(after).last
    if not winner or (winner.agent, winner.note.turn) != (agent, note.turn):
        return _give_way(board, after, note.turn, agent)
    # The comment's own time tells whether our clock was right to call the old claim stale.
    was_early = held and not claims.is_stale(winner.since + _CLOCK_TOLERANCE, minutes)
    if was_early or _has_changed(thread, after, held):
        _post(board, card, note._replace(act=Act.WITHDRAW), agent)
        return held._replace(stale=False) if held and was_early else Lost(0)
    return Won(board.move(after.card, Stage.IN_PROGRESS), Claim(agent, winner.since, stale=False))


def renew(board: Board, thread: Thread, agent: str, minutes: float) -> None:
    """For a verb that has nothing else to write. It waits until half of the claim's time is up."""
    claims = Claims(thread)
    if claims.last and claims.is_stale(datetime.now(UTC), minutes / 2):
        note = Note(Act.RENEW, claims.last.note.turn, attempt=len(thread.comments))
        _post(board, thread.card, note, agent)


def end(board: Board, thread: Thread, agent: str | None) -> None:
    if last := Claims(thread).last:
        _post(board, thread.card, Note(Act.RELEASE, last.note.turn), agent)


def _post(board: Board, card: Card, note: Note, agent: str | None) -> None:
    for attempt in range(note.attempt, note.attempt + _MOST_ATTEMPTS):
        mark = note._replace(attempt=attempt).mark
        with suppress(SpentMarkError):
            board.add_comment(card, *signed(_TEXTS[Act(note.act)], mark, agent))
            return
    raise ClawbanError(
        Code.PLATFORM_ERROR,
        f"The platform takes no claim on {card.id}, since too many were deleted there.",
        f"Start it with no name: `clawban start {card.id}`.",
    )


def _read_again(board: Board, card: Card) -> Thread:
    return board.thread(board.exact_name(card.uid))


def _has_changed(before: Thread, after: Thread, held: Claim | None) -> bool:
    """Whether the ticket has moved, or its former holder has come back, during the claim."""
    if (before.card.stage, before.card.closed) != (after.card.stage, after.card.closed):
        return True
    known = {comment.id for comment in before.comments}
    news = (comment for comment in after.comments if comment.id not in known)
    return held is not None and any(c.agent == held.agent and not _is_bid(c) for c in news)


def _give_way(board: Board, thread: Thread, turn: int, agent: str) -> Lost:
    """A claim that came late is void anyway. It is removed only for the people who read along."""
    late = [comment for comment in thread.comments if _is_bid(comment, turn)][1:]
    agents = [comment.agent for comment in late]
    if agent not in agents:
        return Lost(0)
    with suppress(ClawbanError):
        board.remove_comment(thread.card, late[agents.index(agent)])
    return Lost(agents.index(agent))


def _is_bid(comment: Comment, turn: int | None = None) -> bool:
    note = Note.of(comment)
    return note is not None and note.act == Act.CLAIM and turn in (None, note.turn)
