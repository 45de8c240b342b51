"""Puts guards into text on its way to the file, and takes them out on its way to the board.

A guard is an invisible word joiner, U+2060. It keeps a ticket's text from being read as anything
else, by the app or by this package. The examples here show it as `¦`.
"""

import html
import re
from itertools import zip_longest

from mdbridge.document.blocks import indent_under
from mdbridge.document.rows import ANSWER_LABEL
from mdbridge.document.spelling import JOINER
from mdbridge.document.text import plain
from mdbridge.quote.blocks import BLOCK_PARSER, normalized
from mdbridge.quote.compare import without_guards
from mdbridge.quote.escapes import without_formatters_escapes
from mdbridge.quote.spans import MARGIN, find_spans

_DEEPEST_NESTING = 20

# What starts a part of a quote: a label, a suggestion, a note, or the head of an entry.
_PART_START = (
    r"[*_]*(?:You|Suggestion|Not sent):|(?:\*\*|__).*[0-9]{4}-[0-9]{2}-[0-9]{2}"
    rf"|(?i:{ANSWER_LABEL.pattern})"
)
_HEADING_BOX_OR_DEFINITION = r"#{1,6}(?:\s|$)|\\?\[.{0,2}\](?:\s|$)|\[[^\]\n]+\]:"
_LINE_START = rf"^{MARGIN}[^\S\n]*+(?:[-*+][^\S\n]++)?"

# Each of these matches up to the place where a guard goes.
_BEFORE_PART = re.compile(rf"{_LINE_START}(?={_PART_START})", re.MULTILINE)
_BEFORE_SYNTAX = re.compile(
    rf"{_LINE_START}(?={_HEADING_BOX_OR_DEFINITION}|{_PART_START})", re.MULTILINE
)
_BEFORE_UNDERLINE = re.compile(r"[^\s>] *\n[ \t>]*+(?=(?:=+|--+) *$)", re.MULTILINE)
# A second guard tells the board's own backslash from one that the app adds after the first.
_ESCAPED_BOX_START = re.compile(rf"{JOINER}\\\[(?=[ xX]\])")
_INLINE_START = re.compile(r"%(?=%)|--(?=>)|<(?=[!?]|/?[A-Za-z][\w-]*(?:[\s/>]|$))")
_ADDRESS_START = re.compile(r":(?=//)|www(?=\.)|@")
_MARKER_START = re.compile(r"<(?=!--\s*(?i:bot):)")
# The app cuts such a line out of the text, even out of code, and shows it as a bot's question.
_CALLOUT_WORD = re.compile(
    r"(?im)^[ \t>]*+(?:\*\*)?"
    r"(?:question|suggestion|follow-up|clarification|comment|reminder|q)(?=:)"
)
_ANSWER_WORD = re.compile(r"(?i)answer(?=[\s*_]*[:\uff1a])")

# Once guarded these are text, in which the app and markdownlint would make links of addresses.
_TAG_OR_DEFINITION = re.compile(r"<[A-Za-z][\w-]*\s[^<>]*>|\[[^\]\n]+\]:\s+\S+")
_BOX = re.compile(r"\[[ xX]\]\s")
_MAY_HAVE_ROW = re.compile(r"[#\[=]|--")
_ENTITY = re.compile(r"&#?\w+;")


def guard(markdown: str) -> str:
    """Return a ticket's text with a guard in all that would act as syntax of the todo file.

    Lists, code and tables stay as they are. "- [ ] Logo" gives "- ¦[ ] Logo". A text that guards
    cannot make safe is put into a code block.
    """
    text = _with_fences_closed(normalized(markdown))
    guarded = _guard_around_code(text)
    if _is_too_deep(guarded) or any(span.kind != "code" for span in find_spans(guarded)):
        guarded = _as_code_block(text)
    return _guard_after(_CALLOUT_WORD, guarded)


def lacks_guards(text: str) -> bool:
    """Tell whether the app would make a row or a question of some line of a description."""
    if _CALLOUT_WORD.search(text):
        return True
    if not _MAY_HAVE_ROW.search(text):
        return False
    tokens = BLOCK_PARSER.parse(text)
    return any(
        token.type == "heading_open" or (token.type == "list_item_open" and _BOX.match(own.content))
        for token, own in zip(tokens, tokens[2:], strict=False)
    )


def guard_line(text: str) -> str:
    r"""Return the text as one guarded line, fit to stand inside a marker or after it.

    On such a line the app reads `Answer:` anywhere. "The\nanswer: no" gives "The answer¦: no".
    """
    return _guard_after(_ANSWER_WORD, _guard_after(_INLINE_START, _decode_entities(plain(text))))


def guard_own_text(text: str) -> str:
    """Return the person's own text with only the guards that keep it within a description.

    Headings, checkboxes and private spans stay as they are. "You: a" gives "¦You: a".
    """
    text = _with_fences_closed(text)
    for span in reversed([span for span in find_spans(text) if span.kind == "unclosed"]):
        text = text[: span.end - 1] + JOINER + text[span.end - 1 :]
    return _guard_after(_BEFORE_PART, text)


def unguard(text: str) -> str:
    r"""Return text from the file as the board should get it: no guards, and no needless escapes.

    Formatters add backslashes where none is needed. "¦# cart\_store" gives "# cart_store".
    """
    return without_formatters_escapes(without_guards(text))


def _guard_around_code(text: str) -> str:
    """Guard all syntax in the prose of a text, and the markers in its code."""
    code = [span for span in find_spans(text) if span.kind == "code"]
    parts = [_guard_prose(text[: code[0].start] if code else text)]
    for span, following in zip_longest(code, code[1:]):
        parts.append(_guard_after(_MARKER_START, text[span.start : span.end]))
        # The backtick keeps what follows a code span from passing for the start of a line.
        parts.append(_guard_prose("`" + text[span.end : following and following.start])[1:])
    return "".join(parts)


def _guard_prose(text: str) -> str:
    """Guard the HTML, `%%`, headings, checkboxes and labels in a text that holds no code."""
    text = _decode_entities(text)
    text = _TAG_OR_DEFINITION.sub(lambda found: _guard_after(_ADDRESS_START, found[0]), text)
    for pattern in (_INLINE_START, _BEFORE_SYNTAX, _ESCAPED_BOX_START):
        text = _guard_after(pattern, text)
    return _guard_after(_BEFORE_UNDERLINE, text) if "=" in text or "--" in text else text


def _guard_after(pattern: re.Pattern[str], text: str) -> str:
    """Insert a guard after each match of the pattern."""
    return pattern.sub(lambda found: found[0] + JOINER, text)


def _as_code_block(text: str) -> str:
    """Wrap a text in a fence that is longer than any run of backticks in it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{_guard_after(_MARKER_START, text)}\n{fence}"


def _decode_entities(text: str) -> str:
    """Decode the HTML entities that stand for visible text: "&#65;&lt;" gives "A&lt;".

    The app would decode them, and so make new words. Those for syntax make none.
    """

    def decode(entity: re.Match[str]) -> str:
        character = html.unescape(entity[0])
        is_syntax = character.isascii() and not character.isalnum()
        return character if plain(character) and not is_syntax else entity[0]

    return _ENTITY.sub(decode, text)


def _with_fences_closed(text: str) -> str:
    """Add the closing fence to each code block that lacks one."""
    if "```" not in text and "~~~" not in text:
        return text
    lines = text.split("\n")
    for token in reversed(BLOCK_PARSER.parse(f"{text}\n")):
        if token.type == "fence" and token.map:
            start, end = token.map
            if token.content.count("\n") == end - start - 1:
                margin = indent_under(lines[start].partition(token.markup)[0])
                lines.insert(end, margin + token.markup)
    return "\n".join(lines)


def _is_too_deep(text: str) -> bool:
    """Return whether the text nests lists and quotes more deeply than one ticket may.

    The file has a limit on nesting, which one ticket must not use up.
    """
    if not re.search(rf"(?m)^[\s>*+\d.)-]{{{_DEEPEST_NESTING}}}", text):
        return False
    return any(token.level > _DEEPEST_NESTING for token in BLOCK_PARSER.parse(text))
