"""How soon a live watcher carries an answer to the board, and a question to the file."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import click

from bench.boards import LocalBoard, Shape, synced
from bench.lab import Lab
from bench.programs import Argument
from bench.report import Row, duration

_SETTLE_SECONDS = 0.5
_PATIENCE_SECONDS = 60


def measure(lab: Lab) -> Iterator[Row]:
    answers, questions = zip(
        *(_measure_at(lab, n) for n in (lab.plan.small, lab.plan.large)), strict=True
    )
    for name, limit, seconds in (
        ("Save to comment", 0.25, max(answers)),
        ("`ask` to file", 0.5, max(questions)),
    ):
        yield Row(name, duration(limit), duration(seconds), seconds <= limit)


def _measure_at(lab: Lab, size: int) -> tuple[float, float]:
    """Return the usual seconds for an answer and for a question."""
    board = synced(lab, Shape(size))
    answers, questions = [], []
    with running_watcher(board, "--settle", _SETTLE_SECONDS) as pid:
        for number in range(2, lab.plan.peer_turns + 2):
            answers.append(_save_to_comment(board) - _SETTLE_SECONDS)
            _wait_until_quiet(pid)
            questions.append(_ask_to_file(board, f"T-{number}"))
            _wait_until_quiet(pid)
    return median(answers), median(questions)


@contextmanager
def running_watcher(board: LocalBoard, *options: Argument) -> Iterator[int]:
    """Yield the process id of a watcher that has shown that it works, and has come to rest."""
    command = (board.lab.clawban, "watch", *options)
    with board.lab.start(board.folder, *command, output=subprocess.DEVNULL) as process:
        try:
            _ask_to_file(board, "T-1")
            _wait_until_quiet(process.pid)
            yield process.pid
            if process.poll() is not None:
                raise click.ClickException("The watcher ended while it was being measured.")
        finally:
            process.terminate()


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def _save_to_comment(board: LocalBoard) -> float:
    before = board.count_comments()
    board.answer_a_question()
    saved = time.perf_counter()
    _wait_for(lambda: board.count_comments() > before, "post the answer")
    return time.perf_counter() - saved


def _ask_to_file(board: LocalBoard, ticket: str) -> float:
    question = f"May {ticket} wait until Monday?"

    # Read once for each write, since reading a large file all the time would slow the watcher.
    @cache
    def has_question(_modified: int, _size: int) -> bool:
        return question.encode() in board.todo_file.read_bytes()

    def is_written() -> bool:
        status = board.todo_file.stat()
        return has_question(status.st_mtime_ns, status.st_size)

    began = time.perf_counter()
    board.ask(question, ticket)
    _wait_for(is_written, "write the question")
    return time.perf_counter() - began


def _wait_until_quiet(pid: int) -> None:
    def is_quiet() -> bool:
        before = processor_seconds(pid)
        time.sleep(_SETTLE_SECONDS + 0.1)
        return processor_seconds(pid) - before < 0.002

    _wait_for(is_quiet, "come to rest")


def _wait_for(condition: Callable[[], bool], deed: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise click.ClickException(f"The watcher did not {deed} in {_PATIENCE_SECONDS} s.")
        time.sleep(0.005)
