"""What any bot can do with a todo file, with no board."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from mdbridge import file, size_limits
from mdbridge.document import Editor, format1, is_log_entry_for, log_entry, parse, tombstone
from mdbridge.errors import FileError
from mdbridge.standalone.tasks import (
    Answer,
    ListedTask,
    Selector,
    Task,
    TaskError,
    listed,
    required,
    select,
)

_Result = TypeVar("_Result")


class TodoFile:
    """A todo file in which a bot asks, suggests, and takes answers.

    Each call reads the file afresh. One that raises a TodoError changes nothing.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def tasks(self) -> list[Task]:
        """Return the tasks in the order of the file, sub-tasks included."""
        self._require_file()
        return [task.public for task in listed(parse(file.read(self.path).text))]

    def answers(self) -> list[Answer]:
        """Return the answers that wait, except under tasks that are synced with a board."""
        return [answer for task in self.tasks() if not task.synced_by for answer in task.answers]

    def ask(self, task: Selector, text: str, *, force: bool = False) -> bool:
        """Add a question. Returns False if the task shows it, or its answer is in the Bot Log.

        With `force`, the Bot Log does not count.
        """
        question = required(text, "question")

        def edit(editor: Editor, found: ListedTask) -> bool:
            if question in found.public.questions:
                return False
            if not force and _is_answered_in_log(found, question):
                return False
            if found.answers:  # It could be taken for an answer to the new question.
                raise TaskError(
                    "inconsistent_state",
                    f"An answer waits on line {found.answers[0].line + 1}.",
                    "Read it and archive or clear it, then ask again.",
                )
            editor.ask(found.parsed, question)
            return True

        return self._edit(task, edit)

    def suggest(self, task: Selector, text: str) -> bool:
        """Add a suggestion. Returns False if the task shows it already."""
        suggestion = required(text, "suggestion")

        def edit(editor: Editor, found: ListedTask) -> bool:
            if is_new := suggestion not in found.public.suggestions:
                editor.suggest(found.parsed, suggestion)
            return is_new

        return self._edit(task, edit)

    def archive(self, task: Selector, answer: Answer | str | None = None) -> list[Answer]:
        """Move a task's answers, or only the one given, to the Bot Log, and return them."""
        return self._edit(task, lambda editor, found: _retire(editor, found, answer, logged=True))

    def clear(self, task: Selector, answer: Answer | str | None = None) -> list[Answer]:
        """Erase a task's answers, or only the one given, with no log entry, and return them."""
        return self._edit(task, lambda editor, found: _retire(editor, found, answer, logged=False))

    def _edit(self, selector: Selector, edit: Callable[[Editor, ListedTask], _Result]) -> _Result:
        """Run `edit` on the selected task, write the file, and return what `edit` returned."""

        def plan(text: str) -> tuple[str, _Result]:
            nonlocal selector
            current = parse(text)
            found = select(list(listed(current)), selector)
            selector = found.public  # A second try means this task, wherever it has moved.
            if selector.synced_by:
                raise TaskError(
                    "inconsistent_state",
                    f"The task on line {selector.line} is synced with a board.",
                    f"Use {selector.synced_by} for it.",
                )
            editor = Editor(current)
            result = edit(editor, found)
            return _readable(editor.render()), result

        self._require_file()
        return file.rewrite(self.path, plan)

    def _require_file(self) -> None:
        if file.stamp(self.path) == file.MISSING:
            raise FileError("unreadable_file", f"{self.path} was not found.", "Check the path.")


def _is_answered_in_log(task: ListedTask, question: str) -> bool:
    """Whether the Bot Log has an entry for this question under this task's title."""
    titles = {task.title, task.parsed.head.rendered, format1.title_of(task.parsed)}  # Or older.
    entries = task.todo.log_entries()
    return any(is_log_entry_for(entry, title, question) for entry in entries for title in titles)


def _readable(text: str) -> str:
    """Return the text, or raise FileError if it is too large to be read again."""
    if not size_limits.fits(text):
        raise FileError(
            "too_large",
            "The todo file would become too large to be read.",
            "Write less, or move part of it to another file.",
        )
    return text


def _retire(
    editor: Editor, task: ListedTask, only: Answer | str | None, *, logged: bool
) -> list[Answer]:
    """Erase the task's answers, or `only` one, and return them. `logged` adds Bot Log entries."""
    wanted = only.id if isinstance(only, Answer) else only
    retired = []
    for typed, answer in zip(task.answers, task.public.answers, strict=True):
        if wanted in (None, answer.id):
            retired.append(answer)
            editor.retire(task.parsed, typed, tombstone("answered", logged=logged))
            if logged:
                editor.log(log_entry(datetime.now(UTC), task.title, answer.question, answer.text))
    if task.answers and not retired:
        raise TaskError(
            "inconsistent_state",
            f"The task on line {task.line} has no answer {wanted!r}. It may have been edited.",
            "Read the answers again.",
        )
    return retired
