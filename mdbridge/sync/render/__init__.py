"""Edits the file's text so that it shows the tickets, and what came of the steps. No I/O."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from mdbridge import size_limits
from mdbridge.document import Task, parse
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Afterwards, Facts, Options
from mdbridge.sync.read.index import read
from mdbridge.sync.render.heading_notes import show_heading_notes
from mdbridge.sync.render.new_lines import add_ticket, show_own_tasks
from mdbridge.sync.render.page import Page
from mdbridge.sync.render.summary import show_summary
from mdbridge.sync.render.ticket_lines import mark_gone, update_line
from mdbridge.sync.report import Event
from mdbridge.sync.tracker import Profile, Ticket


class Rendered(NamedTuple):
    """The file's new text, and what was changed in it."""

    text: str
    events: Sequence[Event] = ()
    warnings: Sequence[str] = ()
    bases: Mapping[str, str] = {}
    """By ref, the `at` of each hidden line that has a new one."""
    edited: Collection[Task] = ()
    added: Mapping[str, str] = {}
    """By ref, the text of each new item."""
    heading: str = ""
    """The words that say what waits for the person, as they read."""
    left_out: int = 0
    """How many tickets were not added, since the file has no room for them all."""
    is_file_full: bool = False
    """It has no room even for the changes to what it holds, so `text` is as it was read."""


def render(facts: Facts, done: Done, afterwards: Afterwards) -> Rendered:
    """Return the text with as much as it has room for. One past its limits could not be read."""
    left_out = facts.left_out
    can_save_room = any(line.needs_upgrade for line in facts.index.lines.values())
    is_short_of_room = False
    while True:
        page = Page(facts, done, afterwards, is_short_of_room=is_short_of_room)
        rendered = _render_page(page, may_add=not left_out)
        if size_limits.fits(rendered.text):
            return rendered._replace(left_out=left_out)
        if can_save_room and not is_short_of_room:
            is_short_of_room = True
        elif rendered.added:
            left_out = len(rendered.added)
        else:
            return Rendered(facts.text, left_out=left_out, is_file_full=True)


def new_items(profile: Profile, tickets: Mapping[str, Ticket]) -> Iterable[str]:
    """Return the text that each of these tickets would add to a file."""
    facts = Facts(read(parse(""), profile), tickets, Options(), datetime.now(UTC))
    return _render_page(Page(facts, Done(), Afterwards(tickets)), may_add=True).added.values()


def _render_page(page: Page, *, may_add: bool) -> Rendered:
    index, tickets = page.facts.index, page.afterwards.tickets
    for ref, line in index.lines.items():
        if ref in tickets:
            update_line(page, line, tickets[ref])
        else:
            mark_gone(page, line)
    show_own_tasks(page)
    show_heading_notes(page)
    added = {each.ref: add_ticket(page, each) for each in _lacking(page)} if may_add else {}
    for answer, reason in page.done.given_up:
        page.log.add(f"{answer.ref} | Not posted: {reason} | A: {answer.text}")
    heading = show_summary(page, may_add=may_add)
    edited = {*page.editor.edited_tasks, *page.rewritten}
    return Rendered(
        page.editor.render(), page.events, page.warnings, page.bases, edited, added, heading
    )


def _lacking(page: Page) -> list[Ticket]:
    """Return the tickets that are to be mirrored, and that no task in the file stands for."""
    facts, done = page.facts, page.done
    present = done.kept_out | {ticket.ref for _, ticket in done.adopted.values()}
    return [
        ticket
        for ref, ticket in page.afterwards.tickets.items()
        if (
            ticket.has_landing_note
            or (ticket.open_question if facts.options.only_waiting else ticket.stage)
        )
        and not (ref in present or facts.index.holds(ref))
    ]
