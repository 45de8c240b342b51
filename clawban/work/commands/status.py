"""`work status`: where a piece of work stands."""

from contextlib import suppress

from clawban.app.views import Json
from clawban.core.errors import ClawbanError
from clawban.work.ledger import Ledger, Phase
from clawban.work.state import FOLDER, Plan
from clawban.work.workspace import Workspace


def status_of(workspace: Workspace, ledger: Ledger) -> Json:
    """Return one entry of `work status`: the work's phase, tasks, branch and spending."""
    key = ledger.ticket.key
    folder = workspace.worktree_path(key)
    plan = None
    with suppress(ClawbanError):  # The ticket's own run tells of a damaged plan.
        plan = Plan.load(folder / FOLDER)
    done, pending = (len(plan.completed_tasks), len(plan.pending_tasks)) if plan else (0, 0)
    is_interrupted = ledger.phase is Phase.WORKING and not workspace.is_running(key)
    return {
        "key": key,
        "summary": ledger.ticket.summary,
        "phase": "interrupted" if is_interrupted else ledger.phase.value,
        "tasks_done": done,
        "tasks": done + pending,
        "question": ledger.question.text if ledger.question else None,
        "receipt": ledger.receipt if ledger.phase is Phase.DONE else None,
        "branch": ledger.branch,
        "worktree": str(folder) if folder.exists() else None,
        "pull_request": ledger.pull_url,
        "transcripts": str(workspace.records(key) / "transcripts"),
        "spent": ledger.total.model_dump(),
    }
