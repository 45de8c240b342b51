"""What the person has said under a ticket: all words in its quote that are not the bot's. No I/O.

The hidden line has a digest of the bot's own text. While that fits, an answer needs nothing of
the tracker. If not, the person has typed into that text, and the ticket's comments tell where.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

from mdbridge.answers import as_typed
from mdbridge.document.rows import ANSWER_LABEL
from mdbridge.document.text import plain, shorten
from mdbridge.links import has_lost_only_definitions
from mdbridge.quote.compare import Word, gist, meaning, wording, words
from mdbridge.quote.description import description_of
from mdbridge.quote.entries import (
    PROGRESS,
    REVIEW_PROMPT,
    YOU,
    format_entry,
    format_suggestion,
    key_sentence,
    undated,
)
from mdbridge.quote.guards import guard_line, unguard
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import BotText, Quote
from mdbridge.sync.hidden_line import NO_ENTRY, HiddenLine, digest
from mdbridge.sync.tracker import Entry, Ticket

_SPEAKERS = {"question": "Agent asked", "completion": "Agent completed", "progress": PROGRESS}
_STARTS_BLOCK = re.compile(r"\s*(?:```|~~~|[|>]|(?:[-*+]|\d+[.)])\s)")
_MOST_LINES_TRIED = 100
_IN_DESCRIPTION = "an answer or a suggestion stands inside the description. Move it to the end."


class Said(NamedTuple):
    """What the person has typed for the agent under one ticket."""

    text: str = ""
    meaning: str = ""
    """Stays equal when a formatter rewrites the text."""
    unclear: str | None = None
    """Why nothing can be sent."""
    needs_ticket: bool = False
    """It cannot be told without the ticket's comments."""


class _Run(NamedTuple):
    """Words in a piece of the bot's text that the tracker's version of it lacks."""

    start: int
    end: int


class _Compared(NamedTuple):
    """A piece of the bot's text, held against the comment that it came from."""

    own: BotText
    words: list[Word]
    original: list[str]
    runs: list[_Run]

    @property
    def is_all_new(self) -> bool:
        return self.own.role is not Role.TYPED and self.runs == [(0, len(self.words))]

    def without_runs(self) -> str:
        new = {index for run in self.runs for index in range(*run)}
        return " ".join(word.text for index, word in enumerate(self.words) if index not in new)


def said_in(quote: Quote, hidden: HiddenLine, ticket: Ticket | None) -> Said:
    """Return the person's unsent words in a quote: after `Answer:`, and amid the bot's text."""
    typed = _unsent(quote.typed, hidden.sent)
    if typed and hidden.sent and len(words(quote.typed)) % 255 < int(hidden.sent[:2], 16):
        # The sent answer has lost words, which a formatter may have taken.
        if ticket is None or not ticket.is_read:
            return Said(needs_ticket=True)
        last = next((e.text for e in reversed(ticket.entries) if e.is_relayed), None)
        typed = "" if has_lost_only_definitions(last or "", typed) else typed
    is_edited = bool(below := wording(quote.below_description)) and (
        hidden.body not in description_digests(quote.description)
    )
    if not is_edited and talk_digest(quote) == hidden.talk:
        return _as_said(quote, [], typed)
    if ticket is None or not ticket.is_read:
        return Said(needs_ticket=True)
    if is_edited and _takes_in_description(below, quote, ticket):
        return Said(unclear=_IN_DESCRIPTION)
    compared = _compare(quote, hidden, ticket)
    inserted = [_typed_text(each, run) for each in compared for run in each.runs]
    if inserted and not _is_proven(compared, hidden):
        start = shorten(plain(inserted[0].rpartition("\n\n")[2]), 40)
        return Said(
            unclear=f'"{start}" may be yours or an older version of a comment. '
            'Type your words after "Answer:", and delete the quote that holds these.'
        )
    if typed and typed == quote.typed:  # What only looks like ours keeps its place in it.
        typed = quote.typed_with([each.own for each in compared if each.is_all_new])
        ours = (each for each in compared if not each.is_all_new)
        inserted = [_typed_text(each, run) for each in ours for run in each.runs]
    return _as_said(quote, inserted, typed)


def talk_digest(quote: Quote) -> str:
    """Return the hidden line's digest of the bot's own text below the description."""
    return _digest_of(wording(own.text) for own in quote.bot_texts)


def description_digest(description: str) -> str:
    """Return the hidden line's digest of a description, which only a change of `meaning` alters."""
    return digest(meaning(description))


def description_digests(description: str) -> tuple[str, str]:
    """Return the digests by which a hidden line may know a description. 0.2.0 wrote the second."""
    return description_digest(description), digest(gist(description))


def is_as_written(description: str, hidden: HiddenLine, ticket: Ticket | None) -> bool:
    """Tell whether a description is the one that was last written under this hidden line.

    A digest by 0.2.0 misses some edits of code. The ticket's versions of that text show those.
    """
    if hidden.body == description_digest(description):
        return True
    if hidden.body not in description_digests(description):
        return False
    versions = map(description_of, (ticket.body, *ticket.former_bodies) if ticket else ())
    alike = {meaning(each) for each in versions if gist(each) == gist(description)}
    return not alike or meaning(description) in alike


def sent_digest(typed: str) -> str | None:
    """Return the hidden line's digest of a sent answer. It starts with a count of its words."""
    return f"{len(words(typed)) % 255:02x}{digest(_meaning(typed))}" if typed else None


def entry_text(entry: Entry) -> str:
    """Return a comment as the conversation shows it, under its speaker and its date."""
    who = _SPEAKERS.get(entry.kind) or _name_of(entry.author)
    text = "(a private reply)" if entry.text is None else entry.text
    if entry.kind == "progress":
        who += f" by {entry.author}" if entry.author else ""
        text = text.strip().partition("\n")[0]
    return format_entry(who, f"{entry.at:%Y-%m-%d}", text)


def entry_wording(entry: Entry) -> str:
    """Return the words of a comment as they would be read back from the quote."""
    if entry.kind == "suggestion":
        return wording(format_suggestion(entry.text or ""))
    return wording(Quote(entry_text(entry).split("\n"), "").bot_texts[0].text)


def question_line(entry: Entry) -> str:
    """Return the short text that stands before `Answer:` for a question or a completion."""
    return REVIEW_PROMPT if entry.kind == "completion" else key_sentence(entry.text or "")


def shown_entries(hidden: HiddenLine, ticket: Ticket) -> Sequence[Entry] | None:
    """Return the comments up to the line's cursor, or None if that is unknown or was deleted."""
    ids = [NO_ENTRY, *(digest(entry.id) for entry in ticket.entries)]
    return ticket.entries[: ids.index(hidden.cursor)] if hidden.cursor in ids else None


def _as_said(quote: Quote, inserted: Sequence[str], typed: str) -> Said:
    """Join what was typed amid the bot's text and after it into one comment, less its guards."""
    texts = [text for text in (*inserted, typed) if text]
    text = "\n\n".join(filter(None, (*map(unguard, inserted), as_typed(quote, typed))))
    return Said(text.rstrip(), " ".join(map(_meaning, texts)))


def _name_of(author: str | None) -> str:
    """Return the name to show above a reply. Anyone may call themselves "You" or "Agent asked"."""
    if not author:
        return YOU
    passes_for_ours = wording(author).casefold() in map(str.casefold, (YOU, *_SPEAKERS.values()))
    return f"Someone named {author}" if passes_for_ours else author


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


def _compare(quote: Quote, hidden: HiddenLine, ticket: Ticket) -> list[_Compared]:
    """Find in each piece of the bot's text the words that its comment lacks."""
    entries = list(ticket.entries)
    originals = [(place, entry_wording(entry).split()) for place, entry in enumerate(entries)]
    questions = [
        (place, wording(guard_line(question_line(entry))).split())
        for place, entry in enumerate(entries)
        if entry.kind in ("question", "completion")
    ]
    shown = shown_entries(hidden, ticket)
    compared = []
    for own in quote.bot_texts:
        found = words(own.text)
        texts = [word.text for word in found]
        place, original = _closest(texts, questions if own.role is Role.TYPED else originals)
        # Words that were typed here before, and sent, are still here.
        later = (entries if shown is None else shown)[place:]
        sent = [
            wording(spelling).split()
            for entry in later
            if entry.is_relayed and entry.text
            for paragraph in (entry.text, *entry.text.split("\n\n"))
            for spelling in {paragraph, undated(paragraph)}
        ]
        runs = (
            _without(run, texts, [[YOU.lower()], *sent] if run.start == 0 else sent)
            for run in _insertions(original, texts)
        )
        compared.append(
            _Compared(own, found, original, [run for run in runs if run.start < run.end])
        )
    return compared


def _closest(texts: list[str], originals: Sequence[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """Return the original whose words are most nearly all in `texts`, the newest among equals."""
    present = set(texts)

    def score(original: tuple[int, list[str]]) -> tuple[bool, int]:
        kept = sum(word in present for word in original[1])
        return original[1] == texts, 2 * kept - len(original[1])

    best = max(reversed(originals), key=score, default=(0, []))
    return best if score(best)[1] > 0 else (0, [])


def _insertions(old: list[str], new: list[str]) -> Iterator[_Run]:
    """Yield the runs of words that only `new` has. A repeated word counts as typed last."""
    same = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    for tag, _, _, start, end in SequenceMatcher(
        None, old[same:], new[same:], autojunk=False
    ).get_opcodes():
        if tag in ("insert", "replace"):
            yield _Run(same + start, same + end)


def _without(run: _Run, texts: list[str], known: Sequence[list[str]]) -> _Run:
    """Return the run without any of the `known` texts at its start or its end."""
    for part in sorted(filter(None, known), key=len, reverse=True):
        inside = texts[run.start : run.end]
        if inside[: len(part)] == part:
            return _without(run._replace(start=run.start + len(part)), texts, known)
        if inside[-len(part) :] == part:
            return _without(run._replace(end=run.end - len(part)), texts, known)
    return run


def _is_proven(compared: Sequence[_Compared], hidden: HiddenLine) -> bool:
    """Tell whether the runs are the person's, and not what remains of a comment that was edited."""
    return hidden.talk in (
        None,
        _digest_of(each.without_runs() for each in compared),
        _digest_of(" ".join(each.original) for each in compared),
    )


def _typed_text(compared: _Compared, run: _Run) -> str:
    """Return a run as it was typed. From the middle of an entry, it quotes the line around it."""
    text, found = compared.own.text, compared.words
    first, last = found[run.start], found[run.end - 1]
    line_start = text.rfind("\n", 0, first.start) + 1
    line_end = text.find("\n", last.end) % (len(text) + 1)
    start, end = line_start, line_end
    if run.start and (before := found[run.start - 1].end) >= line_start:
        gap = re.search(r"\s", text[before : first.start])
        start = before + gap.end() if gap else first.start
    if run.end < len(found) and (after := found[run.end].start) <= line_end:
        end = last.end + len(re.sub(r"\s+\S*$", "", text[last.end : after]))
    typed = text[start:end].strip()
    if label := ANSWER_LABEL.match(typed):
        typed = typed[label.end() :].removesuffix(label["unclosed"] or "").strip()
    around = re.sub(r"^(\*\*|__).*?\1", "", text[line_start:start] + text[end:line_end]).strip()
    is_amid = run.end < len(found) and compared.own.role is Role.ENTRY
    return f"> {around}\n\n{typed}" if typed and is_amid and wording(around) else typed


def _digest_of(wordings: Iterable[str]) -> str:
    """Return one digest of these texts, whatever their order, since the app moves markers."""
    return digest("\n".join(sorted(filter(None, wordings))))
