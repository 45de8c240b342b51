"""Merges a pull request as the repository's rules allow.

GitHub lets an administrator's request pass a protection, so none is sent while a rule objects.
"""

from time import sleep

from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.errors import ClawbanError
from clawban.forges.github import queries, status
from clawban.forges.github.queries import MergeRules
from clawban.forges.github.remote import Remote
from clawban.forges.port import (
    HOW_TO_START_CI,
    CheckState,
    Landing,
    NotYetError,
    PullRequest,
    PullStatus,
    Trust,
)
from clawban.forges.workflow_scope import scope_advice

_PAUSES_SECONDS = (1.0, 2.0, 4.0)
"""After each push and each merge, GitHub takes a moment to work out whether it can merge."""
_MAY_MERGE = ("CLEAN", "HAS_HOOKS")
_LACKS_THE_BASE = ("BEHIND", "DIRTY")
_REVIEWS = {
    "REVIEW_REQUIRED": "needs an approving review",
    "CHANGES_REQUESTED": "has a review that asks for changes",
}


def merge(remote: Remote, pull: PullRequest, landing: Landing) -> None:
    """Mark the pull request ready and merge it, or raise `NotYetError`."""
    head = landing.head
    if _read(remote, pull).is_draft:
        repeatable(lambda: remote.mutate(queries.MARK_READY, id=pull.id))
    rules = _settled(remote, pull, head)
    if rules.is_in_merge_queue:
        raise NotYetError(f"{pull.url} is in the merge queue.", is_brief=True)
    # A push starts CI again and can dismiss a review, so it is made only if GitHub needs it.
    found = status.read(remote, pull.branch, pull.number, Trust())
    is_needed = not landing.is_plain or rules.state in _LACKS_THE_BASE or (found and found.lacks_ci)
    if landing.merged != head and is_needed:
        landing.push(landing.branch)
        rules = _settled(remote, pull, head := landing.merged)
        found = status.read(remote, pull.branch, pull.number, Trust())
    _require_passed_checks(pull, found)
    if objection := _REVIEWS.get(rules.review_decision or ""):
        raise NotYetError(f"{pull.url} {objection}.")
    if rules.state not in _MAY_MERGE:
        raise NotYetError(f"A rule of the repository holds {pull.url} back. Its page names it.")
    if rules.base_commit != landing.base_commit:
        raise NotYetError(f"`{landing.base}` has moved since the checks ran.", is_brief=True)
    if rules.is_merge_queue_enabled:
        remote.mutate(queries.ENQUEUE_PULL, id=pull.id, head=head)
        raise NotYetError(f"{pull.url} is in the merge queue.", is_brief=True)
    _send(remote, pull, head, rules)


def _settled(remote: Remote, pull: PullRequest, head: str) -> MergeRules:
    """Read the rules once GitHub has applied them to `head`."""
    pauses = list(_PAUSES_SECONDS)
    while (rules := _read(remote, pull)).state == "UNKNOWN" or rules.head_ref_oid != head:
        if not pauses:
            raise NotYetError(f"GitHub does not know yet if {pull.url} can merge.", is_brief=True)
        sleep(pauses.pop(0))
    return rules


def _require_passed_checks(pull: PullRequest, found: PullStatus | None) -> None:
    """Raise `NotYetError` unless all of CI has passed, whether or not a rule requires it."""
    if found and (found.checks_that(CheckState.FAILED) or found.checks_that(CheckState.HELD)):
        raise NotYetError(f"A check of {pull.url} has failed or is on hold.")
    if found is None or found.is_pending:
        raise NotYetError(f"The checks of {pull.url} have not finished.", is_brief=True)
    if found.lacks_ci:
        raise NotYetError(f"CI has not run on {pull.url}. {HOW_TO_START_CI}")


def _send(remote: Remote, pull: PullRequest, head: str, rules: MergeRules) -> None:
    if not (methods := rules.allowed_methods()):
        raise NotYetError(f"The repository allows no way to merge {pull.url}.")
    try:
        remote.mutate(queries.MERGE_PULL, id=pull.id, head=head, method=methods[0])
    except ClawbanError as error:
        if _read(remote, pull).merged:  # Only the reply was lost.
            return
        if error.is_outage:
            raise
        reason = f"GitHub refused to merge {pull.url}.{scope_advice(error.message)}"
        raise NotYetError(reason, error.message) from error


def _read(remote: Remote, pull: PullRequest) -> MergeRules:
    found = remote.query(queries.MERGE_RULES, ("refUpdateRule", "rules"), id=pull.id)
    return parse_reply(MergeRules, found.get("found"), "GitHub")
