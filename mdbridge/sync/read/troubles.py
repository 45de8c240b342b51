"""Finds the hidden lines that belong to no task, and so allow no safe reading. No I/O."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mdbridge.document import Document, model, orphaned_lines
from mdbridge.document.rows import ANSWER_LABEL, Row, Zone, cut
from mdbridge.quote.compare import wording
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.read.formats import read_hidden_line
from mdbridge.sync.read.repairs import BULLET
from mdbridge.sync.tracker import Profile

_NESTED_TASK = re.compile(rf"[ \t]+{BULLET}\[.\] ")


class Trouble(NamedTuple):
    """Lines that allow no safe reading."""

    lines: Sequence[int]
    problem: str | None
    """None if there is nothing to say of them for now."""


def named_tickets(document: Document, profile: Profile) -> Iterator[str]:
    """Yield the ticket of every hidden line, whether or not that stands under a task."""
    for line in document.blocks.lines:
        if hidden := _hidden_line_in(line, profile):
            yield hidden.ticket


def lines_under_no_task(
    document: Document, profile: Profile
) -> Iterator[tuple[Trouble, str | None]]:
    """Yield each answer and each hidden line that no task owns.

    With it comes the ticket, if its task is still there and would be added a second time.
    """
    lines = document.blocks.lines
    for number in orphaned_lines(document, profile.bot):
        _, *answers = ANSWER_LABEL.split(lines[number])
        hidden = _hidden_line_in(lines[number], profile)
        if answers and wording(answers[-1]):
            problem = "an answer under no ticket is not sent. Move it to its task."
            yield Trouble([number], problem), None
        elif hidden is None or not hidden.can_remember("talk"):
            continue
        elif number and _NESTED_TASK.match(lines[number - 1]):
            problem = (
                "a line above, which is not indented, parts this task from its list. "
                "Nothing in the task is sent or updated until that line is indented."
            )
            yield Trouble([number - 1], problem), hidden.ticket
        else:
            problem = (
                "this hidden line is under no task, so nothing in the quote below it is sent. "
                "Move your words to the ticket's task, and delete the rest."
            )
            yield Trouble([number], problem), None


def tickets_inside_blocks(document: Document, profile: Profile) -> dict[int, list[str]]:
    """Return the tickets whose hidden lines are in a code block or a comment, by its first line."""
    blocks = document.blocks
    openers = {
        n: start for start, end in blocks.comment_ends.items() for n in range(start + 1, end)
    }
    for number in sorted(blocks.code):
        openers[number] = openers.get(number - 1, number) if number - 1 in blocks.code else number
    found = defaultdict(list)
    for number, opener in openers.items():
        hidden = _hidden_line_in(blocks.lines[number], profile)
        if hidden and profile.owns(hidden.ticket):
            found[opener].append(hidden.ticket)
    return found


def _hidden_line_in(line: str, profile: Profile) -> HiddenLine | None:
    if f"bot: {profile.bot} " not in line:
        return None
    markers = model.read_markers(Row(0, 1, Zone.BODY, "", cut(line, Zone.BODY)))
    found = next((each for each in markers if isinstance(each, model.BotFields)), None)
    return read_hidden_line(found.fields, profile) if found else None
