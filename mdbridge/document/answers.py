"""Where an answer ends, what it says, and which question it answers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from mdbridge.document.model import Answer, Marker
from mdbridge.document.rows import ANSWER_LABEL, Kind, Piece, Row, Zone, whole
from mdbridge.document.spelling import QUESTION_END
from mdbridge.document.text import fingerprint

_LINE = attrgetter("line")
_LEADS_ON = re.compile(r"(?<!\S)[^\s:]*:\s*\Z")  # Not an emoji such as ":+1:".


def read_answers(rows: list[Row], markers: list[Marker]) -> Iterator[Answer]:
    """Find the answers, and mark the further lines of each as belonging to it."""
    index = 0
    description = next((row for row in rows if row.zone is Zone.QUOTE), None)
    while index < len(rows):
        first = rows[index]
        piece = next((piece for piece in first.pieces if piece.kind is Kind.ANSWER), None)
        index += 1
        if piece is None:
            continue
        start = index
        while index < len(rows) and _continues(first, rows[index - 1], rows[index], description):
            index += 1
        further = rows[start:index]
        while further and further[-1].is_blank:
            further.pop()
        for row in further:
            row.pieces = whole(row.content, Kind.ANSWER)
        lines = [_first_line(first, piece), *(row.content for row in further)]
        # A marker's line is a block by itself, and formatters put a blank line after it.
        gap = "\n\n" if first.pieces[0].kind is Kind.MARKER else "\n"
        if meaning := fingerprint(lines[0] + gap + "\n".join(lines[1:])):
            question = _question(first, rows, index, markers)
            end = (further[-1] if further else first).end
            text = "\n".join(lines).replace(QUESTION_END, "").strip("\n")
            is_cut_short = _LEADS_ON.search(text) is not None and _unquoted_follows(rows, index)
            yield Answer(text, meaning, first.line, question, is_cut_short, piece, end)


def without_marker_end(answer: Piece) -> str:
    """An answer typed inside its question's comment, without the comment's "-->"."""
    inside, _, after = answer.text.partition("-->")
    return inside.rstrip() + after


def _continues(first: Row, previous: Row, row: Row, description: Row | None) -> bool:
    if row.line != previous.end or row.has(Kind.MARKER):
        return False
    return row is not description if first.zone is Zone.BODY else row.zone is first.zone


def _unquoted_follows(rows: list[Row], after: int) -> bool:
    row = next((row for row in rows[after:] if not row.is_blank), None)
    return row is not None and row.zone is Zone.BODY and row.pieces[0].kind is Kind.TEXT


def _first_line(row: Row, piece: Piece) -> str:
    is_inside = any(
        each.kind is Kind.MARKER and not each.text.endswith("-->") for each in row.pieces
    )
    typed = without_marker_end(piece) if is_inside else piece.text
    label = ANSWER_LABEL.match(typed)
    assert label, "an answer's piece starts at its label"
    return typed[label.end() :].removesuffix(label["unclosed"] or "").strip()


def _question(first: Row, rows: list[Row], after: int, markers: list[Marker]) -> Marker | None:
    """The question that the answer sits on, else follows, else stands right above."""
    start = bisect_left(markers, first.line, key=_LINE)
    end = bisect_right(markers, first.line, key=_LINE)
    on_line = markers[start:end]
    if any(marker.kind in ("question", "archived") for marker in on_line):
        return _last_question(on_line)
    if start and markers[start - 1].kind == "question":
        return markers[start - 1]
    # Editing a description in the app moves all its markers to the end, in order.
    while after < len(rows) and (rows[after].is_blank or _is_only_markers(rows[after])):
        after += 1
    below = markers[end : bisect_left(markers, rows[after - 1].end, key=_LINE)]
    if question := next((marker for marker in below if marker.kind == "question"), None):
        return question
    return _last_question(markers[:start])


def _is_only_markers(row: Row) -> bool:
    return row.pieces[0].kind is Kind.MARKER and not row.has(Kind.ANSWER)


def _last_question(markers: list[Marker]) -> Marker | None:
    return next((marker for marker in reversed(markers) if marker.kind == "question"), None)
