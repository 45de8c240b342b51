"""Reads the person's own files of an agent, such as those in `~/.claude`.

Claude Code and Codex are told to ignore them, since a setting there can undo their sandbox.
Clawban hands on the part that cannot.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from clawban.work.sandbox import Place, Sandbox

# Each prints a NUL first, to part its answer from whatever the wrap says for itself.
_PRINT_FOLDER = r'eval "named=\$$0"; printf "\0%s" "${named:-$HOME/$1}"'
_PRINT_FILE = r'printf "\0"; cat "$0"'


@dataclass(frozen=True)
class ConfigFolder:
    path: Path
    """As the agent sees it, which may be inside a container."""
    worktree: Path
    sandbox: Sandbox

    @classmethod
    def of_claude(cls, worktree: Path, sandbox: Sandbox) -> "ConfigFolder":
        return cls._find("CLAUDE_CONFIG_DIR", ".claude", worktree, sandbox)

    @classmethod
    def of_codex(cls, worktree: Path, sandbox: Sandbox) -> "ConfigFolder":
        return cls._find("CODEX_HOME", ".codex", worktree, sandbox)

    @classmethod
    def _find(
        cls, variable: str, name_in_home: str, worktree: Path, sandbox: Sandbox
    ) -> "ConfigFolder":
        """Return the folder that `variable` names, or else the one in the home folder."""
        if sandbox.wrap:
            path = Path(_ask_wrap(sandbox, worktree, _PRINT_FOLDER, variable, name_in_home))
        else:
            path = Path(os.environ.get(variable) or Path.home() / name_in_home)
        return cls(path, worktree, sandbox)

    def read(self, name: str | Path) -> str:
        """Return the text of a file, or nothing if it cannot be read."""
        if self.sandbox.wrap:
            return _ask_wrap(self.sandbox, self.worktree, _PRINT_FILE, str(self.path / name))
        return text_of(self.path / name)


def text_of(file: Path) -> str:
    """Return the text of a plain file, or nothing if it cannot be read."""
    with suppress(OSError):
        if file.is_file():
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _ask_wrap(sandbox: Sandbox, worktree: Path, *script: str) -> str:
    return sandbox.probe(Place.AGENT, ["sh", "-c", *script], worktree).stdout.partition("\0")[2]
