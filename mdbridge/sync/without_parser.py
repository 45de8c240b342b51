"""What can be told of a file without the parser, which is slow to load and to run. No I/O."""

import re
import zlib
from itertools import chain, pairwise

from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Profile

_QUESTION = re.compile("> <!-- bot: question: ")
_REST_OF_HIDDEN_LINE = re.compile(r"(?P<token>\S+)(?: \S+=\S+)* -->")


def checksum(text: str, profile: Profile) -> str:
    """Return a text by which to tell that a file is as a pass left it. No write depends on it."""
    return f"{profile.board} {len(text)} {zlib.crc32(text.encode())}"


def last_hidden_line(text: str, profile: Profile) -> HiddenLine | None:
    """Return what the token says in a text's last hidden line, in the bot's own spelling."""
    _, start, rest = text.rpartition(f"<!-- bot: {profile.bot} v=2 t=")
    found = _REST_OF_HIDDEN_LINE.match(rest) if start else None
    return found and HiddenLine.read({"t": found["token"]}, profile)


def question_lines(text: str, profile: Profile) -> dict[tuple[str, str], int]:
    """Return the number of each question's line, by the ticket's ref and the question's id.

    It knows only the bot's own spelling, and is sure only of items that are as a pass left them.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = {}
    number = 1
    for above, at in pairwise(chain([0], (marker.start() for marker in _QUESTION.finditer(text)))):
        number += text.count("\n", above, at)
        hidden = last_hidden_line(text[above:at], profile)
        if hidden and hidden.ask:
            found[hidden.ticket, hidden.ask] = number
    return found
