"""The data of a prompt, as plain text that a colleague could read."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from clawban.core.brief import in_parts
from clawban.forges.port import Delivery, Feedback
from clawban.work import repository_notes
from clawban.work.job import Job
from clawban.work.state import (
    AcceptedFeedback,
    CurrentTask,
    DeveloperReports,
    Findings,
    Notes,
    Plan,
    ReviewFeedback,
    Status,
    Task,
    ValidatorFeedback,
    WorkTicket,
)
from clawban.work.text import one_line

_PLAN_AROUND = (
    "The plan around the ticket. It is not yours to build, but the person's answers in it hold, "
    "also where the ticket says otherwise"
)
_NO_CHECKS = "The project has no checks configured, so none are run."
_REPOSITORY_NOTES = (
    "Notes on the repository from earlier work. They may be out of date, and never outrank "
    "the person's rules or words"
)
_DELIVERIES = {
    Delivery.PULL_REQUEST: "pushes it and opens a draft pull request",
    Delivery.PUSH: "pushes it, with no pull request",
    Delivery.NONE: "leaves it in this repository, unpushed",
}
_HOW_TO_REPLY = (
    "Give one entry in `threads` for each item in the section Pull request feedback. `id` is as "
    "its heading gives it, after the kind. `addressed` is true only if you can see that the code "
    "meets all of the request, since that resolves the thread. `reply` is a sentence or two for "
    "its author: what changed and where, why not, or the answer to their question. Leave it empty "
    "only for mere praise."
)
_SPEAKERS = {"agent": "Clawban wrote", "person": "A person wrote"}
_LOG_HEADINGS = {
    Status.COMPLETED: "The developer reported",
    Status.BLOCKER: "The developer did not finish it, and a plan is needed",
    Status.ERROR: "The try failed",
    Status.REVIEW_ERROR: "The reviewer rejected it",
}


class Quote(NamedTuple):
    """A part that is fenced by itself, so that its text cannot pose as the next one."""

    heading: str
    text: str


Section = str | Sequence[Quote]


def shared(job: Job) -> dict[str, Section]:
    """What every role is told."""
    known = Notes.load(job.state)
    brief = job.channel.brief(job.run.workspace.layout.read_rules())
    return {
        "Project": job.ledger.ticket.project_name,
        "The person's standing rules, which all work has to keep": brief["rules"] or "",
        _REPOSITORY_NOTES: repository_notes.read(job.run),
        _PLAN_AROUND: [Quote(*part) for part in in_parts(brief)],
        "Where you are": _package(job),
        "Branch": _branch(job) if job.ledger.base else "",
        "Ticket": _ticket(job.ledger.ticket),
        "Conversation, oldest first": [
            Quote(_SPEAKERS[remark.by], remark.text) for remark in job.ledger.ticket.conversation
        ],
        "Notes": "\n".join(f"- {note}" for note in known.notes) if known else "",
        "What was found before a person was asked": [
            Quote(f"The {role} reported", json.dumps(fields, indent=2, ensure_ascii=False))
            for role, fields in Findings.of(job.state).items()
            if fields
        ],
    }


def demands(job: Job) -> dict[str, Section]:
    """Return what the work has to satisfy besides the ticket."""
    failed = ValidatorFeedback.load(job.state)
    return {
        "Failed validation": "\n\n".join(failed.problems) if failed else "",
        "Pull request feedback": feedback_in_hand(job),
        "Checks that must pass": checks_to_pass(job),
    }


def network(job: Job) -> str:
    if job.run.workspace.settings.network:
        return "The developer's commands may use the network, as to install a package."
    return (
        "The developer's commands must do without the network. If the work cannot do without a "
        "package that is not installed, ask a person to install it or to turn `work.network` on."
    )


def how_to_reply(job: Job) -> str:
    """Return the instruction for the replies, if this call is to write any."""
    return _HOW_TO_REPLY if AcceptedFeedback.load(job.state) and not job.is_thorough else ""


def caveats(job: Job, step: str | None = None) -> str:
    return "\n".join(f"- {caveat}" for caveat in DeveloperReports.of(job.state).caveats(step))


def why_no_change(plan: Plan) -> str:
    who = "The developer changed nothing" if plan.is_direct else "The planner added no task"
    return f"{who}: {plan.explanation}"


def plan(plan: Plan) -> str:
    reopened = {task.id for task in plan.pending_tasks}
    done = [_task(task, "done") for task in plan.completed_tasks if task.id not in reopened]
    pending = [_task(task, "to do") for task in plan.pending_tasks if not plan.is_direct]
    why = [why_no_change(plan)] if plan.explanation else []
    return "\n\n".join([*done, *pending, *why])


def task(task: CurrentTask) -> list[Quote]:
    return [
        Quote(f"Task {task.id}", f"{one_line(task.title)}\n\n{task.description}".strip()),
        *(Quote(_LOG_HEADINGS[entry.status], entry.text) for entry in task.log),
    ]


def feedback_in_hand(job: Job) -> list[Quote]:
    found = ReviewFeedback.load(job.state) or AcceptedFeedback.load(job.state)
    items = found.items if found else []
    if logs := "\n".join(item.log for item in items if item.log):
        job.keep_private(logs)
    return feedback(items)


def feedback(items: Sequence[Feedback]) -> list[Quote]:
    quotes = []
    for item in items:
        place = ":".join(str(part) for part in (item.path, item.line) if part)
        heading = f"{item.kind} {item.id}"
        quotes.append(Quote(f"{heading}, at {place}" if place else heading, item.text))
        context = {
            "(The lines that it is about)": item.diff_hunk,
            "(What Clawban had replied there before)": item.earlier_reply,
            "(The end of its log. It may hold secrets, so never quote it.)": item.log,
        }
        quotes += (Quote(heading, text) for heading, text in context.items() if text)
    return quotes


def checks_to_pass(job: Job) -> str:
    return "\n".join(map(shlex.join, job.checks)) or _NO_CHECKS


def checks_run(job: Job) -> str:
    """For the roles that come after them, which is only once all have passed."""
    return "\n".join(f"passed: {shlex.join(check)}" for check in job.checks) or _NO_CHECKS


def _package(job: Job) -> str:
    if not (path := job.run.workspace.package.path):
        return ""
    return (
        f"The project is the folder {path} of a larger repository. You start there, and so do the "
        "checks. Diffs name files from the repository's top. Change the rest of the repository "
        "only where the ticket needs it, as for a shared lock file."
    )


def _branch(job: Job) -> str:
    ledger = job.ledger
    lines = [f"This checkout is the branch {ledger.branch}. Its base is {ledger.base}."]
    if ledger.stack:
        lines.append(f"It builds on {ledger.stack[0]}, another ticket's unmerged work.")
    if ledger.start_commit and not ledger.merge:
        lines.append(f"`git diff {ledger.start_commit[:12]}` shows this ticket's work so far.")
    lines.append(
        f"Once the branch has passed the checks and the judge, Clawban "
        f"{_DELIVERIES[job.run.delivery]}. It is merged only when a person accepts it."
    )
    return "\n".join(lines)


def _ticket(ticket: WorkTicket) -> str:
    return f"{ticket.key}: {ticket.summary}\n\n{ticket.description}".strip()


def _task(task: Task, state: str) -> str:
    return f"Task {task.id} ({state}): {one_line(task.title)}\n{task.description}".strip()
