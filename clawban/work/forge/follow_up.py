"""How a published pull request stands, and what in it is cause for another round."""

from enum import StrEnum
from typing import NamedTuple

from clawban.core.marks import derive_key
from clawban.forges.port import (
    HOW_TO_START_CI,
    Check,
    CheckState,
    Feedback,
    PullRequest,
    PullStatus,
)
from clawban.work.forge import branch_comments, merges
from clawban.work.job import Run
from clawban.work.ledger import Ledger
from clawban.work.text import backticks

MOST_BOT_ROUNDS = 3
"""Until a person reviews. A bot may answer every push, or edit its comment without end."""
LOST_ITS_BASE = "GitHub closed its pull request when the branch below it was deleted"


class Standing(StrEnum):
    """What a published pull request waits for, or how it ended."""

    MERGED = "merged"
    CLOSED = "closed"
    NEEDS_ROUND = "needs a round"
    PENDING = "pending"
    AWAITS_PERSON = "awaits a person"


class Look(NamedTuple):
    """How a pull request was found to stand."""

    standing: Standing
    url: str
    reason: str = ""
    """Why it needs a round, or else what is still wrong, if anything is. Fit to be published."""
    base: str | None = None
    """The branch that it targets, or was merged into."""


class Causes(NamedTuple):
    """What calls for a round."""

    feedback: list[Feedback]
    checks: list[Check]
    conflict: str | None
    """A fingerprint of its two sides."""

    def describe(self, base: str) -> str:
        words = [f"{named(check)} failed" for check in self.checks]
        words += [f"it conflicts with `{base}`"] if self.conflict else []
        words += ["there is feedback"] if self.feedback else []
        return ", and ".join(words)


def look(run: Run, ledger: Ledger) -> Look:
    """Read how delivered work stands. This calls no agent, and writes nothing."""
    if ledger.pull_url is None:
        return _look_at_branch(run, ledger)
    if (status := read(run, ledger)) is None:
        return Look(Standing.AWAITS_PERSON, ledger.pull_url or "", "its pull request was not found")
    standing, reason = _standing(status, ledger)
    return Look(standing, status.pull.url, reason, status.pull.base)


def has_ended(pull: PullRequest) -> bool:
    """Tell whether it was merged or given up. One that only lost its blocker's branch was not."""
    is_to_replace = pull.lost_its_base and branch_comments.is_ticket_branch(pull.base)
    return pull.state != "OPEN" and not is_to_replace


def _look_at_branch(run: Run, ledger: Ledger) -> Look:
    if merges.is_merged(run.workspace, ledger):
        return Look(Standing.MERGED, "")
    if merges.has_conflict(run.workspace, ledger):
        return Look(Standing.NEEDS_ROUND, "", f"it conflicts with `{ledger.base}`")
    return Look(Standing.AWAITS_PERSON, "")


def read(run: Run, ledger: Ledger) -> PullStatus | None:
    status = run.workspace.pull_status(run.forge, ledger)
    for line in status.left_out if status else ():
        run.warn(
            f"Left out, since its author has no write access and is not in `review_bots`: {line}"
        )
    if status and status.lacks_ci and not status.is_pending:
        run.warn(f"CI has not run on {status.pull.url}. {HOW_TO_START_CI}")
    for item in unhandled(status, ledger) if status and status.pull.state == "OPEN" else ():
        if item.is_approval:
            run.warn(
                f"An approval starts no round: {item.url}. If it asks for a change, run "
                f"`clawban work review {ledger.ticket.key}`."
            )
    return status


def new_causes(status: PullStatus, ledger: Ledger) -> Causes:
    """Those that have had no round yet."""
    handled, head = ledger.handled_feedback, status.pull.head_commit
    conflict = derive_key("conflict", head, status.base_commit or "")
    feedback = [item for item in unhandled(status, ledger) if not item.is_approval]
    have_had_their_say = ledger.bot_rounds >= MOST_BOT_ROUNDS and all(i.by_bot for i in feedback)
    return Causes(
        [] if have_had_their_say else feedback,
        [check for check in failed(status) if as_feedback(check, head).fingerprint not in handled],
        conflict if status.has_conflict and conflict not in handled else None,
    )


def unhandled(status: PullStatus, ledger: Ledger) -> list[Feedback]:
    handled = ledger.handled_feedback
    return [i for i in status.feedback if not (i.is_answered or i.fingerprint in handled)]


def failed(status: PullStatus) -> list[Check]:
    """One of each name, as a workflow may run both for the push and for the pull request."""
    return list({check.name: check for check in status.checks_that(CheckState.FAILED)}.values())


def as_feedback(check: Check, commit: str) -> Feedback:
    """As yet without its log. Running the check again on that commit makes no new cause."""
    text = f"On the pull request, {named(check)} failed for commit {commit[:12]}."
    return Feedback(id=check.name, kind="check", text=text, url=check.url, version=commit)


def named(check: Check) -> str:
    ticks = backticks(check.name, least=1)
    padding = " " * ("`" in check.name)
    return f"the check {ticks}{padding}{check.name}{padding}{ticks}"


def _standing(status: PullStatus, ledger: Ledger) -> tuple[Standing, str]:
    pull = status.pull
    if has_ended(pull):
        return Standing(pull.state.lower()), ""
    if pull.lost_its_base:
        return Standing.NEEDS_ROUND, LOST_ITS_BASE
    if reason := new_causes(status, ledger).describe(pull.base):
        return Standing.NEEDS_ROUND, reason
    conflict = status.base_commit if status.has_conflict else None
    unmended = Causes([], failed(status), conflict).describe(pull.base)
    # For a moment after a push, GitHub still tells of the commit that the round has mended.
    if status.is_pending or (unmended and pull.head_commit != ledger.shared_commit):
        return Standing.PENDING, "its checks have not finished"
    held = [f"{named(check)} needs a person" for check in status.checks_that(CheckState.HELD)]
    held += ["CI has not run"] if status.lacks_ci else []
    return Standing.AWAITS_PERSON, unmended or ", and ".join(held)
