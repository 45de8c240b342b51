"""Rebuilds the ledgers of work that a named worker completed on a machine that is gone."""

from collections.abc import Sequence
from dataclasses import replace

from clawban.app.project import Project
from clawban.core.acceptance import acceptance_of
from clawban.core.conversation import HEADINGS
from clawban.core.errors import ClawbanError
from clawban.core.marks import Kind
from clawban.core.tickets import Stage, Thread
from clawban.work.automation import awaits_review
from clawban.work.commands.started_tickets import ledgers_by_uid
from clawban.work.commands.ticket import channel_to, key_for, new_ledger
from clawban.work.forge import branch_comments, remote_branch
from clawban.work.job import Job, Run
from clawban.work.names import Names


def rebuild(run: Run, project: Project, names: Names) -> None:
    """Make a ledger for each ticket that awaits review under one of our names, and has none.

    A worker on a fresh runner then follows up on the pull requests of its earlier runs.
    """
    if not run.forge.shares_branches:
        return
    known = ledgers_by_uid(run.workspace, project)
    for card, comments in list(project.catalog.threads(Stage.IN_REVIEW, Stage.IN_PROGRESS)):
        handovers = [at for at, c in enumerate(comments) if c.mark and c.mark.kind in HEADINGS]
        if card.uid in known or not (handovers and names.include(comments[handovers[-1]].agent)):
            continue
        try:
            if awaits_review(project.board, card):
                _rebuild_one(run, project, Thread(card, comments[: handovers[-1]]))
        except ClawbanError as error:
            if error.is_outage:
                raise
            run.warn(f"{card.id} cannot be followed up. {error.message} {error.hint}")


def rebuild_accepted(run: Run, project: Project, named: Sequence[str] = ()) -> None:
    """Make a ledger for each ticket that is accepted or `named`, and was shared from elsewhere."""
    if not run.workspace.repository.has_remote:
        return
    known = ledgers_by_uid(run.workspace, project)
    keys = {each.ticket.key.casefold() for each in run.workspace.ledgers()}
    threads = [project.board.thread(name) for name in named if name.casefold() not in keys]
    for card, comments in (*threads, *filter(acceptance_of, project.catalog.threads())):
        ends = [at for at, c in enumerate(comments) if c.mark and c.mark.kind is Kind.COMPLETE]
        way = branch_comments.delivery_in(comments[ends[-1]].body) if ends else None
        if way and card.uid not in known:
            _rebuild_one(replace(run, delivery=way), project, Thread(card, comments[: ends[-1]]))


def _rebuild_one(run: Run, project: Project, before_handover: Thread) -> None:
    """Make a ticket's ledger from its comments and its pushed branch, if it left any work.

    `before_handover` is the ticket with only the comments from before its completion.
    """
    workspace, channel = run.workspace, channel_to(run, project, before_handover.card.uid)
    key = key_for(workspace, channel)
    with workspace.claim(key):
        if workspace.ledger(key):
            return
        ticket = channel.as_ticket(channel.thread, key, workspace.project_name)
        job = Job(run, channel, new_ledger(ticket, channel.ref))
        base = workspace.repository.fetch_base(workspace.settings.base)
        remote_branch.adopt(job, base, went_on_elsewhere=True)
        ledger = job.ledger
        # A listed card may not tell whether its author is trusted.
        as_it_was = before_handover._replace(card=channel.card)
        pull_url = ledger.pull_url
        if not ledger.shared_commit:
            # A merge may have deleted the branch.
            pull_url = branch_comments.pull_url_in(ticket.conversation[-1].text)
        if ledger.shared_commit or pull_url:
            last_read = channel.as_ticket(as_it_was, key, workspace.project_name)
            ledger.kept_in(job.records).recover(last_read, base.branch, pull_url)
