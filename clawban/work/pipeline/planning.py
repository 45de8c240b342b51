"""Decides what remains to be done: one task for the developer, or the planner's tasks."""

from clawban.app.config.work import Role
from clawban.core.marks import derive_key
from clawban.work.job import Job
from clawban.work.pipeline import checks
from clawban.work.results import PlannedTask, Planning
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.roles.prompt import branch_diff
from clawban.work.state import (
    AcceptedFeedback,
    CurrentTask,
    LastTry,
    Notes,
    Plan,
    ReviewFeedback,
    Status,
    Task,
    ValidatorFeedback,
    bulleted,
)


def has_news(job: Job, plan: Plan) -> bool:
    """Tell whether a person or the validation has said something that the plan does not know."""
    failed = ValidatorFeedback.load(job.state)
    return (
        plan.input_digest != job.ledger.ticket.input_digest
        or ReviewFeedback.load(job.state) is not None
        or (failed is not None and failed.plan_number == plan.number)
    )


def plan_again(job: Job, old: Plan | None, task: CurrentTask | None) -> None:
    """Replace the plan with one that knows all that has been said."""
    heard = job.ledger.ticket.input_digest
    if old is None or old.input_digest != heard:
        job.ledger.renew_tries()  # What a person says starts a new round.
    if old is None:
        checks.try_on_base(job)
    owes_answer = old is not None and (old.owes_answer or old.input_digest != heard)
    plan = Plan(
        number=old.number + 1 if old else 1,
        input_digest=heard,
        pending_tasks=[],
        completed_tasks=old.completed_tasks if old else [],
        approved_commit=old.approved_commit if old and old.pending_tasks else job.worktree.head(),
        owes_answer=owes_answer,
    )
    if _needs_planner(job, old, task):
        _ask_planner(job, plan, old, task)
    else:
        plan.is_direct, plan.pending_tasks = True, [_direct_task(job, old)]
        CurrentTask.delete(job.state)  # First, as the new task may have its id.
    plan.save(job.state)
    CurrentTask.delete(job.state)
    if feedback := ReviewFeedback.load(job.state):
        AcceptedFeedback(items=feedback.items).save(job.state)
        ReviewFeedback.delete(job.state)
    if not plan.is_direct:
        _announce(job, plan, answers_person=owes_answer)


def _needs_planner(job: Job, old: Plan | None, task: CurrentTask | None) -> bool:
    """Tell whether the developer has asked for a plan, or one is under way."""
    if job.is_thorough:
        return True
    if not (old and old.pending_tasks):
        return False
    is_given_up = task is not None and task.log and task.log[-1].status is Status.BLOCKER
    return bool(is_given_up) or not old.is_direct


def _ask_planner(job: Job, plan: Plan, old: Plan | None, task: CurrentTask | None) -> None:
    told: dict[str, sections.Section] = {
        "Plan so far": sections.plan(old) if old else "",
        "Task in hand": sections.task(task) if task else "",
        **sections.demands(job),
        "Checks that failed before the work began": checks.failures_on_base(job),
        "Diff": branch_diff(job),
    }
    result = call_role(
        job, Role.PLAN_CREATOR, Planning, told, "planning", instruction=sections.network(job)
    )
    numbered = enumerate(result.tasks, start=_next_id(old))
    plan.pending_tasks = [Task(id=number, **dict(planned)) for number, planned in numbered]
    plan.explanation = "" if result.tasks else (result.explanation or "").strip()
    plan.owes_answer = False
    Notes.add(job.state, result.notes)


def _announce(job: Job, plan: Plan, *, answers_person: bool) -> None:
    if plan.pending_tasks:
        titles = job.run.masked(f"Plan:\n\n{bulleted(plan.pending_tasks)}")
        job.channel.report(titles, key=derive_key(job.state_under(plan), plan.input_digest))
    elif plan.explanation and answers_person:
        why = job.run.masked(f"No change is planned: {plan.explanation}")
        job.channel.report(why, key=derive_key(plan.input_digest))


def _direct_task(job: Job, old: Plan | None) -> Task:
    """Return the one task that covers all that remains. Another try keeps its task's id."""
    if old and old.pending_tasks:
        number = old.pending_tasks[0].id
    else:
        number = last.task_id if (last := LastTry.load(job.state)) else _next_id(old)
    return Task(id=number, **dict(_what_remains(job)))


def _what_remains(job: Job) -> PlannedTask:
    """Describe the developer's task. Its title is the commit's, unless the developer gives one."""
    summary = job.ledger.ticket.summary
    if ValidatorFeedback.load(job.state):
        return PlannedTask(
            title=f"Fix: {summary}",
            description="The branch has failed its validation. Mend every point in the section "
            "Failed validation, and do what a person has asked for since.",
        )
    if ReviewFeedback.load(job.state) or AcceptedFeedback.load(job.state):
        return PlannedTask(
            title=f"Address the review of: {summary}",
            description="The branch has the ticket's work, and its pull request was reviewed. Deal "
            "with each item in the section Pull request feedback, and with anything new in the "
            "conversation.",
        )
    if job.worktree.head() != job.ledger.start_commit:
        return PlannedTask(
            title=f"Follow up on: {summary}",
            description="The branch has work on this ticket already. Read the ticket as it is now, "
            "and the newest remarks of its conversation, and do what is still missing.",
        )
    return PlannedTask(title=summary, description="Do all that the ticket asks for.")


def _next_id(plan: Plan | None) -> int:
    tasks = (*plan.completed_tasks, *plan.pending_tasks) if plan else ()
    return max((task.id for task in tasks), default=0) + 1
