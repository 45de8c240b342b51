"""The repository that takes the pull requests. Each call about them passes here for its host."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from clawban.adapters.github import gh
from clawban.adapters.github.paging import Pager
from clawban.adapters.github.replies import Page
from clawban.adapters.github.roles import Roles
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.forges.github.queries import Listing
from clawban.forges.port import Address

T = TypeVar("T")
AnyListing = TypeVar("AnyListing", bound=Listing[Any])


class Remote:
    def __init__(self, address: Address, state_dir: Path) -> None:
        self.repo, self.host = address
        self.owner, _, self.name = self.repo.partition("/")
        self.roles = Roles(state_dir, self.repo, self.host)

    def query(
        self, document: str, optional: Collection[str] = (), **variables: object
    ) -> dict[str, Any]:
        send = partial(gh.query, variables=variables, optional=optional, host=self.host)
        return Pager().read(document, send)

    def mutate(self, document: str, **variables: object) -> object:
        return gh.mutate(document, variables, host=self.host)

    def get_if_allowed(self, path: str) -> object:
        return repeatable(lambda: gh.get_if_allowed(f"repos/{self.repo}/{path}", self.host))

    def download(self, path: str) -> str:
        return gh.download(f"repos/{self.repo}/{path}", self.host)

    def pages(
        self,
        document: str,
        shape: type[AnyListing],
        optional: Collection[str] = (),
        **variables: object,
    ) -> Iterator[AnyListing]:
        """Each page of a list, or none if what holds the list is gone."""
        while found := self.query(document, optional, **variables).get("found"):
            listing = parse_reply(shape, found, "GitHub")
            yield listing
            if not listing.page.next_cursor:
                return
            variables["after"] = listing.page.next_cursor

    def whole(
        self,
        first: Page[T],
        document: str,
        shape: type[Listing[T]],
        owner_id: str,
        optional: Collection[str] = (),
    ) -> list[T]:
        """The list whose first page came with another reply."""
        cursor = first.next_cursor
        rest = self.pages(document, shape, optional, id=owner_id, after=cursor) if cursor else ()
        return [*first.items, *(item for listing in rest for item in listing.page.items)]
