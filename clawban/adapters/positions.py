"""The arithmetic of fractional positions: the numbers, lowest first, that order tickets."""

from collections.abc import Mapping
from typing import NamedTuple


class Spacing(NamedTuple):
    """How far apart one platform's positions are, and the choice of new ones."""

    step: float
    """The distance from the last position to a new one behind it."""
    least_gap: float = 0
    """`insert` puts no two tickets closer than this."""
    floor: float | None = None
    """The number that all positions must stay above, if there is one."""

    def between(self, low: float | None, high: float | None) -> float:
        """Return the position halfway between two others. None stands for that end of the list.

        With a step of 10, `between(10, 20)` is 15, `between(20, None)` is 30, and
        `between(None, 10)` is 0, or 5 with a floor of 0.
        """
        if low is None:
            low = self.floor
        if high is None:
            return (low or 0) + self.step
        return high - self.step if low is None else (low + high) / 2

    def insert(
        self, uid: str, low: float | None, below: Mapping[str, float], end: float | None = None
    ) -> dict[str, float]:
        """Return the positions to write, by uid, that put a ticket right behind position `low`.

        `low` is None for the top. `below` has the positions of the tickets that are to follow, in
        order. Where the gap is too small, as few of them as possible move down. They come first,
        the last one leading, so that they keep their order if the writes are cut off.

        If the last ticket is among those written, it gets `end`, where that is given and leaves
        enough room.
        """
        if low is None:
            first = next(iter(below.values()), None)
            return {uid: end if first is None and end is not None else self.between(None, first)}
        moved = [uid]
        for other, position in below.items():
            if (gap := (position - low) / (len(moved) + 1)) >= self.least_gap:
                break
            moved.append(other)
        else:
            gap = self.step if end is None else max((end - low) / len(moved), self.least_gap)
        return {each: low + gap * n for n, each in reversed(list(enumerate(moved, start=1)))}
