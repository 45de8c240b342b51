"""Lists the lines of the file that stand under a task, and finds its quote among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from mdbridge.document import Document, Task
from mdbridge.document.rows import Row, Zone
from mdbridge.document.spelling import JOINER
from mdbridge.quote.lines import read_lines

# If it has guards, it was copied from the note that asks for it.
DIVIDER = re.compile(rf"\s*<(?:{JOINER}?!--\s*--{JOINER}?>|!--\s*(?i:bot):)")
"""The start of a line that ends an answer: `<!-- -->`, or any marker."""
BULLET = r"[\s>]*(?:[-*+]|\d+[.)])\s+"
PLAIN_ITEM = re.compile(rf"{BULLET}(?!\\?\[.{{0,2}}\]|.*#agent)\S")
"""The start of a list item that has no checkbox and no `#agent`."""


class FileLine(NamedTuple):
    """A line of the file that belongs to a task, with its index in the document."""

    number: int
    zone: Zone
    text: str
    """The line without the task's indentation, and without one `>`."""
    is_stray: bool
    """Whether it is part of an answer, but not indented enough to lie in the task."""


class TaskLines:
    """The lines below a task's first line, less its sub-tasks, and which of them are its quote."""

    def __init__(self, document: Document, task: Task, bot: str) -> None:
        self.document = document
        self.task = task
        self.hidden = _hidden_row(task, bot)
        """The row that holds this bot's hidden line."""
        self.all = [line for line in own_lines(task) if line.number > task.line]
        self.in_quote = first_quote(self.all)
        # With no quote, both numbers are that of the line before which a new one goes.
        if self.in_quote:
            self.quote_start, self.quote_end = self.in_quote[0].number, self.in_quote[-1].number + 1
        else:
            heads = (row for row in task.rows if row.zone is Zone.TITLE or row is self.hidden)
            self.quote_start = self.quote_end = max(row.end for row in heads)

    @cached_property
    def private_numbers(self) -> set[int]:
        """The numbers of the unquoted lines that share no words, as inside a private span."""
        unquoted = [line for line in self.all if line.zone is not Zone.QUOTE]
        read, _ = read_lines([line.text for line in unquoted])
        return {line.number for line, each in zip(unquoted, read, strict=True) if not each.words}

    def up_to_divider(self, start: int) -> list[FileLine]:
        """Return the task's lines from line `start` up to a sub-task or a divider.

        The hidden line is left out, and is no divider.
        """
        hidden = range(self.hidden.line, self.hidden.end) if self.hidden else range(0)
        lines = (line for line in consecutive(self.all, start) if line.number not in hidden)
        return list(takewhile(lambda line: not DIVIDER.match(line.text), lines))

    def raw_line(self, number: int) -> str:
        """Return any line of the file as it is written, or "" past the file's end."""
        lines = self.document.blocks.lines
        return lines[number] if number < len(lines) else ""


def own_lines(task: Task) -> Iterator[FileLine]:
    """Yield the lines of a task, from its title on, without those of its sub-tasks."""
    for row in task.rows:
        for number, text in enumerate(row.content.split("\n"), row.line):
            yield FileLine(number, row.zone, text, row.is_stray)


def first_quote(lines: Sequence[FileLine]) -> list[FileLine]:
    """Return the lines of the first blockquote among these.

    A blank line with no `>` does not end it, whatever Markdown says.
    """
    first = next((line.number for line in lines if line.zone is Zone.QUOTE), None)
    run = consecutive(lines, first) if first is not None else []
    found = list(takewhile(lambda line: line.zone is Zone.QUOTE or not line.text.strip(), run))
    while found and found[-1].zone is not Zone.QUOTE:
        found.pop()
    return found


def consecutive(lines: Iterable[FileLine], start: int) -> list[FileLine]:
    """Return the lines numbered `start`, `start + 1` and so on, up to the first that is missing."""
    later = enumerate((line for line in lines if line.number >= start), start)
    return [line for _, line in takewhile(lambda pair: pair[0] == pair[1].number, later)]


def _hidden_row(task: Task, bot: str) -> Row | None:
    """Return the first row of a task that holds a hidden line of this bot's."""
    pieces = [hidden.piece for hidden in task.hidden_lines if hidden.bot == bot]
    return next((row for row in task.rows for piece in pieces if piece in row.pieces), None)
