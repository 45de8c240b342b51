"""Cuts Markdown into its top-level blocks."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from mdbridge.document.blocks import MAX_NESTING
from mdbridge.document.text import printable

# HTML is guarded in the file, so it counts as text both there and on the board.
PARSER_OPTIONS = {"html": False, "maxNesting": MAX_NESTING + 2}
BLOCK_PARSER = (
    MarkdownIt("commonmark", PARSER_OPTIONS).enable("table").disable(["reference", "inline"])
)
PLAIN_PROSE = re.compile(r"[^\W\d_](?:[^\W_]|[ ,.;?!'\"()])*")
"""One line with no Markdown in it, which needs no parser."""

_COMMENT = re.compile(r"\s*<!--(?:(?!-->).)*-->\s*", re.DOTALL)


class Block(NamedTuple):
    """A top-level block of Markdown, or an item of a top-level list, with its range of lines."""

    start: int
    end: int
    text: str
    kind: str
    """The type of its first token in markdown-it, such as `paragraph_open` or `fence`."""
    bullet: str
    """For a list item, `-`, `*` or `+`, or the `.` or `)` after its number. Otherwise empty."""


def normalized(markdown: str) -> str:
    r"""Return the text with regular line ends and spaces, and nothing unprintable.

    Its lines are then those that Markdown sees. "a\r\n\tb" gives "a\n    b".
    """
    text = printable(markdown.replace("\r\n", "\n").replace("\r", "\n")).replace("\xa0", " ")
    if "\t" not in text:
        return text
    return re.sub(r"(?m)^[ \t>]*\t", lambda found: found[0].expandtabs(4), text)


@lru_cache(maxsize=256)
def blocks_of(markdown: str) -> tuple[Block, ...]:
    r"""Return the blocks of a text, each without the blank lines after it.

    "a\n\n- b\n- c" has the blocks "a", "- b" and "- c".
    """
    if PLAIN_PROSE.fullmatch(markdown):
        return (Block(0, 1, markdown, "paragraph_open", ""),)
    lines = markdown.split("\n")
    found = []
    for token in BLOCK_PARSER.parse(markdown):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.level == 0 and "_list_" not in token.type)):
            start, end = token.map
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            text = "\n".join(lines[start:end])
            found.append(Block(start, end, text, token.type, token.markup * is_item))
    return tuple(found)


def spaced_blocks(markdown: str) -> Iterator[list[str]]:
    r"""Yield the lines of each block, after the blank line that markdownlint would put before it.

    A block that is only an HTML comment is left out, since it is invisible on the board too.
    "a\n- b\n- c" gives `["a"]`, `["", "- b"]` and `["- c"]`.
    """
    previous = None
    for block in blocks_of(markdown):
        if _COMMENT.fullmatch(block.text):
            continue
        lines = _lines_to_show(block)
        yield lines if not previous or _is_tight_item(block, previous) else ["", *lines]
        previous = block


def _lines_to_show(block: Block) -> list[str]:
    """Return a block's lines, with an underlined heading respelt as one line that starts with `#`.

    A formatter that wraps lines would undo the underline.
    """
    lines = block.text.split("\n")
    if block.kind == "heading_open" and len(lines) > 1:
        return [" ".join(["#" if "=" in lines[-1] else "##", *map(str.strip, lines[:-1])])]
    return lines


def _is_tight_item(block: Block, previous: Block) -> bool:
    """Return whether two blocks are items of one list, with no blank line between them."""
    return bool(block.bullet) and (previous.bullet, previous.end) == (block.bullet, block.start)
