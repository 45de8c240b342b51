"""`work plan`: one reading call turns a goal into an untagged plan in the todo file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from clawban.app.config.work import Role
from clawban.app.failures import explained
from clawban.app.plan_writing import write_plan
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import derive_key
from clawban.work import preflight, state
from clawban.work.channel import TerminalChannel
from clawban.work.job import CapError, Job, Run
from clawban.work.ledger import Ledger
from clawban.work.results import GoalPlanning
from clawban.work.roles.call import call_role
from clawban.work.roles.sections import Quote, Section, checks_to_pass
from clawban.work.sandbox.home import Home
from clawban.work.sources import from_task
from clawban.work.sources.goal import Goal, read_goal
from clawban.work.text import abridged
from clawban.work.workspace import Workspace
from mdbridge import file
from mdbridge.file import write_atomically
from mdbridge.sync.new_plan import NewPlan, Step, TagPlace, with_plan

_KEY_START = "GOAL-"
_INSTRUCTION = """\
The ticket is a person's goal, and no work has begun. They will edit your plan, and each task then \
becomes a ticket with a branch of its own. Where this differs from the rules above, this holds.

- Give as few tasks as will do, and if you can at most nine. Each can be reviewed and merged by \
itself, with its tests.
- A task's developer sees your `description` of the goal and that task, but no file that the goal \
names unless it is committed. So put all that they need into your texts.
- Tasks are done in the order given, but for the `independent` ones. Tasks that edit the same \
lines are not independent. Put no number in a title, and refer to no task by its number.
- Clawban runs the checks below on each task. A checklist should ask for no other tool, which a \
developer may lack. You may run commands that change no file.
- There is no `notes`: put what developers must know into `description`.
- Leave `question` null. Put each decision that only the person can make into `questions`, and \
plan for the answer that you recommend there."""


class _UnwrittenPlan(state.StateFile):
    """A plan that was paid for, and is not yet in the todo file."""

    file_name = "unwritten-plan.json"
    planning: GoalPlanning


class Planned(NamedTuple):
    plan: NewPlan
    place: TagPlace
    copy: Path
    """A file that holds only the plan, in case an editor saves over it."""


def plan_goal(run: Run, typed: str) -> Planned | str:
    """Write a plan for the goal. If the planner finds nothing to do, return why."""
    workspace, goal = run.workspace, read_goal(run, typed)
    settle = workspace.settle_seconds
    key = _KEY_START + derive_key(json.dumps(goal))[:8]
    records = workspace.records(key)
    _remove_what_killed_runs_left(workspace)
    with workspace.claim(key):
        _refuse_repeat(workspace.todo_file, copy := records / "plan.md")
        kept = _UnwrittenPlan.load(records)
        planning = kept.planning if kept else _call_planner(run, key, goal)
        plan = _plan_of(run, goal, planning)
        if not (plan.steps or plan.questions):
            return planning.explanation or ""
        _UnwrittenPlan(planning=planning).save(records)
        write_atomically(copy, with_plan("", plan)[0].encode())
        try:
            with explained():
                place = write_plan(workspace.layout, workspace.todo_file, plan, settle=settle)
        except ClawbanError as error:
            hint = f"The plan is kept in {copy}, and the same command writes it with no new call."
            raise ClawbanError(error.code, error.message, f"{error.hint} {hint}") from error
        _UnwrittenPlan.delete(records)
    return Planned(plan, place, copy)


def _refuse_repeat(todo_file: Path, copy: Path) -> None:
    """Fail if the todo file still has the heading of this goal's last plan."""
    heading = file.read(copy).text.partition("\n")[0].lstrip("# ")
    if heading and heading in file.read(todo_file).text:
        raise ClawbanError(
            Code.USAGE,
            f"{todo_file} has a plan for this goal already, under “{heading}”.",
            "Edit that one, or delete it to get another.",
        )


def _call_planner(run: Run, key: str, goal: Goal) -> GoalPlanning:
    preflight.check_agent(run)
    ticket = from_task(goal.words, run.workspace.project_name).model_copy(update={"key": key})
    # The ledger stays a draft, since a plan is no work that could be resumed or reported on.
    job = Job(run, TerminalChannel(), Ledger(ticket=ticket, branch=_branch_of(key)))
    sections: dict[str, Section] = {
        "Files that the goal names": [Quote(*each) for each in goal.documents.items()],
        "Checks that must pass": checks_to_pass(job),
    }
    with _passing_worktree(job):
        try:
            return call_role(
                job, Role.PLAN_CREATOR, GoalPlanning, sections, "planning", instruction=_INSTRUCTION
            )
        except CapError as cap:
            message = f"There is no plan: {cap.failure.for_terminal()}"
            hint = f"See the transcripts in {job.records}, and run the command again."
            raise ClawbanError(Code.WORK_STOPPED, message, hint) from cap


@contextmanager
def _passing_worktree(job: Job) -> Iterator[None]:
    """Check out the person's newest commit for the agent to read, while the block lasts."""
    if not (commit := job.run.workspace.repository.git.commit_of("HEAD")):
        raise ClawbanError(Code.USAGE, "The repository has no commit yet.", "Make one first.")
    try:
        job.worktree.ensure(commit)
        state.prepare(job.state)
        yield
    finally:
        _remove_worktree(job.run.workspace, job.key)


def _remove_what_killed_runs_left(workspace: Workspace) -> None:
    for records in workspace.records(_KEY_START).parent.glob(f"{_KEY_START}*"):
        key = records.name
        # A board's tickets may have such keys too, and those have ledgers.
        if workspace.worktree_path(key).exists() and not (records / Ledger.file_name).exists():
            with suppress(ClawbanError), workspace.claim(key):
                _remove_worktree(workspace, key)


def _remove_worktree(workspace: Workspace, key: str) -> None:
    folder = workspace.worktree_path(key)
    workspace.repository.discard_worktree(folder, _branch_of(key))
    Home(folder).remove()


def _branch_of(key: str) -> str:
    return f"clawban/{key}"


def _plan_of(run: Run, goal: Goal, planning: GoalPlanning) -> NewPlan:
    """Return the plan as it will be shown. A planner may give only `tasks`."""
    steps = [
        Step(task.title, run.masked(task.description), task.checklist, task.independent)
        for task in planning.tasks
    ]
    title = planning.title or from_task(goal.words, "").summary
    description = planning.description or ("" if title == goal.words else abridged(goal.words))
    questions = [each for each in (planning.question, *planning.questions) if each and each.strip()]
    return NewPlan(run.masked(title), run.masked(description), steps, questions)
