"""Tells whether a failure in the middle of a ticket is the fault of the machine."""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from clawban.core.errors import ClawbanError, Code, TransientError
from clawban.work.failure import Failure
from clawban.work.faults import SetupError, full_disk, lacks_a_program
from clawban.work.git.command import Git
from clawban.work.job import CapError, Job
from clawban.work.proof.runs import INIT, failures_on
from clawban.work.sandbox import Place

SIGNING_SECONDS = 30.0
"""Enough to touch a hardware key. A prompt that nobody answers holds the run up no longer."""

_UNLOCK = (
    "Unlock the key for as long as the run lasts, as with `ssh-add` or gpg-agent's "
    "`default-cache-ttl` and `max-cache-ttl`, then run the command again."
)


@contextmanager
def unless_the_machine_fails(job: Job) -> Iterator[None]:
    """Raise a `SetupError` in place of the block's failure, if the machine has a fault now."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise full_disk(error.filename or job.folder) from error
        raise
    except CapError:
        job.require_room()
        raise
    except ClawbanError as error:
        if not error.is_outage:
            job.require_room()
        if not error.is_outage and error.code is Code.WORK_STOPPED:  # A merge is signed too.
            require_signing(job.run.workspace.repository.git, job.ledger.start_commit)
        raise


def require_signing(git: Git, commit: str | None) -> None:
    """If commits are signed, sign a copy of `commit`, on no branch."""
    signs = git.attempt("config", "--type=bool", "commit.gpgSign").stdout.strip() == "true"
    if not (signs and commit):
        return
    trial = ("commit-tree", "--gpg-sign", "-m", "Try the key", f"{commit}^{{tree}}")
    try:
        result = replace(git, timeout_seconds=SIGNING_SECONDS).attempt(*trial)
    except TransientError:
        summary = f"Git cannot sign a commit: no answer came in {SIGNING_SECONDS:g} seconds."
        raise SetupError(Failure(summary), _UNLOCK) from None
    if not result.ok:
        raise SetupError(Failure("Git cannot sign a commit.", result.report), _UNLOCK)


def require_runnable_checks(job: Job, base: str) -> None:
    """Raise if `init` fails on the commit `base`, or a check cannot run there.

    A check that runs and fails is no such fault, since a ticket may be meant to mend it.
    """
    for name, failure in _unrunnable(failures_on(job, base, "trying the checks on the base")):
        if name == INIT:
            summary = f"The init command fails in a clean checkout of the base. {failure}"
            advice = job.run.sandbox_advice(Place.INIT)
            raise SetupError(failure.reworded(summary), f"Mend that, or `work.init`. {advice}")
        remedy = (
            "Install what it lacks, or have `work.init` do that. If a ticket is meant to mend "
            f"this, run it with another --check. {job.run.sandbox_advice(Place.CHECKS)}"
        )
        summary = f"A check cannot run on the base. {failure}"
        raise SetupError(failure.reworded(summary), remedy, Code.CLI_MISSING)


def compare_with_base(job: Job, failed: Mapping[str, Failure]) -> None:
    """If checks could not run on the ticket's branch, raise unless they still can on its base."""
    if (base := job.ledger.start_commit) and _unrunnable(failed):
        job.run.check_results.pop(job.checks_on(base), None)
        require_runnable_checks(job, base)


def _unrunnable(failed: Mapping[str, Failure]) -> list[tuple[str, Failure]]:
    return [
        (name, failure)
        for name, failure in failed.items()
        if name == INIT or lacks_a_program(failure.exit_code, failure.output)
    ]
