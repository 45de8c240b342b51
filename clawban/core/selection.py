"""Which ticket an agent takes next."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Self

from clawban.core.board import Board, Queue
from clawban.core.errors import unless_gone
from clawban.core.plan_graph import Plan, lists_relatives
from clawban.core.tickets import Card, Pick, Relative, Stage, Ticket
from clawban.core.vetting import FindUnvetted


class Waiting(NamedTuple):
    """A backlog ticket that is not ready, with the ids of the tickets that it waits for."""

    id: str
    waits_for: tuple[str, ...]
    stalled_by: tuple[str, ...] = ()
    """Those of them that are cancelled, so that only a change of the plan frees it."""

    @classmethod
    def of(cls, card: Card, awaited: Sequence[Relative]) -> Self:
        """Name the tickets that `Plan.waits_for` gave."""
        ids = tuple(each.id for each in awaited)
        return cls(card.id, ids, tuple(each.id for each in awaited if each.cancelled))


class NoWork(NamedTuple):
    """The answer of `next` when no ticket is ready, with the reasons."""

    unstaged: int
    """How many open tickets have no stage, which is the usual reason for an empty backlog."""
    staging_hint: str
    waiting: tuple[Waiting, ...] = ()
    """The tickets of the backlog that wait for other tickets, and for nothing else."""
    cycle: tuple[str, ...] = ()
    """The ids of tickets that wait for each other, if `waiting` leads to any."""
    unvetted: tuple[str, ...] = ()
    """The ids of the outsiders' tickets in the backlog that wait for a member."""


def in_order(cards: Iterable[Card], positions: Mapping[str, float]) -> list[Card]:
    """Sort cards by their `positions`, which go by uid, and the rest last updated first.

    Ties go by id, with `T-9` before `T-10`.
    """

    def rank(card: Card) -> tuple[bool, float, list[str | int]]:
        parts = re.split(r"([0-9]+)", card.id)
        natural_id = [int(part) if index % 2 else part for index, part in enumerate(parts)]
        position = positions.get(card.uid, -card.updated_at.timestamp())
        return card.uid not in positions, position, natural_id

    return sorted(cards, key=rank)


class Candidates:
    """An iterable of the backlog's ready tickets in order, each read afresh."""

    def __init__(
        self,
        board: Board,
        pick: Pick,
        queue: Queue,
        find_unvetted: FindUnvetted,
        on_started: Callable[[Ticket], object],
    ) -> None:
        """`on_started` is called with each listed ticket that turns out to be in progress."""
        self._on_started = on_started
        self._board = board
        self._pick = pick
        self._backlog = filter(pick.admits, _shortlist_first(queue))
        self._plan = Plan(board)
        self._plan.note(queue.in_progress)
        self._at_hand = iter(queue.at_hand)
        self._waiting: dict[str, tuple[Card, list[Relative]]] = {}
        self._find_unvetted = find_unvetted
        self._unvetted: dict[str, Card] = {}

    def __iter__(self) -> Iterator[Ticket]:
        size = 1
        while batch := list(islice(self._backlog, size)):
            if any(card.parent for card in batch):
                self._read_ancestors()
            self._plan.note(batch)
            yield from self._ready_among(self._keep_vetted(batch))
            size *= 2 if self._waiting or self._unvetted else 1
        # Before the answer is that nothing is ready, ask again where only the listing said so.
        if self._board.calls_cost and (listed := self._waiting_by_listing()):
            self._plan = Plan(self._board)
            yield from self._ready_among(listed)

    def no_work(self) -> NoWork:
        """Return why no ticket is ready. Call it once the iteration has ended."""
        waiting = self._waiting.values()
        return NoWork(
            self._board.count_unstaged(),
            self._board.staging_hint,
            tuple(Waiting.of(card, awaited) for card, awaited in waiting),
            tuple(self._plan.cycle_behind(card for card, _ in waiting)),
            tuple(card.id for card in self._unvetted.values()),
        )

    def _read_ancestors(self) -> None:
        """Read the ancestors of all listed candidates together, so that one call serves many."""
        cards = list(filter(lists_relatives, self._at_hand))
        self._plan.note(cards)
        self._plan.read_ahead(c for c in cards if c.stage is Stage.BACKLOG and self._pick.admits(c))

    def _waiting_by_listing(self) -> list[Card]:
        """Return the tickets that were found waiting by the relatives in their listing."""
        return [card for card, _ in self._waiting.values() if lists_relatives(card)]

    def _keep_vetted(self, cards: list[Card]) -> list[Card]:
        """Return the cards that are vetted, and remember the others for `no_work`."""
        unvetted = self._find_unvetted(cards)
        for card in cards:
            if card.uid in unvetted:
                self._unvetted[card.uid] = card
                self._waiting.pop(card.uid, None)
        return [card for card in cards if card.uid not in unvetted]

    def _ready_among(self, listed: list[Card]) -> Iterator[Ticket]:
        """Yield the whole ticket for each of the listed cards that is ready."""
        if self._waiting:
            self._plan.read_ahead(listed)
        for card in listed:
            # Until one has had to wait, reading the ticket is the cheapest way to its relatives.
            known = self._waiting or lists_relatives(card)
            if not (known and self._check_waiting(card)) and (ticket := self._read_if_ready(card)):
                yield ticket

    def _read_if_ready(self, card: Card) -> Ticket | None:
        """Read a listed ticket afresh, and return it if it is ready.

        A listing can trail behind a write, so the ticket itself has the last word.
        """
        with unless_gone():
            ticket = self._board.ticket(card.uid)
            self._plan.note([ticket.card])
            if self._pick.admits(ticket.card):
                if ticket.card.stage is Stage.IN_PROGRESS:
                    self._on_started(ticket)
                is_offered = ticket.card.stage is Stage.BACKLOG and self._keep_vetted([ticket.card])
                if is_offered and not self._check_waiting(card):
                    return ticket
        return None

    def _check_waiting(self, card: Card) -> bool:
        """Tell whether the ticket waits for others, and remember which for `no_work`."""
        if awaited := self._plan.waits_for(card):
            self._waiting[card.uid] = card, awaited
        else:
            self._waiting.pop(card.uid, None)
        return bool(awaited)


def _shortlist_first(queue: Queue) -> Iterator[Card]:
    """Yield the queue's shortlist, then the rest of the backlog.

    The rest is read only to say what it waits for.
    """
    seen = set()
    for card in queue.shortlist:
        seen.add(card.uid)
        yield card
    yield from (card for card in queue.backlog if card.uid not in seen)
