"""Merges commits with no checkout, so that nobody's files and no branch change."""

from collections.abc import Sequence

from clawban.core.errors import ClawbanError, Code
from clawban.work.git.command import Git
from clawban.work.git.landing import stand_in

_EXIT_CONFLICT = 1


def merged_tree(git: Git, target: str, commit: str, forks: Sequence[str] = ()) -> str | None:
    """Return the tree of `target` with `commit` merged in, or None if they conflict.

    What led up to any of `forks` counts as merged already, as after a squash.
    """
    side = stand_in(git, target, parents=[target, *forks]) if forks else target
    result = git.attempt("merge-tree", "--write-tree", "--no-messages", side, commit)
    if result.exit_code == _EXIT_CONFLICT and result.stdout:
        return None
    if not result.ok:
        raise ClawbanError(
            Code.WORK_STOPPED,
            f"`git merge-tree` failed in {git.folder}: {result.report}",
            "It needs git 2.38 or newer, and two commits with a common history.",
        )
    return result.stdout.strip()


def merge_commit(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """Return a new commit in the person's name, signed if their config asks for that."""
    signs = git.attempt("config", "--type=bool", "commit.gpgSign").stdout.strip() == "true"
    lineage = (word for parent in parents for word in ("-p", parent))
    return git.run("commit-tree", *lineage, *(["-S"] if signs else []), "-m", message, tree)


def own_commits(git: Git, tip: str, *others: str) -> set[str]:
    """Return the commits that `tip` has and none of `others`, less the merges."""
    return set(git.run("rev-list", "--no-merges", tip, "--not", *others).split())
