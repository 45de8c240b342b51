"""The scratch folder of one run: its sizes, its empty home and the processes started in it."""

import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO, NamedTuple

import click

from bench.programs import Argument, output_of


class Plan(NamedTuple):
    small: int
    large: int
    quick_rounds: int
    slow_rounds: int
    idle_passes: int


FULL = Plan(small=1_000, large=10_000, quick_rounds=41, slow_rounds=3, idle_passes=10_000)
TRIAL = Plan(small=100, large=200, quick_rounds=2, slow_rounds=1, idle_passes=200)


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


class Lab:
    def __init__(self, root: Path, plan: Plan) -> None:
        self.root = root
        self.plan = plan
        self._env = {"PATH": os.environ["PATH"], "HOME": str(self.new_folder()), "LANG": "C.UTF-8"}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def output_of(self, folder: Path, *arguments: Argument) -> str:
        return output_of(*arguments, folder=folder, env=self._env)

    def start(
        self, folder: Path, *arguments: Argument, output: IO[str] | int
    ) -> subprocess.Popen[bytes]:
        words = [str(argument) for argument in arguments]
        return subprocess.Popen(
            words, cwd=folder, env=self._env, stdin=subprocess.DEVNULL, stdout=output
        )

    def time(self, folder: Path, *arguments: Argument, expect: str) -> Run:
        """Time a whole process. It must print `expect`, so that a quick failure cannot win."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", dir=self.root) as capture:
            began = time.perf_counter()
            process = self.start(folder, *arguments, output=capture)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            capture.seek(0)
            output = capture.read()
        if process.returncode or expect not in output:
            command = shlex.join(map(str, arguments))
            raise click.ClickException(
                f"`{command}` should succeed and print {expect}. It printed:\n{output[:2000]}"
            )
        return Run(seconds, usage.ru_maxrss * 1024, output)
