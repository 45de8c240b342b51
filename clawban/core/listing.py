"""Lists and searches the tickets of a board."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.plan_graph import Plan
from clawban.core.selection import in_order
from clawban.core.tickets import Card, Pick, Stage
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


class Listing(NamedTuple):
    """The matching tickets up to a query's limit."""

    cards: list[Card]
    total: int
    """How many match in all."""
    unsearched: int = 0
    """Of how many tickets the comments were not searched, to spare calls."""


def list_tickets(board: Board, pick: Pick, find_unvetted: FindUnvetted, query: Query) -> Listing:
    """Return the tickets that match a query."""
    _check_query(query)
    if not query.ready and (found := _search_on_board(board, query)):
        return Listing(*found)
    stage = Stage.BACKLOG if query.ready else query.stage
    listed = list(board.closed_cards() if query.closed else _staged_cards(board, stage))
    cards, unsearched = _search_by_reading(board, listed, query.search.casefold().split())
    if query.ready:
        cards, plan = list(filter(pick.admits, cards)), Plan(board)
        plan.note(listed)
        plan.read_ahead(cards)
        cards = [card for card in cards if not plan.waits_for(card)]
        unvetted = find_unvetted(cards)
        cards = [card for card in cards if card.uid not in unvetted]
    return Listing(cards[: query.limit], len(cards), unsearched)


def _search_by_reading(board: Board, cards: list[Card], words: list[str]) -> tuple[list[Card], int]:
    """Return the cards that have all the words, and of how many the comments were left unread.

    Comments are read only where the card alone does not match, the last updated first.
    """
    matches = {card.uid for card in cards if _has_all_words(words, f"{card.title} {card.body}")}
    doubtful = [card for card in cards if card.uid not in matches and card.comment_count != 0]
    read = in_order(doubtful, {})[: board.most_threads_searched if board.calls_cost else None]
    for card, comments in board.threads(read) if read else ():
        said = (comment.body for comment in comments if not comment.is_claim)
        if _has_all_words(words, " ".join((card.title, card.body, *said))):
            matches.add(card.uid)
    return [card for card in cards if card.uid in matches], len(doubtful) - len(read)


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


def _has_all_words(words: Iterable[str], text: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)
