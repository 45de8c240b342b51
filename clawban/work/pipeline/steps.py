"""Chooses the next step from the state alone, and takes it, until the branch is good.

Each step ends in one write that the dispatcher sees, so a run can be killed anywhere.
"""

from clawban.work import history, preflight
from clawban.work.job import Job
from clawban.work.pipeline import planning, tasks, validation
from clawban.work.state import Action, CurrentTask, LastAction, Plan, Status, WorkTicket

_ACTION_AFTER = {
    None: Action.DEVELOP_TASK,
    Status.ERROR: Action.DEVELOP_TASK,
    Status.REVIEW_ERROR: Action.DEVELOP_TASK,
    Status.COMPLETED: Action.REVIEW_TASK,
    Status.BLOCKER: Action.REPLAN,
}


def build(job: Job) -> Plan:
    """Take steps until the branch is validated, and return the finished plan."""
    preflight.check_kept_commands(job)
    while True:
        _read_ticket(job)
        plan, task = Plan.load(job.state), CurrentTask.load(job.state)
        action = dispatch(
            plan,
            task,
            has_news=plan is not None and planning.has_news(job, plan),
            is_validated=plan is not None and job.ledger.validated == job.state_under(plan),
        )
        LastAction(action=action).save(job.state)
        if plan is None or action is Action.REPLAN:
            planning.plan_again(job, plan, task)
        elif action is Action.DEVELOP_TASK:
            tasks.develop(job, plan, _current(plan, task))
        elif action is Action.REVIEW_TASK:
            tasks.conclude(job, plan, _current(plan, task))
        elif action is Action.VALIDATE_PLAN:
            validation.validate(job, plan)
        else:
            return plan


def dispatch(
    plan: Plan | None, task: CurrentTask | None, *, has_news: bool, is_validated: bool
) -> Action:
    """The next action, from the state alone.

    `has_news`: a person or the validation has said something that the plan does not know.
    """
    if plan is None or has_news:
        return Action.REPLAN
    if not plan.pending_tasks:
        return Action.DONE if is_validated else Action.VALIDATE_PLAN
    log = _current(plan, task).log
    return _ACTION_AFTER[log[-1].status if log else None]


def _read_ticket(job: Job) -> None:
    known = WorkTicket.load(job.state)
    job.ledger.hear(ticket := job.current_ticket())
    for remark in ticket.conversation:
        if remark.by == "person" and not (known and remark in known.conversation):
            history.record(job.records, "a person wrote", remark.text)
    ticket.save(job.state)


def _current(plan: Plan, task: CurrentTask | None) -> CurrentTask:
    """Return the task in hand. One with another id is left over from a step that was cut off."""
    first = plan.pending_tasks[0]
    return task if task and task.id == first.id else CurrentTask(**dict(first))
