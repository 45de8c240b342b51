"""The three-way merge of a plain field: what was typed, what it was before, and the board's."""

from typing import NamedTuple

from mdbridge.document import Task
from mdbridge.sync import reasons
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import Field, Versions, rebased
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.steps import Change, CountAsSent, Overrule, SetField, Step
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import AS_TASK, UNKNOWN_LABEL, Edit, Ticket
from mdbridge.sync.view import Origin, Trail, part_of_line, part_of_task

_DOUBTS = {
    Origin.UNCLEAR: reasons.MAYBE_ANOTHER_VIEW,
    Origin.OLD_UNDO: reasons.DATED_EARLIER,
    Origin.OLD_COPY: None,
}


class Subject(NamedTuple):
    """A ticket's line, or an `#agent` task that has or gets a ticket."""

    task: Task
    ticket: Ticket
    hidden: HiddenLine
    """The base of its edits: `written`, with all that its view has sent since."""
    written: HiddenLine
    task_name: str | None = None
    """Of an `#agent` task."""
    is_draft: bool = False
    """Its ticket has not reached the backlog, so nobody else can have changed it."""

    @classmethod
    def of_line(cls, line: TicketLine, ticket: Ticket) -> "Subject":
        return cls(line.task, ticket, line.hidden, line.written)

    @classmethod
    def of_task(cls, task: AgentTask, ticket: Ticket, facts: Facts) -> "Subject":
        profile = facts.index.profile
        written = HiddenLine(ticket.ref, profile.stage_tags[0], AS_TASK)
        hidden = rebased(written, facts.journal.last_values(ticket.ref, AS_TASK), profile)
        is_draft = profile.is_new(ticket.ref) or ticket.ref in facts.drafts
        return cls(task.task, ticket, hidden, written, task.name, is_draft)

    def edit(self, name: str, value: str) -> Edit:
        return Edit(self.ticket.ref, name, self.hidden.at or "", value)

    def trail(self, name: str, facts: Facts) -> Trail:
        """Return what one of its parts has been in the view that saved the file."""
        if self.task_name is None:
            return facts.view.trail(part_of_line(self.ticket.ref, self.hidden.at, name))
        return facts.view.trail(part_of_task(self.task_name, name))


def merge(field: Field, typed: str, subject: Subject, facts: Facts) -> Step | None:
    """Return the step for a value that the person has typed, or None if it says nothing."""
    edit = subject.edit(field.name, typed)
    sent = facts.journal.last_value(edit)
    if typed == sent or (edit.base == AS_TASK and not (typed or sent)):
        return None
    versions = Versions(typed, sent, subject.hidden, subject.ticket)
    difference = field.difference(versions, lambda name: _label_of(name, facts))
    if difference is None:
        return CountAsSent(edit)
    step = SetField(
        subject.task.line, subject.ticket, edit, difference.words, field, difference.base
    )
    if subject.is_draft and not subject.ticket.gates:  # Gates are set after all its fields.
        return step
    is_as_written = field.is_base(typed, subject.written)
    if doubt := doubted(step, subject, facts, is_as_written=is_as_written):
        return doubt
    if field.is_opposed(versions):
        return step.overruled(reasons.BOARD_CHANGED)
    if field.needs_journal and not facts.journal.covers(edit):
        return step.overruled(reasons.MAYBE_OLD_COPY)
    return step


def doubted(
    step: Change, subject: Subject, facts: Facts, *, is_as_written: bool
) -> Overrule | None:
    """Overrule a step that takes back a sent edit, unless the same view's next save did that.

    `is_as_written` says that the step's value is the one that the hidden line has.
    """
    if not (sent := facts.journal.values_before(step.edit)):
        return None
    origin = subject.trail(step.edit.field, facts).origin
    takes_back = origin.is_old or is_as_written or step.edit.value in sent
    return unless_undo(step, origin) if takes_back else None


def unless_undo(step: Change, origin: Origin) -> Overrule | None:
    """Overrule a step that takes an edit back, if its save may not be the person's undo."""
    return step.overruled(_DOUBTS[origin]) if origin in _DOUBTS else None


def _label_of(name: str, facts: Facts) -> str:
    """Return the label for a ref. An id that the person has typed is its own label."""
    if ticket := facts.tickets.get(name):
        return ticket.label
    return UNKNOWN_LABEL if facts.index.profile.owns(name) else name
