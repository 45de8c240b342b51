"""Saves a description in comments before an agent replaces it."""

from clawban.core.agent_names import signed
from clawban.core.board import Board
from clawban.core.errors import SpentMarkError
from clawban.core.marks import FORMER_DESCRIPTION_TAG, Kind, Mark, derive_key, random_key
from clawban.core.tickets import Thread

_LONGEST_PART = 60_000
"""The most characters of a description in one comment. With its heading, it fits everywhere."""


def save_description(board: Board, thread: Thread, new_body: str, agent: str | None) -> None:
    """Post the ticket's description as comments, before `new_body` replaces it.

    Nothing is posted if `new_body` or an earlier comment has all of it.
    """
    card = thread.card
    if card.body.strip() in new_body:
        return
    board.require_body_fits(new_body)
    starts = range(0, len(card.body), _LONGEST_PART)
    for number, start in enumerate(starts, start=1):
        part = f", part {number} of {len(starts)}" if len(starts) > 1 else ""
        # The todo file shows only the first line.
        text = (
            f"Replaced the description. `clawban show {card.id} --all` has the former one.\n\n"
            f"**Former description{part}**\n\n{card.body[start : start + _LONGEST_PART]}"
        )
        key = derive_key(board.ref(card), FORMER_DESCRIPTION_TAG, card.body, str(number))
        mark = Mark(Kind.UPDATE, key, FORMER_DESCRIPTION_TAG)
        if not thread.holds(mark):
            try:
                board.add_comment(card, *signed(text, mark, agent))
            except SpentMarkError:
                board.add_comment(card, *signed(text, mark._replace(key=random_key()), agent))
