"""`work clean`: removes the worktrees that are merged and have no changes."""

from clawban.core.errors import ClawbanError
from clawban.work.ledger import Ledger
from clawban.work.sandbox.home import Home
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
                    folder = workspace.worktree_path(key)
                    workspace.repository.remove_worktree(folder, ledger.branch)
                    Home(folder).remove()
                    ledger.forget_branch()
                    removed.append(key)
        except ClawbanError as error:
            kept[key] = error.message.removesuffix(".")
    return removed, kept


def _reason_to_keep(workspace: Workspace, ledger: Ledger) -> str | None:
    """Return why a ticket's worktree must stay, or None if it is merged and has no changes."""
    worktree, repository = workspace.worktree(ledger), workspace.repository
    if not worktree.is_on_its_branch():
        return f"it has left the branch {ledger.branch}"
    if worktree.uncommitted_files():
        return "it has changes that are not committed"
    head = worktree.head()
    if head != ledger.start_commit and repository.git.is_ancestor(
        head, repository.fetch_base(ledger.base).commit
    ):
        return None
    # A squash or a rebase leaves no trace in git.
    pull = workspace.forge_of(ledger).find(ledger.branch)
    return (
        None if pull and (pull.state, pull.head_commit) == ("MERGED", head) else "it is not merged"
    )
