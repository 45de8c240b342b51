"""Gives a task that is added under a tagged heading a minute, so that `#me` can follow."""

import math
import time
from collections.abc import Callable

from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.owners import Owner

GRACE_SECONDS = 60


class Grace:
    """Remembers, from one pass of a watcher to the next, since when each such task is there."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._headings: set[str] = set()
        self._ends: dict[str, float] = {}
        """By a task's name, when its minute is over."""

    @property
    def seconds_left(self) -> float:
        """Until the next minute is over. Infinite if none is running."""
        now = self._clock()
        return min((end - now for end in self._ends.values() if end > now), default=math.inf)

    def waiting_lines(self, index: TicketIndex) -> set[int]:
        """Return the tasks that are in their minute. Those that come with the tag get none."""
        owners, now = index.owners, self._clock()
        sections = owners.outline.sections
        synced = {sections.heading_at(task.line) for task in owners.tasks(Owner.TICKET)}
        ends: dict[str, float] = {}
        lines: set[int] = set()
        for each in index.agent_tasks:
            heading = sections.heading_at(each.line)
            if heading and each.owner is Owner.AGENT_BY_HEADING:
                is_later = heading in synced or heading.head.title in self._headings
                ends[each.name] = self._ends.get(each.name, now + GRACE_SECONDS * is_later)
                lines.update([each.line] if ends[each.name] > now else ())
        self._headings, self._ends = {each.head.title for each in sections.tagged}, ends
        return lines
