"""What can be told of a file without the parser, which is slow to load and to run. No I/O."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mdbridge import encoding
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Profile

_QUESTION = re.compile(b"> <!-- bot: question: ")
# The rest of that line, if it ends in words that mean nothing to Markdown or to the bot.
_PLAIN_ANSWER = re.compile(rb"[^>\r\n]*+(?<=--)> Answer:( [A-Za-z0-9][\w .,;!?'()/]*+)(?![^\r\n])")
_NO_OPENERS = bytes(set(range(256)).difference(b"`~<%"))
_REST_OF_HIDDEN_LINE = re.compile(r"(?P<token>\S+)(?: \S+=\S+)* -->")


Asked = tuple[str, str]
"""A ticket's ref, and the id of its question."""


class Questions(NamedTuple):
    """A file's questions in the bot's own spelling, sure only in items as a pass left them."""

    lines: dict[Asked, int]
    """The number of each question's line."""
    answered: set[Asked]
    """Those with plain words after `Answer:`. That is sure only if `rest` has a pass's checksum."""
    rest: bytes
    """The file without those words."""


def checksum(data: bytes, profile: Profile) -> str:
    """Return a text by which to tell that a file's questions are as a pass left them.

    It covers each question from the hidden line before its ticket's to the one after. Of the rest
    it covers the signs that can open code or a comment around one. No write depends on it.
    """
    start = _start_of_hidden_line(profile).encode()
    total, end = zlib.crc32(data.translate(None, _NO_OPENERS)), 0
    while question := _QUESTION.search(data, end):
        own = max(data.rfind(start, 0, question.start()), 0)
        following = data.find(start, question.end())
        end = following if following >= 0 else len(data)
        total = zlib.crc32(data[max(data.rfind(start, 0, own), 0) : end], total)
    return f"{profile.board} {total}"


def last_hidden_line(text: str, profile: Profile) -> HiddenLine | None:
    """Return what the token says in a text's last hidden line, in the bot's own spelling."""
    _, start, rest = text.rpartition(_start_of_hidden_line(profile))
    found = _REST_OF_HIDDEN_LINE.match(rest) if start else None
    return found and HiddenLine.read({"t": found["token"]}, profile)


def questions_in(data: bytes, profile: Profile) -> Questions:
    """Find a file's questions, and those of its answers that can be read in only one way."""
    found = list(_question_lines(data, profile))
    times_asked = Counter(asked for asked, _, _ in found)
    answers = {asked: answer for asked, _, answer in found if answer and times_asked[asked] == 1}
    cuts = [0, *(cut for answer in answers.values() for cut in answer.span(1)), len(data)]
    rest = b"".join(data[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return Questions({asked: number for asked, number, _ in found}, set(answers), rest)


def _question_lines(
    data: bytes, profile: Profile
) -> Iterator[tuple[Asked, int, re.Match[bytes] | None]]:
    """Yield each question with the number of its line, and any plain answer on that line."""
    start_of_hidden_line, has_returns = _start_of_hidden_line(profile).encode(), b"\r" in data
    number, above = 1, 0
    for marker in _QUESTION.finditer(data):
        at = marker.start()
        number += data.count(b"\n", above, at)
        if has_returns:
            number += data.count(b"\r", above, at) - data.count(b"\r\n", above, at)
        item = encoding.decode(data[max(above, data.rfind(start_of_hidden_line, above, at)) : at])
        hidden = last_hidden_line(item, profile)
        if hidden and hidden.ask:
            may_be_private = "%%" in item
            answer = None if may_be_private else _PLAIN_ANSWER.match(data, marker.end())
            yield (hidden.ticket, hidden.ask), number, answer
        above = at


def _start_of_hidden_line(profile: Profile) -> str:
    return f"<!-- bot: {profile.bot} v=2 t="
