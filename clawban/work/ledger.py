"""What the orchestrator knows of a ticket. It is kept outside the agents' worktree."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from clawban.app.config.work import Allowance, Command
from clawban.app.layout import keep_records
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
        calls = "1 call" if self.calls == 1 else f"{self.calls} calls"
        return f"{calls}, {self.minutes:.1f} min{cost}"


class OpenQuestion(BaseModel):
    text: str
    heard: set[str]
    """The ids of the remarks that people had made when it was asked."""
    is_cap: bool


class OpenMerge(BaseModel):
    """A merge of the base that has begun."""

    ours: str
    theirs: str
    conflicts: list[str] = []


class Ledger(StateFile):
    file_name = "ledger.json"
    ticket: WorkTicket
    board_ref: str | None = None
    branch: str
    base: str | None = None
    stack: list[str] = Field(default_factory=list)
    """The blockers' branches that lie between it and the base, the nearest first."""
    checks: list[Command] = Field(default_factory=list)
    """Those last given with `--check`, which hold for later rounds too."""
    start_commit: str | None = None
    """Where the branch leaves the base, or its blocker's branch."""
    shared_commit: str | None = None
    """The newest that the branch is known to have had in common with the remote's."""
    delivered_commit: str | None = None
    """The newest that was handed over for review."""
    merge: OpenMerge | None = None
    is_initialised: bool = False
    has_stale_init: bool = False
    """The base was merged since `init` ran, and may need other packages."""
    phase: Phase = Phase.WORKING
    question: OpenQuestion | None = None
    total: Spending = Spending()
    spent: Spending = Spending()
    """Since a person last renewed the budget."""
    failures: dict[str, int] = Field(default_factory=dict)
    """By step."""
    validated: str | None = None
    """The plan's number, the commit that passed, and a digest of the checks."""
    checked: str | None = None
    """The newest commit that passed the checks, and a digest of those."""
    pull_text: PullRequestText | None = None
    pull_url: str | None = None
    pull_fate: Literal["merged", "closed"] | None = None
    handled_feedback: set[str] = Field(default_factory=set)
    bot_rounds: int = 0
    """Those in a row whose feedback came from review bots alone."""

    @property
    def heard(self) -> set[str]:
        return {remark.id for remark in self.ticket.conversation if remark.by == "person"}

    @property
    def unanswered(self) -> OpenQuestion | None:
        return self.question if self.question and self.heard <= self.question.heard else None

    @property
    def was_delivered(self) -> bool:
        return bool(self.delivered_commit or self.pull_url)

    def save(self, folder: Path) -> None:
        super().save(folder)
        keep_records(folder)

    def forget_branch(self) -> None:
        """Any further round starts from the base as it then is."""
        self.start_commit = self.shared_commit = self.validated = self.pull_text = None
        self.delivered_commit, self.merge, self.stack = None, None, []
