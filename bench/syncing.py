"""How `sync` grows with the board."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from bench.boards import LocalBoard, Shape, briefed, synced, unsynced
from bench.lab import Lab, Run
from bench.peer import BacklogBoard
from bench.report import Row, joined, within_memory, worst_ratio
from bench.rounds import Contender, interleave


def measure(lab: Lab) -> Iterator[Row]:
    plan = lab.plan
    small, large = plan.small, plan.large
    forgetful = synced(lab, Shape(large))
    contenders: dict[Hashable, Contender] = {
        "peer": Contender(BacklogBoard(lab, small).list_all, plan.slow_turns),
        "show": Contender(briefed(lab, Shape(large)).show, plan.many_turns),
        "lost": Contender(
            partial(_after, LocalBoard.forget_cache, forgetful), plan.slow_turns, warm_up=False
        ),
        "upgraded": Contender(
            partial(_after, LocalBoard.outdate_cache, forgetful), plan.slow_turns, warm_up=False
        ),
        "reformatted": Contender(partial(_reformatted, lab), 1, warm_up=False),
    }
    for size in (small, large):
        mirror = partial(_mirror, lab, size)
        contenders["mirror", size] = Contender(mirror, plan.slow_turns, warm_up=False)
        contenders["answer", size] = Contender(
            synced(lab, Shape(size)).post_an_answer, plan.some_turns
        )
    took = interleave(contenders)

    def ratio(name: Hashable, base: Hashable) -> float:
        return took[name].seconds / took[base].seconds

    name = "`sync`, one answer"
    yield worst_ratio(f"{name}, small", 1, "Backlog.md's list", [ratio(("answer", small), "peer")])
    yield joined(
        worst_ratio(name, 6, "`show`", [ratio(("answer", large), "show")]),
        worst_ratio(name, 2.5, "small", [ratio(("answer", large), ("answer", small))]),
        within_memory(name, took["answer", large].peak_bytes),
    )
    name = "First mirror"
    yield joined(
        worst_ratio(name, 12, "small", [ratio(("mirror", large), ("mirror", small))]),
        within_memory(name, took["mirror", large].peak_bytes),
    )
    for name, cases in {
        "`sync`, upgraded or cache lost": ["upgraded", "lost"],
        "The same, every line changed": ["reformatted"],
    }.items():
        yield joined(
            worst_ratio(name, 75, "`show`", [ratio(case, "show") for case in cases]),
            within_memory(name, max(took[case].peak_bytes for case in cases)),
        )


def _mirror(lab: Lab, tickets: int) -> Run:
    return unsynced(lab, Shape(tickets)).first_mirror()


def _after(spoil: Callable[[LocalBoard], None], board: LocalBoard) -> Run:
    spoil(board)
    return board.post_an_answer()


def _reformatted(lab: Lab) -> Run:
    """With another bullet no item is as Clawban would write it, so all have to be parsed."""
    board = synced(lab, Shape(lab.plan.large))
    board.retype("\n- [ ] ", "\n* [ ] ")
    return _after(LocalBoard.forget_cache, board)
