"""What changed since the last look. The cursor is the latest time that Linear has told of."""

from datetime import datetime

from clawban.adapters.linear import queries, replies
from clawban.adapters.linear.cli import Variables
from clawban.adapters.linear.client import Client
from clawban.adapters.linear.scope import Scope
from clawban.adapters.linear.translation import Translator
from clawban.core.board import Changes
from clawban.core.tickets import Stage

OVERLAP = "-PT2M"
"""Counted back from Linear's own clock. It catches a write that showed up after a later one."""

_BEGINNING = "1970-01-01T00:00:00+00:00"


def read_changes(client: Client, scope: Scope, cursor: str | None) -> Changes:
    variables: Variables
    if cursor is None:
        variables = {"filter": scope.in_stages(*Stage), "size": 200}
    else:
        variables = {
            "filter": {**scope.filter, "or": [*_touched(cursor), *_touched(OVERLAP)]},
            "size": 50,
            # An issue that has left the scope shows only among the whole workspace's changes.
            "anywhere": {"updatedAt": {"gt": cursor}},
        }
    reply = client.read(queries.CHANGES, replies.Changes, variables)
    issues = list(client.rest(reply.changed, queries.CARDS, {"filter": variables["filter"]}))
    if cursor is not None:
        issues += [issue for issue in reply.anywhere.nodes if not scope.holds(issue)]
    # Only the first reply moves the cursor: a change made while paging must not fall behind it.
    times = [
        datetime.fromisoformat(cursor or _BEGINNING),
        *(each.updated_at for each in (*reply.anywhere.nodes, *reply.last_comment.nodes)),
        *(issue.archived_at for issue in reply.changed.nodes if issue.archived_at),
    ]
    cards = list(map(Translator(client, scope).card, issues))
    return Changes(cards, max(times).isoformat(timespec="milliseconds"), complete=cursor is None)


def _touched(since: str) -> list[Variables]:
    later = {"gt": since}
    return [
        {"updatedAt": later},
        {"archivedAt": later},
        {"comments": {"some": {"updatedAt": later}}},
    ]
