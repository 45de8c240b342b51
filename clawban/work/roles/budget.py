"""Charges a call to its ticket and its run while it lasts, so that a killed one has paid too."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock

from clawban.app.config.work import Role
from clawban.work.agents.base import AgentUnavailableError
from clawban.work.agents.claude import cost_in
from clawban.work.job import CapError, Job
from clawban.work.ledger import Spending
from clawban.work.run_budget import Reservation
from clawban.work.state import StateFile

TRANSCRIPTS = "transcripts"

_SECONDS_BETWEEN_CHARGES = 2
_CENT = 0.01
"""An agent is told its allowance in whole cents, so it may stop just short of it."""


class _OpenCall(StateFile):
    """Kept beside the ledger. Only a run that is killed leaves it behind."""

    file_name = "open-call.json"
    transcript: str
    dollars_charged: float


class Meter:
    def __init__(self, job: Job, role: Role, reservation: Reservation) -> None:
        self._job = job
        self._reservation = reservation
        self._started = time.monotonic()
        self._lock = Lock()
        """Time is charged by a thread of its own."""
        self._is_priced = False
        self.allowed, self.spent = reservation.allowed, reservation.spent
        job.ledger.charge(self.spent)
        self.transcript = job.records / TRANSCRIPTS / f"{job.ledger.total.calls:03}-{role}.log"
        self._note_open()

    @property
    def is_used_up(self) -> bool:
        """Whether the call has reached the end of its minutes, dollars or tokens."""
        unused = self._reservation.unused
        is_out_of_dollars = self.spent.dollars > 0 and unused("dollars") < _CENT
        return not unused("minutes") or is_out_of_dollars or self.is_out_of_tokens()

    def is_out_of_tokens(self) -> bool:
        unused = self._reservation.unused
        return not (unused("tokens") and unused("unpriced_tokens"))

    def charge_time(self) -> None:
        with self._lock:
            minutes = (time.monotonic() - self._started) / 60
            self._charge(Spending(minutes=minutes - self.spent.minutes))

    def charge_cost(self, dollars_so_far: float) -> None:
        with self._lock:
            self._is_priced = True
            dollars = dollars_so_far - self.spent.dollars
            self._charge(Spending(dollars=dollars, unpriced_tokens=-self.spent.unpriced_tokens))
        self._note_open()

    def charge_tokens(self, tokens_so_far: int) -> None:
        with self._lock:
            more = tokens_so_far - self.spent.tokens
            self._charge(Spending(tokens=more, unpriced_tokens=0 if self._is_priced else more))

    def refund_call(self) -> None:
        with self._lock:
            self._charge(Spending(calls=-1))

    def _charge(self, amount: Spending) -> None:
        self._job.run.budget.charge(self._reservation, amount)
        self._job.ledger.charge(amount)

    def _note_open(self) -> None:
        call = _OpenCall(transcript=self.transcript.name, dollars_charged=self.spent.dollars)
        call.save(self._job.records)


@contextmanager
def metered(job: Job, role: Role, *, in_full: bool) -> Iterator[Meter]:
    """Reserve one call's allowance, and charge the call during the block.

    Raises `RunBudgetError` or `CapError` if the run or the ticket has nothing left.
    """
    _settle_killed_call(job)
    budget = job.run.budget
    budget.require_room()
    if limit := job.ledger.spent.exhausted(job.run.workspace.settings.per_ticket):
        raise CapError(f"this ticket has used its {limit}.")
    with budget.reserved(job.ledger.spent, in_full=in_full) as reservation:
        if job.run.stopping.is_set():  # It was interrupted while it waited for its allowance.
            budget.charge(reservation, Spending(calls=-1))
            raise KeyboardInterrupt
        with _charging(job, Meter(job, role, reservation)) as meter:
            yield meter


@contextmanager
def _charging(job: Job, meter: Meter) -> Iterator[Meter]:
    ended = Event()

    def keep_charging() -> None:
        while not ended.wait(_SECONDS_BETWEEN_CHARGES):
            meter.charge_time()

    with ThreadPoolExecutor(max_workers=1) as background:
        try:
            charging = background.submit(keep_charging)
            yield meter
        except AgentUnavailableError:
            meter.refund_call()
            raise
        finally:
            ended.set()
            meter.charge_time()
            _OpenCall.delete(job.records)
    charging.result()


def unpaid(records: Path) -> Spending:
    """Claude Code tells its cost as it ends, which after a SIGKILL only its transcript hears."""
    if (call := _OpenCall.load(records)) is None:
        return Spending()
    cost = cost_in(records / TRANSCRIPTS / call.transcript) or 0
    return Spending(dollars=max(cost - call.dollars_charged, 0))


def _settle_killed_call(job: Job) -> None:
    owed = unpaid(job.records)
    _OpenCall.delete(job.records)
    job.ledger.charge(owed)
