"""What a ticket's comments say of its branch. They are all that two machines share, beside git."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from clawban.work.job import Run
from clawban.work.ledger import Ledger
from clawban.work.privacy import Public
from clawban.work.workspace import branch_name

_BRANCH = r"`(clawban/[\w.-]+)`"
_PULL_URL = re.compile(r"https://[\w.:/-]+/pull/\d+")
_PUSHED = re.compile(rf"The work is pushed to the branch {_BRANCH}")
_STACKED = re.compile(r"It builds on (?P<branches>.+?), as of `(?P<commit>[0-9a-f]{12})`")


class Whereabouts(NamedTuple):
    branch: str
    pull_url: str | None
    stack: list[str]
    start_commit: str | None
    """Told only of a stacked branch, whose blocker's may be gone by now."""


def is_a_tickets(branch: str) -> bool:
    return branch.startswith("clawban/")


def describe(ledger: Ledger, *, is_pushed: bool) -> Public:
    """Say where the work is. Other machines read this, so no part of it may be masked."""
    if is_pushed and ledger.pull_url:
        place = f"Draft pull request: {ledger.pull_url}"
    else:
        place = f"The work is {'pushed to' if is_pushed else 'on'} the branch `{ledger.branch}`."
    if not (ledger.stack and ledger.start_commit):
        return Public(place)
    branches = " and ".join(f"`{branch}`" for branch in ledger.stack)
    return Public(f"{place}\n\nIt builds on {branches}, as of `{ledger.start_commit[:12]}`.")


def find(run: Run, key: str, comments: Iterable[str]) -> Whereabouts | None:
    """The remote's branch that the newest of the agent's `comments` to name one names."""
    workspace, stem = run.workspace, branch_name(key, "")
    telling = [text for text in comments if _PULL_URL.search(text) or _PUSHED.search(text)]
    if not (telling and workspace.repository.has_remote):
        return None
    # The name alone proves nothing: each local board has a T-1.
    urls = {
        branch: pull.url
        if run.opens_pull_requests and (pull := workspace.pull_requests.find(branch))
        else None
        for branch in workspace.repository.remote_branches(stem)
        if f"{branch}-".startswith(f"{stem}-")
    }
    for text in reversed(telling):
        for branch, url in urls.items():
            if branch in _PUSHED.findall(text) or url in _PULL_URL.findall(text):
                return Whereabouts(branch, url, *stack_in(text))
    return None


def stack_in(comment: str) -> tuple[list[str], str | None]:
    """The branches that it says the work builds on, and the commit of the first."""
    said = _STACKED.search(comment)
    return (re.findall(_BRANCH, said["branches"]), said["commit"]) if said else ([], None)


def pull_url_in(comment: str) -> str | None:
    """The pull request that `describe` named in it."""
    said = _PULL_URL.search(comment.partition("Draft pull request: ")[2])
    return said[0] if said else None
