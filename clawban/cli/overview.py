"""The person's views of the board."""

import click

from clawban.app import overview
from clawban.app.project import open_project
from clawban.cli import output, overview_text
from clawban.cli.output import json_option
from clawban.cli.progress import showing_progress

_NOTHING_WAITS = "`clawban create --title …` gives the agent more to do."


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=10,
    metavar="N",
    help="How many tickets of each stage to list. At first 10.",
)
@json_option
def board(limit: int, as_json: bool) -> None:
    """Print the four stages side by side.

    \b
    Example: clawban board --limit 5
    """
    with open_project() as project, showing_progress(lambda: project.activity):
        document = overview.board(project, limit)
    output.warn(document["warnings"])
    if not as_json:
        overview_text.print_board(document["stages"])
    waiting = document["waiting"]
    hint = "`clawban inbox` has each question in full." if waiting else _NOTHING_WAITS
    output.result(document, overview_text.tally(waiting), hint, as_json=as_json)


@click.command()
@json_option
def inbox(as_json: bool) -> None:
    """Print what waits for you, oldest first.

    \b
    Example: clawban inbox
    """
    with open_project() as project, showing_progress(lambda: project.activity):
        document = overview.inbox(project)
    output.warn(document["warnings"])
    tickets = document["tickets"]
    if not tickets:
        hint = _NOTHING_WAITS
    elif all(ticket["question"]["line"] for ticket in tickets):
        hint = "add `Answer: …` at that line, or run `clawban comment ID --text …`."
    else:
        hint = "`clawban sync` brings the questions into the file."
    output.result(document, overview_text.inbox(tickets, document["file"]), hint, as_json=as_json)
