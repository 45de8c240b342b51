"""Writes the files that set Claude Code up for one call: settings, instructions and a script."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clawban.work.agents.base import Call
from clawban.work.agents.claude import instructions, sandboxing
from clawban.work.agents.claude.settings import kept_settings
from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.agents.own_sandbox import (
    access_of_role,
    ignore_placeholders,
    package_caches,
    safe_path,
)
from clawban.work.sandbox import Access, Prepared, Right, Sandbox

_READING_TOOLS = ("Read", "Grep", "Glob")
_WRITING_TOOLS = ("Edit", "Write", "Bash")


class Setup(NamedTuple):
    arguments: list[str]
    env: dict[str, str]
    image: Path | None
    """A copy of the call's, so that its neighbours stay out of reach."""


class _Confinement(NamedTuple):
    sandbox: Mapping[str, object]
    """The setting of that name."""
    env: dict[str, str]
    paths: Mapping[Path, Right]
    """The rules for the file tools."""
    folders: list[Path]
    """Those that the file tools reach, besides the worktree and the instructions."""


@dataclass(frozen=True)
class _Files:
    folder: Path

    @property
    def settings(self) -> Path:
        """A file, since it holds the gateway's secrets, which a command line would show."""
        return self.folder / "settings.json"

    @property
    def shell_setup(self) -> Path:
        return self.folder / "shell.sh"

    @property
    def instructions(self) -> Path:
        return self.folder / "instructions"

    @property
    def temporary(self) -> Path:
        return self.folder / "t"


@contextmanager
def set_up(call: Call, prepared: Prepared, sandbox: Sandbox) -> Iterator[Setup]:
    """Yield what holds Claude Code to the role's rights, with the person's gateway and notes."""
    # A longer path makes it fall back on the temporary folder of the person's own sessions.
    parent = "/tmp" if prepared.access else prepared.scratch
    with TemporaryDirectory(prefix="cb-", dir=parent, ignore_cleanup_errors=True) as name:
        yield _write(_Files(Path(name).resolve()), call, prepared, sandbox)


def _write(files: _Files, call: Call, prepared: Prepared, sandbox: Sandbox) -> Setup:
    worktree = call.folder.resolve()
    package = call.package.folder_in(worktree)
    personal = ConfigFolder.of_claude(call.folder, sandbox)
    kept = kept_settings(personal, worktree, package)
    files.instructions.mkdir()
    text = instructions.compose(personal, worktree, package)
    (files.instructions / instructions.FILE).write_text(text, encoding="utf-8")
    image = Path(shutil.copy(call.image, files.instructions)) if call.image else None

    if prepared.access:
        confinement = _held_to(access_of_role(call, prepared.access), files, os.environ | kept.env)
    else:
        confinement = _as_in_a_container(sandbox, files, prepared.scratch)
    env = instructions.VARIABLES | confinement.env
    folders = [worktree, files.instructions, *confinement.folders]
    writing_tools = _WRITING_TOOLS if call.may_write else ()
    settings = {
        **kept.gateway,
        "env": {name: value for name, value in kept.env.items() if name not in env},
        # Hooks run outside the sandbox.
        "disableAllHooks": True,
        "sandbox": confinement.sandbox,
        # In this file, so that if it refuses the file, it runs no command without the sandbox.
        "permissions": {"allow": writing_tools},
    }
    files.settings.write_text(json.dumps(settings), encoding="utf-8")
    denials = [*kept.denials, *sandboxing.file_tool_denials(confinement.paths, folders)]
    arguments = [
        *("--settings", str(files.settings), "--permission-mode", "dontAsk"),
        *("--tools", ",".join((*_READING_TOOLS, *writing_tools))),
        *(f"--add-dir={folder}" for folder in folders),
        *(f"--disallowedTools={rule}" for rule in denials),
    ]
    return Setup(arguments, env, image)


def _held_to(access: Access, files: _Files, ambient: Mapping[str, str]) -> _Confinement:
    """`ambient` is the environment that Claude Code would have, with that of its settings."""
    files.temporary.mkdir()
    env = {
        **sandboxing.blanked(ambient),
        **safe_path(ambient),
        "CLAUDE_ENV_FILE": str(files.shell_setup),
        # The sockets of its proxy go into TMPDIR, and commands must be able to see them.
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(files.temporary)),
    }
    files.shell_setup.write_text(sandboxing.shell_setup(access, ambient), encoding="utf-8")
    ignore_placeholders(access, sandboxing.PLACEHOLDERS)
    paths = {**access.paths, files.instructions: Right.READ, files.temporary: Right.WRITE}
    sandbox = sandboxing.sandbox_settings(replace(access, paths=paths), ambient)
    return _Confinement(sandbox, env, paths, [files.temporary])


def _as_in_a_container(sandbox: Sandbox, files: _Files, scratch: Path) -> _Confinement:
    """The wrap or the machine decides what can be read. In a wrap, `files` are in the worktree."""
    paths = {files.folder: Right.READ, files.instructions: Right.READ}
    if sandbox.is_off:
        return _Confinement({"enabled": False}, {}, paths, [])
    settings = {
        **sandboxing.REQUIRED,
        "filesystem": {"allowWrite": [str(scratch)], "denyWrite": [str(files.folder)]},
        "network": sandboxing.network_settings(sandbox.network),
    }
    return _Confinement(settings, package_caches(scratch) if sandbox.network else {}, paths, [])
