"""Writes the person's blocks into a ticket's body, and leaves its other lines as they are."""

import re
from collections.abc import Iterator, Sequence

from mdbridge.quote.blocks import Block
from mdbridge.quote.guards import unguard

_LINE_END = re.compile(r"\r\n?|\n")
_STRAY_SPACE = re.compile(r"(?m)(?<=\S) $| +\Z")
_ITEM_START = re.compile(r"( *[0-9]*)[-*+.)]")


class BodyEdits:
    """The blocks to write into a ticket's body, keyed by the index of a block that it has now."""

    def __init__(self) -> None:
        self.replacements: dict[int, list[Block]] = {}
        """What takes the place of that block. An empty list deletes it."""
        self.insertions: dict[int, list[Block]] = {}
        """What follows that block. The index -1 stands for the top of the body."""
        self.left_over: list[Block] = []
        """The person's blocks that have no place in the body."""


def apply_edits(body: str, blocks: Sequence[Block], edits: BodyEdits) -> str:
    """Return a body, which consists of `blocks`, with the edits made and its line ends kept."""
    if not (edits.replacements or edits.insertions):
        return body
    line_end = next(iter(_LINE_END.findall(body)), "\n")
    lines = _LINE_END.split(body) if body.strip() else []
    # From the bottom up, so that the line numbers of the blocks above still hold.
    for index in sorted({*edits.replacements, *edits.insertions}, reverse=True):
        new = [*edits.replacements.get(index, ()), *edits.insertions.get(index, ())]
        if new:
            _write_blocks(lines, blocks, index, new, replaces=index in edits.replacements)
        else:
            _delete_block(lines, blocks[index])
    return line_end.join(lines)


def lines_for_board(
    blocks: Sequence[Block], above: Block | None = None, below: Block | None = None
) -> Iterator[str]:
    """Yield the blocks' lines unguarded, with a blank line between two that are not of one list.

    `above` and `below` are blocks that would otherwise touch them, and get that blank line too.
    """
    for block in blocks:
        if above and not _are_of_one_list(above, block):
            yield ""
        is_code = block.kind in ("fence", "code_block")
        yield from unguard(block.text if is_code else _STRAY_SPACE.sub("", block.text)).split("\n")
        above = block
    if blocks and below and not _are_of_one_list(blocks[-1], below):
        yield ""


def _write_blocks(
    lines: list[str], blocks: Sequence[Block], index: int, new: Sequence[Block], *, replaces: bool
) -> None:
    """Write `new` into a body's lines: in the place of block `index`, or right after it."""
    block, below = _block_at(blocks, index), _block_at(blocks, index + 1)
    start = end = block.end if block else 0
    above, replaced_kind = block, None
    if block and replaces:
        start, above, replaced_kind = block.start, _block_at(blocks, index - 1), block.kind
    bullet = next((each.bullet for each in (block, below) if each and each.bullet), "")
    new = [_with_bullet(each, bullet) for each in new]
    # A block in the place of one of its kind needs no more room than that one had.
    touches_above = above is not None and above.end == start and new[0].kind != replaced_kind
    touches_below = any(lines[end : end + 1]) and new[-1].kind != replaced_kind
    lines[start:end] = lines_for_board(
        new, above if touches_above else None, below if touches_below else None
    )


def _delete_block(lines: list[str], block: Block) -> None:
    """Delete a block from a body's lines, with a blank line beside it if that becomes spare."""
    start, end = block.start, block.end
    if lines[end : end + 1] == [""] and (not start or not lines[start - 1]):
        end += 1
    elif start and not any(lines[end:]) and not lines[start - 1]:
        start -= 1
    del lines[start:end]


def _block_at(blocks: Sequence[Block], index: int) -> Block | None:
    """Return the block at an index, or None for an index before the first or past the last."""
    return blocks[index] if 0 <= index < len(blocks) else None


def _are_of_one_list(first: Block, second: Block) -> bool:
    """Return whether both blocks are list items with the same bullet."""
    return bool(first.bullet) and first.bullet == second.bullet


def _with_bullet(block: Block, bullet: str) -> Block:
    """Return a list item with this bullet, if both are numbered or neither is: "- a" to "* a".

    Another bullet would start another list, and the app makes every one a `-`.
    """
    if not (block.bullet and bullet) or (block.bullet in ".)") != (bullet in ".)"):
        return block
    return block._replace(text=_ITEM_START.sub(rf"\g<1>{bullet}", block.text, 1), bullet=bullet)
