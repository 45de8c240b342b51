"""A platform may move a ticket by itself when its pull request changes, as Linear does."""

import math

from clawban.core.board import Board
from clawban.core.claim_history import ClaimHistory
from clawban.core.marks import Kind
from clawban.core.tickets import Card, Stage


def awaits_review(board: Board, card: Card) -> bool:
    """It is in review, or went straight back to in-progress, where no agent has taken it up."""
    if card.stage is not Stage.IN_PROGRESS:
        return card.stage is Stage.IN_REVIEW
    thread = board.thread(board.exact_name(card.uid))
    by_agents = (c for c in reversed(thread.comments) if c.mark and not (c.human or c.is_claim))
    last_word = next(by_agents, None)
    if not (last_word and last_word.mark and last_word.mark.kind is Kind.COMPLETE):
        return False
    claims, moves = ClaimHistory(thread), board.moves(thread.card)
    if claims.last and not claims.last.handed_over and claims.current(moves, math.inf):
        return False
    stages = {move.stage for move in moves if move.at > last_word.created_at}
    return stages <= {Stage.IN_PROGRESS, Stage.IN_REVIEW}
