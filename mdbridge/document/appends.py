"""Adds tasks and log entries at the end of their sections, and the waiting heading at the top."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mdbridge.document import heading_edits, spelling, waiting_heading
from mdbridge.document.blocks import Blocks, Section
from mdbridge.document.spelling import BOT_LOG
from mdbridge.document.splice import Splice
from mdbridge.document.text import plain, read_inline

Entry = list[str]  # The lines of one list item, without its bullet and indentation.


def splices(blocks: Blocks, entries: Mapping[str, list[Entry]]) -> Iterator[Splice]:
    """Yield the splices that add entries, by heading. Missing sections are created."""
    sections = _sections(blocks)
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
            lines = [f"## {spelling.title(heading)}", "", *lines]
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


def lead_splice(blocks: Blocks, heading: str, pattern: re.Pattern[str], text: str) -> Splice | None:
    """Return the splice that replaces a match at the start of a line above a section's list."""
    section = _sections(blocks).get(_key(heading))
    for number in section.lead if section else ():
        line = blocks.lines[number]
        if found := pattern.match(line, len(line) - len(line.lstrip())):
            return Splice(number, number + 1, [line[: found.start()] + text + line[found.end() :]])
    return None


def waiting_heading_splice(
    blocks: Blocks, words: str, typed_names: Sequence[str], *, create: bool
) -> Splice | None:
    """Return the splice that updates or inserts the waiting heading, unless it is up to date."""
    number = blocks.waiting_heading
    if number is not None and (found := waiting_heading.LINE.match(line := blocks.lines[number])):
        new_line = heading_edits.reworded(found, words, typed_names)
        return None if new_line == line else Splice(number, number + 1, [new_line])
    if not create:
        return None
    top = blocks.top
    gap = [""] if top < len(blocks.lines) and blocks.lines[top].strip() else []
    return Splice(top, top, [f"## {words}", *gap], blank_before=True)


def _key(heading: str) -> str:
    return plain(heading).casefold()


def list_item(bullet: str, entry: Entry) -> list[str]:
    """Return an entry's lines as a list item: ["a", "b"] gives ["- a", "  b"]."""
    return [f"{bullet} {entry[0]}".rstrip(), *(f"  {line}" if line else "" for line in entry[1:])]
