"""Keeps a ticket that an outsider wrote from agents, until a member has commented or moved it."""

from collections.abc import Callable, Sequence

from clawban.core.board import Board
from clawban.core.tickets import Card

FindUnvetted = Callable[[Sequence[Card]], set[str]]
"""`find_unvetted` bound to one board, perhaps with a cache that spares its calls."""


def find_unvetted(board: Board, cards: Sequence[Card]) -> set[str]:
    """Return the uids of the outsiders' tickets that no member has commented on or moved.

    An agent's comment does not count, though it comes from a member's login.
    """
    doubtful = {card.uid: card for card in cards if not card.member}
    if commented := [card for card in doubtful.values() if card.comment_count != 0]:
        for card, comments in board.threads(commented):
            if any(comment.member and comment.human for comment in comments):
                del doubtful[card.uid]
    if not doubtful:
        return set()
    return doubtful.keys() - set(board.staged_by_members(list(doubtful.values())))
