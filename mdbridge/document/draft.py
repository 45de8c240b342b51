"""A working copy of one task's rows."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mdbridge.document import unindented
from mdbridge.document.blocks import Blocks, indent_under
from mdbridge.document.model import Task
from mdbridge.document.rows import Kind, Piece, Row, Zone, starts_answer, whole
from mdbridge.document.spelling import DIVIDER, END_OF_ANSWER
from mdbridge.document.splice import Splice

_MARGIN = re.compile(r"[\s>]*")


class Draft:
    """A task's rows while edits change them. `splices` gives the result as changes to the file."""

    def __init__(self, task: Task, blocks: Blocks) -> None:
        self.task = task
        self.rows = [replace(row, pieces=list(row.pieces)) for row in task.rows]
        self.box = task.box
        self._blocks = blocks
        self._rewritten: set[Row] = set()
        self._indent = indent_under(task.bullet)
        self._margin = re.split(r"[^\s>]", task.rows[0].prefix)[0]
        quotes = (row.prefix for row in task.rows if row.zone is Zone.QUOTE)
        self._quote = next(quotes, self._indent + ">").rstrip().replace("\xa0", " ") + " "

    def set_box(self, box: str) -> None:
        self.box = box
        self.rows[0].prefix = self.task.bullet + box

    def title(self) -> list[Row]:
        """Return the rows of the title."""
        return [row for row in self.rows if row.zone is Zone.TITLE]

    def description(self) -> list[Row]:
        """Return the rows of the first blockquote, which is the only one that the app shows."""
        found: list[Row] = []
        for row in self.rows:
            if found and (row.zone is not Zone.QUOTE or row.line != found[-1].end):
                break
            if row.zone is Zone.QUOTE:
                found.append(row)
        return found

    def row_of(self, piece: Piece) -> Row | None:
        """Return the row that holds a piece, or None if an earlier edit has replaced the piece."""
        return next((row for row in self.rows if piece in row.pieces), None)

    def adopt_pieces(self, recut: Row) -> Row:
        """Give the row on the same line the pieces of `recut`, and return that row."""
        row = next(row for row in self.rows if row.line == recut.line)
        row.pieces = list(recut.pieces)
        return row

    def swap(self, piece: Piece, text: str | None, kind: Kind | None = None) -> None:
        """Give a piece new text, or drop it."""
        if (row := self.row_of(piece)) is None:
            return
        index = row.pieces.index(piece)
        row.pieces[index : index + 1] = (
            [Piece(kind or piece.kind, piece.lead, text)] if text else []
        )
        if row.is_blank and row is not self.rows[0]:
            row.pieces = []

    def rewrite(self, row: Row, zone: Zone, pieces: list[Piece]) -> None:
        """Replace a whole row, with its indentation."""
        row.zone, row.pieces, row.is_code = zone, pieces, False
        row.prefix = self._quote if zone is Zone.QUOTE else self._indent
        self._rewritten.add(row)

    def insert(self, index: int, line: int, zone: Zone, contents: list[list[Piece]]) -> None:
        """Add a row for each of `contents` at `index`, to be written before the file's `line`."""
        rows = [Row(line, line, zone, "", []) for _ in contents]
        for row, pieces in zip(rows, contents, strict=True):
            self.rewrite(row, zone, pieces)
        self.rows[index:index] = rows

    def insert_before(self, row: Row, contents: list[list[Piece]]) -> None:
        self.insert(self.rows.index(row), row.line, Zone.QUOTE, contents)

    def insert_after(self, row: Row, zone: Zone, contents: list[list[Piece]]) -> None:
        """Add rows below a row. If a fence or HTML block is open there, it is closed first."""
        index = self.rows.index(row) + 1
        self.insert(index, row.end, zone, contents)
        if row not in self._rewritten and (closer := self._blocks.closers.get(row.end)):
            closing = Row(row.end, row.end, row.zone, "", [Piece(Kind.TEXT, "", closer)], True)
            self.rows.insert(index, closing)
            self._rewritten.add(closing)

    def indented_text_follows(self, row: Row) -> bool:
        """Whether the file's next text would be in the task, if this row were."""
        return self._next_line(row.end).expandtabs(4).startswith(self._indent.expandtabs(4))

    def follows_unclosed_block(self, row: Row) -> bool:
        """Whether a fence or HTML block that nothing closes ends right above the row."""
        return row.line in self._blocks.closers

    def raw_html_follows(self, row: Row) -> bool:
        """Whether the next line is inside a block such as `<div>`, where Markdown is off."""
        return row.end in self._blocks.raw

    def end_question_above_text(self) -> None:
        """Add the end-of-answer marker, if text below a new question would pass for its answer."""
        last = previous = self.description()[-1]
        for row in self.rows[self.rows.index(last) + 1 :]:
            if row.line != previous.end or row.has(Kind.MARKER):
                return
            if not row.is_blank:
                break
            previous = row
        else:
            if not unindented.continues_line_above(
                self._blocks, previous.end, self.task.bullet.count(">")
            ):
                return
        self.insert_after(last, Zone.BODY, [whole(END_OF_ANSWER, Kind.MARKER)])

    def end_task_above_parents_answer(self) -> None:
        """End the task with `<!-- -->`, if its new question would claim its parent's answer."""
        last = self.rows[-1]
        is_last = self.task.rows[-1].end == self.task.end
        if is_last and last.content != DIVIDER and starts_answer(self._next_line(self.task.end)):
            self.insert_after(last, Zone.BODY, [whole(DIVIDER)])
            self.rows[-1].prefix = self._margin

    def _next_line(self, start: int) -> str:
        """Return the file's first line from `start` on that holds anything."""
        lines = self._blocks.lines
        following = (lines[number].replace("\xa0", " ") for number in range(start, len(lines)))
        return next((line for line in following if not _MARGIN.fullmatch(line)), "")

    def splices(self) -> Iterator[Splice]:
        """Yield a splice for each row that is new or changed."""
        before = {row.line: row for row in self.task.rows}
        previous = None
        for row in self.rows:
            if previous in self._rewritten and row.zone is Zone.QUOTE:
                self._keep_in_quote(row)
            if row.is_blank and self.raw_html_follows(row):
                # A blank line would end the HTML, and wake any fence or task in the rest of it.
                row.pieces = whole(DIVIDER if row.line in self._blocks.raw else "<div></div>")
            old = before[row.line] if row.end > row.line else None
            if old is None or (row.prefix, row.content) != (old.prefix, old.content):
                yield Splice(row.line, row.end, self._lines(row))
            previous = row

    def _keep_in_quote(self, row: Row) -> None:
        """Give a row its own ">", if it was in the quote only by running on from the row above."""
        if row not in self._rewritten and row.prefix.count(">") < self._quote.count(">"):
            self.rewrite(row, Zone.QUOTE, row.pieces)

    def _lines(self, row: Row) -> list[str]:
        """Return the row as lines of the file, at least as many as it had."""
        first, *further = row.content.split("\n")
        if row is self.rows[0] and not self.box:
            first = first.lstrip()
        elif row is self.rows[0] and first[:1].strip():
            first = f" {first}"  # Or it would no longer be a checkbox.
        further += [""] * (row.end - row.line - 1 - len(further))
        prefixes = [row.prefix, *[indent_under(row.prefix)] * len(further)]
        return [
            prefix + line if line else prefix.rstrip()
            for prefix, line in zip(prefixes, [first, *further], strict=True)
        ]
