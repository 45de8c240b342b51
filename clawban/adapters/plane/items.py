"""Finds and lists work items, and what hangs on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote

from clawban.adapters.plane import api, replies
from clawban.adapters.plane.addresses import ById, ByNumber, assets_url, parse_name
from clawban.adapters.plane.replies import Item, Page
from clawban.adapters.plane.settings import Settings
from clawban.adapters.plane.translation import shown_id
from clawban.core.errors import ClawbanError, Code, no_such_ticket, unless_gone
from clawban.core.tickets import Attachment, Link

POLL_SIZE = 100
OVERLAP = timedelta(minutes=1)
"""How far a poll reaches back into the one before, because listings can trail behind writes."""

_RELATIONS = {"blocking": "blocks", "duplicate": "duplicate-of", "relates_to": "related"}
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Listing(NamedTuple):
    items: list[Item]
    total: int

    @property
    def cursor(self) -> str:
        newest = max((item.updated_at for item in self.items), default=_LONG_AGO)
        return f"{self.total} {newest.isoformat()}"


class Items:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.project_path = api.project_path(settings.workspace, settings.project)
        self.list_path = f"{self.project_path}work-items/"

    def path(self, project: str, item: str) -> str:
        return f"{api.project_path(self._settings.workspace, project)}work-items/{item}/"

    def find(self, name: str) -> Item:
        """In any project of the workspace that the user has joined."""
        match parse_name(name, self._settings):
            case ById(project, item_id):
                item = self._by_id(project, item_id)
            case ByNumber(prefix, number):
                item = self._by_number(prefix, number) if prefix else self._own_by_number(number)
        if item is None:
            raise no_such_ticket(name, "does not exist, is archived, or is hidden from you")
        return item

    def everything(self) -> Listing:
        """Plane filters nothing. Oldest first, so that an edit cannot shift the pages."""
        items = api.get_all(Page[Item], self.list_path, api.ITEM_QUERY | {"order_by": "created_at"})
        return Listing(items, len(items))

    def since(self, cursor: str) -> Listing:
        """The latest page, or everything if a change may lie beyond it or an item has vanished."""
        query = api.ITEM_QUERY | {"order_by": "-updated_at", "per_page": str(POLL_SIZE)}
        page = api.get(Page[Item], self.list_path, query)
        if not page.next_page_results:
            return Listing(page.results, len(page.results))
        total, _, time = cursor.partition(" ")
        newest = datetime.fromisoformat(time)
        added = sum(item.created_at > newest for item in page.results)
        reaches_back = page.results[-1].updated_at < newest - OVERLAP
        # After a bulk change the whole page lies within the overlap, and stays there while idle.
        is_idle = page.results[0].updated_at == newest
        if (reaches_back or is_idle) and page.total_count == int(total) + added:
            return Listing(page.results, page.total_count)
        return self.everything()

    def attachments(self, item: Item) -> Iterator[Attachment]:
        path = f"{self.path(item.project.id, item.id)}attachments/"
        folder = f"{assets_url(self._settings, item.project.id)}issues/{item.id}/attachments/"
        for upload in api.get(replies.Uploads, path).root:
            yield Attachment(upload.attributes.name, f"{folder}{upload.id}/")

    def links(self, item: Item) -> Iterator[Link]:
        if item.parent:
            yield self._link("parent", item.parent.project_id, item.parent.id)
        for kind, others in self._relations(item).items():
            relation = _RELATIONS.get(kind, kind.replace("_", "-"))
            for other in others:
                if isinstance(other, str):
                    yield self._link(relation, item.project.id, other)
                else:
                    yield self._link(relation, other.project_id, other.issue_id)

    def _relations(self, item: Item) -> dict[str, list[replies.Related | str]]:
        with unless_gone():  # Servers before 1.3.0 have no such route.
            path = f"{self.path(item.project.id, item.id)}relations/"
            return api.get(replies.Relations, path).root
        return {}

    def _link(self, relation: str, project: str, item_id: str) -> Link:
        if other := self._by_id(project, item_id):
            closed = bool(other.state and other.state.closed)
            return Link(relation, shown_id(other), other.name, closed)
        return Link(relation, item_id, None)

    def _by_id(self, project: str, item_id: str) -> Item | None:
        # Losing access to the board itself must not look as if its tickets were deleted.
        is_own = project == self._settings.project
        with unless_gone() if is_own else _unless_hidden():
            return api.get(Item, self.path(project, item_id), api.ITEM_QUERY)
        return None

    def _own_by_number(self, number: int) -> Item | None:
        item = self._by_number(self._settings.prefix, number)
        if item and item.project.id == self._settings.project:
            return item
        prefix = api.get(replies.Project, self.project_path).identifier
        return None if prefix == self._settings.prefix else self._by_number(prefix, number)

    def _by_number(self, prefix: str, number: int) -> Item | None:
        path = f"workspaces/{self._settings.workspace}/work-items/{quote(prefix, '')}-{number}/"
        with _unless_hidden():  # An unknown prefix is a 403.
            return api.get(Item, path, api.ITEM_QUERY)
        return None


@contextmanager
def _unless_hidden() -> Iterator[None]:
    try:
        yield
    except ClawbanError as error:
        if error.code not in (Code.NOT_FOUND, Code.FORBIDDEN):
            raise
