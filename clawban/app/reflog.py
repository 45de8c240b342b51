"""Reads git's record of where a worktree's HEAD has been."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ENTRY = re.compile(rb"^(\w+) (\w+) [^\t\n]* (\d+) [+-]\d+\t(.*)$", re.MULTILINE)


class Move(NamedTuple):
    """One move of HEAD, from the commit `old` to the commit `new`."""

    old: bytes
    new: bytes
    second: int
    reason: bytes
    """Git's own words, such as "checkout: moving from main to fix"."""

    @property
    def is_commit(self) -> bool:
        """Whether it only recorded what was in the worktree already."""
        return self.reason.startswith(b"commit")


def moves(git_dir: Path) -> list[Move]:
    """Return the moves of HEAD, the oldest first."""
    with suppress(OSError):
        entries = _ENTRY.findall((git_dir / "logs/HEAD").read_bytes())
        return [Move(old, new, int(second), reason) for old, new, second, reason in entries]
    return []
