"""What each task stands under and comes after, as the person sees it. No I/O.

Markdown is stricter: to it, two spaces under `1.` nest nothing, a paragraph ends a list, and the
number in `- [ ] 2.1 Step` is only text.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from mdbridge.document import Document, Task
from mdbridge.document.rearrange import tasks_by_list
from mdbridge.sync.read.sections import Sections, TaggedHeading

Number = tuple[int, ...]
"""Of a step: (2, 1) for "2.1", and (2,) for "2." and "2.0"."""

PARENT_SIGN = "The tasks below are parts of this one."
_LIST_NUMBER = re.compile(r"([0-9]+)[.)]\s*$")
TYPED_NUMBER = re.compile(r"\**([0-9]{1,9}(?:\.[0-9]{1,3}){1,5}|[0-9]{1,9}(?=[.)]))[.)]?\** ")


class Position(NamedTuple):
    """The tasks that one task stands under, and comes after."""

    parent: Task | None
    step_before: Task | None
    """In a numbered list."""


class Outline:
    """The position of each task that is in no comment."""

    def __init__(self, document: Document) -> None:
        self.sections = Sections(document)
        self.positions: dict[Task, Position] = {}
        """In the order of the file."""
        self.numbers: dict[Task, Number] = {}
        """Of the tasks that are steps."""
        self._above_in_list = {
            below: above for tasks in tasks_by_list(document) for above, below in pairwise(tasks)
        }
        self._last_step: dict[Task | None, Task] = {}
        self._of_headings: dict[TaggedHeading, Task | None] = {}
        previous = None
        for task, holder in _with_holders(document, self.sections.commented):
            if previous and self.sections.start_of(task.line) > previous.line:
                previous = None
            self._add(task, holder or self._task_of_heading(task), previous)
            previous = task

    def among(self, counted: Collection[Task]) -> dict[Task, Position]:
        """Return each task's position if all but the `counted` tasks are passed over."""
        found: dict[Task, Position] = {}
        for task, (parent, before) in self.positions.items():
            found[task] = Position(
                found[parent].parent if parent and parent not in counted else parent,
                found[before].step_before if before and before not in counted else before,
            )
        return found

    def step_before_in_part(self, task: Task) -> Task | None:
        """Return the step before, unless it is in another section, which a pass may skip."""
        before, part_at = self.positions[task].step_before, self.sections.part_at
        return before if before and part_at(before.line) == part_at(task.line) else None

    def ancestry(self, task: Task | None) -> Iterator[Task]:
        """Yield the task and those that it stands under, the nearest first."""
        while task:
            yield task
            task = self.positions[task].parent

    def _task_of_heading(self, task: Task) -> Task | None:
        """Return the task that stands for the heading above.

        That is its first, if that has its title or says so in its description.
        """
        heading = self.sections.heading_at(task.line)
        if heading and heading not in self._of_headings:
            is_finished = task.checked and task.ticket_format
            says_so = any(PARENT_SIGN in row.content for row in task.rows)
            is_it = says_so or _words_of(task) == heading.head.title
            self._of_headings[heading] = task if is_it and not is_finished else None
            heading = heading.outer
        while heading and not self._of_headings.get(heading):
            heading = heading.outer
        return self._of_headings[heading] if heading else None

    def _add(self, task: Task, parent: Task | None, previous: Task | None) -> None:
        number = _list_number(task)
        if number is None and (typed := _typed_number(task)):
            number, parent = self._by_typed_number(typed, parent, previous)
        before = None
        if number:
            self.numbers[task] = number
            above = self._last_step.get(parent)
            before = above if above and self._goes_on_from(above, task) else None
            self._last_step[parent] = task
        self.positions[task] = Position(parent, before)

    def _by_typed_number(
        self, number: Number, holder: Task | None, previous: Task | None
    ) -> tuple[Number | None, Task | None]:
        """Return a task's number and parent. The app can only nest a row under the one above."""
        steps = [(each, self.numbers.get(each, ())) for each in self.ancestry(previous)]
        parents = [self.positions[e].parent for e, its in steps if _is_next(its, number)]
        if parents:
            return number, holder if holder in parents else parents[0]
        if len(number) == 1:
            return number, holder
        for step, its in steps:
            if its == number[:-1]:
                return number, step
            if its[:-1] == number[:-1] and its < number:
                return number, self.positions[step].parent
        return number if number[-1] == 1 else None, holder  # "3.12 support" is no step.

    def _goes_on_from(self, above: Task, task: Task) -> bool:
        theirs, mine = self.numbers[above], self.numbers[task]
        if _list_number(task):
            return self._above_in_list.get(task) is above or _is_next(theirs, mine)
        is_near = self.sections.start_of(task.line) < above.line
        return _is_next(theirs, mine) or (is_near and theirs < mine)


def _with_holders(
    document: Document, hidden: Collection[int]
) -> Iterator[tuple[Task, Task | None]]:
    """Yield each task that is not on a `hidden` line, with the one that it looks nested in."""
    above: list[Task] = []
    end = 0
    for task in (each for each in document.tasks if each.line not in hidden):
        adjoins = not any(map(str.strip, document.blocks.lines[end : task.line]))
        # The next number is the next step, even if a tab makes it look indented.
        step = next(filter(_list_number, above), None)
        if step and task.line >= step.end and _is_next(_list_number(step), _list_number(task)):
            above.remove(step)
        above = [e for e in above if task.line < e.end or (adjoins and _is_indented(task, e))]
        yield task, next(iter(above), None)
        above, end = [task, *above], max(end, task.end)


def _is_indented(task: Task, above: Task) -> bool:
    """Tell whether a task looks nested. One space counts only if the kind of list changes too."""
    mine, theirs = (len(re.split(r"\S", e.bullet.expandtabs(4))[0]) for e in (task, above))
    return mine - theirs > (bool(_list_number(task)) == bool(_list_number(above)))


def _is_next(earlier: Number | None, later: Number | None) -> bool:
    return (*earlier[:-1], earlier[-1] + 1) == later if earlier else False


def _list_number(task: Task) -> Number | None:
    found = _LIST_NUMBER.search(task.bullet)
    return (int(found[1]),) if found else None


def _typed_number(task: Task) -> Number | None:
    found = TYPED_NUMBER.match(_words_of(task))
    return tuple(map(int, found[1].removesuffix(".0").split("."))) if found else None


def _words_of(task: Task) -> str:
    """Return a task's title, less the id that a ticket's line starts with."""
    return task.head.title.partition(" ")[2] if task.ticket_format else task.head.title
