"""A night in small: a scripted agent does a ticket, and the person reads, ticks and tidies."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from bench.boards import SCRIPTS, LocalBoard, Shape, briefed
from bench.lab import Lab, Run
from bench.report import Timing


def measure(lab: Lab) -> Iterator[Timing]:
    """Each step needs the one before, so the two boards take turns by the night."""
    boards = [_in_repository(lab, size) for size in (lab.plan.small, lab.plan.large)]
    seconds = defaultdict(lambda: ([], []))
    for night in range(1, lab.plan.slow_turns + 1):
        for place, board in enumerate(boards):
            for name, run in _night(board, night):
                seconds[name][place].append(run.seconds)
    for name, (small, large) in seconds.items():
        yield Timing(name, (median(small), median(large)))


def _night(board: LocalBoard, number: int) -> Iterator[tuple[str, Run]]:
    ticket = f"T-{number}"
    options = ("--agent-command", "./agent.sh", "--check", "true", "--no-pr")
    yield "`work ticket`", board.time("work", "ticket", ticket, *options, expect={})
    yield "`work report`", board.time("work", "report", expect={'Rotate key 1"': 1})
    board.time("sync", expect={})
    board.retype(f"- [ ] {ticket} ", f"- [x] {ticket} ")
    yield "Syncing a receipt's tick", board.sync("closed", 1)
    yield "`tidy`", board.time("tidy", expect={'"dropped"': 1})


def _in_repository(lab: Lab, size: int) -> LocalBoard:
    board = briefed(lab, Shape(size))
    shutil.copy(SCRIPTS / "agent.sh", board.folder)
    for command in (
        ("init", "--initial-branch", "main"),
        ("config", "user.name", "Bench"),
        ("config", "user.email", "bench@example.com"),
        ("add", "agent.sh", "config"),
        ("commit", "--message", "Start"),
    ):
        lab.output_of(board.folder, "git", *command)
    return board
