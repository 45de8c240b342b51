"""Shares a ticket's branch with the person, since git lets only one checkout be on it.

The worktree lets go of the branch when the work is finished, and takes it again for a later round.
While the person is on it, that round works on a detached HEAD.
"""

from dataclasses import dataclass

from clawban.core.errors import ClawbanError, Code
from clawban.work.git.command import Git
from clawban.work.git.repository import Repository

_LAST_SEEN = "refs/worktree/clawban/branch"
"""While the worktree is detached from its branch, the branch's newest commit that it has."""


@dataclass(frozen=True)
class SharedBranch:
    repository: Repository
    git: Git
    name: str

    def is_followed(self) -> bool:
        """Tell whether the worktree is on the branch, or detached from it by Clawban."""
        current = self.git.current_branch()
        return current == self.name if current else bool(self.git.commit_of(_LAST_SEEN))

    def newest_commit(self) -> str | None:
        """Return the later of the worktree's commit and the branch's. None if they have parted."""
        head = self.git.run("rev-parse", "HEAD")
        tip = self.repository.local_tip(self.name) or head
        if self.git.is_ancestor(tip, head):
            return head
        return tip if self.git.is_ancestor(head, tip) else None

    def detach(self) -> None:
        head = self.git.run("rev-parse", "HEAD")
        self.git.run("update-ref", _LAST_SEEN, head)
        self.git.run("update-ref", "--no-deref", "HEAD", head)

    def take(self) -> None:
        """Take in what the person has committed, and get back on the branch unless they are."""
        if self.git.current_branch() or not (seen := self.git.commit_of(_LAST_SEEN)):
            return
        if (tip := self.repository.local_tip(self.name)) and tip != seen:
            self._take_in(tip, seen)
        with self.repository.lock:
            # Git refuses while another checkout is on the branch, or rebases it.
            if self.git.attempt("branch", "--force", "--no-track", "--", self.name, "HEAD").ok:
                self.git.run("symbolic-ref", "HEAD", f"refs/heads/{self.name}")
                self.git.run("update-ref", "-d", _LAST_SEEN)

    def release(self) -> bool:
        """Free the branch for the person. Return whether it has all of the worktree's commits."""
        if self.git.current_branch() == self.name:
            self.detach()
            return True
        head = self.git.run("rev-parse", "HEAD")
        if self.repository.fast_forward(self.name, head):
            return False
        self.git.run("update-ref", _LAST_SEEN, head)
        return True

    def _take_in(self, tip: str, seen: str) -> None:
        if self.git.commit_of("HEAD") == seen:
            result = self.git.attempt("switch", "--detach", tip)
        elif not (result := self.git.attempt("merge", "--ff", "-m", f"Merge {self.name}", tip)).ok:
            self.git.attempt("merge", "--abort")
        if not result.ok:
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"The new commits on {self.name} do not merge with what its worktree holds.",
                f"Run `git merge {self.name}` in {self.git.folder}, and finish it.",
            )
        self.git.run("update-ref", _LAST_SEEN, tip)
