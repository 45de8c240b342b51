"""Plans what a tick, an untick or a new stage tag does to its ticket."""

from collections.abc import Iterator
from datetime import UTC, datetime

from mdbridge.sync.facts import Facts
from mdbridge.sync.plan.matching import match_tasks
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.steps import CountAsSent, Hold, Overrule, SetState, Step
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import AS_TASK, CLOSED, Edit, Ticket

_EVER = datetime.fromtimestamp(0, UTC)


def state_of_line(line: TicketLine, ticket: Ticket, facts: Facts) -> Step | None:
    """Return the step for the state that a ticket's line asks for, if the person has changed it."""
    if not (wanted := line.edited_state):
        return None
    edit = Edit(ticket.ref, "state", line.hidden.at or "", wanted)
    base, sent = line.hidden.state, facts.journal.values_before(edit)
    verb = "untick to" if base == CLOSED else "move to"
    words = "tick" if wanted == CLOSED else f"{verb} #{wanted}"

    def held(reason: str) -> Hold:
        return Hold(line.task.line, ticket.label, words, reason, ("state",))

    if wanted in (ticket.state, *sent[-1:]):
        return CountAsSent(edit)
    if wanted in sent or edit in facts.replayed:
        return Overrule(edit.ref, words)
    if refusal := facts.unchecked.get(edit):
        return held(f"Refused ({words}): {refusal}")
    if " " in wanted:
        return held("Held: this line has several new stage tags. Keep one.")
    if wanted == CLOSED:
        is_unopposed = base is not None  # A tick goes with any move on the board.
    else:
        # A view that has not reloaded goes on from its own last edit, on the old base.
        is_unopposed = ticket.state == [base, *sent][-1] and not line.task.checked
    if not is_unopposed:
        return Overrule(edit.ref, words)
    return SetState(line.task.line, ticket, edit, words)


def tick_of_task(task: AgentTask, ticket: Ticket, facts: Facts) -> Step:
    """Return the step for a ticked `#agent` task whose ticket has been made."""
    tick = Edit(ticket.ref, "state", AS_TASK, CLOSED)
    is_old = ticket.state == CLOSED or facts.journal.values_before(tick) or tick in facts.replayed
    return CountAsSent(tick) if is_old else SetState(task.line, ticket, tick, "tick")


def doubtful_edits(facts: Facts) -> dict[Edit, datetime]:
    """Return the edits of a state that could repeat an old one, so that history has to be read.

    Each comes with the time from which to read it. An unknown base, or an attempt that was cut off,
    can hide a move there and back.
    """
    journal, doubtful = facts.journal, {}
    for edit in (step.edit for step in _state_steps(facts) if isinstance(step, SetState)):
        if edit.base == AS_TASK:
            is_known = journal.covers(edit)
            written_at: datetime | None = _EVER
        else:
            is_known = bool(journal.values_before(edit)) or journal.bases.get(edit.ref) == edit.base
            written_at = facts.index.lines[edit.ref].hidden.written_at
        if since := journal.attempts.get(edit) if is_known else written_at:
            doubtful[edit] = since
    return doubtful


def _state_steps(facts: Facts) -> Iterator[Step | None]:
    for line in facts.index.lines.values():
        if line.ticket:
            yield state_of_line(line, line.ticket, facts)
    if any(each.task.checked for each in facts.index.agent_tasks):
        for match in match_tasks(facts):
            if match.ticket and match.task.task.checked and not (match.is_taken or match.mistake):
                yield tick_of_task(match.task, match.ticket, facts)
