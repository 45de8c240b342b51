"""The state that a task's line shows or asks for, which tells cancelled and parked apart. No I/O.

| State | The person types | Clawban writes |
|---|---|---|
| CANCELLED | `[-]` or `#wontfix` | A tick, and `#wontfix` in the place of the stage tag |
| `later` | `#later` or `#someday` | `#later` in the place of the stage tag |
| `later:DATE` | A start date in the future | `#later` and `start:DATE` |

Any other is a `Ticket.state`. todolist-md would save `[-]` as text, so Clawban never writes that.
"""

from collections.abc import Sequence
from datetime import date, datetime

from mdbridge.document import Task
from mdbridge.document.head import CANCEL_TAG, PARKING_TAGS
from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Ticket

CANCELLED = "cancelled"
_PARKED = PARKING_TAGS[0]


def state_of(ticket: Ticket) -> str:
    """Return the state that a ticket's line is to show."""
    if ticket.state == CLOSED:
        return CANCELLED if ticket.is_cancelled else CLOSED
    return _parked(ticket.parking.until) if ticket.parking else ticket.state


def is_closed(state: str | None) -> bool:
    return state in (CLOSED, CANCELLED)


def is_parked(state: str | None) -> bool:
    return (state or "").partition(":")[0] == _PARKED


def parked_until(state: str | None) -> date | None:
    """Return the day on which a ticket in this state returns to the backlog, if it has one."""
    try:
        return date.fromisoformat((state or "").removeprefix(f"{_PARKED}:"))
    except ValueError:
        return None


def is_to_come(day: date) -> bool:
    """Tell whether a day is in the future, in this machine's time zone."""
    return day > datetime.now().astimezone().date()


def tag_for(state: str, tags: Sequence[str] = ()) -> str | None:
    """Return the tag that shows a state. One that the line has among its `tags` is preferred."""
    if is_parked(state):
        return next((tag for tag in tags if tag in PARKING_TAGS), _PARKED)
    if state == CANCELLED:
        return CANCEL_TAG
    return None if state in (CLOSED, OFF_BOARD) else state


def closing_on(task: Task, written: str | None = None) -> str | None:
    """Return the closed state that a task asks for. `written` is the state that it was given."""
    # Where Clawban has ticked the box, unticking it is enough to reopen the ticket.
    has_tag = CANCEL_TAG in task.head.tags and (task.checked or written != CANCELLED)
    if has_tag or task.has_cancelled_box:
        return CANCELLED
    return CLOSED if task.checked else None


def parking_on(task: Task, written: str | None = None, sent: str | None = None) -> str | None:
    """Return the parked state that a task asks for. `sent` is the last that its view has sent.

    A date that was written or sent is no edit once it has come: the board acts on it by itself.
    """
    start = task.head.start
    if start and (is_to_come(start) or _parked(start) in (written, sent)):
        return _parked(start)
    was_brought_forward = start and parked_until(written)
    has_tag = any(tag in PARKING_TAGS for tag in task.head.tags)
    return _PARKED if has_tag and not was_brought_forward else None


def state_on_task(task: Task, sent: str | None = None) -> str | None:
    """Return the state that an `#agent` task asks for, unless that is the first stage."""
    return closing_on(task) or parking_on(task, sent=sent)


def _parked(until: date | None) -> str:
    return f"{_PARKED}:{until}" if until else _PARKED
