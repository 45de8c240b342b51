"""Formats this bot's note, and tells its text from words that the person has typed after it.

    <!-- bot: note: Waiting to be sent. Ref 04ee (via clawban) --> Not sent: waiting: …

The marker holds a callout, which the app displays as a heading, and a checksum of the text. So the
text is known again even where the app has parted it from its marker.
"""

import hashlib
import re
from collections.abc import Iterable

from mdbridge.document.spelling import marker
from mdbridge.quote.compare import wording
from mdbridge.quote.guards import guard_line
from mdbridge.quote.lines import Line

NOT_SENT = "Not sent:"
_NOTE = re.compile(r"note: .*?(?: (?P<checksum>[0-9a-f]{4}))? \(via (?P<bot>[\w.-]+)\)")


class NoteMarkers:
    """The markers of one bot's notes in a quote."""

    def __init__(self, lines: Iterable[Line], bot: str) -> None:
        self._bot = bot
        self._checksums = [found["checksum"] for line in lines if (found := self._match(line))]

    def has_one_on(self, line: Line) -> bool:
        """Return whether the line's marker is a note that this bot has signed."""
        return self._match(line) is not None

    def text_end(self, line: Line) -> int:
        """Return the offset in `line.words` at which a note's text ends, or 0 if none is intact."""
        text = line.words
        ends = (found.end() for found in re.finditer(r"\S+", text))
        return max((end for end in ends if _checksum(text[:end]) in self._checksums), default=0)

    def _match(self, line: Line) -> re.Match[str] | None:
        """Parse the line's marker as a note of this bot's, or return None if it is not one."""
        found = _NOTE.fullmatch(line.marker)
        return found if found and found["bot"] == self._bot else None


def format_note(bot: str, callout: str, reason: str) -> str:
    """Return a note's line: the signed marker, then `Not sent:` and the reason if there is one."""
    text = reason and f"{NOT_SENT} {guard_line(reason)}"
    checksum = f" Ref {_checksum(text)}" if text else ""
    return f"{marker(f'note: {callout}{checksum} (via {bot})')} {text}".rstrip()


def _checksum(text: str) -> str:
    """Return four hex digits for the words of a note, which a formatter's rewrite leaves equal."""
    return hashlib.sha256(wording(text).encode()).hexdigest()[:4]
