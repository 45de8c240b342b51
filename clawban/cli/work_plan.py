"""What `clawban work plan` tells the person."""

from clawban.app import views
from clawban.cli import output
from clawban.work.commands.plan import Planned
from clawban.work.job import Run
from mdbridge.document import plain
from mdbridge.sync.facts import MOST_UNCONFIRMED


def show_plan(run: Run, planned: Planned | str, *, as_json: bool) -> None:
    """Tell where the plan is and where `#agent` goes, or why there is no plan."""
    spent = run.spent.model_dump()
    if isinstance(planned, str):
        document = views.ok(changed=False, plan=None, explanation=planned, spent=spent)
        text = f"The planner found nothing to do. {planned}".strip()
        output.result(document, text, "say more of what you want.", as_json=as_json)
        return
    plan, place, path = planned.plan, planned.place, run.workspace.todo_file
    facts = {
        "file": str(path),
        "tag_line": place.number,
        "tag_line_text": place.text,
        "title": plan.title,
        "tasks": [step.title for step in plan.steps],
        "questions": list(plan.questions),
        "copy": str(planned.copy),
    }
    lines = [
        f"Added a plan of {output.count(plan.ticket_count, 'ticket')} to {path} "
        f"({run.spent.describe()}). Nothing is on the board yet.",
        *(f"  - {plain(step.title)}" for step in plan.steps),
        *(f"  Q{number}. {plain(each)}" for number, each in enumerate(plan.questions, 1)),
        f"If an app has the file open, reload it before you type. A copy is in {planned.copy}.",
    ]
    if plan.questions:
        lines.append("Type each answer after its `Answer:`, in the first task's description.")
    if plan.ticket_count > MOST_UNCONFIRMED:
        lines.append("So many tickets at once also need the go-ahead that a note will ask for.")
    if not run.workspace.has_board:
        lines.append("There is no board yet: `clawban setup --adapter local` makes one.")
    hint = f"edit it, then type ` #agent` at the end of line {place.number}: {plain(place.text)}"
    document = views.ok(changed=True, plan=facts, explanation=None, spent=spent)
    output.result(document, "\n".join(lines), hint, as_json=as_json)
