"""All that mdbridge needs to know of a ticket system."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from typing import Literal, NamedTuple, Protocol

CLOSED = "closed"
OFF_BOARD = "none"

Field = Literal["state", "title"]


class Reply(NamedTuple):
    at: datetime
    text: str | None
    """None for a private reply, which must stay out of the file."""


class Question(NamedTuple):
    id: str
    text: str
    open: bool
    reply: Reply | None = None


class Suggestion(NamedTuple):
    id: str
    text: str


class Item(NamedTuple):
    """A ticket."""

    ref: str
    """Names the ticket and its tracker for good. No white space."""
    label: str
    url: str | None
    title: str
    body: str
    state: str
    """One of the tracker's stage tags, CLOSED or OFF_BOARD."""
    updated_at: datetime
    due: date | None = None
    questions: Sequence[Question] = ()
    """Oldest first. Only the last can be open."""
    suggestions: Sequence[Suggestion] = ()

    @property
    def stage(self) -> str | None:
        return None if self.state in (CLOSED, OFF_BOARD) else self.state

    @property
    def open_question(self) -> Question | None:
        return self.questions[-1] if self.questions and self.questions[-1].open else None


class Delivery(NamedTuple):
    """An answer on its way to a ticket."""

    key: str
    ref: str
    question: str | None
    text: str


class Change(NamedTuple):
    """A person's edit on its way to `item`, as that was when the edit was judged."""

    item: Item
    field: Field
    value: str
    unmoved_since: datetime | None = None
    """If set, a ticket that has left its state and come back since then counts as changed."""


class Tracker(Protocol):
    bot: str
    """The word that starts its hidden lines."""
    stage_tags: Sequence[str]
    """The first is the stage of new and reopened tickets."""

    def owns(self, ref: str) -> bool: ...

    def refresh(self) -> None:
        """Catch up with the ticket system, wholly or not at all."""

    def items(self, refs: Collection[str]) -> Mapping[str, Item]:
        """By ref, every ticket that has a stage, and those of `refs` that exist."""

    def reopen(self) -> Sequence[str]:
        """Move the tickets that have had a reply, and return their labels."""

    def post(self, answer: Delivery) -> str | None:
        """Post it and return the ticket's label, or None if the ticket holds its key already."""

    def batch(self) -> AbstractContextManager[object]:
        """Groups the calls below. Their writes are sure once it ends without an exception."""

    def apply(self, change: Change) -> bool:
        """Return False, and write nothing, if that field has changed on the ticket meanwhile."""

    def create(self, key: str, title: str, body: str) -> tuple[Item, bool]:
        """The ticket of this key, and whether it had to be made."""

    def find(self, key: str) -> Item | None:
        """The ticket that was created with this key."""
