"""Mends checkboxes that Markdown would not see, and so would join to the task above. No I/O."""

import re
from bisect import bisect_right
from collections.abc import Collection

from mdbridge.document import Document, parse_items
from mdbridge.document.spelling import JOINER

# The space is missing, or the line was taken out of a description along with its guard.
_SLIPPED = re.compile(
    rf"^([ \t]*(?:[-*+]|[0-9]{{1,9}}[.)]))(?: +{JOINER})?(?=\\?\[[ xX]?\\?\](?![(\[:]))"
)
_OF_THE_BOT = re.compile(r"(?i:#agent)|<!-- bot: ")


def parse_mended(items: list[str], known: Collection[int] = ()) -> Document:
    """As `parse_items`. It changes `items`, since only a parse tells which lines are code."""
    while slips := _slips(document := parse_items(items, known)):
        blocks = document.blocks
        for place, span in document.places.items():
            if not slips.isdisjoint(span):
                items[place] = blocks.bom * (place == 0) + "".join(
                    _SLIPPED.sub(r"\1 " if n in slips else r"\g<0>", blocks.lines[n])
                    + blocks.line_ends[n]
                    for n in span
                )
    return document


def _slips(document: Document) -> set[int]:
    """Away from tickets and `#agent` tasks, the person's lines stay as they were typed."""
    blocks = document.blocks
    found = blocks.prose(n for n, line in enumerate(blocks.lines) if _SLIPPED.match(line))
    if not found:
        return found
    starts = sorted({0, *blocks.top_items, *blocks.headings})
    shared = {bisect_right(starts, n) for n, e in enumerate(blocks.lines) if _OF_THE_BOT.search(e)}
    return {number for number in found if bisect_right(starts, number) in shared}
