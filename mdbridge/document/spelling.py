"""How a bot writes text so that it stays text.

todolist-md matches its own patterns after dropping backslashes, so those are broken with an
invisible word joiner. Markdown's syntax is escaped with backslashes, which formatters keep.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import quote

from mdbridge.document.additions import FIELD_SIGN, LABELLED
from mdbridge.document.text import flatten, plain, shorten

BOT_LOG = "Bot Log"
JOINER = "\u2060"
# Ends a long question, so that whatever a person types after it is known to be theirs.
QUESTION_END = JOINER * 2
CALLOUT_LENGTH = 80
DIVIDER = "<!-- -->"  # Markdown's way to end a list item and show nothing.
# Keeps what stood under a task before a question out of its answer.
END_OF_ANSWER = "<!-- bot: end of answer -->"

_ENTITY = r"&(?=#?\w+;)"
_PATTERN_START = re.compile(r"answer(?=[\s*_]*[:\uff1a])|--(?=!?>)|<(?=!)", re.IGNORECASE)
_TITLE_PATTERN_START = re.compile(
    rf"#(?=\w)|(?<!\S)\\?[#^](?=\S)|(?:due|start)(?=:\d)|after(?=: ?\S*\d)"
    rf"|@(?=done\(|\\?[{{\[])|%(?=%)|:(?=:)|{FIELD_SIGN}",
    re.IGNORECASE,
)
_PRIVATE_START = re.compile(r"%(?=%)")
_HTML_START = re.compile(r"<(?=[A-Za-z/?])")
_ADDRESS_START = re.compile(r":(?=//)|www(?=\.)|@", re.IGNORECASE)
_ACTIVE_WORD_START = re.compile(rf"{_ADDRESS_START.pattern}|confirm(?=-)", re.IGNORECASE)
_INLINE_SYNTAX = re.compile(
    rf"[`\[]|\\(?![^\W_])|^\*(?=.)|(?<=.)\*|(?<![^\W_])_|_(?![^\W_])|<(?=[^{JOINER}])|{_ENTITY}"
)
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+*>#=]))")


def title(text: str, label: str | None = None, url: str | None = None) -> str:
    r"""Return literal text as a title's Markdown, after any ticket id: "a [b" gives "a \[b"."""
    words = _escape(_join_after(_TITLE_PATTERN_START, _defuse(text)))
    if label:
        return f"{link(label, url)} {words}".rstrip()
    labelled = LABELLED.match(words)
    return JOINER + words if labelled and labelled["front"] else words


def title_with_markup(markdown: str) -> str:
    """Return a title that keeps its Markdown, in which nothing is a tag, a date or HTML."""
    return _join_after(_TITLE_PATTERN_START, _for_marker_line(markdown))


def cited_title(text: str) -> str:
    """Return a title between “ and ”, in which nothing is a tag, a link or a go-ahead."""
    words = title(re.sub("[“”]", '"', text))
    return f"“{_join_after(_ACTIVE_WORD_START, words)}”"


def link(label: str, url: str | None) -> str:
    """Return a ticket's id as Markdown: "[T-1](url)", or "T-1" with no url."""
    if not url:
        return title(label)
    target = re.sub(r"[\s<>`]|%(?=%)", lambda found: quote(found[0]), plain(url))
    target = re.sub(rf"[()\\]|{_ENTITY}", r"\\\g<0>", target)
    return "[{}]({})".format(title(label).replace("]", r"\]"), target)


def paragraph(text: str) -> str:
    """Return literal text as one line of Markdown that starts no list, heading or quote."""
    return _BLOCK_START.sub(r"\g<0>\\", _escape(_defuse(text)))


def marker(text: str) -> str:
    """Return the text as a marker: "suggested" gives "<!-- bot: suggested -->"."""
    return f"<!-- bot: {_for_marker_line(text)} -->"


def question(text: str) -> str:
    """Return a question's line: its marker, and then all its text if that is too long for one."""
    whole = flatten(text)
    start = shorten(whole, CALLOUT_LENGTH)
    callout = marker(f"question: {start}")
    line = callout if start == whole else f"{callout} {_for_marker_line(whole)}{QUESTION_END}"
    return _join_after(_PRIVATE_START, line)


def suggestion(text: str) -> str:
    """Return a suggestion's line: "a" gives "<!-- bot: suggested --> a"."""
    return f"{marker('suggested')} {_join_after(_PRIVATE_START, _for_marker_line(text))}".rstrip()


def note(bot: str, text: str) -> str:
    """Return a note's marker, such as "<!-- bot: note: Held. (via clawban) -->"."""
    # The signature also keeps a note from ending in "?", which would get an Answer button.
    return marker(f"note: {flatten(text)} (via {bot})")


def hidden(bot: str, fields: Mapping[str, str]) -> str:
    """Return a hidden line, such as "<!-- bot: clawban v=2 -->"."""
    pairs = (f"{quote(key)}={quote(value, safe=':/#@,+=')}" for key, value in fields.items())
    return f"<!-- bot: {' '.join([bot, *pairs])} -->"


def tombstone(fate: str, *, logged: bool) -> str:
    """Return the marker text for a question that is over, such as "Cleared question (answered)"."""
    return f"{'Archived: moved to Bot Log' if logged else 'Cleared question'} ({fate})"


def log_entry(moment: datetime, title: str, question: str | None, answer: str) -> str:
    """Return a Bot Log entry, such as "2027-01-15T09:00Z Title | Q: Which? | A: This"."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ} {_log_subject(title, question)} {answer}"


def is_log_entry_for(entry: str, title: str, question: str) -> bool:
    """Whether a Bot Log entry is about this question, under a task with this title."""
    return entry.partition(" ")[2].startswith(plain(_log_subject(title, question)))


def _log_subject(title: str, question: str | None) -> str:
    return f"{title} | Q: {question or '(none)'} | A:"


def _join_after(pattern: re.Pattern[str], text: str) -> str:
    """Put a word joiner after each match, so that nothing reads it as syntax."""
    return pattern.sub(lambda found: found[0] + JOINER, text)


def _defuse(text: str) -> str:
    """Return the text as one line in which no `Answer:`, `<!--` or `-->` takes effect."""
    return _join_after(_PATTERN_START, plain(text))


def _for_marker_line(text: str) -> str:
    """Return text made safe for a marker's line, which is HTML and so knows no backslash."""
    return _join_after(_HTML_START, _defuse(text))


def _escape(text: str) -> str:
    """Return the text with backslashes before Markdown's inline syntax."""
    strikes = text.count("~") > 1
    if not strikes and not _INLINE_SYNTAX.search(text):
        return text
    return " ".join(_escape_word(word, strikes=strikes) for word in text.split(" "))


def _escape_word(word: str, *, strikes: bool) -> str:
    if not _INLINE_SYNTAX.search(word) and not (strikes and "~" in word):
        return word
    # A backslash in a bare address would become part of it, so it must not be seen as one.
    escaped = _INLINE_SYNTAX.sub(r"\\\g<0>", _join_after(_ADDRESS_START, word))
    return escaped.replace("~", r"\~") if strikes else escaped
