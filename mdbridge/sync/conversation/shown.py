"""How a ticket's comments read in its quote, and the digest that tells whether they still do."""

import re
from collections.abc import Iterable, Sequence

from mdbridge.document.spelling import JOINER
from mdbridge.quote.compare import gist, wording
from mdbridge.quote.entries import (
    MERGE_PROMPT,
    PROGRESS,
    REVIEW_PROMPT,
    YOU,
    format_entry,
    format_suggestion,
    key_sentence,
)
from mdbridge.quote.guards import guard_line
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import BotText, Quote
from mdbridge.sync.hidden_line import NO_ENTRY, HiddenLine, digest
from mdbridge.sync.tracker import Entry, Ticket

EARLIER = "Earlier comments"
"""Heads the entry that stands for those which a long conversation has no room for."""
IN_TICKET = "They are in the ticket."
ASKERS = {"question": "Agent asked", "completion": "Agent completed"}

_SPEAKERS = {**ASKERS, "progress": PROGRESS}
_HEAD = re.compile(r"\A(\*\*|__)(.*?)\1\s*")
_HALF = 3


def entry_text(entry: Entry, *, is_cut: bool = True) -> str:
    """Return a comment as the conversation shows it, under its speaker and its date."""
    who = _SPEAKERS.get(entry.kind) or _name_of(entry.author)
    if entry.kind == "progress" and entry.author:
        who += f" by {entry.author}"
    text = "(a private reply)" if entry.text is None else entry.text
    return format_entry(who, f"{entry.at:%Y-%m-%d}", text, is_cut=is_cut and not entry.is_receipt)


def read_back(entry: Entry, role: Role = Role.ENTRY, *, is_cut: bool = True) -> str:
    """Return a comment as `Quote.bot_texts` would give it. `Role.TYPED` gives its question line."""
    if role is Role.TYPED:
        return guard_line(question_line(entry))
    if entry.kind == "suggestion":
        return f" {format_suggestion(entry.text or '')}"
    return Quote(entry_text(entry, is_cut=is_cut).split("\n"), "").bot_texts[0].text


def spellings(entry: Entry) -> list[str]:
    """Return all that a file may hold for a comment. Release 0.2.0 cut only progress."""
    if entry.kind == "progress":
        released = entry._replace(text=(entry.text or "").strip().partition("\n")[0])
    else:
        released = entry
    return list(dict.fromkeys([read_back(released, is_cut=False), read_back(entry)]))


def entry_wording(entry: Entry) -> str:
    """Return the words of a comment as they would be read back from the quote."""
    return wording(read_back(entry))


def question_line(entry: Entry) -> str:
    """Return the short text that stands before `Answer:` for a question or a completion."""
    if entry.kind != "completion":
        return key_sentence(entry.text or "")
    return MERGE_PROMPT if entry.offers_merge else REVIEW_PROMPT


def speaker_of(text: str) -> str:
    """Return the words of an entry's head: "**Agent asked:** Why?" gives "agent asked"."""
    head = _HEAD.match(text)
    return wording(head[2]) if head else ""


def without_head(text: str) -> str:
    """Return what an entry or a suggestion says: "**Ann:** Yes." gives "Yes."."""
    return _HEAD.sub("", text).strip().removeprefix("Suggestion:").strip()


def says(own: BotText) -> str:
    """Return a form of the bot's text that changes with any edit, but not with a formatter."""
    if own.role is not Role.ENTRY:
        return gist(" ".join(own.text.split()))
    return f"{speaker_of(own.text)}: {gist_after_head(without_head(own.text))}"


def gist_after_head(text: str) -> str:
    """Return the gist of what an entry says. A heading right after its head is wrapped as prose."""
    return gist(f"Prose {text}" if text.startswith(JOINER) else text)


def shown_entries(hidden: HiddenLine, ticket: Ticket) -> Sequence[Entry] | None:
    """Return the comments up to the line's cursor, or None if that is unknown or was deleted."""
    ids = [NO_ENTRY, *(digest(entry.id) for entry in ticket.entries)]
    return ticket.entries[: ids.index(hidden.cursor)] if hidden.cursor in ids else None


def talk_digest(texts: Sequence[BotText]) -> str:
    """Return the hidden line's digest of the bot's texts: half of their words, half of all else."""
    by_words = digest_of(wording(own.text) for own in texts)
    return by_words[:_HALF] + digest_of(map(says, texts))[_HALF:]


def has_words(talk: str | None, wordings: Iterable[str]) -> bool:
    """Tell whether `talk` is the digest of texts with these words."""
    return have_same_words(talk, digest_of(wordings))


def have_same_words(talk: str | None, other: str | None) -> bool:
    """Tell whether two digests of the bot's texts agree in the half that is of their words."""
    return talk is not None and other is not None and talk[:_HALF] == other[:_HALF]


def digest_of(texts: Iterable[str]) -> str:
    """Return one digest of these texts, whatever their order, since the app moves markers.

    That of the bot's words alone is what release 0.2.0 stored as `talk`.
    """
    return digest("\n".join(sorted(filter(None, texts))))


def _name_of(author: str | None) -> str:
    """Return the name to show above a reply. Anyone may call themselves "You" or "Agent asked"."""
    if not author:
        return YOU
    ours = map(str.casefold, (YOU, EARLIER, *_SPEAKERS.values()))
    return f"Someone named {author}" if wording(author).casefold() in ours else author
