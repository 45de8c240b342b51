"""Runs git, and speaks for the repository as a whole. Nothing here changes a person's checkout."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code, TransientError

TIMEOUT_SECONDS = 600.0
LOCAL_NOTES = "CLAUDE.local.md"

_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
}
# A hook that starts Clawban passes these on, and they would aim git at the person's checkout.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_CHECK_REMOTE = "Check the network, and that git reaches the remote without asking for a password."


class Base(NamedTuple):
    branch: str
    commit: str


class Outcome(NamedTuple):
    ok: bool
    stdout: str
    stderr: str

    @property
    def report(self) -> str:
        return (self.stdout + self.stderr).strip()


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    runs_hooks: bool = False
    """An agent may have written them, and they would get our whole environment."""

    @classmethod
    def confined_to(cls, worktree: Path) -> "Git":
        """If the worktree is broken, this git fails, and does not find the checkout above it."""
        return cls(worktree, {"GIT_CEILING_DIRECTORIES": str(worktree.resolve().parent)})

    def using_index(self, index: Path) -> "Git":
        return Git(self.folder, {**self.env, "GIT_INDEX_FILE": str(index)})

    def run(self, *arguments: str) -> str:
        """The output, without its last line end."""
        outcome = self.attempt(*arguments)
        if not outcome.ok:
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"`git {arguments[0]}` failed in {self.folder}: {outcome.report}",
                "Put right what git names, then run the command again.",
            )
        return outcome.stdout.removesuffix("\n")

    def attempt(self, *arguments: str) -> Outcome:
        with self._start(arguments) as process:
            try:
                streams = process.communicate(timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                raise TransientError(
                    Code.UNREACHABLE,
                    f"`git {arguments[0]}` did not end within {TIMEOUT_SECONDS:g} seconds.",
                    "Check the network and the repository's hooks, then try again.",
                ) from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        stdout, stderr = (stream.decode(errors="replace") for stream in streams)
        return Outcome(process.returncode == 0, stdout, stderr)

    def commit_of(self, ref: str) -> str | None:
        found = self.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        return found.stdout.strip() or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", older, newer).ok

    def path_of(self, name: str) -> Path:
        """Where git keeps one of its own files."""
        return self.folder.absolute() / self.run("rev-parse", "--git-path", name)

    def current_branch(self) -> str | None:
        return self.run("branch", "--show-current") or None

    def changes(self, *pathspecs: str) -> list[str]:
        """The files that differ from the last commit."""
        status = self.run("status", "--porcelain", "--untracked-files=all", "--", *pathspecs)
        return [line[3:] for line in status.splitlines()]

    def _start(self, arguments: tuple[str, ...]) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
        hooks = () if self.runs_hooks else ("-c", f"core.hooksPath={os.devnull}")
        try:
            return subprocess.Popen(
                ["git", "-C", self.folder, "-c", "core.quotePath=false", *hooks, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**inherited, **_UNATTENDED, **self.env},
                start_new_session=True,  # With no terminal, ssh cannot ask either.
            )
        except OSError as error:
            raise ClawbanError(
                Code.CLI_MISSING,
                f"`git` could not be started: {error.strerror}.",
                "Install it from https://git-scm.com.",
            ) from error


def top_folder(start: Path) -> Path:
    found = Git(start).attempt("rev-parse", "--show-toplevel")
    if not found.ok:
        raise ClawbanError(
            Code.USAGE,
            f"`clawban work` needs a git repository, and git says: {found.report}",
            "Run it in the checkout of the project that it should work on.",
        )
    return Path(found.stdout.removesuffix("\n"))


class Repository:
    def __init__(self, folder: Path, remote: str) -> None:
        self.folder = folder
        self.remote = remote
        self.git = Git(folder)

    @cached_property
    def remote_url(self) -> str | None:
        return self.git.attempt("config", f"remote.{self.remote}.url").stdout.strip() or None

    @property
    def has_remote(self) -> bool:
        return self.remote_url is not None

    def fetch_base(self, base: str | None) -> Base:
        """The tip of `base`, or of the default branch. With no remote, of the local branch."""
        if self.has_remote:
            branch = base or self._default_branch()
            commit = self.fetch(branch) if branch else None
        else:
            branch = base or self.git.current_branch()
            commit = self.git.commit_of(f"refs/heads/{branch}") if branch else None
        if not (branch and commit):
            place = f"The remote {self.remote}" if self.has_remote else "The repository"
            lack = f"branch named {branch} with a commit on it" if branch else "default branch"
            raise ClawbanError(
                Code.USAGE, f"{place} has no {lack}.", "Name the branch to start from with --base."
            )
        return Base(branch, commit)

    def fetch(self, branch: str) -> str | None:
        """The tip of the remote's branch, if it has that branch."""
        theirs, ours = f"refs/heads/{branch}", f"refs/remotes/{self.remote}/{branch}"
        if theirs not in self._ask_remote("ls-remote", "--", self.remote, theirs).split():
            return None
        only_that = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._ask_remote("fetch", *only_that, "--", self.remote, f"+{theirs}:{ours}")
        return self.git.commit_of(ours)

    def remote_branches(self, prefix: str) -> list[str]:
        listing = self._ask_remote("ls-remote", "--", self.remote, f"refs/heads/{prefix}*")
        return [ref.removeprefix("refs/heads/") for ref in listing.split()[1::2]]

    def fork_point(self, commit: str, base: Base) -> str:
        return self.git.run("merge-base", commit, base.commit)

    def remove_worktree(self, path: Path, branch: str) -> None:
        """Delete both, unless the worktree holds something that was never committed."""
        if not path.exists():
            self.forget_worktree(path)
        elif unsaved := self._unsaved_files(path):
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{path} has changes that are not committed: {', '.join(unsaved)}.",
                "Commit or delete them, then run the command again.",
            )
        else:
            self.git.run("worktree", "remove", "--force", "--", str(path.absolute()))
        # Git refuses if a person has checked the branch out, and then it should stay.
        self.git.attempt("branch", "--delete", "--force", "--", branch)

    def forget_worktree(self, missing: Path) -> None:
        """Drop git's record, if any. A prune would drop the records of people's worktrees too."""
        self.git.attempt("worktree", "remove", "--force", "--force", "--", str(missing.absolute()))

    def _unsaved_files(self, path: Path) -> list[str]:
        files = Git.confined_to(path).changes(".", f":(exclude){LOCAL_NOTES}")
        # Git usually ignores the notes, so it cannot tell whether the copy was edited.
        copy, original = path / LOCAL_NOTES, self.folder / LOCAL_NOTES
        if copy.exists() and not (original.exists() and copy.read_bytes() == original.read_bytes()):
            files.append(LOCAL_NOTES)
        return files

    def _default_branch(self) -> str | None:
        match self._ask_remote("ls-remote", "--symref", "--", self.remote, "HEAD").split():
            case ["ref:", ref, "HEAD", *_]:
                return ref.removeprefix("refs/heads/")
        return None

    def _ask_remote(self, *arguments: str) -> str:
        outcome = self.git.attempt(*arguments)
        if not outcome.ok:
            raise TransientError(
                Code.UNREACHABLE,
                f"The remote {self.remote} cannot be read: {outcome.report}",
                _CHECK_REMOTE,
            )
        return outcome.stdout
