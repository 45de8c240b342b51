"""The part of a plan that makes tickets of `#agent` tasks, once each. No I/O.

A view of the file that has not reloaded still shows such a task after its ticket was made, and
the person may go on typing in it. So the task is looked for among the tickets that the file lacks.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from mdbridge.document.head import unreadable_date
from mdbridge.quote.description import changed_blocks
from mdbridge.quote.markdown import guard
from mdbridge.sync.agent_tasks import AgentTask, name_of
from mdbridge.sync.merge import NO_DATE, STRANDED, UNINDENTED, cited, description_steps
from mdbridge.sync.read import TicketIndex
from mdbridge.sync.record import step_key
from mdbridge.sync.steps import (
    Accept,
    Adopt,
    Close,
    Create,
    Facts,
    Hold,
    Rename,
    Step,
    confirmation,
    name_taken,
    too_many,
)
from mdbridge.sync.tracker import AS_TASK, CLOSED, Edit, Field, Heading, Ticket

_LONGEST_EARLIER_TITLE = 256
_TYPO, _SIMILAR = 0.9, 0.7
"""How alike two titles are, from 0 to 1."""
_MOST_COMPARED = 200


def new_tickets(index: TicketIndex, facts: Facts, *, confirmed: bool) -> Iterator[Step]:
    taken: set[str] = set()

    def adoption(task: AgentTask, ticket: Ticket) -> Sequence[Step]:
        if index.holds(ticket.ref) or ticket.ref in taken:
            return [] if task.task.checked else [name_taken(task.line, task.title, ticket)]
        taken.add(ticket.ref)
        return _adopted(task, ticket, facts)

    unknown = []
    for task in index.agent_tasks:
        if reason := _slip(task, facts):
            yield Hold(
                task.line, None, f"create: {task.title}", reason, keeps_out=_refs(task, facts)
            )
        elif ticket := _made_of(task.keys, facts):
            yield from adoption(task, ticket)
        else:
            unknown.append(task)

    new = defaultdict(list)
    lineless = _lineless(index, facts) if unknown else {}
    for task in unknown:
        free = {name: each for name, each in lineless.items() if each.ref not in taken}
        sure, doubtful = _earlier_selves(task, free, facts)
        if sure:
            yield Rename(
                task.line, sure, Edit(sure.ref, "title", "", task.title), f"title: {task.title}"
            )
            yield from adoption(task, sure)
        elif task.task.checked:
            continue
        elif doubtful and not confirmed:
            yield _which_one(task, doubtful)
        else:
            new[task.keys[0]].append(task)
    yield from _creations(new, confirmed=confirmed)


def _slip(task: AgentTask, facts: Facts) -> str | None:
    if task.is_unclosed:
        return "Held: a comment under this task is never closed. Close it with %% or -->."
    if task.task.checked:
        return None
    if task.false_item:
        return (
            f"Held: {cited(task.false_item)} is no list item to Markdown. Start its list with "
            "1. or - and a space, and indent it by the width of this task's bullet."
        )
    if task.unindented:
        return UNINDENTED.format(cited(task.unindented))
    typed = unreadable_date(task.title) if "due" in facts.share else None
    return typed and f"Held: {NO_DATE.format(typed)}"


def _creations(new: Mapping[str, list[AgentTask]], *, confirmed: bool) -> Iterator[Step]:
    tasks = [task for namesakes in new.values() for task in namesakes]
    if too_many(tasks, confirmed=confirmed):
        reason = confirmation(tasks, "created")
        yield from (Hold(task.line, None, f"create: {task.title}", reason) for task in tasks)
        return
    for key, (task, *others) in new.items():
        twins = tuple((each.line, each.title) for each in others)
        yield Create(task.line, key, task.title, task.body, task.number, twins)


def unknown_keys(index: TicketIndex, facts: Facts, *, confirmed: bool) -> list[str]:
    """The keys of which only the tracker can tell whether they made a ticket."""
    unknown = [task for task in index.agent_tasks if not _made_of(task.keys, facts)]
    if not unknown:
        return []
    absent = {name_of(each.title) for each in _absent(index, facts)}
    waiting = [task for task in unknown if not task.task.checked]
    tasks = [task for task in unknown if task.name in absent]
    tasks += [] if too_many(waiting, confirmed=confirmed) else waiting
    lineless = _lineless(index, facts)
    keys = [key for task in tasks for key in task.keys]
    keys += (step_key(name) for task in tasks for name in _alike(task, lineless))
    return [key for key in dict.fromkeys(keys) if not _made_of([key], facts)]


def journal_keys(index: TicketIndex, tickets: Mapping[str, Ticket]) -> list[str]:
    """Those for which the journal may know a ticket."""
    keys = [key for task in index.agent_tasks for key in task.keys]
    absent = (each for each in tickets.values() if keys and not index.holds(each.ref))
    return [*keys, *(step_key(name_of(each.title)) for each in absent)]


def possibly_made_of(
    tasks: Sequence[AgentTask], absent: Iterable[Heading], journalled: Collection[str]
) -> set[str]:
    """Of the tickets that the file lacks, all that `new_tickets` could take for these tasks'."""
    names = sorted(task.name for task in tasks)
    found = set()
    newest: deque[str] = deque(maxlen=_MOST_COMPARED + len(tasks))
    for each in (each for each in absent if each.has_stage):
        place = bisect_left(names, name := name_of(each.title))
        if each.ref in journalled or (place < len(names) and names[place].startswith(name)):
            found.add(each.ref)
        newest.append(each.ref)
    return found.union(newest)


def _adopted(task: AgentTask, ticket: Ticket, facts: Facts) -> list[Step]:
    steps: list[Step] = []
    if task.task.checked:
        tick = Edit(ticket.ref, "state", AS_TASK, CLOSED)
        is_old = ticket.state == CLOSED or facts.journal.values_before(tick) or tick in facts.moved
        steps.append(Accept(tick) if is_old else Close(task.line, ticket, tick, "tick"))
    edit = Edit(ticket.ref, "body", AS_TASK, guard(task.body))
    if versions := facts.journal.values_before(edit):
        steps += description_steps(task.line, ticket, edit, versions[0], versions[1:])
    elif changed_blocks(edit.value, guard(ticket.body)):
        steps.append(Hold(task.line, ticket.label, "description", STRANDED, ("body",)))
    else:
        steps.append(Accept(edit))
    found_by = next((key for key in task.keys if key in facts.found), None)
    return [
        *steps,
        Adopt(task.line, found_by or task.keys[0], ticket, may_be_cut_off=bool(found_by)),
    ]


def _which_one(task: AgentTask, tickets: Sequence[Ticket]) -> Hold:
    reason = (
        f"Held: this may be {' or '.join(each.label for each in tickets)} in other words. "
        "If so, delete it, and edit that ticket when it is back in the file. "
        "If not, confirm with sync --yes."
    )
    refs = tuple(each.ref for each in tickets)
    return Hold(task.line, None, f"create: {task.title}", reason, keeps_out=refs)


def _made_of(keys: Sequence[str], facts: Facts) -> Ticket | None:
    journalled = (facts.tickets.get(facts.journal.created.get(key, "")) for key in keys)
    return next(filter(None, (*journalled, *map(facts.found.get, keys))), None)


def _refs(task: AgentTask, facts: Facts) -> tuple[str, ...]:
    ticket = _made_of(task.keys, facts)
    return (ticket.ref,) if ticket else ()


def _absent(index: TicketIndex, facts: Facts) -> Iterator[Ticket]:
    return (each for each in facts.tickets.values() if each.stage and not index.holds(each.ref))


def _lineless(index: TicketIndex, facts: Facts) -> dict[str, Ticket]:
    """The open tickets that the file lacks, by the name that no task has now."""
    in_use = {task.name for task in index.agent_tasks}
    named = ((name_of(each.title), each) for each in _absent(index, facts))
    return {name: ticket for name, ticket in named if name not in in_use}


def _earlier_selves(
    task: AgentTask, lineless: Mapping[str, Ticket], facts: Facts
) -> tuple[Ticket | None, list[Ticket]]:
    """The ticket that was made of this task under another title, or else those that may be."""

    def is_of_a_task(name: str) -> bool:
        made = _made_of([step_key(name)], facts)
        return made is not None and made.ref == lineless[name].ref

    def versions(ticket: Ticket, field: Field) -> list[str]:
        return facts.journal.values_before(Edit(ticket.ref, field, AS_TASK, ""))

    for name in filter(is_of_a_task, _starts(task.name, lineless)):
        return lineless[name], []
    alike = _alike(task, lineless)
    sure: list[Ticket] = []
    doubtful: list[Ticket] = []
    for name, ticket in lineless.items():
        is_in_place = str(task.number) in versions(ticket, "line")
        if (name in alike or is_in_place) and is_of_a_task(name):
            has_body = bool(task.body) and guard(task.body) in versions(ticket, "body")
            is_sure = alike.get(name, 0) >= _TYPO or (is_in_place and (name in alike or has_body))
            (sure if is_sure else doubtful).append(ticket)
    return (sure[0], []) if len(sure) == 1 else (None, sure + doubtful)


def _alike(task: AgentTask, lineless: Mapping[str, Ticket]) -> dict[str, float]:
    """The names that are like the task's, with how much. Other numbers make another name."""
    found = dict.fromkeys(_starts(task.name, lineless), 1.0)
    numbers = re.findall(r"\d+", task.name)
    for name in list(lineless)[-_MOST_COMPARED:]:
        if re.findall(r"\d+", name) == numbers:
            found.setdefault(name, SequenceMatcher(None, name, task.name).ratio())
    return {name: ratio for name, ratio in found.items() if ratio >= _SIMILAR}


def _starts(name: str, among: Mapping[str, Ticket]) -> Iterator[str]:
    """What an autosave may have caught of it, longest first. "Part 1" is no start of "Part 12"."""
    for end in range(min(len(name) - 1, _LONGEST_EARLIER_TITLE) if among else 0, 0, -1):
        if name[:end] in among and not name[end - 1 : end + 1].isdigit():
            yield name[:end]
