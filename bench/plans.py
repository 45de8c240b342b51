"""How tasks that are typed into the file, and tickets that are nested, grow with their number."""

from collections.abc import Callable, Iterator
from functools import partial

from bench.boards import Shape, synced, unsynced
from bench.lab import Lab, Run
from bench.report import Row, joined, worst_ratio
from bench.rounds import Contender, interleave

_TASKS_PER_COMMIT = 100


def measure(lab: Lab) -> Iterator[Row]:
    plan = lab.plan
    sizes = small, large = plan.small, plan.large
    empty = synced(lab, Shape(0))
    commits: dict[tuple[Callable[[int], str], int], int] = {}

    def create(typed: Callable[[int], str], tasks: int) -> Run:
        board = empty.copy()
        board.todo_file.write_text(typed(tasks), "utf-8")
        run = board.sync("created", tasks)
        commits[typed, tasks] = board.count_commits() - empty.count_commits()
        return run

    contenders = {}
    for size in sizes:
        deep = unsynced(lab, Shape(size, relations="parents"))
        contenders["deep", size] = Contender(deep.overview, plan.peer_turns)
        for typed in (_tasks, _plan):
            run = partial(create, typed, size)
            contenders[typed, size] = Contender(run, plan.slow_turns, warm_up=False)
    took = interleave(contenders)

    def growth(case: object, of: str) -> float:
        return getattr(took[case, large], of) / getattr(took[case, small], of)

    name, count = "Typed `#agent` tasks", commits[_tasks, large]
    most = large // _TASKS_PER_COMMIT
    yield joined(
        worst_ratio(name, 12, "small", [growth(_tasks, "seconds")]),
        Row(name, f"{most} commits", str(count), count < most),
    )
    for name, case in {"A typed plan": _plan, "`board`, deep parents": "deep"}.items():
        yield joined(
            worst_ratio(name, 11, "small", [growth(case, "seconds")]),
            worst_ratio(name, 11, "memory", [growth(case, "peak_bytes")]),
        )


def _tasks(count: int) -> str:
    return "".join(f"- [ ] Rotate key {number} #agent\n" for number in range(count))


def _plan(count: int) -> str:
    """One parent, whose steps each wait for the one before."""
    steps = (f"  {number}. [ ] Rotate key {number}\n" for number in range(1, count))
    return f"- [ ] Rotate all keys #agent\n{''.join(steps)}"
