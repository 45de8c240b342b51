"""Undoes the accidents of editors and of typing that would change how a ticket reads. No I/O."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import dropwhile, takewhile

from mdbridge.document import Document, parse_items
from mdbridge.document.blocks import indent_under
from mdbridge.document.spelling import JOINER
from mdbridge.sync.read.sections import Sections

BULLET = r"(?:[-*+]|[0-9]+[.)]) +"

_UNINDENTED_QUOTE = re.compile(r"^(?P<indent>[ \t]+)>.*\n(?=>[> ]*\r?\n(?P=indent)>)", re.MULTILINE)
_INDENTED_TITLE = re.compile(
    rf"^(?P<above>(?![ \t]*{BULLET}).*\n(?P<bullet>[ \t]+{BULLET})\[.\] \[?[\w-]*[0-9]\b.*\n)"
    r"(?P<rest>(?P<indent>[ \t]+)<!-- bot: \S+ v=2 .*\n?(?:(?P=indent)>.*\n?)*)",
    re.MULTILINE,
)
_AUTOCORRECTED = re.compile(
    r"<!(?:--|[\u2013\u2014])(?P<said> ?bot: (?:(?!-->)[^\n])*? )"
    r"(?:-->|(?:[\u2013\u2014]-?>|-?[\u2192\u27f6]|->)(?![^\n]*-->))"
)
# The space is missing, or the line was taken out of a description along with its guard.
_BROKEN_BOX = re.compile(
    rf"^([ \t]*(?:[-*+]|[0-9]{{1,9}}[.)]))(?: +{JOINER})?(?=\\?\[[ xX]?\\?\](?![(\[:]))"
)
_QUOTED = re.compile(r" {0,3}>")
_OF_THE_BOT = re.compile(r"(?i:#agent)|<!-- bot: ")


def repair_quotes(text: str) -> str:
    """Return the text without what would cut a ticket's quote short, or hide all that follows.

    Autocorrect changes a marker's arrows, so `<!— bot: … →` becomes `<!-- bot: … -->` again.
    Markdownlint adds a `>` with no indentation, and people nest a ticket by its title line alone.
    """
    if "bot: " not in text:
        return text
    text = _UNINDENTED_QUOTE.sub(r"\g<0>\g<indent>", text)
    text = _INDENTED_TITLE.sub(_indent_the_rest, text)
    return _AUTOCORRECTED.sub(r"<!--\g<said>-->", text)


def parse_with_boxes_repaired(items: list[str], skipped: Collection[int] = ()) -> Document:
    """Parse as `parse_items` does, after turning `-[ ] Task` into `- [ ] Task`.

    Markdown would join such a line to the task above. A quote right below a tagged heading gets a
    box too, with the heading's title, and so becomes the description of a parent. The repairs are
    made in `items`, and after a first parse, since only that tells which lines are code.
    """
    while True:
        document = parse_items(items, skipped)
        blocks = document.blocks
        new = {n: _BROKEN_BOX.sub(r"\1 ", blocks.lines[n]) for n in _broken_boxes(document)}
        if not (new := new or dict(_quotes_as_parents(document))):
            return document
        for place, span in document.places.items():
            if not new.keys().isdisjoint(span):
                items[place] = blocks.bom * (place == 0) + "".join(
                    new.get(n, blocks.lines[n]) + blocks.line_ends[n] for n in span
                )


def _quotes_as_parents(document: Document) -> Iterator[tuple[int, str]]:
    """Yield the new text for each line of such a quote, if its section's plan is new."""
    blocks, sections = document.blocks, Sections(document)
    if not sections.tagged:
        return
    planned = {sections.heading_at(task.line) for task in document.tasks if task.is_open}
    planned -= {sections.heading_at(task.line) for task in document.tasks if task.ticket_format}
    starts = {task.line for task in document.tasks}
    for heading in (each for each in sections.tagged if each in planned and each.head.title):
        below = dropwhile(lambda n: not blocks.lines[n].strip(), range(heading.end, blocks.tail))
        quote = list(takewhile(lambda n: _QUOTED.match(blocks.lines[n]), below))
        if starts.isdisjoint(quote):
            title = " ".join(heading.head.markdown.split("\n"))
            task = f"- [ ] {title}{blocks.line_ends[heading.line]}"
            yield from ((n, f"{task * (n == quote[0])}  {blocks.lines[n].lstrip()}") for n in quote)


def _indent_the_rest(found: re.Match[str]) -> str:
    old, new = found["indent"], indent_under(found["bullet"])
    if len(old.expandtabs(4)) >= len(new.expandtabs(4)):
        return found[0]
    return found["above"] + re.sub(f"(?m)^{old}", new, found["rest"])


def _broken_boxes(document: Document) -> set[int]:
    """Return the lines to repair. Away from tickets and `#agent` tasks, lines stay as typed."""
    blocks = document.blocks
    found = blocks.prose(n for n, line in enumerate(blocks.lines) if _BROKEN_BOX.match(line))
    if not found:
        return found
    starts = sorted({0, *blocks.top_items, *blocks.headings})
    shared = {bisect_right(starts, n) for n, e in enumerate(blocks.lines) if _OF_THE_BOT.search(e)}
    return {number for number in found if bisect_right(starts, number) in shared}
