"""`work report`: what was finished, and what waits and why.

A ledger knows only how Clawban left a ticket, so the board and the pull requests are asked too.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from clawban.app.failures import explained
from clawban.app.project import Project, open_project
from clawban.app.pull_requests import Outcome as CheckOutcome
from clawban.app.pull_requests import PullStatus
from clawban.core.errors import ClawbanError, Code
from clawban.core.plans import Plan
from clawban.core.tickets import Card, Stage
from clawban.work import history
from clawban.work.commands.account import Entry, Outcome, Queued, Report
from clawban.work.failure import Failure
from clawban.work.forge import follow_up
from clawban.work.ledger import Ledger, Phase, Spending
from clawban.work.roles.budget import unpaid
from clawban.work.workspace import Workspace

_MOST_QUEUED = 20


def report_of(
    workspace: Workspace, keys: Collection[str] | None = None, spent: Spending | None = None
) -> Report:
    """Of all work here, or only of `keys`. `spent` takes the place of their sum."""
    report = Report()
    ledgers = [each for each in workspace.ledgers() if keys is None or each.ticket.key in keys]
    cards: dict[str, Card | None] = {}
    with _or_warning(report, "The board"), open_project(workspace.start) as project:
        cards = _read_cards(project, ledgers)
        _add_backlog(report, project)
    for ledger in ledgers:
        entry = _as_left(workspace, ledger)
        if ledger.board_ref in cards:
            _heed_board(entry, cards[ledger.board_ref])
        report.entries.append(entry)
        report.spent.add(entry.spent)
    with _or_warning(report, "The pull requests"):
        for entry, ledger in zip(report.entries, ledgers, strict=True):
            if ledger.pull_url and entry.outcome is not Outcome.MERGED:
                _heed_pull_request(entry, workspace, ledger)
    report.entries.sort(key=lambda entry: entry.began_at.timestamp() if entry.began_at else 0)
    report.entries += (
        Entry(key=key, outcome=Outcome.DAMAGED, reason=f"{error.message} {error.hint}")
        for key, error in workspace.damaged_ledgers().items()
    )
    report.spent = spent or report.spent
    return report


def active_since(workspace: Workspace, moment: datetime) -> list[str]:
    keys = (ledger.ticket.key for ledger in workspace.ledgers())
    return [
        key for key in keys if any(e.at >= moment for e in history.read(workspace.records(key)))
    ]


def _as_left(workspace: Workspace, ledger: Ledger) -> Entry:
    key = ledger.ticket.key
    events = history.read(workspace.records(key))
    outcome, reason = _ending(workspace, ledger)
    spent = ledger.total.model_copy()
    with suppress(ClawbanError):  # A damaged file stops the ticket's next run, which names it.
        spent.add(unpaid(workspace.records(key)))
    return Entry(
        key=key,
        summary=ledger.ticket.summary,
        outcome=outcome,
        reason=reason,
        pull_request=ledger.pull_url,
        branch=ledger.branch,
        builds_on=next(iter(ledger.stack), None),
        spent=spent,
        began_at=events[0].at if events else None,
        last_active_at=events[-1].at if events else None,
    )


def _ending(workspace: Workspace, ledger: Ledger) -> tuple[Outcome, str]:
    if ledger.pull_fate == "merged" and ledger.phase is not Phase.WAITING:
        return Outcome.MERGED, ""
    match ledger.phase:
        case Phase.DONE:
            return Outcome.FINISHED, ""
        case Phase.WAITING:
            return Outcome.WAITING, ledger.question.text if ledger.question else ""
        case Phase.STOPPED:
            return Outcome.STOPPED, "The ticket was closed, moved or taken over."
        case Phase.WORKING if workspace.is_running(ledger.ticket.key):
            return Outcome.UNFINISHED, "A run is working on it."
        case Phase.WORKING:
            return Outcome.UNFINISHED, "It was interrupted. The same command resumes it."


def _heed_board(entry: Entry, card: Card | None) -> None:
    entry.url = card.url if card else None
    if entry.outcome is Outcome.MERGED:
        return
    if card is None or card.closed:
        entry.outcome = Outcome.STOPPED
        entry.reason = "The ticket was closed." if card else "The ticket was deleted or moved away."
    elif card.stage is Stage.BACKLOG:
        entry.outcome = Outcome.UNFINISHED
        entry.reason = "It is back in the backlog, for the next run."
    elif entry.outcome is Outcome.WAITING and card.stage is not Stage.BLOCKED:
        entry.outcome = Outcome.STOPPED
        entry.reason = f"Someone else has moved the ticket to {card.state}."
    elif entry.outcome is not Outcome.WAITING and card.stage is Stage.BLOCKED:
        entry.outcome, entry.reason = Outcome.WAITING, "Someone else has blocked the ticket."


def _heed_pull_request(entry: Entry, workspace: Workspace, ledger: Ledger) -> None:
    is_asked_since_merge = entry.outcome is Outcome.WAITING and ledger.pull_fate == "merged"
    if is_asked_since_merge or (status := workspace.pull_status(ledger)) is None:
        return
    if status.pull.state == "MERGED":
        entry.outcome, entry.reason = Outcome.MERGED, ""
    elif entry.outcome is not Outcome.FINISHED:
        return
    elif status.pull.state == "CLOSED":
        entry.outcome, entry.reason = Outcome.STOPPED, "The pull request was closed unmerged."
    elif faults := _faults(status, ledger):
        entry.outcome, entry.reason = Outcome.UNFINISHED, f"On the pull request, {faults}."
    elif needs := _needs_of(status, ledger):
        entry.outcome, entry.reason = Outcome.WAITING, needs
    else:
        entry.reason = _checks_of(status)


def _faults(status: PullStatus, ledger: Ledger) -> str:
    feedback = follow_up.new_causes(status, ledger).feedback
    conflict = status.base_commit if status.has_conflict else None
    return follow_up.Causes(feedback, follow_up.failed(status), conflict).describe(status.pull.base)


def _needs_of(status: PullStatus, ledger: Ledger) -> str:
    """What no round will see to."""
    needs = [
        f"Approve {follow_up.named(check)} or run it again: it is on hold, or was cancelled."
        for check in status.checks_that(CheckOutcome.HELD)
    ]
    unhandled = follow_up.unhandled(status, ledger)
    if not all(item.is_approval for item in unhandled):
        needs.append(
            f"A review bot has more to say after {follow_up.MOST_BOT_ROUNDS} rounds. "
            f"`clawban work review {ledger.ticket.key}` gives it another."
        )
    return "\n".join(needs)


def _checks_of(status: PullStatus) -> str:
    if status.is_pending:
        return "GitHub has not finished checking it."
    return "Its checks pass." if status.checks else "GitHub ran no checks on it."


def _read_cards(project: Project, ledgers: Sequence[Ledger]) -> dict[str, Card | None]:
    """By ref, the tickets that are of this board. One that is gone is None."""
    board = project.board
    refs = [ref for each in ledgers if (ref := each.board_ref or "").startswith(f"{board.name}#")]
    found = board.cards([board.exact_name(ref.rpartition("#")[2]) for ref in refs]) if refs else ()
    return dict.fromkeys(refs) | {board.ref(card): card for card in found}


def _add_backlog(report: Report, project: Project) -> None:
    backlog = list(filter(project.config.pick.admits, project.board.queue().backlog))
    plan, first = Plan(project.board), backlog[:_MOST_QUEUED]
    plan.note(backlog)
    plan.read_ahead(first)
    unvetted = project.find_unvetted(first)
    report.backlog = [
        Queued(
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
def _or_warning(report: Report, what: str) -> Iterator[None]:
    """A report is wanted most after something broke, so it does without what it cannot read."""
    try:
        with explained():
            yield
    except ClawbanError as error:
        if error.code is not Code.NOT_CONFIGURED:
            doubt = f"{what} could not be read, so this may be out of date."
            report.warnings.append(Failure(doubt, error.message))
