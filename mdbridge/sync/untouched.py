"""Finds the idle items of a large file without parsing it, for when their record is lost.

An item that a pass has just added is idle. So is one that reads exactly as a pass would add it now,
or does so but for the digests of 0.2.0.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

from mdbridge.document import cut_items, parse
from mdbridge.sync.conversation.shown import have_same_words
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Afterwards, Facts, Options
from mdbridge.sync.fields import supported_shares
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.read.index import read
from mdbridge.sync.read.order import Order
from mdbridge.sync.read.skipping import IdleItem, digest_of_item
from mdbridge.sync.render.new_lines import add_ticket
from mdbridge.sync.render.page import Page
from mdbridge.sync.renewal import renewed
from mdbridge.sync.state import State
from mdbridge.sync.tracker import Ticket, Tracker
from mdbridge.sync.without_parser import last_hidden_line

FEWEST_ITEMS = 200
"""A smaller file is parsed quickly enough."""
_TICKETS_AT_ONCE = 250
"""So few that `description_of` still remembers them all."""


def untouched_items(
    text: str, tracker: Tracker, state: State, options: Options
) -> dict[bytes, IdleItem]:
    """Return by digest the items that nobody has touched, in the file or on the board."""
    items = cut_items(text)
    if len(items) < FEWEST_ITEMS:
        return {}
    tracker.refresh()
    options = options._replace(share=supported_shares(options.share, tracker.profile))
    revisions = tracker.revisions()
    lines = (last_hidden_line(item, tracker.profile) for item in items if item.startswith("- ["))
    listed = (line for line in lines if line and line.ticket in revisions)
    idle: dict[bytes, IdleItem] = {}
    while some := {line.ticket: line for line in islice(listed, _TICKETS_AT_ONCE)}:
        idle.update(_as_if_added(some, tracker, state, options))
    return {key: idle[key] for key in map(digest_of_item, items) if key in idle}


def _as_if_added(
    lines: Mapping[str, HiddenLine], tracker: Tracker, state: State, options: Options
) -> Iterator[tuple[bytes, IdleItem]]:
    """Yield the items that these lines' tickets would get, if the lines are still their bases."""
    journal = state.journal(lines)

    def is_as_last_written(ticket: Ticket) -> bool:
        """Tell whether its line is the newest, and has sent nothing. The text tells the rest."""
        at = lines[ticket.ref].at
        is_newest = at is not None and at == journal.bases.get(ticket.ref)
        return is_newest and not (ticket.gates or journal.last_values(ticket.ref, at or ""))

    tickets = {
        ref: each for ref, each in tracker.tickets(lines).items() if is_as_last_written(each)
    }
    shares_order = "order" in options.share
    ranks: dict[str | int, int] = {r: e.rank for r, e in lines.items() if e.rank and shares_order}
    no_file = read(parse(""), tracker.profile)
    facts = Facts(no_file, tickets, options, datetime.now(UTC), order=Order(ranks))
    renewals = {ref: e for ref, each in tickets.items() if (e := renewed(lines[ref], each))}
    # A line has its ticket's very date only with that ticket's digest, which is costly to make.
    digests = {ref: line.body for ref, line in {**lines, **renewals}.items() if line.body}
    page = Page(facts, Done(), Afterwards(tickets), known_digests=digests)
    for ref, ticket in tickets.items():
        if item := IdleItem.of_added(ticket, ranks.get(ref)):
            text = add_ticket(page, ticket)
            if renewal := renewals.get(ref):
                renewal = _with_talk_of(text, renewal, page) if ticket.entries else renewal
                old, new = page.spelt(lines[ref]), page.spelt(renewal)
                text, item = text.replace(new, old), item._replace(renewal=[old, new])
            yield digest_of_item(text), item


def _with_talk_of(item: str, line: HiddenLine, page: Page) -> HiddenLine:
    """Return the line with the item's digest of the conversation, if both have the same words."""
    added = last_hidden_line(item, page.profile)
    if added and have_same_words(line.talk, added.talk):
        return replace(line, talk=added.talk)
    return line
