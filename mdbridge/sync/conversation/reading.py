"""What the person has said under a ticket: all words in its quote that are not the bot's. No I/O.

The hidden line has a digest of the bot's own text. While that fits, an answer needs nothing of
the tracker. If not, the person has changed that text, and the ticket's comments tell where.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from mdbridge.answers import as_typed
from mdbridge.document.text import plain, shorten
from mdbridge.links import has_lost_only_definitions
from mdbridge.quote.compare import gist, meaning, wording, words
from mdbridge.quote.description import description_of
from mdbridge.quote.entries import PROMPTS, YOU, quoted
from mdbridge.quote.guards import unguard
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import BotText, Quote
from mdbridge.sync.conversation.changes import (
    Compared,
    are_runs_typed,
    compare,
    is_of_release_0_2,
    proven_changes,
)
from mdbridge.sync.conversation.shown import (
    ASKERS,
    digest_of,
    gist_after_head,
    has_words,
    says,
    shown_entries,
    speaker_of,
    spellings,
    talk_digest,
    without_head,
)
from mdbridge.sync.hidden_line import HiddenLine, digest
from mdbridge.sync.tracker import Answer, Entry, Ticket

_DESCRIPTIONS_REMEMBERED = 2**14
"""Each stage of a pass asks for the digests of all descriptions, and each costs a parse."""
AT_EARLIER_WORDING = "In answer to the question as it read before it was edited:"

_AT_SUGGESTION = "In reply to the suggestion:"
_STARTS_BLOCK = re.compile(r"\s*(?:```|~~~|[|>]|(?:[-*+]|\d+[.)])\s)")
_MOST_LINES_TRIED = 100
_MOST_DESCRIPTIONS = 50_000
"""Of a full file. A pass asks for all their digests in `plan`, and again in `render`."""
_IN_DESCRIPTION = "an answer or a suggestion stands inside the description. Move it to the end."


class Aside(NamedTuple):
    """A comment that leaves the question open: a reply to a suggestion, or only a correction."""

    meaning: str
    text: str


class Said(NamedTuple):
    """What the person has typed for the agent under one ticket."""

    text: str = ""
    meaning: str = ""
    """Stays equal when a formatter rewrites the text."""
    unclear: str | None = None
    """Why nothing can be sent."""
    needs_ticket: bool = False
    """It cannot be told without the ticket's comments."""
    seen: str = ""
    """The question as the quote showed it."""
    asides: Sequence[Aside] = ()


def said_in(quote: Quote, hidden: HiddenLine, ticket: Ticket | None) -> Said:
    """Return the person's unsent words in a quote: after `Answer:`, and amid the bot's text."""
    typed = _unsent(quote.typed, hidden.sent)
    if typed and hidden.sent and len(words(quote.typed)) % 255 < int(hidden.sent[:2], 16):
        # The sent answer has lost words, which a formatter may have taken.
        if ticket is None or not ticket.is_read:
            return Said(needs_ticket=True)
        last = next((e.text for e in reversed(ticket.entries) if e.is_relayed), None)
        if has_lost_only_definitions(last or "", typed):
            hidden = replace(hidden, sent=sent_digest(quote.typed))
    is_edited = bool(below := wording(quote.below_description)) and (
        hidden.body not in description_digests(quote.description)
    )
    texts = quote.bot_texts
    is_current = talk_digest(texts) == hidden.talk
    is_untouched = is_current or digest_of(wording(own.text) for own in texts) == hidden.talk
    if not is_edited and (is_current or (is_untouched and not _unsent_replies(quote, hidden))):
        return _sorted_out(quote, hidden, [], [])
    if ticket is None or not ticket.is_read:
        return Said(needs_ticket=True)
    if is_edited and _takes_in_description(below, quote, ticket):
        return Said(unclear=_IN_DESCRIPTION)
    compared = [] if is_untouched else compare(quote, hidden, ticket)
    if (is_untouched and not is_current) or is_of_release_0_2(compared, hidden):
        return _said_on_line_of_0_2(quote, hidden, ticket, compared)
    if (changed := () if is_untouched else proven_changes(compared, hidden)) is not None:
        return _sorted_out(quote, hidden, changed, changed)
    if doubt := _first_in_doubt(compared, hidden):
        return Said(
            unclear=f'"{shorten(plain(doubt), 40)}" may be yours or an older version of a comment. '
            'Type your words after "Answer:", and delete the quote that holds these.'
        )
    return _sorted_out(quote, hidden, compared, [])


def with_what_was_seen(answer: Answer, asked: Entry | None) -> str:
    """Return an answer's text, under the question that the person saw if that was edited since."""
    if not (answer.seen and asked):
        return answer.text
    on_board = (gist_after_head(without_head(text)) for text in spellings(asked))
    if gist_after_head(answer.seen) in on_board:
        return answer.text
    return f"{AT_EARLIER_WORDING}\n\n{quoted(unguard(answer.seen))}\n\n{answer.text}"


@lru_cache(maxsize=_MOST_DESCRIPTIONS)
def description_digest(description: str) -> str:
    """Return the hidden line's digest of a description, which only a change of `meaning` alters."""
    return description_digests(description)[0]


@lru_cache(maxsize=_DESCRIPTIONS_REMEMBERED)
def description_digests(description: str) -> tuple[str, str]:
    """Return the digests by which a hidden line may know a description. 0.2.0 wrote the second."""
    return digest(meaning(description)), digest(gist(description))


def is_as_written(description: str, hidden: HiddenLine, ticket: Ticket | None) -> bool:
    """Tell whether a description is the one that was last written under this hidden line.

    A digest by 0.2.0 misses some edits of code. The ticket's versions of that text show those.
    """
    if hidden.body == description_digest(description):
        return True
    if hidden.body not in description_digests(description):
        return False
    bodies = (ticket.body, *ticket.former_bodies) if ticket else ()
    versions = list(map(description_of, bodies))
    if not versions or description in versions:
        return True
    alike = {meaning(each) for each in versions if gist(each) == gist(description)}
    return not alike or meaning(description) in alike


def sent_digest(typed: str) -> str | None:
    """Return the hidden line's digest of a sent answer. It starts with a count of its words."""
    return f"{len(words(typed)) % 255:02x}{digest(_meaning(typed))}" if typed else None


def without_sent_start(answer: Answer, last_sent: Answer | None) -> Answer:
    """Return only what an answer adds to the one that was last sent from the same lines.

    In a view that has not reloaded, the hidden line cannot say that a part of it has gone out.
    """
    if not (last_sent and answer.base and last_sent.base == answer.base):
        return answer
    sent = sent_digest(last_sent.text)
    added = _unsent(answer.text, sent)
    is_addition = added and _stands_alone(added, answer.text, sent)
    return answer._replace(text=added) if is_addition else answer


def _sorted_out(
    quote: Quote, hidden: HiddenLine, typed_into: Sequence[Compared], proven: Sequence[Compared]
) -> Said:
    """Return what was typed as an answer and asides. `proven` are surely the person's edits."""
    replies = _unsent_replies(quote, hidden)
    rest = quote.without_replies() if replies else quote
    typed, typed_into = _typed_and_ours(rest, hidden, typed_into)
    inserted: list[str] = []
    is_answered = bool(typed)
    for each in typed_into:
        correction = each.correction() if each in proven and each.original.text else None
        texts = [correction] if correction else each.insertions()
        if each.own.role is Role.SUGGESTION and each.original.text:
            replies[each.original] = "\n\n".join([*texts, replies.pop(each.own, "")]).strip()
        else:
            inserted += texts
            is_answered |= bool(each.runs)
    asides = [_reply_to(suggestion, text) for suggestion, text in replies.items() if text]
    said = _as_said(rest, hidden, inserted, typed)
    if said.text and not is_answered:
        return Said(asides=[*asides, Aside(said.meaning, said.text)])
    return said._replace(seen=_question_seen(quote, typed_into), asides=asides)


def _said_on_line_of_0_2(
    quote: Quote, hidden: HiddenLine, ticket: Ticket, compared: Sequence[Compared]
) -> Said:
    """Return what was typed under a line of release 0.2.0, which sent all of it as one answer."""
    typed, ours = _typed_and_ours(quote, hidden, compared)
    as_one = _as_said(quote, hidden, [text for each in ours for text in each.insertions()], typed)
    since = ticket.entries[len(shown_entries(hidden, ticket) or ()) :]
    if any(e.is_relayed and wording(e.text or "") == wording(as_one.text) for e in since):
        return as_one
    return _sorted_out(quote, hidden, compared, [])


def _first_in_doubt(compared: Sequence[Compared], hidden: HiddenLine) -> str | None:
    """Return the first text that the person has changed, or perhaps someone on the board."""
    if inserted := [text for each in compared for text in each.insertions()]:
        return None if are_runs_typed(compared, hidden) else inserted[0].rpartition("\n\n")[2]
    if hidden.talk is None:
        return None
    # An entry of the person's own may join several comments. To delete a whole one changes none.
    has_all = has_words(hidden.talk, (wording(each.own.text) for each in compared))
    doubtful = (
        each.own.text
        for each in compared
        if each.differs
        and (has_all or each.has_lost_words or speaker_of(each.own.text) != wording(YOU))
    )
    return next(map(without_head, doubtful), None)


def _typed_and_ours(
    quote: Quote, hidden: HiddenLine, compared: Sequence[Compared]
) -> tuple[str, Sequence[Compared]]:
    """Return the unsent typing, with what only looks like the bot's text, and the other pieces."""
    typed = _unsent(quote.typed, hidden.sent)
    if not typed or typed != quote.typed:
        return typed, compared
    lookalikes = [each.own for each in compared if each.is_all_new]
    return quote.typed_with(lookalikes), [each for each in compared if not each.is_all_new]


def _unsent_replies(quote: Quote, hidden: HiddenLine) -> dict[BotText, str]:
    """Return by suggestion the lines that were typed below it, and not sent."""
    if not (replies := quote.replies()):
        return {}
    unsent = _unsent(quote.typed, hidden.sent)
    return {suggestion: text for suggestion, text in replies.items() if text in unsent}


def _reply_to(suggestion: BotText, typed: str) -> Aside:
    quotation = quoted(unguard(plain(without_head(suggestion.text))))
    text = f"{_AT_SUGGESTION}\n\n{quotation}\n\n{unguard(typed)}"
    return Aside(f"{says(suggestion)} {_meaning(typed)}", text)


def _question_seen(quote: Quote, typed_into: Sequence[Compared]) -> str:
    """Return the entry of the open question, or "" if it is gone or the person has changed it."""
    askers = set(map(wording, ASKERS.values()))
    own = next((e for e in reversed(quote.bot_texts) if speaker_of(e.text) in askers), None)
    if not (own and quote.is_asking) or any(each.own == own and each.runs for each in typed_into):
        return ""
    own = next(
        (each.original for each in typed_into if each.own == own and each.original.text), own
    )
    asked = wording(quote.question or "").split()[:-1]  # Its last word may be cut.
    is_its_entry = quote.question in PROMPTS or set(asked) <= set(wording(own.text).split())
    return without_head(own.text) if is_its_entry else ""


def _as_said(quote: Quote, hidden: HiddenLine, inserted: Sequence[str], typed: str) -> Said:
    """Join what was typed amid the bot's text and after it into one comment, less its guards."""
    texts = [text for text in (*inserted, typed) if text]
    if typed and not _stands_alone(typed, quote.typed, hidden.sent):
        typed = quote.typed
    text = "\n\n".join(filter(None, (*map(unguard, inserted), as_typed(quote, typed))))
    return Said(text.rstrip(), " ".join(map(_meaning, texts)))


def _stands_alone(added: str, typed: str, sent: str | None) -> bool:
    """Tell whether an addition to a sent answer makes sense alone. "++" after "C" does not."""
    if not sent or added not in typed:
        return True
    before = typed.rpartition(added)[0]
    is_joined = bool(before) and not before[-1].isspace()
    return not is_joined and (bool(wording(added)) or before.endswith("\n"))


def _meaning(typed: str) -> str:
    """Return an answer's meaning, with or without the blank line that formatters add to it."""
    first, _, rest = typed.partition("\n")
    return gist(typed if _STARTS_BLOCK.match(first) else f"{first}\n\n{rest}".rstrip())


def _unsent(typed: str, sent: str | None) -> str:
    """Return what was added to the sent text, or all of it if one of its lines was changed."""
    if not sent:
        return typed
    ends = [word.end for word in words(typed)]
    for start, end, is_sent in _parts_of(typed, ends):
        inside = bisect_right(ends, end) - bisect_right(ends, start)
        if sent.startswith(f"{(inside if is_sent else len(ends) - inside) % 255:02x}"):
            part, around = typed[start:end], (typed[:start], typed[end:])
            if sent_digest((part if is_sent else "".join(around)).strip("\n")) == sent:
                after = re.sub(r"\A[,.;]*[ \t]*\n*", "", around[1])
                return (f"{around[0].rstrip()}\n\n{after}" if is_sent else part).strip("\n")
    return typed


def _parts_of(typed: str, word_ends: Sequence[int]) -> Iterator[tuple[int, int, bool]]:
    """Yield the spans that may be the sent text, and then those that may be lines put into it."""
    starts = [found.end() for found in re.finditer(r"\A|\n(?=.)", typed)][:_MOST_LINES_TRIED]
    cuts = sorted({*word_ends, *(found.end() for found in re.finditer(r"\S+", typed))})
    yield from ((start, cut, True) for start in starts for cut in reversed(cuts) if cut > start)
    yield from ((start, end, False) for start, end in combinations(starts, 2))


def _takes_in_description(below: str, quote: Quote, ticket: Ticket) -> bool:
    """Tell whether lines of the body are missing from the description, and stand below it."""
    above = f" {wording(quote.description)} "
    bodies = (ticket.body, *ticket.former_bodies)
    lines = {wording(line) for body in bodies for line in description_of(body).split("\n")} - {""}
    return any(f" {line} " in f" {below} " and f" {line} " not in above for line in lines)
