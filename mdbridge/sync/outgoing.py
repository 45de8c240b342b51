"""What a person has typed in the file, on its way to the tracker.

Apart from `tracker`, so that a look into the outbox loads little.
"""

from typing import Literal, NamedTuple

AS_TASK = "task"
"""As the base of an edit: it was made in the `#agent` task that the ticket came from."""

Field = Literal["state", "title", "body", "due", "after", "parent", "order", "line"]
"""The last is only for the journal: the line on which an `#agent` task stood."""


class Answer(NamedTuple):
    """A person's words on their way to a ticket."""

    key: str
    ref: str
    question: str | None
    text: str


class Edit(NamedTuple):
    """A field that the file has otherwise than its hidden line says."""

    ref: str
    field: Field
    base: str
    """The `at` of the hidden line on which the edit was made, or "" if that was lost."""
    value: str
