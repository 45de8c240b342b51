"""Tells which ticket, if any, was already made of each `#agent` task.

A view of the file that has not reloaded still shows such a task after its ticket was made, and
the person may go on typing in it. So the task is looked for among the tickets that the file lacks:
by its key, and then by a title that it may have had before.
"""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mdbridge.quote.compare import wording
from mdbridge.quote.guards import guard
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import mistyped_field
from mdbridge.sync.hidden_line import key_of
from mdbridge.sync.read.agent_tasks import AgentTask, name_of
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.reasons import UNINDENTED, cited
from mdbridge.sync.tracker import AS_TASK, Edit, Heading, Ticket

_LONGEST_EARLIER_TITLE = 256
_TYPO, _SIMILAR = 0.9, 0.7
"""How alike two titles are, from 0 to 1."""
_MOST_COMPARED = 200


class Match(NamedTuple):
    task: AgentTask
    ticket: Ticket | None = None
    """The one that was surely made of it."""
    is_retitled: bool = False
    """The ticket was made while the task had another title."""
    is_taken: bool = False
    """The ticket has another line in the file, so this task is only a namesake."""
    doubtful: Sequence[Ticket] = ()
    """Without a sure ticket, those that may have been made of it."""
    mistake: str | None = None
    """Why the task is held, whether or not it has a ticket."""


def match_tasks(facts: Facts) -> Iterator[Match]:
    """Yield a match for each `#agent` task: first those that their keys decide, then the rest."""
    taken: set[str] = set()
    unknown = []
    for task in facts.index.agent_tasks:
        ticket = _made_of(task.keys, facts)
        if mistake := _mistake_in(task, facts) or _doubt_in(task, ticket):
            yield Match(task, ticket, mistake=mistake)
        elif ticket:
            yield Match(task, ticket, is_taken=facts.index.holds(ticket.ref) or ticket.ref in taken)
            taken.add(ticket.ref)
        else:
            unknown.append(task)
    lineless = _lineless_by_name(facts) if unknown else {}
    for task in unknown:
        free = {name: each for name, each in lineless.items() if each.ref not in taken}
        match = _match_by_earlier_title(task, free, facts)
        taken.update([match.ticket.ref] if match.ticket else ())
        yield match


def unknown_keys(facts: Facts) -> list[str]:
    """Return the keys of which only the tracker can tell whether they made a ticket."""
    unknown = [task for task in facts.index.agent_tasks if not _made_of(task.keys, facts)]
    if not unknown:
        return []
    absent = {name_of(each.title) for each in _lineless(facts)}
    unticked = [task for task in unknown if not task.task.checked]
    tasks = [task for task in unknown if task.name in absent]
    tasks += [] if facts.options.is_sure_to_hold(unticked) else unticked
    lineless = _lineless_by_name(facts)
    keys = [key for task in tasks for key in task.keys]
    keys += (key_of(name) for task in tasks for name in _similar_names(task, lineless))
    return [key for key in dict.fromkeys(keys) if not _made_of([key], facts)]


def journal_keys(index: TicketIndex, tickets: Mapping[str, Ticket]) -> list[str]:
    """Return the keys for which the journal may know a ticket that `match_tasks` would want."""
    keys = [key for task in index.agent_tasks for key in task.keys]
    absent = (each for each in tickets.values() if keys and not index.holds(each.ref))
    return [*keys, *(key_of(name_of(each.title)) for each in absent)]


def possibly_made_of(
    tasks: Sequence[AgentTask], absent: Iterable[Heading], journalled: Collection[str]
) -> set[str]:
    """Return those of the `absent` tickets that `match_tasks` could take for these tasks'."""
    names = sorted(task.name for task in tasks)
    found = set()
    newest: deque[str] = deque(maxlen=_MOST_COMPARED + len(tasks))
    for each in (each for each in absent if each.has_stage):
        place = bisect_left(names, name := name_of(each.title))
        if each.ref in journalled or (place < len(names) and names[place].startswith(name)):
            found.add(each.ref)
        newest.append(each.ref)
    return found.union(newest)


def _mistake_in(task: AgentTask, facts: Facts) -> str | None:
    """Return the reason to hold a task whose lines probably do not read as they were meant."""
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
    mistake = mistyped_field(task.title, facts.options.share)
    return mistake and f"Held: {mistake}"


def _doubt_in(task: AgentTask, ticket: Ticket | None) -> str | None:
    """Return the reason to hold a span that may be meant literally, unless the task was sent so."""
    if not task.doubt or task.task.checked:
        return None
    is_sent = ticket and any(
        (task.name, wording(task.body)) == (name_of(ticket.title), wording(body))
        for body in (ticket.body, *ticket.former_bodies)
    )
    return None if is_sent else f"Held: {task.doubt}"


def _made_of(keys: Sequence[str], facts: Facts) -> Ticket | None:
    """Return the ticket that was created with any of these keys."""
    journalled = (facts.tickets.get(facts.journal.created.get(key, "")) for key in keys)
    return next(filter(None, (*journalled, *map(facts.found.get, keys))), None)


def _lineless(facts: Facts) -> Iterator[Ticket]:
    """Yield the open tickets that the file lacks."""
    tickets = facts.tickets.values()
    return (each for each in tickets if each.stage and not facts.index.holds(each.ref))


def _lineless_by_name(facts: Facts) -> dict[str, Ticket]:
    """Return the open tickets that the file lacks, by a name that no task has now."""
    in_use = {task.name for task in facts.index.agent_tasks}
    named = ((name_of(each.title), each) for each in _lineless(facts))
    return {name: ticket for name, ticket in named if name not in in_use}


def _match_by_earlier_title(task: AgentTask, lineless: Mapping[str, Ticket], facts: Facts) -> Match:
    """Find the ticket that was made of this task under another title, or those that may be."""

    def is_of_a_task(name: str) -> bool:
        made = _made_of([key_of(name)], facts)
        return made is not None and made.ref == lineless[name].ref

    def versions(ticket: Ticket, part: str) -> list[str]:
        return facts.journal.values_before(Edit(ticket.ref, part, AS_TASK, ""))

    for name in filter(is_of_a_task, _starts_of(task.name, lineless)):
        return Match(task, lineless[name], is_retitled=True)
    similar = _similar_names(task, lineless)
    sure: list[Ticket] = []
    doubtful: list[Ticket] = []
    for name, ticket in lineless.items():
        is_in_place = str(task.number) in versions(ticket, "line")
        if (name in similar or is_in_place) and is_of_a_task(name):
            has_body = bool(task.body) and guard(task.body) in versions(ticket, "body")
            is_typo = similar.get(name, 0) >= _TYPO
            is_sure = is_typo or (is_in_place and (name in similar or has_body))
            (sure if is_sure else doubtful).append(ticket)
    if len(sure) == 1:
        return Match(task, sure[0], is_retitled=True)
    return Match(task, doubtful=sure + doubtful)


def _similar_names(task: AgentTask, lineless: Mapping[str, Ticket]) -> dict[str, float]:
    """Return the names that are like the task's, with how much. Other numbers make another name."""
    found = dict.fromkeys(_starts_of(task.name, lineless), 1.0)
    numbers = re.findall(r"\d+", task.name)
    for name in list(lineless)[-_MOST_COMPARED:]:
        if re.findall(r"\d+", name) == numbers:
            found.setdefault(name, SequenceMatcher(None, name, task.name).ratio())
    return {name: ratio for name, ratio in found.items() if ratio >= _SIMILAR}


def _starts_of(name: str, among: Collection[str]) -> Iterator[str]:
    """Yield the starts of a name that an autosave may have caught, longest first.

    "Dark" is a start of "Dark mode", but "Part 1" is none of "Part 12".
    """
    for end in range(min(len(name) - 1, _LONGEST_EARLIER_TITLE) if among else 0, 0, -1):
        if name[:end] in among and not name[end - 1 : end + 1].isdigit():
            yield name[:end]
