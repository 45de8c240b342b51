"""Tells a drag from an old copy of the file, by the ranks in the hidden lines. No I/O.

Ranks grow down the file as it was written. So the fewest lines that are out of order have moved.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise, starmap
from operator import lt
from typing import NamedTuple

from mdbridge.sync.hidden_line import HIGHEST_RANK

_GAP = 16
"""Leaves room, so that a drag rewrites few hidden lines."""


class Slot(NamedTuple):
    """A place in the file's order, with the rank that its hidden line has."""

    name: str | int
    """The ref of a ticket, or the line of an `#agent` task."""
    rank: int | None = None


class Drag(NamedTuple):
    """A ticket whose line the person has moved past others."""

    ref: str
    is_up: bool
    others: Sequence[str]
    """The tickets that now stand below it, or above it if it went down."""


class Order(NamedTuple):
    """What the order of the file's lines says."""

    ranks: Mapping[str | int, int] = {}
    """What the slots are to have."""
    drags: Sequence[Drag] = ()
    """In the order in which they are to be made."""


def read_order(slots: Sequence[tuple[str | int, int | None]]) -> Order:
    """Return the drags and the new ranks. `slots` are the fields of each `Slot`, from the top."""
    old = {name: rank for name, rank in slots if rank}
    if len(old) == len(slots) and all(starmap(lt, pairwise(old.values()))):
        return Order(old, [])  # Nothing is new, and nothing has moved.
    ranked = [Slot(name, rank) for name, rank in slots if rank]
    unmoved = _unmoved([rank or 0 for _, rank in ranked])
    kept = {ranked[place].name for place in unmoved}
    ranks = _ranks([rank if name in kept else None for name, rank in slots])
    names = (name for name, _ in slots)
    return Order(dict(zip(names, ranks, strict=True)), _drags(ranked, unmoved))


def _unmoved(ranks: Sequence[int]) -> Sequence[int]:
    """Return the places of a longest rising run. Of two swapped lines, one counts as gone up."""
    if all(above <= below for above, below in pairwise(ranks)):
        return range(len(ranks))
    ends: list[tuple[int, int]] = []
    before: dict[int, int | None] = {}
    for place, rank in enumerate(ranks):
        length = bisect_left(ends, (rank, place))
        before[place] = ends[length - 1][1] if length else None
        ends[length : length + 1] = [(rank, place)]
    run = [ends[-1][1]]
    while (previous := before[run[-1]]) is not None:
        run.append(previous)
    return run[::-1]


def _ranks(old: Sequence[int | None]) -> list[int]:
    """Return rising ranks that keep as many of the old ones as they can, and fill in each None."""
    ranks: list[int] = []
    runs = [list(run) for _, run in groupby(old, lambda rank: rank is None)]
    runs.append([None])
    for run, following in pairwise(runs):
        last = ranks[-1] if ranks else 0
        room = ((following[0] or HIGHEST_RANK) - last) // (len(run) + 1)
        step = min(room, _GAP) if run[0] is None and room > 0 else _GAP // 2
        for rank in run:
            ranks.append(last := rank if rank and rank > last else last + step)
    if ranks and ranks[-1] > HIGHEST_RANK:
        step = max(1, min(_GAP, HIGHEST_RANK // (2 * len(old))))
        return [step * place for place in range(1, len(old) + 1)]
    return ranks


def _drags(slots: Sequence[Slot], unmoved: Sequence[int]) -> list[Drag]:
    """Return a drag for each slot that is not at one of the `unmoved` places."""
    if len(unmoved) == len(slots):
        return []
    refs = [str(slot.name) for slot in slots]
    ups, downs = [], []
    for place in sorted(set(range(len(slots))).difference(unmoved)):
        index = bisect_left(unmoved, place)
        if index < len(unmoved) and (slots[place].rank or 0) > (slots[unmoved[index]].rank or 0):
            ups.append((place, True))
        else:
            downs.append((place, False))
    # One that is yet to be moved stands in its old place on the board, and is no landmark.
    waiting = {refs[place] for place, _ in (*ups, *downs)}
    drags = []
    for place, is_up in (*reversed(ups), *downs):
        waiting.remove(refs[place])
        side = refs[place + 1 :] if is_up else refs[:place]
        drags.append(Drag(refs[place], is_up, [ref for ref in side if ref not in waiting]))
    return drags
