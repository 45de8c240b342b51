"""Writes the heading at the top of the file, which says what waits for the person."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from mdbridge.document import Task, plain, spelling
from mdbridge.document.head import id_order
from mdbridge.document.heading_edits import names_in
from mdbridge.document.text import read_inline, shorten
from mdbridge.document.waiting_heading import (
    ANSWER,
    DO,
    HOW_TO_MERGE,
    HOW_TO_REVIEW,
    NOTHING,
    REVIEW,
    SEE_NOTE,
    START,
)
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import HEADING
from mdbridge.sync.render.page import Page
from mdbridge.sync.ticket_line import OVERRULED
from mdbridge.sync.tracker import Need, Ticket

_LENGTH = 120
"""Titles are added while the heading stays within this, which is a few lines on a phone."""
_TITLE_LENGTH = 40
_MOST_NAMED = 5
_RELEASED_LINE = re.compile(r"Nothing waits for you\.|Waiting for you: .+?\.(?=\s|$)")
_IN_ITS_PLACE = "The heading at the top says what waits for you."


class _Name(NamedTuple):
    label: str
    """Empty for a task that has no ticket."""
    title: str


class _Clause(NamedTuple):
    """The words before and after a group of names."""

    action: str
    how: str = ""


def show_summary(page: Page, *, may_add: bool) -> str:
    """Bring the heading up to date, and return its words. It is added once something waits."""
    waiting = list(page.afterwards.all_waiting().values())
    waiting.sort(key=lambda each: id_order(each.label))

    def needing(need: Need) -> list[_Name]:
        return [_Name(each.label, each.title) for each in waiting if each.need == need]

    by_line = _tickets_by_line(page)
    held = list(_held(page, by_line))
    names = {
        _Clause(ANSWER): needing("answer"),
        _Clause(REVIEW, HOW_TO_REVIEW): needing("review"),
        _Clause(REVIEW, HOW_TO_MERGE): needing("merge"),
        _Clause(DO): list(_own_steps_due(page, by_line)),
        _Clause(SEE_NOTE): held + [name for name in needing("note") if name not in held],
    }
    had_line = may_add and page.editor.replace_lead(HEADING, _RELEASED_LINE, _IN_ITS_PLACE)
    is_needed = had_line or any(names.values())
    words = _fitted(names)
    page.editor.set_waiting_heading(words, _typed_names(page), create=may_add and is_needed)
    return read_inline(words)


def _tickets_by_line(page: Page) -> dict[int, Ticket]:
    tickets = page.afterwards.tickets
    refs = {line.task.line: ref for ref, line in page.facts.index.lines.items()}
    refs |= {line: ticket.ref for line, ticket in page.adopted.items()}
    return {line: tickets[ref] for line, ref in refs.items() if ref in tickets}


def _held(page: Page, tickets: Mapping[int, Ticket]) -> Iterator[_Name]:
    """Yield the tasks under which a note holds something. The app hides the ticked ones."""
    for task in page.facts.index.document.tasks:
        if (reason := page.reason(task)) and not reason.startswith(OVERRULED):
            ticket = tickets.get(task.line)
            yield _Name(ticket.label, ticket.title) if ticket else _Name("", task.head.title)


def _own_steps_due(page: Page, tickets: Mapping[int, Ticket]) -> Iterator[_Name]:
    """Yield the person's own steps that hold up a plan, and whose turn it is."""
    owners = page.facts.index.owners
    outline = owners.outline

    def is_open(task: Task) -> bool:
        return bool(tickets[task.line].stage) if task.line in tickets else task.is_open

    def awaited(task: Task) -> Iterator[Task]:
        """Yield the open steps before a task, and before those that it stands under."""
        for each in outline.ancestry(task):
            before: Task | None = each
            while before and (before := outline.step_before_in_part(before)):
                if is_open(before):
                    yield before

    followed = set(map(outline.step_before_in_part, outline.positions))
    for step in owners.tasks(Owner.OWN_STEP):
        parent = outline.positions[step].parent
        holds_up = is_open(parent) if parent else step in followed
        if holds_up and step.is_open and step.box and not any(awaited(step)):
            yield _Name("", step.head.title)


def _typed_names(page: Page) -> list[str]:
    """Return the names in the file's heading that no pass can have written there.

    Another machine may have written the heading, so one that is unknown is judged name by name.
    """
    document, afterwards = page.facts.index.document, page.afterwards
    if afterwards.is_heading_as_written or not (spelt := names_in(document.blocks.waiting_line)):
        return []
    tickets = (*page.facts.tickets.values(), *afterwards.tickets.values())
    names = [
        *(_Name(each.label, each.title) for each in tickets),
        *(_Name(each.label, each.title) for each in afterwards.waiting.values()),
        *(_Name("", task.head.title) for task in document.tasks),
        *(_Name(*task.head.title.partition(" ")[::2]) for task in document.tasks),
    ]
    known = {read_inline(_spelt(e, has_title=has)) for e in names for has in (True, False)}
    return [name for name in spelt if read_inline(name) not in known]


def _fitted(names: Mapping[_Clause, Sequence[_Name]]) -> str:
    """Return the heading's words, with as many titles as fit."""
    versions = [_words(names, titles) for titles in range(len(names) * _MOST_NAMED, -1, -1)]
    return next((each for each in versions if len(plain(each)) <= _LENGTH), versions[-1])


def _words(names: Mapping[_Clause, Sequence[_Name]], titles: int) -> str:
    """Return the heading's words, with titles for so many of the first names."""
    places, clauses = count(), []
    for (action, how), group in names.items():
        spelt = (_spelt(name, has_title=next(places) < titles) for name in group[:_MOST_NAMED])
        if named := list(filter(None, spelt)):
            more = f" and {len(group) - len(named)} more" if len(group) > len(named) else ""
            clauses.append(f"{action} {', '.join(named)}{more}{how}")
        elif group:
            clauses.append(f"{action} {len(group)} task{'s' if len(group) > 1 else ''}{how}")
    return START + "; ".join(clauses) if clauses else NOTHING


def _spelt(name: _Name, *, has_title: bool) -> str:
    title = shorten(plain(name.title), _TITLE_LENGTH) if has_title else ""
    return f"{spelling.title(name.label)} {title and spelling.cited_title(title)}".strip()
