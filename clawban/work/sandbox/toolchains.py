"""What a command needs to read of the machine: the system, the toolchains and its own program."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from clawban.work.sandbox.variables import TOOLCHAIN_PATHS

SYSTEM = tuple(
    map(
        Path,
        (
            *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"),
            *("/sys", "/var/lib/dpkg", "/var/cache/fontconfig", "/var/lib/ca-certificates"),
            "/etc/resolv.conf",  # Often a link into /run, which is hidden for its sockets.
            *("/nix/store", "/gnu/store", "/run/current-system", "/snap", "/home/linuxbrew"),
            *("/System", "/Library", "/Applications", "/var/db", "/var/select"),
        ),
    )
)
SYSTEM_SECRETS = tuple(
    map(
        Path,
        (
            # The first four matter where Clawban runs as root.
            *("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"),
            *("/Library/Keychains", "/System/Volumes/Data"),
        ),
    )
)

FOUND_THROUGH_HOME = (
    *(".pyenv", ".local/share/uv/python", ".local/lib", ".cache/pre-commit"),
    *(".nvm", ".volta", ".rbenv", ".rustup", ".cargo/bin", ".cargo/env", ".sdkman"),
    *(".asdf", ".tool-versions", ".local/share/mise/installs"),
)
"""Toolchains that look for themselves under `$HOME`."""
_FOUND_THROUGH_PATH = (
    *(".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs"),
    *(".local/share/pypoetry/venv", ".local/share/pnpm/global", ".local/share/fnm"),
    *(".bun/install/global", ".ghcup", ".opam", ".rvm"),
)
_CREDENTIALS = {
    "": ("pip.conf", ".condarc", ".npmrc", "etc/npmrc"),
    ".nvm": ("versions/node/*/etc/npmrc",),
    ".pyenv": ("versions/*/pip.conf", "versions/*/.condarc"),
    "pre-commit": ("patch*",),  # The uncommitted changes of any repository.
}
"""By the name of a toolchain's folder, or under any."""
_BESIDE_BIN = ("lib", "lib64", "libexec", "include")
_SHEBANG = re.compile(rb"#!\s*(/\S+)")
_VENV_BASE = re.compile(r"^home\s*=\s*(/.+?)\s*$", re.MULTILINE)


def installed(env: Mapping[str, str], home: Path) -> Iterator[Path]:
    """Yield the toolchains in their usual places, and those that the variables name."""
    yield from (home / name for name in (*FOUND_THROUGH_HOME, *_FOUND_THROUGH_PATH))
    yield from _absolute(env[name] for name in TOOLCHAIN_PATHS if name in env)
    for folder in _absolute(env.get("PATH", "").split(os.pathsep)):
        yield folder
        yield from _installed_with(folder, home)


def needed_by(command: Sequence[str], home: Path, written: Sequence[Path]) -> Iterator[Path]:
    """Yield the command's program with what that loads, and the files that its arguments name.

    Nothing under `written` counts: an agent may have made a link there to any file.
    """
    program, *arguments = command
    files = _absolute([shutil.which(program) or program, *arguments])
    for file in (each for each in files if not any(map(each.is_relative_to, written))):
        if os.path.isfile(file):
            yield file
            if os.access(file, os.X_OK):
                yield from _loaded_by(file, home)


def credentials_in(toolchains: Iterable[Path]) -> Iterator[Path]:
    """Yield the files in which a package manager may keep a registry's password."""
    for folder in filter(os.path.isdir, toolchains):
        yield from (folder / name for name in _CREDENTIALS[""])
        for pattern in _CREDENTIALS.get(folder.name, ()):
            yield from folder.glob(pattern)


def _loaded_by(program: Path, home: Path) -> Iterator[Path]:
    programs = [program]
    with suppress(OSError), program.open("rb") as file:
        if shebang := _SHEBANG.match(file.readline(1024)):
            programs.append(Path(os.fsdecode(shebang[1])))
    for each in programs:
        yield each
        for folder in {each.parent, each.resolve().parent}:
            packages = [p for p in (folder, *folder.parents) if p.name == "node_modules"]
            if packages:
                yield packages[-1]
            elif folder.name == "bin":
                yield from _installed_with(folder, home)


def _installed_with(programs: Path, home: Path) -> Iterator[Path]:
    """Yield the libraries that belong to a folder of programs."""
    prefix = programs.parent
    if (
        programs.name == "shims"
        or prefix.name == "node_modules"
        or os.path.isdir(prefix / "conda-meta")
    ):
        yield prefix
    elif os.path.isfile(prefix / "pyvenv.cfg"):
        yield prefix
        settings = (prefix / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace")
        for base in map(Path, _VENV_BASE.findall(settings)):
            yield from (base, *(base.parent / name for name in _BESIDE_BIN))
    elif programs.name == "bin" and prefix != home and not os.path.exists(prefix / ".git"):
        yield from (prefix / name for name in _BESIDE_BIN)


def _absolute(names: Iterable[str]) -> Iterator[Path]:
    return (Path(name) for name in names if os.path.isabs(name))
