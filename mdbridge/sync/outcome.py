"""What came of the steps of a pass, as far as the file has to show it."""

from dataclasses import dataclass, field

from mdbridge.document import Task
from mdbridge.sync.tracker import Delivery, Field

MOST_UNCONFIRMED = 10
"""More closes, or more creates, than this in one pass are more likely an accident."""


@dataclass
class Outcome:
    pending: set[tuple[str, Field]] = field(default_factory=set)
    """The edits that still wait, and so stay in the file, by ticket and field."""
    overruled: dict[str, list[str]] = field(default_factory=dict)
    """The edits that lost, in words, by ticket."""
    edited: set[str] = field(default_factory=set)
    """The tickets whose lines held an edit that is now settled, one way or another."""
    refused: set[Delivery] = field(default_factory=set)
    abandoned: dict[Delivery, str] = field(default_factory=dict)
    """Answers that can never be posted and have left the file, with the reason."""
    notes: dict[Task, str] = field(default_factory=dict)
    promoted: set[Task] = field(default_factory=set)
    """The person's tasks that have just become tickets' lines."""


def too_many(count: int, what: str) -> str:
    return f"Held: {count} tickets would be {what} at once. Confirm with sync --yes."
