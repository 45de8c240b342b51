"""Ends a pass: replaces the file, and records what the next pass has to know."""

from mdbridge import encoding, size_limits
from mdbridge.errors import SignedOutError, UnavailableError
from mdbridge.sync import without_parser
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Afterwards, Facts, Options
from mdbridge.sync.read.hints import hints
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import comment_ends
from mdbridge.sync.read.todo import Todo
from mdbridge.sync.render import Rendered
from mdbridge.sync.render.waiting import render_waiting
from mdbridge.sync.report import Report
from mdbridge.sync.state import State


def save(
    todo: Todo,
    facts: Facts,
    done: Done,
    afterwards: Afterwards,
    rendered: Rendered,
    state: State,
    report: Report,
) -> bool:
    """Write the rendered text. Return False if it has no room, or the person has saved since."""
    index = facts.index
    if rendered.is_file_full:
        state.record_read(todo.snapshot.stamp)
        return False
    # First, so that no crash leaves an item to be skipped that the journal knows to be outdated.
    busy = _busy_lines(index, done, afterwards, rendered)
    todo.record_idle_items(afterwards.tickets, busy, rendered.added, facts.order.ranks)
    state.record_notes(index.answers())
    state.record_heading(rendered.heading)
    if not todo.write(rendered.text):
        return False
    state.record_read(report.stamp)
    state.record_added(rendered.added)
    old_bases = {ref: line.hidden.at or "" for ref, line in index.lines.items()}
    state.record_written(rendered.bases, old_bases, [each.answer for each in done.given_up])
    if not (index.troubles or report.held or state.unsent()):
        state.record_clean(without_parser.checksum(encoding.encode(rendered.text), index.profile))
    return True


def save_waiting_notes(
    todo: Todo, outage: UnavailableError, state: State, options: Options
) -> None:
    """Put a note under each task whose typing has to wait for the board."""
    # Other failures word themselves anew each time, and so would each write the file.
    reason = outage if isinstance(outage, SignedOutError) else "the board cannot be reached."
    answers = todo.index.answers()
    state.record_notes(answers)
    index = todo.index.with_sent_edits(state.journal(todo.index.lines))
    waiting = {(each.ref, each.text) for each in state.unsent()}  # A sent one may go again.
    sent = state.sent(each for each in answers if (each.ref, each.text) not in waiting)
    text = render_waiting(index, sent, f"Waiting: {reason}", options.share)
    if size_limits.fits(text):
        todo.write(text)


def give_hints(todo: Todo, state: State, report: Report) -> None:
    """Warn once of each line that stays private though it looks meant for the agent.

    A pass that was overtaken does so too, since the next one skips those lines.
    """
    found = dict(hints(todo.index))
    given = state.given_hints(found)
    report.warn(*(text for key, text in found.items() if key not in given))
    state.record_hints(found.keys() - given)


def _busy_lines(
    index: TicketIndex, done: Done, afterwards: Afterwards, rendered: Rendered
) -> set[int]:
    """Return the lines that this pass had to do with, or that the next one must see again."""
    gated = (ref for ref, ticket in afterwards.tickets.items() if ticket.gates)
    return {
        *comment_ends(index.document),
        *filter(None, [index.document.blocks.waiting_heading]),
        *(task.line for task in rendered.edited),
        *(task.line for task in index.agent_tasks),
        *(task.line for task in index.own_tasks_with_answers()),
        *(line.task.line for line in index.lines.values() if line.has_typing),
        *(task.line for task in index.owners.tasks(Owner.OWN_STEP) if task.is_open),
        *(index.lines[ref].task.line for ref in gated if ref in index.lines),
        *done.reasons,
        *(line for trouble in index.troubles for line in trouble.lines),
    }
