"""Give each line of a file to the task that owns it, and read the tasks."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial

from mdbridge.document import unindented
from mdbridge.document.answers import is_open_ended, mark_answers
from mdbridge.document.blocks import Blocks, Candidate, Item, scan
from mdbridge.document.head import AGENT_TAG, OWN_TAG, read_title_line
from mdbridge.document.model import BotFields, Document, Marker, Task, read_markers, ticket_format
from mdbridge.document.rows import (
    QUESTION_START,
    Kind,
    Row,
    Zone,
    cut,
    starts_answer,
    whole,
)

LOG_ENTRY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]+Z ")
_OWNERS_TAG = re.compile(f"(?i)#(?:{AGENT_TAG}|{OWN_TAG})")
_STATUS_BOX = re.compile(r"\\?\[[/-]\\?\]")  # In progress, and cancelled.


def parse(text: str) -> Document:
    """Read a todo file. Raises FileError if it holds a merge conflict or is too large."""
    barred: set[int] = set()  # Lines that start no loose task and no adjoining text.
    while True:
        blocks = scan(text, partial(_is_loose_task, barred))
        reader = _Reader(blocks, barred)
        # Backwards, so that children take their lines before their parents do.
        tasks = [reader.task(item) for item in reversed(blocks.items)][::-1]
        if not (lines := set(_taken_from_format_1(blocks.items, tasks)) - barred):
            return Document(text, tuple(tasks), blocks)
        barred |= lines


def _is_loose_task(barred: Collection[int], item: Candidate) -> bool:
    """Whether an item with no GFM box is a task, by another box, a hidden line or a tag."""
    if item.line in barred:
        return False
    if (
        item.box.isalpha()
        or _STATUS_BOX.fullmatch(item.box)
        or (item.box and any(map(_has_hidden_line, item.html)))
    ):
        return True
    # A log entry quotes questions and answers, which may well name the tag.
    if not _OWNERS_TAG.search(item.title) or LOG_ENTRY.match(item.title):
        return False
    return not {AGENT_TAG, OWN_TAG}.isdisjoint(read_title_line(item.title).tags)


def _has_hidden_line(html: str) -> bool:
    row = Row(0, 1, Zone.BODY, "", cut(html, Zone.BODY))
    return any(isinstance(each, BotFields) for each in read_markers(row))


def _taken_from_format_1(items: list[Item], tasks: list[Task]) -> Iterator[int]:
    """Yield the lines where another task has taken what format 1 gives to a ticket's answers."""
    old = {item: task for item, task in zip(items, tasks, strict=True) if task.ticket_format == 1}
    stray_ends = {task.end for task in old.values() if task.rows[-1].is_stray}
    for item, task in zip(items, tasks, strict=True):
        is_taken = item.parent in old or item.line in stray_ends
        if is_taken and item.is_loose and not task.hidden_lines:
            yield item.line
        if item.parent in old and task.rows[-1].is_stray:
            yield next(row.line for row in task.rows if row.is_stray)


def orphaned_lines(document: Document, bot: str) -> Iterator[int]:
    """Yield the lines of the bot's hidden lines that have no task, and of answers under them."""
    blocks = document.blocks
    owned = {
        number for task in document.tasks for r in task.rows for number in range(r.line, r.end)
    }
    is_orphaned = False
    for number, line in enumerate(blocks.lines):
        if number in blocks.top_items:
            is_orphaned = False
        if number in owned or number in blocks.code or line.startswith("#"):
            is_orphaned = False
        elif f"<!-- bot: {bot} " in line:
            is_orphaned = True
            yield number
        elif is_orphaned and any(piece.kind is Kind.ANSWER for piece in cut(line, Zone.QUOTE)):
            yield number


class _Reader:
    """Turns list items into tasks, and gives each line of the file to one task at most."""

    def __init__(self, blocks: Blocks, barred: Collection[int]) -> None:
        self._blocks = blocks
        self._barred = barred
        self._taken = bytearray(len(blocks.lines))
        self._child_ends: dict[Item, int] = {}

    def task(self, item: Item) -> Task:
        """Return the item as a task. Its children must have been read before."""
        line = self._blocks.lines[item.line]
        column, words = item.column, item.column + len(item.box)
        title = cut(line[words:], Zone.TITLE, after_checkbox=True)
        rows = [Row(item.line, item.line + 1, Zone.TITLE, line[:words], title)]
        rows += self._rows(item, range(item.line + 1, item.end), column)
        while rows[-1].zone is Zone.BODY and rows[-1].is_blank:
            rows.pop()
        end = self._child_ends.pop(item, 0)
        own, markers, hidden = _read_comments(rows)
        if rows[-1].end > end:
            stray = self._unindented_answer(item, rows)
            if not stray and len(own) == len(rows):
                stray = self._unindented_continuation(item, rows, markers, ticket_format(hidden))
            if stray:
                rows += self._rows(item, stray, column)
                own, markers, hidden = _read_comments(rows)
            end = rows[-1].end
        self._taken[item.line : end] = b"\1" * (end - item.line)
        if item.parent:
            self._child_ends.setdefault(item.parent, end)
        mark_answers(own, ticket_format(hidden))
        return Task(
            line=item.line,
            end=end,
            depth=item.depth,
            box=item.box,
            is_loose=item.is_loose,
            markers=tuple(markers),
            hidden_lines=hidden,
            rows=tuple(own),
        )

    def _rows(self, item: Item, numbers: range, column: int) -> list[Row]:
        """Return those of these lines that no child has taken, as rows of the item."""
        blocks = self._blocks
        outer_quotes = blocks.lines[item.line].count(">", 0, column)
        quoted = {number for quote in item.quotes for number in quote}
        rows: list[Row] = []
        for number in numbers:
            if self._taken[number] or (rows and number < rows[-1].end):
                continue
            zone = Zone.QUOTE if number in quoted else Zone.BODY
            zone = Zone.TITLE if number < item.title_end else zone
            is_stray = number >= item.end
            prefix = _margin_pattern(outer_quotes + (zone is Zone.QUOTE or is_stray), column)
            end = blocks.comment_ends.get(number, number + 1)
            lines = [prefix.sub("", line, count=1) for line in blocks.lines[number:end]]
            content = "\n".join(lines)
            is_code = number in blocks.code
            pieces = whole(content) if is_code else cut(content, zone)
            start = blocks.lines[number].removesuffix(lines[0])
            rows.append(Row(number, end, zone, start, pieces, is_code, is_stray))
        return rows

    def _unindented_answer(self, item: Item, rows: list[Row]) -> range:
        """Return the lines of an answer right under the task that is indented too little."""
        lines, code = self._blocks.lines, self._blocks.code
        start = item.end
        while start < len(lines) and not lines[start].replace(">", "").strip():
            start += 1
        if start == len(lines) or start in code or not starts_answer(lines[start]):
            return range(0)
        in_parent = item.parent and start < item.parent.end
        if in_parent and not any(QUESTION_START.search(row.content) for row in rows):
            return range(0)
        return range(rows[-1].end, unindented.answer_end(self._blocks, start, self._taken))

    def _unindented_continuation(
        self, item: Item, rows: list[Row], markers: list[Marker], version: int | None
    ) -> range:
        """Return the lines that go on from a question or answer with too little indentation."""
        blocks = self._blocks
        start = end = rows[-1].end
        if start == len(blocks.lines) or self._taken[start] or start in self._barred:
            return range(0)
        if version == 1 or not is_open_ended(rows, markers, version):
            return range(0)
        if item.parent and any(start in quote for quote in item.parent.quotes):
            return range(0)
        quotes = blocks.lines[item.line].count(">", 0, item.column)
        while unindented.continues_line_above(blocks, end, quotes) and not self._taken[end]:
            end = blocks.comment_ends.get(end, end + 1)
        return range(start, end)


@cache
def _margin_pattern(quotes: int, column: int) -> re.Pattern[str]:
    """Return the pattern of a line's margin: so many ">", or else indentation up to `column`."""
    indent = rf"^[ \xa0]{{0,{column}}}(?:(?<!.)\t+)?"
    return re.compile(rf"^(?:[ \t\xa0]*>){{1,{quotes}}}[ \xa0]?|{indent}" if quotes else indent)


def _read_comments(rows: list[Row]) -> tuple[list[Row], list[Marker], tuple[BotFields, ...]]:
    """The task's rows, markers and hidden lines.

    A bot's second hidden line is what remains of a task whose title was deleted. What follows it
    was written about that task, so it is left out of this one.
    """
    markers: list[Marker] = []
    hidden: dict[str, BotFields] = {}
    for index, row in enumerate(rows):
        found = list(read_markers(row))
        lines = [each for each in found if isinstance(each, BotFields)]
        if row.zone is Zone.BODY and any(line.bot in hidden for line in lines):
            return rows[:index], markers, tuple(hidden.values())
        markers += [each for each in found if isinstance(each, Marker)]
        for line in lines:
            hidden.setdefault(line.bot, line)
    return rows, markers, tuple(hidden.values())
