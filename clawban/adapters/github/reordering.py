"""Gives issues their places in the GitHub Project's order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pydantic import RootModel

from clawban.adapters.github import gh, queries, replies
from clawban.adapters.github.order import Order
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.tickets import Card

ITEMS_PER_CALL = 20


def reorder_in_project(
    order: Order, cards: Sequence[Card], above: Card | None, below: Card | None
) -> None:
    """Put the issues between two neighbours in the Project, adding to it whatever must join.

    Issues outside the Project rank behind all in it, so those above the cards have to join it. They
    join at its end and in their order, so that a failure on the way changes no rank.
    """
    uids = {card.uid for card in cards}
    others = (each for each in order.queue.backlog if each.uid not in uids)
    ahead = [each.handle for each in _up_to(others, above, below)] if above else []
    last = next((order.items[issue] for issue in reversed(ahead) if issue in order.items), None)
    moving = [*(issue for issue in ahead if issue not in order.items), *(c.handle for c in cards)]
    for start in range(0, len(moving), ITEMS_PER_CALL):
        issues = moving[start : start + ITEMS_PER_CALL]
        outside = [issue for issue in issues if issue not in order.items]
        items = order.items | _add(order.project_id, outside)
        line = [last, *(items[issue] for issue in issues)]
        _send(order.project_id, queries.line_up(len(issues)), **_numbered("item", line))
        last = line[-1]


def add_to_project(project: str, cards: Sequence[Card]) -> None:
    """Add the issues at the end of the Project with this id. One that is in it keeps its place."""
    for start in range(0, len(cards), ITEMS_PER_CALL):
        _add(project, [card.handle for card in cards[start : start + ITEMS_PER_CALL]])


def _up_to(backlog: Iterable[Card], above: Card, below: Card | None) -> Iterator[Card]:
    """Yield the backlog's cards that are to stand above the moved one.

    Either neighbour marks the place, since an agent may have taken the other by now.
    """
    for card in backlog:
        if below and card.uid == below.uid:
            return
        yield card
        if card.uid == above.uid:
            return


def _add(project: str | None, issues: Sequence[str]) -> dict[str, str]:
    """Add issues to the Project, unarchived, and return the id of each one's item."""
    if not issues:
        return {}
    reply = _send(project, queries.add_items(len(issues)), **_numbered("issue", issues))
    items = parse_reply(RootModel[dict[str, replies.AddedItem]], reply, "GitHub").root.values()
    for item in items:
        if item.is_archived:
            _send(project, queries.UNARCHIVE_ITEM, item=item.id)
    return {issue: item.id for issue, item in zip(issues, items, strict=True)}


def _numbered(name: str, ids: Iterable[str | None]) -> dict[str, str | None]:
    return {f"{name}{n}": each for n, each in enumerate(ids)}


def _send(project: str | None, document: str, **variables: str | None) -> object:
    return repeatable(partial(gh.mutate, document, {"project": project, **variables}))
