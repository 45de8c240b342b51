"""Takes one job from wherever it stands to its end: done, a question, or a stop."""

from typing import NamedTuple

from clawban.app.config.work import Role
from clawban.core.acceptance import Receipt
from clawban.core.errors import ClawbanError, Code
from clawban.work import history, receipt, state
from clawban.work.channel import LEFT_OUT, BoardChannel, WithdrawnError
from clawban.work.failure import Failure
from clawban.work.faults import SetupError
from clawban.work.forge import branch_comments, foundations, pull_request, remote_branch, stack
from clawban.work.git.command import PrintedError
from clawban.work.git.repository import Base
from clawban.work.ignored_files import IgnoredFiles
from clawban.work.job import CapError, Job, QuestionError
from clawban.work.ledger import Ledger, Phase
from clawban.work.pipeline import checks, moving_base, steps
from clawban.work.preflight import recheck
from clawban.work.preflight.rehearsal import rehearsed
from clawban.work.privacy import paragraphs
from clawban.work.results import Sketch
from clawban.work.roles.call import call_role
from clawban.work.run_budget import RunBudgetError
from clawban.work.sandbox import Place
from clawban.work.text import abridged


class Ending(NamedTuple):
    ledger: Ledger
    changed: bool = True
    error: ClawbanError | None = None
    """Why the job is not done."""
    failed: bool = False


def run_job(job: Job, *, with_feedback: bool) -> Ending:
    """The caller holds the claim on the job's key."""
    try:
        return _work_or_wait(job, with_feedback=with_feedback)
    except WithdrawnError as reason:
        job.ledger.stop()
        history.record(job.records, "stopped", str(reason))
        message, hint = f"The work stopped: {reason}.", f"What was done is kept in {job.folder}."
        return Ending(job.ledger, error=ClawbanError(Code.WORK_STOPPED, message, hint))


def _work_or_wait(job: Job, *, with_feedback: bool) -> Ending:
    ledger = job.ledger
    calls_before = ledger.total.calls
    try:
        with recheck.unless_the_machine_fails(job), IgnoredFiles(job.folder).made_by_commands():
            _work(job, with_feedback=with_feedback)
    except QuestionError as question:
        return wait(job, Failure(str(question)), is_cap=False)
    except CapError as cap:
        return stop(job, cap.failure)
    except (RunBudgetError, SetupError):
        raise
    except ClawbanError as error:
        failure = Failure.of_error(error)
        if error.code is Code.WORK_STOPPED and ledger.board_ref:
            # Left in progress, this ticket would hold up the whole board, and nobody would know.
            return stop(job, failure)
        if isinstance(error, PrintedError):
            history.record(job.records, failure.summary, failure.output)
            message = Failure(error.message, error.output).for_terminal()
            raise ClawbanError(error.code, message, error.hint) from error
        raise
    return Ending(ledger, changed=ledger.total.calls > calls_before)


def _work(job: Job, *, with_feedback: bool) -> None:
    ledger, workspace = job.ledger, job.run.workspace
    # The ticket was last read before the comment with which a run of ours handed it over.
    our_handovers = len(ledger.ticket.handovers) + (ledger.phase in (Phase.WAITING, Phase.DONE))
    base = workspace.repository.fetch_base(ledger.base or workspace.settings.base)
    ledger.begin_round(base.branch, workspace.checks_from_flags)
    job.channel.begin()
    ledger.hear(job.current_ticket())
    _take_answer(job)
    went_on_elsewhere = len(ledger.ticket.handovers) > our_handovers
    base = _choose_base(job, base, went_on_elsewhere=went_on_elsewhere)
    with rehearsed(job):
        _prepare(job, base)
    _describe_sketch(job)
    moving_base.resume(job, base)
    remote_branch.catch_up(job, base)
    if with_feedback and ledger.pull_url:
        pull_request.fetch_feedback(job, base)
    if moving_base.is_between_tasks(job):
        moving_base.take_in(job, base)
    _build(job)

    # What was pushed meanwhile, to the branch or to the base, is validated with the rest.
    base = stack.settle(job, workspace.repository.fetch_base(ledger.base))
    remote_branch.catch_up(job, base)
    moving_base.take_in(job, base)
    plan = _build(job)

    pull_request.publish(job, plan, base)
    ledger.deliver(delivered := job.worktree.head(), job.run.delivery)
    # A comment that came during the last calls must not end up before "Completed", unread.
    if job.current_ticket() != ledger.ticket:
        return _work(job, with_feedback=False)
    if not job.worktree.shared_branch.release():
        job.run.warn(
            f"Your checkout of {ledger.branch} has changes that are in the way of the new work. "
            f"`git merge {delivered[:12]}` brings it in."
        )
    where = branch_comments.describe(ledger, is_pushed=job.run.forge.shares_branches)
    ledger.keep_receipt(text := receipt.write(job, where))
    job.channel.finish(text, Receipt(delivered, job.run.lands))
    ledger.finish()
    history.record(job.records, "done", where)
    return None


def _choose_base(job: Job, base: Base, *, went_on_elsewhere: bool) -> Base:
    """Return what the ticket's branch builds on, the base or a blocker's branch, and record it."""
    ledger, run = job.ledger, job.run
    if isinstance(job.channel, BoardChannel):
        stack.lay(run, job.channel.project.board, job.channel.card, ledger)
    remote_branch.adopt(job, base, went_on_elsewhere=went_on_elsewhere)
    remote_branch.avoid_namesake(job)
    if ledger.pull_url:
        base = remote_branch.heed_target(job, base)
    if isinstance(job.channel, BoardChannel):
        foundations.lay(job, job.channel.project.board, job.channel.card, base)
    base = stack.settle(job, base)
    ledger.start_from(ledger.start_commit or base.commit)
    return base


def _build(job: Job) -> state.Plan:
    if job.ledger.has_stale_init:
        # Not every `init` bears repeating, and the checks tell whether its failure matters.
        if failure := job.run_init():
            job.run.warn(f"After the merge, the init command failed. {failure.for_terminal()}")
        _finish_init(job)
    return steps.build(job)


def _take_answer(job: Job) -> None:
    ledger = job.ledger
    if question := ledger.unanswered:
        raise QuestionError(question.text)
    if ledger.question:
        ledger.take_answer()
    if ledger.ticket.description == LEFT_OUT and not ledger.heard:
        raise QuestionError(
            "This ticket's author is no member of the project, so its text is withheld from the "
            "agent. What should be done, in your own words?"
        )


def _prepare(job: Job, base: Base) -> None:
    ledger = job.ledger
    if not job.folder.exists():
        ledger.lose_worktree()
    job.worktree.ensure(ledger.shared_commit or ledger.start_commit or base.commit)
    job.worktree.take_branch()
    state.prepare(job.state)
    for name in job.worktree.empty_submodules():
        job.run.warn(f"The submodule {name} cannot be cloned, so it stays empty in the worktrees.")
    if not ledger.is_initialised:
        _initialise(job)


def _describe_sketch(job: Job) -> None:
    ledger = job.ledger
    if job.image and not ledger.ticket.description:
        seen = call_role(job, Role.TICKET_CREATOR, Sketch, {}, "describing the sketch")
        ledger.hear(ledger.ticket.reworded(seen.summary, seen.description))


def _initialise(job: Job) -> None:
    before = job.worktree.uncommitted_files()
    job.run_checkout_hook(job.folder)
    if job.worktree.uncommitted_files() != before:
        _refuse_leftovers(job, "the post-checkout hook")
    if failure := job.run_init():
        advice = job.run.sandbox_advice(Place.INIT)
        raise CapError(f"the init command failed. {failure}", f"{failure.output}\n{advice}")
    _finish_init(job)


def _finish_init(job: Job) -> None:
    job.ledger.initialise()
    if job.run.workspace.settings.init:
        _refuse_leftovers(job, "the init command")


def _refuse_leftovers(job: Job, maker: str) -> None:
    if files := job.worktree.uncommitted_files():
        raise CapError(
            f"{maker} changed files that git does not ignore: {abridged(', '.join(files))}"
            ". They would be committed, unless you undo that or add them to .git/info/exclude."
        )


def stop(job: Job, failure: Failure) -> Ending:
    """Block the ticket with the failure's summary, and ask how to go on."""
    logs = f"`clawban work logs {job.key}` has the details. " if failure.output else ""
    kept = f"{logs}The work is kept on `{job.ledger.branch}`."
    question = f"I stopped: {failure.summary}\n\n{kept} How should I go on?"
    return wait(job, failure.reworded(question), is_cap=True)


def wait(job: Job, question: Failure, *, is_cap: bool) -> Ending:
    """Ask the question. Its output goes only to the terminal and to `work logs`."""
    ledger, text = job.ledger, job.run.masked(question.summary)
    job.current_ticket()  # A ticket that was closed or moved meanwhile stays as it is.
    if ledger.question is None or job.run.masked(ledger.question.text) != text:
        ledger.ask(text, is_cap=is_cap)
        if job.run.forge.shares_branches and ledger.board_ref:
            _hand_on(job)
    else:
        is_cap = ledger.question.is_cap
    is_handed_on = job.run.forge.shares_branches and ledger.shared_commit and not ledger.pull_url
    where = [branch_comments.describe(ledger, is_pushed=True)] if is_handed_on else []
    job.channel.ask(paragraphs(text, *where))
    ledger.wait()
    history.record(job.records, "asked", question.with_output())
    code = Code.WORK_STOPPED if is_cap else Code.NEEDS_ANSWER
    message = f"{job.key} asks: {question.for_terminal()}"
    hint = job.channel.how_to_answer()
    if is_cap and checks.holding_up(job.records):
        hint = f"{hint} {job.run.sandbox_advice(Place.CHECKS)}".strip()
    error = ClawbanError(code, message, hint)
    return Ending(ledger, error=error, failed=is_cap)


def _hand_on(job: Job) -> None:
    """Push the approved tasks if they pass the checks, so that any machine can go on with them."""
    ledger, stays = job.ledger, f"{job.key} can go on only on this machine."
    if ledger.was_delivered or not (ledger.base and ledger.start_commit):
        return
    try:
        plan = state.Plan.load(job.state)
        if not (plan and plan.completed_tasks) or state.ValidatorFeedback.load(job.state):
            return
        if (commit := plan.approved_commit) == ledger.shared_commit:
            return
        has_passed = checks.pass_on(job, commit)
        job.current_ticket()  # The checks take their time.
        if has_passed:
            remote_branch.push(job, Base(ledger.base, ledger.start_commit), commit)
        else:
            job.run.warn(f"{stays} Its approved tasks have not passed the checks.")
    except ClawbanError as error:
        failure = Failure.of_error(error)
        history.record(job.records, stays, failure.with_output())
        job.run.warn(f"{stays} {failure.for_terminal()}")
