"""The dispatcher: a pure function from the state to the next action."""

from clawban.work.state import Action, CurrentTask, Plan, Status

_AFTER = {
    None: Action.DEVELOP_TASK,
    Status.ERROR: Action.DEVELOP_TASK,
    Status.REVIEW_ERROR: Action.DEVELOP_TASK,
    Status.COMPLETED: Action.REVIEW_TASK,
    Status.BLOCKER: Action.REPLAN,
}


def dispatch(
    plan: Plan | None, task: CurrentTask | None, *, has_news: bool, is_validated: bool
) -> Action:
    """`has_news`: a person or the validation has said something that the plan does not know."""
    if plan is None or has_news:
        return Action.REPLAN
    if not plan.pending_tasks:
        return Action.DONE if is_validated else Action.VALIDATE_PLAN
    # A task.json that names another task is left over from a step that was cut off.
    log = task.log if task and task.id == plan.pending_tasks[0].id else []
    return _AFTER[log[-1].status if log else None]
