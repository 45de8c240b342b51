"""What people paste for an issue."""

import re
from typing import NamedTuple

from clawban.core.errors import no_such_ticket

UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_NUMBER = "[0-9]{1,9}"
_IDENTIFIER = f"[a-z0-9]+-{_NUMBER}"
_FORMS = (
    f"(?P<id>{UUID}|{_IDENTIFIER})",
    f"#?(?P<number>{_NUMBER})",
    rf"https://linear\.app/(?P<workspace>[^/\s]+)/issue/(?P<id>{_IDENTIFIER})(?:[/?#]\S*)?",
)


class IssueName(NamedTuple):
    """Either an `id` that Linear can look up, or a bare `number`."""

    id: str | None = None
    number: str | None = None
    workspace: str | None = None

    def fits_workspace_of(self, url: str) -> bool:
        """Another workspace may have an ENG-7 of its own."""
        return not self.workspace or f"linear.app/{self.workspace}/" in url.lower()


def parse_name(name: str) -> IssueName:
    for form in _FORMS:
        if found := re.fullmatch(form, name.strip().lower()):
            wanted = IssueName(**found.groupdict())
            is_identifier = wanted.id and not re.fullmatch(UUID, wanted.id)
            return wanted._replace(id=found["id"].upper()) if is_identifier else wanted
    raise no_such_ticket(name, "is not an id such as ENG-7, nor the URL of a Linear issue")
