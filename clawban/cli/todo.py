"""The person's commands for the todo file."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.cli import events, output
from clawban.cli.callers import require_person
from clawban.cli.group import EXIT_CODES
from clawban.cli.output import json_option
from clawban.cli.params import interval, poll_file_option, seconds
from clawban.cli.progress import showing_progress
from clawban.core.errors import ClawbanError


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list the steps.")
@click.option("--yes", is_flag=True, help="Go ahead with more than ten closes or creates.")
@json_option
def sync(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Send the todo file's edits to the board, and bring back its news.

    \b
    Example: clawban sync --dry-run
    """
    if yes and not dry_run:
        require_person("confirm held edits", "Run it without --yes, and tell them what is held.")
    with open_project() as project, showing_progress(lambda: project.activity):
        report = project.sync.run(dry_run=dry_run, confirmed=yes)
        if not dry_run:
            project.notify(report)
        path, too_large = project.todo_file, project.sync.too_large_error(report)
    report.warn(*project.warnings)
    output.warn(report.warnings)
    steps, held = views.steps(report), views.held(report)
    document = views.ok(
        changed=not dry_run and (report.wrote_file or bool(steps)),
        dry_run=dry_run,
        file=str(path),
        steps=steps,
        held=held,
        warnings=report.warnings,
    )
    state = "synced, except as noted" if held or report.warnings else "up to date"
    closing = "A dry run: nothing was changed." if dry_run else f"{path} is {state}."
    hint = "`clawban sync` does it." if dry_run else "`clawban watch` keeps it so."
    if held:
        hint = "do as the lines above say, then run `clawban sync` again."
    lines = list(map(events.describe, steps + held))
    if too_large:
        _refuse(too_large, document, lines, as_json=as_json)
    output.result(document, "\n".join([*lines, closing]), hint, as_json=as_json)


def _refuse(
    refusal: ClawbanError, document: views.Json, lines: list[str], *, as_json: bool
) -> NoReturn:
    """Unlike other failures, this one comes with all that the pass did and held."""
    if as_json:
        click.echo(json.dumps(document | views.error(refusal)))
        sys.exit(EXIT_CODES[refusal.code])
    for line in lines:
        output.say(line)
    raise refusal


@click.command()
@click.option(
    "--settle",
    type=seconds,
    help="How long the file must stay unchanged before it is read. Overrides the config.",
)
@click.option(
    "--poll",
    type=interval,
    metavar="SECONDS",
    help="How often to look at the board. Overrides the config.",
)
@poll_file_option
@json_option
def watch(settle: float | None, poll: float | None, poll_file: bool, as_json: bool) -> None:
    """Sync whenever the todo file or the board changes, until stopped.

    With --json it prints one event a line.

    \b
    Example: clawban watch --settle 2
    """
    from clawban.app import watching

    emit = partial(events.log, as_json=as_json)
    watching.watch(Path.cwd(), emit, settle, poll, poll_file=poll_file)
