"""Plans the fields that `share` turns on, and drags. They can name tickets that are yet to be made.

A new ticket that gets a blocker or a parent is created as a draft, and released once it has them,
so that no agent is handed it too early.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from mdbridge.document import Task
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import OPTIONAL_FIELDS, PARENT, Field, Surroundings
from mdbridge.sync.plan.gates import Gate, disowned_gates, gate_steps
from mdbridge.sync.plan.merge import Subject, merge
from mdbridge.sync.plan.order import order_steps, placing_steps, returning_steps
from mdbridge.sync.plan.state import state_at_release
from mdbridge.sync.read.outline import Position
from mdbridge.sync.steps import Adopt, Create, Hold, Release, SetField, Step, hold_task
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import UNKNOWN_LABEL, Ticket

_Positions = Mapping[Task, Position]


def with_relations(facts: Facts, steps: Sequence[Step]) -> list[Step]:
    """Return the steps, followed by those for the optional fields, the drafts and the drags."""
    unsafe = {step.line for step in steps if isinstance(step, Hold) and "title" in step.parts}
    lines = {ref: e for ref, e in facts.index.lines.items() if e.task.line not in unsafe}
    positions = _positions(facts, steps) if "plan" in facts.options.share else {}
    steps = list(_held_behind_held_tasks(facts, steps, positions))
    tasks = list(_tasks_with_tickets(facts, steps))
    fields = _OptionalFields(facts, tasks, positions)
    of_tasks = [step for task in tasks for step in fields.of_task(task)]
    # All or none, so that they reach the backlog in the order in which they were typed.
    as_draft = any(isinstance(step, SetField) and step.field.names_tickets for step in of_tasks)
    as_draft = as_draft or any(map(state_at_release, tasks))
    of_lines = [Subject.of_line(line, line.ticket) for line in lines.values() if line.ticket]
    gates = list(gate_steps([*of_lines, *tasks], steps, positions, facts)) if positions else []
    as_draft |= any(isinstance(e, Gate) and facts.index.profile.is_new(e.ticket.ref) for e in gates)
    drafts = [t for t in tasks if t.ticket.ref in facts.drafts or (as_draft and t.is_draft)]
    return [
        *(replace(step, as_draft=as_draft) if isinstance(step, Create) else step for step in steps),
        *of_tasks,
        *sorted((step for line in lines.values() for step in fields.of_line(line)), key=_turn),
        *gates,
        *disowned_gates(tasks, facts),
        *(
            Release(e.task.line, e.ticket, _ancestors(e.task, positions), state_at_release(e))
            for e in drafts
        ),
        *order_steps([*of_lines, *tasks], facts),
        *placing_steps(tasks, facts),
        *returning_steps([*of_lines, *tasks], [*steps, *gates], facts),
    ]


def _turn(step: Step) -> int:
    """Rank a step so that what ends a wait goes first, or turning a plan round would be a cycle."""
    if not isinstance(step, SetField):
        return 2
    if step.field is PARENT:
        return 1 if step.edit.value else 0
    return 0 if set(step.edit.value.split()) < set(step.base.split()) else 2


def _positions(facts: Facts, steps: Sequence[Step]) -> _Positions:
    """Return what each ticket and each task that gets one stands under, and comes after."""
    index = facts.index
    adopted = {step.line for step in steps if isinstance(step, Adopt)}
    tasks = {e.task for e in index.agent_tasks if e.line in adopted or not e.task.checked}
    return index.owners.outline.among(tasks.union(line.task for line in index.lines.values()))


def _ancestors(task: Task, positions: _Positions) -> list[int]:
    lines = []
    while task in positions and (parent := positions[task].parent):
        lines.append((task := parent).line)
    return lines


def _held_behind_held_tasks(
    facts: Facts, steps: Sequence[Step], positions: _Positions
) -> Iterator[Step]:
    """Yield the steps, holding each new task whose parent or step before gets no ticket."""
    made = {step.line: step for step in steps if isinstance(step, Create | Adopt)}
    held: dict[Task | None, str] = {}
    reasons: dict[int, str] = {}
    for each in facts.index.agent_tasks:
        awaited = next(filter(None, map(held.get, positions.get(each.task, ()))), None)
        if awaited and isinstance(made.get(each.line), Create):
            reasons[each.line] = f'Waiting: "{awaited}" has no ticket yet.'
        if each.line not in made or each.line in reasons:
            held[each.task] = each.title
    for step in steps:
        if isinstance(step, Create) and (reason := reasons.get(step.line)):
            yield hold_task(step.line, step.title, reason)
        else:
            yield step


def _tasks_with_tickets(facts: Facts, steps: Sequence[Step]) -> Iterator[Subject]:
    """Yield the `#agent` tasks that have a ticket, or a stand-in for the one that they get."""
    profile, tasks = facts.index.profile, {each.line: each for each in facts.index.agent_tasks}
    for step in steps:
        if isinstance(step, Create):
            ref, stage = profile.new_ref(step.key), profile.stage_tags[0]
            ticket = Ticket(ref, UNKNOWN_LABEL, None, step.title, "", stage, facts.now)
        elif isinstance(step, Adopt):
            ticket = step.ticket
        else:
            continue
        yield Subject.of_task(tasks[step.line], ticket, facts)


class _OptionalFields:
    """Reads each shared field from a task and its surroundings, and has it merged."""

    def __init__(self, facts: Facts, tasks: Sequence[Subject], positions: _Positions) -> None:
        self._facts = facts
        self._fields = [field for field in OPTIONAL_FIELDS if field.share in facts.options.share]
        self._positions = positions
        self._new = {each.task.line: each.ticket.ref for each in tasks}
        self._drafts = {each.task for each in tasks if each.is_draft}
        self._refs = {line.task.line: ref for ref, line in facts.index.lines.items()} | self._new

    def of_task(self, subject: Subject) -> Iterator[Step]:
        """Yield the steps that give the ticket of an `#agent` task all that the task says."""
        around = Surroundings()
        if position := self._positions.get(subject.task):
            parent, step_before = (self._refs.get(e.line) if e else "" for e in position)
            around = Surroundings(parent, step_before)
        return self._merged(subject, {f: f.on_task(subject.task, around) for f in self._fields})

    def of_line(self, line: TicketLine) -> Iterator[Step]:
        """Yield the steps for what the person has changed of a ticket's line and its place."""
        if line.ticket and self._fields:
            around = self._around(line, line.ticket)
            values = {field: field.edited_value(line, around) for field in self._fields}
            yield from self._merged(Subject.of_line(line, line.ticket), values)

    def _around(self, line: TicketLine, ticket: Ticket) -> Surroundings:
        """Return a line's surroundings. Only a new task counts as its step before."""
        index = self._facts.index
        before = self._positions.get(line.task, Position(None, None)).step_before
        is_unstarted = ticket.state == index.profile.stage_tags[0]
        return Surroundings(
            parent=index.parent_of(line.task, self._new),
            step_before=self._new[before.line] if before in self._drafts and is_unstarted else None,
            all_tickets=lambda: chain(index.lines, index.left_alone),
        )

    def _merged(self, subject: Subject, values: Mapping[Field, str | None]) -> Iterator[Step]:
        for field, value in values.items():
            if value is not None and (step := merge(field, value, subject, self._facts)):
                yield step
