"""What an `#agent` task stands under and comes after, as the person sees it. No I/O.

Markdown is stricter: to it, two spaces under `1.` nest nothing, and a paragraph ends a list.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from mdbridge.document import Document, Task
from mdbridge.document.rearrange import tasks_by_list


class Position(NamedTuple):
    """The tasks that one task stands under, and comes after."""

    parent: Task | None
    step_before: Task | None
    """In a numbered list."""


def outline(document: Document, counted: Collection[Task]) -> dict[Task, Position]:
    """Return the position of each of the `counted` tasks among them. Others are passed over."""
    in_list = {
        below: above for tasks in tasks_by_list(document) for above, below in pairwise(tasks)
    }
    last_step: dict[Task | None, Task] = {}
    step_before: dict[Task, Task | None] = {}
    positions = {}
    for task, ancestors in _with_ancestors(document):
        if _number(task) is not None:
            holder = next(iter(ancestors), None)
            above = last_step.get(holder)
            if above and (in_list.get(task) is above or _number(task) == (_number(above) or 0) + 1):
                step_before[task] = above if above in counted else step_before.get(above)
            last_step[holder] = task
        if task in counted:
            parent = next((each for each in ancestors if each in counted), None)
            positions[task] = Position(parent, step_before.get(task))
    return positions


def is_numbered(task: Task) -> bool:
    return _number(task) is not None


def _with_ancestors(document: Document) -> Iterator[tuple[Task, list[Task]]]:
    """Yield each task with those that it looks nested in, the nearest first."""
    above: list[Task] = []
    end = 0
    for task in document.tasks:
        adjoins = not any(map(str.strip, document.blocks.lines[end : task.line]))
        # The next number is the next step, even if a tab makes it look indented.
        step = next(filter(is_numbered, above), None)
        if step and task.line >= step.end and _number(task) == (_number(step) or 0) + 1:
            above.remove(step)
        above = [e for e in above if task.line < e.end or (adjoins and _is_indented(task, e))]
        yield task, above
        above, end = [task, *above], max(end, task.end)


def _is_indented(task: Task, above: Task) -> bool:
    """Tell whether a task looks nested. One space counts only if the kind of list changes too."""
    mine, theirs = (len(re.split(r"\S", e.bullet.expandtabs(4))[0]) for e in (task, above))
    return mine - theirs > (is_numbered(task) == is_numbered(above))


def _number(task: Task) -> int | None:
    found = re.search(r"([0-9]+)[.)]\s*$", task.bullet)
    return int(found[1]) if found else None
