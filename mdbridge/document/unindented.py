"""Lines that belong to a task although they are not indented enough to be in its list item."""

import re

from mdbridge.document.blocks import Blocks
from mdbridge.document.rows import MARKER_START
from mdbridge.document.spelling import DIVIDER

_ENDS_ANSWER = re.compile(rf"^\s*(?:$|#+(?:\s|$))|{MARKER_START}")
_STARTS_OTHER_BLOCK = re.compile(
    rf"\s*(?:(?:[-+*]|[0-9]{{1,9}}[.)])(?:\s|$)|(?:[-*_]\s*){{3,}}$|{DIVIDER})"
)


def answer_end(blocks: Blocks, start: int, taken: bytearray) -> int:
    """Return the line after an unindented answer whose label is on line `start`."""
    end = start + 1
    while end < len(blocks.lines) and not taken[end]:
        if end not in blocks.code and _ENDS_ANSWER.search(blocks.lines[end]):
            break
        end = blocks.comment_ends.get(end, end + 1)
    return end


def continues_line_above(blocks: Blocks, number: int, quotes: int) -> bool:
    """Whether a line goes on from the one above, in a list that stands in so many quotes."""
    # An unclosed block has swallowed the rest of the file, which is no part of any answer.
    if number >= blocks.tail or number in blocks.unclosed or number in blocks.headings:
        return False
    line = re.sub(rf"^(?:\s*>){{0,{quotes}}}", "", blocks.lines[number])
    return number in blocks.code or not (
        _ENDS_ANSWER.search(line) or _STARTS_OTHER_BLOCK.match(line)
    )
