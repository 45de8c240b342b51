"""Cuts a long comment down to what a phone can show, and keeps the part that asks.

The app draws a task that is over 2,000 pixels tall on top of those below it. Heights are counted
in rows: the lines that a text takes on a phone, where it wraps.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, groupby
from math import ceil

from mdbridge.quote.blocks import spaced_blocks

CUT_NOTICE = "*This is cut. The whole text is in the ticket.*"
QUOTE_ROWS = 70
"""How tall a ticket's description and conversation may be together."""

_ENTRY_ROWS = 50
_BLOCK_ROWS = 16
_ROW_WIDTH = 32
_LONGEST_LINE = _ROW_WIDTH * (_BLOCK_ROWS // 2 - 1)
_GAP = "…"
_FENCES = ("```", "~~~")


def rows_of(lines: Iterable[str]) -> int:
    """Return the height of these lines. A blank one counts as none."""
    return sum(ceil(len(line.strip("> ")) / _ROW_WIDTH) for line in lines)


def excerpt(markdown: str, asking: str) -> list[str]:
    """Return a comment's lines: all of them if they fit, or else some and a notice.

    Code loses its middle first, then any long block, and then whole blocks go. `asking` is the
    sentence that has to stay.
    """
    blocks = list(spaced_blocks(markdown)) or [markdown.split("\n")]
    if _fits(blocks):
        return list(chain(*blocks))
    blocks = [_without_middle(block) if _is_code(block) else block for block in blocks]
    if not _fits(blocks):
        blocks = _most_telling(list(map(_without_middle, blocks)))
    lines = list(chain(*blocks))
    has_lost_question = asking in markdown and asking not in "\n".join(lines)
    return [*lines, *(["", asking] if has_lost_question else []), "", CUT_NOTICE]


def _height(block: Sequence[str]) -> int:
    """Return a block's rows, with the space above it."""
    return rows_of(block) + block.count("")


def _fits(blocks: Iterable[Sequence[str]]) -> bool:
    return sum(map(_height, blocks)) <= _ENTRY_ROWS


def _is_code(block: Sequence[str]) -> bool:
    return next(filter(None, block), "").startswith((*_FENCES, "    "))


def _without_middle(block: list[str]) -> list[str]:
    """Return the start and the end of a block that is too tall."""
    if _height(block) <= _BLOCK_ROWS:
        return block
    half = _LONGEST_LINE // 2
    lines = [e if len(e) <= _LONGEST_LINE else f"{e[:half]}{_GAP}{e[-half:]}" for e in block]
    head, tail = _lines_in_half(lines), _lines_in_half(lines[::-1])
    if head + tail >= len(lines):
        return lines
    rest = lines[-tail:]
    if not _is_code(block) and any(line.lstrip("> ").startswith(_FENCES) for line in lines):
        return lines[:head]  # The rest may start inside a fence.
    return [*lines[:head], _GAP, *rest]


def _lines_in_half(lines: Sequence[str]) -> int:
    """Count the first lines that fill half of a block's rows."""
    heights = accumulate(_height([line]) for line in lines)
    return max(1, sum(height <= _BLOCK_ROWS // 2 for height in heights))


def _most_telling(blocks: Sequence[list[str]]) -> list[list[str]]:
    """Return the blocks that fit, in order: the last that asks, the last, and then the first."""
    places = range(len(blocks))
    asking = [n for n in places if "?" in "".join(blocks[n]) and not _is_code(blocks[n])]
    wanted = list(dict.fromkeys([*asking[-1:], places[-1], *places]))
    heights = accumulate(_height(blocks[n]) for n in wanted)
    kept = {n for n, height in zip(wanted, heights, strict=True) if height <= _ENTRY_ROWS}
    shown: list[list[str]] = []
    for is_kept, run in groupby(places, kept.__contains__):
        lines = list(chain(*(blocks[n] for n in run))) if is_kept else [_GAP]
        shown.append(["", *lines] if shown and lines[0] else lines)
    return shown
