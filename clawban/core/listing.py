"""Lists and searches the tickets of a board."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.plans import Plan
from clawban.core.selection import Pick, in_order
from clawban.core.tickets import Card, Stage
from clawban.core.vetting import FindUnvetted

DEFAULT_LIMIT = 50

_AFTER_THE_BACKLOG = (Stage.IN_PROGRESS, Stage.BLOCKED, Stage.IN_REVIEW)


class Query(NamedTuple):
    stage: Stage | None = None
    ready: bool = False
    """Only those that `next` may hand out."""
    search: str = ""
    closed: bool = False
    limit: int = DEFAULT_LIMIT


def list_tickets(
    board: Board, pick: Pick, find_unvetted: FindUnvetted, query: Query
) -> tuple[list[Card], int]:
    """With how many match, whatever the limit."""
    _check(query)
    if not query.ready and (found := _search(board, query)):
        return found
    stage = Stage.BACKLOG if query.ready else query.stage
    listed = list(board.closed_cards() if query.closed else _staged(board, stage))
    words = query.search.casefold().split()
    cards = [card for card in listed if _mentions(words, card.title, card.body)]
    if query.ready:
        cards, plan = list(filter(pick.admits, cards)), Plan(board)
        plan.note(listed)
        plan.read_ahead(cards)
        cards = [card for card in cards if not plan.waits_for(card)]
        unvetted = find_unvetted(cards)
        cards = [card for card in cards if card.uid not in unvetted]
    return cards[: query.limit], len(cards)


def _search(board: Board, query: Query) -> tuple[list[Card], int] | None:
    """None if the board has no such short cut."""
    words = query.search.casefold().split()
    fits = partial(_mentions, words) if words else None
    stages = [query.stage] if query.stage or query.closed else [Stage.BACKLOG, *_AFTER_THE_BACKLOG]
    cards: list[Card] = []
    total = 0
    for stage in stages:
        if (found := board.search(stage, fits, query.limit - len(cards))) is None:
            return None
        first, count = found
        cards, total = cards + first, total + count
    return cards, total


def _check(query: Query) -> None:
    if query.closed and (query.stage or query.ready):
        raise ClawbanError(
            Code.USAGE,
            "A closed ticket has no stage and is never ready.",
            "Give --closed without --stage and --ready.",
        )
    if query.ready and query.stage not in (None, Stage.BACKLOG):
        raise ClawbanError(
            Code.USAGE, "--ready lists only the backlog.", "Give either --ready or --stage."
        )


def _staged(board: Board, only: Stage | None) -> Iterator[Card]:
    if only in (None, Stage.BACKLOG):
        yield from board.queue().backlog
    if stages := [stage for stage in _AFTER_THE_BACKLOG if only in (None, stage)]:
        cards = list(board.changes(None).cards)
        for stage in stages:
            yield from in_order((card for card in cards if card.stage is stage), {})


def _mentions(words: Iterable[str], title: str, body: str) -> bool:
    text = f"{title}\n{body}".casefold()
    return all(word in text for word in words)
