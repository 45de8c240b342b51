"""Reads from Plane's API: typed, paged and retried."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel

from clawban.adapters.plane import cli
from clawban.adapters.plane.replies import Item, ListedState, Page, Row, User
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable

Model = TypeVar("Model", bound=BaseModel)

ITEM_QUERY = {
    "fields": ",".join(Item.model_fields),
    "expand": "project,state,parent,assignees,labels",
}


def project_path(workspace: str, project: str) -> str:
    return f"workspaces/{workspace}/projects/{project}/"


def get(shape: type[Model], path: str, query: Mapping[str, str] | None = None) -> Model:
    return parse_reply(shape, repeatable(lambda: cli.request("GET", path, query)), "Plane")


def get_all(shape: type[Page[Row]], path: str, query: Mapping[str, str]) -> list[Row]:
    """Every row, once. With no `per_page`, a server sends the largest pages that it allows."""
    page = get(shape, path, query)
    rows = {row.id: row for row in page.results}
    while page.next_page_results:
        page = get(shape, path, {**query, "cursor": page.next_cursor})
        rows |= {row.id: row for row in page.results}
    return list(rows.values())


def viewer() -> User:
    return get(User, "users/me/")


def states(project: str) -> list[ListedState]:
    """In the order of the board's columns. `project` is a `project_path`."""
    found = get_all(Page[ListedState], f"{project}states/", {"expand": "project"})
    return sorted(found, key=lambda state: state.sequence)
