"""Says why words must not be sent yet: they were not typed here, or have a stray byte. No I/O."""

from collections.abc import Collection
from typing import NamedTuple

from mdbridge.document.text import flatten, shorten
from mdbridge.encoding import has_stray_bytes, legible
from mdbridge.sync import go_ahead
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.provenance import ANSWER, Provenance
from mdbridge.sync.ticket_line import label_of
from mdbridge.sync.tracker import Answer, Ticket

_MOST_SHOWN = 1000


class HeldAnswer(NamedTuple):
    answer: Answer
    reason: str
    is_in_file: bool
    """False for one in a copy."""


def why_held(
    answer: Answer, index: TicketIndex, provenance: Provenance, copy: str | None = None
) -> str | None:
    """Return the reason to hold an answer in `index`. `copy` names a file that anyone may write."""
    line = index.lines[answer.ref]
    source = copy or provenance.source_of((line.ref, label_of(line.task)), ANSWER, answer.text)
    if line.ticket and _has_answer(line.ticket, answer):
        source = None  # Whoever typed it has sent it.
    return reason_to_hold("answer", answer.text, source, [answer.key], provenance)


def reason_to_hold(
    kind: str, text: str, source: str | None, occasion: Collection[str], provenance: Provenance
) -> str | None:
    """Return why this answer, task or edit is held, or None if it may be sent."""
    if not (source or has_stray_bytes(text)):
        return None
    shown = shorten(flatten(legible(text)), _MOST_SHOWN)
    if has_stray_bytes(text):
        return (
            f'Held: the {kind} "{shown}" has a character that is not saved as UTF-8. '
            "Type it again, and save the file as UTF-8."
        )
    word = go_ahead.word_for(*occasion, flatten(text))
    if word in provenance.go_aheads:
        return None
    return f'Held: the {kind} "{shown}" comes from {source}. {go_ahead.ask(word)} Or remove it.'


def _has_answer(ticket: Ticket, answer: Answer) -> bool:
    replies = (each.reply for each in ticket.questions if each.id == answer.question)
    return any(reply and reply.text == answer.text for reply in replies)
