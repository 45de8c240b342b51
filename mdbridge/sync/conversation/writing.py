"""Brings a ticket's quote up to date: description, conversation and question. No I/O."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from mdbridge.document import flatten, tombstone
from mdbridge.quote.description import describe
from mdbridge.quote.entries import PROGRESS
from mdbridge.quote.lines import Role, private_parts
from mdbridge.quote.markdown import gist, wording
from mdbridge.quote.parts import Quote
from mdbridge.sync.answers import (
    description_digest,
    entry_text,
    entry_wording,
    question_line,
    sent_digest,
    shown_entries,
    talk_digest,
)
from mdbridge.sync.record import NO_ENTRY, Record, Sharing, digest
from mdbridge.sync.report import Event
from mdbridge.sync.tracker import CLOSED, Entry, Ticket

FIRST_ENTRIES = 3
"""How much of its conversation a ticket gets that is new to the file."""


class Exchange(NamedTuple):
    """A question that has ended, or an answer to none, for the Bot Log."""

    at: datetime
    question: str | None
    answer: str
    fate: str = "answered"


class Shown(NamedTuple):
    quote: Quote
    record: Record
    events: Sequence[Event] = ()
    exchanges: Sequence[Exchange] = ()


def show_description(
    quote: Quote, record: Record, ticket: Ticket, *, is_shared: bool, is_settled: bool
) -> Shown:
    """With `is_settled`, the person's edit of it has been dealt with."""
    shown, wanted = digest(quote.description_meaning), describe(ticket.body)
    base = shown if wanted == quote.description else description_digest(wanted)
    is_ours = shown == record.body and record.sharing in (Sharing.OFF, Sharing.ON)
    if shown == base or is_ours or is_settled or not quote.description:
        sharing = Sharing.ON if is_shared else Sharing.OFF
        quote = quote if shown == base else quote.with_description(wanted)
        return Shown(quote, record._replace(body=base, sharing=sharing))
    if record.sharing is Sharing.STRANDED:
        return Shown(quote, record)
    if is_shared or record.sharing is Sharing.PRIVATE:
        return Shown(quote, record._replace(body=shown, sharing=Sharing.PRIVATE))
    return Shown(quote, record._replace(sharing=Sharing.OFF))


def show_conversation(
    quote: Quote, record: Record, ticket: Ticket, answer: str, now: datetime, *, is_logged: bool
) -> Shown:
    """`answer` is what the person has typed in the quote, which the tracker has by now."""
    question = ticket.open_question
    new = [entry for entry in _new_entries(quote, record, ticket) if not _is_echo(entry, answer)]
    exchange = _exchange(quote, record, ticket, answer, now)
    marker = tombstone(exchange.fate, logged=is_logged) if exchange else ""
    # A question that is followed by no other keeps its tombstone until after its reply is shown.
    if answer or (exchange and question) or (record.ask and quote.question is None):
        quote = quote.archived(marker)
        quote = quote if is_logged else quote.cleared()

    asking = ticket.entry_of(question.id) if question and not quote.is_asking else None
    entries = _condensed([entry for entry in new if entry.kind != "suggestion"])
    if asking and asking not in entries and entry_wording(asking) not in _wordings(quote):
        entries.append(asking)
    if entries or asking:
        quote = _with_entries(quote, entries, ticket, now)
    if exchange and quote.is_asking:
        quote = quote.archived(marker)

    events = [
        Event("suggested", ticket.label, e.text) for e in new if e.kind == "suggestion" and e.text
    ]
    for event in events:
        quote = quote.with_suggestion(event.text)
    if question and asking:
        quote = quote.with_question(question_line(asking))
        record = record._replace(ask=question.id)
        events.append(Event("asked", ticket.label, question.text))

    cursor = digest(ticket.entries[-1].id) if ticket.entries else NO_ENTRY
    record = record._replace(
        ask=record.ask if quote.is_asking else None,
        sent=None if quote.is_asking else sent_digest(quote.typed),
        talk=talk_digest(quote),
        cursor=cursor if ticket.is_read else record.cursor,
    )
    return Shown(quote, record, events, [exchange] if exchange else [])


def answered(
    ticket: Ticket, asked: str | None, shown: str | None, answer: str, now: datetime
) -> Exchange:
    """Dated by its comment, so that an old copy of the file gives the very same entry."""
    posted = (e.at for e in reversed(ticket.entries) if _is_echo(e, answer))
    return Exchange(next(posted, now), _logged_question(ticket, asked, shown), answer)


def ending(ticket: Ticket, asked: str, shown: str | None, now: datetime) -> Exchange:
    """For a question that has ended on the tracker."""
    question = _logged_question(ticket, asked, shown)
    if reply := next((q.reply for q in ticket.questions if q.id == asked), None):
        return Exchange(reply.at, question, reply.text or "(a private reply)")
    fate = "replaced" if ticket.open_question else "withdrawn"
    fate = "closed" if ticket.state == CLOSED else fate
    return Exchange(now, question, f"(none: {fate})", fate)


def _exchange(
    quote: Quote, record: Record, ticket: Ticket, answer: str, now: datetime
) -> Exchange | None:
    if answer:
        return answered(ticket, record.ask, quote.question, answer, now)
    is_open = ticket.open_question and ticket.open_question.id == record.ask
    if record.ask and quote.question is not None and ticket.is_read and not is_open:
        return ending(ticket, record.ask, quote.question, now)
    return None


def _logged_question(ticket: Ticket, asked: str | None, shown: str | None) -> str | None:
    entry = ticket.entry_of(asked) if asked else None
    if entry is None:
        return shown and flatten(shown)
    return ("Completed: " if entry.kind == "completion" else "") + gist(entry.text or "")


def _new_entries(quote: Quote, record: Record, ticket: Ticket) -> list[Entry]:
    entries = list(ticket.entries)
    if (shown := shown_entries(record, ticket)) is not None:
        return entries[len(shown) :]
    present, sent = _wordings(quote), quote.typed
    missing = [
        e
        for e in entries
        if not (present and entry_wording(e) in present) and not _is_echo(e, sent)
    ]
    said = [entry for entry in entries if entry.kind != "suggestion"]
    last = max((place for place, entry in enumerate(said) if entry not in missing), default=None)
    wanted = _condensed(said)[-FIRST_ENTRIES:] if last is None else said[last + 1 :]
    return [entry for entry in missing if entry.kind == "suggestion" or entry in wanted]


def _condensed(entries: Sequence[Entry]) -> list[Entry]:
    """With only the newest report of progress."""
    newest = next((entry for entry in reversed(entries) if entry.kind == "progress"), None)
    return [entry for entry in entries if entry.kind != "progress" or entry is newest]


def _is_echo(entry: Entry, answer: str) -> bool:
    """Whether the comment came from these very words, which show where they were typed."""
    if not (answer and entry.is_relayed and entry.text):
        return False
    said = wording(entry.text)
    return said in wording(answer) if said else entry.text in answer


def _with_entries(quote: Quote, entries: Sequence[Entry], ticket: Ticket, now: datetime) -> Quote:
    if entries and entries[0].kind == "progress" and _ends_in_progress(quote, ticket):
        quote = quote.without_last_entry()
    sent = (entry.at for entry in reversed(ticket.entries) if _is_echo(entry, quote.typed))
    return quote.with_entries(list(map(entry_text, entries)), f"{next(sent, now):%Y-%m-%d}")


def _ends_in_progress(quote: Quote, ticket: Ticket) -> bool:
    """And the person has typed nothing into that entry, nor after it."""
    last = next((own for own in reversed(quote.own_texts) if own.role is Role.ENTRY), None)
    if last is None or quote.typed or not last.text.lstrip("*_").startswith(PROGRESS):
        return False
    reports = (
        entry_wording(entry) for entry in reversed(ticket.entries) if entry.kind == "progress"
    )
    return wording(last.text) in reports and not private_parts("\n".join(quote.texts[last.line :]))


def _wordings(quote: Quote) -> set[str]:
    return {wording(own.text) for own in quote.own_texts}
