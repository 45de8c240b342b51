"""Runs an agent or a project's command so that nothing of it outlives its time, or Clawban."""

import json
import os
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import Popen, TimeoutExpired
from tempfile import TemporaryFile
from typing import IO, Literal, NamedTuple, NotRequired, TypedDict

from clawban.core.errors import ClawbanError, Code
from clawban.work import reaper

Limit = Literal["timeout", "silence"]

_ending = threading.Event()


class Finished(NamedTuple):
    exit_code: int | None
    """None if it was killed at a limit."""
    stdout: str
    stderr: str
    killed_for: Limit | None


class Program:
    """A running program: what it has printed, and whether it is within its limits."""

    def __init__(
        self,
        process: Popen[bytes],
        pipes: Sequence[int],
        transcript: IO[bytes],
        timeout_seconds: float,
        silence_seconds: float | None,
    ) -> None:
        self._process, self._transcript = process, transcript
        self._timeout, self._silence = timeout_seconds, silence_seconds
        self._started = self._last_heard = time.monotonic()
        self.stdout, self.stderr = bytearray(), bytearray()
        self.killed_for: Limit | None = None
        self._selector = selectors.PollSelector()
        for pipe, received in zip(pipes, (self.stdout, self.stderr), strict=True):
            self._selector.register(pipe, selectors.EVENT_READ, received)

    def goes_on(self) -> bool:
        """This asks after the program itself, not its pipes, which a daemon may hold open."""
        if self._process.poll() is not None or _ending.is_set():
            return False
        now = time.monotonic()
        if now - self._started > self._timeout:
            self.killed_for = "timeout"
        elif self._silence is not None and now - self._last_heard > self._silence:
            self.killed_for = "silence"
        return self.killed_for is None

    def read(self, patience: float = reaper.POLL_SECONDS) -> None:
        if not self._selector.get_map():
            with suppress(TimeoutExpired):
                self._process.wait(patience)
            return
        for ready, _ in self._selector.select(patience):
            if chunk := os.read(ready.fd, reaper.PIPE_BYTES):
                ready.data.extend(chunk)
                self._transcript.write(chunk)
                self._last_heard = time.monotonic()
            else:
                self._selector.unregister(ready.fd)

    def wait(self) -> None:
        while self.goes_on():
            self.read()


class Supervision(TypedDict):
    """The arguments of `supervise` that a sandbox passes on as they are."""

    log: Path
    timeout_seconds: float
    silence_seconds: NotRequired[float]
    stdin: NotRequired[str | IO[bytes]]
    ends_daemons: NotRequired[bool]
    interrupts: NotRequired[bool]
    attend: NotRequired[Callable[[Program], None]]


def supervise(
    command: Sequence[str],
    *,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    timeout_seconds: float,
    silence_seconds: float | None = None,
    stdin: str | IO[bytes] = "",
    is_launcher: bool = False,
    ends_daemons: bool = False,
    interrupts: bool = False,
    attend: Callable[[Program], None] = Program.wait,
) -> Finished:
    """Run `command` with only the variables in `env`, and add all it prints to `log` as it comes.

    It is ended when `attend` returns: first as by Ctrl-C if `interrupts`. If it has ended by
    itself, its daemons are spared unless `ends_daemons`, since jobs may share a build server.
    If it `is_launcher`, as bubblewrap is, only the programs under it are asked to end.
    """
    if _ending.is_set():
        raise KeyboardInterrupt
    log.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        source = stack.enter_context(_file_of(stdin)) if isinstance(stdin, str) else stdin
        transcript = stack.enter_context(log.open("ab", buffering=0))
        orders = {
            "is_launcher": is_launcher,
            "ends_daemons": ends_daemons,
            "interrupts": interrupts,
        }
        process, lifeline, pipes = stack.enter_context(
            _reaper(command, folder, source, env, transcript.fileno(), orders)
        )
        program = Program(process, pipes, transcript, timeout_seconds, silence_seconds)
        try:
            attend(program)
        finally:
            with suppress(OSError):  # macOS refuses this once the other end is closed.
                lifeline.shutdown(socket.SHUT_WR)
            while process.poll() is None:
                program.read()
            program.read(patience=0)
        report = lifeline.recv(1024).decode() or str(process.returncode)
    if _ending.is_set():
        raise KeyboardInterrupt
    if not report.lstrip("-").isdigit():
        raise not_started(command, folder, report)
    stdout, stderr = (text.decode(errors="replace") for text in (program.stdout, program.stderr))
    return Finished(None if program.killed_for else int(report), stdout, stderr, program.killed_for)


@contextmanager
def ending_all() -> Iterator[None]:
    """In this block, every thread's `supervise` ends its program and raises KeyboardInterrupt."""
    _ending.set()
    try:
        yield
    finally:
        _ending.clear()


@contextmanager
def _file_of(text: str) -> Iterator[IO[bytes]]:
    """A pipe would block us on a program that does not read its input."""
    with TemporaryFile() as file:
        file.write(text.encode(errors="replace"))
        file.seek(0)
        yield file


@contextmanager
def _reaper(
    command: Sequence[str],
    folder: Path,
    stdin: IO[bytes],
    env: Mapping[str, str],
    transcript: int,
    orders: Mapping[str, bool],
) -> Iterator[tuple[Popen[bytes], socket.socket, list[int]]]:
    """The reaper of `command`, the socket whose closing makes it end that, and the output."""
    with ExitStack() as ours:
        with ExitStack() as theirs:
            lifeline, far_end = socket.socketpair()
            ours.enter_context(lifeline)
            theirs.enter_context(far_end)
            pipes, outputs = zip(os.pipe(), os.pipe(), strict=True)
            for pipe, output in zip(pipes, outputs, strict=True):
                ours.callback(os.close, pipe)
                theirs.callback(os.close, output)
            files = {"lifeline": far_end.fileno(), "pipes": pipes, "transcript": transcript}
            script = [sys.executable, "-I", "-S", reaper.__file__, json.dumps({**files, **orders})]
            try:
                process = Popen(
                    [*script, *command],
                    cwd=folder,
                    env=env,
                    stdin=stdin,
                    stdout=outputs[0],
                    stderr=outputs[1],
                    pass_fds=[far_end.fileno(), transcript, *pipes],
                    start_new_session=True,
                )
            except OSError as error:
                raise not_started(command, folder, error.strerror) from error
        yield process, lifeline, list(pipes)


def not_started(command: Sequence[str], folder: Path, reason: str | None) -> ClawbanError:
    return ClawbanError(
        Code.CLI_MISSING,
        f"`{command[0]}` could not be started in {folder}: {reason}.",
        "Install it, or correct the command.",
    )
