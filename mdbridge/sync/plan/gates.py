"""Blocks the tickets that wait for something which only the file has, and frees them again.

That is a step of the person's own, or a held child. A gate's key says only which.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from mdbridge.document import Task
from mdbridge.document.head import AGENT_TAG, OWN_TAG
from mdbridge.document.rows import Zone
from mdbridge.document.text import CODE_SPAN
from mdbridge.errors import RefusedError
from mdbridge.quote.doubts import doubt_in_title
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Facts
from mdbridge.sync.line_state import CANCELLED, closing_on
from mdbridge.sync.plan.merge import Subject
from mdbridge.sync.plan.upgrade import UpgradeHold
from mdbridge.sync.read.outline import Outline, Position
from mdbridge.sync.read.owners import Owner, Owners
from mdbridge.sync.report import Event
from mdbridge.sync.steps import Hold, Remember, SetState, Step, hold_task
from mdbridge.sync.tracker import CLOSED, Edit, Ticket, Tracker

_OWN_STEP, _HELD_CHILD = "own-step", "held-task"
_TAG_AS_A_WORD = re.compile(rf"(?i)(?<!\S)#{AGENT_TAG}(?![\w/-])")
_UNDECIDED = (
    f"Held: whose step is this? Tag it #{AGENT_TAG} for the agents, or #{OWN_TAG} to do it "
    "yourself. The steps after it wait."
)
_STARTED = f"Held: an agent has started on this, so #{OWN_TAG} counts only once it is in #backlog."
_STRANDING = "Held: the steps after this cancelled one still wait. To free them, delete it."
_BOTH_TAGS = f"Held: #{OWN_TAG} keeps this task private. Remove that tag or #{AGENT_TAG}."


@dataclass(frozen=True)
class Gate(Step):
    """Gives a ticket the gates that its place in the file calls for, which may be none."""

    line: int
    ticket: Ticket
    awaits_own_step: bool
    children: Collection[int]
    """The lines of the `#agent` tasks under it. Only the steps before tell whether one is held."""

    def take(self, tracker: Tracker, done: Done) -> None:
        ticket = done.created.get(self.ticket.ref, self.ticket)
        if tracker.profile.is_new(ticket.ref):
            return
        has_held_child = any(n not in done.adopted or n in done.unfinished for n in self.children)
        keys = [_HELD_CHILD] * has_held_child + [_OWN_STEP] * self.awaits_own_step
        words = f"wait for {'your step' if self.awaits_own_step else 'a held task'}"
        is_changed = keys != sorted(ticket.gates)
        if is_changed or ticket.state == CLOSED:  # One that was closed does not tell its gates.
            try:
                tracker.set_gates(ticket.ref, keys)
            except RefusedError as refusal:
                reason = f"Refused (its wait for the steps around it): {refusal}"
                Hold(self.line, ticket.label, "wait", reason).take(tracker, done)
                done.unfinished.add(self.line)
                return
        if is_changed:
            done.events.append(Event("linked", ticket.label, words if keys else "end of the wait"))
        if keys or ticket.gates:
            done.remembered.append(_record(ticket.ref, keys))


def gate_steps(
    subjects: Sequence[Subject],
    steps: Iterable[Step],
    positions: Mapping[Task, Position],
    facts: Facts,
) -> Iterator[Step]:
    """Yield a step for each ticket whose gates may have to change, once `steps` are taken."""
    owners, backlog = facts.index.owners, facts.index.profile.stage_tags[0]
    own_steps = set(owners.tasks(Owner.OWN_STEP, Owner.UNDECIDED))
    # One with no box could never be ticked.
    open_steps = {task for task in own_steps if task.is_open and task.box}
    waiting, may_have_waited = (
        _waiting_for(each, owners.outline, positions) for each in (open_steps, own_steps)
    )
    stranded = dict(_stranded(subjects, own_steps, waiting, owners.outline))
    for step in sorted(set(stranded.values()), key=lambda each: each.line):
        yield Hold(step.line, None, f"cancellation: {step.head.title}", _STRANDING)
    reopened = {
        each.line
        for each in steps
        if isinstance(each, SetState) and (each.ticket.state, each.state) == (CLOSED, backlog)
    }
    children = _new_children(positions, facts)
    for subject in subjects:
        task, ticket = subject.task, subject.ticket
        awaits = task in waiting or task in stranded or OWN_TAG in task.head.tags
        if task.line in reopened:
            if awaits or task in may_have_waited:
                yield Gate(task.line, ticket, awaits, children.get(task, ()))
            continue
        is_gated_here = ticket.gates and (
            # Another person's file has the ticket too, and knows nothing of this one's steps.
            task in may_have_waited or facts.journal.last_value(_record(ticket.ref, ()))
        )
        if not (ticket.stage and task.is_open and (awaits or task in children or is_gated_here)):
            continue
        is_unstarted = subject.is_draft or ticket.gates or ticket.parking or ticket.state == backlog
        if not is_unstarted:
            if OWN_TAG in task.head.tags:
                yield Hold(task.line, ticket.label, f"#{OWN_TAG}", _STARTED)
        elif not facts.options.is_upgrading:
            yield Gate(task.line, ticket, awaits, children.get(task, ()))
        elif awaits:
            yield UpgradeHold(task.line, ticket.label, "waits for your step", "")


def disowned_gates(tasks: Iterable[Subject], facts: Facts) -> Iterator[Remember]:
    """Yield a step that leaves its gates to each ticket which the file has lost.

    Its new line will stand apart from the person's step, which must not count as deleting that.
    """
    of_tasks = {each.ticket.ref for each in tasks}
    for ref, ticket in facts.tickets.items():
        is_lost = ticket.gates and not (facts.index.holds(ref) or ref in of_tasks)
        if is_lost and facts.journal.last_value(_record(ref, ())):
            yield Remember(_record(ref, ()))


def unclear_owners(owners: Owners) -> Iterator[Hold]:
    """Yield a hold for each task that may be the agents' or the person's."""
    for task, owner in owners.of.items():
        if owner is Owner.UNDECIDED:
            yield hold_task(task.line, task.head.title, _UNDECIDED)
        elif owner is Owner.OWN_STEP and AGENT_TAG in task.head.tags and task.is_open:
            yield hold_task(task.line, task.head.title, _BOTH_TAGS)
        elif owner is Owner.PRIVATE and (doubt := _doubt_that_hides_the_tag(task)):
            yield hold_task(task.line, task.head.title, f"Held: {doubt}")


def _doubt_that_hides_the_tag(task: Task) -> str | None:
    """Return why a task is held whose `#agent` is in a span that may be meant literally."""
    title = "\n".join(row.content for row in task.rows if row.zone is Zone.TITLE)
    has_tag = task.is_open and _TAG_AS_A_WORD.search(re.sub(CODE_SPAN, "", title))
    return doubt_in_title(task.rows) if has_tag else None


def _new_children(positions: Mapping[Task, Position], facts: Facts) -> dict[Task | None, list[int]]:
    """Return by task the lines of the open `#agent` tasks under it."""
    children = defaultdict(list)
    for each in facts.index.agent_tasks:
        if each.task.is_open and each.task in positions:
            children[positions[each.task].parent].append(each.line)
    return children


def _waiting_for(
    steps: Collection[Task], outline: Outline, positions: Mapping[Task, Position]
) -> set[Task | None]:
    """Return the steps after any of these, the tasks under those, and the parents of these."""
    return {*_followers(steps, outline), *(positions[step].parent for step in steps)}


def _followers(steps: Collection[Task], outline: Outline) -> dict[Task | None, Task]:
    """Return the steps after any of these and the tasks under those, each with the nearest."""
    later: dict[Task | None, Task] = {}
    for task, (parent, _) in outline.positions.items() if steps else ():
        before = outline.step_before_in_part(task)
        if step := before if before in steps else later.get(before) or later.get(parent):
            later[task] = step
    return later


def _stranded(
    subjects: Iterable[Subject],
    own_steps: Iterable[Task],
    waiting: Collection[Task | None],
    outline: Outline,
) -> Iterator[tuple[Task, Task]]:
    """Yield each task whose ticket waits only for a step that was cancelled, with that step."""
    cancelled = {step for step in own_steps if closing_on(step) == CANCELLED}
    followers = _followers(cancelled, outline)
    for subject in subjects:
        task, ticket = subject.task, subject.ticket
        is_waiting = task.is_open and _OWN_STEP in ticket.gates
        if is_waiting and task in followers and task not in waiting:
            yield task, followers[task]


def _record(ref: str, keys: Sequence[str]) -> Edit:
    """Return what the journal keeps of the gates that this file has given a ticket."""
    return Edit(ref, "gates", "plan", " ".join(keys))
