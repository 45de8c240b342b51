"""The agent's commands with the brief: small and large, over MCP, and against Backlog.md."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from functools import partial

from bench.boards import LocalBoard, Shape, briefed, synced
from bench.lab import Lab
from bench.mcp import serving
from bench.peer import BacklogBoard
from bench.report import Row, Timing, worst_ratio
from bench.rounds import Contender, interleave

# The commands of one group share a board. `list` has to know how many tickets there are, and `next`
# would give the ticket that `update` has started.
_GROUPS = (
    {"`show`": LocalBoard.show, "`next`": LocalBoard.next, "`create`": LocalBoard.create},
    {
        "`list`": LocalBoard.list,
        "Search": LocalBoard.search,
        "Search in comments": LocalBoard.search_comments,
    },
    {
        "`edit`": LocalBoard.edit,
        "`update` with news": LocalBoard.update_with_news,
        "`close --cancel`": LocalBoard.cancel,
        "`park`": LocalBoard.park,
    },
)
_NO_BRIEF = "`show`, no brief"


def measure(lab: Lab) -> Iterator[Row | Timing]:
    plan = lab.plan
    small, large = plan.small, plan.large
    peer = BacklogBoard(lab, small)
    rivals = {
        "`show`": peer.view,
        "`next`": peer.list_all,
        "`create`": peer.create,
        "`list`": peer.list,
        "Search": peer.search,
        "`edit`": peer.edit,
    }
    peer.list_all()  # Reads every file, which warms up all of its commands.
    contenders: dict[Hashable, Contender] = {
        (name, "peer"): Contender(run, plan.peer_turns, warm_up=False)
        for name, run in rivals.items()
    }
    with ExitStack() as servers:
        for size in (small, large):
            boards = [(briefed(lab, Shape(size)), group) for group in _GROUPS]
            boards.append((synced(lab, Shape(size)), {_NO_BRIEF: LocalBoard.show}))
            for board, group in boards:
                served = board.through(servers.enter_context(serving(lab, board.folder)))
                for name, run in group.items():
                    turns = plan.many_turns if name in rivals else plan.some_turns
                    contenders[name, size] = Contender(partial(run, board), turns)
                    contenders[name, size, "mcp"] = Contender(partial(run, served), plan.some_turns)
        took = {name: own.seconds for name, own in interleave(contenders).items()}

    for name in (*(name for group in _GROUPS for name in group), _NO_BRIEF):
        by_command = took[name, small], took[name, large]
        over_mcp = took[name, small, "mcp"], took[name, large, "mcp"]
        yield Timing(name, by_command, over_mcp, took.get((name, "peer")))
    growth = [took[name, large] / took[name, small] for name in _GROUPS[0]]
    yield worst_ratio("`show`, `next`, `create`", 1.2, "small", growth)
