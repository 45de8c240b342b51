"""Warns of what the person has in their checkout, and the agent will not find in its worktree."""

import os
import re
from pathlib import Path

from clawban.work.job import Job
from clawban.work.text import abridged

_FILE_NAME = re.compile(r"[\w./-]+\.\w+")


def warn_of_unshared_files(job: Job) -> None:
    base = job.ledger.base
    unpushed = _files_of_unpushed_commits(job)
    if unpushed:
        job.run.warn(
            f"Your `{base}` has commits that are not pushed, so agents will not see your changes "
            f"to {abridged(', '.join(unpushed))}. If they matter, stop this run and push them."
        )
    if named := [name for name in _named_and_missing(job) if name not in unpushed]:
        job.run.warn(
            f"{job.key} names {abridged(', '.join(named))}, which you have and the base `{base}` "
            "lacks, so its agent will not see that."
        )


def _files_of_unpushed_commits(job: Job) -> list[str]:
    """Return the files that differ because of the person's own commits on the base's branch."""
    repository, head = job.run.workspace.repository, job.worktree.head()
    tip = repository.local_tip(job.ledger.base or "")
    if not (repository.has_remote and tip) or tip == head:
        return []
    own = (tip, "--not", head, f"--remotes={repository.remote}", "--branches=clawban/*")
    listing = ("--no-show-signature", "--no-merges", "--format=", "--name-only", "-z")
    changed = set(repository.git.run("log", *listing, *own, "--").split("\0"))
    differing = repository.git.run("diff-tree", "-r", "--name-only", "-z", head, tip)
    return [name for name in differing.split("\0")[:-1] if name in changed]


def _named_and_missing(job: Job) -> list[str]:
    """Return the files of the checkout that the ticket names and its worktree lacks."""
    workspace, ticket = job.run.workspace, job.ledger.ticket
    top, found = workspace.repository.folder.resolve(), {}
    for name in _FILE_NAME.findall(f"{ticket.summary}\n{ticket.description}"):
        for folder in (top, workspace.layout.home.resolve()):
            path = Path(os.path.normpath(folder / name))
            if path.is_relative_to(top) and os.path.isfile(path):
                found[path.relative_to(top).as_posix()] = path
    return [
        name
        for name, path in found.items()
        if path not in workspace.todo_files and not os.path.lexists(job.folder / name)
    ]
