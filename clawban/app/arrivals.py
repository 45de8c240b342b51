"""Finds the versions of the todo file that git has brought from another branch or author."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clawban.app.git import GitFile
from clawban.app.reflog import Move

_MOST_COMMITS = 20
"""More of other authors' commits than this in one move are taken as one change."""


class Arrival(NamedTuple):
    """The change to the file between two commits."""

    before: str
    after: str
    source: str
    """As a note names it."""


def arrivals(todo: GitFile, moves: Sequence[Move]) -> Iterator[Arrival]:
    """Yield what these moves of HEAD have brought, and what is in the file without a move."""
    for move in moves:
        old, new = move.old.decode(), move.new.decode()
        if old == new or (move.is_commit and b"(merge)" not in move.reason):
            continue
        if move.reason.startswith(b"checkout: "):
            branch = move.reason.rpartition(b" to ")[2].decode(errors="replace")
            yield Arrival(old, new, f"git's switch to {branch}")
        else:
            yield from _by_other_authors(todo, old, new)
    markers = todo.operation_markers()
    if "MERGE_HEAD" in markers:
        yield from _by_other_authors(todo, "HEAD", "MERGE_HEAD")
    if "CHERRY_PICK_HEAD" in markers:
        yield from _by_other_authors(todo, "CHERRY_PICK_HEAD^", "CHERRY_PICK_HEAD")


def taken_from_another_branch(todo: GitFile) -> Iterator[Arrival]:
    """Yield what a command such as `git restore --source` has brought, which moves no HEAD."""
    if todo.may_be_staged_from_elsewhere() and (commit := todo.unmerged_commit_with_text()):
        yield Arrival("HEAD", commit, "another branch")


def _by_other_authors(todo: GitFile, old: str, new: str) -> Iterator[Arrival]:
    is_first = not old.strip("0")
    commits = todo.commits(new if is_first else f"{old}..{new}")
    own = todo.own_address() if commits else None
    foreign = [each for each in commits if each.address.casefold() != own]
    if len(foreign) > _MOST_COMMITS:
        yield Arrival(old, new, "other authors' commits")
        return
    for commit in foreign:
        yield Arrival(f"{commit.name}^", commit.name, f"a commit by {commit.author}")
