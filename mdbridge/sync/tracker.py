"""All that mdbridge needs to know of a ticket system."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol


class Reply(NamedTuple):
    at: datetime
    text: str | None
    """None for a private reply, which must stay out of the file."""


class Question(NamedTuple):
    id: str
    text: str
    open: bool
    reply: Reply | None = None


class Item(NamedTuple):
    """A ticket."""

    ref: str
    """Names the ticket and its tracker for good. No white space."""
    label: str
    url: str | None
    title: str
    body: str
    stage: str | None
    """One of the tracker's stage tags, or None for a ticket that is off the board."""
    closed: bool
    updated_at: datetime
    questions: Sequence[Question] = ()
    """Oldest first. Only the last can be open."""


class Delivery(NamedTuple):
    """An answer on its way to a ticket."""

    key: str
    ref: str
    question: str | None
    text: str


class Listing(NamedTuple):
    items: Sequence[Item]
    reopened: Sequence[str] = ()
    """The labels of the tickets that the tracker has just moved because of a reply."""


class RefusedError(Exception):
    """The tracker will not take this one step. Any other exception ends the pass."""


class Tracker(Protocol):
    bot: str
    """The word that starts its hidden lines."""
    stage_tags: Collection[str]

    def owns(self, ref: str) -> bool: ...

    def listing(self, refs: Collection[str]) -> Listing:
        """Every ticket that has a stage, and those of `refs` that exist. Never a short list."""

    def post(self, answer: Delivery) -> str | None:
        """Post it and return the ticket's label, or None if the ticket holds its key already."""
