"""Lines that stay private, though they look as if they were meant for the agent. No I/O.

Each may be just what the person wants, so it is pointed out only once.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mdbridge.answers import has_answer
from mdbridge.document.additions import LABELLED
from mdbridge.document.reader import LOG_ENTRY
from mdbridge.document.text import CODE_SPAN
from mdbridge.quote.lines import shared_text
from mdbridge.sync.hidden_line import key_of
from mdbridge.sync.read.agent_tasks import TAG
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import TaggedHeading, comment_ends
from mdbridge.sync.ticket_line import label_of

HOW_TO_TYPE_TASKS = 'Start each task with "- [ ]" or "- TODO", and do not indent it.'

_LIKE_THE_TAG = re.compile(rf"(?i)(?:(?<!/)[#\uff03] ?|(?<!\S)@){TAG}s?(?![-:/.]?\w)")
_LIKE_A_TASK = re.compile(r"\s*[-*+] +(?:\[ \]|TODO|DOING|LATER|NOW) +\S")
_OTHER_BLOCK = re.compile(r"\s*(?:[-*+]\s|[0-9]+[.)]\s|#|%%|[-*_]{3})")


class Hint(NamedTuple):
    key: str
    text: str


def hints(index: TicketIndex) -> Iterator[Hint]:
    """Yield a warning for each such line, with a key that stays the same when the line moves."""
    document = index.document
    finders = (_near_tags, _near_tasks, _headings_set_aside, _copies, _far_answers)
    for number, text in sorted(found for find in finders for found in find(index)):
        key = key_of(document.blocks.lines[number].strip(), text)
        yield Hint(key, f"Line {document.line_number(number)}: {text}")


def false_tasks(index: TicketIndex) -> dict[TaggedHeading, int]:
    """Return by tagged heading the first line under it that only looks like a task.

    Logseq indents a heading's tasks with a tab, which makes them text or code to Markdown.
    """
    blocks, sections = index.document.blocks, index.owners.outline.sections
    if not sections.tagged:
        return {}
    alike = {n for n, line in enumerate(blocks.lines) if _LIKE_A_TASK.match(line)}
    found = blocks.prose(alike) | {n for n in alike if blocks.lines[n].startswith("\t")}
    tasks = (range(task.line, task.end) for task in index.document.tasks if not task.depth)
    found.difference_update(blocks.omitted, sections.commented, *tasks)
    last_first = sorted(found, reverse=True)
    return {heading: n for n in last_first if (heading := sections.heading_at(n))}


def _near_tags(index: TicketIndex) -> Iterator[tuple[int, str]]:
    """Yield the lines with something like the tag, such as `@agent`, that make no ticket."""
    blocks = index.document.blocks
    found = blocks.prose(n for n, line in enumerate(blocks.lines) if TAG in line.lower())
    if not found:
        return
    ends = comment_ends(index.document)
    own = set(index.own_tasks).difference(index.owners.tasks(Owner.OWN_STEP))
    unconcerned = (task for task in index.document.tasks if task.checked or task not in own)
    found.difference_update(
        (section.line for section in blocks.sections),
        [blocks.waiting_heading],
        blocks.omitted,
        *map(range, ends[::2], ends[1::2]),
        *(range(each.line, each.task.end) for each in index.agent_tasks),
        (
            number
            for task in unconcerned
            for row in task.rows
            for number in range(row.line, row.end)
        ),
    )
    for number in found:
        words = re.sub(CODE_SPAN, "", shared_text(blocks.lines[number]))
        if _LIKE_THE_TAG.search(words) and not LOG_ENTRY.search(words):
            example = f"- [ ] Title #{TAG}"
            yield number, f'this makes no ticket. If it should, write it as "{example}".'


def _near_tasks(index: TicketIndex) -> Iterator[tuple[int, str]]:
    for number in false_tasks(index).values():
        yield number, f"this and the lines like it make no tickets. {HOW_TO_TYPE_TASKS}"


def _headings_set_aside(index: TicketIndex) -> Iterator[tuple[int, str]]:
    """Yield the headings that a person may expect to park or cancel the tickets below them."""
    for number in index.owners.outline.sections.set_aside:
        yield number, "this heading makes no new tickets. To park or cancel one, tag its own line."


def _copies(index: TicketIndex) -> Iterator[tuple[int, str]]:
    """Yield the person's own copies of a ticket's line that were ticked or answered."""
    for task in index.own_tasks:
        is_copy = index.has_stage_tag(task) and LABELLED.match(task.head.markdown)
        if is_copy and (task.checked or has_answer(index.document, task)):
            label = label_of(task).upper()
            yield task.line, f"a copy of {label} changes nothing. Tick or answer {label} itself."


def _far_answers(index: TicketIndex) -> Iterator[tuple[int, str]]:
    """Yield the paragraphs that follow a ticket with an open question, outside its item."""
    blocks = index.document.blocks
    for line in index.lines.values():
        if line.hidden.ask and not line.has_typing:
            below = (n for n in range(line.task.end, blocks.tail) if blocks.lines[n].strip())
            number = next(below, None)
            text = "" if number is None else blocks.lines[number]
            if number and shared_text(text) and not _OTHER_BLOCK.match(text):
                label = label_of(line.task).upper()
                yield number, f'{label} still waits. If this answers it, move it after "Answer:".'
