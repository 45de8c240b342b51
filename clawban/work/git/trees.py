"""Reads, compares and combines the files of commits, without a worktree's say in it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from clawban.work.git.command import Git

ATTRIBUTES = ".gitattributes"

_ALWAYS_TEXT = "py js jsx mjs cjs ts tsx sh rb php go rs java kt cs c h cc cpp swift json toml yml"
"""One NUL in a comment would have git show such a file as binary."""
_COMPARE = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=none")
_FILES_PER_COMMAND = 200


class Entry(NamedTuple):
    """One file of a commit."""

    mode: str
    blob: str


@dataclass(frozen=True)
class Tree:
    """The files of one commit."""

    git: Git
    commit: str

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Every file, by its path from the top of the repository."""
        listing = self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit)
        rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
        return {name: Entry(*details.split()[::2]) for details, name in rows}

    def text(self, name: str) -> str:
        """Return a file's content, which is empty if there is no such file."""
        entry = self.entries.get(name)
        return self.git.attempt("cat-file", "blob", entry.blob).stdout if entry else ""

    def differences(self, other: Self) -> list[str]:
        """Return the paths that only one of the two has, or at which they differ."""
        return sorted({name for name, _ in self.entries.items() ^ other.entries.items()})

    def store(self, text: str) -> Entry:
        """Put a text among the repository's objects, for `with_files`."""
        with TemporaryDirectory(prefix="clawban-") as folder:
            (file := Path(folder, "text")).write_bytes(text.encode())
            return Entry("100644", self.git.run("hash-object", "-w", "--no-filters", str(file)))

    def with_files(self, files: Mapping[str, Entry | None]) -> Self:
        """Return a commit on top of this one, on no branch. None takes a file away."""
        changes = [file for file in files.items() if file[1] != self.entries.get(file[0])]
        if not changes:
            return self
        with self._in_empty_folder() as git:
            for start in range(0, len(changes), _FILES_PER_COMMAND):
                batch = changes[start : start + _FILES_PER_COMMAND]
                added = (",".join([*entry, name]) for name, entry in batch if entry)
                options = (word for each in added for word in ("--cacheinfo", each))
                gone = (name for name, entry in batch if not entry)
                git.run(
                    "update-index", "--add", "--replace", *options, "--force-remove", "--", *gone
                )
            tree = git.run("write-tree")
        made = self.git.run("commit-tree", "-p", self.commit, "-m", "Mix in other files", tree)
        return replace(self, commit=made)

    def with_attributes_of(self, other: Self) -> Self:
        """Return these files, with the `.gitattributes` files of `other`."""
        names = (name for name in self.differences(other) if PurePosixPath(name).name == ATTRIBUTES)
        return self.with_files({name: other.entries.get(name) for name in names})

    def compare(self, *arguments: str) -> str:
        """Run `git diff-tree` under this commit's attributes, so that no later ones hide a file."""
        with self._in_empty_folder() as git:
            defaults = git.folder.with_name("attributes")
            rules = (f"*.{ending} diff\n" for ending in _ALWAYS_TEXT.split())
            defaults.write_text("".join(rules), encoding="ascii")
            git = replace(git, settings={**git.settings, "core.attributesFile": str(defaults)})
            return git.run(*_COMPARE, *arguments)

    def copy_folder(self, name: str, destination: Path) -> None:
        """Write the files under the folder `name`, if there are any, into `destination`."""
        if any(path.startswith(f"{name}/") for path in self.entries):
            with self._in_empty_folder(name) as git:
                git.run("checkout-index", "--all", f"--prefix={destination}{os.sep}")

    @contextmanager
    def _in_empty_folder(self, part: str = "") -> Iterator[Git]:
        """Yield a git that has the commit's files, or a folder of them, only in its index."""
        git_dir = self.git.run("rev-parse", "--absolute-git-dir")
        with TemporaryDirectory(prefix="clawban-") as parent:
            (empty := Path(parent, "empty")).mkdir()
            located = {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(empty)}
            git = Git(empty, located, self.git.settings).using_index(Path(parent, "index"))
            git.run("read-tree", f"{self.commit}:{part}")
            yield git
