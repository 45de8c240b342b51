"""Plans, develops, reviews and validates until the branch is good.

Each step ends in one write that the dispatcher sees, so a run can be killed anywhere.
"""

from clawban.app.config.work import Role
from clawban.core.marks import derive_key
from clawban.work import history, preflight
from clawban.work.failure import Failure
from clawban.work.job import Job, QuestionError
from clawban.work.pipeline import checks
from clawban.work.pipeline.commits import commit
from clawban.work.results import Development, Planning, Verdict
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.roles.prompt import branch_diff, diff_since
from clawban.work.state import (
    AcceptedFeedback,
    Action,
    CurrentTask,
    LastAction,
    LogEntry,
    Notes,
    Plan,
    ReviewFeedback,
    Status,
    Task,
    ValidatorFeedback,
    WorkTicket,
    bulleted,
)

_ACTION_AFTER = {
    None: Action.DEVELOP_TASK,
    Status.ERROR: Action.DEVELOP_TASK,
    Status.REVIEW_ERROR: Action.DEVELOP_TASK,
    Status.COMPLETED: Action.REVIEW_TASK,
    Status.BLOCKER: Action.REPLAN,
}


def build(job: Job) -> Plan:
    """Return the finished plan."""
    preflight.check_kept_commands(job)
    while True:
        _read_ticket(job)
        plan, task = Plan.load(job.state), CurrentTask.load(job.state)
        action = dispatch(
            plan,
            task,
            has_news=plan is not None and _has_news(job, plan),
            is_validated=plan is not None and job.ledger.validated == _state_of(job, plan),
        )
        LastAction(action=action).save(job.state)
        if plan is None or action is Action.REPLAN:
            _plan(job, plan, task)
        elif action is Action.DEVELOP_TASK:
            _develop(job, plan, _current(plan, task))
        elif action is Action.REVIEW_TASK:
            _review(job, plan, _current(plan, task))
        elif action is Action.VALIDATE_PLAN:
            _validate(job, plan)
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
    # A task.json that names another task is left over from a step that was cut off.
    log = task.log if task and task.id == plan.pending_tasks[0].id else []
    return _ACTION_AFTER[log[-1].status if log else None]


def _read_ticket(job: Job) -> None:
    known = WorkTicket.load(job.state)
    job.ledger.hear(ticket := job.current_ticket())
    for remark in ticket.conversation:
        if remark.by == "person" and not (known and remark in known.conversation):
            history.record(job.records, "a person wrote", remark.text)
    ticket.save(job.state)


def _plan(job: Job, old: Plan | None, task: CurrentTask | None) -> None:
    heard = _input_digest(job)
    if old is None or old.input_digest != heard:
        job.ledger.renew_tries()  # What a person says starts a new round.
    if old is None:
        checks.try_on_base(job)
    feedback = ReviewFeedback.load(job.state)
    told: dict[str, sections.Section] = {
        "Plan so far": sections.plan(old) if old else "",
        "Task in hand": sections.task(task) if task else "",
        "Failed validation": _failed_validation(job),
        "Pull request feedback": _feedback(job),
        "Checks that must pass": sections.checks_to_pass(job),
        "Checks that failed before the work began": checks.failures_on_base(job),
        "Diff": branch_diff(job),
    }
    result = call_role(
        job, Role.PLAN_CREATOR, Planning, told, "planning", instruction=_network(job)
    )
    done = old.completed_tasks if old else []
    used_ids = [each.id for each in (*done, *(old.pending_tasks if old else ()))]
    numbered = enumerate(result.tasks, start=max(used_ids, default=0) + 1)
    plan = Plan(
        number=old.number + 1 if old else 1,
        input_digest=heard,
        pending_tasks=[Task(id=number, **dict(planned)) for number, planned in numbered],
        completed_tasks=done,
        approved_commit=old.approved_commit if old and old.pending_tasks else job.worktree.head(),
        explanation="" if result.tasks else (result.explanation or "").strip(),
    )
    Notes.add(job.state, result.notes)
    plan.save(job.state)
    CurrentTask.delete(job.state)
    if feedback:
        AcceptedFeedback(items=feedback.items).save(job.state)
        ReviewFeedback.delete(job.state)
    if plan.pending_tasks:
        titles = job.run.masked(f"Plan:\n\n{bulleted(plan.pending_tasks)}")
        job.channel.report(titles, key=derive_key(_state_of(job, plan), heard))
    elif plan.explanation and old and old.input_digest != heard:
        why = job.run.masked(f"No change is planned: {plan.explanation}")
        job.channel.report(why, key=derive_key(heard))


def _develop(job: Job, plan: Plan, task: CurrentTask) -> None:
    task.save(job.state)
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        "Failed validation": _failed_validation(job),
        "Pull request feedback": _feedback(job),
        "Checks that must pass": sections.checks_to_pass(job),
        "Task": sections.task(task),
    }
    result = call_role(
        job, Role.DEVELOPER, Development, told, _step(plan), instruction=_network(job)
    )
    task.commit_message = result.commit_message
    if not result.done:
        _log(job, task, Status.BLOCKER, result.summary)
        job.count_failure(
            "the plan", Failure(result.summary), cap=job.run.workspace.settings.replans
        )
    elif job.worktree.has_changes_since(plan.approved_commit):
        _log(job, task, Status.COMPLETED, result.summary)
    else:
        reason = f"The task was called done, but no file changed. The developer: {result.summary}"
        _reject(job, plan, task, Status.ERROR, Failure(reason))


def _review(job: Job, plan: Plan, task: CurrentTask) -> None:
    if refusal := commit(job, task.title, task.log[-1].text, spare=task.commit_message):
        _reject(job, plan, task, Status.ERROR, refusal)
        return
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        "Task": sections.task(task),
        "Diff": diff_since(job, plan.approved_commit),
    }
    verdict = call_role(job, Role.REVIEWER, Verdict, told, _step(plan))
    if not verdict.approved:
        problems = "\n".join(verdict.problems) or "Rejected."
        _reject(job, plan, task, Status.REVIEW_ERROR, Failure(problems))
        return
    plan.completed_tasks.append(plan.pending_tasks.pop(0))
    plan.approved_commit = job.worktree.head()
    plan.save(job.state)
    CurrentTask.delete(job.state)


def _validate(job: Job, plan: Plan) -> None:
    if failures := _find_problems(job, plan):
        problems = [failure.with_output() for failure in failures]
        ValidatorFeedback(plan_number=plan.number, problems=problems).save(job.state)
        if plan.explanation:
            failures.append(Failure(f"The planner added no task: {plan.explanation}"))
        job.count_failure("validation", Failure.joined(failures))
        return
    ValidatorFeedback.delete(job.state)
    pull_text = job.ledger.pull_text if _has_passed_before(job) else None
    job.ledger.pass_validation(_state_of(job, plan), pull_text)


def _find_problems(job: Job, plan: Plan) -> list[Failure]:
    # A task that was given up can leave changes behind. They are judged with the rest.
    if refusal := commit(job, "Keep the remaining changes"):
        return [refusal]
    if not (diff := branch_diff(job)):
        if plan.explanation:
            # As for a parent whose children did it all. Planning again would not change that.
            raise QuestionError(
                f"I found nothing to change: {plan.explanation}\n\n"
                "If that is right, close this ticket. If not, what is still missing?"
            )
        return [Failure("The branch has no changes.")]
    if not _has_passed_before(job) and (failures := checks.run_all(job)):
        return failures
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        "Pull request feedback": _feedback(job),
        "Checks": sections.checks_run(job),
        "Diff": diff,
    }
    verdict = call_role(job, Role.GATEKEEPER, Verdict, told, "validation")
    problems = verdict.problems or ["The gatekeeper rejected the branch."]
    return [] if verdict.approved else list(map(Failure, problems))


def _has_news(job: Job, plan: Plan) -> bool:
    failed = ValidatorFeedback.load(job.state)
    return (
        plan.input_digest != _input_digest(job)
        or ReviewFeedback.load(job.state) is not None
        or (failed is not None and failed.plan_number == plan.number)
    )


def _input_digest(job: Job) -> str:
    ticket = job.ledger.ticket
    said = (remark.text for remark in ticket.conversation if remark.by == "person")
    return derive_key(ticket.summary, ticket.description, *said)


def _state_of(job: Job, plan: Plan) -> str:
    return f"{plan.number}:{job.checks_on(job.worktree.head())}"


def _has_passed_before(job: Job) -> bool:
    """Under an earlier plan, as when a reply needed no change."""
    return job.was_validated(job.worktree.head())


def _current(plan: Plan, task: CurrentTask | None) -> CurrentTask:
    first = plan.pending_tasks[0]
    return task if task and task.id == first.id else CurrentTask(**dict(first))


def _step(plan: Plan) -> str:
    done = len(plan.completed_tasks)
    return f"task {done + 1} of {done + len(plan.pending_tasks)} (plan {plan.number})"


def _reject(job: Job, plan: Plan, task: CurrentTask, status: Status, failure: Failure) -> None:
    _log(job, task, status, failure.with_output())
    job.count_failure(_step(plan), failure)


def _log(job: Job, task: CurrentTask, status: Status, text: str) -> None:
    task.log.append(LogEntry(status=status, text=text))
    task.save(job.state)


def _failed_validation(job: Job) -> str:
    failed = ValidatorFeedback.load(job.state)
    return "\n\n".join(failed.problems) if failed else ""


def _feedback(job: Job) -> list[sections.Quote]:
    found = ReviewFeedback.load(job.state) or AcceptedFeedback.load(job.state)
    items = found.items if found else []
    if logs := "\n".join(item.log for item in items if item.log):
        job.keep_private(logs)
    return sections.feedback(items)


def _network(job: Job) -> str:
    if job.run.workspace.settings.network:
        return "The developer's commands may use the network, as to install a package."
    return (
        "The developer's commands must do without the network. If the work cannot do without a "
        "package that is not installed, ask a person to install it or to turn `work.network` on."
    )
