"""Takes a formatter's escapes out of a text, and leaves the backslashes that the person typed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from mdbridge.document.text import Verbatim, blank_out
from mdbridge.quote.blocks import PARSER_OPTIONS
from mdbridge.quote.spans import find_spans

_MOST_GROUPS_TRIED = 50
_ENCODED_SPACE = "&#x20;"
_BOARDS_RENDERER = (
    Verbatim("commonmark", {**PARSER_OPTIONS, "html": True})
    .enable(["table", "strikethrough"])
    .disable("reference")
)

# Each group is a kind of escape, in the places where todolist-md or Prettier writes it.
_ESCAPE = re.compile(
    r"(?P<inner_underscore>(?<=[^\W_])\\_(?=[^\W_]))|(?P<underscore>\\_)|(?P<star>\\\*)"
    r"|(?P<tilde>\\~)|(?P<angle>\\<(?=[!/?A-Za-z]))|(?P<ampersand>\\&(?=[#A-Za-z]))"
    r"|(?<=[-*+.)] )\\\[[ xX]\](?!\S)"  # It would become a checkbox.
    r"|(?P<bracket>\\\[)|^[-*+> \t]*(?P<hash>\\#)|\\.",
    re.MULTILINE,
)
_PATH_OR_PATTERN = re.compile(
    r"\\[\w\\.+?^${}()/\]](?<!_)"  # No formatter writes this inside a word.
    r"|^\W*(?:[A-Za-z]:|\.\.?|~|%\w+%)\\|^['\"/(]*\^|\$['\"/).,]*$"
)


def without_formatters_escapes(markdown: str) -> str:
    r"""Return the text without those escapes of a formatter's that change nothing on the board.

    "cart\_store" gives "cart_store". "\*a\*", "C:\temp\_build" and "\d\*" stay as they are.
    """
    text = _with_spaces_decoded(markdown)
    if "\\" not in text or not (groups := _escape_groups(text)):
        return text
    shown = _BOARDS_RENDERER.render(text)
    if _BOARDS_RENDERER.render(bare := _without(text, list(chain(*groups)))) == shown:
        return bare
    needless: list[int] = []
    for group in groups[:_MOST_GROUPS_TRIED]:
        if _BOARDS_RENDERER.render(_without(text, needless + group)) == shown:
            needless += group
    return _without(text, needless)


def _with_spaces_decoded(text: str) -> str:
    """Decode the entity that todolist-md writes for a space, except in code."""
    if _ENCODED_SPACE in text:
        for found in reversed(list(re.finditer(_ENCODED_SPACE, _without_code(text)))):
            text = f"{text[: found.start()]} {text[found.end() :]}"
    return text


def _escape_groups(text: str) -> list[list[int]]:
    r"""Return the offsets of the backslashes that may be a formatter's, by paragraph and kind.

    A group stays or goes as a whole, since either backslash of "\*a\*" is needless by itself.
    """
    prose = _without_code(text)
    prose = blank_out(prose, _paths_and_patterns(prose))
    groups = defaultdict(list)
    for paragraph in re.finditer(r"(?:.+\n?)+", prose):
        for found in _ESCAPE.finditer(prose, *paragraph.span()):
            if kind := found.lastgroup:
                groups[paragraph.start(), kind].append(found.start(kind))
    return list(groups.values())


def _paths_and_patterns(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the words that look like a Windows path or a regular expression."""
    for word in re.finditer(r"\S+", text):
        is_link = "](" in word[0]  # In its target, a formatter escapes round brackets too.
        if "\\" in word[0] and not is_link and _PATH_OR_PATTERN.search(word[0]):
            yield word.span()


def _without_code(text: str) -> str:
    return blank_out(text, (span[1:] for span in find_spans(text) if span.kind == "code"))


def _without(text: str, offsets: Sequence[int]) -> str:
    dropped = set(offsets)
    return "".join(character for offset, character in enumerate(text) if offset not in dropped)
