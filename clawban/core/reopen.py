"""Auto-reopen: a person's reply moves a waiting ticket back to the backlog, silently.

A parked ticket also returns on its date. One behind a gate stays, whoever comments.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.conversation import Conversation, Question, ReopenBy
from clawban.core.pauses import is_paused, parking_comment, parking_of
from clawban.core.tickets import WAITING, Card, Move, Pick, Stage, Thread


class ReopenRule(NamedTuple):
    """Decides whether a reply sends a blocked or in-review ticket back to the backlog."""

    pick: Pick
    reopen_by: ReopenBy
    on_answer: Callable[[Card, str], object] | None = None
    """Is given each answer by a member with write access, before it is posted or reopens."""

    def may_be_due(self, thread: Thread) -> bool:
        """Tell whether the ticket has a reply or a date that has come, so its moves matter."""
        if is_paused(thread):
            parking = parking_of(thread)
            return parking is not None and parking.is_over
        card, comments = thread
        agent_took_part = any(c.mark and not (c.human or c.is_claim) for c in comments)
        applies = card.stage in WAITING and (self.pick.admits(card) or agent_took_part)
        return applies and bool(Conversation(thread, self.reopen_by).replies)

    def is_due(self, thread: Thread, moves: Sequence[Move]) -> bool:
        """Tell whether the ticket is to be reopened: it has a reply to its present wait."""
        if not self.may_be_due(thread):
            return False
        if is_paused(thread) and (parked := parking_comment(thread)):
            return not any(m.stage is not Stage.BLOCKED and m.at > parked.created_at for m in moves)
        conversation = Conversation(thread, self.reopen_by)
        asked = conversation.current
        if not moves or (asked and _has_waited_since(asked, moves)):
            return True
        return any(reply.created_at >= moves[-1].at for reply in conversation.replies)

    def apply(
        self,
        board: Board,
        thread: Thread,
        moves: Sequence[Move] | None = None,
        on_unparked: Callable[[list[Card]], object] = lambda _: None,
    ) -> Card | None:
        """Reopen the ticket if that is due, and return its new card, or else None.

        `thread` and its `moves` may be old, since the ticket is read again before the write.
        `on_unparked` is given the tickets that got a comment, as those parked along with it do.
        """
        if not self.may_be_due(thread):
            return None
        with board.transaction():
            history = board.moves(thread.card) if moves is None else moves
            fresh = board.thread(thread.card.uid)
            if fresh.card.stage is not thread.card.stage:
                return None
            if moves is not None and fresh.card.updated_at != thread.card.updated_at:
                return self.apply(board, fresh, None, on_unparked)
            if not self.is_due(fresh, history):
                return None
            for reply in Conversation(fresh, self.reopen_by).replies:
                if self.on_answer and reply.member and not (reply.read_only or reply.mark):
                    self.on_answer(fresh.card, reply.body)
            if parking_comment(fresh):
                return _end_parking(board, fresh, on_unparked)
            return board.put_back(fresh.card)


def _end_parking(
    board: Board, thread: Thread, on_unparked: Callable[[list[Card]], object]
) -> Card | None:
    """Unpark a ticket whose date or reply has come. Return its card, unless a gate keeps it."""
    from clawban.core import pausing  # A `next` that unparks nothing starts faster without it.

    if unparked := pausing.unpark(board, thread):
        on_unparked(unparked)
        return unparked[-1] if unparked[-1].stage is Stage.BACKLOG else None
    on_unparked(pausing.unpark_under(board, thread.card))
    return board.put_back(thread.card)


def _has_waited_since(question: Question, moves: Sequence[Move]) -> bool:
    """Tell whether the ticket has not left the question's stage since the question was asked.

    If so, even a reply that came between the question and its move counts.
    """
    return not any(
        before.stage is question.stage is not after.stage and after.at >= question.asked_at
        for before, after in pairwise(moves)
    )
