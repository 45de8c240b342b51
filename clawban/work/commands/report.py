"""`work report`: what was finished, and what waits and why.

A ledger knows only how Clawban left a ticket, so the board and the pull requests are asked too.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from clawban.app.failures import explained
from clawban.app.project import Project, open_project
from clawban.core.acceptance import read_acceptance
from clawban.core.errors import ClawbanError, Code
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Card, Stage
from clawban.forges.port import HOW_TO_START_CI, CheckState, PullStatus
from clawban.work import history
from clawban.work.commands.report_format import BacklogEntry, Report, TicketEntry, WorkOutcome
from clawban.work.failure import Failure
from clawban.work.forge import follow_up, merges
from clawban.work.ledger import Ledger, Phase, Spending
from clawban.work.roles.budget import unpaid
from clawban.work.workspace import Workspace

_MOST_QUEUED = 20


def report_of(
    workspace: Workspace, keys: Collection[str] | None = None, spent: Spending | None = None
) -> Report:
    """Return the report on all work here, or only on `keys`.

    `spent`, if given, takes the place of the sum of what those tickets have cost.
    """
    report = Report()
    ledgers = [each for each in workspace.ledgers() if keys is None or each.ticket.key in keys]
    cards: dict[str, Card | None] = {}
    accepted: set[str] = set()
    with _warning_on_failure(report, "The board"), open_project(workspace.start) as project:
        cards = _read_cards(project, ledgers)
        accepted = _read_accepted(project, ledgers, cards)
        _add_backlog(report, project)
    for ledger in ledgers:
        entry = _entry_from_ledger(workspace, ledger)
        if ledger.board_ref in accepted and entry.outcome is not WorkOutcome.MERGED:
            entry.outcome = WorkOutcome.ACCEPTED
            entry.reason = ledger.landing_note or "`clawban work land` merges it."
        if ledger.board_ref in cards:
            _update_from_board(entry, cards[ledger.board_ref])
        report.entries.append(entry)
        report.spent.add(entry.spent)
    with _warning_on_failure(report, "The pull requests"):
        for entry, ledger in zip(report.entries, ledgers, strict=True):
            if ledger.pull_url and entry.outcome is not WorkOutcome.MERGED:
                _update_from_pull_request(entry, workspace, ledger)
    with _warning_on_failure(report, "The base"):
        for entry, ledger in zip(report.entries, ledgers, strict=True):
            if not ledger.pull_url and entry.outcome is not WorkOutcome.MERGED:
                _update_from_base(entry, workspace, ledger)
    report.entries.sort(key=lambda entry: entry.began_at.timestamp() if entry.began_at else 0)
    report.entries += (
        TicketEntry(key=key, outcome=WorkOutcome.DAMAGED, reason=f"{error.message} {error.hint}")
        for key, error in workspace.damaged_ledgers().items()
    )
    report.spent = spent or report.spent
    return report


def active_since(workspace: Workspace, moment: datetime) -> list[str]:
    """Return the keys of the work whose history has an event at or after `moment`."""
    keys = (ledger.ticket.key for ledger in workspace.ledgers())
    return [
        key for key in keys if any(e.at >= moment for e in history.read(workspace.records(key)))
    ]


def _entry_from_ledger(workspace: Workspace, ledger: Ledger) -> TicketEntry:
    """Return a ticket's entry as the local records have it, without asking the board."""
    key = ledger.ticket.key
    events = history.read(workspace.records(key))
    outcome, reason = _recorded_outcome(workspace, ledger)
    spent = ledger.total.model_copy()
    with suppress(ClawbanError):  # A damaged file stops the ticket's next run, which names it.
        spent.add(unpaid(workspace.records(key)))
    return TicketEntry(
        key=key,
        summary=ledger.ticket.summary,
        outcome=outcome,
        reason=reason,
        pull_request=ledger.pull_url,
        branch=ledger.branch,
        builds_on=next(iter(ledger.stack), None),
        receipt=ledger.receipt,
        spent=spent,
        began_at=events[0].at if events else None,
        last_active_at=events[-1].at if events else None,
    )


def _recorded_outcome(workspace: Workspace, ledger: Ledger) -> tuple[WorkOutcome, str]:
    """Return how a ticket stands according to its ledger, and the reason."""
    if ledger.pull_fate == "merged" and ledger.phase is not Phase.WAITING:
        return WorkOutcome.MERGED, ""
    match ledger.phase:
        case Phase.DONE if ledger.sent_back:
            return WorkOutcome.UNFINISHED, f"It was not merged, since {ledger.sent_back}."
        case Phase.DONE:
            return WorkOutcome.FINISHED, ""
        case Phase.WAITING:
            return WorkOutcome.WAITING, ledger.question.text if ledger.question else ""
        case Phase.STOPPED:
            return WorkOutcome.STOPPED, "The ticket was closed, moved or taken over."
        case Phase.WORKING if workspace.is_running(ledger.ticket.key):
            return WorkOutcome.UNFINISHED, "A run is working on it."
        case Phase.WORKING:
            return WorkOutcome.UNFINISHED, "It was interrupted. The same command resumes it."


def _update_from_board(entry: TicketEntry, card: Card | None) -> None:
    """Correct an entry for what has become of its ticket. `card` is None if that is gone."""
    entry.url = card.url if card else None
    if entry.outcome in (WorkOutcome.MERGED, WorkOutcome.ACCEPTED):
        return
    if card is None or card.closed:
        entry.outcome = WorkOutcome.STOPPED
        entry.reason = "The ticket was closed." if card else "The ticket was deleted or moved away."
    elif card.stage is Stage.BACKLOG:
        entry.outcome = WorkOutcome.UNFINISHED
        entry.reason = "It is back in the backlog, for the next run."
    elif entry.outcome is WorkOutcome.WAITING and card.stage is not Stage.BLOCKED:
        entry.outcome = WorkOutcome.STOPPED
        entry.reason = f"Someone else has moved the ticket to {card.state}."
    elif entry.outcome is not WorkOutcome.WAITING and card.stage is Stage.BLOCKED:
        entry.outcome, entry.reason = WorkOutcome.WAITING, "Someone else has blocked the ticket."


def _update_from_pull_request(entry: TicketEntry, workspace: Workspace, ledger: Ledger) -> None:
    """Correct an entry for its pull request's state, checks and feedback."""
    is_asked_since_merge = entry.outcome is WorkOutcome.WAITING and ledger.pull_fate == "merged"
    if (
        is_asked_since_merge
        or (status := workspace.pull_status(workspace.forge_of(ledger), ledger)) is None
    ):
        return
    if status.pull.state == "MERGED":
        entry.outcome, entry.reason = WorkOutcome.MERGED, ""
    elif entry.outcome is not WorkOutcome.FINISHED:
        return
    elif follow_up.has_ended(status.pull):
        entry.outcome, entry.reason = WorkOutcome.STOPPED, "The pull request was closed unmerged."
    elif status.pull.lost_its_base:
        entry.outcome = WorkOutcome.UNFINISHED
        entry.reason = f"{follow_up.LOST_ITS_BASE}. The loop or `work land` opens a new one."
    elif faults := _describe_faults(status, ledger):
        entry.outcome, entry.reason = WorkOutcome.UNFINISHED, f"On the pull request, {faults}."
    elif needs := _steps_for_person(status, ledger):
        entry.outcome, entry.reason = WorkOutcome.WAITING, needs
    else:
        entry.reason = _describe_checks(status)


def _update_from_base(entry: TicketEntry, workspace: Workspace, ledger: Ledger) -> None:
    """Correct the entry of work with no pull request for a merge or a conflict."""
    is_over = ledger.phase is Phase.DONE or entry.outcome in (
        WorkOutcome.STOPPED,
        WorkOutcome.ACCEPTED,
    )
    if is_over and merges.is_merged(workspace, ledger):
        if entry.outcome is not WorkOutcome.UNFINISHED or ledger.sent_back:
            entry.outcome, entry.reason = WorkOutcome.MERGED, ""
    elif entry.outcome is WorkOutcome.FINISHED and merges.has_conflict(workspace, ledger):
        entry.outcome, entry.reason = WorkOutcome.UNFINISHED, f"It conflicts with `{ledger.base}`."
    elif entry.outcome is WorkOutcome.ACCEPTED and merges.has_conflict(workspace, ledger):
        entry.reason = f"It conflicts with `{ledger.base}`, so landing will send it back."


def _describe_faults(status: PullStatus, ledger: Ledger) -> str:
    """Name a pull request's failed checks, conflict and new feedback. Empty if it has none."""
    feedback = follow_up.new_causes(status, ledger).feedback
    conflict = status.base_commit if status.has_conflict else None
    return follow_up.Causes(feedback, follow_up.failed(status), conflict).describe(status.pull.base)


def _steps_for_person(status: PullStatus, ledger: Ledger) -> str:
    """Return a line for each thing on a pull request that no round will see to."""
    needs = [
        f"Approve {follow_up.named(check)} or run it again: it is on hold, or was cancelled."
        for check in status.checks_that(CheckState.HELD)
    ]
    if status.lacks_ci and not status.is_pending:
        needs.append(f"CI has not run on the pull request's newest commit. {HOW_TO_START_CI}")
    unhandled = follow_up.unhandled(status, ledger)
    if not all(item.is_approval for item in unhandled):
        needs.append(
            f"A review bot has more to say after {follow_up.MOST_BOT_ROUNDS} rounds. "
            f"`clawban work review {ledger.ticket.key}` gives it another."
        )
    return "\n".join(needs)


def _describe_checks(status: PullStatus) -> str:
    if status.is_pending:
        return "GitHub has not finished checking it."
    return "Its checks pass." if status.checks else "GitHub ran no checks on it."


def _read_cards(project: Project, ledgers: Sequence[Ledger]) -> dict[str, Card | None]:
    """Return the cards of those ledgers that are this board's, by ref. One that is gone is None."""
    board = project.board
    refs = [ref for each in ledgers if (ref := each.board_ref or "").startswith(f"{board.name}#")]
    found = board.cards([board.exact_name(ref.rpartition("#")[2]) for ref in refs]) if refs else ()
    return dict.fromkeys(refs) | {board.ref(card): card for card in found}


def _read_accepted(
    project: Project, ledgers: Sequence[Ledger], cards: dict[str, Card | None]
) -> set[str]:
    """Return the refs of the tickets that are accepted, and not known to be merged."""
    board = project.board
    unmerged = (cards.get(each.board_ref or "") for each in ledgers if each.pull_fate != "merged")
    done = [card for card in unmerged if card and card.close_reason == "done"]
    threads = board.threads(done) if done else ()
    return {board.ref(thread.card) for thread in threads if read_acceptance(board, thread)}


def _add_backlog(report: Report, project: Project) -> None:
    """Add the head of the backlog to the report, with what each ticket waits for."""
    backlog = list(filter(project.config.pick.admits, project.board.queue().backlog))
    plan, first = Plan(project.board), backlog[:_MOST_QUEUED]
    plan.note(backlog)
    plan.read_ahead(first)
    unvetted = project.find_unvetted(first)
    report.backlog = [
        BacklogEntry(
            id=card.id,
            title=card.title,
            url=card.url,
            waits_for=[each.id for each in plan.waits_for(card)],
            unvetted=card.uid in unvetted,
        )
        for card in first
    ]
    report.backlog_total = len(backlog)


@contextmanager
def _warning_on_failure(report: Report, what: str) -> Iterator[None]:
    """Turn the block's error into a warning in the report that `what` could not be read.

    A report is wanted most after something broke, so it does without what it cannot read.
    """
    try:
        with explained():
            yield
    except ClawbanError as error:
        if error.code is not Code.NOT_CONFIGURED:
            doubt = f"{what} could not be read, so this may be out of date."
            report.warnings.append(Failure(doubt, error.message))
