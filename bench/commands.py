"""The agent's commands against Backlog.md, and on a larger board."""

from collections.abc import Hashable, Iterator
from functools import partial

from bench.boards import LocalBoard, Shape, synced
from bench.lab import Lab
from bench.peer import BacklogBoard
from bench.report import Row, at_most_times, duration
from bench.rounds import Contender, interleave

_SPEEDUP = 10
_BASIC = {"show": LocalBoard.show, "next": LocalBoard.next, "create": LocalBoard.create}


def measure(lab: Lab) -> Iterator[Row]:
    plan = lab.plan
    small, large = plan.small, plan.large
    contenders: dict[Hashable, Contender] = {}
    for size in (small, large):
        board = synced(lab, Shape(size))
        for verb, run in _BASIC.items():
            contenders[verb, size] = Contender(partial(run, board), plan.many_turns)

    listed, edited = synced(lab, Shape(small)), synced(lab, Shape(small))
    contenders["list", small] = Contender(listed.list, plan.some_turns)
    contenders["list --search", small] = Contender(listed.search, plan.some_turns)
    contenders["edit", small] = Contender(edited.edit, plan.some_turns)

    peer = BacklogBoard(lab, small)
    rivals = {
        "show": peer.view,
        "next": peer.list_all,
        "create": peer.create,
        "list": peer.list,
        "list --search": peer.search,
        "edit": peer.edit,
    }
    peer.list_all()  # Reads every file, which warms up all of its commands.
    for verb, rival in rivals.items():
        contenders[verb, "peer"] = Contender(rival, plan.peer_turns, warm_up=False)
    took = {name: own.seconds for name, own in interleave(contenders).items()}

    for verb in rivals:
        ours, theirs = took[verb, small], took[verb, "peer"]
        name = f"`{verb}`, {small:,} tickets"
        yield Row(
            name,
            f"at least {_SPEEDUP}x as fast as Backlog.md",
            f"{theirs / ours:.2f}x ({duration(ours)} against {duration(theirs)})",
            theirs >= _SPEEDUP * ours,
        )
        if verb in _BASIC:
            name = f"`{verb}`, {large:,} tickets"
            yield at_most_times(name, 1.2, f"the time at {small:,}", took[verb, large], ours)
