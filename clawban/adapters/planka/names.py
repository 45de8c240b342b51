"""Reads the ids out of what people paste."""

import re
from typing import Literal, NamedTuple

ID = "[1-9][0-9]{0,18}"
_LARGEST_ID = 2**63 - 1


class Name(NamedTuple):
    id: str
    is_url: bool


def parse_name(text: str, kind: Literal["boards", "cards"]) -> Name | None:
    """Any host will do: one server often has several addresses, and ids are all but unique."""
    pattern = rf"(?:#?|(?P<url>https?://[^\s?#]+/{kind}/))(?P<id>{ID})(?(url)/?(?:[?#]\S*)?)"
    found = re.fullmatch(pattern, text.strip(), re.IGNORECASE)
    if not found or int(found["id"]) > _LARGEST_ID:
        return None
    return Name(found["id"], bool(found["url"]))
