"""Lists and searches the tickets of a board."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.plan_graph import Plan
from clawban.core.selection import Pick, in_order
from clawban.core.tickets import Card, Stage
from clawban.core.vetting import FindUnvetted

DEFAULT_LIMIT = 50

_AFTER_THE_BACKLOG = (Stage.IN_PROGRESS, Stage.BLOCKED, Stage.IN_REVIEW)


class Query(NamedTuple):
    """The filters and the limit of `clawban list`."""

    stage: Stage | None = None
    ready: bool = False
    """Whether to list only the tickets that `next` may hand out."""
    search: str = ""
    closed: bool = False
    limit: int = DEFAULT_LIMIT


def list_tickets(
    board: Board, pick: Pick, find_unvetted: FindUnvetted, query: Query
) -> tuple[list[Card], int]:
    """Return the matching tickets up to the query's limit, and how many match in all."""
    _check_query(query)
    if not query.ready and (found := _search_on_board(board, query)):
        return found
    stage = Stage.BACKLOG if query.ready else query.stage
    listed = list(board.closed_cards() if query.closed else _staged_cards(board, stage))
    words = query.search.casefold().split()
    cards = [card for card in listed if _has_all_words(words, card.title, card.body)]
    if query.ready:
        cards, plan = list(filter(pick.admits, cards)), Plan(board)
        plan.note(listed)
        plan.read_ahead(cards)
        cards = [card for card in cards if not plan.waits_for(card)]
        unvetted = find_unvetted(cards)
        cards = [card for card in cards if card.uid not in unvetted]
    return cards[: query.limit], len(cards)


def _search_on_board(board: Board, query: Query) -> tuple[list[Card], int] | None:
    """Answer the query through `Board.search`. Return None if the board has no such short cut."""
    words = query.search.casefold().split()
    fits = partial(_has_all_words, words) if words else None
    stages = [query.stage] if query.stage or query.closed else [Stage.BACKLOG, *_AFTER_THE_BACKLOG]
    cards: list[Card] = []
    total = 0
    for stage in stages:
        if (found := board.search(stage, fits, query.limit - len(cards))) is None:
            return None
        first, count = found
        cards, total = cards + first, total + count
    return cards, total


def _check_query(query: Query) -> None:
    """Raise a usage error if the query's filters contradict each other."""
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


def _staged_cards(board: Board, only: Stage | None) -> Iterator[Card]:
    """Yield the tickets of one stage, or of all stages with the backlog first."""
    if only in (None, Stage.BACKLOG):
        yield from board.queue().backlog
    if stages := [stage for stage in _AFTER_THE_BACKLOG if only in (None, stage)]:
        cards = list(board.changes(None).cards)
        for stage in stages:
            yield from in_order((card for card in cards if card.stage is stage), {})


def _has_all_words(words: Iterable[str], title: str, body: str) -> bool:
    text = f"{title}\n{body}".casefold()
    return all(word in text for word in words)
