"""Asks the tracker and the journal for all that a pass has to know, and for no more.

What has to be asked depends on earlier replies: a changed ticket has its item parsed, which may
show an edit that needs another ticket. So this is the one part of a pass that goes back and forth.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from mdbridge import size_limits
from mdbridge.document.heading_edits import words_in
from mdbridge.errors import RefusedError
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Afterwards, Facts, Options
from mdbridge.sync.fields import AFTER, supported_shares
from mdbridge.sync.hidden_line import newest_date
from mdbridge.sync.line_state import CANCELLED, is_parked, state_of
from mdbridge.sync.plan.matching import (
    is_outgrown,
    journalled_refs,
    match_tasks,
    possibly_made_of,
    unknown_keys,
)
from mdbridge.sync.plan.merge import Subject
from mdbridge.sync.plan.state import doubtful_edits
from mdbridge.sync.read.index import needs_ticket
from mdbridge.sync.read.order import Slot, read_order
from mdbridge.sync.read.todo import Todo
from mdbridge.sync.render import new_items
from mdbridge.sync.state import State
from mdbridge.sync.steps import Plan
from mdbridge.sync.tracker import Heading, Ticket, Tracker

_Revisions = Mapping[str, int]
_Tickets = Mapping[str, Ticket]


def gather(todo: Todo, tracker: Tracker, state: State, options: Options) -> Facts:
    """Return the facts for `plan`. Of the file, only the items that need a look get parsed."""
    now, text = datetime.now(UTC), todo.snapshot.text
    options = options._replace(share=supported_shares(options.share, tracker.profile))

    held = [each.answer.ref for each in todo.held_answers(state)]
    tracker.refresh(
        {*held, *todo.refs_in_doubt(), *(each.ref for each in todo.unsent_answers(state))}
    )
    revisions, left_out = _mirrored_revisions(todo, tracker, state, options)
    facts = Facts(
        index=todo.index,
        tickets={},
        options=options,
        now=now,
        text=text,
        view=todo.view,
        newest_date=newest_date(text, tracker.profile) if todo.index.agent_tasks else 0,
        left_out=left_out,
    )
    if _gets_its_first_tickets(todo, revisions) and tracker.profile.has_order:
        tracker.read_order()
    edited = filter(todo.index.holds, todo.view.tickets)
    tickets = _read_tickets(
        todo, tracker, revisions, [*held, *edited, *_prepare_agent_tasks(todo, facts, state)]
    )
    if changing := list(_set_aside_or_back(todo, tickets)):
        behind = filter(todo.index.holds, tracker.behind(changing))
        tickets = _read_tickets(todo, tracker, revisions, [*tickets, *behind])
    todo.keep_answers(state)  # Those that only their tickets have brought to light.
    unsent = todo.unsent_answers(state)
    answered = tracker.answered(unsent)

    lacking = {*answered, *(answer.ref for answer in unsent)} - tickets.keys()
    facts, reranked = _with_file(facts, todo, tickets, tracker, state)
    if _read_blockers(tracker, tickets, _showing_blockers(facts)) or lacking or reranked:
        todo.parse(reranked)
        tickets = _read_tickets(todo, tracker, revisions, [*tickets, *lacking])
        # Parsing more has renumbered the lines.
        facts, _ = _with_file(facts, todo, tickets, tracker, state)

    answered = [ref for ref in answered if ref in tickets]
    facts = replace(facts, unsent=unsent, in_copies=todo.answers_in_copies(), answered=answered)
    if options.grace:
        facts = replace(facts, in_grace=options.grace.waiting_lines(facts.index))
    return _with_history(_with_drafts(facts, tracker), tracker)


def gather_answers(todo: Todo, tracker: Tracker, state: State) -> None:
    """Read only the tickets without which the file's answers cannot be told, and keep those."""
    if todo.refs_in_doubt() or any(todo.index.own_tasks_with_answers()):
        tracker.refresh(todo.refs_in_doubt())
        revisions = _held_or_among(todo, tracker.revisions(), _look_alikes(todo, tracker, state))
        _read_tickets(todo, tracker, revisions, ())
        todo.keep_answers(state)


def read_back(
    todo: Todo, facts: Facts, steps: Plan, done: Done, tracker: Tracker, state: State
) -> Afterwards:
    """Return the tickets after a sync's steps, with the answers sent and the questions open.

    All of the sync's tickets are asked for again, unless it had no step to take.
    """
    refs = {*facts.tickets, *(ticket.ref for _, ticket in done.adopted.values())}
    return Afterwards(
        tickets=tracker.tickets(refs) if any(steps) else facts.tickets,
        sent=state.sent(facts.index.answers()),
        waiting={**todo.items.skipped_waiting(), **tracker.waiting(todo.items.is_skipped)},
        is_heading_as_written=state.has_heading(words_in(facts.index.document.blocks.waiting_line)),
    )


def _mirrored_revisions(
    todo: Todo, tracker: Tracker, state: State, options: Options
) -> tuple[_Revisions, int]:
    """Return the revisions of the tickets that the file has or gets, and how many it cannot get."""
    index, revisions = todo.index, tracker.revisions()
    mirrored = tracker.waiting(index.holds) if options.only_waiting else revisions
    absent = [ref for ref in mirrored if not index.holds(ref)]

    def items_of(refs: Collection[str]) -> Iterable[str]:
        return new_items(tracker.profile, tracker.tickets(refs))

    if size_limits.cannot_all_fit(todo.snapshot.text, absent, items_of):
        return _held_or_among(todo, revisions, _look_alikes(todo, tracker, state)), len(absent)
    if not options.only_waiting:
        return revisions, 0
    may_hold_more = index.agent_tasks or any(map(index.has_stage_tag, index.own_tasks))
    look_alikes = _look_alikes(todo, tracker, state) if may_hold_more else ()
    return _held_or_among(todo, revisions, {*absent, *look_alikes}), 0


def _gets_its_first_tickets(todo: Todo, revisions: _Revisions) -> bool:
    return len(revisions) > 1 and not any(map(todo.index.holds, revisions))


def _held_or_among(todo: Todo, revisions: _Revisions, refs: Collection[str]) -> _Revisions:
    return {ref: n for ref, n in revisions.items() if ref in refs or todo.index.holds(ref)}


def _look_alikes(todo: Todo, tracker: Tracker, state: State) -> set[str]:
    """Return the tickets that have no line, and that one of the person's tasks may stand for."""
    index, labels = todo.index, todo.items.labels()

    def absent() -> Iterator[Heading]:
        return (each for each in tracker.headings() if not index.holds(each.ref))

    found = {each.ref for each in absent() if each.label.casefold() in labels} if labels else set()
    if index.agent_tasks:
        found |= possibly_made_of(index.agent_tasks, absent(), set(state.created().values()))
    return found


def _prepare_agent_tasks(todo: Todo, facts: Facts, state: State) -> list[str]:
    """Parse what the `#agent` tasks may come after. Return the tickets that they may have made."""
    index = todo.index
    if not index.agent_tasks:
        return []
    steps = index.owners.outline.numbers
    if any(each.task in steps and not each.task.depth for each in index.agent_tasks):
        todo.parse(index.left_alone)  # The step before such a task is an item of its own.
    refs = list(filter(index.profile.owns, journalled_refs(index.agent_tasks, state.created())))
    facts = replace(facts, journal=state.journal(refs, with_tasks=True))
    return [ref for ref in refs if not is_outgrown(ref, facts)]


def _read_tickets(
    todo: Todo, tracker: Tracker, revisions: _Revisions, also: Collection[str]
) -> _Tickets:
    """Get the tickets that have changed or whose lines have, and give each line its ticket."""
    todo.parse([*todo.items.changed(revisions), *also])
    while True:
        index = todo.items.index()
        listed = (ref for ref in revisions if ref in index.lines or not index.holds(ref))
        unlisted = (
            r for r, line in index.lines.items() if r not in revisions and needs_ticket(line)
        )
        tickets = tracker.tickets({*listed, *unlisted, *also, *todo.refs_in_doubt()})
        # A task that has lost its hidden line is known by its ticket's label.
        todo.parse(ticket.label.casefold() for ticket in tickets.values())
        if todo.items.index() is index:
            todo.take_tickets(tickets)
            return tickets


def _with_file(
    facts: Facts, todo: Todo, tickets: _Tickets, tracker: Tracker, state: State
) -> tuple[Facts, set[str]]:
    """Add what is parsed by now, with its journal, its tasks' tickets and its order.

    Also return the tickets of unparsed items that get another rank.
    """
    tasks = todo.index.agent_tasks
    made = journalled_refs(tasks, state.created()) if tasks else ()
    journal = state.journal({*tickets, *made}, with_tasks=bool(tasks))
    facts = replace(facts, index=todo.index.with_sent_edits(journal), journal=journal)
    found = dict(facts.found)
    while True:
        tickets = {**tickets, **{e.ref: e for e in found.values() if e and e.ref not in tickets}}
        facts = replace(facts, tickets=tickets, found=dict(found))
        if not (keys := unknown_keys(facts)):
            break
        found |= _find(tracker, keys)
    if "order" not in facts.options.share:
        return facts, set()
    slots = _slots(facts, todo)
    order = read_order(slots)
    reranked = {str(name) for name, rank in slots if rank != order.ranks[name]}
    return replace(facts, order=order), reranked.intersection(facts.index.left_alone)


def _slots(facts: Facts, todo: Todo) -> list[tuple[str | int, int | None]]:
    """Return the file's order. A task that has a ticket goes by that, with its last rank."""
    subjects = (Subject.of_task(e.task, e.ticket, facts) for e in match_tasks(facts) if e.ticket)
    of_tasks = {each.task.line: Slot(each.ticket.ref, each.hidden.rank) for each in subjects}
    adopted = {slot.name for slot in of_tasks.values()}
    wanted = (ref for ref, each in facts.tickets.items() if each.stage or each.has_landing_note)
    added = [ref for ref in wanted if not (facts.index.holds(ref) or ref in adopted)]
    return todo.items.slots(facts.index, added, of_tasks)


def _set_aside_or_back(todo: Todo, tickets: _Tickets) -> Iterator[str]:
    """Yield the tickets that are being cancelled, parked or brought back, on either side.

    That changes the lines of the tickets behind them, which may have been skipped.
    """
    for ref in todo.index.lines.keys() & tickets.keys():
        line = todo.index.lines[ref]
        states = {line.hidden.state, line.edited_state, state_of(tickets[ref])} - {None}
        if len(states) > 1 and any(each == CANCELLED or is_parked(each) for each in states):
            yield ref


def _showing_blockers(facts: Facts) -> Iterator[str]:
    for ref, line in facts.index.lines.items():
        if line.task.head.after or AFTER.name in line.hidden.bases:
            yield ref


def _read_blockers(tracker: Tracker, tickets: _Tickets, refs: Iterable[str]) -> set[str]:
    """Have the tracker read the blockers that its listing did not tell. Return whose they are."""
    if untold := {ref for ref in refs if ref in tickets and tickets[ref].blockers is None}:
        tracker.read_blockers(untold)
    return untold


def _with_drafts(facts: Facts, tracker: Tracker) -> Facts:
    """Add the blockers of the tickets that `#agent` tasks have made, and which are drafts."""
    made = [match.ticket.ref for match in match_tasks(facts) if match.ticket]
    tickets = dict(facts.tickets)
    if untold := _read_blockers(tracker, tickets, made):
        tickets.update(tracker.tickets(untold))
    found = {key: ticket and tickets[ticket.ref] for key, ticket in facts.found.items()}
    return replace(facts, tickets=tickets, found=found, drafts=list(filter(tracker.is_draft, made)))


def _find(tracker: Tracker, keys: list[str]) -> Mapping[str, Ticket | None]:
    try:
        return tracker.find(keys)
    except RefusedError:
        return dict.fromkeys(keys)  # `create` looks again, and its refusal gets a note.


def _with_history(facts: Facts, tracker: Tracker) -> Facts:
    """Add what the tickets' histories say of the ticks and moves that may be old ones."""
    replayed, unchecked = set(), {}
    for edit, since in doubtful_edits(facts).items():
        try:
            if tracker.has_moved(edit, since):
                replayed.add(edit)
        except RefusedError as refusal:
            unchecked[edit] = str(refusal)
    return replace(facts, replayed=replayed, unchecked=unchecked)
