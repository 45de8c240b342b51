"""Runs the project's checks, and tells a ticket's own failures from those of its base."""

from pathlib import Path

from clawban.work import history
from clawban.work.failure import Failure
from clawban.work.job import Job
from clawban.work.preflight import recheck
from clawban.work.proof.runs import INIT, failures_on
from clawban.work.sandbox import Place
from clawban.work.state import StateFile

_WHERE = "It ran in a clean checkout of the commit, without the worktree's ignored files."


class BaseFailures(StateFile):
    """Kept beside the ledger."""

    file_name = "base-failures.json"
    reports: dict[str, str]
    """By check. One is dropped once it has passed on the ticket's branch."""
    failed_validation: bool = False


def try_on_base(job: Job) -> None:
    """Run the checks on the base before the work begins, and warn of each that fails."""
    commit = job.worktree.head()
    if commit != job.ledger.start_commit:
        return
    reports = {}
    for name, failure in failures_on(job, commit, "trying the checks on the base").items():
        job.keep_private(failure.output)  # Another ticket's job may have run it.
        reports[name] = failure.with_output()
        history.record(job.records, f"{name} fails on the base already", reports[name])
        warning = f"A check fails on the base `{job.ledger.base}` already:"
        advice = job.run.sandbox_advice(Place.INIT if name == INIT else Place.CHECKS)
        job.run.warn(f"{warning} {failure.for_terminal()}\n{advice}".strip())
    _remember(job, BaseFailures(reports=reports))


def failures_on_base(job: Job) -> str:
    """The output of the checks that failed before the work began, and have not passed since."""
    found = BaseFailures.load(job.records)
    return "\n\n".join(found.reports.values()) if found else ""


def run_all(job: Job) -> list[Failure]:
    """What is wrong with the branch."""
    if not job.checks:
        job.run.warn("No checks are configured, so only the gatekeeper judges. See --check.")
    failed = _run_on(job, job.worktree.head())
    before = BaseFailures.load(job.records)
    inherited = {c: report for c, report in before.reports.items() if c in failed} if before else {}
    _remember(job, BaseFailures(reports=inherited, failed_validation=True))
    base = job.ledger.base
    remarks = (f"`{name}` fails on the base `{base}` too, without this work." for name in inherited)
    own = (Failure(each.summary, f"{each.output}\n{_WHERE}".strip()) for each in failed.values())
    return [*own, *map(Failure, remarks)]


def pass_on(job: Job, commit: str) -> bool:
    """Tell whether `commit` passes the checks, and run them if that is not known."""
    return job.has_passed_checks(commit) or not _run_on(job, commit)


def holding_up(records: Path) -> list[str]:
    """The checks that failed a ticket's last validation, and fail on its base too."""
    found = BaseFailures.load(records)
    return list(found.reports) if found and found.failed_validation else []


def _run_on(job: Job, commit: str) -> dict[str, Failure]:
    """Run every check, record in the ledger whether all passed, and return the failures."""
    failed = failures_on(job, commit)
    recheck.compare_with_base(job, failed)
    job.ledger.record_checks(None if failed else job.checks_on(commit))
    return failed


def _remember(job: Job, found: BaseFailures) -> None:
    if found.reports:
        found.save(job.records)
    else:
        BaseFailures.delete(job.records)
