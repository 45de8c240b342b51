"""The content of `clawban work report`, and its forms: text, JSON and a headline."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from textwrap import indent

from pydantic import BaseModel

from clawban.app import views
from clawban.work.failure import Failure
from clawban.work.ledger import Spending
from clawban.work.text import abridged, one_line


class WorkOutcome(StrEnum):
    """How the work on a ticket stands. The report follows this order: what needs a person first."""

    WAITING = "waiting"
    DAMAGED = "damaged"
    FINISHED = "finished"
    ACCEPTED = "accepted"
    UNFINISHED = "unfinished"
    MERGED = "merged"
    STOPPED = "stopped"


_HEADINGS = {
    WorkOutcome.WAITING: "Waiting for you",
    WorkOutcome.DAMAGED: "Damaged",
    WorkOutcome.FINISHED: "Finished, to review",
    WorkOutcome.ACCEPTED: "Accepted, to merge",
    WorkOutcome.UNFINISHED: "Unfinished",
    WorkOutcome.MERGED: "Merged",
    WorkOutcome.STOPPED: "Stopped",
}


class TicketEntry(BaseModel):
    """What the report says of one ticket that was worked on."""

    key: str
    summary: str = ""
    outcome: WorkOutcome
    reason: str = ""
    """The question, or whatever else there is to know of how it stands."""
    url: str | None = None
    pull_request: str | None = None
    branch: str | None = None
    builds_on: str | None = None
    receipt: str | None = None
    spent: Spending = Spending()
    """What this ticket has cost, in all runs."""
    began_at: datetime | None = None
    last_active_at: datetime | None = None


class BacklogEntry(BaseModel):
    """What the report says of one ticket that is still in the backlog."""

    id: str
    title: str
    url: str | None
    waits_for: list[str]
    unvetted: bool


@dataclass
class Report:
    """The tickets that were worked on, the head of the backlog, and what was spent."""

    entries: list[TicketEntry] = field(default_factory=list)
    backlog: list[BacklogEntry] = field(default_factory=list)
    """Only the first tickets of the backlog."""
    backlog_total: int = 0
    spent: Spending = field(default_factory=Spending)
    warnings: list[Failure] = field(default_factory=list)
    """What could not be looked up, and so may be out of date."""

    def headline(self) -> str:
        """Return one line such as "1 waiting, 2 finished. Spent: 9 calls, 4.0 min."."""
        counts = Counter(entry.outcome for entry in self.entries)
        parts = ", ".join(f"{counts[each]} {each}" for each in WorkOutcome if counts[each])
        return f"{parts}. Spent: {self.spent.describe()}." if parts else "No work to report."

    def as_json(self) -> views.Json:
        counts = Counter(entry.outcome for entry in self.entries)
        return {
            "counts": {outcome.value: counts[outcome] for outcome in WorkOutcome},
            "tickets": [entry.model_dump(mode="json") for entry in self.entries],
            "backlog": [queued.model_dump() for queued in self.backlog],
            "backlog_total": self.backlog_total,
            "spent": self.spent.model_dump(),
            "warnings": [one_line(warning.with_output()) for warning in self.warnings],
        }

    def as_text(self, *, with_output: bool = False) -> str:
        """Return the report as text. Without programs' output, it is fit for a notification."""
        parts = [self.headline()]
        for outcome, heading in _HEADINGS.items():
            if entries := [_entry_text(e) for e in self.entries if e.outcome is outcome]:
                parts.append("\n".join([heading, *entries]))
        if self.backlog:
            more = self.backlog_total - len(self.backlog)
            rest = [f"  and {more} more"] if more else []
            parts.append("\n".join(["In the backlog", *map(_backlog_text, self.backlog), *rest]))
        for warning in self.warnings:
            parts.append(f"Warning: {warning.with_output() if with_output else warning.summary}")
        return "\n\n".join(parts)


def _entry_text(entry: TicketEntry) -> str:
    facts = {
        "Pull request": entry.pull_request,
        "Branch": None if entry.pull_request else entry.branch,
        "Builds on": entry.builds_on,
        "Ticket": entry.url,
        "Spent": entry.spent.describe() if entry.spent.calls else None,
        "Time": _time_span(entry.began_at, entry.last_active_at),
    }
    lines = [abridged(entry.reason), *(f"{name}: {fact}" for name, fact in facts.items() if fact)]
    if entry.outcome in (WorkOutcome.FINISHED, WorkOutcome.ACCEPTED) and entry.receipt:
        lines += entry.receipt.splitlines()
    details = indent("\n".join(filter(None, lines)), "    ")
    return f"  {entry.key} {one_line(entry.summary)}".rstrip() + f"\n{details}"


def _backlog_text(queued: BacklogEntry) -> str:
    awaited = [*queued.waits_for, *(["a member, as an outsider wrote it"] * queued.unvetted)]
    why = f"waits for {', '.join(awaited)}" if awaited else "ready"
    return f"  {queued.id} {one_line(queued.title)} ({why})"


def _time_span(first: datetime | None, last: datetime | None) -> str | None:
    """Format two times as "2027-01-15 22:10 to 23:40", with a second date only if it differs."""
    if not (first and last):
        return None
    first, last = first.astimezone(), last.astimezone()
    day = "" if first.date() == last.date() else f"{last:%Y-%m-%d} "
    return f"{first:%Y-%m-%d %H:%M} to {day}{last:%H:%M}"
