"""Takes one task through the developer to its commit, and under `--thorough` to its reviewer."""

from clawban.app.config.work import Role
from clawban.core.marks import derive_key
from clawban.work.failure import Failure
from clawban.work.job import Job
from clawban.work.pipeline import checks
from clawban.work.pipeline.commits import commit_try, subject_of
from clawban.work.results import Development, Verdict
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.roles.prompt import diff_since
from clawban.work.state import (
    AcceptedFeedback,
    CurrentTask,
    DeveloperReports,
    Findings,
    LastTry,
    LogEntry,
    Plan,
    Status,
    Task,
    ValidatorFeedback,
)

_DIRECT = (
    "Your work is in the section Task, and is all that the ticket still needs. Most tickets are "
    "best done at once. Only if this one needs several commits that each stand alone, or is too "
    "much for one sitting, change nothing: set `needs_plan` to true and `done` to false, and put "
    "what you found in `summary`. If no file needs to change, because the code does it already or "
    "a person only praised or asked something, invent no change: set `done` to true, and say why "
    "in `explanation`."
)
_SUBJECT = "<commit_subject>"
_PLANNED = "Your work is the section Task. The plan's other tasks have their own turns."


def develop(job: Job, plan: Plan, task: CurrentTask) -> None:
    """Have the developer do the task, and log how that went."""
    last = LastTry.load(job.state)
    # If a hook has refused the repair, the branch is back at the try's start.
    task.replaces = last.tip if last and job.worktree.head() in (last.tip, last.start) else None
    task.start = job.worktree.head()
    task.save(job.state)
    result = _call_developer(job, plan, task)
    DeveloperReports.add(job.state, _name(task), caveats=result.caveats)
    task.commit_message = result.commit_message
    if subject := subject_of(result.commit_subject or ""):
        task.subject, task.body = subject, result.commit_body or ""
    has_changes = job.worktree.has_changes_since(plan.approved_commit)
    if plan.is_direct:
        _end_direct_try(job, plan, task, result, has_changes=has_changes)
    elif result.needs_plan or not result.done:
        _log(job, task, Status.BLOCKER, result.summary)
        cap = job.run.workspace.settings.replans
        job.count_failure("the plan", Failure(result.summary), cap=cap)
    elif has_changes:
        _hand_in(job, task, result)
    else:
        reason = f"The task was called done, but no file changed. The developer: {result.summary}"
        _reject(job, plan, task, Status.ERROR, Failure(reason))


def conclude(job: Job, plan: Plan, task: CurrentTask) -> None:
    """Commit the task, and tick it off unless a hook or its reviewer refuses it."""
    committed = commit_try(job, task)
    if isinstance(committed, Failure):
        _reject(job, plan, task, Status.ERROR, committed)
        return
    if job.is_thorough and (rejection := _review(job, plan, task)):
        _reject(job, plan, task, Status.REVIEW_ERROR, rejection)
        return
    if job.is_thorough or not plan.is_direct:
        LastTry.delete(job.state)  # The next task builds on its commit.
    done = plan.pending_tasks.pop(0)
    if plan.is_direct:
        done = Task(id=task.id, title=committed.subject, description="")
    plan.completed_tasks = [*(each for each in plan.completed_tasks if each.id != done.id), done]
    plan.approved_commit, plan.owes_answer = job.worktree.head(), False
    plan.save(job.state)
    CurrentTask.delete(job.state)


def _call_developer(job: Job, plan: Plan, task: CurrentTask) -> Development:
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        **sections.demands(job),
        "Checks that failed before the work began": checks.failures_on_base(job),
        "Your earlier caveats on this task": sections.caveats(job, _name(task)),
        "Task": sections.task(task),
    }
    has_asked = Role.DEVELOPER in Findings.of(job.state)
    is_retry = plan.is_direct and ValidatorFeedback.load(job.state) is not None
    rules = (
        _DIRECT if plan.is_direct else _PLANNED,
        sections.network(job),
        _subject_form(job),
        sections.how_to_reply(job),
    )
    return call_role(
        job,
        Role.DEVELOPER,
        Development,
        told,
        _step(plan),
        instruction="\n\n".join(filter(None, rules)),
        resumes=bool(task.log) or is_retry or has_asked,
    )


def _subject_form(job: Job) -> str:
    """Warn of the project's template, so that a prefix such as "feat:" does not appear twice."""
    form = job.run.workspace.settings.commit_subject(job.key, _SUBJECT)
    if form == _SUBJECT:
        return ""
    return f"Clawban writes the commit's first line as `{form}`, so repeat no part of that form."


def _end_direct_try(
    job: Job, plan: Plan, task: CurrentTask, result: Development, *, has_changes: bool
) -> None:
    answer = (result.explanation or "").strip()
    has_work = job.worktree.has_changes_since(job.ledger.start_commit or "HEAD")
    # A bare claim that an untouched ticket is done is not believed. The planner looks too.
    if result.needs_plan or not result.done or not (has_work or answer):
        _log(job, task, Status.BLOCKER, result.summary)
    elif has_changes:
        _answer_person(job, plan, answer)
        _hand_in(job, task, result)
    else:
        plan.explanation = answer or result.summary
        if has_work:
            _answer_person(job, plan, f"I changed nothing: {plan.explanation}")
        # No judge may follow, and only a judge's look at the code resolves a thread.
        replies = [reply.model_copy(update={"addressed": False}) for reply in result.threads]
        AcceptedFeedback.keep_replies(job.state, replies)
        plan.pending_tasks, plan.owes_answer = [], False
        plan.save(job.state)
        CurrentTask.delete(job.state)


def _answer_person(job: Job, plan: Plan, answer: str) -> None:
    if plan.owes_answer and answer:
        job.channel.report(job.run.masked(answer), key=derive_key(plan.input_digest))


def _hand_in(job: Job, task: CurrentTask, result: Development) -> None:
    AcceptedFeedback.keep_replies(job.state, result.threads)
    DeveloperReports.add(job.state, _name(task), summary=result.summary)
    _log(job, task, Status.COMPLETED, result.summary)


def _review(job: Job, plan: Plan, task: CurrentTask) -> Failure | None:
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        "Task": sections.task(task),
        "The developer's caveats": sections.caveats(job, _name(task)),
        "Checks that are run after the last task": sections.checks_to_pass(job),
        "Diff": diff_since(job, plan.approved_commit),
    }
    verdict = call_role(job, Role.REVIEWER, Verdict, told, _step(plan))
    return None if verdict.approved else Failure("\n".join(verdict.problems) or "Rejected.")


def _name(task: Task) -> str:
    return f"task {task.id}"


def _step(plan: Plan) -> str:
    if plan.is_direct:
        return "making the change"
    done = len(plan.completed_tasks)
    return f"task {done + 1} of {done + len(plan.pending_tasks)} (plan {plan.number})"


def _reject(job: Job, plan: Plan, task: CurrentTask, status: Status, failure: Failure) -> None:
    _log(job, task, status, failure.with_output())
    job.count_failure(_step(plan), failure)


def _log(job: Job, task: CurrentTask, status: Status, text: str) -> None:
    task.log.append(LogEntry(status=status, text=text))
    task.save(job.state)
