"""`work status` and `work clean`."""

from clawban.app.views import Json
from clawban.core.errors import ClawbanError
from clawban.work.ledger import Ledger, Phase
from clawban.work.state import FOLDER, Plan
from clawban.work.workshop import Workshop


def status(workshop: Workshop, ledger: Ledger) -> Json:
    key = ledger.ticket.key
    folder = workshop.worktree_path(key)
    plan = Plan.load(folder / FOLDER)
    done, pending = (len(plan.completed_tasks), len(plan.pending_tasks)) if plan else (0, 0)
    is_interrupted = ledger.phase is Phase.WORKING and not workshop.is_running(key)
    return {
        "key": key,
        "summary": ledger.ticket.summary,
        "phase": "interrupted" if is_interrupted else ledger.phase.value,
        "tasks_done": done,
        "tasks": done + pending,
        "question": ledger.question.text if ledger.question else None,
        "branch": ledger.branch,
        "worktree": str(folder) if folder.exists() else None,
        "pull_request": ledger.pull_url,
        "transcripts": str(workshop.records(key) / "transcripts"),
        "spent": ledger.total.model_dump(),
    }


def clean(workshop: Workshop) -> tuple[list[str], dict[str, str]]:
    """The keys whose worktrees were removed, and for the others why they stay."""
    removed, kept = [], {}
    for listed in workshop.ledgers():
        key = listed.ticket.key
        if not workshop.worktree_path(key).exists():
            continue
        try:
            with workshop.claim(key):
                ledger = workshop.ledger(key) or listed  # A run may have changed it meanwhile.
                if reason := _reason_to_keep(workshop, ledger):
                    kept[key] = reason
                else:
                    workshop.repository.remove_worktree(workshop.worktree_path(key), ledger.branch)
                    ledger.forget_branch()
                    ledger.save(workshop.records(key))
                    removed.append(key)
        except ClawbanError as error:
            kept[key] = error.message.removesuffix(".")
    return removed, kept


def _reason_to_keep(workshop: Workshop, ledger: Ledger) -> str | None:
    worktree, repository = workshop.worktree(ledger), workshop.repository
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
    pull = workshop.pull_requests.find(ledger.branch) if ledger.pull_url else None
    return (
        None if pull and (pull.state, pull.head_commit) == ("MERGED", head) else "it is not merged"
    )
