"""Finds the `%%` and HTML comments that may be meant literally, as in "%%time, not %%capture".

Leaving one out could change what the person says, and sending it could publish what is private.
So it is left out of every reading, like a private span, and new words around it are held.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mdbridge.document import plain
from mdbridge.document.head import cut_head
from mdbridge.document.rows import ANSWER_LABEL, Kind, Row, Zone, join
from mdbridge.quote.compare import wording, words
from mdbridge.quote.entries import ENTRY_HEAD
from mdbridge.quote.lines import unmasked, with_hidden_masked
from mdbridge.quote.spans import MARGIN, Span, find_spans

_WORDS_CITED = 3
_WORD_START = re.compile(r"(?:^[ \t>]*|\s|-->)\Z")
_WORD_END = re.compile(r"[.,;:!?\u3002\uff0c]*(?!\S)")
_SENTENCE_START = re.compile(
    rf"(?:^{MARGIN}|[.!?\u3002\uff01\uff1f][)\"'*_]*|You:|(?i:{ANSWER_LABEL.pattern}))\s*\Z"
)
_TWO_LINES = re.compile(r".*(?:\n.*)?")
_NEXT_CHARACTER = re.compile(r"[^\S\n]*(?:(?P<on_line>\S)|\n[ \t>]*(?P<below>\S))?")

_ADVICE = "To send it as typed, put it in `backticks`. To keep it private, {}."
_PERCENT_SIGNS = "the %% in {} may be meant literally. " + _ADVICE.format(
    "type a space before the first %% and after the second"
)
_COMMENT = "the comment in {} may be meant literally. " + _ADVICE.format(
    "move it to the end of its line, after any full stop"
)
_UNCLOSED = "{} hides the rest of the title. " + _ADVICE.format("close it with {}")


class _Doubt(NamedTuple):
    """A span that may be meant literally, with the shared words on either side of it."""

    is_comment: bool
    before: str
    after: str

    @property
    def reason(self) -> str:
        """The text of its note, which shows where the span is and not what it holds."""
        span = "<!-- … -->" if self.is_comment else "%%…%%"
        start = re.search(rf"(?:\S+\s*){{0,{_WORDS_CITED}}}\Z", self.before[-60:])
        end = re.match(rf"(?:\s*\S+){{0,{_WORDS_CITED}}}", self.after[:60])
        place = plain(f"{start[0] if start else ''}{span}{end[0] if end else ''}")
        return (_COMMENT if self.is_comment else _PERCENT_SIGNS).format(f'"{place}"')

    def is_part_of(self, shared: str) -> bool:
        """Tell whether the words around the span are among these, which lack the span itself."""
        before = self.before.removesuffix(" ")
        found = words(before + self.after)
        earlier = [word.text for word in found if word.end <= len(before)][-1:]
        later = [word.text for word in found if word.end > len(before)]
        line_end = " ".join(later or earlier)
        lines = [f" {wording(line)}" for line in shared.split("\n")]
        if earlier and later and any(f" {earlier[0]} {later[0]} " in f"{e} " for e in lines):
            return True
        return any(line.endswith(f" {line_end}") for line in lines if line.strip() or not found)


def doubt_in(text: str, unsent: str | None = None) -> str | None:
    """Return why a text is held if a span in it may be meant literally, or else None.

    With `unsent`, which is the part of its shared words that is to be sent, only spans among
    those words count.
    """
    doubts = (each for each in _doubts(text) if unsent is None or each.is_part_of(unsent))
    return next((each.reason for each in doubts), None)


def doubt_in_title(rows: Sequence[Row]) -> str | None:
    """Return why the title in these rows is held, if a span in it may be meant literally."""
    cut = cut_head([row for row in rows if row.zone is Zone.TITLE])
    pieces = [piece for row in cut for piece in row]
    if unclosed := next((piece.text for piece in pieces if piece.kind is Kind.UNCLOSED), None):
        return _UNCLOSED.format(*(("%%", "%%") if unclosed.startswith("%%") else ("<!--", "-->")))
    lines = (join([e for e in row if e.kind in (Kind.TEXT, Kind.PRIVATE)]) for row in cut)
    # A title's comment is private even with the backslash that todolist-md may put before it.
    return doubt_in("\n".join(lines).replace("\\<!--", "<!--"))


def _doubts(text: str) -> Iterator[_Doubt]:
    """Yield the text's spans that may be meant literally, in order."""
    spans = find_spans(text)
    masked = with_hidden_masked(text, spans)
    for span in (each for each in spans if each.kind == "private"):
        is_comment = text.startswith("<", span.start)
        before = unmasked(masked[masked.rfind("\n", 0, span.start) + 1 : span.start])
        before = before[head.end() :] if (head := ENTRY_HEAD.match(before)) else before
        two_lines = _TWO_LINES.match(masked, span.end)
        after = unmasked(two_lines[0] if two_lines else "")
        if _is_mid_sentence(before, after) if is_comment else _is_mid_word(text, span):
            yield _Doubt(is_comment, before, after.partition("\n")[0])


def _is_mid_word(text: str, span: Span) -> bool:
    """Tell whether a `%%` pair opens elsewhere than at a word's start, or closes before its end."""
    line = text[text.rfind("\n", 0, span.start) + 1 : span.start]
    return not (_WORD_START.search(line) and _WORD_END.match(text, span.end))


def _is_mid_sentence(before: str, after: str) -> bool:
    """Tell whether a sentence runs on through a comment that stands between these words."""
    following = _NEXT_CHARACTER.match(after)
    on_line, below = following.groups("") if following else ("", "")
    if _SENTENCE_START.search(f"{plain(before)} "):
        return on_line.islower()
    return bool(on_line) or below.islower()
