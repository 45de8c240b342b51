"""The subcommands that start or resume work: each finds its job, and runs the pipeline on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from clawban.app.project import Project, open_project
from clawban.core.claim_history import read_claim
from clawban.core.errors import ClawbanError, Code
from clawban.core.selection import NoWork
from clawban.core.tickets import Stage
from clawban.work.automation import awaits_review
from clawban.work.channel import TerminalChannel, sync_file
from clawban.work.commands.land import Lander
from clawban.work.commands.started_tickets import started_here
from clawban.work.commands.ticket import channel_to, new_ledger, run_ticket
from clawban.work.forge import stack
from clawban.work.job import Job, Run
from clawban.work.ledger import Ledger
from clawban.work.names import Names
from clawban.work.pipeline.lifecycle import Ending, run_job
from clawban.work.state import WorkTicket


def work_item(
    run: Run,
    ticket: WorkTicket,
    *,
    answer: str | None = None,
    image: Path | None = None,
    with_feedback: bool = False,
) -> Ending:
    """Run the pipeline on work that is on no board, such as a task or a Jira issue."""
    with run.workspace.claim(ticket.key):
        records = run.workspace.records(ticket.key)
        ledger = run.workspace.ledger(ticket.key) or new_ledger(ticket).kept_in(records)
        if ledger.board_ref:
            raise ClawbanError(
                Code.USAGE,
                f"{ticket.key} is a ticket of the board here.",
                f"Run `clawban work ticket {ticket.key}`, or use another key.",
            )
        reworded = ledger.ticket.reworded(ticket.summary, ticket.description)
        if not image and reworded != ledger.ticket:
            ledger.hear(reworded)
        if answer:
            _add_answer(run, ledger, answer)
        job = Job(run, TerminalChannel(), ledger, image)
        return run_job(job, with_feedback=with_feedback)


def work_ticket(run: Run, name: str) -> Ending:
    """Run the pipeline on the board's ticket that `name` identifies."""
    with _open(run) as project:
        return _work_ticket(run, project, name)


def work_next(run: Run) -> Ending | NoWork:
    """Run the pipeline on our interrupted ticket if there is one, or else on the next ready one."""
    with _open(run) as project:
        for landing in Lander(run).land_ticked(project) if run.lands else ():
            run.say(landing.describe())
        names = Names.of(project.layout, run.name)
        for card, name, is_running in started_here(run.workspace, project, names):
            # A loop's job is no reason to refuse, but a second run under one name is.
            if not is_running or name == run.name:
                return _work_ticket(run, project, card.uid)
        found = project.next(
            claim=run.name is not None, is_handed_in=partial(awaits_review, project.board)
        )
        for warning in project.warnings:
            run.warn(warning)
        if not isinstance(found, NoWork):
            return _work_ticket(run, project, found.card.uid)
        stacked = next(stack.startable(run, project.board, found), None)
        return _work_ticket(run, project, stacked.uid) if stacked else found


def work_review(run: Run, key: str, answer: str | None) -> Ending:
    """Run a round on the feedback that a ticket's pull request has had."""
    ledger = run.workspace.find(key)
    if ledger.pull_url is None:
        raise ClawbanError(
            Code.USAGE, f"{key} has no pull request yet.", "Finish its work with --pr first."
        )
    if ledger.board_ref is None:
        return work_item(run, ledger.ticket, answer=answer, with_feedback=True)
    board, _, uid = ledger.board_ref.rpartition("#")
    with _open(run) as project:
        if board != project.board.name or answer:
            problem = "takes its answers on the board" if answer else "belongs to another board"
            raise ClawbanError(Code.USAGE, f"{key} {problem}.", "See `clawban work status`.")
        return _work_ticket(run, project, project.board.exact_name(uid), with_feedback=True)


def _work_ticket(run: Run, project: Project, name: str, *, with_feedback: bool = False) -> Ending:
    channel = channel_to(run, project, name)
    claim = read_claim(project.board, channel.thread, project.config.claim_minutes)
    # What a loop of ours began goes on under that claim.
    is_ours = claim and Names.of(project.layout, run.name).include(claim.agent)
    with project.acting_as(claim.agent if claim and is_ours else run.name):
        channel.require_free()
        with_feedback = with_feedback or channel.card.stage is not Stage.IN_REVIEW
        return run_ticket(run, channel, with_feedback=with_feedback)


def _add_answer(run: Run, ledger: Ledger, answer: str) -> None:
    """Add `--answer` to the ledger's conversation, unless it repeats the last remark."""
    conversation, question = ledger.ticket.conversation, ledger.unanswered
    # A command is repeated after a crash, perhaps by someone who never saw the next question.
    if conversation and conversation[-1].text == answer:
        if question:
            run.warn("That was your previous answer. If it holds here too, say it in other words.")
        return
    asked = ledger.ticket.with_remark("agent", question.text) if question else ledger.ticket
    ledger.hear(asked.with_remark("person", answer))


@contextmanager
def _open(run: Run) -> Iterator[Project]:
    """Open the project under the run's name, and sync its todo file."""
    with open_project(run.workspace.start, agent=run.name) as project:
        sync_file(project, run.warn)
        yield project
