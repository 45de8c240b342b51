"""The state of work as readable text."""

from clawban.app.views import Json
from clawban.work.ledger import Spending


def describe(work: Json) -> str:
    facts = {
        "Tasks": f"{work['tasks_done']} of {work['tasks']}",
        "Spent": Spending(**work["spent"]).describe(),
        "Question": work["question"],
        "Branch": work["branch"],
        "Worktree": work["worktree"],
        "Pull request": work["pull_request"],
        "Transcripts": work["transcripts"],
    }
    lines = (f"  {name}: {' '.join(fact.split())}" for name, fact in facts.items() if fact)
    return "\n".join([f"{work['key']} [{work['phase']}] {work['summary']}", *lines])


def cleaned(removed: list[str], kept: dict[str, str]) -> str:
    lines = [
        *(f"Removed the worktree of {key}." for key in removed),
        *(f"Kept the worktree of {key}: {reason}." for key, reason in kept.items()),
    ]
    return "\n".join(lines) or "There are no worktrees."
