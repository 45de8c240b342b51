"""What the orchestrator knows of a ticket. It is kept outside the agents' worktree.

A ledger changes only through its transitions. Each saves itself, so a run can be killed anywhere.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from clawban.app.config.work import Allowance, Command
from clawban.app.layout import keep_records
from clawban.forges.port import Delivery
from clawban.work.results import Account, PullRequestText
from clawban.work.state import StateFile, WorkTicket

PullFate = Literal["merged", "closed"]


class Phase(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    STOPPED = "stopped"
    DONE = "done"


class Spending(BaseModel):
    calls: int = 0
    minutes: float = 0
    dollars: float = 0
    tokens: int = 0
    """Output, and the input that was not read from the model's cache."""
    unpriced_tokens: int = 0
    """Those of calls that reported no dollars."""

    def add(self, more: "Spending") -> None:
        self.calls += more.calls
        self.minutes += more.minutes
        self.dollars += more.dollars
        self.tokens += more.tokens
        self.unpriced_tokens += more.unpriced_tokens

    def exhausted(self, allowance: Allowance) -> str | None:
        """The limit that has been reached, in words."""
        for unit, limit in allowance.limits.items():
            if getattr(self, unit) >= limit:
                return f"{limit:,.12g} {unit.removeprefix('unpriced_')}"
        return None

    def describe(self) -> str:
        calls = "1 call" if self.calls == 1 else f"{self.calls} calls"
        return f"{calls}, {self.describe_use()}"

    def describe_use(self) -> str:
        """Tell the time, and what the agent reported: "1.5 min, 52,000 tokens, $0.40"."""
        tokens = f", {self.tokens:,} tokens" if self.tokens else ""
        cost = f", ${self.dollars:.2f}" if self.dollars else ""
        return f"{self.minutes:.1f} min{tokens}{cost}"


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


class Ruling(BaseModel):
    """The judge's newest verdict."""

    tree: str
    """The files that it holds for."""
    heard: str
    """A digest of what people had said by then."""
    problems: list[str]
    """Empty if it is an approval."""


class Foundation(BaseModel):
    """A commit that a ticket's branch must have, though the base may not have it yet."""

    name: str
    """The ticket whose work it is, or else the branch that it is from."""
    commit: str
    branch: str | None = None
    is_merged: bool = False


class Ledger(StateFile):
    model_config = ConfigDict(frozen=True)
    file_name = "ledger.json"
    ticket: WorkTicket
    board_ref: str | None = None
    branch: str
    base: str | None = None
    stack: list[str] = Field(default_factory=list)
    """The blockers' branches that lie between it and the base, the nearest first."""
    foundations: list[Foundation] = Field(default_factory=list)
    began_at: datetime | None = None
    checks: list[Command] = Field(default_factory=list)
    """Those last given with `--check`, which hold for later rounds too."""
    start_commit: str | None = None
    """Where the branch leaves the base, or its blocker's branch."""
    shared_commit: str | None = None
    """The newest that the branch is known to have had in common with the remote's."""
    delivered_commit: str | None = None
    """The newest that was handed over for review."""
    delivered_by: Delivery | None = None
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
    ruling: Ruling | None = None
    account: Account | None = None
    receipt: str | None = None
    """That of the work which was last handed over for review."""
    pull_text: PullRequestText | None = None
    pull_url: str | None = None
    pull_fate: PullFate | None = None
    """Work that has no pull request can be "merged" too."""
    landing_merge: str | None = None
    """The newest merge of the accepted commit and the base."""
    landing_note: str | None = None
    """Why the accepted work last had to wait."""
    sent_back: str | None = None
    """Why the accepted work needs another round before it can land."""
    landed_commit: str | None = None
    handled_feedback: set[str] = Field(default_factory=set)
    bot_rounds: int = 0
    """Those in a row whose feedback came from review bots alone."""
    _records: Path | None = PrivateAttr(default=None)

    @property
    def heard(self) -> set[str]:
        return self.ticket.heard

    @property
    def unanswered(self) -> OpenQuestion | None:
        return self.question if self.question and self.heard <= self.question.heard else None

    @property
    def was_delivered(self) -> bool:
        return bool(self.delivered_commit or self.pull_url)

    @property
    def delivery(self) -> Delivery:
        """The way in which the work was last delivered. Earlier releases did not record it."""
        if self.pull_url:  # No other way may go round an open review.
            return Delivery.PULL_REQUEST
        return self.delivered_by or (Delivery.PUSH if self.shared_commit else Delivery.NONE)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        ledger = super().load(folder)
        return ledger.kept_in(folder) if ledger else None

    def kept_in(self, records: Path) -> Self:
        """Have every later transition saved in `records`. Until then the ledger is a draft."""
        self._records = records
        return self

    # The phases

    def begin_round(self, base: str, checks: list[Command]) -> None:
        """Record that work goes on. Without `checks`, those of the last round still hold."""
        self._change(
            phase=Phase.WORKING,
            base=base,
            checks=checks or self.checks,
            began_at=self.began_at or datetime.now(UTC),
            landing_note=None,
            **({} if self.pull_url else {"pull_fate": None, "landed_commit": None}),
        )

    def ask(self, text: str, *, is_cap: bool) -> None:
        """Record a question before it is posted. Only a later remark answers it."""
        self._change(question=OpenQuestion(text=text, heard=self.heard, is_cap=is_cap))

    def take_answer(self) -> None:
        """Close the question. Its answer renews the tries, and after a cap the budget too."""
        was_cap = self.question is not None and self.question.is_cap
        self._change(question=None, failures={}, spent=Spending() if was_cap else self.spent)

    def wait(self) -> None:
        self._change(phase=Phase.WAITING)

    def stop(self) -> None:
        self._change(phase=Phase.STOPPED)

    def finish(self) -> None:
        self._change(phase=Phase.DONE)

    def hear(self, ticket: WorkTicket) -> None:
        """Record the ticket as it was last read."""
        self._change(ticket=ticket)

    def recover(self, ticket: WorkTicket, base: str, pull_url: str | None) -> None:
        """Record that the adopted branch was delivered, by a machine whose ledger is lost."""
        self._change(
            ticket=ticket,
            base=base,
            phase=Phase.DONE,
            delivered_commit=self.shared_commit,
            pull_url=pull_url,
        )

    # Spending and tries

    def charge(self, amount: Spending) -> None:
        self.spent.add(amount)
        self.total.add(amount)
        self._change()

    def count_failure(self, step: str) -> int:
        """Use up one of a step's tries, and return how many are used."""
        self._change(failures=self.failures | {step: self.failures.get(step, 0) + 1})
        return self.failures[step]

    def renew_tries(self, *, but_for: Callable[[str], bool] = lambda step: False) -> None:
        self._change(failures={step: n for step, n in self.failures.items() if but_for(step)})

    # The worktree and its branch

    def lose_worktree(self) -> None:
        self._change(is_initialised=False)

    def initialise(self) -> None:
        """Record that `init` has run on the worktree as it is now."""
        self._change(is_initialised=True, has_stale_init=False)

    def start_from(self, commit: str) -> None:
        self._change(start_commit=commit)

    def build_on(self, stack: list[str]) -> None:
        self._change(stack=stack)

    def rest_on(self, foundations: list[Foundation]) -> None:
        self._change(foundations=foundations)

    def move_onto(self, base: str | None, stack: list[str], start_commit: str | None) -> None:
        """Record that the branch has another base, or that branches have left its stack."""
        self._change(base=base, stack=stack, start_commit=start_commit)

    def rename_branch(self, branch: str) -> None:
        self._change(branch=branch)

    def adopt(
        self, branch: str, tip: str, start_commit: str, stack: list[str], pull_url: str | None
    ) -> None:
        """Go on from a branch that was pushed from elsewhere."""
        self._change(
            branch=branch,
            shared_commit=tip,
            start_commit=start_commit,
            stack=stack or self.stack,
            pull_url=pull_url or self.pull_url,
        )

    def give_way(self) -> None:
        """Record that the worktree was reset to what another machine has pushed."""
        self._change(merge=None, has_stale_init=True)

    def share(self, commit: str | None, *, start_commit: str | None = None) -> None:
        """Record what the branch has in common with the remote's, and any new start."""
        self._change(shared_commit=commit, start_commit=start_commit or self.start_commit)

    def forget_branch(self) -> None:
        """Have any further round start from the base as it then is."""
        self._change(
            start_commit=None,
            shared_commit=None,
            delivered_commit=None,
            validated=None,
            ruling=None,
            pull_text=None,
            merge=None,
            stack=[],
            foundations=[],
        )

    # A merge of the base

    def open_merge(self, merge: OpenMerge) -> None:
        self._change(merge=merge)

    def drop_merge(self) -> None:
        self._change(merge=None)

    def finish_merge(self, merge: OpenMerge, step: str) -> None:
        """Record that the branch starts from the merged commit, and renew the tries of `step`."""
        failures = {name: n for name, n in self.failures.items() if name != step}
        self._change(start_commit=merge.theirs, merge=None, has_stale_init=True, failures=failures)

    # Checks and verdicts

    def record_checks(self, passed: str | None) -> None:
        self._change(checked=passed)

    def approve(self, ruling: Ruling, account: Account, pull_text: PullRequestText | None) -> None:
        self._change(ruling=ruling, account=account, pull_text=pull_text)

    def reject(self, ruling: Ruling) -> None:
        self._change(ruling=ruling)

    def carry_ruling(self, judged_tree: str, merged_tree: str) -> None:
        """Have a verdict on `judged_tree` hold after a merge that left the patch as it was."""
        if self.ruling and self.ruling.tree == judged_tree:
            self._change(ruling=self.ruling.model_copy(update={"tree": merged_tree}))

    def pass_validation(self, state: str) -> None:
        self._change(validated=state)

    def deliver(self, commit: str, way: Delivery) -> None:
        self._change(delivered_commit=commit, delivered_by=way, sent_back=None)

    def keep_receipt(self, receipt: str) -> None:
        self._change(receipt=receipt)

    # The pull request

    def describe_pull(self, text: PullRequestText) -> None:
        self._change(pull_text=text)

    def link_pull(self, url: str) -> None:
        self._change(pull_url=url)

    def record_pull_fate(self, fate: PullFate | None) -> None:
        """Record how the pull request ended, or with None that it is open."""
        self._change(pull_fate=fate)

    def close_as_merged(self) -> None:
        self._change(pull_fate="merged", phase=Phase.DONE, question=None, landing_note=None)

    def wait_on_closed_pull(self, ticket: WorkTicket, question: str) -> None:
        """Record that the person was asked about a pull request that was closed unmerged."""
        asked = OpenQuestion(text=question, heard=ticket.heard, is_cap=False)
        self._change(ticket=ticket, question=asked, phase=Phase.WAITING, pull_fate="closed")

    def handle_feedback(self, fingerprints: set[str]) -> None:
        self._change(handled_feedback=self.handled_feedback | fingerprints)

    def count_feedback_round(self, *, by_bots_alone: bool) -> None:
        self._change(bot_rounds=self.bot_rounds + 1 if by_bots_alone else 0)

    # Landing

    def prepare_landing(self, merged: str) -> None:
        self._change(landing_merge=merged)

    def wait_to_land(self, reason: str) -> None:
        self._change(landing_note=reason)

    def send_back(self, reason: str, local_base: str | None) -> None:
        """Record that a round is due, which merges `local_base` in beside the remote's base."""
        name = f"your `{self.base}`"
        kept = [each for each in self.foundations if each.name != name]
        new = [Foundation(name=name, commit=local_base)] if local_base else []
        self._change(sent_back=reason, landing_note=None, foundations=[*kept, *new])

    def land(self, commit: str | None) -> None:
        """Record which commit was merged."""
        self._change(landed_commit=commit or self.landed_commit, sent_back=None)

    def _change(self, **fields: object) -> None:
        """Set the fields, and save them in one write."""
        vars(self).update(fields)
        if self._records:
            self.save(self._records)
            keep_records(self._records)
