"""A worktree's submodules, which git leaves empty at first, and behind after a merge."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from clawban.core.errors import ClawbanError, Code
from clawban.work.git import links
from clawban.work.git.command import Git
from clawban.work.git.repository import Repository

_CHECKED_OUT = "refs/clawban/checked-out"
"""In a submodule, the commit that we left it at. If it is at another, someone chose that."""


@dataclass(frozen=True)
class Submodules:
    repository: Repository
    git: Git

    def update(self) -> None:
        """Check out what the index names, except where someone has chosen another commit."""
        for name, wanted in _declared(self.git).items():
            module = self._populated(name)
            if module is None or _is_due(module, wanted):
                self._check_out(name)
        self._remove_dropped()

    def empty(self) -> list[str]:
        return [name for name in _declared(self.git) if not self._populated(name)]

    def nested_repositories(self) -> list[str]:
        """Return the untracked folders that have a `.git`, which git would add as submodules."""
        untracked = self.git.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        return [name.removesuffix("/") for name in untracked if name.endswith("/")]

    def objection(self) -> str | None:
        """Work in a submodule would pass the checks here, and be missing from the branch."""
        for name in _declared(self.git):
            if not ((module := self._populated(name)) and module.commit_of(_CHECKED_OUT)):
                continue
            has_edits = module.run("status", "--porcelain", "--untracked-files=no")
            if has_edits or _has_own_commits(module):
                return (
                    f"The submodule {name} has edits or commits of its own. It is another "
                    "repository, so they cannot be part of this branch. Undo them."
                )
        return None

    def _check_out(self, name: str) -> None:
        path, module = f":(literal){name}", self._populated(name)
        if not self._is_as_people_declared(module):
            return
        # Git writes the index last, so a checkout that was cut short has none.
        force = ["--force"] if module and not module.path_of("index").exists() else []
        # Not `--init`, which writes the person's config, and fails while a sandbox guards that.
        update = ("-c", "submodule.active=.", "submodule", "update", "--recursive")
        result = self.git.attempt(*update, *force, "--", path)
        module = self._populated(name)
        if result.ok and module:
            module.run("update-ref", _CHECKED_OUT, "HEAD")
        # One that the person does without may be out of their reach too.
        elif not result.ok and (self.repository.folder / name / ".git").exists():
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"The submodule {name} cannot be checked out: {result.report}",
                f"See that `git submodule update --init` works in {self.git.folder}.",
            )

    def _is_as_people_declared(self, module: Git | None) -> bool:
        """Tell whether git may clone. An address of an agent's would get the person's login."""
        if module:
            return not module.changes(".gitmodules")
        if (self.git.folder / ".gitmodules").is_symlink():
            return False
        blob = self.git.run("hash-object", ".gitmodules")
        theirs = ("--exclude=clawban/*", "--branches", "--exclude=*/clawban/*", "--remotes")
        search = ("log", "-1", "-m", "--format=%H", f"--find-object={blob}", *theirs)
        return bool(self.git.run(*search, "--", ".gitmodules"))

    def _remove_dropped(self) -> None:
        """Git leaves the folder of one that a merge has dropped, and would then add it again."""
        record = links.git_dir_named_in(self.git.folder)
        if not (record and (record / "modules").exists()):
            return
        for module in map(self._populated, self.nested_repositories()):
            left_at = module and module.commit_of(_CHECKED_OUT)
            if module and left_at and module.commit_of("HEAD") == left_at and not module.changes():
                shutil.rmtree(module.folder)

    def _populated(self, name: str) -> Git | None:
        folder, record = self.git.folder / name, links.git_dir_named_in(self.git.folder)
        return self.repository.git_in(folder) if record and _git_dir_of(folder, record) else None


def checked_out_submodules(git: Git, record: Path) -> dict[Path, Git]:
    """Return the submodules at any depth, by their git folders, outermost first."""
    found = {}
    for name in _gitlinks(git):
        if git_dir := _git_dir_of(git.folder / name, record):
            found[git_dir] = module = Git.confined_to(git.folder / name)
            found |= checked_out_submodules(module, record)
    return found


def set_aside_foreign_git_folders(git: Git, record: Path) -> None:
    """Move any other `.git` out of a submodule's place, into the worktree's record.

    Git enters each submodule to look for changes, and runs whatever the config there names.
    """
    for name in _gitlinks(git):
        folder = git.folder / name
        if _git_dir_of(folder, record):
            set_aside_foreign_git_folders(Git.confined_to(folder), record)
        elif os.path.lexists(folder / ".git") and _is_reached_without_link(git, name):
            shutil.move(folder / ".git", mkdtemp(prefix="set-aside-", dir=record))


def _git_dir_of(folder: Path, record: Path) -> Path | None:
    """Return a submodule's git folder, if that is where git keeps them and no agent can write."""
    named = links.git_dir_named_in(folder)
    is_kept_by_git = named and named.is_relative_to(record / "modules") and named.is_dir()
    return named if is_kept_by_git and not (folder / ".git").is_symlink() else None


def _is_reached_without_link(git: Git, name: str) -> bool:
    return (git.folder / name).resolve() == git.folder.resolve() / name


def relink_submodules(git: Git, old_record: Path, record: Path) -> None:
    """Their git folders lie in the worktree's record, and have moved with it."""
    for name in _declared(git):
        folder = git.folder / name
        if not (named := links.git_dir_named_in(folder)):
            continue
        _, in_record, below = str(named).rpartition(f"/worktrees/{old_record.name}/modules/")
        git_dir = record / "modules" / below
        if in_record and git_dir.is_dir():
            git.run("config", f"--file={git_dir / 'config'}", "core.worktree", str(folder))
            links.name_git_dir(folder, git_dir)
            relink_submodules(Git.confined_to(folder), old_record, record)


def _is_due(module: Git, wanted: str) -> bool:
    left_at = module.commit_of(_CHECKED_OUT)
    if left_at in {None, wanted}:
        return left_at is None
    return module.commit_of("HEAD") in {left_at, wanted} and not _has_own_commits(module)


def _has_own_commits(module: Git) -> bool:
    return bool(module.run("rev-list", "--max-count=1", "HEAD", "--not", "--remotes", _CHECKED_OUT))


def _gitlinks(git: Git) -> dict[str, str]:
    """Each submodule's path and commit, unless that is in conflict."""
    entries = re.findall(r"(?:^|\0)160000 (\w+) 0\t([^\0]+)", git.run("ls-files", "--stage", "-z"))
    return {name: commit for commit, name in entries}


def _declared(git: Git) -> dict[str, str]:
    """Return `_gitlinks`, unless no `.gitmodules` says where to get them."""
    return _gitlinks(git) if (git.folder / ".gitmodules").is_file() else {}
