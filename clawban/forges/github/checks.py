"""What CI says of a pull request's newest commit, and the logs of its failures."""

import re

from clawban.adapters.retry import repeatable
from clawban.core.errors import ClawbanError
from clawban.forges.github import queries
from clawban.forges.github.queries import CheckNode, Listing, Rollup
from clawban.forges.github.remote import Remote
from clawban.forges.port import Check, CheckState
from mdbridge.document.text import UNPRINTABLE

_KEPT_LOG = 8_000
_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_UP_TO_LAST_ERROR = re.compile(r".*^##\[error\][^\n]*", re.DOTALL | re.MULTILINE)


_OUTCOMES = {
    **dict.fromkeys(("SUCCESS", "NEUTRAL", "SKIPPED"), CheckState.PASSED),
    **dict.fromkeys(("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"), CheckState.FAILED),
    **dict.fromkeys(("CANCELLED", "ACTION_REQUIRED", "STALE"), CheckState.HELD),
}


def listed(remote: Remote, rollup: Rollup | None) -> list[Check]:
    if rollup is None:
        return []
    nodes = remote.whole(rollup.page, queries.CHECKS, Listing[CheckNode], rollup.id, ["page"])
    # A run stays on the list when a later one replaces it.
    oldest_first = sorted(nodes, key=lambda node: node.database_id or 0)
    newest = {(node.workflow, node.event, node.name): node for node in oldest_first}
    checks = [_check(node) for node in newest.values()]
    overall = _OUTCOMES.get(rollup.state, CheckState.PENDING)
    if None in rollup.page.nodes and all(check.outcome is not overall for check in checks):
        # No fine-grained token may read a check run, but any may read how they add up.
        checks.append(Check("CI", overall, report="The token of `gh` may not read this check."))
    return checks


def end_of_log(remote: Remote, check: Check) -> str:
    if check.job is None:
        return UNPRINTABLE.sub("", check.report)[-_KEPT_LOG:]
    try:
        log = repeatable(lambda: remote.download(f"actions/jobs/{check.job}/logs"))
    except ClawbanError:
        # Logs expire and need a permission of their own. The error can quote a signed URL.
        return "(Its log could not be read.)"
    log = _TIMESTAMP.sub("", UNPRINTABLE.sub("", log.replace("\r\n", "\n")))
    # What follows the failed step is the runner's tidying up.
    failure = _UP_TO_LAST_ERROR.match(log)
    return (failure[0] if failure else log)[-_KEPT_LOG:].strip()


def _check(node: CheckNode) -> Check:
    return Check(
        name=" ".join(UNPRINTABLE.sub("", node.name).split()),
        outcome=_OUTCOMES.get(node.conclusion or node.state or "", CheckState.PENDING),
        url=node.url,
        report="\n\n".join(filter(None, (node.title, node.summary, node.text))),
        job=node.database_id if node.workflow else None,
        event=node.event,
    )
