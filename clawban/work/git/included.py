"""Copies the ignored files that the person's `.worktreeinclude` lists into each worktree."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from clawban.work import disk
from clawban.work.git.command import Git

_LIST = ".worktreeinclude"


@dataclass(frozen=True)
class IncludedFiles:
    checkout: Git
    """The person's. No agent's list or copy is ever read."""
    private: Sequence[Path]
    """What is left out even if it is listed."""

    @cached_property
    def names(self) -> list[str]:
        """The files that are both listed and ignored, by their paths from the top."""
        git = self.checkout
        if not (git.folder / _LIST).is_file():
            return []
        listed = git.files("--others", "--ignored", f"--exclude-from={_LIST}")
        ignored = set(listed) - set(git.files("--others", "--exclude-standard"))
        private = [path.resolve() for path in self.private]
        return [
            name
            for name in sorted(ignored)
            if (git.folder / name).is_file()
            and not any(map((git.folder / name).resolve().is_relative_to, private))
        ]

    def copy_into(self, worktree: Path, *, keep_newer: bool = False) -> None:
        """Copy them, but over no committed file. `keep_newer` spares a copy that was edited."""
        if not self.names:
            return
        self._put_back(worktree)
        for name, copy in self._places_in(worktree).items():
            if not (original := self.checkout.folder / name).is_file():
                continue
            if keep_newer and copy.exists() and copy.stat().st_mtime >= original.stat().st_mtime:
                continue
            _make_room(copy)
            shutil.copy2(original, copy)

    @contextmanager
    def withheld_from(self, worktree: Path) -> Iterator[None]:
        """Keep the copies out of the worktree for the block. They replace what it puts there."""
        for name, copy in self._places_in(worktree).items():
            if copy.is_file():
                _make_room(aside := _withheld(worktree) / name)
                shutil.move(copy, aside)
        try:
            yield
        finally:
            self._put_back(worktree)

    def _put_back(self, worktree: Path) -> None:
        if not self.names or not (withheld := _withheld(worktree)).exists():
            return
        for name, copy in self._places_in(worktree).items():
            if (withheld / name).is_file():
                _make_room(copy)
                shutil.move(withheld / name, copy)
        disk.delete(withheld)

    def _places_in(self, worktree: Path) -> dict[str, Path]:
        """Return where each copy belongs, unless a link or a file is in the way of its folder."""
        committed = set(Git.confined_to(worktree).files()) if self.names else set()
        places = {name: worktree.resolve() / name for name in self.names if name not in committed}
        return {
            name: path
            for name, path in places.items()
            if not any(os.path.islink(up) or os.path.isfile(up) for up in path.parents)
        }


def _withheld(worktree: Path) -> Path:
    """Return where the copies wait: in the worktree's git folder, which no command reaches."""
    return Git.confined_to(worktree).path_of("clawban-withheld")


def _make_room(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    disk.delete(path)
