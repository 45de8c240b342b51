"""`show`, `next` and `create` against Backlog.md, the interpreter's floor and a larger board."""

from collections.abc import Callable, Iterator
from functools import partial

from bench.boards import BacklogBoard, LocalBoard
from bench.lab import Lab, Run
from bench.programs import PYTHON
from bench.report import Row, at_most_times, duration
from bench.rounds import interleave

_FLOOR = "import click, json, sqlite3"
_SPEEDUP = 8
# Each verb's arguments, and what it must print.
_VERBS = {
    "show": (["T-50"], "Rotate key 50"),
    "next": ([], "Rotate key 1"),
    "create": (["--title", "Fresh"], "Fresh"),
}


def measure(lab: Lab) -> Iterator[Row]:
    small, large = lab.plan.small, lab.plan.large
    peer = BacklogBoard(lab, small)
    contenders: dict[object, Callable[[], Run]] = {
        "floor": partial(lab.time, lab.root, PYTHON, "-c", _FLOOR, expect=""),
        ("show", "peer"): peer.view,
        ("next", "peer"): peer.list,
        ("create", "peer"): peer.create,
    }
    for size in (small, large):
        board = LocalBoard.synced(lab, size)
        for verb, (arguments, expect) in _VERBS.items():
            contenders[verb, size] = partial(board.time, verb, *arguments, expect=expect)
    interleave(contenders, rounds=1)  # Warms the caches.
    took = {
        name: own.seconds for name, own in interleave(contenders, lab.plan.quick_rounds).items()
    }

    for verb in _VERBS:
        ours, theirs = took[verb, small], took[verb, "peer"]
        name = f"`{verb}`, {small:,} tickets"
        yield Row(
            name,
            f"at least {_SPEEDUP}x as fast as Backlog.md",
            f"{theirs / ours:.2f}x ({duration(ours)} against {duration(theirs)})",
            theirs >= _SPEEDUP * ours,
        )
        yield at_most_times(name, 1.3, "the import floor", ours, took["floor"])
        yield at_most_times(
            f"`{verb}`, {large:,} tickets", 1.2, f"the time at {small:,}", took[verb, large], ours
        )
