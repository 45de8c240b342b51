"""One ticket in hand, with all that its steps need."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from clawban.work.agents.base import Agent
from clawban.work.desks import Desk
from clawban.work.ledger import Ledger, Spending
from clawban.work.state import FOLDER
from clawban.work.stops import CapError
from clawban.work.workshop import Workshop
from clawban.work.worktree import Worktree

_QUOTED_CHARACTERS = 600


@dataclass
class Run:
    """One invocation of `clawban work`, which may take many tickets."""

    workshop: Workshop
    agent: Agent
    opens_pull_requests: bool
    say: Callable[[str], None]
    spent: Spending = field(default_factory=Spending)
    _warned: set[str] = field(default_factory=set)

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self.say(f"Warning: {warning}")


@dataclass
class Job:
    run: Run
    desk: Desk
    ledger: Ledger
    worktree: Worktree
    image: Path | None = None

    @property
    def key(self) -> str:
        return self.ledger.ticket.key

    @property
    def folder(self) -> Path:
        return self.run.workshop.worktree_path(self.key)

    @property
    def state(self) -> Path:
        return self.folder / FOLDER

    @property
    def records(self) -> Path:
        return self.run.workshop.records(self.key)

    def save(self) -> None:
        self.ledger.save(self.records)

    def say(self, text: str) -> None:
        self.run.say(f"{self.key}: {text} [{self.ledger.total.describe()}]")

    def count_failure(self, step: str, reason: str, cap: int | None = None) -> None:
        failures = self.ledger.failures[step] = self.ledger.failures.get(step, 0) + 1
        self.save()
        brief = reason if len(reason) < _QUOTED_CHARACTERS else f"…{reason[-_QUOTED_CHARACTERS:]}"
        self.say(f"{step} failed: {' '.join(brief.split())}")
        if failures >= (cap or self.run.workshop.settings.tries):
            raise CapError(f"{step} failed {failures} times. The last reason: {brief}")
