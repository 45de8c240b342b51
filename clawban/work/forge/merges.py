"""Tells whether delivered work is merged or in conflict, with any remote or none."""

from clawban.work.git.combining import merged_tree, own_commits
from clawban.work.git.landing import has_landed
from clawban.work.git.repository import Base
from clawban.work.ledger import Ledger, Phase
from clawban.work.workspace import Workspace


def delivered_commit(workspace: Workspace, ledger: Ledger) -> str | None:
    """Return the newest commit that was handed over for review. 0.1.0 did not record it."""
    if ledger.delivered_commit or ledger.phase is not Phase.DONE:
        return ledger.delivered_commit
    return ledger.shared_commit or workspace.repository.local_tip(ledger.branch)


def is_merged(workspace: Workspace, ledger: Ledger) -> bool:
    """Tell whether the delivered work was merged, by Clawban or by hand, even as a squash."""
    if ledger.pull_fate == "merged" or ledger.landed_commit:
        return True
    if ledger.pull_url:
        pull = workspace.forge_of(ledger).find(ledger.branch)
        return pull is not None and pull.state == "MERGED"
    if commit := delivered_commit(workspace, ledger):
        return base_has(workspace, ledger, commit)
    # An earlier release's `work clean` left only this of merged work.
    return ledger.phase is Phase.DONE and ledger.start_commit is None


def base_has(workspace: Workspace, ledger: Ledger, commit: str) -> bool:
    """Tell whether the base has a commit's changes, where this work lands or where it began."""
    repository = workspace.repository
    if ledger.base is None or not repository.git.commit_of(commit):
        return False
    target = workspace.forge_of(ledger).base_tip(ledger.base)
    if target and has_landed(repository.git, commit, target):
        return True
    origin = repository.fetch(ledger.base) if repository.has_remote else None
    return origin not in (None, target) and has_landed(repository.git, commit, str(origin))


def has_conflict(workspace: Workspace, ledger: Ledger) -> bool:
    """Tell whether unmerged work conflicts with the base, once all that it builds on is there."""
    git, commit = workspace.repository.git, delivered_commit(workspace, ledger)
    if commit is None or ledger.stack:
        return False
    base = workspace.repository.fetch_base(ledger.base)
    if not all(has_landed(git, each.commit, base.commit) for each in ledger.foundations):
        return False
    return merged_tree(git, base.commit, commit, forks(workspace, ledger, base)) is None


def forks(workspace: Workspace, ledger: Ledger, *bases: Base) -> list[str]:
    """Return where the work's own changes start, if no base has the history up to there.

    That is so after a blocker was squashed, or the base was rewritten.
    """
    git, start = workspace.repository.git, ledger.start_commit
    return [start] if start and own_commits(git, start, *(each.commit for each in bases)) else []
