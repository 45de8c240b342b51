"""The one place that starts a platform's CLI."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code, TransientError

TIMEOUT_SECONDS = 60.0

# These make some CLIs colour their JSON even in a pipe.
_COLOUR_VARIABLES = ("CLICOLOR_FORCE", "FORCE_COLOR", "GH_FORCE_TTY")


class Output(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def find_program(variable: str, names: Sequence[str], install_hint: str) -> str:
    """The executable that the environment `variable` names, or the first of `names` on PATH."""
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
    """Run to the end, without a shell. The CLI finds its own credentials."""
    program = Path(command[0]).name
    environment = {k: v for k, v in os.environ.items() if k not in _COLOUR_VARIABLES}
    try:
        done = subprocess.run(
            command,
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd,
            env=environment | {"NO_COLOR": "1"},
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TransientError(
            Code.UNREACHABLE,
            f"`{program}` gave no answer within {TIMEOUT_SECONDS:g} seconds.",
            "Check the network, then try again.",
        ) from None
    except OSError as error:
        raise ClawbanError(
            Code.CLI_MISSING,
            f"`{command[0]}` could not be started: {error.strerror}.",
            f"Reinstall {program}.",
        ) from error
    # Decoded here, because text mode would rewrite the line ends.
    stdout, stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    return Output(done.returncode, stdout, stderr)
