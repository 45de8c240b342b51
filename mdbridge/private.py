"""Finds what a bot must not see of a task or a file: `%%…%%` and HTML comments, outside code.

`mdbridge.quote` says where such a span starts and ends. Sync holds a ticket in which one is never
closed. With no board there is no note to say so, so here it hides the text that follows it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from mdbridge.document import Document, Marker, Task, plain
from mdbridge.document.model import read_markers
from mdbridge.document.rows import (
    ANSWER_LABEL,
    MARKER_START,
    Kind,
    Piece,
    Row,
    Span,
    Zone,
    spans_by_row,
    to_pieces,
    within,
)
from mdbridge.document.spelling import QUESTION_END
from mdbridge.quote.lines import private_texts
from mdbridge.quote.spans import find_spans

_MARGIN = re.compile(r"[\s>]*")


def with_private_marked(task: Task) -> Task:
    """Return a copy of the task in which all private text is in pieces of the kind PRIVATE.

    Its `markers` are those that are not private, without any private words that were typed in them.
    """
    rows = tuple(
        replace(row, pieces=list(_cut_out(row, private)))
        for row, private in spans_by_row(task.rows, _private_spans(task.rows))
    )
    by_line = {row.line: row for row in rows}
    markers = (
        replace(marker, text=_shared_words(marker, by_line[marker.line]))
        for marker in task.markers
        if marker.piece in by_line[marker.line].pieces
    )
    return replace(task, rows=rows, markers=tuple(markers))


def without_private(text: str) -> str:
    """Return the text without its private spans: "a %%b%% c %% d" gives "a c"."""
    for start, end, _ in reversed(_spans_in(text)):
        text = text[:start].removesuffix(" ") + text[end:]
    return text.strip()


def commented_out_lines(document: Document) -> set[int]:
    """Return the lines from one that starts with a lone `%%` to the next that has a lone `%%`.

    Obsidian hides whole tasks in this way. A lone `%%` in the middle of a line hides no other task.
    """
    blocks = document.blocks
    task_edges = {line for task in document.tasks for line in (task.line, task.end)}
    hidden: set[int] = set()
    opener, can_hide_tasks = None, False
    for number, line in enumerate(blocks.lines[: blocks.tail]):
        if number in task_edges and not can_hide_tasks:
            opener = None
        if "%%" not in line or number in blocks.code or not _has_lone_percent_signs(line):
            continue
        if opener is None:
            opener, can_hide_tasks = number, _MARGIN.sub("", line, count=1).startswith("%%")
        else:
            hidden.update(range(opener + 1, number + 1))
            opener, can_hide_tasks = None, False
    return hidden


def _has_lone_percent_signs(line: str) -> bool:
    return any(kind == "unclosed" and line[start] == "%" for kind, start, _ in find_spans(line))


def _private_spans(rows: Sequence[Row]) -> list[Span]:
    """Return the private spans of the rows' text, in which a line break parts each two rows.

    If all are closed, they may take in whole questions. Otherwise they are looked for anew after
    the title and at each question or suggestion, archived or not, so that a stray "100%%" in a
    description hides no answer, and pairs with no "%%" in one.
    """
    lines = list(map(_persons_text, rows))
    text = "\n".join(lines)
    if not (found := _spans_in(text)):
        return []
    starts, offset = [], 0
    for previous, row, line in zip([None, *rows], rows, lines, strict=False):
        if previous is None or _starts_section(previous, row):
            starts.append(offset)
        offset += len(line) + 1

    def is_stray(start: int, end: int, kind: Kind) -> bool:
        leaves_section = bisect_right(starts, start) != bisect_right(starts, end)
        return kind is Kind.UNCLOSED or (leaves_section and text[start - 1 : start].isalnum())

    if not any(is_stray(*span) for span in found):
        return found
    return [
        (start + left, start + right, kind)
        for start, end in pairwise([*starts, offset])
        for left, right, kind in _spans_in(text[start : end - 1])
    ]


def _starts_section(previous: Row, row: Row) -> bool:
    kinds = {each.kind for each in read_markers(row) if isinstance(each, Marker)}
    ends_title = previous.zone is Zone.TITLE and row.zone is not Zone.TITLE
    return ends_title or not kinds.isdisjoint(("question", "suggested", "archived"))


def _spans_in(text: str) -> list[Span]:
    """Return the private spans of a text. One that is never closed takes the rest, as UNCLOSED."""
    found: list[Span] = []
    for kind, start, end in find_spans(text):
        if kind == "unclosed" and text.startswith(("%%", "<!--"), start):
            return [*found, (start, len(text), Kind.UNCLOSED)]
        if kind in ("private", "marker"):
            found.append((start, end, Kind.PRIVATE))
    return found


def _persons_text(row: Row) -> str:
    """Return the row's content, with dots in the place of what surely is a bot's text."""
    if row.is_code:
        return re.sub(MARKER_START, lambda found: "." * len(found[0]), row.content)
    return "".join(
        piece.lead + ("." * len(piece.text) if _is_surely_bots(piece) else piece.text)
        for piece in row.pieces
    )


def _is_surely_bots(piece: Piece) -> bool:
    """Whether it is a marker, or a caption with the end mark. The person may type on at others."""
    return piece.kind is Kind.MARKER or (piece.is_bots and piece.text.endswith(QUESTION_END))


def _cut_out(row: Row, private: list[Span]) -> Iterator[Piece]:
    """Yield the row's pieces, cut at the private spans. A piece stays ANSWER only at a label."""
    offset = 0
    for piece in row.pieces:
        content = piece.lead + piece.text
        inside = [(*span[:2], Kind.PRIVATE) for span in within(private, offset, len(content))]
        offset += len(content)
        if not inside and piece.kind is not Kind.ANSWER:
            yield piece
            continue
        for index, part in enumerate(to_pieces(content, inside)):
            is_label = not index and not row.is_code and ANSWER_LABEL.match(part.text)
            keeps_kind = part.kind is Kind.TEXT and (piece.kind is not Kind.ANSWER or is_label)
            yield Piece(piece.kind, part.lead, part.text) if keeps_kind else part


def _shared_words(marker: Marker, row: Row) -> str:
    """Return the marker's text without the private spans in it, or in its caption."""
    after = row.pieces[row.pieces.index(marker.piece) + 1 :]
    caption = takewhile(lambda piece: piece.kind in (Kind.CAPTION, Kind.PRIVATE), after)
    private = [piece.text for piece in caption if piece.kind is Kind.PRIVATE]
    text = marker.text
    for part in (*private_texts(marker.piece.text.removeprefix("<!--")), *private):
        text = text.replace(plain(part), "", 1)
    return plain(text)
