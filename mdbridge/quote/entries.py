"""Formats a comment for the quote: as an entry, as the question line's text, or as a suggestion."""

import re
from itertools import chain

from mdbridge.document.spelling import CALLOUT_LENGTH
from mdbridge.document.text import plain, read_inline, shorten
from mdbridge.quote.blocks import BLOCK_PARSER, normalized, spaced_blocks
from mdbridge.quote.excerpt import excerpt
from mdbridge.quote.guards import guard, guard_line

REVIEW_PROMPT = "Tick to accept, or say what to change."
MERGE_PROMPT = "Tick to merge, or say what to change."
PROMPTS = (REVIEW_PROMPT, MERGE_PROMPT)
PROGRESS = "Progress"
YOU = "You"
ENTRY_HEAD = re.compile(r" {0,3}> ?(\*\*|__)(?P<who>[^\n]*?)(?P<date>, \d{4}-\d\d-\d\d)[^\n]*?\1 ?")
"""The start of an entry's first line, such as `> **Ann, 2026-12-24:** `."""

_MOST_LINES = 2_000  # Where release 0.2.0 cut an entry.
_SYNTAX_IN_NAME = re.compile(r"[\\*`\[\]<>%&]|(?<![^\W_])_|_(?![^\W_])")
_STARTS_PARAGRAPH = re.compile(
    r"(?![-*+]\s|\d+[.)]\s|[>|\s]|```|~~~|[-*_ ]+$)(?!.*\n[-:| ]+$)", re.M
)
_SENTENCE_END = re.compile(r"(?<!\b\w\.\w\.)(?<!\bvs\.)(?<=[.!?]) |(?<=[\u3002\uff01\uff1f]) ?")


def format_entry(who: str, day: str, markdown: str, *, is_cut: bool = True) -> str:
    """Return a comment from the board as an entry of the conversation: guarded, and cut if long.

    Ann's "Yes." gives "> **Ann, 2026-12-24:** Yes.". Without `is_cut`, it is whole, as
    a receipt is, and as release 0.2.0 wrote it.
    """
    name = _SYNTAX_IN_NAME.sub("", plain(who))
    source = normalized(markdown)
    if is_cut:
        return verbatim_entry(name, day, guard("\n".join(excerpt(source, key_sentence(source)))))
    lines = list(chain.from_iterable(spaced_blocks(source))) or source.split("\n")
    text = guard("\n".join(lines[:_MOST_LINES]))
    if len(lines) > _MOST_LINES:
        text += "\n\n*This goes on in the ticket.*"
    return verbatim_entry(name, day, text)


def verbatim_entry(who: str, day: str, text: str) -> str:
    """Return a text as an entry without guarding it, for words that stand in the file already.

    "Yes. %%Hm.%%" gives "> **You, 2026-12-24:** Yes. %%Hm.%%".
    """
    gap = " " if _STARTS_PARAGRAPH.match(text) else "\n\n"
    return quoted(f"**{who}, {day}:**{gap}{text}".rstrip())


def quoted(text: str) -> str:
    """Return the text as a block quote: "Yes." gives "> Yes."."""
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def undated(text: str) -> str:
    """Return an entry without the date in its head. Any other text is returned as it is.

    "> **Ann, 2026-12-24:** Yes." gives "> **Ann:** Yes.".
    """
    head = ENTRY_HEAD.match(text)
    return text.replace(head["date"], "", 1) if head else text


def key_sentence(markdown: str) -> str:
    """Return a comment's last sentence that ends in `?`, or else its first, as one short line.

    "Two ways work. Redis or Postgres? Say so." gives "Redis or Postgres?".
    """
    tokens = BLOCK_PARSER.parse(normalized(markdown))
    texts = (read_inline(token.content) for token in tokens if token.type == "inline")
    sentences = [each for text in texts for each in _SENTENCE_END.split(text) if each]
    asking = (each for each in reversed(sentences) if each.endswith(("?", "\uff1f")))
    return shorten(next(chain(asking, sentences), plain(markdown)), CALLOUT_LENGTH)


def format_suggestion(text: str) -> str:
    """Return the guarded line that follows a `suggested` marker: "Suggestion: Cache it."."""
    return f"Suggestion: {guard_line(text)}"
