"""Who waits for whom, kept from one edit to the next so that a check for a cycle costs little.

Each ticket has two moments. Its end waits for its start and for its open children's ends. Its start
waits for its parent's start and for its open blockers' ends. So an inherited blocker is one edge,
however many tickets inherit it.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from clawban.core.tickets import Card, Relative


class Moment(NamedTuple):
    """The start or the end of a ticket."""

    uid: str
    is_end: bool


Edge = tuple[Moment, Moment]
"""The first moment waits for the second."""

_Neighbours = Mapping[Moment, Collection[Moment]]
_Trail = dict[Moment, Moment | None]
"""Each moment that a search has reached, with the one that it came from."""


def blocker_edges(uid: str, blocker: Relative) -> list[Edge]:
    """Return the edges that stand for a ticket's blocker."""
    return [] if blocker.closed else [(Moment(uid, False), Moment(blocker.uid, True))]


def parent_edges(child: Card, parent_uid: str) -> list[Edge]:
    """Return the edges that stand for a ticket's parent."""
    ends = [] if child.closed else [(Moment(parent_uid, True), Moment(child.uid, True))]
    return [*ends, (Moment(child.uid, False), Moment(parent_uid, False))]


class WaitGraph:
    """The moments that have been explored, and always all that those wait for."""

    def __init__(
        self, read: Callable[[Collection[str]], list[Card]], is_at_hand: Callable[[str], bool]
    ) -> None:
        """`read` returns tickets by uid, and makes no call for those that are at hand."""
        self._read = read
        self._is_at_hand = is_at_hand
        # The inner dicts are ordered sets, so that the same cycle is named each time.
        self._awaited: dict[Moment, dict[Moment, None]] = {}
        self._waiting: defaultdict[Moment, dict[Moment, None]] = defaultdict(dict)

    def add(self, edge: Edge) -> None:
        """Take note of a relation that the tickets have gained."""
        if edge[0] in self._awaited:
            self._link(*edge)
            self._explore(edge[1])

    def remove(self, edge: Edge) -> None:
        """Take note of a relation that the tickets have lost."""
        waiter, awaited = edge
        self._awaited.get(waiter, {}).pop(awaited, None)
        self._waiting[awaited].pop(waiter, None)

    def cycle_through(self, edge: Edge) -> list[str]:
        """Return the uids along a cycle of this edge, each waiting for the next, or an empty list.

        It searches from both ends in turn, and stops when either runs out. So a new step at either
        end of a long chain costs the same as one in a short chain.
        """
        waiter, awaited = edge
        self._explore(awaited)
        ahead: _Trail = {awaited: None}
        behind: _Trail = {waiter: None}
        searches = _search(self._awaited, ahead), _search(self._waiting, behind)
        for pair in zip(*searches, strict=False):
            if met := next((each for each in pair if each in ahead and each in behind), None):
                path = [*reversed(_way_back(ahead, met)), *_way_back(behind, met)[1:]]
                return [moment.uid for moment in path if moment.is_end]
        return []

    def _explore(self, first: Moment) -> None:
        """Add all that this moment waits for. Tickets that are not at hand are read together."""
        pending = [first]
        while pending:
            self._read([moment.uid for moment in pending])
            at_hand, pending = pending, []
            while at_hand:
                if (moment := at_hand.pop()) in self._awaited:
                    continue
                self._awaited[moment] = {}
                for card in self._read([moment.uid]):
                    for awaited in _awaited_by(card, is_end=moment.is_end):
                        self._link(moment, awaited)
                        (at_hand if self._is_at_hand(awaited.uid) else pending).append(awaited)

    def _link(self, waiter: Moment, awaited: Moment) -> None:
        self._awaited[waiter][awaited] = self._waiting[awaited][waiter] = None


def _awaited_by(card: Card, *, is_end: bool) -> Iterator[Moment]:
    relatives = (card.children if is_end else card.blockers) or ()
    yield from (Moment(each.uid, True) for each in relatives if not each.closed)
    if started := card if is_end else card.parent:
        yield Moment(started.uid, False)


def _search(neighbours: _Neighbours, trail: _Trail) -> Iterator[Moment]:
    """Extend the trail breadth first, and yield where each edge leads."""
    queue = deque(trail)
    while queue:
        moment = queue.popleft()
        for other in neighbours.get(moment, ()):
            if other not in trail:
                trail[other] = moment
                queue.append(other)
            yield other


def _way_back(trail: _Trail, last: Moment) -> list[Moment]:
    way = [last]
    while before := trail[way[-1]]:
        way.append(before)
    return way
