"""Turns Markdown into plain text, and into forms that compare equal after a formatter's rewrite."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mdbridge.document.blocks import MAX_NESTING

SUMMARY_LENGTH = 160
ELLIPSIS = "…"
CODE_SPAN = r"(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"

UNPRINTABLE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # Terminal control sequences.
    r"|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"  # Terminal titles and links.
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff]"
)
_INLINE_SYNTAX = re.compile(r"[\\`*\[<&]|(?<![^\W_])_|_(?![^\W_])")
_BARE_URL = re.compile(
    rf"{CODE_SPAN}|(?<![<\[\w])(?<!\]\()(?P<url>https?://[^\s<>`\]]*[^\s<>`\]?!.,:;*_~)'\"\\])"
)
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>", re.DOTALL)
_SYMBOLS = {
    "em_open": "*",
    "em_close": "*",
    "strong_open": "**",
    "strong_close": "**",
    "list_item_open": "-",
    "heading_open": "#",
    "blockquote_open": ">",
    "hr": "---",
    "th_open": "|",
    "td_open": "|",
}


class Verbatim(MarkdownIt):
    """A parser that leaves link targets as they were typed. Nothing it parses is rendered."""

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True


_PARSER = (
    Verbatim("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table").disable("reference")
)


def printable(text: str) -> str:
    """Return the text without control characters and the like. White space stays."""
    return text if text.replace("\n", "").isprintable() else UNPRINTABLE.sub("", text)


def plain(text: str) -> str:
    r"""Return the text as one line, with nothing unprintable: " a\n b" gives "a b"."""
    return " ".join(printable(text).split())


def flatten(markdown: str) -> str:
    """Return a question, suggestion or note as the file holds it: one line, with its Markdown."""
    return plain(markdown)


def summarise(markdown: str) -> str:
    """Return the first paragraph that has words, or else the first heading, as one short line."""
    if "\n" not in markdown and markdown[:1].isalpha() and not _INLINE_SYNTAX.search(markdown):
        return shorten(plain(markdown), SUMMARY_LENGTH)
    heading = ""
    tokens = _PARSER.parse(markdown)
    for index, token in enumerate(tokens):
        if token.type == "html_block":
            words = plain(_HTML.sub(" ", token.content))
        else:
            words = plain("".join(_words(token, html=False)))
        if words and (token.type == "html_block" or tokens[index - 1].type != "heading_open"):
            return shorten(words, SUMMARY_LENGTH)
        heading = heading or words
    return shorten(heading, SUMMARY_LENGTH)


def shorten(line: str, length: int) -> str:
    """Cut a line to at most `length` characters, at a word if possible, and end it with "…"."""
    if len(line) <= length:
        return line
    start = line[: length - 1]
    at_word = start.rpartition(" ")[0]
    return (at_word if len(at_word) > length // 2 else start.rstrip()) + ELLIPSIS


def blank_out(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return the text with spaces in the place of the spans, which come in order."""
    parts = []
    position = 0
    for start, end in spans:
        parts += [text[position:start], " " * (end - start)]
        position = end
    return "".join(parts) + text[position:]


def read_inline(markdown: str) -> str:
    """Return the plain text of one line of Markdown: "*a* [b](u)" gives "a b"."""
    if _INLINE_SYNTAX.search(markdown):
        markdown = "".join(_words(_PARSER.parseInline(markdown)[0], html=True))
    return plain(markdown)


def is_unformatted(markdown: str) -> bool:
    """Whether `read_inline` tells all there is to this line: no link, code or emphasis."""
    return not _INLINE_SYNTAX.search(markdown) or fingerprint(markdown) == read_inline(markdown)


def fingerprint(markdown: str) -> str:
    """Return the words, symbols and link targets in one spelling: "_a_" and "*a*" give "*a*".

    The text is read as the rest of a line that has begun, as it is after `Answer:`.
    """
    return plain(" ".join(map(_meaning, _PARSER.parse(f"\u2060 {autolinked(markdown)}"))))


def autolinked(markdown: str) -> str:
    """Put each bare URL in angle brackets, as formatters do, so "_" and "*" are no emphasis."""
    return _BARE_URL.sub(lambda found: f"<{found[0]}>" if found["url"] else found[0], markdown)


def names_itself(label: str, url: str) -> bool:
    """Whether a link is only a formatter's spelling of a bare address."""
    return url in (label, f"http://{label}", f"mailto:{label}")


def _words(token: Token, *, html: bool) -> Iterator[str]:
    for child in token.children or ():
        if child.type in ("softbreak", "hardbreak"):
            yield " "
        elif child.children:
            yield from _words(child, html=html)
        elif html or child.type != "html_inline":
            yield child.content


def _meaning(token: Token) -> str:
    """Return one token in the spelling that `fingerprint` uses."""
    match token.type:
        case "inline":
            return inline_meaning(token.children or [])
        case "image":
            return f"![{inline_meaning(token.children or [])}]({token.attrs['src']})"
        case "code_inline" | "code_block" | "fence":
            return f"`{token.info} {token.content}`"
        case "ordered_list_open":
            return f"{token.attrs.get('start', 1)}."
        case "softbreak" | "hardbreak":
            return " "
    return _SYMBOLS.get(token.type, token.content)


def inline_meaning(tokens: list[Token]) -> str:
    """Return inline tokens in the spelling that `fingerprint` uses."""
    parts: list[str] = []
    opened: list[tuple[int, str]] = []
    for token in tokens:
        if token.type == "link_open":
            opened.append((len(parts), str(token.attrs["href"])))
        elif token.type == "link_close":
            start, url = opened.pop()
            label = "".join(parts[start:])
            parts[start:] = [label if names_itself(label, url) else f"[{label}]({url})"]
        else:
            parts.append(_meaning(token))
    return "".join(parts)
