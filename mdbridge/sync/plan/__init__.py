"""Decides all that a pass does to the tracker, as a list of steps. No I/O."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from mdbridge.sync.merge import quote_steps, title_line_steps
from mdbridge.sync.new_tickets import new_tickets
from mdbridge.sync.read import TicketIndex
from mdbridge.sync.relations import with_relations
from mdbridge.sync.steps import Close, Facts, Hold, Move, Post, Reopen, Step, confirmation, too_many
from mdbridge.sync.tracker import AS_TASK, Answer, Edit

_EVER = datetime.fromtimestamp(0, UTC)


def plan(index: TicketIndex, facts: Facts, *, confirmed: bool = False) -> list[Step]:
    """With `confirmed`, many closes or creates go ahead."""
    edits = with_relations(index, facts, list(_edits(index, facts, confirmed=confirmed)))
    comments = [step for step in edits if isinstance(step, Post)]
    planned = {post.answer.key for post in comments}
    waiting = [answer for answer in facts.waiting if answer.key not in planned]
    steps = [*posts(index, waiting, facts.in_copies), *comments]
    steps += _unless_too_many([s for s in edits if not isinstance(s, Post)], confirmed=confirmed)
    return [*steps, *(Reopen(facts.tickets[ref]) for ref in facts.answered)]


def posts(
    index: TicketIndex, waiting: Sequence[Answer], in_copies: Collection[Answer]
) -> list[Step]:
    lines = {answer.key: index.lines[answer.ref].task.line for answer in index.answers()}
    kept = lines.keys() | {answer.key for answer in in_copies}
    return [Post(each, lines.get(each.key), each.key not in kept) for each in waiting]


def doubtful_edits(index: TicketIndex, facts: Facts) -> dict[Edit, datetime]:
    """The moves that could replay an old one, each with the time from which history must tell.

    An unknown base, or an attempt that was cut off, can hide a move there and back.
    """
    journal, doubtful = facts.journal, {}
    steps = _edits(index, facts, confirmed=True)
    for edit in (step.edit for step in steps if isinstance(step, Close | Move)):
        if edit.base == AS_TASK:
            is_known = journal.covers(edit)
            written_at: datetime | None = _EVER
        else:
            is_known = bool(journal.values_before(edit)) or journal.bases.get(edit.ref) == edit.base
            written_at = index.lines[edit.ref].record.written_at
        if since := journal.attempts.get(edit) if is_known else written_at:
            doubtful[edit] = since
    return doubtful


def _edits(index: TicketIndex, facts: Facts, *, confirmed: bool) -> Iterator[Step]:
    for line in index.lines.values():
        if line.ticket:
            yield from title_line_steps(index, line, line.ticket, facts)
            yield from quote_steps(line, line.ticket, facts)
    yield from new_tickets(index, facts, confirmed=confirmed)


def _unless_too_many(steps: list[Step], *, confirmed: bool) -> list[Step]:
    closes = [step for step in steps if isinstance(step, Close)]
    if not too_many(closes, confirmed=confirmed):
        return steps
    reason = confirmation(closes, "closed")
    return [
        Hold(step.line, step.ticket.label, step.words, reason, ("state",))
        if isinstance(step, Close)
        else step
        for step in steps
    ]
