"""Reads a task's title, summary and answers as format 1 does.

This reading must never change: an old copy of a file would then hold new edits and new answers.
"""

import re
from collections.abc import Sequence

from mdbridge.document.answers import (
    has_answer_inside_marker,
    label_in,
    labelled_blocks,
    question_of,
    without_marker_end,
)
from mdbridge.document.head import read_title
from mdbridge.document.model import Answer, Task
from mdbridge.document.rows import ANSWER_LABEL, Kind, Row, Zone, has_answer_label, text_in
from mdbridge.document.spelling import QUESTION_END
from mdbridge.document.text import fingerprint, read_inline

_ENDS_IN_COLON = re.compile(r"(?<!\S)[^\s:]*:\s*\Z")  # Not in an emoji such as ":+1:".


def title_of(task: Task) -> str:
    """Return the title as plain text, without tags, `due:`, `@done(…)` and markers.

    Unlike `Task.head`, it keeps private text and what other tools add: "*Pay* ⏫ #home" gives
    "Pay ⏫".
    """
    return read_title(text_in(task.title_rows))


def summary_of(task: Task) -> str:
    """Return the quote's first line as plain text, or "" if it is code, a marker or an answer."""
    row = next((row for row in task.rows if row.zone is Zone.QUOTE), None)
    if row is None or row.is_code or row.has(Kind.MARKER) or row.has(Kind.ANSWER):
        return ""
    return read_inline(row.content)


def answers_of(task: Task) -> tuple[Answer, ...]:
    """Return the answers under a format 1 ticket, with any private text still in them.

    Each starts at a label. It `is_cut_short` if it ends in a colon, and the next text stands
    outside the quote.
    """
    return tuple(filter(None, (_answer(task, block) for block in labelled_blocks(task.rows))))


def has_unlabelled_reply(task: Task) -> bool:
    """Whether there is no answer, but words on the question's line or a label out of place."""
    if task.question is None or answers_of(task):
        return False
    asking, *below = (row for row in task.rows if row.line >= task.question.line)
    after = asking.pieces[asking.pieces.index(task.question.piece) :]
    return any(piece.kind is Kind.TEXT for piece in after) or any(
        piece.kind is Kind.TEXT and has_answer_label(piece.text)
        for row in below
        if not row.is_code
        for piece in row.pieces
    )


def _answer(task: Task, block: range) -> Answer | None:
    """Return the answer in the rows with these indexes, unless it is empty."""
    first, *further = task.rows[block.start : block.stop]
    while further and further[-1].is_blank:
        further.pop()
    opening, rest = _words_after_label(first), "\n".join(row.content for row in further)
    # A marker's line is a block by itself, and formatters put a blank line after it.
    gap = "\n\n" if first.pieces[0].kind is Kind.MARKER else "\n"
    if not (meaning := fingerprint(opening + gap + rest)):
        return None
    text = f"{opening}\n{rest}".replace(QUESTION_END, "").strip("\n")
    ends_in_colon = _ENDS_IN_COLON.search(text) is not None
    return Answer(
        text=text,
        fingerprint=meaning,
        question=question_of(task.rows, block.start, task.markers),
        is_cut_short=ends_in_colon and _starts_with_unquoted_text(task.rows[block.stop :]),
        rows=(first, *further),
    )


def _words_after_label(row: Row) -> str:
    """Return what follows the label on its row: "**Answer: a**" gives "a"."""
    piece = label_in(row)
    assert piece, "a labelled block starts with a label"
    typed = without_marker_end(piece.text) if has_answer_inside_marker(row) else piece.text
    label = ANSWER_LABEL.match(typed)
    assert label, "an answer's piece starts at its label"
    return typed[label.end() :].removesuffix(label["unclosed"] or "").strip()


def _starts_with_unquoted_text(rows: Sequence[Row]) -> bool:
    row = next((row for row in rows if not row.is_blank), None)
    return row is not None and row.zone is Zone.BODY and row.pieces[0].kind is Kind.TEXT
