"""Writes the receipt of finished work: what Clawban measured, what the agents say, and where it is.

What was measured comes first, and the agents' words are quoted and limited, so that they can
neither pose as a measurement nor push one out of sight.
"""

from collections.abc import Callable, Sequence

from clawban.work.job import Job
from clawban.work.privacy import Public
from clawban.work.proof import prove
from clawban.work.quoting import as_text, copyable, paragraphs_of, quoted
from clawban.work.results import Account
from clawban.work.state import DeveloperReports, Plan, bulleted

_LONGEST_SUMMARY = 700
_LONGEST_DESCRIPTION = 8_000
_LONGEST_LINE = 400
_MOST_CAVEATS = 12
_SHORT_HASH = 12


def write(job: Job, where: Public) -> Public:
    """Return the receipt of the branch's newest commit, whose place `where` tells."""
    opening = "Tick to merge it in the todo file, or" if job.run.lands else "To land it,"
    ending = [where, _how_to_see(job), f"{opening} run `clawban work land {job.key}`."]
    return compose(_measured(job), _account(job), ending, job.run.masked)


def for_pull_request(job: Job, description: str) -> Public:
    """Return the receipt with the agent's longer description in the place of its summary."""
    account = _account(job)
    account = account.model_copy(update={"summary": description.strip() or account.summary})
    return compose(
        _measured(job), account, [_how_to_see(job)], job.run.masked, room=_LONGEST_DESCRIPTION
    )


def compose(
    measured: Sequence[str],
    account: Account,
    ending: Sequence[str],
    masked: Callable[[str], str] = str,
    *,
    room: int = _LONGEST_SUMMARY,
) -> Public:
    """Lay a receipt out. `room` is for the summary, and `ending` is Clawban's own paragraphs."""

    def cut(text: str, length: int = _LONGEST_LINE) -> str:
        text = masked(text).strip()  # Neither a part of a secret nor an escaped one would be found.
        return text if len(text) <= length else f"{text[:length].rstrip()} … (cut)"

    caveats = [each for each in account.caveats if each.strip()]
    said = [as_text(f"Caveat: {cut(each)}") for each in caveats[:_MOST_CAVEATS]]
    if more := len(caveats[_MOST_CAVEATS:]):
        said.append(f"Caveats that are cut: {more}")
    said += paragraphs_of(cut(account.summary, room))
    if account.try_it.strip():
        said.append(as_text(f"To try it: {copyable(cut(account.try_it))}"))
    facts = "\n".join(f"- {as_text(masked(line))}" for line in measured)
    words = ["**The agent says**", quoted(said)] if said else []
    return Public("\n\n".join(["**Measured by Clawban**", facts, *words, *ending]))


def _measured(job: Job) -> list[str]:
    """Return the proof's lines with its findings first, and what the work has cost."""
    proof = prove(job)
    others = (line for line in proof.lines() if line not in proof.findings)
    findings = (f"Note: {finding}" for finding in proof.findings)
    return [*findings, *others, f"{job.ledger.total.describe()}."]


def _account(job: Job) -> Account:
    """Return what the agents say. Of work that an earlier release did, that is the tasks."""
    plan = Plan.load(job.state)
    account = job.ledger.account or Account(summary=bulleted(plan.completed_tasks) if plan else "")
    # No judge follows a round that changed nothing, so the account lacks that round's caveats.
    caveats = dict.fromkeys([*DeveloperReports.of(job.state).caveats(), *account.caveats])
    return account.model_copy(update={"caveats": list(caveats)})


def _how_to_see(job: Job) -> str:
    """Name the commit in full, as `acceptance.receipt_in` reads it."""
    commit = job.worktree.head()
    span = f"{(job.ledger.start_commit or commit)[:_SHORT_HASH]} {commit[:_SHORT_HASH]}"
    return f"The branch is at `{commit}`. To see it, run `git diff {span}`."
