"""What is on the board, and what waits for the person. Neither board nor file is written."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clawban.app import known_projects, questions, standing, views
from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.app.project import Project, open_project
from clawban.app.views import Json
from clawban.core.errors import ClawbanError
from clawban.core.selection import in_order
from clawban.core.tickets import WAITING, Card, Claim, Stage, Thread


class _Survey(NamedTuple):
    """What is known of the tickets beside their cards, by uid."""

    asked: Mapping[str, questions.Asked]
    claims: Mapping[str, Claim]
    readiness: standing.Readiness

    def ticket(self, card: Card) -> Json:
        asked = self.asked.get(card.uid)
        return views.card(card) | {
            "question": asked and _question(asked),
            "claim": views.claim(self.claims.get(card.uid)),
            "waits_for": self.readiness.waits_for.get(card.uid),
            "unvetted": card.uid in self.readiness.unvetted,
        }


def board(project: Project, limit: int) -> Json:
    """The first `limit` tickets of each stage, the backlog in the order that `next` follows."""
    waiting, started = _read_catalog(project)
    asked = {each.card.uid: each for each in questions.asked(project, waiting)}
    top = list(islice(project.board.queue().backlog, limit))
    claims = standing.claims(project, started)
    survey = _Survey(asked, claims, standing.readiness(project, top))
    cards = [thread.card for thread in (*waiting, *started)]
    by_wait = in_order(cards, {uid: position for position, uid in enumerate([*asked, *claims])})
    columns = []
    for stage in Stage:
        staged = top if stage is Stage.BACKLOG else [c for c in by_wait if c.stage is stage]
        tickets = list(map(survey.ticket, staged[:limit]))
        total = max(project.catalog.count(stage), len(tickets))
        columns.append({"stage": stage.value, "total": total, "tickets": tickets})
    unanswered = sum(not each.answered for each in asked.values())
    return views.ok(
        stages=columns,
        waiting=unanswered + sum(claim.stale for claim in claims.values()),
        unchecked=survey.readiness.unchecked,
        cycle=survey.readiness.cycle,
        warnings=project.warnings,
    )


def inbox(project: Project) -> Json:
    """Open questions and then stale claims, oldest first; and how the rest of the work stands."""
    waiting, started = _read_catalog(project)
    asked = {each.card.uid: each for each in questions.asked(project, waiting) if not each.answered}
    claims = standing.claims(project, started)
    readiness = standing.readiness(project)
    survey = _Survey(asked, claims, readiness)
    cards = {thread.card.uid: thread.card for thread in started}
    stale = [cards[uid] for uid, claim in claims.items() if claim.stale]
    return views.ok(
        file=str(project.todo_file),
        tickets=list(map(survey.ticket, [*(each.card for each in asked.values()), *stale])),
        claimed=[survey.ticket(cards[uid]) for uid, claim in claims.items() if not claim.stale],
        not_ready=list(map(survey.ticket, readiness.not_ready)),
        unchecked=readiness.unchecked,
        cycle=readiness.cycle,
        warnings=project.warnings,
    )


def every_inbox(progress: Callable[[str], None]) -> Json:
    """The inbox of each project on this machine, or else its error."""
    warnings: list[str] = []
    with explained():
        folders = _with_the_current(known_projects.folders(warnings.append))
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


def _with_the_current(folders: list[Path]) -> list[Path]:
    """It may be on no list, as where the home cannot be written."""
    with suppress(OSError):
        here = Layout.search(Path.cwd())
        if here and here.home.resolve() not in (Layout.at(each).home for each in folders):
            return [here.config.parents[1], *folders]
    return folders


def _read_catalog(project: Project) -> tuple[list[Thread], list[Thread]]:
    """The tickets that wait, and those in progress."""
    catalog = project.catalog
    catalog.refresh(full=catalog.full_read_is_due)
    return list(catalog.threads(*WAITING)), list(catalog.threads(Stage.IN_PROGRESS))


def _question(asked: questions.Asked) -> Json:
    question = asked.question
    return {
        "kind": question.kind.value,
        "text": question.text,
        "asked_at": views.timestamp(question.asked_at),
        "waited_seconds": max(0, int((datetime.now(UTC) - question.asked_at).total_seconds())),
        "answered": asked.answered,
        "line": asked.line,
    }
