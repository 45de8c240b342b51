"""The part of a plan that deals with blockers, parents, due dates and drags. No I/O."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import chain, combinations, islice
from typing import NamedTuple

from mdbridge.document import Task
from mdbridge.document.head import spelt_id
from mdbridge.sync.order import Drag
from mdbridge.sync.outline import Position, outline
from mdbridge.sync.read import TicketIndex
from mdbridge.sync.record import Record, Sharing, short_digest
from mdbridge.sync.steps import (
    UNKNOWN_LABEL,
    Accept,
    Adopt,
    Change,
    Create,
    Date,
    Facts,
    Hold,
    Link,
    Nest,
    Overrule,
    Release,
    Reorder,
    Step,
)
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import AS_TASK, Edit, Field, Ticket

_MOST_BASES_TRIED = 2_000
_NO_ORDER = (
    "Held: this board has no order of its own, so a drag changes nothing. "
    'Drag it back, or take "order" out of "share" in the config.'
)


class _Subject(NamedTuple):
    """A ticket's line, or an `#agent` task that has or gets a ticket."""

    task: Task
    ticket: Ticket
    record: Record
    is_draft: bool = False

    def edit(self, field: Field, value: str) -> Edit:
        return Edit(self.ticket.ref, field, self.record.at or "", value)


def with_relations(index: TicketIndex, facts: Facts, steps: Sequence[Step]) -> list[Step]:
    """`steps`, with tickets that get relations created as drafts, and what follows from that."""
    unsafe = {s.line for s in steps if isinstance(s, Hold) and "title" in s.parts}
    lines = [line for line in index.lines.values() if line.task.line not in unsafe]
    positions = _positions(index, steps) if "plan" in facts.share else {}
    steps = list(_in_turn(index, steps, positions))
    tasks = list(_agent_tasks(index, facts, steps))
    relations = _Relations(index, facts, tasks, positions)
    of_tasks = [step for task in tasks for step in relations.of_task(task)]
    # All or none, so that they reach the backlog in the order in which they were typed.
    as_draft = any(isinstance(step, Link | Nest) for step in of_tasks)
    drafts = [t for t in tasks if t.ticket.ref in facts.drafts or (as_draft and t.is_draft)]
    return [
        *(replace(s, as_draft=as_draft) if isinstance(s, Create) else s for s in steps),
        *of_tasks,
        *(step for line in lines for step in relations.of_line(line)),
        *(
            Release(each.task.line, each.ticket, _ancestors(each.task, positions))
            for each in drafts
        ),
        *(step for drag in facts.drags for step in relations.of_drag(drag, unsafe)),
    ]


def open_blockers(ticket: Ticket) -> frozenset[str] | None:
    """As its line is to show them."""
    if ticket.blockers is None and ticket.stage:
        return None
    return frozenset(map(spelt_id, ticket.blockers or ()) if ticket.stage else ())


def _positions(index: TicketIndex, steps: Sequence[Step]) -> Mapping[Task, Position]:
    adopted = {step.line for step in steps if isinstance(step, Adopt)}
    tasks = {e.task for e in index.agent_tasks if e.line in adopted or not e.task.checked}
    return (
        outline(index.document, tasks.union(e.task for e in index.lines.values())) if tasks else {}
    )


def _ancestors(task: Task, positions: Mapping[Task, Position]) -> list[int]:
    parent = positions[task].parent if task in positions else None
    return [parent.line, *_ancestors(parent, positions)] if parent else []


def _in_turn(
    index: TicketIndex, steps: Sequence[Step], positions: Mapping[Task, Position]
) -> Iterator[Step]:
    """A task waits while the one that it stands under, or comes after, gets no ticket."""
    made = {step.line: step for step in steps if isinstance(step, Create | Adopt)}
    held: dict[Task | None, str] = {}
    reasons: dict[int, str] = {}
    for each in index.agent_tasks:
        awaited = next(filter(None, map(held.get, positions.get(each.task, ()))), None)
        if awaited and isinstance(made.get(each.line), Create):
            reasons[each.line] = f'Waiting: "{awaited}" has no ticket yet.'
        if each.line not in made or each.line in reasons:
            held[each.task] = each.title
    for step in steps:
        if isinstance(step, Create) and (reason := reasons.get(step.line)):
            tasks = ((step.line, step.title), *step.namesakes)
            yield from (Hold(line, None, f"create: {title}", reason) for line, title in tasks)
        else:
            yield step


def _agent_tasks(index: TicketIndex, facts: Facts, steps: Sequence[Step]) -> Iterator[_Subject]:
    tasks = {each.line: each.task for each in index.agent_tasks}
    for step in steps:
        if isinstance(step, Create):
            ref, stage = index.profile.new_ref(step.key), index.profile.stage_tags[0]
            ticket = Ticket(ref, UNKNOWN_LABEL, None, step.title, "", stage, datetime.now(UTC))
        elif isinstance(step, Adopt):
            ticket = step.ticket
        else:
            continue
        is_draft = isinstance(step, Create) or ticket.ref in facts.drafts
        yield _Subject(tasks[step.line], ticket, Record(ticket.ref, at=AS_TASK), is_draft)


class _Relations:
    def __init__(
        self,
        index: TicketIndex,
        facts: Facts,
        tasks: Sequence[_Subject],
        positions: Mapping[Task, Position],
    ) -> None:
        self._index = index
        self._facts = facts
        self._positions = positions
        self._new = {each.task.line: each.ticket.ref for each in tasks}
        self._drafts = {each.task for each in tasks if each.is_draft}
        self._refs = {line.task.line: ref for ref, line in index.lines.items()} | self._new

    def of_task(self, subject: _Subject) -> Iterator[Step]:
        head = subject.task.head
        if "due" in self._facts.share:
            yield from self._due(subject, head.due)
        if position := self._positions.get(subject.task):
            parent, before = (self._refs.get(e.line) if e else "" for e in position)
            if before is not None:
                yield from self._after(subject, head.after.union(filter(None, [before])))
            if parent is not None:
                yield from self._parent(subject, parent)

    def of_line(self, line: TicketLine) -> Iterator[Step]:
        if line.ticket is None:
            return
        subject, share = _Subject(line.task, line.ticket, line.record), self._facts.share
        if "due" in share and line.has_edited_due:
            yield from self._due(subject, line.task.head.due)
        step_before = self._positions.get(line.task, Position(None, None)).step_before
        is_unstarted = line.ticket.state == self._index.profile.stage_tags[0]
        if step_before and step_before in self._drafts and is_unstarted:
            yield from self._after(subject, line.task.head.after | {self._new[step_before.line]})
        elif "plan" in share and line.has_edited_after:
            yield from self._after(subject, line.task.head.after)
        if "plan" in share and line.record.plan_sharing:
            parent = self._index.parent_of(line.task, self._new)
            if parent is not None and self._has_been_nested(line.record, parent):
                yield from self._parent(subject, parent)

    def of_drag(self, drag: Drag, unsafe: Collection[int]) -> Iterator[Step]:
        line = self._index.lines.get(drag.ref)
        if line is None or line.ticket is None or line.task.line in unsafe:
            return
        backlog = self._index.profile.stage_tags[0]
        if backlog in line.stage_tags().values() and not line.task.checked:
            subject = _Subject(line.task, line.ticket, line.record)
            edit = subject.edit("order", f"{'before' if drag.is_up else 'after'} {drag.passed}")
            words = f"drag {'up' if drag.is_up else 'down'}"
            if self._index.profile.has_order:
                is_further = bool(self._facts.journal.values_before(edit))
                step = Reorder(line.task.line, line.ticket, edit, words, drag, is_further)
                yield self._judged(subject, step)
            else:
                yield Hold(line.task.line, line.ticket.label, words, _NO_ORDER, ("order",))

    def _due(self, subject: _Subject, due: date | None) -> Iterator[Step]:
        edit, record = subject.edit("due", str(due or "")), subject.record
        base = [record.due or "", *self._facts.journal.values_before(edit)][-1]
        current = str(subject.ticket.due or "")
        if edit.value == base == "":
            return
        if edit.value == current:
            yield Accept(edit)
            return
        words = f"due:{due}" if due else "removal of the due date"
        is_unopposed = current == base or record.due_sharing is Sharing.PRIVATE
        step = Date(subject.task.line, subject.ticket, edit, words)
        yield self._judged(subject, step, is_unopposed=is_unopposed)

    def _after(self, subject: _Subject, names: frozenset[str]) -> Iterator[Step]:
        edit = subject.edit("after", " ".join(sorted(names)))
        theirs = open_blockers(subject.ticket) or frozenset()
        earlier = self._facts.journal.values_before(edit)
        if earlier:
            base: frozenset[str] | None = frozenset(earlier[-1].split())
        else:
            base = _with_digest(subject.record.after, theirs, names)
        added, removed = names - (base or frozenset()), (base or frozenset()) - names
        if base is None:
            # It has lost an id that the board has lost too, and may be older than that.
            added, removed = names - theirs, frozenset()
        if {spelt_id(self._label(name)) for name in added} - theirs or removed:
            words = ", ".join(
                (
                    *(f"after:{self._label(name)}" for name in sorted(added)),
                    *(f"removal of after:{self._label(name)}" for name in sorted(removed)),
                )
            )
            step = Link(subject.task.line, subject.ticket, edit, words, added, removed)
            yield self._judged(subject, step)
        elif names or edit.base != AS_TASK:
            yield Accept(edit)

    def _parent(self, subject: _Subject, parent: str) -> Iterator[Step]:
        edit, current = subject.edit("parent", parent), subject.ticket.parent or ""
        earlier = self._facts.journal.values_before(edit)
        # The file need not show a ticket under its parent, so only leaving that one removes it.
        is_leaving = earlier[-1:] == [current] or short_digest([current]) == subject.record.parent
        if parent != current and (parent or is_leaving):
            words = f"nesting under {self._label(parent)}" if parent else "end of the nesting"
            yield self._judged(subject, Nest(subject.task.line, subject.ticket, edit, words))
        elif parent or edit.base != AS_TASK:
            yield Accept(edit)

    def _judged(self, subject: _Subject, step: Change, *, is_unopposed: bool = True) -> Step:
        """An edit that may have been sent before could undo a later change."""
        edit, journal = step.edit, self._facts.journal
        earlier = journal.values_before(edit)
        if earlier[-1:] == [edit.value]:
            return Accept(edit)
        if subject.is_draft:
            return step
        is_new = edit.value not in earlier and journal.covers(edit)
        return step if is_new and is_unopposed else Overrule(edit.ref, step.words)

    def _has_been_nested(self, record: Record, parent: str) -> bool:
        """Deleting a parent's line leaves its children under another, which nobody meant."""
        if short_digest([parent]) == record.parent:
            return False
        refs = chain(self._index.lines, self._index.left_alone)
        return record.parent is None or any(short_digest([ref]) == record.parent for ref in refs)

    def _label(self, name: str) -> str:
        if ticket := self._facts.tickets.get(name):
            return ticket.label
        return UNKNOWN_LABEL if self._index.profile.owns(name) else name


def _with_digest(
    wanted: str | None, theirs: frozenset[str], mine: frozenset[str]
) -> frozenset[str] | None:
    """The ids that the line had when it was written, which are mostly those of the board."""
    if wanted is None:
        return frozenset()
    names = sorted(theirs | mine)
    changes = chain.from_iterable(combinations(names, size) for size in range(len(names) + 1))
    tried = (theirs.symmetric_difference(each) for each in islice(changes, _MOST_BASES_TRIED))
    return next((each for each in tried if short_digest(each) == wanted), None)
