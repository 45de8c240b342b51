"""Reads the answers under a task that has no ticket, with the reader that sync uses for tickets.

That reader, `mdbridge.quote`, knows one question in one quote. Any other task may hold several,
spelt as any bot spells them. So its rows are cut into exchanges, each a question or a label with
what follows it, and each is handed to the reader as if it were a ticket of its own.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, takewhile

from mdbridge.document import Answer, Document, Marker, Task
from mdbridge.document.answers import (
    has_answer_inside_marker,
    label_in,
    question_of,
    without_marker_end,
)
from mdbridge.document.rows import ANSWER_LABEL, MARKER_START, Kind, Piece, Row, Zone, whole
from mdbridge.document.spelling import JOINER, QUESTION_END
from mdbridge.document.text import fingerprint
from mdbridge.private import with_private_marked
from mdbridge.quote.entries import ENTRY_HEAD
from mdbridge.quote.guards import unguard
from mdbridge.quote.lines import Line, Role
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile
from mdbridge.quote.task_lines import own_lines

_LIKE_SYNCS_TEXT = re.compile(rf" *(?:Suggestion|Not sent):|{ENTRY_HEAD.pattern}")


def has_answer(document: Document, task: Task) -> bool:
    """Whether the task holds an answer. For one with no question and no label, this is cheap."""
    return any(answers_in(document, task))


def answers_in(document: Document, task: Task) -> Iterator[Answer]:
    """Yield the task's answers, without private text. `Editor.retire` can erase each.

    Where sync would hold an answer because its end is unclear, the lines that surely belong to
    it are given, and it `is_cut_short`.
    """
    if task.question or any(map(label_in, task.rows)):
        task = with_private_marked(task)
        exchanges = (_Exchange(document, task, *each) for each in _exchanges(task))
        yield from filter(None, (exchange.answer() for exchange in exchanges))


def as_typed(quote: Quote, typed: str) -> str:
    r"""Return typing from the quote without guards and a formatter's escapes: `a\_b` gives `a_b`.

    A marker's line is saved as it was typed, so its backslashes stay.
    """
    first, _, rest = typed.partition("\n")
    is_raw = any(
        line.marker and first and line.words.rstrip().endswith(first.rstrip())
        for line in quote.lines
    )
    text = f"{first.replace(JOINER, '')}\n{unguard(rest)}" if is_raw else unguard(typed)
    return text.strip("\n")


def _exchanges(task: Task) -> Iterator[tuple[Marker | None, list[Row]]]:
    """Yield the question and the rows of each exchange.

    One starts at a question or a label. It ends at another question, at an archived one, and
    where the title ends or the description starts.
    """
    description = next((row for row in task.rows if row.zone is Zone.QUOTE), None)
    turns = {e.line: e for e in task.markers if e.kind in ("question", "archived")}
    question: Marker | None = None
    rows: list[Row] = []
    for index, row in enumerate(task.rows):
        turn = turns.get(row.line)
        is_asking = turn is not None and turn.awaits_answer and row.zone is not Zone.TITLE
        # The app may have moved the question below its answer.
        is_next_turn = turn is not None and not (is_asking and turn is question)
        if rows and (is_next_turn or row is description or _leaves_title(rows[0], row)):
            yield question, rows
            rows = []
        if rows:
            rows.append(row)
        elif is_asking or label_in(row):
            question, rows = question_of(task.rows, index, task.markers), [row]
    if rows:
        yield question, rows


def _leaves_title(first: Row, row: Row) -> bool:
    return first.zone is Zone.TITLE and (row.zone is not Zone.TITLE or row.has(Kind.MARKER))


@dataclass(frozen=True)
class _Exchange:
    """A question or a label, and the task's rows from there to the next."""

    document: Document
    task: Task
    question: Marker | None
    rows: list[Row]

    def answer(self) -> Answer | None:
        place = self._place(self.rows, self.task.end)
        is_unclear = place.why_unclear() is not None
        if is_unclear and self._place(self.rows, end=0).why_unclear():  # Not for a list item below.
            place = self._place(self._rows_to_first_gap(place), end=0)
        typed = place.quote.typed
        if not (text := as_typed(place.quote, typed).rstrip()):
            return None
        lines = self._typed_lines(place)
        rows = _trimmed([self._with_answer_marked(row) for row in self.rows if row.line in lines])
        if not rows or not (meaning := _fingerprint(typed, rows[0], lines)):
            return None
        return Answer(text, meaning, self.question, is_unclear, tuple(rows))

    def _place(self, rows: Sequence[Row], end: int) -> QuoteInFile:
        """Return the reader's view of a ticket that holds only these rows, and ends at `end`."""
        title = Row(rows[0].line - 1, rows[0].line, Zone.TITLE, "", [])
        respelt = (title, *self._respelt_rows[: len(rows)])
        ticket = replace(self.task, line=title.line, end=end, rows=respelt, hidden_lines=())
        is_asking = any(map(self._asks, rows))
        return QuoteInFile(self.document, ticket, self.task.synced_by or "", is_asking=is_asking)

    def _rows_to_first_gap(self, place: QuoteInFile) -> list[Row]:
        """Return the rows up to the first blank one that follows a label outside the quote."""
        outside = (row for row in self.rows if not place.start <= row.line < place.end)
        after_label = dropwhile(lambda row: not label_in(row), outside)
        gap = next((row for row in after_label if row.is_blank and not row.is_code), None)
        return list(takewhile(lambda row: row is not gap, self.rows))

    def _typed_lines(self, place: QuoteInFile) -> dict[int, Line]:
        """Return the lines that the reader takes for the answer, by their numbers in the file."""
        quoted = len(place.quote_alone.lines)
        lines = dict(enumerate(place.quote.lines[:quoted], place.start))
        # Those from outside the quote follow in the file's order, and are found by their text.
        wanted = [line for line in reversed(place.quote.lines[quoted:]) if not line.is_blank]
        for each in own_lines(replace(self.task, rows=self._respelt_rows)):
            if each.number in lines or not wanted:
                continue
            if each.text == wanted[-1].text:
                lines[each.number] = wanted.pop()
            elif each.number - 1 in lines and not each.text.strip():
                lines[each.number] = Line("", "", role=lines[each.number - 1].role)
        return {
            number: lines[number] for number in sorted(lines) if lines[number].role is Role.TYPED
        }

    def _asks(self, row: Row) -> bool:
        """Whether the question stands on this row, so that words after it need no label."""
        question = self.question
        is_on_row = question is not None and question.awaits_answer and question.line == row.line
        return is_on_row and row.zone is not Zone.TITLE

    @cached_property
    def _respelt_rows(self) -> tuple[Row, ...]:
        """The rows as sync would have written them, each on as many lines as before."""
        return tuple(
            replace(row, zone=self._zone_of(row), pieces=whole(self._respelt(row)))
            for row in self.rows
        )

    def _zone_of(self, row: Row) -> Zone:
        """Return where the row would stand in a ticket, whose question is always in the quote."""
        return Zone.QUOTE if self._asks(row) or row.zone is Zone.TITLE else row.zone

    def _respelt(self, row: Row) -> str:
        """Return the row's text with a bare question marker, and nothing inside private spans."""
        if row.has(Kind.MARKER) and not (self._asks(row) or label_in(row)):
            return row.content
        text = "".join(
            piece.lead + (_emptied(piece) if piece.kind is Kind.PRIVATE else piece.text)
            for piece in self._persons_pieces(row)
        )
        if has_answer_inside_marker(row):
            text = without_marker_end(text)
        if self._asks(row):
            text = f"<!-- bot: question --> {text}"
        elif row.is_code:  # In a fence that is never closed, the reader would see a marker.
            text = re.sub(MARKER_START, lambda found: f"<{JOINER}{found[0][1:]}", text)
        elif not self.task.synced_by and _LIKE_SYNCS_TEXT.match(text):
            text = JOINER + text
        return text + "\n" * (row.content.count("\n") - text.count("\n"))

    def _persons_pieces(self, row: Row) -> list[Piece]:
        """Return the pieces of a row that may be the answer's, with any private ones among them."""
        pieces = row.pieces
        is_shared = row.zone is Zone.TITLE or row.has(Kind.MARKER) or QUESTION_END in row.content
        label = label_in(row)
        if label and not self._asks(row) and (is_shared or row is self.rows[0]):
            pieces = pieces[pieces.index(label) :]
        return [piece for piece in pieces if not piece.is_bots and piece.kind is not Kind.DONE]

    def _with_answer_marked(self, row: Row) -> Row:
        """Return a copy of the row in which the person's shared words are of the kind ANSWER."""
        words = [piece for piece in self._persons_pieces(row) if piece.kind is Kind.TEXT]
        pieces = [Piece(Kind.ANSWER, e.lead, e.text) if e in words else e for e in row.pieces]
        return replace(row, pieces=pieces)


def _emptied(private: Piece) -> str:
    """Return a closed private span with the same line breaks, and no words."""
    return "%%" + "\n" * private.text.count("\n") + "%%"


def _trimmed(rows: list[Row]) -> list[Row]:
    """Return the rows from the first to the last that holds a part of the answer."""
    filled = [index for index, row in enumerate(rows) if row.has(Kind.ANSWER)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _fingerprint(typed: str, first: Row, lines: dict[int, Line]) -> str:
    """Return what the answer says, read as Markdown reads it where it stands.

    "- a" is a list if it starts a line, and not if it follows a label. An answer's id is made of
    this, so it must not change.
    """
    typed = typed.replace(JOINER, "")
    with_words = (item for item in lines.items() if ANSWER_LABEL.sub("", item[1].words).strip())
    number, opening = next(with_words, (first.line, Line("", "")))
    # A marker's line is a block by itself, and formatters put a blank line after it.
    gap = "\n\n" if first.pieces[0].kind is Kind.MARKER else "\n"
    if opening.marker or ANSWER_LABEL.match(opening.words.lstrip()):
        return fingerprint(typed.replace("\n", gap, 1))
    return fingerprint((gap if number == first.end else "\n\n") + typed)
