"""Installs the programs under test into .tools/, and runs them."""

import shlex
import shutil
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

import click

REPOSITORY = Path(__file__).parents[1]
BACKLOG_VERSION = "1.52.0"

_ENVIRONMENT = REPOSITORY / ".tools" / "bench-env"
_BACKLOG_PREFIX = REPOSITORY / ".tools" / f"backlog-{BACKLOG_VERSION}"

PYTHON = _ENVIRONMENT / "bin" / "python"
CLAWBAN = _ENVIRONMENT / "bin" / "clawban"

Argument = str | Path | int | float


def install_clawban() -> None:
    """From a wheel of the work tree, compiled, with no import hook to slow the start."""
    if not PYTHON.exists():
        venv.create(_ENVIRONMENT, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", PYTHON)
    output_of(*pip, "install", "--quiet", "--disable-pip-version-check", REPOSITORY)


@cache
def installed_backlog() -> Path:
    program = _BACKLOG_PREFIX / "node_modules" / ".bin" / "backlog"
    if not program.exists():
        if not shutil.which("npm"):
            raise click.ClickException("Backlog.md needs npm. Install Node.js, and run this again.")
        package = f"backlog.md@{BACKLOG_VERSION}"
        output_of("npm", "install", "--ignore-scripts", "--prefix", _BACKLOG_PREFIX, package)
    return program


def output_of(
    *arguments: Argument, folder: Path = REPOSITORY, env: dict[str, str] | None = None
) -> str:
    words = [str(argument) for argument in arguments]
    done = subprocess.run(
        words, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise click.ClickException(f"`{shlex.join(words)}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout
