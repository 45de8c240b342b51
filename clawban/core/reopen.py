"""Auto-reopen: a person's reply moves a waiting ticket back to the backlog, silently."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.conversation import Question, ReopenBy, is_reply, questions
from clawban.core.selection import Pick
from clawban.core.tickets import WAITING, Card, Comment, Move, Stage, Thread


class ReopenRule(NamedTuple):
    pick: Pick
    reopen_by: ReopenBy

    def apply(self, board: Board, thread: Thread) -> Card | None:
        """Reopen the ticket if that is due. `thread` may be old: it only spares calls."""
        if not self._replies(thread):
            return None
        with board.transaction():
            card = self.due(board, thread)
            return board.move(card, Stage.BACKLOG) if card else None

    def due(self, board: Board, thread: Thread) -> Card | None:
        """The ticket as it is now, if it should be reopened."""
        if not self._replies(thread):
            return None
        moves = board.moves(thread.card)
        fresh = board.thread(thread.card.uid)
        if fresh.card.stage is not thread.card.stage:
            return None
        return fresh.card if self._answered(fresh, moves) else None

    def _replies(self, thread: Thread) -> list[Comment]:
        card, comments = thread
        agent_took_part = any(comment.mark and not comment.human for comment in comments)
        if card.stage not in WAITING or not (self.pick.admits(card) or agent_took_part):
            return []
        if asked := questions(comments, self.reopen_by):
            return asked[-1].replies
        return [comment for comment in comments if is_reply(comment, self.reopen_by)]

    def _answered(self, thread: Thread, moves: Sequence[Move]) -> bool:
        replies = self._replies(thread)
        asked = questions(thread.comments, self.reopen_by)
        if not moves or (asked and _has_waited_since(asked[-1], thread.card, moves)):
            return bool(replies)
        return any(reply.created_at >= moves[-1].at for reply in replies)


def _has_waited_since(question: Question, card: Card, moves: Sequence[Move]) -> bool:
    """If so, even a reply that came between the question and its move counts."""
    return card.stage is question.stage and not any(
        before.stage is question.stage is not after.stage and after.at >= question.asked_at
        for before, after in pairwise(moves)
    )
