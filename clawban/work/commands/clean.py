"""`work clean`: removes the worktrees that are merged and have no changes."""

from clawban.core.errors import ClawbanError
from clawban.work.forge import merges
from clawban.work.ignored_files import IgnoredFiles
from clawban.work.ledger import Ledger
from clawban.work.proof.checkout import CleanCheckout
from clawban.work.sandbox.home import Home
from clawban.work.text import abridged
from clawban.work.workspace import Workspace


def clean_worktrees(workspace: Workspace) -> tuple[list[str], dict[str, str]]:
    """Remove the merged worktrees. Return their keys, and by key why each of the others stays."""
    removed = []
    kept = {
        key: error.message.removesuffix(".") for key, error in workspace.damaged_ledgers().items()
    }
    for listed in workspace.ledgers():
        key = listed.ticket.key
        if not workspace.worktree_path(key).exists():
            continue
        try:
            with workspace.claim(key):
                ledger = workspace.ledger(key) or listed  # A run may have changed it meanwhile.
                if reason := _reason_to_keep(workspace, ledger):
                    kept[key] = reason
                else:
                    ledger.land(workspace.worktree(ledger).head())
                    folder = workspace.worktree_path(key)
                    workspace.repository.remove_worktree(folder, ledger.branch)
                    Home(folder).remove()
                    ledger.forget_branch()
                    removed.append(key)
        except ClawbanError as error:
            kept[key] = error.message.removesuffix(".")
    if workspace.ledgers():
        CleanCheckout(workspace).remove()
    return removed, kept


def _reason_to_keep(workspace: Workspace, ledger: Ledger) -> str | None:
    """Return why a ticket's worktree must stay, or None if it is merged and has no changes."""
    worktree = workspace.worktree(ledger)
    if not (worktree.is_on_its_branch() and (head := worktree.shared_branch.newest_commit())):
        return f"it has left the branch {ledger.branch}"
    if worktree.uncommitted_files():
        return "it has changes that are not committed"
    if not _is_merged(workspace, ledger, head):
        return "it is not merged"
    if left := IgnoredFiles(worktree.path).persons():
        return f"it has ignored files that may be yours: {abridged(', '.join(left))}"
    return None


def _is_merged(workspace: Workspace, ledger: Ledger, head: str) -> bool:
    if head != ledger.start_commit and merges.base_has(workspace, ledger, head):
        return True
    # A squash that was edited, or whose lines have changed since, leaves no trace in git.
    pull = workspace.forge_of(ledger).find(ledger.branch)
    return head == ledger.landed_commit or (
        pull is not None
        and pull.state == "MERGED"
        and workspace.repository.git.is_ancestor(head, pull.head_commit)
    )
