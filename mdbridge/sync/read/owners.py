"""Tells whose each task is: the agents', the person's, or only text in a description. No I/O."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import Enum, auto

from mdbridge.document import Document, Task
from mdbridge.document.additions import LABELLED
from mdbridge.document.head import AGENT_TAG, OWN_TAG, has_stage_tag
from mdbridge.sync.read.outline import Outline


class Owner(Enum):
    """Whose a task is, and why."""

    TICKET = auto()
    AGENT_BY_TAG = auto()
    AGENT_BY_HEADING = auto()
    AGENT_BY_PARENT = auto()
    """A numbered step of an `#agent` task, none of whose steps is tagged."""
    DESCRIPTION = auto()
    """An item of a checklist."""
    OWN_STEP = auto()
    """It is tagged `#me`, or is an untagged step among tagged ones."""
    UNDECIDED = auto()
    """An untagged step among tickets."""
    PRIVATE = auto()

    @property
    def is_agent(self) -> bool:
        return self in (Owner.AGENT_BY_TAG, Owner.AGENT_BY_HEADING, Owner.AGENT_BY_PARENT)


class Owners:
    """The owner of each task that is in no comment. `own_tasks` are those with no hidden line."""

    def __init__(self, document: Document, own_tasks: Collection[Task]) -> None:
        self.outline = outline = Outline(document)
        self.of: dict[Task, Owner] = {}
        """In the order of the file."""
        self.first_step: dict[Task, Task] = {}
        """By step, the first one under its parent, or else in its list."""
        own = set(own_tasks)
        stated = {task: _stated(task, is_own=task in own) for task in outline.positions}
        first_under: dict[Task, Task] = {}
        in_list: dict[Task | None, set[Owner | None]] = defaultdict(set)
        for task in outline.numbers:
            parent, before = outline.positions[task].parent, outline.step_before_in_part(task)
            first = self.first_step[before] if before else task
            self.first_step[task] = first_under.setdefault(parent, first) if parent else first
            in_list[self.first_step[task]].add(stated[task])
        for task, owner in stated.items():
            self.of[task] = owner or self._implied(task, in_list[self.first_step.get(task)])

    def tasks(self, *owners: Owner) -> Iterator[Task]:
        """Yield the tasks that have one of these owners."""
        return (task for task, owner in self.of.items() if owner in owners)

    def parts_to_read_whole(self) -> set[int]:
        """Return the `Sections.part_at` in which a task of the person's bears on other items."""
        outline = self.outline
        return {
            outline.sections.part_at(task.line)
            for task, owner in self.of.items()
            if owner not in (Owner.TICKET, Owner.DESCRIPTION)
            and (
                (task in outline.numbers and not task.depth)
                or (outline.positions[task].parent and not task.depth)
                or (outline.sections.heading_at(task.line) and not task.checked)
            )
        }

    def _implied(self, task: Task, in_its_list: Collection[Owner | None]) -> Owner:
        """Return the owner of a task with no tag, from those of the tasks around it."""
        parent, is_step = self.outline.positions[task].parent, task in self.outline.numbers
        above = self.of[parent] if parent else Owner.TICKET
        is_inside = parent is not None and task.line < parent.end
        if is_inside and (above is Owner.DESCRIPTION or (above.is_agent and not is_step)):
            return Owner.DESCRIPTION
        if has_stage_tag(task.head) and LABELLED.match(task.head.markdown):
            return Owner.PRIVATE  # A copy of a ticket's line, or one that lost its hidden line.
        if self.outline.sections.heading_at(task.line) and (
            above.is_agent or above is Owner.TICKET
        ):
            return Owner.AGENT_BY_HEADING
        if Owner.TICKET in in_its_list:
            return Owner.UNDECIDED if task.is_open and task.head.title else Owner.OWN_STEP
        if Owner.AGENT_BY_TAG in in_its_list:
            return Owner.OWN_STEP
        return Owner.AGENT_BY_PARENT if is_step and above.is_agent else Owner.PRIVATE


def _stated(task: Task, *, is_own: bool) -> Owner | None:
    """Return the owner that a task's own lines name."""
    if not is_own:
        return Owner.TICKET
    if OWN_TAG in task.head.tags:
        return Owner.OWN_STEP
    return Owner.AGENT_BY_TAG if AGENT_TAG in task.head.tags else None
