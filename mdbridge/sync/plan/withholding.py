"""Holds those steps of a finished plan that would send foreign words or stray bytes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mdbridge.encoding import legible
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Facts
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.provenance import ANSWER, NEW_TASK, Provenance
from mdbridge.sync.read.withheld import HeldAnswer, reason_to_hold
from mdbridge.sync.steps import Change, CountAsSent, Create, Hold, Plan, Post, SetState, Step
from mdbridge.sync.ticket_line import label_of
from mdbridge.sync.tracker import Tracker


@dataclass(frozen=True)
class _HoldTask(Hold):
    """Holds an `#agent` task, and with it the tickets that wait for its relations."""

    def take(self, tracker: Tracker, done: Done) -> None:
        super().take(tracker, done)
        done.unfinished.add(self.line)


def with_holds(
    plan: Plan, facts: Facts, provenance: Provenance, answers: Sequence[HeldAnswer]
) -> Plan:
    """Return the plan with a hold in the place of each step that must wait, and for each answer."""
    plan = plan._replace(edits=[_accepting_only_own(e, facts, provenance) for e in plan.edits])
    holds = [
        *_answer_holds(answers, facts.index),
        *_task_holds(plan, facts, provenance),
        *_edit_holds(plan, facts.index, provenance),
    ]
    if not holds:
        return plan
    whole = {hold.line for hold in holds if isinstance(hold, _HoldTask)}
    parts = {(hold.line, part) for hold in holds for part in hold.parts}
    lines = {ref: line.task.line for ref, line in facts.index.lines.items()}

    def is_held(step: Step | Post) -> bool:
        if getattr(step, "line", None) in whole:
            return True
        if isinstance(step, Post):
            return step.part == "body" and (step.line, "body") in parts
        if isinstance(step, Change | CountAsSent):
            return (lines.get(step.edit.ref), step.edit.field) in parts
        return False

    posts = [post for post in plan.posts if not is_held(post)]
    answered = {*facts.answered, *(post.answer.ref for post in posts)}
    return plan._replace(
        posts=posts,
        edits=[*holds, *(step for step in plan.edits if not is_held(step))],
        reopenings=[each for each in plan.reopenings if each.ticket.ref in answered],
    )


def _accepting_only_own(step: Step, facts: Facts, provenance: Provenance) -> Step:
    """Return the step as one that only closes, if it is a tick that git brought."""
    if not (isinstance(step, SetState) and step.receipt):
        return step
    ref, field, _, value = step.edit
    source = provenance.source_of((ref, label_of(facts.index.lines[ref].task)), field, value)
    return replace(step, receipt=None) if source else step


def _answer_holds(answers: Sequence[HeldAnswer], index: TicketIndex) -> Iterator[Hold]:
    for answer, reason, is_in_file in answers:
        if line := index.lines.get(answer.ref):
            label = line.ticket and line.ticket.label
            words = f"answer: {legible(answer.text)}"
            yield Hold(line.task.line, label, words, reason, (ANSWER,) if is_in_file else ())


def _task_holds(plan: Plan, facts: Facts, provenance: Provenance) -> Iterator[Hold]:
    """Yield a hold for each `#agent` task that would make or change a ticket, and must not."""
    writes = (s for s in (*plan.posts, *plan.edits) if isinstance(s, Create | Change | Post))
    writing = {step.line for step in writes}
    for task in facts.index.agent_tasks:
        if task.line in writing:
            text = f"{task.title}\n\n{task.body}".strip()
            source = provenance.source_of([task.name], NEW_TASK, text)
            if reason := reason_to_hold("task", text, source, [task.name], provenance):
                made = filter(None, map(facts.journal.created.get, task.keys))
                words = f"create: {legible(task.title)}"
                yield _HoldTask(task.line, None, words, reason, keeps_out=tuple(made))


def _edit_holds(plan: Plan, index: TicketIndex, provenance: Provenance) -> Iterator[Hold]:
    """Yield a hold for each edit of a ticket's line that must not be sent."""
    for ref, edits in _edits_by_ticket(plan).items():
        if (line := index.lines.get(ref)) is None:
            continue
        for field, (value, words) in edits.items():
            source = provenance.source_of((ref, label_of(line.task)), field, value)
            occasion = [ref, field, line.hidden.at or ""]
            if reason := reason_to_hold("edit", words, source, occasion, provenance):
                label = line.ticket and line.ticket.label
                yield Hold(line.task.line, label, legible(words), reason, (field,))


def _edits_by_ticket(plan: Plan) -> Mapping[str, Mapping[str, tuple[str, str]]]:
    """Return by ref and field each value that the plan would send, and that in words."""
    edits: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for post in plan.posts:
        if post.part == "body":
            edits[post.answer.ref]["body"] = post.answer.text, post.answer.text
    for step in plan.edits:
        if isinstance(step, Change):
            ref, field, _, value = step.edit
            edits[ref][field] = value, value if field == "body" else step.words
    return edits
