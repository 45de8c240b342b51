"""Creates, edits, moves, closes and parks a project's tickets."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from clawban.app.project import Project
from clawban.core import editing
from clawban.core.editing import Edit
from clawban.core.errors import ClawbanError, Code
from clawban.core.pauses import today
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Card, Stage, VerbResult


def create(
    project: Project, title: str, body: str, key: str | None, place: Edit, *, top: bool
) -> VerbResult:
    """Add a backlog ticket, with the parent, blockers and due date that `place` gives."""
    outcome = editing.create(project.board, title, body, key, place, top=top)
    if top and not outcome.changed:
        project.warnings.append(
            f"{outcome.card.id} was there already, so it keeps its place. `move --top` moves it."
        )
    return _record_with_relatives(project, outcome, place)


def edit(project: Project, ticket: str, wanted: Edit) -> VerbResult:
    """Make the `wanted` changes to a ticket's text, blockers, parent and due date."""
    is_moving_out = project.board.calls_cost and wanted.parent is not None
    former = project.board.thread(ticket).card.parent if is_moving_out else None
    outcome = editing.edit(project.board, ticket, wanted, project.calling_agent)
    if outcome.card.stage is Stage.IN_PROGRESS:
        now = project.show(outcome.card.uid)
        outcome = outcome._replace(claim=now.claim)
        if project.calling_agent:
            from clawban.app import reporting

            fields = [
                name for name in ("title", "body", "due") if getattr(wanted, name) is not None
            ]
            reporting.note_own_edit(project, now.card, fields)
    return _record_with_relatives(project, outcome, wanted, [former.uid] if former else [])


def move(
    project: Project, ticket: str, *, top: bool, bottom: bool, before: str | None
) -> VerbResult:
    """Put a ticket at the top or the bottom of the backlog, or before another."""
    agent = project.calling_agent
    return project.record_change(
        editing.move(project.board, ticket, top=top, bottom=bottom, before=before, agent=agent)
    )


def close(
    project: Project, ticket: str, *, cancel: bool = False, reason: str | None = None
) -> VerbResult:
    """Close a ticket as done, or with `cancel` as not planned."""
    board, agent = project.board, project.calling_agent
    if cancel:
        return project.record_change(editing.cancel(board, ticket, reason or "", agent))
    if reason is not None:
        raise ClawbanError(
            Code.USAGE, "Only a cancelled ticket takes a reason.", "Add --cancel, or drop --reason."
        )
    return project.record_change(editing.close(board, ticket, agent))


def park(project: Project, ticket: str, until: str | None) -> VerbResult:
    """Park a ticket and the backlog under it, until a date if one is given."""
    day = None if until is None else _read_date(until, "Give --until as YYYY-MM-DD.")
    if day and day <= today():
        raise ClawbanError(Code.USAGE, f"{day} has come already.", "Give --until a later date.")
    return _record_all(project, *editing.park(project.board, ticket, day, project.calling_agent))


def unpark(project: Project, ticket: str) -> VerbResult:
    """Return a parked ticket to the backlog, with those that were parked along with it."""
    return _record_all(project, *editing.unpark(project.board, ticket, project.calling_agent))


def read_due(text: str | None) -> date | Literal[False] | None:
    """Parse `--due` for `Edit.due`. "2027-01-15" gives that date, and "none" gives False."""
    if text is None:
        return None
    return text.lower() != "none" and _read_date(text, "Give --due as YYYY-MM-DD, or as none.")


def read_parent(parent: str | None, *, no_parent: bool) -> str | Literal[False] | None:
    """Turn `--parent` and `--no-parent` into `Edit.parent`: an id, False for none, or None."""
    if no_parent and parent is not None:
        raise ClawbanError(Code.USAGE, "--parent and --no-parent disagree.", "Leave one out.")
    return False if no_parent else parent


def _read_date(text: str, hint: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ClawbanError(Code.USAGE, f"{text!r} is not a date.", hint) from None


def _record_all(project: Project, card: Card, changed: Sequence[Card]) -> VerbResult:
    """Record each ticket that a verb on `card` has changed."""
    for each in changed:
        project.record_change(VerbResult(each, True))
    return VerbResult(card, bool(changed))


def _record_with_relatives(
    project: Project, outcome: VerbResult, edit: Edit, others: Sequence[str] = ()
) -> VerbResult:
    """Record an edit. If it changed relations, also store the ticket, its parent and `others`.

    A platform may not report a ticket as changed when only its relations are.
    """
    project.record_change(outcome)
    is_related = edit.after or edit.not_after or edit.parent is not None
    if outcome.changed and is_related and project.board.calls_cost:
        plan = Plan(project.board)
        try:
            cards = plan.read([outcome.card.uid, *others])
            cards += plan.read([card.parent.uid for card in cards[:1] if card.parent])
        except ClawbanError as error:
            project.warnings.append(f"The todo file may show this late. {error.message}")
        else:
            # As unread, since these cards may already count a comment that nobody has seen.
            project.catalog.record_writes(cards)
            project.layout.wake_watcher()
    return outcome
