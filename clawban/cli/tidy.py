"""The person's command to clear out the todo file."""

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.cli import output
from clawban.cli.output import json_option
from mdbridge.file import archive_of
from mdbridge.sync.tidy import Entry


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list what would happen.")
@json_option
def tidy(dry_run: bool, as_json: bool) -> None:
    """Sync, archive the closed tickets, and order the rest.

    The archive of TODO.md is TODO.archive.md, and old log lines go there too. The order is blocked,
    in review, in progress, backlog. A closed ticket with unsent words, open sub-tasks or work
    that waits to land stays, and goes last.

    \b
    Example: clawban tidy --dry-run
    """
    with open_project() as project:
        report, entries = project.sync.tidy(dry_run=dry_run)
        path = project.todo_file
    report.warn(*project.warnings)
    output.warn(report.warnings)
    tidied = any(entry.action != "kept" for entry in entries)
    document = views.ok(
        changed=not dry_run and (tidied or report.wrote_file),
        dry_run=dry_run,
        file=str(path),
        tasks=[
            {"action": e.action, "title": e.task.head.title, "reason": e.reason} for e in entries
        ],
        warnings=report.warnings,
    )
    closing = "A dry run: nothing was changed." if dry_run else f"Tidied {path}."
    if not dry_run and (archive := archive_of(path)).exists():
        closing += f" What has left it is in {archive.name}."
    hint = "`clawban tidy` does it." if dry_run else "reload the file if it is open in an app."
    output.result(document, "\n".join([*map(_describe, entries), closing]), hint, as_json=as_json)


def _describe(entry: Entry) -> str:
    reason = f" (it holds {entry.reason})" if entry.reason else ""
    return f"{entry.action:<8} {entry.task.head.title}{reason}"
