"""The project's own folder in a repository that holds more, such as `packages/web`."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from clawban.core.errors import ClawbanError, Code


@dataclass(frozen=True)
class Package:
    path: str = ""
    """From the repository's top, with `/`. Empty if the project is the whole repository."""

    def folder_in(self, worktree: Path) -> Path:
        """Return its folder, in which commands start. It is made if the branch has none."""
        folder = worktree / self.path
        if not self.path:
            return folder
        steps = (step for step in (folder, *folder.parents) if worktree in step.parents)
        if any(step.is_symlink() or step.is_file() for step in steps):
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{self.path}, in which Clawban is set up, is no folder on this branch.",
                f"Put that right in {worktree}.",
            )
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def from_top(self, name: str) -> str:
        """Return the path from the top of a file that a command names."""
        return posixpath.normpath(posixpath.join(self.path, name))

    def from_here(self, name: str) -> str:
        """Return the path by which a command finds a file that git names."""
        return posixpath.relpath(f"/{name}", f"/{self.path}")

    def patterns(self, patterns: Iterable[str]) -> list[str]:
        """Return the patterns, and again from here each that starts at a folder, as `src/*.js`."""
        given = list(patterns)
        anchored = (each for each in given if self.path and "/" in each.rstrip("/"))
        return [
            *given,
            *(f"/{self.path}/{each.removeprefix('./').lstrip('/')}" for each in anchored),
        ]


WHOLE_REPOSITORY = Package()
