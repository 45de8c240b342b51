"""Reads how a pull request stands: in one request, unless one of its lists is very long."""

from datetime import timedelta

from clawban.adapters.remote import parse_reply
from clawban.forges.github import checks, feedback, publishing, queries, workflows
from clawban.forges.github.queries import StatusReply
from clawban.forges.github.remote import Remote
from clawban.forges.port import CheckState, PullStatus, Trust

_TIME_FOR_CI_TO_START = timedelta(minutes=1)


def read(remote: Remote, branch: str, number: int | None, trust: Trust) -> PullStatus | None:
    known = _of_number(remote, branch, number, trust) if number else None
    if known and known.pull.state != "CLOSED":
        return known
    # A person may have closed it in favour of another from the same branch.
    newest = publishing.find(remote, branch)
    return _of_number(remote, branch, newest.number, trust) if newest else None


def _of_number(remote: Remote, branch: str, number: int, trust: Trust) -> PullStatus | None:
    optional = ("checks", "workflows")
    data = remote.query(
        queries.STATUS, optional, owner=remote.owner, name=remote.name, number=number
    )
    reply = parse_reply(StatusReply, data, "GitHub")
    if (pull := reply.pull) is None or pull.head_ref_name != branch:
        return None
    listed = checks.listed(remote, pull.checks)
    is_recent = reply.served_at and reply.served_at - pull.updated_at < _TIME_FOR_CI_TO_START
    may_have_ci = bool(reply.workflows) and (pull.state, pull.mergeable) == ("OPEN", "MERGEABLE")
    is_missing = may_have_ci and workflows.is_any_missing(remote, pull, listed)
    awaits_ci = bool(is_recent and (is_missing or (reply.workflows and not listed)))
    is_running = any(check.outcome is CheckState.PENDING for check in listed)
    items, left_out = feedback.collect(remote, pull, trust)
    return PullStatus(
        pull=publishing.summary(pull),
        base_commit=pull.base_commit,
        has_conflict=pull.mergeable == "CONFLICTING",
        is_pending=pull.state == "OPEN"
        and (awaits_ci or is_running or pull.mergeable == "UNKNOWN"),
        checks=listed,
        feedback=items,
        left_out=left_out,
        lacks_ci=is_missing and not is_recent,
    )
