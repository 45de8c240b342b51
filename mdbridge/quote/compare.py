"""Reduces Markdown to what it says, so that a formatter's rewrite is not taken for an edit.

`meaning` keeps symbols, structure and each character of code. `gist` also overlooks what a
formatter does to code. `wording` keeps only the words, and is far cheaper. Hidden lines store
digests of all three, so a change to any makes existing files look edited.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markdown_it.token import Token

from mdbridge.document.rows import LINK
from mdbridge.document.spelling import JOINER
from mdbridge.document.text import Verbatim, autolinked, inline_meaning, plain
from mdbridge.quote.blocks import PARSER_OPTIONS, PLAIN_PROSE, normalized

_PARSER = Verbatim("commonmark", PARSER_OPTIONS).enable("table").disable("reference")

_GUARDED_ADDRESS = re.compile(rf"(?::{JOINER}//|www{JOINER}\.)\S+")
_GUARDED_HEADING = re.compile(rf"(?m)^{JOINER}#{{1,6}} .*(?:\n(?![-*+>]\s|\d+[.)]\s|```)\S.*)+")
_GUARDED_BOX = re.compile(rf"{JOINER}\\(?=\[[ xX]\](?!\S))")
_MAY_HAVE_CODE = re.compile(r"`|~~~|    |\t")
_UNBREAKABLE = re.compile(rf"(?:\[?!?{LINK}|`[^`]*`|\S)+")
_NARROWEST_WRAP = 70

# The group `spelling` is what formatters add or change: a list's numbers, entities, and one of
# the two copies of an address that was made a link.
_WORD = re.compile(
    r"(?P<spelling>^[ \t>]*[0-9]{1,9}[.)](?=\s)|&#?\w+;|\]\((?:http://www\.|mailto:)[^)\s]*\)"
    r"|\[(?:https://|http://(?!www\.))[^\]\s]*\](?=\(http))"
    r"|(?P<number>[0-9]*\.[0-9]+)"
    rf"|[^\W_](?:[^\W_]|[{JOINER}\u0300-\u036f\u3099\u309a])*|[^\x00-\x7f\s{JOINER}]",
    re.MULTILINE,
)

# Prettier also formats code in these languages, and then changes these characters.
_FORMATTED_LANGUAGES = re.compile(
    r"[cm]?[jt]sx?|javascript|typescript|json[c5]?|ya?ml|s?css|less|html|vue|graphql|gql|md|markdown"
)
_FORMATTED_CHARACTERS = re.compile(r"""[\s;,'"()]|/(?=>)""")
_DECIMAL_OR_COLOUR = re.compile(r"[0-9]*\.[0-9]+|#[0-9A-Fa-f]{3,8}\b")

_BLOCK_SYMBOLS = {
    "heading_open": "#",
    "blockquote_open": ">",
    "hr": "---",
    "th_open": "|",
    "td_open": "|",
}

# markdownlint or Prettier may turn one spelling of a pair into the other. Both count as the second.
_RESPELLINGS = [
    (re.compile(r"<(www\.[^\s<>]+)>"), r"\1"),
    (re.compile(r"\(([^()\n]+)\)\\?\[([^\[\]\n]+?)\\?\]"), r"[\1](\2)"),
    (re.compile(r"\[X(?=\\?\])"), "[x"),
    (re.compile(r"(\[[^\]\n]+\]:\s+\S+)\s+'([^']*)'(?!\S)"), r'\1 "\2"'),
]
_SPACED_MARK = re.compile(r"\s*([*\[\]])\s*")


class Word(NamedTuple):
    """A word in lower case, with the offsets at which it stands in its text."""

    text: str
    start: int
    end: int


@lru_cache(maxsize=256)
def meaning(markdown: str) -> str:
    """Return the text's `gist` and its code as typed, so that any change inside code is an edit."""
    return "\0".join([gist(markdown), *_code_in(markdown)])


@lru_cache(maxsize=256)
def gist(markdown: str) -> str:
    """Return a form of the text that stays equal when a formatter rewrites it, or its code.

    It holds the words, symbols, structure and link targets. "* a" and "- a" both give "1- a".
    """
    text = unicodedata.normalize("NFC", without_guards(markdown))
    if PLAIN_PROSE.fullmatch(text):
        return plain(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    tokens = _tokens(autolinked(text))
    return plain(" ".join(map(_token_meaning, tokens, [None, *tokens])))


def words(markdown: str) -> list[Word]:
    """Return the words, numbers and emoji of a text, which no formatter changes.

    "**Use** Redis" gives `[Word("use", 2, 5), Word("redis", 8, 13)]`.
    """
    return [
        Word(_normal_number(found) if found["number"] else _normal_word(found[0]), *found.span())
        for found in _WORD.finditer(markdown)
        if not found["spelling"]
    ]


def wording(markdown: str) -> str:
    """Return a text's words in lower case, joined by spaces: "**Use** Redis" gives "use redis"."""
    return " ".join(word.text for word in words(markdown))


def without_guards(text: str) -> str:
    r"""Return the text without guards, and without what a formatter did because of them.

    To a formatter, guarded text is plain prose: it escapes addresses and wraps headings.
    With `¦` for a guard, "https:¦//a.b/c\_d" gives "https://a.b/c_d".
    """
    if JOINER not in text:
        return text
    text = _GUARDED_ADDRESS.sub(lambda found: re.sub(r"\\([\W_])", r"\1", found[0]), text)
    text = _GUARDED_BOX.sub("", text)
    return _GUARDED_HEADING.sub(_unwrapped_heading, text).replace(JOINER, "")


@lru_cache(maxsize=1)
def _tokens(text: str) -> Sequence[Token]:
    """Parse a text. `meaning` mostly asks for the same one twice in a row."""
    return _PARSER.parse(text)


def _code_in(markdown: str) -> Iterator[str]:
    """Yield the content of each code span and block, less the spaces at the ends of lines."""
    if not _MAY_HAVE_CODE.search(markdown):
        return
    text = unicodedata.normalize("NFC", normalized(without_guards(markdown)))
    for token in _tokens(text):
        yield from (each.content for each in token.children or () if each.type == "code_inline")
        if token.type in ("fence", "code_block"):
            code = "\n".join(map(str.rstrip, token.content.split("\n"))).strip("\n")
            # Outside a fence, a quote is read with no two blank lines together.
            yield code if token.type == "fence" else re.sub(r"\n{3,}", "\n\n", code)


def _unwrapped_heading(heading: re.Match[str]) -> str:
    """Join a guarded heading and the lines below it, if a formatter has wrapped it.

    If the second line's first word would have fitted on the first, the person typed it there.
    """
    first, second, *_ = heading[0].split("\n")
    word = _UNBREAKABLE.match(second)
    is_wrapped = word and len(first) + word.end() > _NARROWEST_WRAP
    return heading[0].replace("\n", " ") if is_wrapped else heading[0]


def _token_meaning(token: Token, previous: Token | None) -> str:
    """Return what one token of the parser adds to the `gist` of its text."""
    match token.type:
        case "inline":
            # markdownlint drops a heading's final punctuation, and spaces inside marks and links.
            text = inline_meaning(token.children or [])
            text = text.rstrip(".,;:!") if previous and previous.type == "heading_open" else text
            return _SPACED_MARK.sub(r"\1", text.replace("_", "*"))
        case "fence" | "code_block":
            return f"`{token.info.strip()} {' '.join(_code_meaning(token))}`"
        case "list_item_open":
            return f"{token.level}-"
    return _BLOCK_SYMBOLS.get(token.type, "")


def _code_meaning(token: Token) -> Iterator[str]:
    """Yield the content of a code block, less the characters that a formatter may change."""
    if _FORMATTED_LANGUAGES.fullmatch(token.info.strip().lower()):
        yield _FORMATTED_CHARACTERS.sub("", _DECIMAL_OR_COLOUR.sub(_normal_number, token.content))
    else:
        # markdownlint drops the prompts of commands that show no output.
        yield from (line.removeprefix("$ ") for line in token.content.split("\n"))


def _normal_number(found: re.Match[str]) -> str:
    """Return one spelling of a decimal or a hex colour: "0.50" gives ".5", and "#FFF" "#fff"."""
    return found[0].lower().strip("0") if "." in found[0] else found[0].lower()


def _normal_word(word: str) -> str:
    """Return a word in lower case, with composed accents and without guards."""
    return unicodedata.normalize("NFC", word.replace(JOINER, "")).casefold()
