"""The ways in which people name an issue."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from clawban.core.errors import no_such_ticket

LOGIN = r"[A-Za-z0-9][A-Za-z0-9_-]*"
REPO = rf"{LOGIN}/[A-Za-z0-9._-]+"
NUMBER = r"[1-9][0-9]{0,8}"
"""Nine digits always fit GraphQL's Int."""

_SPELLINGS = (
    rf"(?:#|gh-)?(?P<number>{NUMBER})",
    rf"(?P<repo>{REPO})#(?P<number>{NUMBER})",
    rf"(?:https?://)?(?:www\.)?(?P<host>[^/\s]+)/(?P<repo>{REPO})/issues/(?P<number>{NUMBER})"
    r"/?(?:[?#]\S*)?",
)


class IssueName(NamedTuple):
    number: int
    repo: str | None
    host: str | None

    def fits_host_of(self, url: str) -> bool:
        return self.host is None or self.host.lower() == urlsplit(url).netloc.lower()


def parse_name(name: str) -> IssueName:
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, name.strip(), re.IGNORECASE | re.ASCII):
            parts = found.groupdict()
            return IssueName(int(parts["number"]), parts.get("repo"), parts.get("host"))
    raise no_such_ticket(name, "is not the number or the URL of a GitHub issue")
