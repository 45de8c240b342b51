"""How long a loop pauses for an outage or a usage limit, and when it has waited enough."""

import time
from datetime import datetime

from clawban.core.errors import ClawbanError, TransientError
from clawban.work.agents.base import AgentUnavailableError
from clawban.work.job import Run

_PATIENCE_SECONDS = 3600
"""How long `--until-empty` pauses in all while no work gets done."""
_MOST_COUNTED_SECONDS = _PATIENCE_SECONDS / 4
"""Of one pause, so that a limit with a distant reset does not use up all patience at once."""
_LONGEST_SLEEP_SECONDS = 60
"""A sleep stands still while the machine is suspended, so the clock is read again after this."""


class Pauses:
    """The pauses of one loop. They go by the wall clock, as a limit's reset does."""

    def __init__(self, run: Run, poll: float) -> None:
        self._run = run
        self._poll = poll
        self._until = 0.0
        self._board_until = 0.0
        self._seconds_in_vain = 0.0
        self._calls = 0

    @property
    def sleep_seconds(self) -> float:
        """How long to sleep before asking again, which is 0 once the pause is over."""
        return min(max(self._until - time.time(), 0), _LONGEST_SLEEP_SECONDS)

    @property
    def holds_board(self) -> bool:
        """Whether the board or the remote is out too, and not only the agent."""
        return time.time() < self._board_until

    @property
    def are_in_vain(self) -> bool:
        """Whether they have used up the patience since an agent last answered or a job ended."""
        self._note_calls()
        return self._seconds_in_vain >= _PATIENCE_SECONDS and not self.sleep_seconds

    def note_progress(self) -> None:
        """Record that work got done, so that the next outage is a new one."""
        self._seconds_in_vain = 0

    def begin(self, error: ClawbanError) -> None:
        """Pause for a temporary error, and say until when."""
        self._note_calls()
        now = time.time()
        seconds = self._seconds_for(error, now)
        if not self.sleep_seconds:  # Several jobs meet one outage.
            self._seconds_in_vain += min(seconds, _MOST_COUNTED_SECONDS)
        self._until = max(self._until, now + seconds)
        if isinstance(error, TransientError):
            self._board_until = max(self._board_until, now + seconds)
        until = datetime.fromtimestamp(self._until).astimezone()
        self._run.say(f"Paused until {until:%a %d %b %H:%M %Z}: {error.message}")

    def sleep(self) -> None:
        """Sleep until the pause is over."""
        while seconds := self.sleep_seconds:
            time.sleep(seconds)

    def _note_calls(self) -> None:
        # A call that meets an outage is not counted.
        if (calls := self._run.budget.spent.calls) > self._calls:
            self._calls = calls
            self.note_progress()

    def _seconds_for(self, error: ClawbanError, now: float) -> float:
        if isinstance(error, TransientError):
            return max(self._poll, error.retry_after or 0)
        if isinstance(error, AgentUnavailableError) and error.resets_at and error.resets_at > now:
            return error.resets_at - now
        return self._run.workspace.settings.pause_seconds
