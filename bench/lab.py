"""The scratch folder of one run: its sizes, its own Clawban, its empty home and its processes."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO, NamedTuple

import click

from bench.programs import Argument, install_clawban, output_of


class Plan(NamedTuple):
    """Three sizes of board, and how often to time: tight targets most, slow commands least."""

    small: int
    large: int
    huge: int
    many_turns: int
    some_turns: int
    huge_turns: int
    peer_turns: int
    slow_turns: int
    idle_passes: int


FULL = Plan(
    small=1_000,
    large=10_000,
    huge=100_000,
    many_turns=31,
    some_turns=11,
    huge_turns=15,
    peer_turns=5,
    slow_turns=3,
    idle_passes=10_000,
)
TRIAL = Plan(
    small=100,
    large=200,
    huge=400,
    many_turns=3,
    some_turns=2,
    huge_turns=2,
    peer_turns=1,
    slow_turns=1,
    idle_passes=200,
)


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str
    exit_code: int


class Lab:
    def __init__(self, root: Path, plan: Plan) -> None:
        self.root = root
        self.plan = plan
        self.clawban = install_clawban(root / "environment")
        self.python = self.clawban.with_name("python")
        self._env = {"PATH": os.environ["PATH"], "HOME": str(self.new_folder()), "LANG": "C.UTF-8"}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def output_of(self, folder: Path, *arguments: Argument) -> str:
        return output_of(*arguments, folder=folder, env=self._env)

    def start(
        self,
        folder: Path,
        *arguments: Argument,
        output: IO[str] | int,
        source: int = subprocess.DEVNULL,
    ) -> subprocess.Popen[bytes]:
        words = [str(argument) for argument in arguments]
        return subprocess.Popen(words, cwd=folder, env=self._env, stdin=source, stdout=output)

    def attempt(self, folder: Path, *arguments: Argument) -> Run:
        """Time a whole process, however it ends."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", dir=self.root) as capture:
            began = time.perf_counter()
            process = self.start(folder, *arguments, output=capture)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            capture.seek(0)
            # Linux counts this process's own peak as its child's, so the benchmark must stay small.
            return Run(seconds, usage.ru_maxrss * 1024, capture.read(), process.returncode)

    def time(self, folder: Path, *arguments: Argument, expect: Mapping[str, int]) -> Run:
        """Time a whole process, which has to succeed and print what is expected."""
        return checked(self.attempt(folder, *arguments), shlex.join(map(str, arguments)), expect)


def checked(run: Run, command: str, expect: Mapping[str, int]) -> Run:
    """It must print each text of `expect` so many times, so that a quick failure cannot win."""
    found = {text: run.output.count(text) for text in expect}
    if run.exit_code or found != expect:
        raise click.ClickException(
            f"`{command}` should succeed and print {expect}. It exited with {run.exit_code} "
            f"and printed {found}:\n{run.output[:2000]}"
        )
    return run
