"""Tells CI that has not run for a pull request from CI that is not meant to."""

from collections.abc import Collection, Iterator

from clawban.adapters.remote import parse_reply
from clawban.forges.github import queries
from clawban.forges.github.queries import ChangedFile, Listing, WholePull
from clawban.forges.github.remote import Remote
from clawban.forges.github.triggers import Change, sure_events
from clawban.forges.port import Check

_FOLDER = ".github/workflows"


def is_any_missing(remote: Remote, pull: WholePull, checks: Collection[Check]) -> bool:
    """Tell whether a workflow should have run for the newest commit, and nothing of its kind has.

    Another service's check does not stand in for it, nor does a push's run for one that only
    pull requests start.
    """
    seen = {check.event for check in checks if check.event}
    has_hidden_runs = pull.checks is not None and None in pull.checks.page.nodes
    if "pull_request" in seen or has_hidden_runs:
        return False
    listings = remote.pages(queries.FILES, Listing[ChangedFile], id=pull.id)
    paths = {file.path for listing in listings for file in listing.page.items}
    change = Change(pull.head_ref_name, pull.base_ref_name, paths)
    texts = _as_merged(remote, pull, paths)
    missing = {path for path, text in texts if _is_missing(sure_events(text, change), seen)}
    return bool(missing and missing - _disabled(remote))


def _is_missing(expected: set[str], seen: set[str]) -> bool:
    """One run is enough for a workflow that two events start."""
    return bool(expected) and expected.isdisjoint(seen)


def _as_merged(remote: Remote, pull: WholePull, changed: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each workflow, as the merge would leave it."""
    base, head = (f"{commit}:{_FOLDER}" for commit in (pull.base_commit, pull.head_ref_oid))
    data = remote.query(
        queries.WORKFLOWS, owner=remote.owner, name=remote.name, base=base, head=head
    )
    found = parse_reply(queries.WorkflowFiles, data, "GitHub")
    for files, is_changed in ((found.base, False), (found.head, True)):
        for file in files:
            path = f"{_FOLDER}/{file.name}"
            if file.text and path.endswith((".yml", ".yaml")) and (path in changed) == is_changed:
                yield path, file.text


def _disabled(remote: Remote) -> set[str]:
    """Return the paths of the workflows that are turned off, as a fork's are at first."""
    if (reply := remote.get_if_allowed("actions/workflows?per_page=100")) is None:
        return set()
    workflows = parse_reply(queries.WorkflowStates, reply, "GitHub").workflows
    return {each.path for each in workflows if each.state != "active"}
