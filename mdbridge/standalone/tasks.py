"""Tasks and answers as a bot sees them, and how it names one. Line numbers start at 1."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

from mdbridge import document
from mdbridge.answers import answers_in
from mdbridge.document import format1
from mdbridge.document.rows import Kind, Zone, join
from mdbridge.document.text import fingerprint
from mdbridge.errors import TodoError
from mdbridge.private import commented_out_lines, with_private_marked, without_private

TaskErrorCode = Literal["usage", "not_found", "inconsistent_state"]

_LINES_NAMED = 10
_NOT_DESCRIPTION = (Kind.MARKER, Kind.ANSWER, Kind.PRIVATE)


class TaskError(TodoError):
    """The request does not fit the file."""

    code: TaskErrorCode

    def __init__(self, code: TaskErrorCode, message: str, hint: str) -> None:
        super().__init__(code, message, hint)


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What the person has typed in reply under a task, without private text."""

    id: str
    """Changes with the words of the answer or its question, but not when they are reformatted."""
    text: str
    question: str | None
    task_line: int
    task_title: str
    is_cut_short: bool = False
    """Text follows that may be the rest of it, and is left out since it may be private."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """A task of the todo file as it was when it was read, without private text."""

    line: int
    title: str
    checked: bool
    depth: int
    tags: tuple[str, ...]
    due: date | None
    description: str
    questions: tuple[str, ...]
    suggestions: tuple[str, ...]
    answers: tuple[Answer, ...]
    synced_by: str | None
    """The bot that mirrors this task from a ticket, and so handles its answers."""


Selector = int | str | Task
"""A line number, text that only one title holds, or a task that was read earlier."""


@dataclass(frozen=True)
class ListedTask:
    """A task of the parsed file, with what a bot may see of it. No private text is in that."""

    todo: document.Document
    parsed: document.Task
    depth: int

    @property
    def title(self) -> str:
        return self.parsed.head.title

    @property
    def line(self) -> int:
        return self.parsed.line + 1

    @cached_property
    def public(self) -> Task:
        """The task as the API hands it out."""
        head, markers = self.parsed.head, self._shared.markers
        return Task(
            line=self.line,
            title=head.title,
            checked=self.parsed.checked,
            depth=self.depth,
            tags=head.tags,
            due=head.due,
            description=self._description(),
            questions=tuple(each.text for each in markers if each.kind == "question"),
            suggestions=tuple(each.text for each in markers if each.kind == "suggested"),
            answers=tuple(map(self._public_answer, self.answers)),
            synced_by=self.parsed.synced_by,
        )

    @cached_property
    def answers(self) -> list[document.Answer]:
        """The answers with their places in the file, in the order of `public.answers`."""
        if self.parsed.ticket_format == 1:
            return list(self._format_1_answers())
        return list(answers_in(self.todo, self.parsed))

    @cached_property
    def _shared(self) -> document.Task:
        return with_private_marked(self.parsed)

    def _format_1_answers(self) -> Iterator[document.Answer]:
        labelled = {row.line for row in self._shared.rows if row.has(Kind.ANSWER)}
        questions = {marker.piece: marker for marker in self._shared.markers}
        for answer in format1.answers_of(self.parsed):
            if answer.line in labelled and (text := without_private(answer.text)):
                meaning = answer.fingerprint if text == answer.text.strip() else fingerprint(text)
                question = answer.question and questions.get(answer.question.piece)
                yield replace(answer, text=text, fingerprint=meaning, question=question)

    def _public_answer(self, answer: document.Answer) -> Answer:
        question = answer.question.text if answer.question else None
        digest = hashlib.sha256(f"{question or ''}\0{answer.fingerprint}".encode()).hexdigest()
        return Answer(
            id=digest[:12],
            text=answer.text,
            question=question,
            task_line=self.line,
            task_title=self.title,
            is_cut_short=answer.is_cut_short,
        )

    def _description(self) -> str:
        """Return the Markdown of the task's quotes, without markers, answers and private text."""
        answered = {row.line: row for answer in self.answers for row in answer.rows}
        lines: list[str] = []
        end = None
        for row in (answered.get(row.line, row) for row in self._shared.rows):
            if row.zone is Zone.QUOTE:
                words = join([piece for piece in row.pieces if piece.kind not in _NOT_DESCRIPTION])
                lines += [] if row.line == end else [""]
                lines.append(words.strip() if row.has(Kind.MARKER) else words)
                end = row.end
        return "\n".join(lines).strip("\n")


def listed(todo: document.Document) -> Iterator[ListedTask]:
    """Yield the tasks that have a GFM checkbox and are not private, at their depth among those."""
    private = commented_out_lines(todo)
    ends: list[int] = []
    for task in todo.tasks:
        if not task.is_loose and task.line not in private:
            ends = [end for end in ends if end > task.line]
            yield ListedTask(todo, task, depth=len(ends))
            ends.append(task.end)


def select(tasks: Sequence[ListedTask], selector: Selector) -> ListedTask:
    """Return the one task that the selector names. Raises TaskError for none, or for several."""
    if isinstance(selector, Task):
        # Lines shift as the person edits, so a line number cannot tell namesakes apart for long.
        name = f"the title {selector.title!r}"
        found = [task for task in tasks if task.title == selector.title]
        found = [task for task in found if task.public == selector] or found
    elif isinstance(selector, int):
        name = f"its checkbox on line {selector}"
        found = [task for task in tasks if task.line == selector]
    else:
        name = f"{selector!r} in its title"
        words = required(selector, "task's title").casefold()
        found = [task for task in tasks if words in task.title.casefold()]
        found = [task for task in found if words == task.title.casefold()] or found
    if not found:
        raise TaskError("not_found", f"No task has {name}.", "List the tasks, then try again.")
    if len(found) > 1:
        lines = ", ".join(str(task.line) for task in found[:_LINES_NAMED])
        raise TaskError(
            "usage",
            f"{len(found)} tasks have {name}: see lines {lines}.",
            "Give more of the title, or the line number.",
        )
    return found[0]


def required(text: str, what: str) -> str:
    """Return the text as the one line that the file would hold. Raises TaskError if it is empty."""
    if words := document.flatten(text):
        return words
    raise TaskError("usage", f"The {what} is empty.", "Give some words.")
