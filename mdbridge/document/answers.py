"""Finds the `Answer:` labels among a task's rows, and the question that each belongs to.

This is as much as the parser must know to tell which lines are a task's, and which are its title.
What an answer says is read by `mdbridge.quote`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from mdbridge.document.additions import find_private
from mdbridge.document.model import Marker
from mdbridge.document.rows import Kind, Piece, Row, Zone, join, spans_by_row, whole, within
from mdbridge.document.spelling import END_OF_ANSWER

_LINE = attrgetter("line")
_OPENER = re.compile(r"(?:You|Suggestion|Not sent):")


def mark_answers(rows: list[Row], ticket_format: int | None) -> None:
    """Correct which pieces are of the kind ANSWER, where one row alone could not tell.

    A label inside a private span, or in a line that sync wrote, becomes text. The rows that go on
    from a label become ANSWER if they would otherwise be part of the title, and everywhere in a
    format 1 ticket.
    """
    if not any(map(label_in, rows)):
        return
    if ticket_format != 1:
        _unmark_private_labels(rows)
    if ticket_format == 2:
        for row in filter(_opener, rows):
            _unmark_label(row)
    for block in labelled_blocks(rows):
        if ticket_format == 1 or rows[block.start].zone is Zone.TITLE:
            for row in rows[block.start + 1 : block.stop]:
                if not row.is_blank:
                    row.pieces = whole(row.content, Kind.ANSWER)


def label_in(row: Row) -> Piece | None:
    """Return the row's first ANSWER piece, which holds the label and the words after it."""
    return next((piece for piece in row.pieces if piece.kind is Kind.ANSWER), None)


def labelled_blocks(rows: Sequence[Row]) -> Iterator[range]:
    """Yield the indexes of each row that has a label, with the rows that go on from it."""
    index = 0
    while index < len(rows):
        if label_in(rows[index]):
            yield (block := range(index, _block_end(rows, index)))
            index = block.stop
        else:
            index += 1


def question_of(rows: Sequence[Row], index: int, markers: Sequence[Marker]) -> Marker | None:
    """Return the question of the answer that starts in `rows[index]`.

    It is the one on that row, else the marker just before, else one right below the answer, else
    the last one above. An answer's id depends on this choice, so it must not change.
    """
    start = bisect_left(markers, rows[index].line, key=_LINE)
    end = bisect_right(markers, rows[index].line, key=_LINE)
    on_line = markers[start:end]
    if any(marker.kind in ("question", "archived") for marker in on_line):
        return _last_question(on_line)
    if start and markers[start - 1].kind == "question":
        return markers[start - 1]
    # Editing a description in the app moves all its markers to the end, in order.
    after = _block_end(rows, index)
    while after < len(rows) and (rows[after].is_blank or _is_only_markers(rows[after])):
        after += 1
    below = markers[end : bisect_left(markers, rows[after - 1].end, key=_LINE)]
    if question := next((marker for marker in below if marker.kind == "question"), None):
        return question
    return _last_question(markers[:start])


def is_open_ended(rows: list[Row], markers: list[Marker], ticket_format: int | None) -> bool:
    """Whether a line right below the task would go on from its question or answer."""
    by_line = {marker.line: marker for marker in markers}
    for row in reversed(rows):
        marker = by_line.get(row.line)
        if row.zone is Zone.TITLE or (row.has(Kind.MARKER) and END_OF_ANSWER in row.content):
            return False
        if label_in(row) or (marker and marker.awaits_answer):
            return True
        if ticket_format == 2:  # A sent answer stays, and suggestions and notes stand below.
            if _opener(row) == "You:":
                return True
        elif row.has(Kind.MARKER):
            return False
    return False


def without_marker_end(answer: str) -> str:
    """Take the marker's "-->" out of an answer that was typed inside it: "a --> b" gives "a b"."""
    inside, _, after = answer.partition("-->")
    return inside.rstrip() + after


def has_answer_inside_marker(row: Row) -> bool:
    """Whether the row is like `<!-- bot: question: Which? Answer: a -->`."""
    return any(each.kind is Kind.MARKER and not each.text.endswith("-->") for each in row.pieces)


def _block_end(rows: Sequence[Row], start: int) -> int:
    """Return the index of the first row that does not go on from `rows[start]`.

    A marker or a sub-task ends the block. So does leaving the title or the quote, and for a block
    that starts outside both, the start of the description.
    """
    zone = rows[start].zone
    description = next((row for row in rows if row.zone is Zone.QUOTE), None)
    for index in range(start + 1, len(rows)):
        row = rows[index]
        has_left = row is description if zone is Zone.BODY else row.zone is not zone
        if has_left or row.line != rows[index - 1].end or row.has(Kind.MARKER):
            return index
    return len(rows)


def _unmark_private_labels(rows: list[Row]) -> None:
    """Turn each label that stands inside `%%…%%` or an HTML comment into text.

    Spans are looked for anew after the title and at each marker, so that a lone "%%" in a
    description hides no label.
    """
    is_title = [row.zone is Zone.TITLE for row in rows]
    starts = [
        index
        for index, row in enumerate(rows)
        if not index or row.has(Kind.MARKER) or is_title[index] != is_title[index - 1]
    ]
    for start, end in pairwise([*starts, len(rows)]):
        section = rows[start:end]
        found = find_private("\n".join(map(_persons_text, section)))
        for row, spans in spans_by_row(section, [(*e.span(), Kind.PRIVATE) for e in found]):
            if label := label_in(row):
                place = row.pieces.index(label)
                if within(spans, len(join(row.pieces[:place]) + label.lead), 1):
                    _unmark_label(row)


def _unmark_label(row: Row) -> None:
    if label := label_in(row):
        row.pieces[row.pieces.index(label)] = Piece(Kind.TEXT, label.lead, label.text)


def _persons_text(row: Row) -> str:
    """Return the row's content, with spaces in the place of code and of what a bot wrote."""
    return "".join(
        piece.lead + (" " * len(piece.text) if row.is_code or piece.is_bots else piece.text)
        for piece in row.pieces
    )


def _opener(row: Row) -> str | None:
    """Return the words with which sync starts a line of its own, such as "You:", if any."""
    words = next((piece.text for piece in row.pieces if piece.kind is not Kind.MARKER), "")
    found = None if row.is_code else _OPENER.match(words)
    return found[0] if found else None


def _is_only_markers(row: Row) -> bool:
    return row.pieces[0].kind is Kind.MARKER and not row.has(Kind.ANSWER)


def _last_question(markers: Sequence[Marker]) -> Marker | None:
    return next((marker for marker in reversed(markers) if marker.kind == "question"), None)
