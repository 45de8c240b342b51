"""Finds the lines of an answer that the person has typed under a task, but outside its quote."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mdbridge.document.rows import QUESTION_START, Zone, starts_answer
from mdbridge.quote.lines import Role
from mdbridge.quote.parts import Quote
from mdbridge.quote.task_lines import (
    DIVIDER,
    PLAIN_ITEM,
    FileLine,
    TaskLines,
    consecutive,
    first_quote,
)


class OutsideAnswer(NamedTuple):
    """The lines outside a quote that belong to the person's answer."""

    lines: list[FileLine]
    has_unclear_end: bool
    """Whether some text may be either more of the answer or the person's private notes."""


def find_outside_answer(lines: TaskLines, quote: Quote) -> OutsideAnswer:
    """Return the answer's lines right below the quote, and any that start with `Answer:` elsewhere.

    None are returned if they add no words to the quote, as with an empty label.
    """
    found, is_unclear = _answer_below_quote(lines, quote)
    for answer in _labelled_answers(lines, quote, found):
        is_unclear |= any(not line.text.strip() or PLAIN_ITEM.match(line.text) for line in answer)
        found = [*found, *answer]
    whole = quote.with_lines([line.text for line in found]) if found else quote
    has_words = whole.typed != quote.typed or whole.unclosed is not None
    return OutsideAnswer(found if has_words else [], is_unclear)


def _answer_below_quote(lines: TaskLines, quote: Quote) -> OutsideAnswer:
    """Return the lines right below the quote that answer its open question, if there are any."""
    below = _without_final_blanks(lines.up_to_divider(lines.quote_end))
    first = _first_with_text(below)
    if first is None or quote.ends_in_foreign_answer:
        return OutsideAnswer([], False)
    if not quote.is_asking:
        return OutsideAnswer([], _may_continue_answer(quote, first, is_adjoining=first is below[0]))
    # An answer stops at a marker, so below a later one only a label starts it.
    last = quote.last_marker_line
    if last is None or last.role is Role.TYPED or starts_answer(first.text):
        return OutsideAnswer([*below, *_rest_of_quote(lines, below[-1].number + 1)], False)
    return OutsideAnswer([], not quote.typed)


def _may_continue_answer(quote: Quote, line: FileLine, *, is_adjoining: bool) -> bool:
    """Return whether the first text below a quote with no open question may be more of its answer.

    It may as well be the person's own notes, which were there before the answer.
    """
    if not quote.typed or starts_answer(line.text):
        return False
    roles = [each.role for each in quote.lines if each.role is not Role.NOTE and not each.is_blank]
    is_wrapped = is_adjoining and roles[-1:] == [Role.TYPED] and not PLAIN_ITEM.match(line.text)
    return quote.has_answer_label or is_wrapped


def _rest_of_quote(lines: TaskLines, start: int) -> list[FileLine]:
    """Return the quoted lines from `start` on that an answer with no `>` has parted from the quote.

    They start with a marker, such as a suggestion's.
    """
    run = consecutive(lines.all, start)
    first = _first_with_text(run)
    if first is None or first.zone is not Zone.QUOTE or not DIVIDER.match(first.text):
        return []
    return run[: first_quote(run[run.index(first) :])[-1].number + 1 - start]


def _labelled_answers(
    lines: TaskLines, quote: Quote, known: Sequence[FileLine]
) -> Iterator[list[FileLine]]:
    """Yield the lines of each answer outside the quote and `known` that starts with `Answer:`."""
    taken = {line.number for line in (*known, *lines.in_quote)}
    for line in _outside_foreign_answers(lines, quote):
        if line.number not in taken and _starts_shared_answer(lines, line):
            same_zone = [
                each for each in lines.up_to_divider(line.number) if each.zone is line.zone
            ]
            answer = _without_final_blanks(consecutive(same_zone, line.number))
            taken.update(each.number for each in answer)
            yield answer


def _outside_foreign_answers(lines: TaskLines, quote: Quote) -> Iterator[FileLine]:
    """Yield the task's lines, less those between another bot's question and the next divider."""
    is_foreign = False
    for line in lines.all:
        if line.number == lines.quote_end:
            is_foreign = quote.ends_in_foreign_answer
        if line.zone is Zone.BODY and DIVIDER.match(line.text):
            is_foreign = QUESTION_START.search(line.text) is not None
        if not is_foreign:
            yield line


def _starts_shared_answer(lines: TaskLines, line: FileLine) -> bool:
    """Return whether a line starts with `Answer:`, and is neither code nor private."""
    if starts_answer(line.text) is None or line.number in lines.document.blocks.code:
        return False
    return line.number not in lines.private_numbers


def _first_with_text(lines: Sequence[FileLine]) -> FileLine | None:
    return next((line for line in lines if line.text.strip()), None)


def _without_final_blanks(lines: list[FileLine]) -> list[FileLine]:
    while lines and not lines[-1].text.strip():
        lines = lines[:-1]
    return lines
