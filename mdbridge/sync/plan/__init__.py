"""Decides all that a pass does to the tracker, from the facts alone. No I/O."""

from collections.abc import Collection, Iterator, Sequence

from mdbridge.sync.facts import Facts
from mdbridge.sync.plan.description import description_steps
from mdbridge.sync.plan.many import held_if_many
from mdbridge.sync.plan.new_tickets import new_tickets
from mdbridge.sync.plan.relations import with_relations
from mdbridge.sync.plan.title_line import title_line_steps
from mdbridge.sync.plan.upgrade import with_one_note
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.steps import Hold, Plan, Post, Reopen, SetState, Step
from mdbridge.sync.tracker import Answer


def plan(facts: Facts) -> Plan:
    """Return the steps: answers first, since nothing is worth more, and reopenings last."""
    found = list(_steps_of_tasks(facts))
    comments = [step for step in found if isinstance(step, Post)]
    edits = with_relations(facts, [step for step in found if not isinstance(step, Post)])
    planned = {post.answer.key for post in comments}
    unsent = [answer for answer in facts.unsent if answer.key not in planned]
    return Plan(
        posts=[*plan_posts(facts.index, unsent, facts.in_copies), *comments],
        edits=with_one_note(_unless_too_many_closes(edits, facts)),
        reopenings=_reopenings(facts, comments),
    )


def plan_posts(
    index: TicketIndex, unsent: Sequence[Answer], in_copies: Collection[Answer]
) -> list[Post]:
    """Return a step for each unsent answer, which knows where else the answer still stands."""
    lines = {answer.key: index.lines[answer.ref].task.line for answer in index.answers()}
    kept = lines.keys() | {answer.key for answer in in_copies}
    return [Post(each, lines.get(each.key), each.key not in kept) for each in unsent]


def _steps_of_tasks(facts: Facts) -> Iterator[Step | Post]:
    for line in facts.index.lines.values():
        if line.ticket:
            yield from title_line_steps(line, line.ticket, facts)
            yield from description_steps(line, line.ticket, facts)
    yield from new_tickets(facts)


def _reopenings(facts: Facts, comments: Sequence[Post]) -> list[Reopen]:
    """Return a step for each answered ticket. A description that goes as a comment answers too."""
    commented = (facts.tickets[post.answer.ref] for post in comments)
    refs = (*facts.answered, *(ticket.ref for ticket in commented if ticket.awaits_reply))
    return [Reopen(facts.tickets[ref]) for ref in dict.fromkeys(refs)]


def _unless_too_many_closes(steps: list[Step], facts: Facts) -> list[Step]:
    closes = [step for step in steps if isinstance(step, SetState) and step.closes]
    holds = [Hold(each.line, each.ticket.label, each.words, "", ("state",)) for each in closes]
    held = {hold.line: hold for hold in held_if_many(holds, "closed", facts.options)}
    return [
        held.get(step.line, step) if isinstance(step, SetState) and step.closes else step
        for step in steps
    ]
