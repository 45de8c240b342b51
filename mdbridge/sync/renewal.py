"""Renews the digests in a hidden line that 0.2.0 wrote. It stays the same base, with its date."""

from dataclasses import replace

from mdbridge.quote.description import description_of
from mdbridge.sync.conversation.reading import description_digests
from mdbridge.sync.fields import TITLE
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Ticket


def renewed(hidden: HiddenLine, ticket: Ticket) -> HiddenLine | None:
    """Return the line with today's digests, if 0.2.0 wrote it for the ticket as that is now."""
    title = TITLE.on_ticket(ticket)
    if not (hidden.has_released_title(title) and hidden.has_date(ticket.updated_at)):
        return None
    body, released_body = description_digests(description_of(ticket.body))
    if hidden.body != released_body:
        return None
    return replace(hidden, body=body, bases={**hidden.bases, TITLE.name: TITLE.base_of(title)})
