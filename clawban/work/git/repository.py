"""The repository as a whole, and its remote. Only `fast_forward` changes a person's checkout."""

from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from clawban.core.errors import ClawbanError, Code, TransientError
from clawban.work.git import links
from clawban.work.git.command import Git
from clawban.work.git.commit import require_identity
from clawban.work.git.drivers import safe_drivers
from clawban.work.git.fast_forward import fast_forward

LOCAL_NOTES = "CLAUDE.local.md"

_ONLY_THAT_BRANCH = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_CHECK_REMOTE = "Check the network, and that git reaches the remote without asking for a password."


class Base(NamedTuple):
    branch: str
    commit: str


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
        self.git_dir = (folder / self.git.run("rev-parse", "--git-common-dir")).resolve()
        self.lock = FileLock(self.git_dir / "clawban.lock")
        """Git fails if two change what worktrees share: the remote's refs, or their own list."""

    @cached_property
    def remote_url(self) -> str | None:
        return self.git.attempt("config", f"remote.{self.remote}.url").stdout.strip() or None

    @property
    def has_remote(self) -> bool:
        return self.remote_url is not None

    def require_remote(self) -> str:
        """Returns its URL."""
        if self.remote_url is None:
            raise ClawbanError(
                Code.USAGE,
                f"The repository has no remote `{self.remote}` to push to.",
                "Add one, or use --no-pr.",
            )
        return self.remote_url

    def git_in(self, worktree: Path) -> Git:
        """Return the git for one of its agents' worktrees, which runs none of the code there."""
        return Git.confined_to(worktree, self._safe_drivers)

    def fetch_base(self, base: str | None) -> Base:
        """The tip of `base`, or of the default branch. With no remote, of the local branch."""
        if self.has_remote:
            branch = base or self._default_branch()
            commit = self.fetch(branch) if branch else None
        else:
            branch = base or self._persons_branch()
            commit = self.local_tip(branch) if branch else None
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
        listing = self._ask_remote("ls-remote", "--", self.remote, theirs).split()
        if theirs not in listing:
            return None
        tip = listing[listing.index(theirs) - 1]
        fetch = ("fetch", *_ONLY_THAT_BRANCH, "--", self.remote, f"+{theirs}:{ours}")
        with self.lock:
            # A person's own fetch, or their editor's, takes no lock and may get to the ref first.
            if self.git.commit_of(ours) != tip and not self.git.attempt(*fetch).ok:
                self._ask_remote(*fetch)
            return self.git.commit_of(ours)

    def local_tip(self, branch: str) -> str | None:
        return self.git.commit_of(f"refs/heads/{branch}")

    def fast_forward(self, branch: str, commit: str) -> str | None:
        """Move the person's branch on to `commit`. Return what git said, if it refused."""
        with self.lock:
            result = fast_forward(self.git, branch, commit)
        return None if result.ok else result.report or "Git refused."

    def remote_branches(self, prefix: str) -> dict[str, str]:
        """Return the tips of the remote's branches that begin with `prefix`, by name."""
        listing = self._ask_remote("ls-remote", "--", self.remote, f"refs/heads/{prefix}*")
        pairs = map(str.split, listing.splitlines())
        return {ref.removeprefix("refs/heads/"): tip for tip, ref in pairs}

    def fork_point(self, commit: str, base: Base) -> str:
        return self.git.run("merge-base", commit, base.commit)

    def remove_worktree(self, path: Path, branch: str) -> None:
        """Delete both, unless the worktree holds something that was never committed."""
        if path.exists() and (unsaved := self._unsaved_files(path)):
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{path} has changes that are not committed: {', '.join(unsaved)}.",
                "Commit or delete them, then run the command again.",
            )
        self.discard_worktree(path, branch)

    def discard_worktree(self, path: Path, branch: str) -> None:
        """Delete both, whatever they hold."""
        with self.lock:
            if path.exists():
                self.git.run("worktree", "remove", "--force", "--", str(path.absolute()))
            else:
                self.forget_worktree(path, branch)
            # Git refuses if a person has checked the branch out, and then it should stay.
            self.git.attempt("branch", "--delete", "--force", "--", branch)

    def forget_worktree(self, missing: Path, branch: str) -> None:
        """Drop git's record, if any. A prune would drop the records of people's worktrees too."""
        with self.lock:
            self.git.attempt("worktree", "remove", "--force", "--force", "--", str(missing))
            links.drop_stale_records(self.git_dir, missing.name, branch)

    def require_identity(self) -> None:
        require_identity(self.git)

    def check_push(self, commit: str) -> None:
        """Have the remote admit us as for a push, and send nothing."""
        refspec = f"{commit}:refs/heads/clawban/preflight"
        trial = ("--dry-run", "--no-follow-tags", "--recurse-submodules=no")
        if not (result := self.git.attempt("push", *trial, "--", self.remote, refspec)).ok:
            raise ClawbanError(
                Code.USAGE,
                f"The remote {self.remote} takes no push: {result.report}",
                "See that `git push` works without asking for a password, or use --no-pr.",
            )

    @cached_property
    def _safe_drivers(self) -> dict[str, str]:
        return safe_drivers(self.git)

    def _unsaved_files(self, path: Path) -> list[str]:
        files = self.git_in(path).changes(".", f":(exclude){LOCAL_NOTES}")
        # Git usually ignores the notes, so it cannot tell whether the copy was edited.
        copy, original = path / LOCAL_NOTES, self.folder / LOCAL_NOTES
        if copy.exists() and not (original.exists() and copy.read_bytes() == original.read_bytes()):
            files.append(LOCAL_NOTES)
        return files

    def _persons_branch(self) -> str | None:
        """Return the branch that they are on, or were on before they switched to a ticket's."""
        branch, switches = self.git.current_branch(), count(1)
        while branch and branch.startswith("clawban/"):
            switch = f"@{{-{next(switches)}}}"
            if not (earlier := self.git.attempt("check-ref-format", "--branch", switch)).ok:
                break
            if self.local_tip(name := earlier.stdout.strip()):
                branch = name
        return branch

    def _default_branch(self) -> str | None:
        match self._ask_remote("ls-remote", "--symref", "--", self.remote, "HEAD").split():
            case ["ref:", ref, "HEAD", *_]:
                return ref.removeprefix("refs/heads/")
        return None

    def _ask_remote(self, *arguments: str) -> str:
        result = self.git.attempt(*arguments)
        if not result.ok:
            raise TransientError(
                Code.UNREACHABLE,
                f"The remote {self.remote} cannot be read: {result.report}",
                _CHECK_REMOTE,
            )
        return result.stdout
