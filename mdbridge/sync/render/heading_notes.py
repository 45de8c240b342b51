"""Writes the notes under headings, which say what a heading's tag leaves out."""

import re
from itertools import takewhile

from mdbridge.quote.compare import wording
from mdbridge.quote.notes import format_note
from mdbridge.sync.line_state import is_closed, is_parked, state_of
from mdbridge.sync.read.hints import HOW_TO_TYPE_TASKS, false_tasks
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import TaggedHeading
from mdbridge.sync.render.page import Page

_NO_WORDS = re.compile(r"[\W_]*$|\s*(?:<!--|%%)")
_BEFORE_A_NOTE = re.compile(r" {0,3}>|\s*$|\S+:: ")  # A parent's quote, or Logseq's properties.
_STAYS_PRIVATE = (
    "Stays private.",
    "the text beside the tasks of this section. To share it, move it under a task. "
    "You can delete this note.",
)
_NO_TASKS = (
    "No tickets.",
    f"the lines of this section that are no tasks to Markdown. {HOW_TO_TYPE_TASKS}",
)
_STILL_ACTIVE = (
    "Agents still work on these.",
    "this heading's tag, which only stops new tickets. To park or cancel one, tag its own line.",
)


def show_heading_notes(page: Page) -> None:
    """Add the notes that are due, and clear those whose cause is gone."""
    _note_private_text(page)
    _show_while_true(page, _NO_TASKS, {e.line for e in false_tasks(page.facts.index)})
    _show_while_true(page, _STILL_ACTIVE, _set_aside_in_vain(page))


def _note_private_text(page: Page) -> None:
    """Say once, under a tagged heading that gets its first tickets, that its prose is not sent."""
    index = page.facts.index
    sections = index.owners.outline.sections
    headings = {sections.heading_at(line) for line in page.adopted} - {None}
    headings -= {sections.heading_at(task.line) for task in index.owners.tasks(Owner.TICKET)}
    for heading in filter(None, headings & _with_prose(page) if headings else ()):
        note = format_note(page.profile.bot, *_STAYS_PRIVATE)
        page.editor.replace_lines(heading.end, heading.end, ["", note, ""])


def _with_prose(page: Page) -> set[TaggedHeading | None]:
    """Return the tagged headings that have words outside their tasks."""
    index = page.facts.index
    blocks, sections = index.document.blocks, index.owners.outline.sections
    tasks = (range(task.line, task.end) for task in index.document.tasks if not task.depth)
    rest = set(range(blocks.tail)).difference(
        blocks.headings, blocks.omitted, sections.commented, *tasks
    )
    return {sections.heading_at(n) for n in rest if not _NO_WORDS.match(blocks.lines[n])}


def _set_aside_in_vain(page: Page) -> set[int]:
    """Return the lines of the `#later` headings, and the like, above tickets that agents get."""
    index, tickets = page.facts.index, page.afterwards.tickets
    sections = index.owners.outline.sections
    if not sections.set_aside:
        return set()
    states = ((e.task, state_of(tickets[ref])) for ref, e in index.lines.items() if ref in tickets)
    active = (task for task, state in states if not (is_closed(state) or is_parked(state)))
    return {line for e in active if (line := sections.set_aside_at(e.line)) is not None}


def _show_while_true(page: Page, words: tuple[str, str], headings: set[int]) -> None:
    """Keep a note with this callout and reason under the headings on these lines, and no other."""
    blocks = page.facts.index.document.blocks
    sections = page.facts.index.owners.outline.sections
    note = format_note(page.profile.bot, *words)
    marker = note.partition("-->")[0]
    noted = blocks.prose(n for n, line in enumerate(blocks.lines) if line.startswith(marker))
    for number in noted:
        is_untouched = wording(blocks.lines[number]) == wording(note)
        if is_untouched and sections.start_of(number) not in headings:
            page.editor.replace_lines(number, number + 1, [""])
    lacking = headings.difference(map(sections.start_of, noted))
    for section in (each for each in blocks.sections if each.line in lacking):
        below = range(section.heading_end, blocks.tail)
        passed = takewhile(lambda n: _BEFORE_A_NOTE.match(blocks.lines[n]), below)
        place = max((n + 1 for n in passed if blocks.lines[n].strip()), default=below.start)
        page.editor.replace_lines(place, place, ["", note, ""])
