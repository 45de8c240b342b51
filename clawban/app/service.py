"""The watcher as a unit of systemd or launchd."""

import glob
import os
import plistlib
import re
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

from clawban.app import platforms
from clawban.app.project import Project
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import derive_key

# Named one by one, because any other variable may hold a secret.
_COPIED_VARIABLES = ("PATH", *platforms.VARIABLES)
_RESTART_SECONDS = 10

# launchd reads no environment file. The file and the command are arguments of this fixed script.
_WITH_ENV_FILE = ("/bin/sh", "-c", 'set -a && . "$0" && exec "$@"')

_GUARDED_BY_MACOS = (
    *("Desktop", "Documents", "Downloads"),
    *("Library/Mobile Documents", "Library/CloudStorage", "/Volumes"),
)

_SYSTEMD_UNIT = """\
[Unit]
Description=Clawban watcher ({name})

[Service]
{settings}
Restart=on-failure
RestartSec={restart}
# Only the watcher gets SIGTERM, so that it can finish its pass.
KillMode=mixed

[Install]
WantedBy=default.target
"""


class Unit(NamedTuple):
    """A service file for systemd or launchd, with how to install it."""

    text: str
    path: str
    """Where to save it."""
    start: str
    """The command that starts it, now and at each login."""
    warnings: tuple[str, ...] = ()


class Service(NamedTuple):
    """What a service manager needs to know to run a project's watcher."""

    name: str
    folder: str
    command: list[str]
    variables: dict[str, str]
    env_file: str | None
    todo_file: Path


def describe(project: Project, env_file: Path | None, *, poll_file: bool) -> Service:
    """Return the service that runs this project's watcher, with this Python and `PATH`."""
    folder = project.layout.config.parents[1]
    variables = {name: os.environ[name] for name in _COPIED_VARIABLES if name in os.environ}
    for value in map(str, (folder, sys.executable, env_file, *variables.values())):
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in value):
            raise ClawbanError(
                Code.USAGE,
                f"A unit cannot hold {value!r}: it has a control character, or is not UTF-8.",
                "Rename it, then try again.",
            )
    words = re.findall("[a-z0-9]+", folder.name.lower()[:40])
    # -P keeps the project's own modules from standing in for Clawban's.
    command = [sys.executable, "-P", "-m", "clawban", "watch"]
    return Service(
        name="-".join(["clawban", *words, derive_key(str(folder))[:6]]),
        folder=str(folder),
        command=[*command, "--poll-file"] if poll_file else command,
        variables=variables,
        env_file=str(env_file.absolute()) if env_file else None,
        todo_file=project.todo_file,
    )


def systemd(service: Service) -> Unit:
    """Return the service as a user unit of systemd."""
    # systemd refuses these characters in a program's path, but not in an argument.
    launcher = ["/usr/bin/env"] if re.search(r"""["'\\$*?[]""", service.command[0]) else []
    words = (_quoted(word.replace("$", "$$")) for word in (*launcher, *service.command))
    # A path takes no quotes, so a last space or backslash must not end the line.
    folder = service.folder + ("/" if service.folder.endswith((" ", "\\")) else "")
    settings = [
        f"WorkingDirectory={folder}",
        f"ExecStart={' '.join(words)}",
        *(f"Environment={_quoted(f'{k}={v}')}" for k, v in service.variables.items()),
    ]
    if service.env_file:
        pattern = glob.escape(service.env_file).replace("\\", "\\\\")
        settings.append(f"EnvironmentFile={pattern}")
    text = _SYSTEMD_UNIT.format(
        name=service.name, settings="\n".join(settings).replace("%", "%%"), restart=_RESTART_SECONDS
    )
    return Unit(
        text,
        f"~/.config/systemd/user/{service.name}.service",
        f"systemctl --user enable --now {service.name}",
    )


def launchd(service: Service) -> Unit:
    """Return the service as a launch agent of macOS."""
    launcher = [*_WITH_ENV_FILE, service.env_file] if service.env_file else []
    # Not in the project: launchd starts no job whose log it may not open, and so cannot say why.
    log = str(Path.home() / "Library" / "Logs" / f"{service.name}.log")
    job = {
        "Label": service.name,
        "ProgramArguments": [*launcher, *service.command],
        "WorkingDirectory": service.folder,
        "EnvironmentVariables": service.variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_SECONDS,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    path = f"~/Library/LaunchAgents/{service.name}.plist"
    text = plistlib.dumps(job, sort_keys=False).decode()
    return Unit(text, path, f"launchctl bootstrap gui/$(id -u) {path}", _grants_needed(service))


def _grants_needed(service: Service) -> tuple[str, ...]:
    """Return a warning for each folder that the watcher needs, and that macOS guards."""
    paths = (service.folder, service.todo_file, service.env_file, sys.prefix, __file__)
    needed = [Path(path).resolve() for path in paths if path]
    return tuple(
        f"macOS keeps a service out of {guarded}, where this one has files. Move them elsewhere, "
        f"or give {os.path.realpath(sys.executable)} Full Disk Access in System Settings."
        for guarded in (Path.home().resolve() / name for name in _GUARDED_BY_MACOS)
        if any(path.is_relative_to(guarded) for path in needed)
    )


def _quoted(word: str) -> str:
    """Quote a word for a systemd unit if it needs that: `a b` becomes `"a b"`."""
    if re.fullmatch(r"[\w/.:=-]+", word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


MANAGERS = {"systemd": systemd, "launchd": launchd}
