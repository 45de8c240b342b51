"""Turns a ticket's body into its description, and an edited description back into a body."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mdbridge.quote.block_merge import BlockMerge
from mdbridge.quote.blocks import Block, blocks_of, normalized, spaced_blocks
from mdbridge.quote.body_edits import apply_edits, lines_for_board
from mdbridge.quote.compare import meaning, without_guards
from mdbridge.quote.guards import guard

_MOST_LINES = 60
_CUT = "The description goes on in the ticket."
_CUT_LINE = re.compile(rf"[*_]*{re.escape(_CUT)}[*_]*[ \t]*")
_NEEDS_PARSING = re.compile(r"#|```|~~~|==|--|\n\s*\n\s*\n|^\s|\s$")  # Most bodies are spared it.


class Merged(NamedTuple):
    """A ticket's body after the person's edit, and the part of the edit that it could not take."""

    body: str
    left_over: str
    """The person's blocks that could not go into the body, to be posted as a comment."""


def description_of(body: str) -> str:
    r"""Return a ticket's body as the file shows it: guarded, and cut after at most 60 lines.

    A last line says if it is cut. With `¦` for a guard, "# A\n- b" gives "¦# A\n\n- b".
    """
    source = normalized(body)
    if source.count("\n") < _MOST_LINES and not _NEEDS_PARSING.search(source):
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


def merge_description(
    base: str, typed: str, body: str, sent: Sequence[str] = (), *, editable: bool
) -> Merged:
    r"""Make in `body` the changes that led from the description `base` to `typed`.

    All other lines of the body keep their bytes: from "A\n\nB" to "A\n\nC", the body "Z\n\nB"
    becomes "Z\n\nC". Where the board has changed the same block, the person's is left over. So
    are all of theirs if the body is not `editable`.

    `sent` are earlier edits of that same base, which a view that has not reloaded still shows.
    One of them is replaced by its later wording, but never removed: `typed` may be the older.
    """
    board = blocks_of(normalized(body))
    earlier = [_unguarded_blocks(text) for text in sent]
    edits = BlockMerge(_unguarded_blocks(base), _unguarded_blocks(typed), board, earlier).edits(
        editable=editable
    )
    return Merged(apply_edits(body, board, edits), "\n".join(lines_for_board(edits.left_over)))


def _unguarded_blocks(description: str) -> Sequence[Block]:
    """Return a description's blocks, without guards and without the line that says it is cut."""
    return blocks_of(without_guards(_CUT_LINE.sub("", description)))
