"""What a query costs by GitHub's published rules, and the hourly limits of each account."""

from collections import Counter
from typing import NamedTuple

from graphql import FieldNode, FragmentSpreadNode

HOURLY = 5_000
"""Points for GraphQL, and as many requests for REST."""


class Cost(NamedTuple):
    """Counted before a query runs, as if every page were full."""

    nodes: int
    fetches: int

    @property
    def points(self):
        return max(1, int(self.fetches / 100 + 0.5))


def cost_of(document, node=None):
    node = node or document.definitions[0]
    if isinstance(node, FragmentSpreadNode):
        node = next(each for each in document.definitions[1:] if each.name.value == node.name.value)
    selections = node.selection_set.selections if node.selection_set else ()
    inside = [cost_of(document, selection) for selection in selections]
    nodes, fetches = sum(each.nodes for each in inside), sum(each.fetches for each in inside)
    if not isinstance(node, FieldNode):
        return Cost(nodes, fetches)
    for argument in node.arguments or ():
        if argument.name.value == "first":
            size = int(argument.value.value)
            return Cost(size * (1 + nodes), 1 + size * fetches)
    # The rules do not say that a mere count is free.
    return Cost(nodes, fetches + (node.name.value == "totalCount"))


class HourlyLimits:
    """An hour begins with an account's first request, and all is back when it ends."""

    def __init__(self, clock):
        self.clock = clock
        self.used = Counter()
        """By login and resource."""
        self.refused = 0
        self._resets = {}

    def spend(self, login, resource, amount):
        """Whether the request is served, and the headers of its reply."""
        key, now = (login, resource), self.clock()
        if now >= self._resets.get(key, 0):
            self._resets[key], self.used[key] = int(now) + 3600, 0
        is_served = self.used[key] + amount <= HOURLY
        self.used[key] = min(HOURLY, self.used[key] + amount)
        self.refused += not is_served
        return is_served, {
            "X-RateLimit-Limit": HOURLY,
            "X-RateLimit-Remaining": HOURLY - self.used[key],
            "X-RateLimit-Reset": self._resets[key],
            "X-RateLimit-Resource": resource,
        }


class WriteLimit:
    """The secondary limit of 80 writes in any minute."""

    def __init__(self, clock):
        self.clock = clock
        self.times = []

    def admits(self):
        self.times.append(now := self.clock())
        return sum(at > now - 60 for at in self.times) <= 80
