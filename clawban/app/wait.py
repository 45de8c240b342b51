"""`clawban wait`: looks at the todo file and at one ticket until a person has replied."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from clawban.adapters.sessions import Sessions
from clawban.app.project import Project, open_project
from clawban.core.conversation import Conversation
from clawban.core.errors import TransientError
from clawban.core.pacing import Pace
from clawban.core.tickets import Ticket
from mdbridge import file

_CHECK_SECONDS = 0.25
"""How often to look at what costs no call: the todo file and an embedded board."""


def wait(
    start: Path, ticket: str, timeout: float | None, warn: Callable[[str], None]
) -> Ticket | None:
    """Wait until a ticket is answered or closed, and return it, or None after `timeout` seconds."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    with Sessions() as sessions:
        waiter = _Waiter(start, ticket, warn, sessions)
        while True:
            left = deadline - time.monotonic()
            if (found := waiter.check(is_last=left <= 0)) or left <= 0:
                return found
            time.sleep(min(_CHECK_SECONDS, left))


class _Waiter:
    """Checks one ticket for a reply, and reads the file and the board only when that is due."""

    def __init__(
        self, start: Path, ticket: str, warn: Callable[[str], None], sessions: Sessions
    ) -> None:
        self._start = start
        self._ticket = ticket
        self._warn = warn
        self._sessions = sessions
        self._told: set[str] = set()
        with open_project(start) as project:
            self._config, self._layout = project.config, project.layout
            self._path = project.todo_file
        self._settling = file.Settling(self._config.settle)
        self._handled: dict[Path, file.Stamp] = {}
        self._pace = Pace(self._config.poll, self._warn_once)
        self._polled_at = self._rate_limited_until = -math.inf

    def check(self, *, is_last: bool) -> Ticket | None:
        """Send newly settled answers, and return the ticket if it is answered or closed.

        A platform is asked only when a poll is due, a save has settled, or this check `is_last`.
        """
        now = time.monotonic()
        settled = self._settling.settled([self._path, *self._layout.copies_of(self._path)])
        is_settled = self._path in settled
        is_new = not settled.items() <= self._handled.items()
        is_due = is_last or now >= self._polled_at + self._pace.seconds or (is_settled and is_new)
        if now < self._rate_limited_until or not (is_due or self._config.spec.is_embedded):
            return None
        if is_due:
            self._polled_at = now
        if is_settled:
            self._handled = settled
        try:
            # Opened anew each time, since an open board may remember what it has read.
            with open_project(self._start, sessions=self._sessions) as project:
                if is_due and is_settled:
                    project.post_answers(self._settling)
                    self._warn_once(*project.warnings)
                return self._answered_ticket(project)
        except TransientError as error:
            self._warn_once(error.message)
            self._rate_limited_until = time.monotonic() + (error.retry_after or 0)
            return None

    def _answered_ticket(self, project: Project) -> Ticket | None:
        """Return the ticket in full if it is closed or answered, and reopen it if that is due."""
        thread = project.board.thread(self._ticket)
        self._pace.adjust(project.board.allowances())
        if not (thread.card.closed or Conversation(thread, self._config.reopen_by).is_answered):
            return None
        project.reopen_one(thread.card.uid)
        return project.with_brief(project.show(thread.card.uid))

    def _warn_once(self, *warnings: str) -> None:
        for warning in warnings:
            if warning not in self._told:
                self._told.add(warning)
                self._warn(warning)
