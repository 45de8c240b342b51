"""Runs the checks on a commit in the clean checkout, and on no commit twice."""

import shlex

from clawban.work.failure import Failure
from clawban.work.git.trees import Tree
from clawban.work.job import Job
from clawban.work.proof.checkout import CleanCheckout

INIT = "init"
"""Stands among the names of the failed checks if `init` failed, and so no check was run."""


def failures_on(job: Job, commit: str, announcement: str = "") -> dict[str, Failure]:
    """Return the checks that fail on `commit`, by their command lines."""
    if job.has_passed_checks(commit):
        return {}
    key, checkout = job.checks_on(commit), CleanCheckout(job.run.workspace)
    if (known := _known(job, key)) is not None:
        return known
    with checkout.turn():
        if (known := _known(job, key)) is not None:  # Another job may have had the same base.
            return known
        if announcement:
            job.say(announcement)
        failed = _run(job, checkout, commit)
        is_for_all = not failed or commit == job.ledger.start_commit
        (job.run if is_for_all else job).check_results[key] = failed
    return failed


def _known(job: Job, key: str) -> dict[str, Failure] | None:
    return job.run.check_results.get(key, job.check_results.get(key))


def _run(job: Job, checkout: CleanCheckout, commit: str) -> dict[str, Failure]:
    base = job.worktree.base()
    tree = Tree(base.git, commit).with_attributes_of(base)
    if failure := checkout.prepare(tree, job.run_init, job.run_checkout_hook):
        return {INIT: failure}
    results = {shlex.join(check): job.run_check(check, checkout.path) for check in job.checks}
    return {name: failure for name, failure in results.items() if failure}
