"""Answers and edits, on their way from the file to the tracker.

They are apart from `tracker`, so that a look for unsent answers imports little.
"""

from typing import NamedTuple

AS_TASK = "task"
"""As the base of an edit: it was made in the `#agent` task that the ticket came from."""
ASIDE = "aside"
"""As the question of an answer: it answers none, and leaves the open one open."""


class Answer(NamedTuple):
    """Words that the person has typed under a ticket, to be posted as a comment."""

    key: str
    """Identifies these words on this occasion, so that they are posted only once."""
    ref: str
    question: str | None
    """The id of the question that was open when they were typed, or ASIDE."""
    text: str
    seen: str = ""
    """That question as the file showed it, since its comment may have been edited meanwhile."""
    base: str = ""
    """The `at` of the hidden line under which it was typed, if later saves can go on with it."""


class Edit(NamedTuple):
    """A value in the file that differs from what the ticket's hidden line says was written."""

    ref: str
    field: str
    """The name of one of `fields.FIELDS`, or "state", "body" or "rank".

    The journal also keeps other facts of a view in this form, such as where an `#agent` task stood.
    """
    base: str
    """The `at` of the hidden line on which the edit was made, or "" if that was lost."""
    value: str
