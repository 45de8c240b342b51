"""The backlog in the people's order."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from clawban.adapters.linear import queries, replies
from clawban.adapters.linear.cli import Variables
from clawban.adapters.linear.client import Client
from clawban.adapters.linear.scope import Scope
from clawban.adapters.linear.translation import Translator
from clawban.core.board import Queue
from clawban.core.errors import unless_gone
from clawban.core.selection import in_order
from clawban.core.tickets import Card, Stage


def read_queue(client: Client, scope: Scope, view_id: str | None) -> Queue:
    started, backlog = scope.in_stages(Stage.IN_PROGRESS), scope.in_stages(Stage.BACKLOG)
    reply = _first_pages(client, {"started": started, "filter": backlog}, view_id)
    in_view: Iterable[replies.Issue] = ()
    if reply.view:
        variables = {"filter": backlog, "view": view_id}
        in_view = client.rest(reply.view.found, queries.IN_VIEW, variables)
    by_update = client.rest(reply.backlog, queries.BY_UPDATE, {"filter": backlog})
    translator = Translator(client, scope)
    in_progress = client.rest(reply.started, queries.CARDS, {"filter": started})
    return Queue(list(map(translator.card, in_progress)), _backlog(translator, in_view, by_update))


def _first_pages(client: Client, filters: Variables, view_id: str | None) -> replies.Queue:
    if view_id:
        with unless_gone():  # The view may be a colleague's personal one, or deleted.
            return client.read(queries.QUEUE_AND_VIEW, replies.Queue, {**filters, "view": view_id})
    return client.read(queries.QUEUE, replies.Queue, filters)


def _backlog(
    translator: Translator, in_view: Iterable[replies.Issue], by_update: Iterable[replies.Issue]
) -> Iterator[Card]:
    # The public API cannot sort by `sortOrder`, so the first may be on any page of the view.
    placed = {issue.id: issue for issue in in_view}
    positions = {uid: issue.sort_order for uid, issue in placed.items()}
    yield from in_order(map(translator.card, placed.values()), positions)
    others = (issue for issue in by_update if issue.id not in placed)
    for _, tied in groupby(others, key=lambda issue: issue.updated_at):
        yield from in_order(map(translator.card, tied), {})
