"""Auto-reopen: a person's reply moves a waiting ticket back to the backlog, silently."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.conversation import Conversation, Question, ReopenBy
from clawban.core.selection import Pick
from clawban.core.tickets import WAITING, Card, Move, Thread


class ReopenRule(NamedTuple):
    """Decides whether a reply sends a blocked or in-review ticket back to the backlog."""

    pick: Pick
    reopen_by: ReopenBy

    def may_be_due(self, thread: Thread) -> bool:
        """Tell whether the ticket waits and has a reply, so that its moves are worth reading."""
        card, comments = thread
        agent_took_part = any(c.mark and not (c.human or c.is_claim) for c in comments)
        applies = card.stage in WAITING and (self.pick.admits(card) or agent_took_part)
        return applies and bool(Conversation(thread, self.reopen_by).replies)

    def is_due(self, thread: Thread, moves: Sequence[Move]) -> bool:
        """Tell whether the ticket is to be reopened: it has a reply to its present wait."""
        if not self.may_be_due(thread):
            return False
        conversation = Conversation(thread, self.reopen_by)
        if not moves or ((asked := conversation.current) and _has_waited_since(asked, moves)):
            return True
        return any(reply.created_at >= moves[-1].at for reply in conversation.replies)

    def apply(
        self, board: Board, thread: Thread, moves: Sequence[Move] | None = None
    ) -> Card | None:
        """Reopen the ticket if that is due, and return its new card, or else None.

        `thread` and its `moves` may be old, since the ticket is read again before the write.
        """
        if not self.may_be_due(thread):
            return None
        with board.transaction():
            history = board.moves(thread.card) if moves is None else moves
            fresh = board.thread(thread.card.uid)
            if fresh.card.stage is not thread.card.stage:
                return None
            if moves is not None and fresh.card.updated_at != thread.card.updated_at:
                return self.apply(board, fresh)
            return board.put_back(fresh.card) if self.is_due(fresh, history) else None


def _has_waited_since(question: Question, moves: Sequence[Move]) -> bool:
    """Tell whether the ticket has not left the question's stage since the question was asked.

    If so, even a reply that came between the question and its move counts.
    """
    return not any(
        before.stage is question.stage is not after.stage and after.at >= question.asked_at
        for before, after in pairwise(moves)
    )
