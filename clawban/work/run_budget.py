"""A run's budget. Each agent call reserves a part of it, so that jobs cannot pass it together."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from clawban.app.config.work import Allowance
from clawban.core.errors import ClawbanError, Code
from clawban.work.ledger import Spending

_LEAST_SHARE = 0.2
"""Of the smaller budget, the ticket's or the run's. A call waits rather than start with less."""


class RunBudgetError(ClawbanError):
    """The run's budget is spent. That is no fault of a ticket's, and the next run has a new one."""

    def __init__(self, limit: str) -> None:
        super().__init__(
            Code.WORK_STOPPED,
            f"The work stopped: this run has used its {limit}.",
            "Run the same command again to go on. `work.per_run` sets the budget.",
        )


class Share(NamedTuple):
    """What one call may use. Where there is no limit, that is infinite."""

    minutes: float
    dollars: float
    tokens: float
    unpriced_tokens: float


@dataclass(eq=False)
class Reservation:
    """What one call may use, and what it has used."""

    allowed: Share
    spent: Spending = field(default_factory=Spending)

    def unused(self, unit: str) -> float:
        left: float = getattr(self.allowed, unit) - getattr(self.spent, unit)
        return max(left, 0)


class RunBudget:
    def __init__(self, per_run: Allowance, per_ticket: Allowance) -> None:
        self.spent = Spending()
        self.jobs = 1
        """How many calls may want a share at once."""
        self._per_run = per_run
        self._per_ticket = per_ticket
        self._changed = threading.Condition()
        self._held: set[Reservation] = set()
        self._queue: deque[object] = deque()
        """The calls that wait. They are served in order, or a large one might wait for ever."""

    def require_room(self) -> None:
        """Raise `RunBudgetError` if a limit has been reached."""
        if limit := self.spent.exhausted(self._per_run):
            raise RunBudgetError(limit)

    @contextmanager
    def reserved(self, ticket_spent: Spending, *, in_full: bool) -> Iterator[Reservation]:
        """Count one call, and hold its allowance during the block. Raises `RunBudgetError`.

        The allowance is one job's share of what the run has left, or `in_full` all of that, and
        never more than the ticket has left. If other calls hold too much, this waits for them.
        """
        turn = object()
        with self._changed:
            self._queue.append(turn)
            try:
                while not (reservation := self._offer(turn, ticket_spent, in_full=in_full)):
                    self._changed.wait()
            finally:
                self._queue.remove(turn)
                self._changed.notify_all()
            self._held.add(reservation)
            self.charge(reservation, Spending(calls=1))
        try:
            yield reservation
        finally:
            with self._changed:
                self._held.remove(reservation)
                self._changed.notify_all()

    def charge(self, reservation: Reservation, amount: Spending) -> None:
        """Add what a call has used to its reservation and to the run."""
        with self._changed:
            reservation.spent.add(amount)
            self.spent.add(amount)

    def _offer(self, turn: object, ticket_spent: Spending, *, in_full: bool) -> Reservation | None:
        """Return the call's reservation, or None if it has to wait."""
        self.require_room()
        if self._queue[0] is not turn:
            return None
        shares = [self._share(unit, ticket_spent, in_full=in_full) for unit in Share._fields]
        granted = [share for share in shares if share is not None]
        return Reservation(Share(*granted)) if granted == shares else None

    def _share(self, unit: str, ticket_spent: Spending, *, in_full: bool) -> float | None:
        """Return how much of one unit a call may use, or None if other calls hold too much."""
        for_run, for_ticket = self._per_run.limits[unit], self._per_ticket.limits[unit]
        left: float = for_run - getattr(self.spent, unit)
        most: float = min(left, for_ticket - getattr(ticket_spent, unit))
        if math.isinf(for_run):
            return most
        least = most if in_full else min(most, _LEAST_SHARE * min(for_run, for_ticket))
        free = left - sum(each.unused(unit) for each in self._held)
        return min(max(left / self.jobs, least), most, free) if free >= least else None
