"""Slows polling down as a rate limit runs low.

Processes that poll thus leave room for each other, with nothing in common but that limit.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

RESERVE = 0.5
"""The share of a limit that is kept for what people type and for the agents' verbs."""

_LONGEST_SECONDS = 900


class Allowance(NamedTuple):
    """One of the account's rate limits, in calls or points, as the platform last told of it."""

    left: float
    size: float
    refill_seconds: float
    """The time until the whole limit is available again, if nobody uses any."""

    @property
    def spare(self) -> float:
        """Return what is left beyond the reserve, which is negative once that is being used."""
        return self.left - RESERVE * self.size


class Pace:
    """The time between polls, which it stretches with a warning while a rate limit runs low."""

    def __init__(self, poll: float, warn: Callable[[str], None]) -> None:
        self.seconds = poll
        """The time from the latest poll to the next."""
        self._poll = poll
        self._warn = warn
        self._has_warned = False

    def adjust(self, allowances: Iterable[Allowance]) -> None:
        """Set `seconds` from the tightest rate limit, and warn once when it has doubled."""
        self.seconds = max([self._poll, *map(self._seconds_for, allowances)])
        if self.seconds == self._poll:
            self._has_warned = False
        elif self.seconds >= 2 * self._poll and not self._has_warned:
            self._has_warned = True
            self._warn(
                "The account's rate limit is running low, so the board is read less often for "
                "now. What you type is still sent at once."
            )

    def _seconds_for(self, allowance: Allowance) -> float:
        """Return the time between polls that one rate limit calls for.

        With half of the reserve left it is four times `poll`, so use falls faster than what is
        left.
        """
        stretch = (RESERVE * allowance.size / max(allowance.left, 1)) ** 2
        return min(self._poll * stretch, allowance.refill_seconds, _LONGEST_SECONDS)
