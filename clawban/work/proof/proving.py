"""Puts the proof of a ticket's newest commit together."""

import shlex

from clawban.work.job import Job
from clawban.work.proof.result import Proof


def prove(job: Job) -> Proof:
    """Return the proof of HEAD, on which the checks have passed."""
    commit = job.worktree.head()
    listing = job.worktree.git.run("diff", "--numstat", job.ledger.start_commit or commit, commit)
    counts = [line.replace("-", "0").split("\t") for line in listing.splitlines()]
    return Proof(
        commit=commit,
        checks=list(map(shlex.join, job.checks)),
        files=len(counts),
        added=sum(int(count[0]) for count in counts),
        removed=sum(int(count[1]) for count in counts),
    )
