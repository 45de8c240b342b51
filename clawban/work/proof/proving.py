"""Puts the proof of a ticket's newest commit together."""

import shlex

from clawban.core.marks import derive_key
from clawban.work import history
from clawban.work.git.trees import Tree
from clawban.work.job import Job
from clawban.work.proof.change import Change
from clawban.work.proof.mixtures import try_mixtures
from clawban.work.proof.result import Proof
from clawban.work.proof.runs import INIT, failures_on
from clawban.work.proof.weakening import name_weakenings
from clawban.work.text import as_code


def prove(job: Job) -> Proof:
    """Return the proof of HEAD. It is made once, and kept beside the ledger."""
    commit, patterns = job.worktree.head(), job.run.workspace.settings.tests
    start = job.ledger.start_commit or commit
    inputs = derive_key(job.checks_on(commit), start, *patterns)
    if (kept := Proof.load(job.records)) and kept.inputs == inputs:
        return kept
    git = job.run.workspace.repository.git
    change = Change(
        Tree(git, start), Tree(git, commit), job.checks, patterns, job.run.workspace.package
    )
    failed = failures_on(job, commit)
    statements = [] if failed else try_mixtures(job, change)
    listing = job.worktree.base().compare("--numstat", start, commit)
    counts = [line.replace("-", "0").split("\t") for line in listing.split("\n") if line]
    proof = Proof(
        commit=commit,
        checks=[c for c in map(shlex.join, job.checks) if failed.keys().isdisjoint({c, INIT})],
        files=len(counts),
        added=sum(int(count[0]) for count in counts),
        removed=sum(int(count[1]) for count in counts),
        confirmations=[each.text for each in statements if each.is_in_favour],
        findings=[
            *(f"{as_code(name)} fails." for name in failed),
            *(each.text for each in statements if not each.is_in_favour),
            *name_weakenings(change, _hook_folders(job), _config_folders(job)),
        ],
        inputs=inputs,
    )
    if not failed:
        proof.save(job.records)
    history.record(job.records, "the proof", "\n".join(proof.lines()))
    return proof


def _hook_folders(job: Job) -> list[str]:
    return [f"/{folder}/" for folder in job.worktree.hooks.folders() if not folder.is_absolute()]


def _config_folders(job: Job) -> list[str]:
    """Return the repository's `config/`, and that of a project in one of its folders."""
    return job.run.workspace.package.patterns(["/config/"])
