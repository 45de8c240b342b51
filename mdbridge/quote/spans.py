"""Finds the code, the markers and the private spans in a text."""

import re
from functools import lru_cache
from typing import NamedTuple

_BULLET = r"(?:[-*+]|[0-9]{1,9}[.)])"
MARGIN = rf"[ \t>]*+(?:{_BULLET}[ \t][ \t>]*+)*+"
"""A pattern for the indentation, `>` and bullets that stand before a line's text."""

_FENCED_CODE = (
    rf"^(?P<quotes>(?:[ \t]*>)*+)[ \t]*+(?P<bullets>(?:{_BULLET}[ \t][ \t>]*+)++)?"
    r"(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)[^\n]*(?:\n[^\n]*)*?"
    r"\n(?P=quotes)(?(bullets)[ \t>]*|[ \t]*)(?P=fence)[`~]*[ \t]*$"
)
_INLINE_CODE = r"(?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"
_SPAN = re.compile(
    r"(?:(?=[`\\<%])|^)(?:"  # Where one can start, which spares trying each kind everywhere.
    rf"(?P<code>{_FENCED_CODE}|{_INLINE_CODE})"
    r"|\\[<`]"  # An escaped character opens nothing.
    r"|(?P<marker><!--\s*(?i:bot):(?:(?!<!--).)*?-->)"
    r"|(?P<private><!--(?:(?!<!--).)*?-->|%%.*?%%)"
    rf"|(?P<unclosed><!--|%%|^{MARGIN}(?:`{{3,}}+(?=[^`\n]*$)|~{{3,}})))",
    re.DOTALL | re.MULTILINE,
)
_MAY_HAVE_SPANS = re.compile(r"[`%<]|~~~")


class Span(NamedTuple):
    """A stretch of a text that is not ordinary prose, with its offsets in characters."""

    kind: str
    """`code`, `marker`, `private`, or `unclosed` for a fence, `<!--` or `%%` that never ends."""
    start: int
    end: int


@lru_cache(maxsize=8)  # A text is guarded, checked and then read as a quote.
def find_spans(text: str) -> tuple[Span, ...]:
    """Return the code, markers, private spans and unclosed openers of a text, in order.

    `%%…%%` and HTML comments are private, except in code, where they are displayed.
    "a %%b%%" gives `(Span("private", 2, 7),)`.
    """
    if not _MAY_HAVE_SPANS.search(text):
        return ()
    return tuple(Span(e.lastgroup, *e.span()) for e in _SPAN.finditer(text) if e.lastgroup)
