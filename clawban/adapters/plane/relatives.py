"""An item's parent, children and relations. No read of an item tells more than its parent."""

from collections.abc import Iterator
from operator import attrgetter

from clawban.adapters.plane import replies
from clawban.adapters.plane.api import Api
from clawban.adapters.plane.items import Items
from clawban.adapters.plane.replies import Item, Summary
from clawban.adapters.plane.translation import shown_id
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.tickets import Card, Link, Relative

_BLOCKED_BY = "blocked_by"
_LINK_NAMES = {"blocking": "blocks", "duplicate": "duplicate-of", "relates_to": "related"}


class Relatives:
    def __init__(self, api: Api, items: Items) -> None:
        self._api = api
        self._items = items

    def fill_in(self, card: Card, item: Item) -> Card:
        parent = item.parent and self._items.summary(item.parent.project_id, item.parent.id)
        places = (place for kind, place in self._related(item) if kind == _BLOCKED_BY)
        blockers = filter(None, (self._items.summary(*place) for place in places))
        return card._replace(
            parent=_relative(parent) if parent else None,
            children=tuple(map(_relative, self._children(item))),
            blockers=tuple(map(_relative, sorted(blockers, key=_by_shown_id))),
        )

    def links(self, item: Item) -> Iterator[Link]:
        if item.parent:
            yield self._link("parent", item.parent.project_id, item.parent.id)
        for child in self._children(item):
            yield Link("child", shown_id(child), child.name, child.closed)
        for kind, place in self._related(item):
            yield self._link(_LINK_NAMES.get(kind, kind.replace("_", "-")), *place)

    def add_blocker(self, card: Card, blocker: Card) -> None:
        """Plane skips a pair that it holds already, so sending twice does no harm."""
        path = f"{self._items.path(card.handle, card.uid)}relations/"
        body = {"relation_type": _BLOCKED_BY, "issues": [blocker.uid]}
        for uid in (card.uid, blocker.uid):
            self._items.recent.relations.pop(uid, None)
        with unless_gone():
            reply = repeatable(lambda: self._api.request("POST", path, body=body))
            if parse_reply(replies.Records, reply, "Plane").root:
                return
            raise ClawbanError(
                Code.USAGE,
                f"{card.id} is related to {blocker.id} in another way, and Plane keeps only one.",
                f"Remove that relation at {card.url}, then try again.",
            )
        raise ClawbanError(
            Code.USAGE,
            f"{card.id} cannot wait for {blocker.id}: this server's API has no relations.",
            "Update Plane to 1.3.0 or newer. Parents and the order work without it.",
        )

    def _children(self, item: Item) -> list[Summary]:
        listed = self._items.summaries(item.project.id).values()
        children = (each for each in listed if each.parent and each.parent.id == item.id)
        return sorted(children, key=_by_shown_id)

    def _related(self, item: Item) -> Iterator[tuple[str, tuple[str, str]]]:
        """The kind of each relation, with the other item's project and id."""
        known = self._items.recent.relations
        if item.id not in known:
            known[item.id] = self._read_relations(item)
        for kind, others in known[item.id].root.items():
            for other in others:
                if isinstance(other, str):
                    yield kind, (item.project.id, other)
                else:
                    yield kind, (other.project_id, other.issue_id)

    def _read_relations(self, item: Item) -> replies.Relations:
        with unless_gone():  # Servers before 1.3.0 have no such route.
            path = f"{self._items.path(item.project.id, item.id)}relations/"
            return self._api.get(replies.Relations, path)
        return replies.Relations({})

    def _link(self, relation: str, project: str, item_id: str) -> Link:
        if other := self._items.summary(project, item_id):
            return Link(relation, shown_id(other), other.name, other.closed)
        return Link(relation, item_id, None)


_by_shown_id = attrgetter("project.identifier", "sequence_id")


def _relative(item: Summary) -> Relative:
    return Relative(shown_id(item), item.id, item.closed, item.cancelled)
