"""A merge in a ticket's worktree. It stays open while its conflicts are resolved."""

import re
from collections.abc import Iterable

from clawban.core.errors import ClawbanError, Code
from clawban.work.git.landing import stand_in
from clawban.work.git.worktree import Worktree

_MARKER = re.compile(r"^(?:(?:<{7,}|>{7,}|\|{7,})(?: [^\r\n]*)?|={7})(?=\r?$)", re.MULTILINE)


class Merge:
    def __init__(self, worktree: Worktree, ours: str, theirs: str) -> None:
        self._worktree = worktree
        self._git = worktree.git
        self._ours = ours
        self._theirs = theirs

    def begin(self, fork: str) -> None:
        """`fork` is where our own changes start.

        After a squash or a forced push, their side no longer descends from it. Git would then take
        all that led up to `fork` for our changes too, and find conflicts where there are none.
        """
        git, other = self._git, self._theirs
        if not git.is_ancestor(fork, other):
            other = stand_in(git, other, parents=[other, fork])
        result = git.attempt("merge", "--no-ff", "--no-commit", "--no-verify-signatures", other)
        if not self.is_open():
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"The base cannot be merged: {result.report}",
                f"Put that right in {self._worktree.path}.",
            )

    def is_open(self) -> bool:
        trees = self._git.attempt("rev-parse", "MERGE_HEAD^{tree}", f"{self._theirs}^{{tree}}")
        return trees.ok and len(set(trees.stdout.split())) == 1

    def is_committed(self) -> bool:
        return self._git.is_ancestor(self._theirs, "HEAD")

    def take_over(self) -> list[str]:
        """Make the open merge fit to be committed by anyone. Returns the files in conflict."""
        self._git.path_of("MERGE_HEAD").write_text(f"{self._theirs}\n", encoding="ascii")
        self._worktree.update_submodules()
        return self._git.run("diff", "--name-only", "--diff-filter=U", "-z").split("\0")[:-1]

    def abort(self) -> None:
        self._git.run("merge", "--abort")

    def with_markers(self, files: Iterable[str]) -> list[str]:
        """A line that only looks like a marker, and that either side had before, is none."""
        return [name for name in files if self._new_markers(name)]

    def commit(self, message: str) -> None:
        """Without hooks, which would judge all that the base brings as if it were new."""
        if refusal := self._worktree.stage(private_from=self._theirs):
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"The merge cannot be committed: {refusal}",
                f"Put that right in {self._worktree.path}.",
            )
        self._git.run("commit", "--quiet", "--message", message)

    def _new_markers(self, name: str) -> set[str]:
        path = self._worktree.path / name
        if path.is_symlink() or not path.is_file():
            return set()
        found = set(_MARKER.findall(path.read_bytes().decode(errors="replace")))
        for side in (self._ours, self._theirs):
            found -= set(_MARKER.findall(self._git.attempt("show", f"{side}:{name}").stdout))
        return found
