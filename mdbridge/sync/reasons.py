"""The wording of reasons that several kinds of note give."""

from mdbridge.document import plain
from mdbridge.document.text import shorten

_WHAT_TO_DO = (
    'Type what the agent should know after "Answer:". Empty the description to get the board\'s.'
)
PRIVATE_DESCRIPTION = (
    f"Held: this description has edits from when they stayed private. {_WHAT_TO_DO}"
)
UNCLEAR_DESCRIPTION = (
    f"Held: this description differs from the board's, and may be older. {_WHAT_TO_DO}"
)
UNINDENTED = (
    "Held: {} is not indented, so it may be private. "
    "Indent it if it is for the agent, and else make it a task of its own."
)


def cited(line: str) -> str:
    """Return the start of a line in quotation marks, for a note. Its number would soon be wrong."""
    return f'"{shorten(plain(line), 40)}"'
