"""Plans the edits of a ticket's box, stage tag and title, and holds those that look unmeant."""

from collections.abc import Iterator

from mdbridge.document import has_answer_label
from mdbridge.quote.doubts import doubt_in_title
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import DUE, TITLE, Surroundings, mistyped_field
from mdbridge.sync.line_state import CANCELLED, is_parked, state_of
from mdbridge.sync.plan.merge import Subject, merge
from mdbridge.sync.plan.state import state_of_line
from mdbridge.sync.reasons import BOARD_CHANGED
from mdbridge.sync.steps import Hold, Overrule, Step
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Ticket


def title_line_steps(line: TicketLine, ticket: Ticket, facts: Facts) -> list[Step]:
    """Return the steps for the line's state and its title."""
    state, title = state_of_line(line, ticket, facts), TITLE.edited_value(line, Surroundings())
    steps: list[Step | None]
    if title is None:
        steps = [state]
    elif hold := _hold_for_unmeant_title(line, title, ticket, facts):
        steps = [hold] if "state" in hold.parts else [hold, state]
    else:
        steps = [state, merge(TITLE, title, Subject.of_line(line, ticket), facts)]
    return [*filter(None, steps), *_repeated_edits(line, ticket, facts)]


def _repeated_edits(line: TicketLine, ticket: Ticket, facts: Facts) -> Iterator[Overrule]:
    """Yield a note for each field that went back to its sent value after an overruled edit.

    That looks like no edit at all, though the board has moved on from the value.
    """
    if not line.outdated:
        return
    theirs = {} if line.edited_state else {"state": state_of(ticket)}
    unedited = (field for field in (TITLE, DUE) if field.edited_value(line, Surroundings()) is None)
    theirs |= {field.name: field.on_ticket(ticket) for field in unedited}
    for name, value in theirs.items():
        edit = Subject.of_line(line, ticket).edit(name, value)
        if facts.journal.was_overruled(edit) and facts.journal.last_value(edit) != value:
            yield Overrule(line.task.line, ticket, name, f"edit of the {name}", BOARD_CHANGED)


def _hold_for_unmeant_title(
    line: TicketLine, title: str, ticket: Ticket, facts: Facts
) -> Hold | None:
    """Return a hold if what was typed probably means something other than a new title."""
    if title == TITLE.on_ticket(ticket):
        return None
    parts: tuple[str, ...] = ("title",)
    if line.is_joined_to_task_above(ticket.label):
        parts = ("title", "state")
        advice = f"the line of {ticket.label} is no list item to Markdown. Start its list with 1."
    elif facts.index.is_another_task(line, ticket):
        parts = ("title", "state")
        advice = (
            f"this task has taken the place of {ticket.label}. If it is that ticket, start its "
            f"title with {ticket.label}. If not, cut this line and paste it as a new task."
        )
    elif line.task.title_runs_on:
        if line.edited_state == CANCELLED or is_parked(line.edited_state):
            parts = ("title", "state")  # The tag may be part of a note of the person's own.
        advice = "the title runs on below its line. Join it up, or move a note under the >."
    elif line.hidden.ask and has_answer_label(title) and not has_answer_label(ticket.title):
        advice = "an answer is in the title. Move it to the end of the question."
    elif doubt := doubt_in_title(line.task.rows):
        advice = doubt
    elif mistake := mistyped_field(title, facts.options.share, ticket.title):
        advice = mistake
    else:
        return None
    return Hold(line.task.line, ticket.label, TITLE.in_words(title), f"Held: {advice}", parts)
