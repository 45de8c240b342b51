"""Keeps a process within GitHub's secondary rate limits, of which no reply tells beforehand."""

from threading import Lock
from time import monotonic, sleep

FREE_WRITES = 10
"""So many go at once, which is more than a verb makes. With one a second, a minute has 70."""
FIRST_BACKOFF_SECONDS = 60.0
LONGEST_BACKOFF_SECONDS = 16 * FIRST_BACKOFF_SECONDS


class Pacing:
    """Spaces a burst of writes a second apart, and tells how long to wait after a refusal."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._caught_up_at = 0.0
        """When the writes so far would be done, at one a second."""
        self._backoff = 0.0
        self._refused_at = 0.0

    def wait_for_turn(self) -> None:
        """Sleep until the next write may go."""
        if (wait := self._caught_up_at - monotonic() - (FREE_WRITES - 1)) > 0:
            sleep(wait)

    def take_turn(self) -> None:
        """Sleep until a write may go, and count it."""
        with self._lock:
            self.wait_for_turn()
            self._caught_up_at = max(self._caught_up_at, monotonic()) + 1

    def back_off(self) -> float:
        """Return the wait for a refusal that names none. It doubles if the last was too short."""
        since = monotonic() - self._refused_at
        if since < self._backoff:  # Another thread has just been refused as well.
            return self._backoff
        is_repeated = since < 2 * self._backoff
        self._backoff = 2 * self._backoff if is_repeated else FIRST_BACKOFF_SECONDS
        self._backoff, self._refused_at = min(self._backoff, LONGEST_BACKOFF_SECONDS), monotonic()
        return self._backoff


shared = Pacing()
"""For the board and the pull requests alike, since the limits are the account's."""
