"""The files by which a worktree and git's record of it name each other, by absolute paths.

`git worktree repair` is no use here: in a copy of a project, it seizes the original's worktrees.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def git_dir_named_in(folder: Path) -> Path | None:
    return _read(folder / ".git", "gitdir: ")


def name_git_dir(folder: Path, git_dir: Path) -> None:
    _write(folder / ".git", f"gitdir: {git_dir}")


def link(worktree: Path, record: Path) -> None:
    _write(record / "gitdir", str(worktree.resolve() / ".git"))
    name_git_dir(worktree, record)


def worktree_of(record: Path) -> Path | None:
    """If it is where the record says, and names the record in turn."""
    dot_git = _read(record / "gitdir")
    is_mutual = dot_git and git_dir_named_in(dot_git.parent) == record.resolve()
    return dot_git.parent if dot_git and is_mutual else None


def ref_checked_out(record: Path) -> str | None:
    head = _read_line(record / "HEAD")
    return head.removeprefix("ref: ") if head.startswith("ref: refs/heads/") else None


def drop_stale_records(git_dir: Path, name: str, branch: str) -> None:
    """Free the branch from its worktree that is gone, or that stayed with a copy's original."""
    for head in git_dir.glob("worktrees/*/HEAD"):
        record, dot_git = head.parent, _read(head.with_name("gitdir"))
        was_named_so = dot_git and dot_git.parent.name == name
        holds_branch = ref_checked_out(record) == f"refs/heads/{branch}"
        if was_named_so and holds_branch and not worktree_of(record):
            shutil.rmtree(record)


@contextmanager
def kept(file: Path) -> Iterator[None]:
    """Put a `.git` file back after the block. What took its place could have git run anything."""
    content, folder = file.read_bytes(), file.parent.resolve()
    try:
        yield
    finally:
        is_intact = file.is_file() and not file.is_symlink() and file.read_bytes() == content
        if not is_intact and file.parent.resolve() == folder and folder.is_dir():
            if file.is_dir() and not file.is_symlink():
                shutil.rmtree(file)
            replace(file, content)


def replace(file: Path, content: bytes) -> None:
    """Write a file in one step, and never through a link that an agent has put in its place."""
    draft = file.with_name(f"{file.name}.new")
    draft.unlink(missing_ok=True)
    draft.write_bytes(content)
    draft.replace(file)


def _read(file: Path, prefix: str = "") -> Path | None:
    if not file.is_file():
        return None
    return (file.parent / _read_line(file).removeprefix(prefix)).resolve()


def _read_line(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")


def _write(file: Path, line: str) -> None:
    replace(file, os.fsencode(f"{line}\n"))
