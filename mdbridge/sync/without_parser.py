"""What can be told of a file without the parser, which is slow to load and to run. No I/O."""

import re
import zlib

from mdbridge import encoding
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Profile

_QUESTION = b"> <!-- bot: question: "
_REST_OF_HIDDEN_LINE = re.compile(r"(?P<token>\S+)(?: \S+=\S+)* -->")


def checksum(data: bytes, profile: Profile) -> str:
    """Return a text by which to tell that a file is as a pass left it. No write depends on it."""
    return f"{profile.board} {len(data)} {zlib.crc32(data)}"


def last_hidden_line(text: str, profile: Profile) -> HiddenLine | None:
    """Return what the token says in a text's last hidden line, in the bot's own spelling."""
    _, start, rest = text.rpartition(_start_of_hidden_line(profile))
    found = _REST_OF_HIDDEN_LINE.match(rest) if start else None
    return found and HiddenLine.read({"t": found["token"]}, profile)


def question_lines(data: bytes, profile: Profile) -> dict[tuple[str, str], int]:
    """Return the number of each question's line, by the ticket's ref and the question's id.

    It knows only the bot's own spelling, and is sure only of items that are as a pass left them.
    """
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    start = _start_of_hidden_line(profile).encode()
    found = {}
    number = 1
    for above in data.split(_QUESTION)[:-1]:
        number += above.count(b"\n")
        hidden = last_hidden_line(encoding.decode(above[above.rfind(start) :]), profile)
        if hidden and hidden.ask:
            found[hidden.ticket, hidden.ask] = number
    return found


def _start_of_hidden_line(profile: Profile) -> str:
    return f"<!-- bot: {profile.bot} v=2 t="
