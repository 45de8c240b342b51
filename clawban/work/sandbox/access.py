"""What one command may reach, in terms that every sandbox can enforce."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from pathlib import Path


class Place(StrEnum):
    """Where code runs. Each has its own object in `work.sandbox`."""

    CHECKS = "checks"
    """Also git hooks, and the developer's commands in Claude Code and Codex."""
    INIT = "init"
    AGENT = "agent"


class Right(Enum):
    NONE = auto()
    READ = auto()
    WRITE = auto()


@dataclass(frozen=True)
class Access:
    paths: Mapping[Path, Right]
    """By real path, outermost first. The deepest rule wins, and no rule means `Right.NONE`."""
    links: Mapping[Path, str]
    """The symbolic links that lead to those paths from elsewhere, with their targets."""
    stand_ins: Mapping[Path, Path]
    """Files in whose place the command finds another."""
    env: Mapping[str, str]
    """The whole environment."""
    network: bool
    """Without it, the command has only a loopback of its own."""
    ports: Sequence[int]
    """Those of the host's loopback that it reaches all the same."""


class PathRules:
    """Collects `Access.paths` and `Access.links`. A later rule for a path replaces the earlier."""

    def __init__(self) -> None:
        self._rights: dict[Path, Right] = {}
        self._links: dict[Path, str] = {}

    def add(self, right: Right, paths: Iterable[Path]) -> None:
        """Give `right` to each of the paths that exists. Writing replaces reading under it too."""
        for path in filter(os.path.exists, paths):
            real = path.resolve()
            if right is Right.WRITE:
                self._rights = {
                    ruled: old
                    for ruled, old in self._rights.items()
                    if not (old is Right.READ and real in ruled.parents)
                }
            self._rights[real] = right
            if right is not Right.NONE:
                self._note_links(path)

    def right_to(self, path: Path) -> Right:
        """Return what the rules so far allow at a real path."""
        ruled = (self._rights[each] for each in (path, *path.parents) if each in self._rights)
        return next(ruled, Right.NONE)

    def paths(self) -> dict[Path, Right]:
        """Return the rules, less those that only repeat what holds around them."""
        return {
            path: right
            for path, right in sorted(self._rights.items(), key=lambda rule: rule[0].parts)
            if right is not (self.right_to(path.parent) if path.name else Right.NONE)
        }

    def links(self) -> dict[Path, str]:
        """Return the links that no rule shows."""
        return {
            link: target
            for link, target in self._links.items()
            if self.right_to(link.parent) is Right.NONE
        }

    def _note_links(self, path: Path) -> None:
        for step in filter(Path.is_symlink, (path, *path.parents)):
            link = step.parent.resolve() / step.name
            if link not in self._links:
                self._links[link] = os.readlink(link)
                self._note_links(link.parent / self._links[link])
