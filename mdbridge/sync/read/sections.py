"""Tells which lines stand under a heading that is tagged `#agent`. No I/O."""

import re
from bisect import bisect_right
from typing import NamedTuple

from mdbridge.document import Document
from mdbridge.document.blocks import Section
from mdbridge.document.head import AGENT_TAG, ASIDE_TAGS, OWN_TAG, Head, read_title_line
from mdbridge.document.spelling import BOT_LOG

HEADING = "Tickets"
"""Of the section to which new tickets are added."""

_COMMENT_END = re.compile(r"(?<!\S)%%|%%\s*$")  # Not that of "100%% sure".


class TaggedHeading(NamedTuple):
    """A heading that hands its tasks to the agents, those under deeper headings included."""

    line: int
    end: int
    """The line after the heading itself."""
    head: Head
    outer: "TaggedHeading | None"


class Sections:
    """The headings of a document, and the `%%` comments that hide some of its lines."""

    def __init__(self, document: Document) -> None:
        ends = comment_ends(document)
        comments = zip(ends[::2], ends[1::2], strict=False)
        self.commented = {line for start, end in comments for line in range(start + 1, end)}
        self.tagged: list[TaggedHeading] = []
        self.set_aside: set[int] = set()
        """The lines of the headings that would hand over their tasks, but for `#later` or such."""
        self._starts = [-1]
        self._headings: list[TaggedHeading | None] = [None]
        self._parts = [-1]
        self._asides: list[int | None] = [None]
        above: list[tuple[Section, TaggedHeading | None, bool]] = []
        for section in document.blocks.sections:
            if section.line in self.commented:
                continue
            above = [each for each in above if each[0].level < section.level]
            _, outer, is_the_bots = above[-1] if above else (None, None, False)
            head = read_title_line(section.heading)
            is_the_bots |= head.rendered.casefold() in (HEADING.casefold(), BOT_LOG.casefold())
            is_aside = any(tag in ASIDE_TAGS for tag in head.tags)
            if is_aside and (outer or AGENT_TAG in head.tags):
                self.set_aside.add(section.line)
            is_kept = is_the_bots or is_aside or OWN_TAG in head.tags
            heading = None if is_kept else outer
            if AGENT_TAG in head.tags and not is_kept:
                heading = TaggedHeading(section.line, section.heading_end, head, outer)
                self.tagged.append(heading)
            above.append((section, heading, is_the_bots))
            self._starts.append(section.line)
            self._headings.append(heading)
            asides = (e.line for e, _, _ in reversed(above) if e.line in self.set_aside)
            self._asides.append(None if heading or is_the_bots else next(asides, None))
            self._parts.append(next((e.line for _, e, _ in above if e and heading), section.line))

    def heading_at(self, line: int) -> TaggedHeading | None:
        """Return the nearest tagged heading that a line stands under."""
        return self._headings[bisect_right(self._starts, line) - 1]

    def set_aside_at(self, line: int) -> int | None:
        """Return the line of the heading in `set_aside` that a line stands under, if any."""
        return self._asides[bisect_right(self._starts, line) - 1]

    def start_of(self, line: int) -> int:
        """Return the line of the nearest heading above, or -1."""
        return self._starts[bisect_right(self._starts, line) - 1]

    def part_at(self, line: int) -> int:
        """Return a number that all lines of one plan share: of a section, or a tagged heading."""
        return self._parts[bisect_right(self._starts, line) - 1]


def comment_ends(document: Document) -> list[int]:
    """Return the lines on which a `%%` comment of several lines starts or ends."""
    lines = ((n, text) for n, text in enumerate(document.blocks.lines) if text.count("%%") % 2)
    return [n for n, text in lines if n not in document.blocks.code and _COMMENT_END.search(text)]
