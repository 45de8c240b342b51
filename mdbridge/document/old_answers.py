"""Where an answer ends, what it says, and which question it answers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import attrgetter

from mdbridge.document.additions import find_private
from mdbridge.document.model import Answer, Marker
from mdbridge.document.rows import (
    ANSWER_LABEL,
    Kind,
    Piece,
    Row,
    Span,
    Zone,
    join,
    to_pieces,
    whole,
    within,
)
from mdbridge.document.spelling import END_OF_ANSWER, QUESTION_END
from mdbridge.document.text import fingerprint

_LINE = attrgetter("line")
_LEADS_ON = re.compile(r"(?<!\S)[^\s:]*:\s*\Z")  # Not an emoji such as ":+1:".
_OPENER = re.compile(r"(?:You|Suggestion|Not sent):")  # Of a bot's own text in format 2.
_BOTS = (Kind.MARKER, Kind.CAPTION)


def read_answers(rows: list[Row], markers: list[Marker], ticket_format: int | None) -> list[Answer]:
    """Find the answers, and mark the pieces of each as belonging to it."""
    if ticket_format == 1:
        return list(_format_1_answers(rows, markers))
    if not any(each.kind == "question" for each in markers) and not any(map(_label, rows)):
        return []
    return list(_Answers(rows, markers, has_openers=ticket_format == 2).read())


class _Answers:
    """An answer starts at its label or under a question, and runs to a marker or a sub-task."""

    def __init__(self, rows: list[Row], markers: list[Marker], *, has_openers: bool) -> None:
        self._rows = rows
        self._markers = markers
        self._has_openers = has_openers
        self._questions = {each.line: each for each in markers if _awaits_answer(each)}
        self._description = next((row for row in rows if row.zone is Zone.QUOTE), None)
        self._private = _find_private(rows)

    def read(self) -> Iterator[Answer]:
        index = 0
        while index < len(self._rows):
            row = self._rows[index]
            if label := self._label(row):
                end = self._end(index)
                answer = self._take(index, end, row.pieces.index(label), is_labelled=True)
            elif row.line in self._questions and row.zone is not Zone.TITLE:
                end = self._end(index)
                answer = self._unlabelled(index, end)
                end = end if answer else index + 1
            else:
                answer, end = None, index + 1
            if answer:
                yield answer
            elif not label and (unread := _label(row)):  # It is private, or a bot's.
                row.pieces[row.pieces.index(unread)] = Piece(Kind.TEXT, unread.lead, unread.text)
            index = end

    def _label(self, row: Row) -> Piece | None:
        label = _label(row)
        if label is None or self._is_bots(row):
            return None
        start = len(join(row.pieces[: row.pieces.index(label)]) + label.lead)
        return None if within(self._private[row], start, 1) else label

    def _is_bots(self, row: Row) -> bool:
        return self._has_openers and _opener(row) is not None

    def _end(self, start: int) -> int:
        rows, first = self._rows, self._rows[start]
        above = next((rows[i] for i in reversed(range(start)) if not rows[i].is_blank), None)
        is_above_notes = above is not None and _ends_answer(above)
        for index in range(start + 1, len(rows)):
            row = rows[index]
            if (
                row.line != rows[index - 1].end
                or row.has(Kind.MARKER)
                or row is self._description
                or self._is_bots(row)
                or (row.zone is not first.zone and (first.zone is Zone.TITLE or self._label(row)))
                or (is_above_notes and row.is_blank and not row.is_code)
            ):
                return index
        return len(rows)

    def _unlabelled(self, start: int, end: int) -> Answer | None:
        """What follows a question, unless a label further down says where the answer starts."""
        rows = self._rows
        if any(self._label(row) for row in rows[start + 1 : end + 1] if not row.has(Kind.MARKER)):
            return None
        pieces = rows[start].pieces
        skipped = max(i for i, piece in enumerate(pieces) if piece.kind in _BOTS) + 1
        if self._shared(rows[start], skipped).strip():
            return self._take(start, end, skipped, is_labelled=False)
        first = next((i for i in range(start + 1, end) if self._shared(rows[i]).strip()), None)
        if first is None:
            return None
        while self._runs_on(first - 1):
            first -= 1
        return self._take(first, end, skipped if first == start else 0, is_labelled=False)

    def _take(self, start: int, end: int, skipped: int, *, is_labelled: bool) -> Answer | None:
        """The answer in these rows, past so many pieces of the first."""
        rows, first = self._rows, self._rows[start]
        # As in format 1, since an answer's id hangs on its question.
        below = (i for i in range(start + 1, end) if not self._is_in_same_block(first, i))
        question = _question(first, rows, next(below, end), self._markers)
        marked = rows[start + 1 : end]
        while end > start + 1 and not (
            self._shared(rows[end - 1]).strip() or self._runs_on(end - 2)
        ):
            end -= 1
        # In a title, or where the app has moved a marker, more may follow the answer on its line.
        stop = skipped + 1 if is_labelled else len(first.pieces)
        typed = self._shared(first, skipped, stop)
        if _is_inside_marker(first):
            typed = without_marker_end(typed)
        further = [
            line
            for row in rows[start + 1 : end]
            if (line := self._shared(row)).strip() or not self._private[row]
        ]
        lines = _without_labels([typed, *further])
        if not is_labelled and not skipped:
            lines = ["", "", *lines]  # It starts a line, so it may be a list or a fence.
        lines[0] = lines[0].strip()
        if not (meaning := _meaning(first, lines) if any(lines) else ""):
            return None
        self._mark(first, skipped, stop)
        for row in marked:
            self._mark(row, 0, len(row.pieces))
        return Answer(_text(lines), meaning, question, False, tuple(rows[start:end]))

    def _is_in_same_block(self, first: Row, index: int) -> bool:
        return _continues(first, self._rows[index - 1], self._rows[index], self._description)

    def _stretch(self, row: Row, start: int, stop: int | None) -> tuple[str, list[Span]]:
        """The text of some of a row's pieces, and its private spans."""
        content = join(row.pieces[start:stop])
        return content, within(self._private[row], len(join(row.pieces[:start])), len(content))

    def _shared(self, row: Row, start: int = 0, stop: int | None = None) -> str:
        content, private = self._stretch(row, start, stop)
        for left, right, _ in reversed(private):
            before, after = content[:left], content[right:]
            if not before.strip():
                content = before + after.lstrip()
            else:
                content = (before if after[:1].isalnum() else before.rstrip()) + after
        return content

    def _runs_on(self, index: int) -> bool:
        """Whether a private span goes on from this row into the next."""
        row = self._rows[index]
        return any(right > len(row.content) for _, right, _ in self._private[row])

    def _mark(self, row: Row, start: int, stop: int) -> None:
        row.pieces[start:stop] = [
            Piece(Kind.ANSWER, piece.lead, piece.text) if piece.kind is Kind.TEXT else piece
            for piece in to_pieces(*self._stretch(row, start, stop))
        ]


def _find_private(rows: list[Row]) -> dict[Row, list[Span]]:
    """Each row's private spans. One that goes on below ends past the row's end.

    They are looked for anew after the title and at each marker, so that a lone "%%" in a
    description hides no answer.
    """
    private: dict[Row, list[Span]] = {}
    is_title = [row.zone is Zone.TITLE for row in rows]
    starts = [
        index
        for index, row in enumerate(rows)
        if not index or row.has(Kind.MARKER) or is_title[index] != is_title[index - 1]
    ]
    for start, end in pairwise([*starts, len(rows)]):
        lines = [_persons_text(row) + "\n" for row in rows[start:end]]
        found = find_private("".join(lines).removesuffix("\n"))
        spans = [(*each.span(), Kind.PRIVATE) for each in found]
        offsets = accumulate(map(len, lines), initial=0)
        for row, line, offset in zip(rows[start:end], lines, offsets, strict=False):
            private[row] = within(spans, offset, len(line))
    return private


def _persons_text(row: Row) -> str:
    """The row's content, with spaces for code and for what a bot wrote."""
    return "".join(
        piece.lead + (" " * len(piece.text) if row.is_code or piece.kind in _BOTS else piece.text)
        for piece in row.pieces
    )


def _without_labels(lines: list[str]) -> list[str]:
    """Without the label that starts them, however often it was typed."""
    for index, line in enumerate(lines):
        words = line.strip()
        while label := ANSWER_LABEL.match(words):
            words = words[label.end() :].removesuffix(label["unclosed"] or "").strip()
        if words:
            is_labelled = words != line.strip()
            return [words, *lines[index + 1 :]] if is_labelled else [*[""] * index, *lines[index:]]
    return [""]


def _label(row: Row) -> Piece | None:
    return next((piece for piece in row.pieces if piece.kind is Kind.ANSWER), None)


def _opener(row: Row) -> str | None:
    words = next((piece.text for piece in row.pieces if piece.kind is not Kind.MARKER), "")
    found = None if row.is_code else _OPENER.match(words)
    return found[0] if found else None


def _ends_answer(row: Row) -> bool:
    return row.has(Kind.MARKER) and END_OF_ANSWER in row.content


def _awaits_answer(marker: Marker) -> bool:
    """Under an empty marker stands the question itself."""
    return marker.kind == "question" and bool(marker.text)


def _format_1_answers(rows: list[Row], markers: list[Marker]) -> Iterator[Answer]:
    """This reading must never change: an old copy of a file would then hold new answers."""
    index = 0
    description = next((row for row in rows if row.zone is Zone.QUOTE), None)
    while index < len(rows):
        first = rows[index]
        piece = _label(first)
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
        if meaning := _meaning(first, lines):
            question = _question(first, rows, index, markers)
            text = _text(lines)
            is_cut_short = _LEADS_ON.search(text) is not None and _unquoted_follows(rows, index)
            yield Answer(text, meaning, question, is_cut_short, (first, *further))


def _meaning(first: Row, lines: list[str]) -> str:
    # A marker's line is a block by itself, and formatters put a blank line after it.
    gap = "\n\n" if first.pieces[0].kind is Kind.MARKER else "\n"
    return fingerprint(lines[0] + gap + "\n".join(lines[1:]))


def _text(lines: list[str]) -> str:
    return "\n".join(lines).replace(QUESTION_END, "").strip("\n")


def without_marker_end(answer: str) -> str:
    """An answer typed inside its question's comment, without the comment's "-->"."""
    inside, _, after = answer.partition("-->")
    return inside.rstrip() + after


def _continues(first: Row, previous: Row, row: Row, description: Row | None) -> bool:
    if row.line != previous.end or row.has(Kind.MARKER):
        return False
    return row is not description if first.zone is Zone.BODY else row.zone is first.zone


def _unquoted_follows(rows: list[Row], after: int) -> bool:
    row = next((row for row in rows[after:] if not row.is_blank), None)
    return row is not None and row.zone is Zone.BODY and row.pieces[0].kind is Kind.TEXT


def _is_inside_marker(row: Row) -> bool:
    return any(each.kind is Kind.MARKER and not each.text.endswith("-->") for each in row.pieces)


def _first_line(row: Row, piece: Piece) -> str:
    typed = without_marker_end(piece.text) if _is_inside_marker(row) else piece.text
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
