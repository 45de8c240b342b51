"""What a todo file holds. Line numbers start at 0."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from urllib.parse import unquote

from mdbridge.document.blocks import Blocks, count_lines
from mdbridge.document.head import CANCEL_TAG, Head, read_head
from mdbridge.document.rows import (
    Kind,
    Piece,
    Row,
    Zone,
    is_cancelled,
    is_ticked,
)
from mdbridge.document.spelling import BOT_LOG
from mdbridge.document.text import plain, read_inline

_MARKER_KINDS = ("question", "suggested", "note", "digest", "last_review", "archived")
_TYPED = re.compile(r"(?P<kind>\w+) ?(?::|$) ?(?P<text>.*)")
_HIDDEN = re.compile(r"(?P<bot>[\w.-]+)(?: (?P<fields>.*=.*))?")
_SIGNED = re.compile(r"(?P<text>.*?) ?\(via (?P<bot>[\w.-]+)\)")


@dataclass(frozen=True, slots=True)
class Marker:
    """A `<!-- bot: … -->` comment. `bot` is set on a note that a bot has signed."""

    kind: str
    text: str
    line: int
    bot: str | None
    piece: Piece = field(repr=False, compare=False)

    @property
    def awaits_answer(self) -> bool:
        """Whether it is a question with words. Under an empty marker stands the question itself."""
        return self.kind == "question" and bool(self.text)


@dataclass(frozen=True, slots=True)
class Answer:
    """What the person typed in reply, and the rows from which `Editor.retire` erases it."""

    text: str
    """Markdown, without the label."""
    fingerprint: str
    """Stays equal when a formatter rewrites the text."""
    question: Marker | None
    is_cut_short: bool
    """Text follows that may be the rest of it, and is left out since it may be private."""
    rows: tuple[Row, ...] = field(repr=False, compare=False)
    """In these, the label and the words are pieces of the kind ANSWER."""

    @property
    def line(self) -> int:
        return self.rows[0].line


@dataclass(frozen=True, slots=True)
class BotFields:
    """A `<!-- bot: BOT key=value … -->` comment, in which a bot keeps its data on a task."""

    bot: str
    fields: Mapping[str, str]
    piece: Piece

    @property
    def ticket_format(self) -> int | None:
        """The format in which the line ties its task to a ticket, if it does."""
        if "ticket" in self.fields:
            return 1
        return 2 if "v" in self.fields and "t" in self.fields else None


@dataclass(frozen=True, eq=False)
class Task:
    """A list item that is a task. `end` is exclusive and takes in its children."""

    line: int
    end: int
    depth: int
    box: str
    is_loose: bool
    """Its box is none of GFM's, or it has no box."""
    markers: tuple[Marker, ...]
    hidden_lines: tuple[BotFields, ...] = field(repr=False)
    rows: tuple[Row, ...] = field(repr=False)

    @property
    def checked(self) -> bool:
        """Whether its box is `[x]` or `[-]`."""
        return is_ticked(self.box)

    @property
    def has_cancelled_box(self) -> bool:
        return is_cancelled(self.box)

    @property
    def is_open(self) -> bool:
        """Whether it is neither ticked nor cancelled."""
        return not self.checked and CANCEL_TAG not in self.head.tags

    @property
    def bullet(self) -> str:
        """All that stands before the box, such as "  - "."""
        return self.rows[0].prefix.removesuffix(self.box)

    @property
    def ticket_format(self) -> int | None:
        """1 or 2 if a hidden line ties the task to a ticket, and else None."""
        return ticket_format(self.hidden_lines)

    @property
    def synced_by(self) -> str | None:
        """The name of the bot whose hidden line ties this task to a ticket."""
        return next((line.bot for line in self.hidden_lines if line.ticket_format), None)

    @property
    def title_rows(self) -> list[Row]:
        return [row for row in self.rows if row.zone is Zone.TITLE]

    @cached_property
    def head(self) -> Head:
        """The title, tags and dates that the title line holds."""
        return read_head(
            self.title_rows, is_ticket=bool(self.ticket_format), is_cancelled=self.has_cancelled_box
        )

    @property
    def question(self) -> Marker | None:
        """The task's last question marker."""
        return next((each for each in reversed(self.markers) if each.kind == "question"), None)

    @property
    def title_runs_on(self) -> bool:
        """Whether words follow below the title's first tag or, with no tag, its first line."""
        rows = self.title_rows
        tagged = next((index for index, row in enumerate(rows) if row.has(Kind.TAG)), 0)
        return any(row.has(Kind.TEXT) for row in rows[tagged + 1 :])

    def hidden(self, bot: str) -> Mapping[str, str] | None:
        """Return the fields of this task's `<!-- bot: BOT key=value … -->` line."""
        return next((line.fields for line in self.hidden_lines if line.bot == bot), None)


@dataclass(frozen=True, eq=False)
class Document:
    """A parsed todo file: its text, and its tasks in order, sub-tasks included."""

    text: str = field(repr=False)
    tasks: tuple[Task, ...]
    blocks: Blocks = field(repr=False)
    places: Mapping[int, range] = field(default_factory=dict, repr=False)
    """After `parse_items`, the lines of each item that was parsed, by its place."""

    def log_entries(self) -> Iterator[str]:
        """Yield the items of the Bot Log, as plain text."""
        for item in self.log_items():
            yield read_inline(" ".join(self.blocks.lines[item.start : item.stop])).partition(" ")[2]

    def log_items(self) -> Iterator[range]:
        """Yield the lines of each item of the Bot Log, less the blank ones at its end."""
        blocks = self.blocks
        for section in blocks.sections:
            if read_inline(section.heading).casefold() == BOT_LOG.casefold():
                for start in range(section.line, section.end):
                    if end := blocks.top_items.get(start):
                        while not blocks.lines[end - 1].strip():
                            end -= 1
                        yield range(start, end)

    def line_number(self, line: int) -> int:
        """Return the number that an editor shows for a line: from 1, omitted lines included."""
        stand_ins, hidden = self._omitted_lines
        return line + 1 + hidden[bisect_left(stand_ins, line)]

    def starts_item(self, line: int) -> bool:
        """Whether a top-level item starts here, and is no part of an answer above it."""
        return line in self.blocks.top_items and line not in self._stray_lines

    def self_contained_items(self) -> Iterator[tuple[int, range]]:
        """Yield the `places` that hold just one item, which reads the same among any others."""
        lines = self.blocks.lines
        for place, span in self.places.items():
            end = self.blocks.top_items.get(span.start, span.stop + 1)
            if (
                end <= span.stop
                and self._stray_lines.isdisjoint(span)
                and not any(lines[end : span.stop])
                # It could end front matter that is begun later.
                and not any(lines[number].lstrip().startswith("---") for number in span)
            ):
                yield place, span

    @cached_property
    def _stray_lines(self) -> set[int]:
        return {row.line for task in self.tasks for row in task.rows if row.is_stray}

    @cached_property
    def _omitted_lines(self) -> tuple[list[int], list[int]]:
        """The lines that stand in for others, and how many the first so many of them hide."""
        hidden = (count_lines(f"{run}\n") - 1 for run in self.blocks.omitted.values())
        return list(self.blocks.omitted), [0, *accumulate(hidden)]


def ticket_format(lines: Sequence[BotFields]) -> int | None:
    """Return the oldest format in which these hidden lines name a ticket, if any does."""
    return min(filter(None, (line.ticket_format for line in lines)), default=None)


def read_markers(row: Row) -> Iterator[Marker | BotFields]:
    """Yield the markers and hidden lines on a row."""
    for index, piece in enumerate(row.pieces):
        if piece.kind is Kind.MARKER:
            after = row.pieces[index + 1 : index + 2]
            caption = after[0].text if after and after[0].kind is Kind.CAPTION else ""
            yield _read_marker(piece, plain(caption), row.line)


def _read_marker(piece: Piece, caption: str, line: int) -> Marker | BotFields:
    """Read one `<!-- bot: … -->` comment. A caption, if there is one, is the marker's text."""
    body = plain(piece.text.partition(":")[2].removesuffix("-->"))
    hidden = _HIDDEN.fullmatch(body)
    if hidden and hidden["bot"].lower() not in _MARKER_KINDS:
        pairs = (word.split("=", 1) for word in (hidden["fields"] or "").split() if "=" in word)
        return BotFields(hidden["bot"], {unquote(k): unquote(v) for k, v in pairs}, piece)
    typed = _TYPED.fullmatch(body)
    if typed is None:
        is_retired = body.lower().startswith(("archived", "cleared"))
        return Marker("archived" if is_retired else "other", body, line, None, piece)
    kind = typed["kind"].lower()
    if kind == "note" and (signed := _SIGNED.fullmatch(typed["text"])):
        return Marker(kind, signed["text"], line, signed["bot"], piece)
    return Marker(kind, caption or typed["text"], line, None, piece)
