"""`clawban board` and `clawban inbox`. They write neither the board nor the todo file."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clawban.app import known_projects, questions, views
from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.app.project import Project, open_project
from clawban.app.readiness import Readiness, check_backlog
from clawban.app.views import Json
from clawban.core.claim_history import claim_of, read_claim
from clawban.core.errors import ClawbanError, unless_gone
from clawban.core.selection import in_order
from clawban.core.tickets import WAITING, Card, Claim, Stage, Thread


class _TicketDetails(NamedTuple):
    """The questions, claims and readiness of the tickets, each by uid."""

    asked: Mapping[str, questions.TicketQuestion]
    claims: Mapping[str, Claim]
    readiness: Readiness

    def ticket(self, card: Card) -> Json:
        """Return a card as JSON, with its question, its claim and what it waits for."""
        asked, awaited = self.asked.get(card.uid), self.readiness.awaited.get(card.uid)
        return {
            **views.card(card),
            "question": asked and _question(asked),
            "claim": views.claim(self.claims.get(card.uid)),
            "waits_for": None if awaited is None else [each.id for each in awaited],
            "stalled_by": [each.id for each in awaited or () if each.cancelled],
            "unvetted": card.uid in self.readiness.unvetted,
        }


def board(project: Project, limit: int) -> Json:
    """Return the first `limit` tickets of each stage, the backlog in the order of `next`."""
    waiting, started = _read_catalog(project)
    asked = {each.card.uid: each for each in questions.current(project, waiting)}
    top = list(islice(project.board.queue().backlog, limit))
    claims = _claims(project, started)
    details = _TicketDetails(asked, claims, check_backlog(project, top))
    cards = [thread.card for thread in (*waiting, *started)]
    by_wait = in_order(cards, {uid: position for position, uid in enumerate([*asked, *claims])})
    columns = []
    for stage in Stage:
        staged = top if stage is Stage.BACKLOG else [c for c in by_wait if c.stage is stage]
        tickets = list(map(details.ticket, staged[:limit]))
        total = max(project.catalog.count(stage), len(tickets))
        columns.append({"stage": stage.value, "total": total, "tickets": tickets})
    unanswered = sum(not each.answered for each in asked.values())
    return views.ok(
        stages=columns,
        waiting=unanswered + sum(claim.stale for claim in claims.values()),
        unchecked=details.readiness.unchecked,
        cycle=details.readiness.cycle,
        warnings=project.warnings,
    )


def inbox(project: Project) -> Json:
    """Return the open questions and then the stale claims, oldest first.

    The document also lists the live claims, and the tickets that are not ready or overdue.
    """
    waiting, started = _read_catalog(project)
    asked = {
        each.card.uid: each for each in questions.current(project, waiting) if not each.answered
    }
    claims = _claims(project, started)
    readiness = check_backlog(project)
    details = _TicketDetails(asked, claims, readiness)
    cards = {thread.card.uid: thread.card for thread in started}
    stale = [cards[uid] for uid, claim in claims.items() if claim.stale]
    overdue = project.catalog.due_before(datetime.now().astimezone().date())
    return views.ok(
        file=str(project.todo_file),
        tickets=list(map(details.ticket, [*(each.card for each in asked.values()), *stale])),
        claimed=[details.ticket(cards[uid]) for uid, claim in claims.items() if not claim.stale],
        not_ready=list(map(details.ticket, readiness.not_ready)),
        overdue=[views.card(card) | {"due": str(card.due)} for card in overdue],
        unchecked=readiness.unchecked,
        cycle=readiness.cycle,
        warnings=project.warnings,
    )


def every_inbox(progress: Callable[[str], None]) -> Json:
    """Return the inbox of each project on this machine, or the error that reading it gave."""
    warnings: list[str] = []
    with explained():
        folders = _with_current_project(known_projects.folders(warnings.append))
    projects = []
    for folder in folders:
        progress(f"Reading {folder}")
        try:
            with open_project(folder) as project:
                found = inbox(project)
            warnings += (f"{folder}: {warning}" for warning in found["warnings"])
        except ClawbanError as error:
            found = views.error(error)
            warnings.append(f"{folder} could not be read. {error.message} {error.hint}")
        projects.append({"folder": str(folder), **found})
    tickets = [t | {"project": p["folder"]} for p in projects for t in p.get("tickets", ())]
    return views.ok(projects=projects, tickets=tickets, warnings=warnings)


def _with_current_project(folders: list[Path]) -> list[Path]:
    """Return the projects' folders, with the current project's added if it is missing.

    It may be on no list, as where the home cannot be written.
    """
    with suppress(OSError):
        here = Layout.search(Path.cwd())
        if here and here.home.resolve() not in (Layout.at(each).home for each in folders):
            return [here.config.parents[1], *folders]
    return folders


def _read_catalog(project: Project) -> tuple[list[Thread], list[Thread]]:
    """Refresh the catalog, and return the tickets that wait for a person and those in progress."""
    catalog = project.catalog
    catalog.refresh(full=catalog.full_read_is_due)
    return list(catalog.threads(*WAITING)), list(catalog.threads(Stage.IN_PROGRESS))


def _claims(project: Project, started: Iterable[Thread]) -> dict[str, Claim]:
    """Return the claims on the tickets in progress by uid, the oldest first."""
    board, minutes = project.board, project.config.claim_minutes
    held = [each for each in started if claim_of(each, minutes)]
    if held and not board.reports_every_comment:
        # The catalog may have missed a renewal.
        held = list(board.threads([thread.card for thread in held]))
    found = {}
    for thread in held:
        with unless_gone():
            if claim := read_claim(board, thread, minutes):
                found[thread.card.uid] = claim
    return dict(sorted(found.items(), key=lambda each: each[1].since))


def _question(asked: questions.TicketQuestion) -> Json:
    question = asked.question
    return {
        "kind": question.kind.value,
        "text": question.text,
        "asked_at": views.timestamp(question.asked_at),
        "waited_seconds": max(0, int((datetime.now(UTC) - question.asked_at).total_seconds())),
        "answered": asked.answered,
        "offers_merge": question.offers_merge,
        "line": asked.line,
    }
