"""Brings the lines of the tickets that are in the file up to date."""

from dataclasses import replace

from mdbridge.quote.description import description_of
from mdbridge.sync.conversation.reading import description_digest
from mdbridge.sync.conversation.writing import Shown
from mdbridge.sync.fields import TITLE, Surroundings
from mdbridge.sync.hidden_line import GONE, HiddenLine, Sharing
from mdbridge.sync.read.index import needs_ticket
from mdbridge.sync.render.page import Page
from mdbridge.sync.renewal import renewed
from mdbridge.sync.report import Event
from mdbridge.sync.ticket_line import TicketLine, why_stalled, with_note
from mdbridge.sync.tracker import Ticket


def update_line(page: Page, line: TicketLine, ticket: Ticket) -> None:
    """Show the ticket as it is now, but for the parts that must stay as they were typed."""
    old = line.hidden
    page.log_overruled_edits(ticket)
    hidden = _show_title(page, line, replace(old, state=page.show_state(line, ticket)), ticket)
    shown = _show_quote(page, line, hidden, ticket)
    hidden = page.show_optional_fields(line, shown.hidden, ticket)
    is_old_copy = _is_old_copy(page, line)
    if "hidden line" not in page.kept_parts(line.task):
        is_edited = (
            ticket.ref in page.accepted or ticket.ref in page.done.overruled or line.outdated
        )
        if is_edited or is_old_copy or _is_other_base(line, shown, hidden, ticket):
            if hidden.body != description_digest(description_of(ticket.body)):
                hidden = hidden.dated(ticket.updated_at)  # So it ends up later than the ticket.
            hidden = page.as_new_base(hidden, ticket)
        if hidden != old or line.task.hidden(page.profile.bot) is None:
            page.set_hidden(line.task, hidden)
    if (hidden.at, hidden.bases.get("due")) != (old.at, old.bases.get("due")):
        page.events.append(Event("updated", ticket.label, f"{ticket.title} ({hidden.state})"))
    for exchange in shown.exchanges:
        page.log.add_exchange(ticket, exchange, is_old_copy=is_old_copy)
    page.events += shown.events


def mark_gone(page: Page, line: TicketLine) -> None:
    """Note that a line's ticket is gone, unless it was only spared a look-up. The line stays."""
    task, hidden = line.task, line.hidden
    if not line.words_in_hidden_line:
        if hidden.state != GONE and needs_ticket(line):
            hidden = replace(hidden, state=GONE)
            page.editor.replace_tags(task, page.profile.stage_tags, None)
        hidden = page.ranked(task, hidden)
    if hidden != line.hidden:
        page.set_hidden(task, hidden)
    reason = page.reason(task)
    if not reason and hidden.state == GONE and _has_words_to_send(line):
        reason = "Refused: this ticket was deleted or moved away."
    if line.write_note(page.editor, reason or line.overruling, hidden.state):
        page.rewritten.add(task)


def _has_words_to_send(line: TicketLine) -> bool:
    return bool(line.said.unclear or line.said.needs_ticket or line.has_edited_description)


def _show_title(page: Page, line: TicketLine, hidden: HiddenLine, ticket: Ticket) -> HiddenLine:
    """Show the ticket's title. One of the person's that has a link goes to the Bot Log first."""
    if TITLE.name in page.kept_parts(line.task):
        return hidden
    head = line.task.head
    has_own_link = head.markdown.count("](") > bool(head.link and ticket.url)
    if has_own_link and line.title(ticket.label) != TITLE.on_ticket(ticket):
        page.log.add_overruled(ticket, TITLE.in_words(head.markdown))
    return TITLE.show(page.editor, line, hidden, ticket, Surroundings(), is_shared=True)


def _show_quote(page: Page, line: TicketLine, hidden: HiddenLine, ticket: Ticket) -> Shown:
    """Write the ticket's description, conversation and note.

    The conversation stays as it is until the answers are sent, since their keys come from it.
    """
    task, kept, options = line.task, page.kept_parts(line.task), page.facts.options
    is_sent = not ("answer" in kept or line.said.needs_ticket) and all(
        answer.key in page.afterwards.sent for answer in line.answers
    )
    shown = Shown(line.place.quote_alone, hidden)
    if not line.may_change_quote(ticket, is_sent=is_sent, is_short_of_room=page.is_short_of_room):
        line.write_note(page.editor, page.reason(task), hidden.state)
        return shown
    if is_sent:
        now = page.facts.now
        shown = line.with_conversation(page.editor, hidden, ticket, now, is_logged=options.archive)
    if "body" not in kept:
        is_dropped = (ticket.ref, "body") in page.done.dropped
        is_dealt_with = is_dropped or "body" in page.accepted.get(ticket.ref, ())
        shown = page.with_description(shown, ticket, is_dealt_with=is_dealt_with)
    if shown.hidden.sharing("description") is Sharing.PRIVATE is not hidden.sharing("description"):
        page.warnings.append(
            f"The description of {ticket.label} was edited while that was private, "
            "so it is not sent. Empty it to get the board's."
        )
    has_answer = is_sent and bool(line.said.text)
    quote, reason = shown.quote, page.reason(task)
    if not (reason or has_answer or ticket.ref in page.accepted) and (reason := line.overruling):
        quote = quote if shown.hidden.cursor == hidden.cursor else with_note(quote, None)
    quote = with_note(quote, reason or why_stalled(ticket), hidden.state)
    if line.place.write(
        page.editor, quote, takes_in_answer=has_answer, is_upgrade=line.needs_upgrade
    ):
        page.rewritten.add(task)
    return shown


def _is_other_base(line: TicketLine, shown: Shown, new: HiddenLine, ticket: Ticket) -> bool:
    """Tell whether `new` stands for other values than the line did, not only in other digests."""
    same = renewed(line.hidden, ticket) if shown.quote.description == line.description else None
    return (same or line.hidden).is_other_base(new)


def _is_old_copy(page: Page, line: TicketLine) -> bool:
    """Tell whether a newer hidden line was written for this ticket, and this one may be replaced.

    It needs a new base even if it agrees with the ticket, or its next edit would lose.
    """
    is_superseded = page.facts.journal.is_superseded(line.ref, line.hidden.at)
    return is_superseded and set(page.kept_parts(line.task)) <= {"answer"}
