"""Reads a title's Markdown as the characters that were typed. `spelling.title` is its inverse."""

import re
from html import unescape

from markdown_it.common.utils import unescapeAll

from mdbridge.document.rows import LINK
from mdbridge.document.text import CODE_SPAN, names_itself, plain, read_inline

# The backslashes that formatters add. Any other was typed, as in `\d+\.\d+` or `\\server`.
_ESCAPE = (
    r"\\(?:[_*\[\]<&#~`]|\\(?![^\W_])|!(?=\\?\[))|(?<!\S)\\[-+=>|]|(?<=\])\\\("
    r"|(?<=[0-9])\\[.)](?!\S)|(?<=[Ww])\\\.(?=[-.\w])|(?<=[ps])\\:(?=/)|(?<=[-+.\w])\\@(?=[-.\w])"
)
_SPELLING = re.compile(
    rf"(?P<escape>{_ESCAPE})|\\\\|{CODE_SPAN}|{LINK}|(?P<space>&#x20;)"
    r"|<(?P<address>(?i:https?://|www\.)[^\s<>]+|[-+.\w]+@[-\w]+(?:\.[-\w]+)+)>"
)
_LEFT_ALONE = re.compile(r"(\\.)|(?<!`)`[^`\s](?:[^`]*[^`\s])?`(?!`)|\[([^][`\\]+)\]\([^\s()<]+\)")
_BRACKETED_HOST = re.compile(r"<((?i:www)\.[^\s<>]+)>")  # As markdownlint writes it.
_MARKS = re.compile(r"[*_~]")
_EMPHASIS_MARKS = re.compile(r"(?<!\w)_+|_+(?!\w)")


def as_typed(markdown: str) -> str:
    r"""Return a line of Markdown less what formatters add: "*a* b\_c" gives "*a* b_c"."""
    return plain(_SPELLING.sub(_typed_form, markdown))


def survives_formatters(markdown: str) -> bool:
    """Whether a formatter's rewrite is at most `is_reformatted`. That of "`` a ``" is more."""
    prose = _LEFT_ALONE.sub(lambda found: found[1] or f"({found[2] or ''})", markdown)
    prose = _BRACKETED_HOST.sub(r"\1", prose)
    return _MARKS.sub("", in_one_spelling(as_typed(prose))) == _MARKS.sub("", read_inline(prose))


def is_reformatted(title: str, original: str) -> bool:
    """Whether a formatter may have made this title of the original, as "**a**" of "__a__"."""
    is_respelt = in_one_spelling(title) == in_one_spelling(original)
    return is_respelt and title.count("__") <= original.count("__")


def in_one_spelling(title: str) -> str:
    """Return a typed title in a form that a formatter's rewrite shares: "_a_" gives "*a*"."""
    starred = _EMPHASIS_MARKS.sub(lambda found: "*" * len(found[0]), title)
    return re.sub(r"&#?\w+;", lambda found: unescape(found[0]), starred).replace("~~", "~")


def _typed_form(found: re.Match[str]) -> str:
    if found["escape"]:
        return found["escape"][1:]
    if found["space"]:
        return " "
    if found["target"] is None:
        return found["address"] or found[0]
    label = _SPELLING.sub(_typed_form, found["label"])
    target = re.sub(r"\\[()&\\]", lambda escape: unescapeAll(escape[0]), found["target"])
    return label if names_itself(label, target) else f"[{label}]({target})"
