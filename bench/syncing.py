"""How `sync` grows with the board."""

from collections.abc import Callable, Iterator
from functools import partial

from bench.boards import BacklogBoard, LocalBoard
from bench.lab import Lab, Run
from bench.report import MEGABYTE, Row, at_most_times, duration
from bench.rounds import interleave

_GROWTH = 12
_PEAK_MEGABYTES = 200
_TASKS_PER_COMMIT = 100


def measure_mirroring(lab: Lab) -> Iterator[Row]:
    small, large = lab.plan.small, lab.plan.large
    peer = BacklogBoard(lab, small)
    peer.list()  # Warms the caches.
    contenders: dict[object, Callable[[], Run]] = {"peer": peer.list}
    for size in (small, large):
        unsynced = LocalBoard.unsynced(lab, size)
        synced = unsynced.copy()
        synced.sync("added", size)
        contenders["first mirror", size] = partial(_mirror, unsynced, size)
        contenders["one answer", size] = partial(_post_answer, synced)
    took = interleave(contenders, lab.plan.slow_rounds)

    ours, theirs = took["one answer", small].seconds, took["peer"].seconds
    yield Row(
        f"`sync`, one answer, {small:,} tickets",
        "faster than Backlog.md's list",
        f"{theirs / ours:.2f}x as fast ({duration(ours)} against {duration(theirs)})",
        ours < theirs,
    )
    for case in ("first mirror", "one answer"):
        name = f"`sync`, {case}, {large:,} tickets"
        seconds, peak = took[case, large]
        base = took[case, small].seconds
        yield at_most_times(name, _GROWTH, f"the time at {small:,}", seconds, base)
        yield Row(
            name,
            f"at most {_PEAK_MEGABYTES} MB",
            f"{peak / MEGABYTE:.0f} MB",
            peak <= _PEAK_MEGABYTES * MEGABYTE,
        )


def measure_creating(lab: Lab) -> Iterator[Row]:
    small, large = lab.plan.small, lab.plan.large
    empty = LocalBoard.synced(lab, 0)
    commits: dict[int, int] = {}

    def create(tasks: int) -> Run:
        board = empty.copy()
        lines = (f"- [ ] Rotate key {number} #agent\n" for number in range(tasks))
        board.todo_file.write_text("".join(lines), "utf-8")
        run = board.sync("created", tasks)
        commits[tasks] = board.count_commits() - empty.count_commits()
        return run

    took = interleave({n: partial(create, n) for n in (small, large)}, lab.plan.slow_rounds)

    name = f"`sync --yes`, {large:,} `#agent` tasks"
    yield at_most_times(
        name, _GROWTH, f"the time for {small:,}", took[large].seconds, took[small].seconds
    )
    yield Row(
        name,
        f"no commit per ticket (under 1 per {_TASKS_PER_COMMIT})",
        f"{commits[large]:,} commits ({commits[small]:,} for {small:,})",
        commits[large] * _TASKS_PER_COMMIT < large,
    )


def _mirror(unsynced: LocalBoard, tickets: int) -> Run:
    return unsynced.copy().sync("added", tickets)


def _post_answer(board: LocalBoard) -> Run:
    board.answer_a_question()
    return board.sync("posted", 1)
