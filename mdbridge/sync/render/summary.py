"""Writes the heading at the top of the file, which says what waits for the person."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from mdbridge.document import plain, spelling
from mdbridge.document.text import shorten
from mdbridge.document.waiting_heading import (
    ANSWER,
    HOW_TO_REVIEW,
    NOTHING,
    REVIEW,
    SEE_NOTE,
    START,
)
from mdbridge.sync.read.sections import HEADING
from mdbridge.sync.render.page import Page
from mdbridge.sync.ticket_line import OVERRULED
from mdbridge.sync.tracker import Waiting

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


def show_summary(page: Page, *, may_add: bool) -> None:
    """Bring the heading up to date. It is added once something waits."""
    tickets = page.afterwards.tickets
    waiting = [each for ref, each in page.afterwards.waiting.items() if ref not in tickets]
    waiting += filter(None, map(Waiting.of, tickets.values()))
    waiting.sort(key=lambda each: (len(each.label), each.label))
    names = {
        ANSWER: [_Name(each.label, each.title) for each in waiting if not each.is_review],
        REVIEW: [_Name(each.label, each.title) for each in waiting if each.is_review],
        SEE_NOTE: list(_held(page)),
    }
    had_line = may_add and page.editor.replace_lead(HEADING, _RELEASED_LINE, _IN_ITS_PLACE)
    is_needed = had_line or any(names.values())
    page.editor.set_waiting_heading(_fitted(names), create=may_add and is_needed)


def _held(page: Page) -> Iterator[_Name]:
    """Yield the tasks under which a note holds something. The app hides the ticked ones."""
    index, tickets = page.facts.index, page.afterwards.tickets
    refs = {line.task.line: ref for ref, line in index.lines.items()}
    refs |= {line: ticket.ref for line, ticket in page.adopted.items()}
    for task in index.document.tasks:
        if (reason := page.reason(task)) and not reason.startswith(OVERRULED):
            ticket = tickets.get(refs.get(task.line, ""))
            yield _Name(ticket.label, ticket.title) if ticket else _Name("", task.head.title)


def _fitted(names: Mapping[str, Sequence[_Name]]) -> str:
    """Return the heading's words, with as many titles as fit."""
    versions = [_words(names, titles) for titles in range(len(names) * _MOST_NAMED, -1, -1)]
    return next((each for each in versions if len(plain(each)) <= _LENGTH), versions[-1])


def _words(names: Mapping[str, Sequence[_Name]], titles: int) -> str:
    """Return the heading's words, with titles for so many of the first names."""
    places, clauses = count(), []
    for action, group in names.items():
        spelt = (_spelt(name, has_title=next(places) < titles) for name in group[:_MOST_NAMED])
        if named := list(filter(None, spelt)):
            more = f" and {len(group) - len(named)} more" if len(group) > len(named) else ""
            clauses.append(f"{action} {', '.join(named)}{more}")
        elif group:
            clauses.append(f"{action} {len(group)} task{'s' if len(group) > 1 else ''}")
        if group and action == REVIEW:
            clauses[-1] += HOW_TO_REVIEW
    return START + "; ".join(clauses) if clauses else NOTHING


def _spelt(name: _Name, *, has_title: bool) -> str:
    title = shorten(plain(name.title), _TITLE_LENGTH) if has_title else ""
    return f"{spelling.title(name.label)} {title and spelling.cited_title(title)}".strip()
