"""Writes down what only the shape of a new plan says, before its tickets change that shape."""

import re

from mdbridge.document.head import AGENT_TAG, OWN_TAG
from mdbridge.quote.notes import format_note
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import TaggedHeading
from mdbridge.sync.render.page import Page

_NO_WORDS = re.compile(r"[\W_]*$|\s*(?:<!--|%%)")
_STAYS_PRIVATE = (
    "the text beside the tasks of this section. To share it, move it under a task. "
    "You can delete this note."
)


def tag_steps(page: Page) -> None:
    """Tag the untagged steps beside a new ticket, or they would look added to a synced plan."""
    owners = page.facts.index.owners
    begun = {first for step, first in owners.first_step.items() if step.line in page.adopted}
    for step, first in owners.first_step.items():
        parent = owners.outline.positions[step].parent
        is_begun = first in begun or (parent and parent.line in page.adopted)
        tag = {Owner.OWN_STEP: OWN_TAG, Owner.AGENT_BY_PARENT: AGENT_TAG}.get(owners.of[step])
        is_untagged = tag not in step.head.tags and step.line not in page.adopted
        if tag and is_begun and is_untagged and step.is_open and step.head.title:
            page.editor.add_tag(step, tag)


def note_private_text(page: Page) -> None:
    """Say once, under a tagged heading that gets its first tickets, that its prose is not sent."""
    index = page.facts.index
    sections = index.owners.outline.sections
    headings = {sections.heading_at(line) for line in page.adopted} - {None}
    headings -= {sections.heading_at(task.line) for task in index.owners.tasks(Owner.TICKET)}
    for heading in filter(None, headings & _with_prose(page) if headings else ()):
        note = format_note(page.profile.bot, "Stays private.", _STAYS_PRIVATE)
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
