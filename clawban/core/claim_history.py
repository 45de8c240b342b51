"""Works out who holds a ticket, from its comments and its moves. `claiming` writes the claims.

Claims are numbered in turns. Rivals ask for the same turn, and only the first comment counts.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from enum import IntEnum
from typing import NamedTuple, Self

from clawban.core.board import Board
from clawban.core.conversation import HEADINGS
from clawban.core.marks import CLAIM_TAG, Kind, Mark
from clawban.core.tickets import Claim as Claim
from clawban.core.tickets import Comment, Move, Stage, Thread, Ticket

MINUTES_TO_START = 5
"""How long a claim stays live while its ticket is not in progress: its `start` was cut off."""


class ClaimAction(IntEnum):
    """What a claim comment does to a claim."""

    CLAIM = 1
    RENEW = 2
    RELEASE = 3
    WITHDRAW = 4
    """Takes a claim back. Unlike a release, it leaves the ticket to whoever held it before."""


class ClaimEntry(NamedTuple):
    """One entry in a ticket's claim history, as the mark of a claim comment encodes it.

    Rivals write equal marks, so a platform that takes each mark once refuses all but the first.
    """

    act: int
    turn: int
    moves_seen: int = 0
    """How many claim-ending moves the claimant saw. Times cannot order events within a second."""
    attempt: int = 0
    """Makes the mark a new one, where the platform has had the same mark before."""

    @property
    def mark(self) -> Mark:
        """Return the mark that encodes this entry."""
        key = f"{self.act:02x}{self.turn:04x}{self.moves_seen:04x}{self.attempt:04x}"
        return Mark(Kind.UPDATE, key, CLAIM_TAG)

    @classmethod
    def of(cls, comment: Comment) -> Self | None:
        """Decode the entry in a comment's mark. Return None if it is no claim comment."""
        if not (comment.mark and comment.is_claim):
            return None
        key = comment.mark.key
        return cls(*(int(part, 16) for part in (key[:2], key[2:6], key[6:10], key[10:])))


class Turn(NamedTuple):
    """A claim that won its race, and what has become of it since."""

    agent: str
    entry: ClaimEntry
    since: datetime
    renewed_at: datetime
    released: bool = False
    handed_over: bool = False
    """Whether the agent has called `ask` or `complete` since."""


class ClaimHistory:
    """The claims that have won on one ticket, replayed from its comments."""

    def __init__(self, thread: Thread) -> None:
        self._card = thread.card
        self._turns: list[Turn] = []
        self.next_turn = 1
        for comment in thread.comments:
            if entry := ClaimEntry.of(comment):
                self._record_entry(entry, comment)
            elif comment.mark:
                self._record_activity(comment)

    @property
    def last(self) -> Turn | None:
        """Return the newest claim, or None if the thread shows that it has ended.

        A move may have ended it too, which only `current` sees.
        """
        turn = self._turns[-1] if self._turns else None
        if turn is None or turn.released or self._card.closed:
            return None
        return None if turn.handed_over and self._card.stage is not Stage.IN_PROGRESS else turn

    def current(self, moves: Sequence[Move], minutes: float) -> Claim | None:
        """Return the claim that holds the ticket, live or stale, unless a move has ended it."""
        if (turn := self.last) is None:
            return None
        unseen = claim_ending_moves(moves)[turn.entry.moves_seen :]
        if any(move.at >= turn.since for move in unseen):
            return None
        return Claim(turn.agent, turn.since, self.is_stale(datetime.now(UTC), minutes))

    def is_stale(self, now: datetime, minutes: float) -> bool:
        """Tell whether the newest claim has gone `minutes` without renewal, or there is none."""
        if self._card.stage is not Stage.IN_PROGRESS:
            minutes = min(minutes, MINUTES_TO_START)
        return not self.last or (now - self.last.renewed_at).total_seconds() >= minutes * 60

    def _record_entry(self, entry: ClaimEntry, comment: Comment) -> None:
        """Apply a claim comment: start a turn, or withdraw, release or renew one."""
        turns, at = self._turns, comment.created_at
        if entry.act == ClaimAction.CLAIM:
            if entry.turn >= self.next_turn:
                self.next_turn = entry.turn + 1
                turns += [Turn(comment.agent, entry, at, at)] if comment.agent else []
        elif entry.act == ClaimAction.WITHDRAW:
            self._turns = [turn for turn in turns if turn.entry.turn != entry.turn]
        elif entry.act == ClaimAction.RELEASE:
            if turns and turns[-1].entry.turn == entry.turn:
                turns[-1] = turns[-1]._replace(released=True)
        else:
            self._record_activity(comment)

    def _record_activity(self, comment: Comment) -> None:
        """Count an agent's marked comment as a renewal of each of that agent's turns."""
        hands_over = comment.mark is not None and comment.mark.kind in HEADINGS
        # Earlier turns too, since the newest may yet be withdrawn.
        for index, turn in enumerate(self._turns):
            if turn.agent == comment.agent:
                self._turns[index] = turn._replace(
                    renewed_at=comment.created_at, handed_over=turn.handed_over or hands_over
                )


def claim_ending_moves(moves: Sequence[Move]) -> list[Move]:
    """Return the moves that end a claim: all but those into in-progress."""
    # Adapters end the history with the card's own stage, and the card may be the older read.
    if len(moves) > 1 and moves[-1].at < moves[-2].at:
        moves = moves[:-1]
    return [move for move in moves if move.stage is not Stage.IN_PROGRESS]


def claim_of(thread: Thread, minutes: float) -> Claim | None:
    """Return the claim on a ticket in progress, going by its comments alone.

    It makes no call, and so misses that a ticket was dragged out of in-progress and back.
    """
    return (
        ClaimHistory(thread).current((), minutes)
        if thread.card.stage is Stage.IN_PROGRESS
        else None
    )


def read_claim(board: Board, thread: Thread, minutes: float) -> Claim | None:
    """Return the ticket's claim, checked against its moves.

    It reads the moves only if the comments hold a claim.
    """
    claims = ClaimHistory(thread)
    # A ticket from outside the scope has no stage, and its moves cannot be read.
    if not (claims.last and thread.card.stage):
        return None
    return claims.current(board.moves(thread.card), minutes)


def without_claims(comments: Iterable[Comment]) -> tuple[Comment, ...]:
    """Return the comments, less those that only record claims."""
    return tuple(comment for comment in comments if not comment.is_claim)


def with_claim(board: Board, ticket: Ticket, minutes: float) -> Ticket:
    """Return the ticket with `claim` filled in, and without the comments that record claims."""
    claim = read_claim(board, Thread(ticket.card, ticket.comments), minutes)
    return ticket._replace(claim=claim, comments=without_claims(ticket.comments))
