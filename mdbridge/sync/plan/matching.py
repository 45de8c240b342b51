"""Tells which ticket, if any, was already made of each `#agent` task.

A view that has not reloaded still shows such a task after its ticket was made, and the person may
go on typing in it. So the task is looked for among the tickets that its view cannot know of: by
its key, and then by a title that it may have had before. Any other task is new, whatever its title.

A title that comes round again gets a series of keys, so each machine arrives at the same ones.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import count, product
from typing import NamedTuple

from mdbridge.quote.compare import wording
from mdbridge.quote.guards import guard
from mdbridge.sync.facts import Facts
from mdbridge.sync.fields import mistyped_field
from mdbridge.sync.hidden_line import key_of
from mdbridge.sync.read.agent_tasks import AgentTask, name_of
from mdbridge.sync.reasons import UNINDENTED, cited
from mdbridge.sync.state import SEEN_IN
from mdbridge.sync.tracker import AS_TASK, CLOSED, Edit, Heading, Ticket
from mdbridge.sync.view import Origin, part_of_task

_LONGEST_EARLIER_TITLE = 256
_TYPO, _SIMILAR = 0.9, 0.7
"""How alike two titles are, from 0 to 1."""
_MOST_COMPARED = 200
_COARSEST_TICK = 1000
"""Of any platform's clock, in milliseconds."""


class Match(NamedTuple):
    task: AgentTask
    key: str
    """The one by which its ticket is known, or is to be created."""
    ticket: Ticket | None = None
    """The one that was surely made of it."""
    is_retitled: bool = False
    """The ticket was made while the task had another title."""
    doubtful: Sequence[Ticket] = ()
    """Without a sure ticket, those that may have been made of it."""
    mistake: str | None = None
    """Why the task is held, whether or not it has a ticket."""


def match_tasks(facts: Facts) -> list[Match]:
    """Return a match for each `#agent` task, in the order of the file."""
    matches = {match.task.line: match for match in _matches_by_key(facts)}
    taken = {match.ticket.ref for match in matches.values() if match.ticket}
    unknown = [match for match in matches.values() if not (match.ticket or match.mistake)]
    lineless = _lineless_by_name(facts, taken) if unknown else {}
    for match in unknown if lineless else ():
        free = {name: each for name, each in lineless.items() if each.ref not in taken}
        matches[match.task.line] = found = _match_by_earlier_title(match, free, facts)
        taken.update([found.ticket.ref] if found.ticket else ())
    return [_with_earlier_doubts(matches[line], taken, facts) for line in sorted(matches)]


def doubt_of(task: AgentTask, ticket: Ticket) -> Edit:
    """Return what the journal keeps of a task that was held because it may be this ticket."""
    return Edit(ticket.ref, "task", "doubt", task.name)


def _with_earlier_doubts(match: Match, taken: Collection[str], facts: Facts) -> Match:
    """Keep a task doubtful once it was, however the file around it has changed since."""
    if match.ticket or match.mistake or match.doubtful:
        return match
    edits, index = facts.journal.edits, facts.index
    tickets = (facts.tickets.get(ref) for ref in edits.keys() - taken if not index.holds(ref))
    doubtful = [e for e in tickets if e and e.stage and doubt_of(match.task, e) in edits[e.ref]]
    return match._replace(doubtful=doubtful)


def unknown_keys(facts: Facts) -> list[str]:
    """Return the keys of which only the tracker can tell whether they made a ticket.

    Once it has told, there may be more: the next of a series.
    """
    matches = list(_matches_by_key(facts))
    if not (unknown := [match for match in matches if not match.ticket]):
        return []
    lineless = _lineless_by_name(facts, {match.ticket.ref for match in matches if match.ticket})
    unticked = [match for match in unknown if not match.task.task.checked]
    wanted = [match for match in unknown if match.task.name in lineless]
    wanted += [] if facts.options.is_sure_to_hold(unticked) else unticked
    keys = [key for match in wanted for key in _spellings_of(match.key, match.task)]
    keys += (key_of(name) for match in wanted for name in _similar_names(match.task, lineless))
    return [
        key for key in dict.fromkeys(keys) if key not in facts.found and not _ref_of(key, facts)
    ]


def journalled_refs(tasks: Iterable[AgentTask], created: Mapping[str, str]) -> Iterator[str]:
    """Yield the tickets that were made of tasks with these titles, as far as `created` says."""
    for task in tasks:
        for key in _series(task):
            if not (refs := [created[e] for e in _spellings_of(key, task) if e in created]):
                break
            yield from refs


def is_outgrown(ref: str, facts: Facts) -> bool:
    """Tell whether the view is newer than the one whose task made this ticket.

    Then no task of it stands for that ticket, whatever its title.
    """
    journal, index = facts.journal, facts.index
    if index.holds(ref):
        return True
    views = [each.split() for each in journal.values_before(Edit(ref, SEEN_IN, AS_TASK, ""))]
    is_same_view = any(hidden_lines == facts.view.hidden_lines for hidden_lines, _ in views)
    if ref in journal.tidied and not (is_same_view or any(map(index.holds, journal.tidied))):
        return True
    ticket = facts.tickets.get(ref)
    if views:  # Until the ticket has had a line, its task stays in each new text.
        dates = [int(date) for _, date in views]
        if ticket and ticket.stage:  # Any text that was written since would have its line.
            dates.append(int(journal.first_bases.get(ref) or "0", 16))
        return ref in journal.first_bases and facts.newest_date > max(dates)
    if not (ticket and ticket.state == CLOSED):
        return False
    made_by = int(journal.first_bases.get(ref) or "0", 16) or ticket.updated_at.timestamp() * 1000
    return facts.newest_date > made_by + _COARSEST_TICK


def _matches_by_key(facts: Facts) -> Iterator[Match]:
    """Yield each task with the ticket that has a key of its title, or else with a free key."""
    namesakes = defaultdict(list)
    for task in facts.index.agent_tasks:
        namesakes[task.name].append(task)
    taken: set[str] = set()
    for tasks in namesakes.values():
        old: dict[str, str] = {}
        free_keys: list[str] = []
        keys = _series(tasks[0])
        while len(free_keys) < len(tasks):
            key = next(keys)
            spellings = (each for each in _spellings_of(key, tasks[0]) if _ref_of(each, facts))
            if not (ref := _ref_of(spelling := next(spellings, key), facts)):
                free_keys.append(key)
            elif ref not in taken and not is_outgrown(ref, facts):
                old[ref] = spelling
        pairs = _paired(tasks, list(old), facts)
        taken.update(pairs.values())
        # Those that will make no ticket come last, so that they leave no gap in the series.
        for task in sorted(tasks, key=lambda e: bool(e.task.checked or _mistake_in(e, facts))):
            ticket = facts.tickets[ref] if (ref := pairs.get(task.line)) else None
            mistake = _mistake_in(task, facts) or _doubt_in(task, ticket)
            yield Match(task, old[ref] if ref else free_keys.pop(0), ticket, mistake=mistake)


def _paired(tasks: Sequence[AgentTask], refs: list[str], facts: Facts) -> dict[int, str]:
    """Return by line the ticket of each task of one title: by place and body, or else in order."""

    def likeness(pair: tuple[AgentTask, str]) -> int:
        task, ref = pair
        saved = facts.journal.last_values(ref, AS_TASK)
        is_in_place = saved.get("under") == facts.index.holder_name(task.task)
        has_body = saved.get("body") == guard(task.body)
        return 4 * is_in_place + 2 * has_body + (saved.get("line") == str(task.number))

    pairs: dict[int, str] = {}
    for task, ref in sorted(product(tasks, refs), key=likeness, reverse=True):
        if task.line not in pairs and ref not in pairs.values():
            pairs[task.line] = ref
    return pairs


def _series(task: AgentTask) -> Iterator[str]:
    """Yield the keys for the first ticket of this title, for the second, and so on."""
    yield task.keys[0]
    yield from (key_of(task.name, str(number)) for number in count(2))


def _spellings_of(key: str, task: AgentTask) -> Sequence[str]:
    """Return a key of the task's series, with those that earlier releases gave in its place."""
    return task.keys if key == task.keys[0] else [key]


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
    # Only the Markdown still has the word joiner that makes a field's name mere text.
    mistake = mistyped_field(task.head.markdown, facts.options.share)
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


def _ref_of(key: str, facts: Facts) -> str | None:
    """Return the ticket that was created with this key, unless it is known to be gone."""
    ref = facts.journal.created.get(key)
    if ref and (ref in facts.tickets or is_outgrown(ref, facts)):
        return ref
    found = facts.found.get(key)
    return found.ref if found else None


def _lineless_by_name(facts: Facts, taken: Collection[str]) -> dict[str, Ticket]:
    """Return by name the open tickets that the view cannot know of, and that no task has taken."""
    tickets = (each for each in facts.tickets.values() if each.stage and each.ref not in taken)
    return {name_of(each.title): each for each in tickets if not is_outgrown(each.ref, facts)}


def _match_by_earlier_title(match: Match, lineless: Mapping[str, Ticket], facts: Facts) -> Match:
    """Find the ticket that was made of this task under another title, or those that may be."""
    task = match.task
    made = {*facts.journal.created.values(), *(e.ref for e in facts.found.values() if e)}
    lineless = {name: ticket for name, ticket in lineless.items() if ticket.ref in made}
    for name in _starts_of(task.name, lineless):
        return match._replace(ticket=lineless[name], is_retitled=True)
    similar = _similar_names(task, lineless)
    sure: list[Ticket] = []
    doubtful: list[Ticket] = []
    for name, ticket in lineless.items():
        saved = facts.journal.last_values(ticket.ref, AS_TASK)
        saved_name = name_of(saved.get("title", ""))
        has_body = bool(task.body) and saved.get("body") == guard(task.body)
        is_in_place = saved.get("line") == str(task.number) and (
            has_body or not facts.view.has_deleted(saved_name)
        )
        if name in similar or is_in_place:
            removal = facts.view.trail(part_of_task(saved_name, "title"))
            is_same_task = name in similar or has_body or removal.origin is Origin.SAME_VIEW
            is_sure = similar.get(name, 0) >= _TYPO or (is_in_place and is_same_task)
            (sure if is_sure else doubtful).append(ticket)
    if len(sure) == 1:
        return match._replace(ticket=sure[0], is_retitled=True)
    return match._replace(doubtful=sure + doubtful)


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
