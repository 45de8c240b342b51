"""Runs the project's checks, and tells a ticket's own failures from those of its base."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clawban.work import history
from clawban.work.failure import Failure
from clawban.work.job import Job
from clawban.work.ledger import Ledger
from clawban.work.sandbox import Place
from clawban.work.sandbox.home import Home
from clawban.work.state import StateFile


class BaseFailures(StateFile):
    """Kept beside the ledger."""

    file_name = "base-failures.json"
    reports: dict[str, str]
    """By check. One is dropped once it has passed on the ticket's branch."""
    failed_validation: bool = False


def try_on_base(job: Job) -> None:
    """A worktree that nobody has worked in yet is the base, with `init` done."""
    commit = job.worktree.head()
    if commit != job.ledger.start_commit or job.worktree.uncommitted_files():
        return
    known, reports = job.run.base_failures, {}
    for check in job.checks:
        name = shlex.join(check)
        if (commit, name) not in known:
            job.say("trying a check on the base")
            with job.read_only():
                known[commit, name] = job.run_check(check)
        if failure := known[commit, name]:
            job.keep_private(failure.output)  # Another ticket's job may have run it.
            reports[name] = failure.with_output()
            history.record(job.records, f"{name} fails on the base already", reports[name])
            warning = f"A check fails on the base `{job.ledger.base}` already:"
            advice = job.run.sandbox_advice(Place.CHECKS)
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
    failed = _run_on_head(job)
    before = BaseFailures.load(job.records)
    inherited = {c: report for c, report in before.reports.items() if c in failed} if before else {}
    _remember(job, BaseFailures(reports=inherited, failed_validation=True))
    base = job.ledger.base
    remarks = (f"`{name}` fails on the base `{base}` too, without this work." for name in inherited)
    return [*failed.values(), *map(Failure, remarks)]


def pass_on(job: Job, commit: str) -> bool:
    """Tell whether `commit` passes the checks, and run them if that is not known."""
    if not job.has_passed_checks(commit):
        if job.worktree.head() == commit and not job.worktree.uncommitted_files():
            _run_on_head(job)
        else:
            _run_apart(job, commit)
    return job.has_passed_checks(commit)


def holding_up(records: Path) -> list[str]:
    """The checks that failed a ticket's last validation, and fail on its base too."""
    found = BaseFailures.load(records)
    return list(found.reports) if found and found.failed_validation else []


def _run_on_head(job: Job) -> dict[str, Failure]:
    """Run every check, and return the failures by check."""
    with job.read_only():
        failed = {shlex.join(c): failure for c in job.checks if (failure := job.run_check(c))}
    _note_result(job, job.worktree.head(), has_passed=not failed)
    return failed


def _run_apart(job: Job, commit: str) -> None:
    """Run `init` and the checks in a checkout of their own, as the worktree holds later work."""
    with _checkout_of(job, commit) as folder:
        has_failed = job.run_init(folder) or any(job.run_check(c, folder) for c in job.checks)
    _note_result(job, commit, has_passed=not has_failed)


@contextmanager
def _checkout_of(job: Job, commit: str) -> Iterator[Path]:
    """Make a second worktree beside the ticket's, and remove it after the block."""
    workspace, name = job.run.workspace, f"{job.key}+checks"
    ticket = job.ledger.ticket.model_copy(update={"key": name})
    worktree = workspace.worktree(Ledger(ticket=ticket, branch=f"clawban/{name}"))

    def remove() -> None:
        shutil.rmtree(worktree.path, ignore_errors=True)
        Home(worktree.path).remove()
        workspace.repository.remove_worktree(worktree.path, worktree.branch)

    remove()  # A run that was killed leaves it behind.
    try:
        worktree.ensure(commit)
        yield worktree.path
    finally:
        remove()


def _note_result(job: Job, commit: str, *, has_passed: bool) -> None:
    job.ledger.record_checks(job.checks_on(commit) if has_passed else None)


def _remember(job: Job, found: BaseFailures) -> None:
    if found.reports:
        found.save(job.records)
    else:
        BaseFailures.delete(job.records)
