"""Reads from a ticket's comments whether it is paused: parked, or behind a gate.

A paused ticket is blocked, and asks no question. A gate is a step of the person's own, of which
the board knows only a key. `pausing` has the writing side.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple, Self

from clawban.core.marks import GATES_TAG, PARKED_TAG, UNPARKED_TAG, Kind, Mark, random_key
from clawban.core.tickets import Comment, Stage, Thread

_DAY_DIGITS = 6


class Parking(NamedTuple):
    """How a ticket is parked, as the mark of its comment encodes it."""

    until: date | None = None
    """The day on which it returns to the backlog."""
    with_parent: bool = False
    """Whether it was parked only because an ancestor was, and so returns with that."""

    def new_mark(self) -> Mark:
        """Return a mark that encodes this parking, and that no other comment has."""
        told = f"{self.until.toordinal() if self.until else 0:0{_DAY_DIGITS}x}{self.with_parent:x}"
        return Mark(Kind.UPDATE, told + random_key()[len(told) :], PARKED_TAG)

    @classmethod
    def of(cls, mark: Mark) -> Self:
        """Decode the parking in a mark of `new_mark`."""
        day = int(mark.key[:_DAY_DIGITS], 16)
        until = date.fromordinal(day) if 0 < day <= date.max.toordinal() else None
        return cls(until, mark.key[_DAY_DIGITS] == "1")

    @property
    def is_over(self) -> bool:
        """Tell whether its day has come."""
        return self.until is not None and self.until <= today()


def today() -> date:
    """Return the day in this machine's time zone, which is the person's."""
    return datetime.now().astimezone().date()


def parking_of(thread: Thread) -> Parking | None:
    """Return how the ticket is parked, or None if it is not."""
    parked = parking_comment(thread)
    if not (parked and parked.mark):
        return None
    is_ended = any(map(_ends_parking, thread.comments[thread.comments.index(parked) :]))
    return None if is_ended else Parking.of(parked.mark)


def parking_comment(thread: Thread) -> Comment | None:
    """Return the comment that parked a blocked ticket, even if a member has commented since."""
    if thread.card.stage is not Stage.BLOCKED:
        return None
    newest = next(_since_last_question(thread, PARKED_TAG, UNPARKED_TAG), None)
    return newest if newest and newest.tag == PARKED_TAG else None


def gates_of(thread: Thread) -> tuple[str, ...]:
    """Return the keys of the ticket's open gates, even if a person has moved it past them."""
    newest = next(_since_last_question(thread, GATES_TAG), None)
    return tuple(re.findall(r"`([^`\s]+)`", newest.body)) if newest else ()


def is_paused(thread: Thread) -> bool:
    """Tell whether the ticket is blocked because it is parked or behind a gate."""
    return thread.card.stage is Stage.BLOCKED and bool(parking_of(thread) or gates_of(thread))


def _since_last_question(thread: Thread, *tags: str) -> Iterator[Comment]:
    """Yield the comments with these tags, newest first. An `ask` or a `complete` ends any pause."""
    for comment in reversed(thread.comments):
        if comment.mark and comment.mark.kind in (Kind.ASK, Kind.COMPLETE):
            return
        if comment.tag in tags:
            yield comment


def _ends_parking(comment: Comment) -> bool:
    """Tell whether a member wrote the comment anywhere but in the todo file."""
    is_from_file = comment.mark is not None and comment.mark.kind is Kind.ANSWER
    return comment.member and comment.human and not (is_from_file or comment.is_aside)
