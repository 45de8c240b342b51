"""Turns an agent's Markdown into quoted text that can neither pose as ours nor act on a forge."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from mdbridge.document import plain

_BLOCK_PARSER = MarkdownIt("commonmark", {"html": False}).disable(["reference", "inline"])

_CLOSING_WORD = (
    r"\b(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|complet(?:e[sd]?|ing)"
    r"|implement(?:s|ed|ing)?)(?=:?\s*(?:[\w./-]*#\d|[A-Za-z]\w*-\d|https?://))"
)
"""One that would close the ticket which follows it, once the pull request is merged."""
_PIECE = re.compile(
    rf"""(?P<code>(?<!`)`[^`]+`(?!`))
      | (?P<harmless>(?<=[ ])\*+)  # After a space, stars cannot end an emphasis.
      | (?P<active>{_CLOSING_WORD.replace("#", "[#]")}
          | (?<![^\W_])@[\w/-]+ | (?:[A-Za-z]+://|www\.)[^\s`]*[^\s`.,;:)])
      | [\\`*\[\]<~$] | &(?=\#?\w+;) | (?<![^\W_])_ | _(?![^\W_])""",
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(?=[#>+-])|^\d+(?=[.)](?: |$))")


def as_text(line: str) -> str:
    r"""Return one line of Markdown that shows these words as they are. Code spans stay.

    "**Fixes #7**, @ann" gives "\*\*`Fixes` #7\*\*, `@ann`".
    """
    return _BLOCK_START.sub(r"\g<0>\\", _PIECE.sub(_made_inert, plain(line)))


def copyable(command: str) -> str:
    """Return a command as a code span if it would otherwise be escaped, and so fail when pasted."""
    needs_span = "`" not in command and "\\" in as_text(command)
    return f"`{plain(command)}`" if needs_span else command


def paragraphs_of(markdown: str) -> Iterator[str]:
    """Yield each paragraph, heading, list item and line of code as `as_text` gives it."""
    bullet = ""
    for token in _BLOCK_PARSER.parse(markdown):
        if token.type == "list_item_open":
            bullet = f"{token.info}{token.markup} "
        elif token.type == "inline":
            yield bullet + as_text(token.content)
            bullet = ""
        elif token.type in ("fence", "code_block"):
            lines = filter(None, map(plain, token.content.splitlines()))
            yield from (as_text(line if "`" in line else f"`{line}`") for line in lines)


def quoted(paragraphs: Iterable[str]) -> str:
    """Return paragraphs of one line each as a block quote."""
    return "\n>\n".join(f"> {paragraph}" for paragraph in paragraphs)


def _made_inert(piece: re.Match[str]) -> str:
    if piece["harmless"]:
        return piece[0]
    if not piece["code"]:
        return f"`{piece[0]}`" if piece["active"] else f"\\{piece[0]}"
    # A squash may copy the text into a commit message, in which backticks mean nothing.
    is_closing = re.search(_CLOSING_WORD, piece[0])
    return _PIECE.sub(_made_inert, piece[0][1:-1]) if is_closing else piece[0]
