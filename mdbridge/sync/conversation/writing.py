"""Brings a ticket's quote up to date: description, conversation and question. No I/O."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from mdbridge.document import flatten, tombstone
from mdbridge.links import without_definitions
from mdbridge.quote.compare import wording
from mdbridge.quote.description import description_of
from mdbridge.quote.entries import PROGRESS, key_sentence
from mdbridge.quote.guards import lacks_guards
from mdbridge.quote.lines import Role, private_texts
from mdbridge.quote.parts import Quote
from mdbridge.sync.conversation.following import (
    has_outdated_answer,
    with_comments_followed,
    with_few_entries,
)
from mdbridge.sync.conversation.reading import (
    AT_EARLIER_WORDING,
    description_digest,
    is_as_written,
    sent_digest,
)
from mdbridge.sync.conversation.shown import (
    entry_text,
    entry_wording,
    question_line,
    shown_entries,
    talk_digest,
)
from mdbridge.sync.hidden_line import NO_ENTRY, HiddenLine, Sharing, digest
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
    """A quote that is up to date, with the hidden line that goes with it."""

    quote: Quote
    hidden: HiddenLine
    events: Sequence[Event] = ()
    exchanges: Sequence[Exchange] = ()


def show_description(
    quote: Quote,
    hidden: HiddenLine,
    ticket: Ticket,
    *,
    is_shared: bool,
    is_dealt_with: bool,
    known_digest: str | None = None,
) -> tuple[Quote, HiddenLine]:
    """Return the quote with the ticket's description, unless the person's edit has to stay.

    With `is_dealt_with`, the tracker has that edit. A heading or a checkbox that the person typed
    gets its guard once the tracker has it. `known_digest` is that of the ticket's description.
    """
    shown, wanted = description_digest(quote.description), description_of(ticket.body)
    base = shown if wanted == quote.description else known_digest or description_digest(wanted)
    body, sharing = hidden.body, hidden.sharing("description")
    is_ours = sharing in (Sharing.OFF, Sharing.ON) and is_as_written(
        quote.description, hidden, ticket
    )
    if shown == base or is_ours or is_dealt_with or not quote.description:
        if shown != base or (wanted != quote.description and lacks_guards(quote.description)):
            quote = quote.with_description(wanted)
        body, sharing = base, Sharing.ON if is_shared else Sharing.OFF
    elif sharing is Sharing.UNCLEAR:
        return quote, hidden
    elif is_shared or sharing is Sharing.PRIVATE:
        body, sharing = shown, Sharing.PRIVATE
    else:
        sharing = Sharing.OFF
    return quote, replace(hidden, body=body).with_sharing("description", sharing)


def show_conversation(
    quote: Quote, hidden: HiddenLine, ticket: Ticket, answer: str, now: datetime, *, is_logged: bool
) -> Shown:
    """Return the quote with the ticket's new comments, suggestions and open question.

    `answer` is what the person has typed in the quote, which the tracker has by now.
    """
    question = ticket.open_question
    exchange = _exchange(quote, hidden, ticket, answer, now)
    quote = with_comments_followed(quote, hidden, ticket)
    new = _new_entries(quote, hidden, ticket)
    shown = shown_entries(hidden, ticket) or ()
    if not answer and hidden.sent and has_outdated_answer(quote, shown):
        quote = quote.without_answer()
        new.insert(0, next(entry for entry in reversed(shown) if entry.is_relayed))
    elif answer and _says_more_than_typed(new, answer, quote.typed):
        quote, answer = quote.without_answer(), ""  # Its comment is shown in its place.
    elif answer:
        quote, new = _with_entries_before_answer(quote, new, answer)
    marker = tombstone(exchange.fate, logged=is_logged) if exchange else ""
    # A question that is followed by no other keeps its tombstone until after its reply is shown.
    if answer or (exchange and question) or (hidden.ask and quote.question is None):
        quote = quote.with_question_archived(marker)
        quote = quote if is_logged else quote.without_answer()

    asking = ticket.entry_of(question.id) if question and not quote.is_asking else None
    entries = _condensed([entry for entry in new if entry.kind != "suggestion"])
    if asking and asking not in entries and entry_wording(asking) not in _wordings(quote):
        entries.append(asking)
    if entries or asking:
        quote = _with_entries(quote, entries, ticket, now)
    if exchange and quote.is_asking:
        quote = quote.with_question_archived(marker)

    suggestions = (entry.text for entry in new if entry.kind == "suggestion" and entry.text)
    events = [Event("suggested", ticket.label, text) for text in suggestions]
    for event in events:
        quote = quote.with_suggestion(event.text)
    ask = hidden.ask
    if question and asking:
        quote, ask = quote.with_question(question_line(asking)), question.id
        events.append(Event("asked", ticket.label, question.text))
    quote = with_few_entries(quote) if ticket.entries[len(shown) :] else quote
    return Shown(
        quote, _hidden_for(quote, hidden, ask, ticket), events, [exchange] if exchange else []
    )


def exchange_of_answer(
    ticket: Ticket, asked: str | None, shown: str | None, answer: str, now: datetime
) -> Exchange:
    """Return the exchange for an answer in the file. Its comment dates it, so old copies agree."""
    posted = (e.at for e in reversed(ticket.entries) if _is_echo(e, answer))
    return Exchange(next(posted, now), _logged_question(ticket, asked, shown), answer)


def exchange_of_question(ticket: Ticket, asked: str, shown: str | None, now: datetime) -> Exchange:
    """Return the exchange for a question that was answered, replaced or closed on the board."""
    question = _logged_question(ticket, asked, shown)
    if reply := next((q.reply for q in ticket.questions if q.id == asked), None):
        return Exchange(reply.at, question, reply.text or "(a private reply)")
    if ticket.is_accepted and ticket.questions[-1].id == asked:
        return Exchange(now, question, "Accepted.", "accepted")
    fate = "replaced" if ticket.open_question else "withdrawn"
    fate = "closed" if ticket.state == CLOSED else fate
    return Exchange(now, question, f"(none: {fate})", fate)


def _hidden_for(quote: Quote, hidden: HiddenLine, ask: str | None, ticket: Ticket) -> HiddenLine:
    """Return the hidden line with what it remembers of the conversation that is now shown."""
    cursor = digest(ticket.entries[-1].id) if ticket.entries else NO_ENTRY
    return replace(
        hidden,
        ask=ask if quote.is_asking else None,
        sent=None if quote.is_asking else sent_digest(quote.typed),
        talk=talk_digest(quote.bot_texts),
        cursor=cursor if ticket.is_read else hidden.cursor,
    )


def _exchange(
    quote: Quote, hidden: HiddenLine, ticket: Ticket, answer: str, now: datetime
) -> Exchange | None:
    """Return the exchange that ends now, if the quote has an answer or its question is over."""
    if answer:
        return exchange_of_answer(ticket, hidden.ask, quote.question, answer, now)
    is_open = ticket.open_question and ticket.open_question.id == hidden.ask
    if hidden.ask and quote.question is not None and ticket.is_read and not is_open:
        return exchange_of_question(ticket, hidden.ask, quote.question, now)
    return None


def _logged_question(ticket: Ticket, asked: str | None, shown: str | None) -> str | None:
    entry = ticket.entry_of(asked) if asked else None
    if entry is None:
        return shown and flatten(shown)
    if entry.is_receipt:
        return "Completed, with a receipt."
    return ("Completed: " if entry.kind == "completion" else "") + key_sentence(entry.text or "")


def _new_entries(quote: Quote, hidden: HiddenLine, ticket: Ticket) -> list[Entry]:
    """Return the comments for the quote: those after its cursor, or else the last few."""
    if not (entries := list(ticket.entries)):
        return []
    if (shown := shown_entries(hidden, ticket)) is not None:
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
    """Return the entries without any report of progress but the newest."""
    newest = next((entry for entry in reversed(entries) if entry.kind == "progress"), None)
    return [entry for entry in entries if entry.kind != "progress" or entry is newest]


def _is_echo(entry: Entry, answer: str) -> bool:
    """Tell whether the comment came from these very words, which show where they were typed."""
    if not (answer and entry.is_relayed and entry.text):
        return False
    said = wording(without_definitions(entry.text))  # Those may have come from the file's foot.
    return said in wording(without_definitions(answer)) if said else entry.text in answer


def _says_more_than_typed(new: Sequence[Entry], answer: str, typed: str) -> bool:
    """Tell whether the answer's comment holds words that do not stand after `Answer:`."""
    if any(_is_echo(entry, answer) and not _is_echo(entry, typed) for entry in new):
        return True
    said = wording(answer)
    others = (e.text or "" for e in new if e.is_relayed and not _is_echo(e, answer))
    if any(set(wording(text).split()) < set(said.split()) for text in others):
        return True  # It has gone out in parts, which were typed around each other.
    posted = (e.text for e in new if e.is_relayed and e.text and wording(e.text).endswith(said))
    return any(said not in wording(typed) or e.startswith(AT_EARLIER_WORDING) for e in posted)


def _with_entries_before_answer(
    quote: Quote, new: Sequence[Entry], answer: str
) -> tuple[Quote, list[Entry]]:
    """Show what the person had sent before this answer above it. Return the other entries too."""
    last = max((place for place, entry in enumerate(new) if _is_echo(entry, answer)), default=0)
    others = [entry for entry in new if not _is_echo(entry, answer)]
    earlier = [e for e in others if e in new[:last] and e.kind != "suggestion"]
    if not any(entry.is_relayed for entry in earlier):
        return quote, others
    quote = quote.with_entries_above_answer(list(map(entry_text, _condensed(earlier))))
    return quote, [entry for entry in others if entry not in earlier]


def _with_entries(quote: Quote, entries: Sequence[Entry], ticket: Ticket, now: datetime) -> Quote:
    """Return the quote with these entries. A new report of progress replaces one at its end."""
    if entries and entries[0].kind == "progress" and _ends_in_progress(quote, ticket):
        quote = quote.without_last_entry()
    sent = (entry.at for entry in reversed(ticket.entries) if _is_echo(entry, quote.typed))
    return quote.with_entries(list(map(entry_text, entries)), f"{next(sent, now):%Y-%m-%d}")


def _ends_in_progress(quote: Quote, ticket: Ticket) -> bool:
    """Tell whether the quote ends in a report of progress, with nothing typed in or after it."""
    last = next((own for own in reversed(quote.bot_texts) if own.role is Role.ENTRY), None)
    if last is None or quote.typed or not last.text.lstrip("*_").startswith(PROGRESS):
        return False
    reports = (
        entry_wording(entry) for entry in reversed(ticket.entries) if entry.kind == "progress"
    )
    return wording(last.text) in reports and not private_texts("\n".join(quote.texts[last.line :]))


def _wordings(quote: Quote) -> set[str]:
    return {wording(own.text) for own in quote.bot_texts}
