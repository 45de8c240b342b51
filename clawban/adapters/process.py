"""The one place that starts a platform's CLI."""

import errno
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, cast

from clawban.adapters.shims import without_shim
from clawban.core.errors import ClawbanError, Code, TransientError

TIMEOUT_SECONDS = 60.0
EXIT_WAIT_SECONDS = 5.0

_WINDOWS_COMMAND_TOO_LONG = 206

# These make some CLIs colour their JSON even in a pipe.
_COLOUR_VARIABLES = ("CLICOLOR_FORCE", "FORCE_COLOR", "GH_FORCE_TTY")


class Output(NamedTuple):
    """The exit code and the output of a program that has ended."""

    exit_code: int
    stdout: str
    stderr: str


def find_program(variable: str, names: Sequence[str], install_hint: str) -> str:
    """Return the path of the program that the environment `variable` names, or that is on PATH.

    On PATH, the first of `names` that exists is taken. It raises if there is none.
    """
    wanted = [os.environ[variable]] if os.environ.get(variable) else names
    for name in wanted:
        if path := shutil.which(name):
            return os.path.abspath(path)
    raise ClawbanError(
        Code.CLI_MISSING,
        f"The program `{wanted[0]}` was not found.",
        f"{install_hint} If it is installed elsewhere, set {variable} to its path.",
    )


def run(command: Sequence[str], stdin: str = "", *, cwd: Path | None = None) -> Output:
    """Run a platform's CLI to its end, without a shell, and return what it printed.

    The CLI finds its own credentials.
    """
    program = Path(command[0]).name
    try:
        done = subprocess.run(
            without_shim(command),
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd,
            env=_environment(),
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _timed_out(program) from None
    except OSError as error:
        raise _not_started(command[0], program, error) from error
    # Decoded here, because text mode would rewrite the line ends.
    stdout, stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    return Output(done.returncode, stdout, stderr)


class LineProcess:
    """A child process that answers each line with one line, and ends when its input does."""

    def __init__(self, command: Sequence[str], program: str) -> None:
        self._program = program
        command = without_shim(command)
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - A pipe could fill up unread.
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=_environment(),
            )
        except OSError as error:
            self._stderr.close()
            raise _not_started(command[0], program, error) from error
        self._stdin = cast(IO[bytes], self._process.stdin)
        self._stdout = cast(IO[bytes], self._process.stdout)

    def exchange(self, line: str = "") -> str:
        """Send `line`, if any, and return the next line. After a failure, only `close` works."""
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self._process.kill()

        timer = threading.Timer(TIMEOUT_SECONDS, give_up)
        timer.start()
        try:
            with suppress(OSError):  # A broken pipe, which on Windows is an invalid argument.
                self._stdin.write(line.encode())
                self._stdin.flush()
            reply = self._stdout.readline()
        finally:
            timer.cancel()
        if reply.endswith(b"\n"):
            return reply.decode(errors="replace")
        raise _timed_out(self._program) if overdue.is_set() else self._ended_early()

    def close(self) -> None:
        """End the process by closing its input, and kill it if it does not exit in time."""
        with suppress(OSError):
            self._stdin.close()
        self._stdout.close()
        try:
            self._process.wait(EXIT_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._stderr.close()

    def _ended_early(self) -> TransientError:
        """Return the error for a process that exited, with the last line of its stderr."""
        self._stderr.seek(0)
        last_words = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        return TransientError(
            Code.PLATFORM_ERROR,
            f"`{self._program}` ended without an answer ({last_words or 'it gave no reason'}).",
            f"Try again. If it keeps happening, reinstall {self._program}.",
        )


def _environment() -> dict[str, str]:
    """Return this process's environment, with coloured output turned off."""
    return {k: v for k, v in os.environ.items() if k not in _COLOUR_VARIABLES} | {"NO_COLOR": "1"}


def _timed_out(program: str) -> TransientError:
    return TransientError(
        Code.UNREACHABLE,
        f"`{program}` gave no answer within {TIMEOUT_SECONDS:g} seconds.",
        "Check the network, then try again.",
    )


def _not_started(path: str, program: str, error: OSError) -> ClawbanError:
    if error.errno == errno.E2BIG or getattr(error, "winerror", 0) == _WINDOWS_COMMAND_TOO_LONG:
        return ClawbanError(
            Code.USAGE,
            f"The text is too long for this system to hand to `{program}`.",
            "Shorten it. Nothing was sent.",
        )
    return ClawbanError(
        Code.CLI_MISSING,
        f"`{path}` could not be started: {error.strerror}.",
        f"Reinstall {program}.",
    )
