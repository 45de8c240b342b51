"""The three-way merge of a ticket's line, its base and the ticket. It does no I/O."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from mdbridge.document import plain
from mdbridge.sync.journal import Entry
from mdbridge.sync.lines import Line
from mdbridge.sync.record import GONE, digest
from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Field, Item


class Edit(NamedTuple):
    """A field that the file has otherwise than its hidden line says."""

    line: Line
    field: Field
    value: str

    @property
    def entry(self) -> Entry:
        return Entry(self.line.record.ticket, self.field, self.line.record.at or "", self.value)

    def describe(self) -> str:
        if self.field == "title":
            return f"title: {self.value}"
        if self.value == CLOSED:
            return "tick"
        return f"{'untick to' if self.line.record.stage == CLOSED else 'move to'} #{self.value}"


class Verdict(Enum):
    APPLY = auto()
    AGREED = auto()
    """The ticket has this value already."""
    REPLAY = auto()
    """An old copy has brought back an edit that was applied before."""
    CONFLICT = auto()
    """Both sides changed the field, or there is no telling. The ticket wins."""
    AMBIGUOUS = auto()
    """The line has several new stage tags."""


def find_edits(line: Line, label: str, stage_tags: Sequence[str]) -> Iterator[Edit]:
    if state := _edited_state(line, stage_tags):
        yield Edit(line, "state", state)
    title = line.title(label)
    if title and digest(title) != line.record.title:
        yield Edit(line, "title", title)


def judge(edit: Edit, item: Item, applied: Sequence[str]) -> Verdict:
    """`applied` holds the values of the earlier edits of this field on this same base."""
    record = edit.line.record
    is_title = edit.field == "title"
    current = plain(item.title) if is_title else item.state
    if edit.value == current:
        return Verdict.AGREED
    if edit.value in applied:
        return Verdict.REPLAY if edit.value == applied[-1] else Verdict.CONFLICT
    if is_title:
        # An app that has not reloaded goes on from its own last edit, on the old base.
        unchanged = current == applied[-1] if applied else digest(current) == record.title
    elif " " in edit.value:
        return Verdict.AMBIGUOUS
    elif edit.value == CLOSED:
        unchanged = record.stage is not None
    else:
        unchanged = current == (applied[-1] if applied else record.stage)
        unchanged &= not edit.line.task.checked
    return Verdict.APPLY if unchanged else Verdict.CONFLICT


def _edited_state(line: Line, stage_tags: Sequence[str]) -> str | None:
    base, task = line.record.stage, line.task
    if task.checked and base != CLOSED:
        return CLOSED
    new_tags = " #".join(tag for tag in line.stage_tags(stage_tags).values() if tag != base)
    if not task.checked and base == CLOSED:
        return new_tags or stage_tags[0]
    return new_tags or None


def needs_ticket(line: Line, stage_tags: Sequence[str]) -> bool:
    """A ticket that is known to be off the board needs no look-up until its line is used."""
    if line.record.stage not in (CLOSED, OFF_BOARD, GONE) or line.task.answers:
        return True
    return line.record.stage != GONE and any(find_edits(line, "", stage_tags))
