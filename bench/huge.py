"""A board that is too large for the todo file, with `"mirror": "waiting"` and without."""

from collections.abc import Hashable, Iterator
from functools import partial

from bench.boards import LocalBoard, Shape, synced, unsynced
from bench.lab import Lab
from bench.report import Row, joined, within_memory, worst_ratio
from bench.rounds import Contender, interleave

_VERBS = {
    "show": LocalBoard.show,
    "next": LocalBoard.next,
    "next --claim": LocalBoard.claim,
    "create": LocalBoard.create,
    "edit": LocalBoard.edit,
    "update": LocalBoard.update,
    "ask": LocalBoard.ask,
    "complete": LocalBoard.complete,
}
_FILE_EXIT_CODE = 7
_QUICK_SECONDS = 5
_PATIENCE_SECONDS = 60


def measure_waiting(lab: Lab) -> Iterator[Row]:
    small, huge = lab.plan.small, lab.plan.huge
    board = unsynced(lab, Shape(huge, mirror="waiting"))
    passes = [board.first_mirror()]

    # A copy, since an answer returns its ticket to the backlog, and so changes what `next` gives.
    answered = board.copy()
    passes.append(answered.post_an_answer())
    answered.forget_cache()
    passes.append(answered.post_an_answer())

    boards = {small: synced(lab, Shape(small, mirror="waiting")), huge: board}
    contenders: dict[Hashable, Contender] = {
        (verb, size): Contender(partial(run, own), lab.plan.huge_turns)
        for verb, run in _VERBS.items()
        for size, own in boards.items()
    }
    took = {name: own.seconds for name, own in interleave(contenders).items()}

    growth = [took[verb, huge] / took[verb, small] for verb in _VERBS]
    yield worst_ratio("Eight verbs, huge", 1.2, "small", growth)
    yield within_memory("`sync`, huge", max(run.peak_bytes for run in passes))


def measure_refusal(lab: Lab) -> Iterator[Row]:
    size = lab.plan.huge
    board = unsynced(lab, Shape(size, mirror="waiting"))
    board.set_up(mirror="all")
    command = (lab.clawban, "sync", "--yes", "--json")
    run = lab.attempt(
        board.folder, "timeout", "--signal=KILL", "--foreground", _PATIENCE_SECONDS, *command
    )

    name = "Refusing to mirror huge"
    is_refused = run.exit_code == _FILE_EXIT_CODE and "mirror" in run.output
    figure = f"{run.seconds:.1f} s" if is_refused else "no refusal"
    yield joined(
        Row(name, f"{_QUICK_SECONDS} s", figure, is_refused and run.seconds <= _QUICK_SECONDS),
        within_memory(name, run.peak_bytes),
    )
