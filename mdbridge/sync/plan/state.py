"""Plans what a tick, an untick or a new stage tag does to its ticket."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from mdbridge.sync import reasons
from mdbridge.sync.conversation.shown import shown_entries
from mdbridge.sync.facts import Facts
from mdbridge.sync.line_state import CANCELLED, is_closed, is_parked, state_of, state_on_task
from mdbridge.sync.outgoing import ASIDE
from mdbridge.sync.plan.matching import match_tasks
from mdbridge.sync.plan.merge import Subject, doubted
from mdbridge.sync.plan.upgrade import UpgradeHold
from mdbridge.sync.read.saves import state_asked_for
from mdbridge.sync.steps import STAGE_BEFORE_TICK, CountAsSent, Hold, Overrule, SetState, Step
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import AS_TASK, CLOSED, Edit, Ticket

_EVER = datetime.fromtimestamp(0, UTC)
_CLOSINGS = {CLOSED: "tick", CANCELLED: "cancellation"}


def state_of_line(line: TicketLine, ticket: Ticket, facts: Facts) -> Step | None:
    """Return the step for the state that a ticket's line asks for, if the person has changed it."""
    wanted = state_asked_for(line, facts.view)
    step = _state_step(wanted, Subject.of_line(line, ticket), facts) if wanted else None
    was_ignored = facts.options.is_upgrading and (wanted == CANCELLED or is_parked(wanted))
    if was_ignored and isinstance(step, SetState | Overrule):
        return UpgradeHold(step.line, ticket.label, step.words, "", ("state",))
    return step


def state_of_task(subject: Subject, facts: Facts) -> Step | None:
    """Return the step for the state of an `#agent` task, if it has changed since the last save."""
    if subject.is_draft and not subject.task.checked:
        return None  # It gets its state when it is released.
    wanted = state_on_task(subject.task, subject.hidden.state) or facts.index.profile.stage_tags[0]
    return None if wanted == subject.hidden.state else _state_step(wanted, subject, facts)


def state_at_release(subject: Subject) -> str | None:
    """Return the state that a draft gets in the place of the first stage, if its task names one."""
    return state_on_task(subject.task) if subject.is_draft and not subject.task.checked else None


def _state_step(wanted: str, subject: Subject, facts: Facts) -> Step:
    ticket, base = subject.ticket, subject.hidden.state
    edit = subject.edit("state", wanted)
    theirs, verb = state_of(ticket), "untick" if is_closed(base) else "move"
    words = _CLOSINGS.get(wanted) or f"{verb} to #{wanted.replace(':', ' until ')}"
    step = SetState(subject.task.line, ticket, edit, words, wanted, base)

    def held(reason: str) -> Hold:
        return Hold(subject.task.line, ticket.label, words, reason, ("state",))

    if wanted == theirs:
        return CountAsSent(edit)
    if doubt := doubted(step, subject, facts, is_as_written=wanted == subject.written.state):
        return doubt
    if edit in facts.replayed or base is None:
        return step.overruled(reasons.MAYBE_OLD_COPY)
    if refusal := facts.unchecked.get(edit):
        return held(f"Refused ({words}): {refusal}")
    if " " in wanted:
        return held("Held: this line has several new stage tags. Keep one.")
    if is_closed(wanted):
        return _closing_step(step, subject, facts)
    if subject.task.checked:
        return step.overruled(reasons.STILL_TICKED)
    if _is_opposed(step, facts):
        is_bare_untick = is_closed(base) and wanted == _tag_at_tick(subject, facts)[0]
        # The ticket is open again, which is all that such an untick asks for.
        return CountAsSent(edit) if is_bare_untick else step.overruled(reasons.BOARD_CHANGED)
    return replace(step, state=_stage_to_restore(subject, wanted, facts))


def _is_opposed(step: SetState, facts: Facts) -> bool:
    """Tell whether the board has moved the ticket, in a way that the step does not go with."""
    ticket, theirs = step.ticket, state_of(step.ticket)
    if theirs == step.shown or (is_closed(theirs) and is_closed(step.shown)):
        return False
    # Parking and unparking take several writes, so an earlier try may have stopped half-way.
    was_tried = step.edit in facts.journal.attempts
    if theirs == facts.index.profile.stage_tags[0]:
        return not (is_parked(step.state) or (was_tried and is_parked(step.shown)))
    is_half_parked = ticket.awaits_reply and not ticket.open_question
    return not (was_tried and is_parked(step.state) and is_half_parked)


def _closing_step(step: SetState, subject: Subject, facts: Facts) -> Step:
    """A tick or a cancellation goes with any move on the board, but not with the other of them."""
    if step.ticket.state == CLOSED and not is_closed(step.shown):
        return step.overruled(reasons.BOARD_CHANGED)
    if step.state == CLOSED and _lacks_newest_completion(subject):
        return replace(step.overruled(reasons.UNSEEN_COMPLETION), is_held=True)
    is_tick = step.state == CLOSED and not is_closed(step.shown)
    return _tick_step(step, subject, facts) if is_tick else step


def _tick_step(step: SetState, subject: Subject, facts: Facts) -> Step:
    """A tick accepts the receipt that its lines show, unless somebody has words on that.

    Nobody can tell praise from a wish, so words that come with the tick go to the agent instead.
    Once the lines show them as sent, the receipt is outdated, and a tick only closes.
    """
    ticket, hidden = subject.ticket, subject.hidden
    asked = ticket.questions[-1] if ticket.questions else None
    entry = asked and ticket.entry_of(asked.id)
    if not (asked and entry and entry.is_receipt):
        return step
    has_prompt = hidden.ask == asked.id
    if not has_prompt and (asked.reply or entry not in (shown_entries(hidden, ticket) or ())):
        return step
    if asked.reply or _has_unsent_words(ticket.ref, facts):
        return replace(step.overruled(reasons.WORDS_ON_RECEIPT), is_held=True)
    return replace(step, receipt=asked.id)


def _has_unsent_words(ref: str, facts: Facts) -> bool:
    """Tell whether the file or a copy of it may have an answer for the ticket, even a held one."""
    line = facts.index.lines.get(ref)
    answers = (*facts.unsent, *(line.answers if line else ()))
    is_unclear = line is not None and bool(line.said.unclear)
    return is_unclear or any(each.ref == ref and each.question != ASIDE for each in answers)


def _lacks_newest_completion(subject: Subject) -> bool:
    """Tell whether an agent has completed the ticket since these lines were written."""
    entries = subject.ticket.entries
    newest = next((each for each in reversed(entries) if each.kind == "completion"), None)
    if newest is None or newest.mark == subject.hidden.ask:
        return False
    if (shown := shown_entries(subject.hidden, subject.ticket)) is not None:
        return newest not in shown
    written_at = _EVER if subject.task_name else subject.hidden.written_at
    return written_at is not None and newest.at > written_at


def _stage_to_restore(subject: Subject, wanted: str, facts: Facts) -> str:
    """Return where an untick or unparking puts the ticket: where it was, if its tag is the same.

    The tag may be long outdated in a view that has not reloaded.
    """
    tag, stage = _tag_at_tick(subject, facts)
    base = subject.hidden.state
    is_undo = is_closed(base) or (is_parked(base) and not is_parked(wanted))
    return stage if is_undo and tag == wanted else wanted


def _tag_at_tick(subject: Subject, facts: Facts) -> tuple[str, str]:
    """Return the tag that this view showed when it last ticked or parked it, and the true stage."""
    recorded = facts.journal.last_value(subject.edit(STAGE_BEFORE_TICK, "")) or ""
    tag, _, stage = recorded.partition(" ")
    return tag, stage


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
    for match in match_tasks(facts):
        if match.ticket and not match.mistake:
            yield state_of_task(Subject.of_task(match.task, match.ticket, facts), facts)
