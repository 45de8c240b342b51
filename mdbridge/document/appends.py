"""Adds tasks and log entries at the end of their sections, and a line below a section's heading."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mdbridge.document import spelling
from mdbridge.document.blocks import Blocks, Section
from mdbridge.document.spelling import BOT_LOG
from mdbridge.document.splice import Splice
from mdbridge.document.text import plain, read_inline

Entry = list[str]  # The lines of one list item, without its bullet and indentation.


class Lead(NamedTuple):
    """A line to keep between a heading and its first list, and the pattern of its old version."""

    pattern: re.Pattern[str]
    text: str
    creates_section: bool


def splices(
    blocks: Blocks, entries: Mapping[str, list[Entry]], leads: Mapping[str, Lead]
) -> Iterator[Splice]:
    """Yield the splices that add entries and leads, by heading. Missing sections are created."""
    sections = _sections(blocks)
    entries = dict(entries)
    for heading, lead in leads.items():
        if section := sections.get(_key(heading)):
            yield from _lead_splices(blocks, section, lead)
        elif lead.creates_section:
            entries.setdefault(heading, [])
    file_end = len(blocks.lines)
    block_starts = {blocks.tail, *(section.line for section in blocks.sections)} - {file_end}
    closer = blocks.final_closer
    # Where places coincide, old sections are continued before new ones start, and the log is last.
    for heading in sorted(entries, key=lambda name: (_key(name) not in sections, name == BOT_LOG)):
        section = sections.get(_key(heading))
        bullet = section.bullet if section else ""
        lines = [line for entry in entries[heading] for line in list_item(bullet or "-", entry)]
        place = end_of(blocks, heading)
        if not section:
            lead_lines = ["", leads[heading].text] if heading in leads else []
            lines = [f"## {spelling.title(heading)}", *lead_lines, *([""] if lines else []), *lines]
        if closer and place == file_end:
            yield Splice(place, place, [closer])
            closer = None
        lines += [""] if place in block_starts else []
        yield Splice(place, place, lines, blank_before=not bullet)


def end_of(blocks: Blocks, heading: str) -> int:
    """Return the line before which a section's next item goes, or where the section would start."""
    sections = _sections(blocks)
    if section := sections.get(_key(heading)):
        return section.end
    log = sections.get(_key(BOT_LOG))
    return log.line if log else blocks.tail


def _sections(blocks: Blocks) -> dict[str, Section]:
    return {read_inline(each.heading).casefold(): each for each in reversed(blocks.sections)}


def _lead_splices(blocks: Blocks, section: Section, lead: Lead) -> Iterator[Splice]:
    """Yield the splice that updates or inserts a section's lead, unless it is up to date."""
    for number in section.lead:
        line = blocks.lines[number]
        words = line.lstrip()
        if found := lead.pattern.match(words):
            if read_inline(found[0]) != read_inline(lead.text):  # A formatter may have escaped it.
                new = line.removesuffix(words) + lead.text + words[found.end() :]
                yield Splice(number, number + 1, [new])
            return
    place = section.heading_end
    is_followed = place < len(blocks.lines) and blocks.lines[place].strip()
    yield Splice(place, place, [lead.text, ""] if is_followed else [lead.text], blank_before=True)


def _key(heading: str) -> str:
    return plain(heading).casefold()


def list_item(bullet: str, entry: Entry) -> list[str]:
    """Return an entry's lines as a list item: ["a", "b"] gives ["- a", "  b"]."""
    return [f"{bullet} {entry[0]}".rstrip(), *(f"  {line}" if line else "" for line in entry[1:])]
