"""Keeps the entries that a quote has already like their comments, and few enough. No I/O."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from mdbridge.links import without_definitions
from mdbridge.quote.compare import wording
from mdbridge.quote.entries import ENTRY_HEAD, YOU, format_entry
from mdbridge.quote.excerpt import QUOTE_ROWS, rows_of
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import BotText, Quote
from mdbridge.sync.conversation.shown import (
    ASKERS,
    EARLIER,
    IN_TICKET,
    entry_text,
    question_line,
    read_back,
    says,
    shown_entries,
    speaker_of,
    without_head,
)
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.tracker import Entry, Ticket

_HEAD_ROWS = 2
_LEAST_LIKENESS = 0.5


def with_comments_followed(quote: Quote, hidden: HiddenLine, ticket: Ticket) -> Quote:
    """Return the quote with its entries, suggestions and question as the ticket has them now.

    The tracker must have whatever the person has typed into them.
    """
    if not (ticket.is_read and quote.bot_texts):
        return quote
    shown = shown_entries(hidden, ticket)
    entries, is_sure = ticket.entries if shown is None else shown, shown is not None
    asked = ticket.entry_of(hidden.ask) if hidden.ask else None
    for own, entry in reversed(_outdated(quote, Role.SUGGESTION, entries, is_sure=is_sure)):
        quote = quote.with_rewritten(own, entry.text or "")
    followed = _with_question_line(quote, asked) if asked else quote
    for own, entry in reversed(_outdated(quote, Role.ENTRY, entries, asked, is_sure=is_sure)):
        followed = followed.with_rewritten(own, entry_text(entry))
    # The question line is known by the words that it shares with its entry.
    return quote if followed.question is None and quote.question is not None else followed


def _with_question_line(quote: Quote, asked: Entry) -> Quote:
    own = next((own for own in quote.bot_texts if own.role is Role.TYPED), None)
    is_outdated = own and own.text != read_back(asked, Role.TYPED)
    return quote.with_rewritten(own, question_line(asked)) if own and is_outdated else quote


def has_outdated_answer(quote: Quote, entries: Sequence[Entry]) -> bool:
    """Tell whether the sent answer after `You:` was edited on the board. `entries` are shown."""
    said = [entry for entry in entries if entry.kind != "suggestion"]
    if not (quote.typed and said and said[-1].is_relayed):
        return False
    last, typed = (wording(without_definitions(e)) for e in (said[-1].text or "", quote.typed))
    is_an_entry = wording(read_back(said[-1])) in (wording(own.text) for own in quote.bot_texts)
    return not (
        is_an_entry or f" {last} " in f" {typed} " or last.endswith(f" {typed}") or not last
    )


def with_few_entries(quote: Quote) -> Quote:
    """Return the quote without its oldest entries, as far as it would be too tall with them.

    One entry says so, and their lines stay as blank ones. The last and the open question's stay.
    """
    entries = [own for own in quote.bot_texts if own.role is Role.ENTRY]
    askers = set(map(wording, ASKERS.values()))
    asking = [n for n, own in enumerate(entries) if speaker_of(own.text) in askers]
    spare = entries[: asking[-1] if asking and quote.is_asking else -1]
    excess = rows_of(line.words for line in quote.lines) + _HEAD_ROWS * len(entries) - QUOTE_ROWS
    dropped = []
    for own in spare:
        if excess > 0:
            dropped.append(own)
            excess -= rows_of(own.text.split("\n")) + _HEAD_ROWS
    if not dropped or speaker_of(dropped[-1].text) == wording(EARLIER):
        return quote
    notice = format_entry(EARLIER, _day_of(quote, dropped[-1]), IN_TICKET)
    for own in reversed(dropped):
        quote = quote.with_rewritten(own, notice if own is dropped[0] else "")
    return with_few_entries(quote)


def _outdated(
    quote: Quote, role: Role, entries: Sequence[Entry], asked: Entry | None = None, *, is_sure: bool
) -> list[tuple[BotText, Entry]]:
    """Pair each entry or suggestion that no comment equals with the comment that it came from.

    Without `is_sure`, some of `entries` may be too new for the quote. `asked` is surely in it.
    """
    pieces = [own for own in quote.bot_texts if own.role is role]
    if not pieces:
        return []
    left, unmatched = {entry: _as_bot_text(entry) for entry in reversed(entries)}, []
    for own in reversed(pieces):
        if same := next((entry for entry, text in left.items() if _is_same(own, text)), None):
            del left[same]
        else:
            unmatched.append(own)
    pairs = []
    for own in unmatched:
        likeness = {
            entry: _likeness(own, text)
            for entry, text in left.items()
            if _may_come_from(quote, own, entry) and speaker_of(own.text) == speaker_of(text.text)
        }
        if asked and asked in likeness:
            likeness[asked] += 1
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and (likeness[best] >= _LEAST_LIKENESS or (is_sure and len(likeness) == 1)):
            del left[best]
            if not (best.is_relayed and _joins_answers(own, entries)):
                pairs.append((own, best))
    return pairs[::-1]


def _as_bot_text(entry: Entry) -> BotText:
    role = Role.SUGGESTION if entry.kind == "suggestion" else Role.ENTRY
    return BotText(role, 0, read_back(entry))


def _is_same(own: BotText, other: BotText) -> bool:
    return own.text == other.text or says(own) == says(other)


def _may_come_from(quote: Quote, own: BotText, entry: Entry) -> bool:
    if own.role is Role.SUGGESTION:
        return entry.kind == "suggestion" and quote.is_suggested(own)
    return _day_of(quote, own) == f"{entry.at:%Y-%m-%d}"


def _likeness(own: BotText, other: BotText) -> float:
    """Return the share of the shorter text's words that the other has too, from 0 to 1."""
    first, second = (wording(without_head(each.text)).split() for each in (own, other))
    shared = sum(match.size for match in SequenceMatcher(None, first, second).get_matching_blocks())
    return shared / max(1, min(len(first), len(second)))


def _joins_answers(own: BotText, entries: Sequence[Entry]) -> bool:
    """Tell whether an entry is the person's own typing: one or more comments, as they were sent."""
    rest = f" {wording(without_head(own.text))} "
    sent = (wording(entry.text or "") for entry in entries if entry.is_relayed)
    for text in sorted(filter(None, sent), key=len, reverse=True):
        rest = rest.replace(f" {text} ", " ")
    return speaker_of(own.text) == wording(YOU) and not rest.strip()


def _day_of(quote: Quote, own: BotText) -> str:
    head = ENTRY_HEAD.match(quote.lines[own.line].words)
    return head["date"].removeprefix(", ") if head else ""
