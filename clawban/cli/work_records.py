"""The subcommands of `clawban work` that tell what has happened."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from clawban.app import views
from clawban.app.failures import explained
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import word
from clawban.work.commands.logs import Logs
from clawban.work.commands.report import active_since, report_of
from clawban.work.workspace import Workspace

_HOURS_OF_A_YEAR = 366 * 24


@click.command()
@click.option(
    "--hours",
    type=click.IntRange(1, _HOURS_OF_A_YEAR),
    metavar="N",
    help="Only what was worked on in the last N hours.",
)
@json_option
def report(hours: int | None, as_json: bool) -> None:
    """Tell what was finished and what waits, with links, time and cost.

    \b
    Example: clawban work report --hours 12
    """
    with explained():
        workspace = Workspace(Path.cwd())
        start = datetime.now(UTC) - timedelta(hours=hours) if hours else None
        found = report_of(workspace, active_since(workspace, start) if start else None)
    document = views.ok(changed=False, report=found.as_json())
    hint = "`clawban work logs KEY` tells one ticket's history."
    output.result(document, found.as_text(with_output=True), hint, as_json=as_json)


@click.command()
@click.argument("key", type=word)
@click.option("--full", is_flag=True, help="Shorten nothing.")
@json_option
def logs(key: str, full: bool, as_json: bool) -> None:
    """Tell the history of one piece of work: each step, answer and failure.

    \b
    Example: clawban work logs T-1
    """
    with explained():
        found = Logs(Workspace(Path.cwd()), key)
    document = views.ok(changed=False, **found.as_json())
    hint = f"`clawban work status {found.key}` tells where it stands."
    output.result(document, found.as_text(in_full=full), hint, as_json=as_json)
