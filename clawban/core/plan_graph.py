"""The graph of blockers and parents, and the backlog's order.

It tells what a ticket waits for, and refuses an edit that would make a cycle.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile

from clawban.core.board import Board, Relation
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Card, Relative
from clawban.core.wait_graph import Edge, WaitGraph, blocker_edges, parent_edges


class Plan:
    """A board's blockers and parents, to query and to edit. It reads each ticket lazily, once."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._cards: dict[str, Card | None] = {}
        self._supposed: dict[str, Card | None] | None = None
        """The tickets as a dry run's edits would leave them. None if this is no dry run."""
        self._graph: WaitGraph | None = None
        self._passed_down: dict[str, tuple[Relative, ...]] = {}
        """By uid, what a ticket's descendants wait for because of it and its ancestors."""

    def dry_run(self, *supposed: Card) -> "Plan":
        """Return a plan whose edits are checked but not written, with `supposed` taken as given."""
        trial = Plan(self._board)
        trial._cards = self._cards
        trial._supposed = (self._supposed or {}) | {card.uid: card for card in supposed}
        return trial

    def note(self, cards: Iterable[Card]) -> None:
        """Cache cards that the caller has read anyway, if they list their relatives."""
        for card in filter(lists_relatives, cards):
            if self._is_at_hand(card.uid) and self.read([card.uid]) != [card]:
                self._graph = None
                self._passed_down.clear()
            self._known[card.uid] = card

    def read(self, uids: Collection[str]) -> list[Card]:
        """Return these tickets with all their relatives, leaving out those that are gone."""
        supposed = self._supposed or {}
        if missing := [uid for uid in uids if uid not in self._cards and uid not in supposed]:
            found = self._board.cards(list(map(self._board.exact_name, dict.fromkeys(missing))))
            self._cards.update(dict.fromkeys(missing) | {card.uid: card for card in found})
        return [card for uid in uids if (card := supposed.get(uid) or self._cards[uid])]

    def read_ahead(self, cards: Iterable[Card]) -> None:
        """Cache these tickets and their ancestors for `waits_for`, in one read per generation."""
        self._reachable(cards, lambda card: [card.parent] if card.parent else [])

    def waits_for(self, card: Card) -> list[Relative]:
        """Return what keeps the ticket from being ready.

        That is its own and its ancestors' blockers that are not done, its cancelled ancestors,
        and its open children.
        """
        if (whole := self._read_one(card.uid)) is None:
            return []
        awaited = [each for each in whole.blockers or () if not each.is_done]
        if whole.parent:
            awaited += self._inherited(whole)
        if whole.children:
            awaited += [each for each in whole.children if not each.closed]
        return list(dict.fromkeys(awaited)) if len(awaited) > 1 else awaited

    def ancestors(self, card: Card) -> list[Card]:
        """Return the ticket's ancestors, the nearest first."""
        return list(self._lineage(card))[1:]

    def descendants(self, card: Card) -> list[Card]:
        """Return the tickets under this one, in one read per generation."""
        return list(self._reachable([card], lambda each: each.children or ()).values())[1:]

    def cycle_behind(self, cards: Iterable[Card], free: Container[str] = ()) -> list[str]:
        """Return the ids along any cycle that these tickets wait for, even remotely, or none.

        `free` has the uids of tickets that are known to wait for nothing, and so are not read.
        """
        from graphlib import CycleError, TopologicalSorter  # No verb that finds work needs it.

        awaited: dict[str, list[str]] = {}

        def still_open(card: Card) -> list[Relative]:
            found = [each for each in self.waits_for(card) if not (each.closed or each.uid in free)]
            awaited[card.uid] = [each.uid for each in found]
            return found

        reached = self._reachable(cards, still_open)
        # In a cycle, each ticket waits for one that waits too.
        waiting = {uid for uid, others in awaited.items() if others}
        try:
            TopologicalSorter(
                {uid: others for uid, others in awaited.items() if not waiting.isdisjoint(others)}
            ).prepare()
        except CycleError as error:
            return [reached[uid].id for uid in reversed(error.args[1])]
        return []

    def add_blocker(self, card: Card, blocker: Card) -> bool:
        """Make `card` wait for `blocker`, and return whether that is new. A cycle is refused."""
        card = self._with_relatives(card)
        if blocker.uid == card.uid:
            raise _cycle_error([card.id, card.id])
        if any(each.uid == blocker.uid for each in card.blockers or ()):
            return False
        changed = card._replace(blockers=(*(card.blockers or ()), blocker.as_relative()))
        with self._editing([changed], added=blocker_edges(card.uid, blocker.as_relative())):
            if self._supposed is None:
                self._board.add_blocker(card, blocker)
        return True

    def remove_blocker(self, card: Card, uid: str) -> bool:
        """Remove the ticket's blocker with this uid, and return whether it had one."""
        card = self._with_relatives(card)
        blocker = next((each for each in card.blockers or () if each.uid == uid), None)
        if blocker:
            changed = card._replace(blockers=_without(card.blockers, uid))
            with self._editing([changed], removed=blocker_edges(card.uid, blocker)):
                if self._supposed is None:
                    self._board.remove_blocker(card, blocker)
        return blocker is not None

    def set_parent(self, card: Card, parent: Card | None) -> bool:
        """Set or remove the parent, and return whether it changed. A cycle is refused."""
        card = self._with_relatives(card)
        if (card.parent and card.parent.uid) == (parent and parent.uid):
            return False
        old = self.read([card.parent.uid] if card.parent else [])
        changed = [each._replace(children=_without(each.children, card.uid)) for each in old]
        if parent:
            parent = self._with_relatives(parent)
            self._refuse_own_ancestor(card, parent)
            changed.append(parent._replace(children=(*(parent.children or ()), card.as_relative())))
        changed.append(card._replace(parent=parent and parent.as_relative()))
        added = parent_edges(card, parent.uid) if parent else []
        removed = parent_edges(card, card.parent.uid) if card.parent else []
        with self._editing(changed, added=added, removed=removed):
            if self._supposed is None:
                self._board.set_parent(card, parent)
        return True

    def relate_all(self, relations: Sequence[Relation]) -> None:
        """Write in one call those of the relations that are new. A cycle is refused beforehand."""
        trial = self.dry_run()
        edits = {"parent": trial.set_parent, "blocker": trial.add_blocker}
        if new := [each for each in relations if edits[each.kind](each.card, each.other)]:
            self._board.relate_all(new)
            self.note(filter(None, trial._known.values()))

    @property
    def _known(self) -> dict[str, Card | None]:
        """Return where this plan keeps what it is told and what it edits."""
        return self._cards if self._supposed is None else self._supposed

    def _is_at_hand(self, uid: str) -> bool:
        return uid in self._cards or uid in self._known

    @contextmanager
    def _editing(
        self, changed: Sequence[Card], *, added: Sequence[Edge] = (), removed: Sequence[Edge] = ()
    ) -> Iterator[None]:
        """Take these cards as changed, unless that makes a cycle or the block raises.

        The last of them is the one that is edited.
        """
        before = {card.uid: self._known.get(card.uid) for card in changed}
        self._known.update((card.uid, card) for card in changed)
        self._passed_down.clear()
        # It is put back only after success, since it has no way to undo an edit.
        graph, self._graph = self._graph or WaitGraph(self.read, self._is_at_hand), None
        try:
            for edge in removed:
                graph.remove(edge)
            for edge in added:
                graph.add(edge)
            if uids := next(filter(None, map(graph.cycle_through, added)), None):
                first = uids.index(changed[-1].uid) if changed[-1].uid in uids else len(uids) - 1
                raise _cycle_error([c.id for c in self.read(uids[first:] + uids[: first + 1])])
            yield
            self._graph = graph
        finally:
            if self._graph is None:
                self._known.update(before)

    def _inherited(self, card: Card) -> tuple[Relative, ...]:
        """Return what the ticket waits for because of its ancestors, each looked at only once."""
        unknown: list[Card] = []
        for ancestor in islice(self._lineage(card), 1, None):
            if ancestor.uid in self._passed_down:
                break
            unknown.append(ancestor)
        above = (unknown[-1] if unknown else card).parent
        inherited = self._passed_down.get(above.uid, ()) if above else ()
        is_whole = above is None or above.uid in self._passed_down  # Not so in a ring of parents.
        for ancestor in reversed(unknown):
            own = [each for each in ancestor.blockers or () if not each.is_done]
            own += [ancestor.as_relative()] if ancestor.cancelled else []
            inherited = (*own, *inherited) if own else inherited
            if is_whole:
                self._passed_down[ancestor.uid] = inherited
        return inherited

    def _read_one(self, uid: str) -> Card | None:
        """Do as `read` for one ticket, which is most often at hand."""
        return self._known.get(uid) or next(iter(self.read([uid])), None)

    def _with_relatives(self, card: Card) -> Card:
        """Return the ticket with its relatives, or `card` itself if the ticket is gone."""
        return self._read_one(card.uid) or card

    def _lineage(self, card: Card) -> Iterator[Card]:
        """Yield the ticket, then its ancestors, each once: a platform may let them form a ring."""
        seen, uid = set(), card.uid
        while uid not in seen and (found := self._read_one(uid)):
            seen.add(uid)
            yield found
            uid = found.parent.uid if found.parent else uid

    def _reachable(
        self, cards: Iterable[Card], step: Callable[[Card], Iterable[Relative]]
    ) -> dict[str, Card]:
        """Return, by uid, these tickets and all that repeating `step` leads to."""
        reached: dict[str, Card] = {}
        uids = [card.uid for card in cards]
        while level := self.read(uids):
            reached.update((card.uid, card) for card in level)
            uids = list({e.uid: e for c in level for e in step(c) if e.uid not in reached})
        return reached

    def _refuse_own_ancestor(self, card: Card, parent: Card) -> None:
        """Raise a usage error if `parent` is the ticket itself or one of its descendants."""
        above = list(self._lineage(parent))
        between = list(takewhile(lambda each: each.uid != card.uid, above))
        if len(between) < len(above):
            raise _cycle_error([card.id, *(each.id for each in reversed(between)), card.id])


def lists_relatives(card: Card) -> bool:
    """Tell whether the card lists its blockers and children, which not every read does."""
    return card.blockers is not None and card.children is not None


def require_order(board: Board) -> None:
    """Raise a usage error if the board has no manual order."""
    if not board.has_order:
        raise ClawbanError(
            Code.USAGE,
            "This board has no order of its own: it was set up with --order updated.",
            "Use `--after` to put one ticket behind another, or set it up with a manual order.",
        )


def backlog_order(board: Board) -> list[Card]:
    """Read the whole backlog in its manual order, or raise if the board has none."""
    require_order(board)
    return list(board.queue().backlog)


def put_at(board: Board, backlog: Sequence[Card], card: Card, place: int) -> bool:
    """Move the ticket to index `place` of `backlog`, and return whether it had to move.

    `place` counts the other tickets that are to stand above it.
    """
    others = [each for each in backlog if each.uid != card.uid]
    if place < len(backlog) and backlog[place].uid == card.uid:
        return False
    above = others[place - 1] if place else None
    board.reorder(card, above, others[place] if place < len(others) else None)
    return True


def _without(relatives: Iterable[Relative] | None, uid: str) -> tuple[Relative, ...]:
    return tuple(each for each in relatives or () if each.uid != uid)


def _cycle_error(ids: Sequence[str]) -> ClawbanError:
    return ClawbanError(
        Code.USAGE,
        f"That would make a cycle, in which each waits for the next: {' → '.join(ids)}.",
        "Take one of these blockers or parents away first.",
    )
