"""Writes and reads the comments that say where a ticket's branch and pull request are.

They are all that two machines share, beside git.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from clawban.forges.port import Delivery, Forge
from clawban.work.ledger import Ledger
from clawban.work.privacy import Public
from clawban.work.workspace import branch_name

_BRANCH = r"`(clawban/[\w.-]+)`"
_PULL_URL = re.compile(r"https://[\w.:/-]+/pull/\d+")
# Each starts a line, which in a receipt no quoted word of an agent's does.
_PUSHED = re.compile(rf"(?m)^The work is pushed to the branch {_BRANCH}")
_STACKED = re.compile(r"(?m)^It builds on (?P<branches>.+?), as of `(?P<commit>[0-9a-f]{12})`")
_DRAFT = re.compile(r"(?m)^Draft pull request: .*")


class BranchLocation(NamedTuple):
    """A ticket's branch on the remote, its pull request, and the branches that it builds on."""

    branch: str
    pull_url: str | None
    stack: list[str]
    start_commit: str | None
    """Told only of a stacked branch, whose blocker's may be gone by now."""


def is_ticket_branch(branch: str) -> bool:
    """Tell whether `clawban work` named this branch, as in "clawban/T-1-keep-carts"."""
    return branch.startswith("clawban/")


def describe(ledger: Ledger, *, is_pushed: bool) -> Public:
    """Return the sentences that name the work's branch or pull request, for a comment.

    Other machines read them, so no part may be masked.
    """
    if is_pushed and ledger.pull_url:
        place = f"Draft pull request: {ledger.pull_url}"
    else:
        place = f"The work is {'pushed to' if is_pushed else 'on'} the branch `{ledger.branch}`."
    if unmerged := [each.name for each in ledger.foundations if not each.is_merged]:
        place += f"\n\nIt contains the work of {' and '.join(unmerged)}."
    if not (ledger.stack and ledger.start_commit):
        return Public(place)
    branches = " and ".join(f"`{branch}`" for branch in ledger.stack)
    return Public(f"{place}\n\nIt builds on {branches}, as of `{ledger.start_commit[:12]}`.")


def find(forge: Forge, key: str, comments: Iterable[str]) -> BranchLocation | None:
    """Return the ticket's pushed branch, going by the newest of `comments` that names one."""
    stem = branch_name(key, "")
    telling = [text for text in comments if _PULL_URL.search(text) or _PUSHED.search(text)]
    if not telling:
        return None
    # The name alone proves nothing: each local board has a T-1.
    urls = {
        branch: pull.url if (pull := forge.find(branch)) else None
        for branch in forge.shared_branches(stem)
        if f"{branch}-".startswith(f"{stem}-")
    }
    for text in reversed(telling):
        for branch, url in urls.items():
            if branch in _PUSHED.findall(text) or url in _PULL_URL.findall(text):
                return BranchLocation(branch, url, *stack_in(text))
    return None


def stack_in(comment: str) -> tuple[list[str], str | None]:
    """Return the branches that a comment says the work builds on, and the first one's commit."""
    said = _STACKED.search(comment)
    return (re.findall(_BRANCH, said["branches"]), said["commit"]) if said else ([], None)


def pull_url_in(comment: str) -> str | None:
    """Return the URL of the pull request that `describe` named in a comment."""
    line = _DRAFT.search(comment)
    said = _PULL_URL.search(line[0]) if line else None
    return said[0] if said else None


def delivery_in(comment: str) -> Delivery | None:
    """Return the way in which a completion says that its work was shared, if it was."""
    if pull_url_in(comment):
        return Delivery.PULL_REQUEST
    return Delivery.PUSH if _PUSHED.search(comment) else None
