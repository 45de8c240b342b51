"""The three-way merge of a plain field: what was typed, what was last written, and the board's."""

from typing import NamedTuple

from mdbridge.document import Task
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import Field, Versions
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.state import Journal
from mdbridge.sync.steps import Change, CountAsSent, Overrule, SetField, Step
from mdbridge.sync.tracker import AS_TASK, UNKNOWN_LABEL, Edit, Ticket


class Subject(NamedTuple):
    """A ticket's line, or an `#agent` task that has or gets a ticket."""

    task: Task
    ticket: Ticket
    hidden: HiddenLine
    is_draft: bool = False
    """Its ticket has not reached the backlog, so nobody else can have changed it."""

    def edit(self, name: str, value: str) -> Edit:
        return Edit(self.ticket.ref, name, self.hidden.at or "", value)


def merge(field: Field, typed: str, subject: Subject, facts: Facts) -> Step | None:
    """Return the step for a value that the person has typed, or None if it says nothing."""
    edit = subject.edit(field.name, typed)
    sent = facts.journal.last_value(edit)
    if edit.base == AS_TASK and not (typed or sent):
        return None
    versions = Versions(typed, sent, subject.hidden, subject.ticket)
    difference = field.difference(versions, lambda name: _label_of(name, facts))
    if difference is None:
        return CountAsSent(edit)
    step = SetField(
        subject.task.line, subject.ticket, edit, difference.words, field, difference.base
    )
    if subject.is_draft:
        return CountAsSent(edit) if sent == typed else step
    return unless_outdated(
        step,
        facts.journal,
        is_opposed=field.is_opposed(versions),
        needs_journal=field.needs_journal,
    )


def unless_outdated(
    step: Change, journal: Journal, *, is_opposed: bool = False, needs_journal: bool = True
) -> Step:
    """Return the step, unless it was just sent or could undo a later change on the board."""
    edit = step.edit
    if journal.last_value(edit) == edit.value:
        return CountAsSent(edit)
    may_be_old = edit.value in journal.values_before(edit) or (
        needs_journal and not journal.covers(edit)
    )
    return Overrule(edit.ref, step.words) if may_be_old or is_opposed else step


def _label_of(name: str, facts: Facts) -> str:
    """Return the label for a ref. An id that the person has typed is its own label."""
    if ticket := facts.tickets.get(name):
        return ticket.label
    return UNKNOWN_LABEL if facts.index.profile.owns(name) else name
