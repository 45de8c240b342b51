"""Prints a unit that keeps the watcher running."""

from pathlib import Path

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.app.service import MANAGERS, describe
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import poll_file_option


@click.command()
@click.argument("manager", type=click.Choice(list(MANAGERS)))
@click.option(
    "--env-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of NAME='value' lines for secrets, such as CLAWBAN_NOTIFY. Read at each start.",
)
@poll_file_option
@json_option
def service(manager: str, env_file: Path | None, poll_file: bool, as_json: bool) -> None:
    """Print a unit that keeps this project's watcher running.

    \b
    Example: clawban service systemd
    """
    with open_project() as project:
        unit = MANAGERS[manager](describe(project, env_file, poll_file=poll_file))
    output.warn(unit.warnings)
    hint = f"save it as {unit.path}, then run `{unit.start}`."
    if as_json:
        document = views.ok(changed=False, unit=unit.text, file=unit.path, start=unit.start)
        output.result(document, unit.text, hint, as_json=True)
    else:
        # Only the unit goes to stdout, in UTF-8 whatever the locale, so that it can be redirected.
        click.echo(unit.text.encode(), nl=False)
        output.say(f"Next: {hint}", err=True)
