"""A task's own lines, each cut into pieces that join up to exactly what was typed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from operator import itemgetter

from mdbridge.document.additions import DONE
from mdbridge.document.spelling import QUESTION_END
from mdbridge.document.text import CODE_SPAN, ELLIPSIS, plain

MARKER_START = r"<!--\s*(?i:bot):"
ANSWER_LABEL = re.compile(
    r"(?<![A-Za-z0-9`])(?:(?P<style>\*{1,3}|_{1,3})answer"
    r"(?:(?P=style)\s?[:\uff1a]|\s?[:\uff1a](?P=style))"
    r"|(?P<unclosed>[*_]{0,3})answer\s?[:\uff1a])",
    re.IGNORECASE,
)
LINK = r"\[(?P<label>(?:\\.|[^\[\]\\])*+)\]\((?P<target>(?:\\.|[^()\\]|\([^()]*\))*+)\)"
QUESTION_START = re.compile(rf"{MARKER_START}\s*(?i:question)\s*(?::|-->)")

_MARKER = re.compile(rf"{CODE_SPAN}|(?P<marker>{MARKER_START}.*?(?:-->|\Z))", re.DOTALL)
_CALLOUT = re.compile(rf"{MARKER_START}\s*\w+\s*(?::(?P<text>.*))?-->", re.DOTALL)
_SIGNS_OF_KEYWORDS = {"DONE": "x", "CANCELED": "-", "CANCELLED": "-"}
_QUOTING = re.compile(r"[\s>]*")
_FINAL_DONE = re.compile(rf"{DONE}\s*\Z")
PUNCTUATION = r"!-,.:-@\[-^`{-~\u2010-\u2027\u2060\u3001-\u3003\uff01-\uff0f\uff1a-\uff1f"
_TITLE_PART = re.compile(
    rf"(?P<TAG>(?<!\S)\\?#(?=\w|\\_)(?:\\_|[^\s{PUNCTUATION}])+)"
    rf"|(?P<DUE>(?<!\S)due:[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?!\w))|(?P<DONE>{DONE})"
    rf"|\\.|{CODE_SPAN}|{LINK}"
)


class Zone(Enum):
    """The part of a task that a row is in: the title, a quote under it, or anywhere else."""

    TITLE = auto()
    QUOTE = auto()
    BODY = auto()


class Kind(Enum):
    """What a piece of a row is."""

    TEXT = auto()
    SPACE = auto()
    MARKER = auto()
    CAPTION = auto()  # A marker's own words, after its "-->".
    ANSWER = auto()
    TAG = auto()
    DUE = auto()
    DONE = auto()
    PRIVATE = auto()  # Told from text only by `cut_head` and `mdbridge.private`.
    # Only `cut_head` tells the rest from text.
    LABEL = auto()  # A ticket's id.
    ORNAMENT = auto()  # Emoji before the id, or either end of a strike-through.
    AFTER = auto()
    FIELD = auto()
    ANCHOR = auto()
    UNCLOSED = auto()  # Private, and so is whatever is put after it.


Span = tuple[int, int, Kind]


@dataclass(slots=True, eq=False)
class Piece:
    """A stretch of a row that is of one kind, such as a tag or a marker.

    It is never changed once made: an edit swaps it for another, and finds it by identity.
    """

    kind: Kind
    lead: str  # The white space before it, which goes when it goes.
    text: str

    @property
    def is_bots(self) -> bool:
        """Whether a bot wrote it: a marker, or a marker's caption."""
        return self.kind in (Kind.MARKER, Kind.CAPTION)


@dataclass(slots=True, eq=False)
class Row:
    """One line of a task, or all the lines of one comment. One yet to be written has no lines."""

    line: int
    end: int
    zone: Zone
    prefix: str  # Indentation and ">", or all up to the end of the checkbox.
    pieces: list[Piece]
    is_code: bool = False
    is_stray: bool = False  # Part of an answer that is not indented enough to be in its task.

    @property
    def content(self) -> str:
        return join(self.pieces)

    @property
    def is_blank(self) -> bool:
        return all(piece.kind is Kind.SPACE for piece in self.pieces)

    def has(self, kind: Kind) -> bool:
        return any(piece.kind is kind for piece in self.pieces)


def join(pieces: list[Piece]) -> str:
    """Return the pieces' text, exactly as it was typed."""
    return "".join([piece.lead + piece.text for piece in pieces])


def within(spans: list[Span], start: int, length: int) -> list[Span]:
    """Return the parts of the spans that lie in a stretch of their text, counted from its start."""
    first = bisect_right(spans, start, key=itemgetter(1))
    last = bisect_left(spans, start + length, key=itemgetter(0))
    return [
        (max(left - start, 0), min(right - start, length), kind)
        for left, right, kind in spans[first:last]
    ]


def spans_by_row(rows: Iterable[Row], spans: list[Span]) -> Iterator[tuple[Row, list[Span]]]:
    """Yield each row with its part of the spans, which count in the rows' lines joined by "\\n"."""
    offset = 0
    for row in rows:
        length = len(row.content)
        yield row, within(spans, offset, length)
        offset += length + 1


def text_in(rows: Iterable[Row]) -> str:
    """Return the rows' TEXT pieces as lines of Markdown: the title "*a* #b c" gives "*a* c"."""
    texts = ([piece for piece in row.pieces if piece.kind is Kind.TEXT] for row in rows)
    return "\n".join(map(join, texts)).strip()


def is_ticked(box: str) -> bool:
    """Tell whether a box says that its task is over: done, or cancelled."""
    return _sign_in(box) in ("x", "X", "-")


def is_cancelled(box: str) -> bool:
    return _sign_in(box) == "-"


def _sign_in(box: str) -> str:
    return _SIGNS_OF_KEYWORDS.get(box) or box.strip("\\[] \t\xa0")


def tag_name(tag: Piece) -> str:
    """Return a tag's name in lower case: "#Home" gives "home"."""
    return tag.text.replace("\\", "")[1:].lower()


def due_date(text: str) -> date | None:
    """Return the day in "due:2027-01-15" or "2027-01-15", or None if there is no such day."""
    try:
        return date.fromisoformat(text.removeprefix("due:"))
    except ValueError:
        return None


def whole(content: str, kind: Kind = Kind.TEXT) -> list[Piece]:
    """Return the content as one piece, followed by any white space at its end."""
    return to_pieces(content, [(0, len(content), kind)])


def has_answer_label(text: str) -> bool:
    return ANSWER_LABEL.search(text) is not None


def starts_answer(content: str) -> re.Match[str] | None:
    """Return the `Answer:` label that starts a line, after any white space and ">"."""
    return ANSWER_LABEL.match(content, len(content) - len(_QUOTING.sub("", content, count=1)))


def cut(content: str, zone: Zone, *, after_checkbox: bool = False) -> list[Piece]:
    """Cut a line into pieces: markers, the answer and, in a title, todolist-md's tags and dates."""
    markers = _find_markers(content)
    start = _answer_start(content, markers, after_checkbox=after_checkbox)
    spans = [(left, min(right, start), Kind.MARKER) for left, right in markers if left < start]
    if start < len(content):
        end = len(content)
        if not spans and markers and not content[markers[-1][1] :].strip():
            end = markers[-1][0]
            spans = [(start, end, Kind.ANSWER), (*markers[-1], Kind.MARKER)]
        else:
            done = _FINAL_DONE.search(content, start) if zone is Zone.TITLE else None
            spans.append((start, done.start() if done else end, Kind.ANSWER))
    pieces = to_pieces(content, spans)
    if zone is Zone.TITLE:
        return [part for piece in pieces for part in _cut_title(piece)]
    return _with_captions(pieces) if len(pieces) > 1 else pieces


def _find_markers(content: str) -> list[tuple[int, int]]:
    if "<!--" not in content:
        return []
    found = _MARKER.finditer(content)
    return [each.span() for each in found if each["marker"] and each[0].endswith("-->")]


def _answer_start(content: str, markers: list[tuple[int, int]], *, after_checkbox: bool) -> int:
    """Return where the answer's label starts, or else the length of the line."""
    if not ANSWER_LABEL.search(content):
        return len(content)
    if not after_checkbox and (label := starts_answer(content)):
        return label.start()
    stops = [*(left for left, _ in markers), len(content)]
    for (left, right), stop in zip(markers, stops[1:], strict=True):
        is_question = QUESTION_START.match(content, left)
        if label := ANSWER_LABEL.search(content, left if is_question else right, stop):
            return label.start()
    # The app can move a marker away, and leave a long question's text with its answer.
    question_end = content.find(QUESTION_END, 0, stops[0])
    label = ANSWER_LABEL.search(content, question_end, stops[0]) if question_end >= 0 else None
    return label.start() if label else len(content)


def to_pieces(content: str, spans: list[Span]) -> list[Piece]:
    """Return a piece for each span of the content, and TEXT pieces for what lies between."""
    if not content:
        return []
    pieces = []
    position = 0
    lead = ""
    for start, end, kind in [*spans, (len(content), len(content), Kind.TEXT)]:
        for part, part_kind in ((content[position:start], Kind.TEXT), (content[start:end], kind)):
            if text := part.strip():
                before, _, after = part.partition(text)
                pieces.append(Piece(part_kind, lead + before, text))
                lead = after
            else:
                lead += part
        position = end
    return [*pieces, Piece(Kind.SPACE, lead, "")] if lead else pieces


def _cut_title(piece: Piece) -> list[Piece]:
    """Cut `#tag`, `due:` and `@done(…)` out of a title's text. `cut_head` knows more additions."""
    if piece.kind is not Kind.TEXT:
        return [piece]
    content = piece.lead + piece.text
    spans = [
        (*found.span(), Kind[found.lastgroup])
        for found in _TITLE_PART.finditer(content)
        if found.lastgroup
        and (
            found["DONE"]
            or (found["TAG"] and any(map(str.isalpha, found[0])))
            or (found["DUE"] and due_date(found[0]))
        )
    ]
    return to_pieces(content, spans)


def _with_captions(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces, with the text that is a marker's own as CAPTION."""
    result: list[Piece] = []
    for piece in pieces:
        follows_marker = result and result[-1].kind is Kind.MARKER and piece.kind is Kind.TEXT
        if follows_marker and _is_caption(result[-1].text, piece.text):
            content = piece.lead + piece.text
            caption, ending, _ = content.partition(QUESTION_END)
            result += to_pieces(content, [(0, len(caption + ending), Kind.CAPTION)])
        else:
            result.append(piece)
    return result


def _is_caption(marker: str, words: str) -> bool:
    """Whether the marker holds no text of its own, or only the start of these words."""
    callout = _CALLOUT.fullmatch(marker)
    if callout is None or callout["text"] is None:
        return callout is not None
    start = plain(callout["text"])
    return start.endswith(ELLIPSIS) and plain(words).startswith(start.removesuffix(ELLIPSIS))
