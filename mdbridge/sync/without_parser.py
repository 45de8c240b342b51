"""What can be told of a file without the parser, which is slow to load and to run. No I/O."""

import re
import zlib
from itertools import chain, pairwise

from mdbridge.sync.record import Record
from mdbridge.sync.tracker import Profile

_QUESTION = re.compile("> <!-- bot: question: ")


def checksum(text: str, profile: Profile) -> str:
    """Tells whether a file is still the one that a pass left. No write rests on it."""
    return f"{profile.board} {len(text)} {zlib.crc32(text.encode())}"


def question_lines(text: str, profile: Profile) -> dict[tuple[str, str], int]:
    """By the ticket's ref and the question's id, the number of the line that asks.

    It knows only the bot's own spelling, and is sure only of items that are as a pass left them.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    hidden = re.compile(rf"(?s:.*)<!-- bot: {re.escape(profile.bot)} v=2 t=(\S+) -->")
    found = {}
    number = 1
    for above, at in pairwise(chain([0], (marker.start() for marker in _QUESTION.finditer(text)))):
        number += text.count("\n", above, at)
        nearest = hidden.match(text, above, at)
        record = nearest and Record.from_fields({"t": nearest[1]}, profile)
        if record and record.ask:
            found[record.ticket, record.ask] = number
    return found
