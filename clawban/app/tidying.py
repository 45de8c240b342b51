"""The one use case that moves and removes lines of the todo file."""

from typing import TYPE_CHECKING

from clawban.app import mirroring
from mdbridge import file
from mdbridge.document import Document, parse
from mdbridge.rewrite import rewrite
from mdbridge.sync import tidy as planning
from mdbridge.sync.report import Report

if TYPE_CHECKING:
    from clawban.app.project import Project

_ORDER = ("blocked", "inreview", "inprogress", "backlog")


def tidy(project: "Project", *, dry_run: bool = False) -> tuple[Report, list[planning.Entry]]:
    """Sync first, so that answers are on the board and stages are current."""
    report = mirroring.sync(project, dry_run=dry_run)
    tracker = mirroring.tracker(project, report.warn, dry_run=dry_run)

    def plan(document: Document) -> tuple[str, planning.Tidied]:
        tidied = planning.tidy(document, tracker, _ORDER)
        return tidied.text, tidied

    with mirroring.pass_lock(project):
        if dry_run:
            _, tidied = plan(parse(file.read(project.todo_file).text))
        else:
            tidied = rewrite(project.todo_file, plan)
    for warning in tidied.warnings:
        report.warn(warning)
    return report, tidied.entries
