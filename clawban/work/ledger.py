"""What the orchestrator knows of a ticket. It is kept outside the agents' worktree."""

from enum import StrEnum

from pydantic import BaseModel, Field

from clawban.app.work_settings import Allowance
from clawban.work.results import PullRequestText
from clawban.work.state import StateFile, WorkTicket


class Phase(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    STOPPED = "stopped"
    DONE = "done"


class Spending(BaseModel):
    calls: int = 0
    minutes: float = 0
    dollars: float = 0

    def add(self, more: "Spending") -> None:
        self.calls += more.calls
        self.minutes += more.minutes
        self.dollars += more.dollars

    def exhausted(self, allowance: Allowance) -> str | None:
        """The limit that has been reached, in words."""
        reached = (f"{limit:g} {unit}" for unit, limit in allowance if getattr(self, unit) >= limit)
        return next(reached, None)

    def describe(self) -> str:
        cost = f", ${self.dollars:.2f}" if self.dollars else ""
        return f"{self.calls} calls, {self.minutes:.1f} min{cost}"


class OpenQuestion(BaseModel):
    text: str
    heard: int
    """How many remarks people had made when it was asked."""
    is_cap: bool


class Ledger(StateFile):
    file_name = "ledger.json"
    ticket: WorkTicket
    board_ref: str | None = None
    branch: str
    base: str | None = None
    start_commit: str | None = None
    is_initialised: bool = False
    phase: Phase = Phase.WORKING
    question: OpenQuestion | None = None
    total: Spending = Spending()
    spent: Spending = Spending()
    """Since a person last renewed the budget."""
    failures: dict[str, int] = Field(default_factory=dict)
    """By step."""
    validated: str | None = None
    """The plan's number and the commit that passed."""
    pull_text: PullRequestText | None = None
    pull_url: str | None = None
    handled_feedback: set[str] = Field(default_factory=set)

    @property
    def heard(self) -> int:
        return sum(remark.by == "person" for remark in self.ticket.conversation)
