"""Bounded retries of platform calls."""

from collections.abc import Callable
from time import sleep
from typing import TypeVar

from clawban.core.errors import TransientError

T = TypeVar("T")

PAUSES_SECONDS = (0.5, 2.0)
LONGEST_WAIT_SECONDS = 15.0
"""A platform that asks for a longer wait gets no retry: the caller hears of it at once."""


def repeatable(call: Callable[[], T]) -> T:
    """Make a call that does no harm twice, and retry it after a transient failure."""
    return at_most_once(call, find=lambda: None)


def at_most_once(send: Callable[[], T], *, find: Callable[[], T | None]) -> T:
    """Make a write, and retry it after a transient failure unless `find` shows it was stored.

    It returns the result of `send`, or the first result of `find` that is not None.
    """
    for pause in PAUSES_SECONDS:
        try:
            return send()
        except TransientError as error:
            wait = max(pause, error.retry_after or 0)
            if wait > LONGEST_WAIT_SECONDS:
                raise
            sleep(wait)
        if (stored := find()) is not None:
            return stored
    return send()
