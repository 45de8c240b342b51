"""Tells whether git is at work on a file. Git is started only when its own files cannot tell."""

import os
from contextlib import suppress
from pathlib import Path

from clawban.app.layout import Checkout

# By the entry in the git folder that shows it: an operation, and the entries that name its commits.
_OPERATIONS = {
    "rebase-apply/applying": ("`git am`", ("ORIG_HEAD",)),
    "rebase-apply": ("a rebase", ("rebase-apply/orig-head", "rebase-apply/onto")),
    "rebase-merge": ("a rebase", ("rebase-merge/orig-head", "rebase-merge/onto")),
    "MERGE_HEAD": ("a merge", ("MERGE_HEAD",)),
    "CHERRY_PICK_HEAD": ("a cherry-pick", ("CHERRY_PICK_HEAD", "sequencer/head")),
    "REVERT_HEAD": ("a revert", ("REVERT_HEAD", "sequencer/head")),
    "sequencer": ("a cherry-pick or revert", ("sequencer/head",)),
    "BISECT_START": ("a bisect", ("BISECT_START",)),
}
_STASH_LOG = "logs/refs/stash"
_STASH = "a stash that has the file and is neither popped nor dropped"
_TIMEOUT_SECONDS = 10


class GitFile:
    """A file that may lie in a git worktree. For a symbolic link, it stands for the target."""

    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self._checkout = Checkout.holding(self._path.parent)

    def operation_markers(self) -> list[str]:
        """Return the entries of the git folder that show an unfinished merge, rebase or the like.

        The stash's log is among them only if the file is missing, since a stash may then hold it.
        The result changes when an operation begins or ends, and costs next to nothing.
        """
        if not (checkout := self._checkout):
            return []
        markers = [marker for marker in _OPERATIONS if os.path.lexists(checkout.git_dir / marker)]
        if not self._path.exists() and (checkout.common_dir / _STASH_LOG).exists():
            markers.append(_STASH_LOG)
        return markers

    def operation(self) -> str | None:
        """Name the unfinished operation that a write to the file would disturb: "a rebase"."""
        if not (self._checkout and (markers := self.operation_markers())):
            return None
        # `git stash pop` fails if an untracked file that it holds has been made anew.
        if _STASH_LOG in markers and self._is_in(_untracked_in_stashes(self._checkout)):
            return _STASH
        if markers[0] == _STASH_LOG:
            return None
        name, entries = _OPERATIONS[markers[0]]
        # The commit at which git has stopped may be one from before the file was added.
        commits = [b"", b"HEAD", *_commits_named_in(self._checkout.git_dir, entries)]
        return None if self._is_in(commits) is False else name

    def is_edited(self) -> bool:
        """Tell whether the file may hold something that git did not put there."""
        untracked = ("--untracked-files=all", "--ignored")
        status = self._git("status", "--porcelain", *untracked, "--", str(self._path))
        return status is None or status[1:2] not in (b"", b" ")

    def _is_in(self, commits: list[bytes]) -> bool | None:
        """Tell whether any of the commits has the file. None if git cannot say."""
        if not self._checkout:
            return None
        inside = os.fsencode(self._path.relative_to(self._checkout.top).as_posix())
        question = b"".join(b"%s:%s\n" % (commit, inside) for commit in commits)
        found = self._git("cat-file", "--batch-check=%(objecttype)", stdin=question)
        return None if found is None else b"blob" in found.splitlines()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Run git in the file's worktree, and return its output. Return None if it fails."""
        import subprocess

        if not self._checkout:
            return None
        # A lock on the index would make the person's own git fail.
        options = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=")
        # Inside a hook, these may lead to another worktree.
        elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
        try:
            return subprocess.run(
                ["git", *options, *arguments],
                cwd=self._checkout.top,
                env={name: value for name, value in os.environ.items() if name not in elsewhere},
                input=stdin,
                capture_output=True,
                check=True,
                timeout=_TIMEOUT_SECONDS,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return None


def _untracked_in_stashes(checkout: Checkout) -> list[bytes]:
    """Name the commit that holds each stash's untracked files, which is its third parent."""
    with suppress(OSError):
        log = (checkout.common_dir / _STASH_LOG).read_bytes().splitlines()
        return [b"%s^3" % stash for line in log for stash in line.split()[1:2]]
    return []


def _commits_named_in(git_dir: Path, entries: tuple[str, ...]) -> list[bytes]:
    """Return the commit names that these files of the git folder hold."""
    words = []
    for entry in entries:
        with suppress(OSError):
            words += (git_dir / entry).read_bytes().split()
    return words
