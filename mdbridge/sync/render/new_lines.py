"""Writes the lines of tickets that are new to the file: at its end, or in an `#agent` task."""

from dataclasses import replace

from mdbridge.document import spelling
from mdbridge.document.additions import START
from mdbridge.quote.guards import guard
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync.conversation.writing import Shown, show_conversation
from mdbridge.sync.fields import FIELDS, TITLE, with_shares
from mdbridge.sync.hidden_line import HiddenLine, Sharing
from mdbridge.sync.line_state import closing_on, parked_until, state_of, tag_for
from mdbridge.sync.read.agent_tasks import TAG, AgentTask
from mdbridge.sync.read.sections import HEADING
from mdbridge.sync.render.page import Page
from mdbridge.sync.render.plans import tag_steps
from mdbridge.sync.report import Event
from mdbridge.sync.ticket_line import TicketLine, why_stalled, with_note
from mdbridge.sync.tracker import CLOSED, Ticket


def add_ticket(page: Page, ticket: Ticket) -> str:
    """Append an item for the ticket to its section, and return the item's text."""
    words = {field.name: field.on_new_line(ticket) for field in FIELDS}
    before_tag = (word for each in words.values() for word in each.before_tag)
    after_tag = (word for each in words.values() for word in each.after_tag)
    bases = {name: each.base for name, each in words.items() if each.base}
    rank = page.facts.order.ranks.get(ticket.ref)
    state = state_of(ticket)
    start = [f"{START}{until}"] if (until := parked_until(state)) else []
    hidden = HiddenLine(ticket.ref, state, bases=bases, rank=rank)
    page.events.append(Event("added", ticket.label, ticket.title))
    empty = Shown(Quote([], page.profile.bot), with_shares(hidden, page.facts.options.share))
    shown = _filled(page, empty, ticket, is_dealt_with=True)
    title = spelling.title(ticket.title, ticket.label, ticket.url)
    box, tags = ("[x]", []) if state == CLOSED else ("[ ]", [f"#{tag_for(state)}"])
    head = " ".join((box, title, *before_tag, *tags, *after_tag, *start))
    quote = with_note(shown.quote, stall) if (stall := why_stalled(ticket)) else shown.quote
    quoted = (f"> {text}" if text else ">" for text in quote.texts)
    hidden_line = page.spelt(page.as_new_base(shown.hidden, ticket))
    return page.editor.add_item(HEADING, [head, hidden_line, *quoted])


def show_own_tasks(page: Page) -> None:
    """Turn the `#agent` tasks that have tickets into their lines, and set the others' notes."""
    index, bot = page.facts.index, page.profile.bot
    adopted = [each for each in index.agent_tasks if each.line in page.adopted]
    taken = {number for each in adopted for number in (each.line, *each.body_lines)}
    for each in adopted:
        ticket = page.adopted[each.line]
        _adopt(page, each, page.afterwards.tickets.get(ticket.ref, ticket))
    tag_steps(page)
    for task in index.own_tasks:
        has_note = any(marker.bot == bot for marker in task.markers)
        if task.line not in taken and (has_note or page.reason(task)):
            place = QuoteInFile(index.document, task, bot)
            if place.write(page.editor, with_note(place.quote_alone, page.reason(task))):
                page.rewritten.add(task)


def _adopt(page: Page, each: AgentTask, ticket: Ticket) -> None:
    """Make an `#agent` task the line of its ticket, where it stands."""
    _warn_of_surprises(page, each, ticket)
    page.log_overruled_edits(ticket)
    line = TicketLine(page.facts.index.document, each.task, HiddenLine(ticket.ref), page.profile)
    hidden = _show_title_line(page, each, line, ticket)
    is_unclear = "body" in page.kept_parts(each.task)
    if is_unclear:
        hidden = hidden.with_sharing("description", Sharing.UNCLEAR)
    texts = "\n\n".join(filter(None, (guard(each.body), *each.private))).split("\n")
    typed = Shown(Quote(texts if any(texts) else [], page.profile.bot), hidden)
    shown = _filled(page, typed, ticket, is_dealt_with=not is_unclear)
    quote = with_note(shown.quote, page.reason(each.task) or why_stalled(ticket), hidden.state)
    _replace_body(page, each, line.place, page.as_new_base(shown.hidden, ticket), quote)


def _warn_of_surprises(page: Page, each: AgentTask, ticket: Ticket) -> None:
    if ticket.state == CLOSED and not closing_on(each.task):
        page.warnings.append(f'"{each.title}" was {ticket.label} already. Untick it to reopen it.')


def _show_title_line(page: Page, each: AgentTask, line: TicketLine, ticket: Ticket) -> HiddenLine:
    """Give the task the ticket's id, stage and fields. Return the hidden line for those."""
    title = TITLE.on_ticket(ticket)
    page.editor.replace_tags(each.task, [TAG], tag_for(state_of(ticket), each.head.tags))
    if each.head.title == title and not each.head.needs_escapes:
        page.editor.set_label(each.task, ticket.label, ticket.url)
    else:
        if not each.has_title(title):
            page.log.add_overruled(ticket, TITLE.in_words(each.title))
        TITLE.write(page.editor, each.task, ticket)
    hidden = replace(line.hidden, state=page.show_state(line, ticket) or state_of(ticket))
    hidden = hidden.with_base(TITLE.name, TITLE.base_of(title))
    return page.show_optional_fields(line, with_shares(hidden, page.facts.options.share), ticket)


def _replace_body(
    page: Page, each: AgentTask, place: QuoteInFile, hidden: HiddenLine, quote: Quote
) -> None:
    """Put the hidden line and the quote in the place of the task's body, removing no line."""
    adjoining = [n for n, number in enumerate(each.body_lines, each.title_end) if n == number]
    padding = [""] * (len(adjoining) - len(quote.texts) - 1)
    lines = [place.indent + page.spelt(hidden), *map(place.quoted, [*quote.texts, *padding])]
    end = each.title_end + len(adjoining)
    if place.is_followed_by_own_text(end, set(each.body_lines)):
        lines.append(place.indent + spelling.END_OF_ANSWER)
    page.editor.replace_lines(each.title_end, end, lines)
    for number in each.body_lines[len(adjoining) :]:
        page.editor.replace_lines(number, number + 1, [place.indent.rstrip()])


def _filled(page: Page, shown: Shown, ticket: Ticket, *, is_dealt_with: bool) -> Shown:
    """Return a new quote with the ticket's description and the end of its conversation."""
    quote, hidden, *_ = page.with_description(shown, ticket, is_dealt_with=is_dealt_with)
    now, is_logged = page.facts.now, page.facts.options.archive
    shown = show_conversation(quote, hidden, ticket, "", now, is_logged=is_logged)
    page.events += (event for event in shown.events if event.action == "asked")
    return shown
