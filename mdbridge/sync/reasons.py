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

# Why an edit was overruled.
BOARD_CHANGED = "The board had changed that meanwhile. Do it again if you still want it."
_KEPT = "so the board keeps its version. Do it again if you meant it."
MAYBE_OLD_COPY = f"This may be an old copy of the file, {_KEPT}"
MAYBE_ANOTHER_VIEW = f"This save may be from a second window or a backup, {_KEPT}"
DATED_EARLIER = f"The file was dated before your previous save, as a restored copy is, {_KEPT}"
UNSEEN_COMPLETION = "The agent has reported work that you had not seen. Read it, then tick again."
WORDS_ON_RECEIPT = (
    "The receipt also has a reply, which may ask for a change. So nothing is accepted, and the "
    "agent gets the reply. Tick its next receipt."
)
STILL_TICKED = "A ticked ticket has no stage. Untick it first."

UNINDENTED = (
    "Held: {} is not indented, so it may be private. "
    "Indent it if it is for the agent, and else make it a task of its own."
)


def cited(line: str) -> str:
    """Return the start of a line in quotation marks, for a note. Its number would soon be wrong."""
    return f'"{shorten(plain(line), 40)}"'
