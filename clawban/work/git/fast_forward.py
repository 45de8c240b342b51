"""Moves one of the person's own branches forward, with its files if it is checked out."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clawban.work.git.command import Git, GitResult

_KEEP_ALL_WORK = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")


def fast_forward(git: Git, branch: str, commit: str) -> GitResult:
    """Git refuses if that would touch a file with uncommitted work, or drop a commit."""
    ref = f"refs/heads/{branch}"
    if (checkout := _checkout_of(git, ref)) is None:
        # Unlike `update-ref`, this also refuses while the branch is being rebased or bisected.
        quiet = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        return git.attempt("fetch", *quiet, "--", ".", f"{commit}:{ref}")
    # Ctrl-C does not reach another thread, so it cannot leave the person's files half updated.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(
            Git(checkout).attempt, "merge", "--quiet", *_KEEP_ALL_WORK, commit
        ).result()


def _checkout_of(git: Git, ref: str) -> Path | None:
    for record in git.run("worktree", "list", "--porcelain", "-z").split("\0\0"):
        if f"branch {ref}" in (lines := record.split("\0")):
            return Path(lines[0].removeprefix("worktree "))
    return None
