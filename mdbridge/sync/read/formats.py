"""Chooses between the formats of a ticket's lines. Nothing after this asks which one it has."""

from collections.abc import Mapping

from mdbridge.document import Document, Task
from mdbridge.quote.compare import wording
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync import format1
from mdbridge.sync.conversation.reading import sent_digest
from mdbridge.sync.conversation.shown import entry_wording
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Profile, Ticket


def read_hidden_line(words: Mapping[str, str], profile: Profile) -> HiddenLine | None:
    """Read a hidden line of any format from its words. Return None if they name no ticket."""
    return format1.Format1HiddenLine.of(words) or HiddenLine.read(words, profile)


def ticket_line(
    document: Document,
    task: Task,
    hidden: HiddenLine,
    profile: Profile,
    ticket: Ticket | None = None,
) -> TicketLine:
    """Return the task as a ticket's line in the format of its hidden line."""
    if isinstance(hidden, format1.Format1HiddenLine):
        return format1.Format1Line(document, task, hidden, profile, ticket)
    return TicketLine(document, task, hidden, profile, ticket)


def recovered_line(document: Document, task: Task, profile: Profile, ticket: Ticket) -> TicketLine:
    """Return a task that has lost its hidden line as this ticket's line, with what can be told.

    Only a conversation shows that the quote is of the present format, which shares all of it.
    """
    quote = QuoteInFile(document, task, profile.bot, is_asking=True).quote_alone
    if not quote.has_entries:
        return ticket_line(document, task, format1.recovered(task, ticket), profile, ticket)
    shown = {wording(own.text) for own in quote.bot_texts}
    entries = (e for e in reversed(ticket.entries) if e.kind in ("question", "completion"))
    ask = next((e.mark for e in entries if quote.question and entry_wording(e) in shown), None)
    sent = None if ask or quote.has_answer_label else sent_digest(quote.typed)
    return ticket_line(document, task, HiddenLine(ticket.ref, ask=ask, sent=sent), profile, ticket)
