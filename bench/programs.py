"""Installs the programs under test, and runs them."""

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

_BACKLOG_PREFIX = REPOSITORY / ".tools" / f"backlog-{BACKLOG_VERSION}"

Argument = str | Path | int | float


def install_clawban(environment: Path) -> Path:
    """From a wheel of the work tree, compiled, with no import hook to slow the start."""
    venv.create(environment, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", environment / "bin" / "python")
    output_of(*pip, "install", "--quiet", "--disable-pip-version-check", f"{REPOSITORY}[mcp]")
    return environment / "bin" / "clawban"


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
