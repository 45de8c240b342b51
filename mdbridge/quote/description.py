"""Turns a ticket's body into its description, and an edited description back into a body."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from mdbridge.quote.block_merge import BlockMerge, changed_places
from mdbridge.quote.blocks import Block, blocks_of, normalized, spaced_blocks
from mdbridge.quote.body_edits import apply_edits, lines_for_board
from mdbridge.quote.compare import meaning, without_guards
from mdbridge.quote.guards import guard

_MOST_LINES = 60
_CUT = "The description goes on in the ticket."
_CUT_LINE = re.compile(rf"[*_]*{re.escape(_CUT)}[*_]*[ \t]*")
_NEEDS_PARSING = re.compile(r"#|```|~~~|==|--|\n\s*\n\s*\n")  # Most bodies are spared it.


class Merged(NamedTuple):
    """A ticket's body after the person's edit, and the part of the edit that it could not take."""

    body: str
    left_over: str
    """The person's blocks that could not go into the body, to be posted as a comment."""


@lru_cache(maxsize=256)
def description_of(body: str) -> str:
    r"""Return a ticket's body as the file shows it: guarded, and cut after at most 60 lines.

    A last line says if it is cut. With `¦` for a guard, "# A\n- b" gives "¦# A\n\n- b".
    """
    source = normalized(body)
    is_tidy = source == source.strip() and source.count("\n") < _MOST_LINES
    if is_tidy and not _NEEDS_PARSING.search(source):
        return guard(source)
    shown: list[str] = []
    for lines in spaced_blocks(source):
        if len(shown) + len(lines) > _MOST_LINES:
            start = guard("\n".join(shown or lines[:_MOST_LINES]))
            return f"{start}\n\n*{_CUT}*"
        shown += lines
    return guard("\n".join(shown))


def changed_blocks(typed: str, known: str, by: Callable[[str], str] = meaning) -> list[str]:
    r"""Return the blocks of the description `typed` that `known` lacks, formatting aside.

    "- a\n- c" against "* a\n* b" gives `["- c"]`.
    """
    old = {by(block.text) for block in _unguarded_blocks(known)}
    return [block.text for block in _unguarded_blocks(typed) if by(block.text) not in old]


def merge_description(base: str, typed: str, body: str, *, editable: bool) -> Merged:
    r"""Make in `body` the changes that led from the description `base` to `typed`.

    All other lines of the body keep their bytes: from "A\n\nB" to "A\n\nC", the body "Z\n\nB"
    becomes "Z\n\nC". Where the board has changed the same block, the person's is left over. So
    are all of theirs if the body is not `editable`.
    """
    board = blocks_of(normalized(body))
    merge = BlockMerge(_unguarded_blocks(base), _unguarded_blocks(typed), board)
    edits = merge.edits(editable=editable)
    return Merged(apply_edits(body, board, edits), "\n".join(lines_for_board(edits.left_over)))


def is_branch(origin: str, edited: str, typed: str) -> bool:
    r"""Tell whether `typed` has nothing of the edit from `origin` to `edited`, not even reworded.

    From "A" and its edit "A\n\nB", "A" and "Z" are branches. "A\n\nC" may be a rewording.
    """
    blocks = _unguarded_blocks(origin)
    theirs, ours = (changed_places(blocks, _unguarded_blocks(each)) for each in (edited, typed))
    is_gone = len(changed_blocks(edited, origin)) == len(
        changed_blocks(edited, f"{origin}\n\n{typed}")
    )
    return bool(theirs) and is_gone and theirs.isdisjoint(ours)


def _unguarded_blocks(description: str) -> Sequence[Block]:
    """Return a description's blocks, without guards and without the line that says it is cut."""
    return blocks_of(without_guards(_CUT_LINE.sub("", description)))
