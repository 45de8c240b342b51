"""Tells whether git is at work on a file. Git is started only when its own files cannot tell."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clawban.app import reflog
from clawban.app.layout import Checkout
from clawban.app.spares import exclude
from mdbridge import encoding, file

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
_COMMAND_NS = 2 * 10**9
"""How long a git command may go on after it has written the file."""
_INDEX_WRITE_NS = 10**8
"""How soon the index follows a file that git has written, where birth times are unknown."""


class Commit(NamedTuple):
    name: str
    address: str
    """Its author's, for e-mail."""
    author: str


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

    def was_written_by_git(self) -> bool:
        """Tell whether git put the file there as it now is, and not a person who saved it.

        The text cannot tell, since a tick and an untick give the committed text again. So git
        must know the text, and a command that writes files must have run when it was written.
        """
        found = file.stamp(self._path)
        if not (checkout := self._checkout) or found == file.MISSING:
            return False
        blob = (self._git("hash-object", "--", str(self._path)) or b"").strip()
        if not blob or self._git("cat-file", "-e", blob.decode()) is None:
            return False
        return (
            _was_made_under_lock(self._path, checkout.git_dir / "index")
            or self._came_with_head(checkout, blob, found.modified_ns)
            or self._came_from_stash(checkout, blob, found.modified_ns)
        )

    def is_tracked(self) -> bool:
        return bool(self._git("ls-files", "--", str(self._path)))

    def keep_out(self) -> None:
        """Have git ignore the file in this clone, if the git folder can be written."""
        if checkout := self._checkout:
            name = os.fsencode(self._path.relative_to(checkout.top).as_posix())
            rule = re.sub(rb"[\\*?\[]", rb"\\\g<0>", name).replace(b"\n", b"?")
            with suppress(OSError):
                exclude(checkout.common_dir, b"/" + rule)

    def moves(self) -> list[reflog.Move]:
        """Return the moves of the worktree's HEAD, the oldest first. This starts no git."""
        return reflog.moves(self._checkout.git_dir) if self._checkout else []

    def commits(self, *revisions: str) -> list[Commit]:
        """Return the commits among these that change the file, the newest first."""
        options = ("--no-show-signature", "--no-follow", "--format=%H%x00%aE%x00%aN")
        log = self._git("log", *options, *revisions, "--", str(self._path)) or b""
        return [Commit(*line.decode(errors="replace").split("\0")) for line in log.splitlines()]

    def own_address(self) -> str | None:
        """Return the person's address as an author, as `.mailmap` has it, in lower case."""
        ident = (self._git("var", "GIT_AUTHOR_IDENT") or b"").rpartition(b">")[0]
        mapped = ident and self._git("check-mailmap", "--stdin", stdin=ident + b">\n")
        if not mapped:
            return None
        return mapped.rpartition(b"<")[2].rstrip(b">\n").decode(errors="replace").casefold()

    def text_in(self, commit: str) -> str:
        """Return the file's text in a commit, or "" if that has no such file."""
        [blob] = self._blobs_in([commit.encode()]) or [None]
        return encoding.decode((blob and self._git("cat-file", "blob", blob.decode())) or b"")

    def may_be_staged_from_elsewhere(self) -> bool:
        """Tell whether git has renewed its index since the file was written. This starts no git."""
        index = file.stamp(self._checkout.git_dir / "index") if self._checkout else file.MISSING
        return index.modified_ns >= file.stamp(self._path).modified_ns > 0

    def unmerged_commit_with_text(self) -> str | None:
        """Name a commit of another branch from which git has taken the file as it now is."""
        if not self.was_written_by_git():
            return None
        blob = (self._git("hash-object", "--", str(self._path)) or b"").strip()
        names = [each.name for each in self.commits("--branches", "--remotes", "--not", "HEAD")]
        blobs = self._blobs_in([name.encode() for name in names]) or []
        return next((name for name, each in zip(names, blobs, strict=False) if each == blob), None)

    def _came_with_head(self, checkout: Checkout, blob: bytes, written_ns: int) -> bool:
        """Tell whether a move of HEAD, such as a switch, a pull or a reset, wrote this blob."""
        if file.stamp(checkout.git_dir / "logs/HEAD").modified_ns < written_ns:
            return False
        for move in reversed(reflog.moves(checkout.git_dir)):
            # Within one second, a save and its commit may well follow the move before them.
            if move.second - move.is_commit < written_ns // 10**9:
                break
            if move.is_commit:
                continue
            old, new = self._blobs_in([move.old, move.new]) or (None, None)
            # A reset also writes a file that is the same in both commits.
            is_prompt = move.second * 10**9 - written_ns <= _COMMAND_NS
            if new == blob and is_prompt and (old != new or move.reason.startswith(b"reset")):
                return True
        return False

    def _came_from_stash(self, checkout: Checkout, blob: bytes, written_ns: int) -> bool:
        """Tell whether `git stash pop` or `apply` wrote this blob."""
        # The last holds the stash's log, which goes with the last stash.
        traces = (
            checkout.git_dir / "AUTO_MERGE",
            checkout.common_dir / _STASH_LOG,
            (checkout.common_dir / _STASH_LOG).parent,
        )
        delays = [file.stamp(trace).modified_ns - written_ns for trace in traces]
        if any(0 <= delay <= _COMMAND_NS for delay in delays):
            return blob not in (self._blobs_in([b"HEAD"]) or ())
        return False

    def _is_in(self, commits: list[bytes]) -> bool | None:
        """Tell whether any of the commits has the file. None if git cannot say."""
        blobs = self._blobs_in(commits)
        return None if blobs is None else any(blobs)

    def _blobs_in(self, commits: list[bytes]) -> list[bytes | None] | None:
        """Name the file's blob in each commit that has one. None if git cannot say."""
        if not self._checkout:
            return None
        inside = os.fsencode(self._path.relative_to(self._checkout.top).as_posix())
        question = b"".join(b"%s:%s\n" % (commit, inside) for commit in commits)
        found = self._git("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=question)
        if found is None:
            return None
        return [line.split()[0] if line.endswith(b" blob") else None for line in found.splitlines()]

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Run git in the file's worktree, and return its output. Return None if it fails."""
        return self._checkout and _run_git(self._checkout, *arguments, stdin=stdin)


def describe_head(folder: Path) -> str:
    """Return "Branch `main`, commit `0123456789ab`." for a folder, or "" if it has no commit."""
    checkout = Checkout.holding(folder)
    if not (found := checkout and _run_git(checkout, "rev-parse", "HEAD", "--abbrev-ref", "HEAD")):
        return ""
    commit, branch = found.decode(errors="replace").splitlines()
    if branch == "HEAD":
        return f"Commit `{commit[:12]}`, on no branch."
    return (
        f"Branch {f'`` {branch} ``' if '`' in branch else f'`{branch}`'}, commit `{commit[:12]}`."
    )


def _run_git(checkout: Checkout, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Run git in a worktree, and return its output. Return None if it fails."""
    import subprocess

    # A lock on the index would make the person's own git fail.
    options = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=")
    # Inside a hook, these may lead to another worktree.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    try:
        return subprocess.run(
            ["git", *options, *arguments],
            cwd=checkout.top,
            env={name: value for name, value in os.environ.items() if name not in elsewhere},
            input=stdin,
            capture_output=True,
            check=True,
            timeout=_TIMEOUT_SECONDS,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def _was_made_under_lock(path: Path, index: Path) -> bool:
    """Tell whether the file was made and written while git was preparing the present index.

    The index begins as the lock that a command takes before it writes any file. `git status`
    also renews the index, but its lock is younger than the save that it found.
    """
    from clawban.app.birth_time import birth_time_ns

    with suppress(OSError):
        delay = index.stat().st_mtime_ns - path.stat().st_mtime_ns
        locked, made = birth_time_ns(index), birth_time_ns(path)
        if locked is None or made is None:
            return 0 <= delay <= _INDEX_WRITE_NS
        return locked <= made and delay >= 0
    return False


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
