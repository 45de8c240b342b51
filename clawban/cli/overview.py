"""The person's views of the board."""

from collections.abc import Sequence

import click

from clawban.app import overview
from clawban.app.project import open_project
from clawban.app.views import Json
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.progress import showing_progress

_NOTHING_WAITS = "`clawban create TITLE` gives the agent more to do."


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
    text = ""
    if not as_json:
        from clawban.cli.board_table import print_board
        from clawban.cli.overview_text import board_text

        print_board(document["stages"])
        text = board_text(document)
    hint = "`clawban inbox` has each in full." if document["waiting"] else _NOTHING_WAITS
    output.result(document, text, hint, as_json=as_json)


@click.command()
@click.option(
    "--all", "everywhere", is_flag=True, help="In every project that was used on this machine."
)
@json_option
def inbox(everywhere: bool, as_json: bool) -> None:
    """Print what waits for you, who holds what, and what is not ready.

    \b
    Example: clawban inbox --all
    """
    if everywhere:
        activities = ["Listing the projects"]
        with showing_progress(lambda: activities[-1]):
            document = overview.every_inbox(activities.append)
        hint = _every_inbox_hint(document)
    else:
        with open_project() as project, showing_progress(lambda: project.activity):
            document = overview.inbox(project)
        hint = _inbox_hint(document["tickets"])
        if not document["tickets"] and any(each["unvetted"] for each in document["not_ready"]):
            hint = "read an outsider's ticket with `clawban show ID`, then `comment` or `close`."
    output.warn(document["warnings"])
    text = ""
    if not as_json:
        from clawban.cli.overview_text import every_inbox_text, inbox_text

        text = every_inbox_text(document) if everywhere else inbox_text(document)
    output.result(document, text, hint, as_json=as_json)


def _inbox_hint(tickets: Sequence[Json]) -> str:
    questions = [ticket["question"] for ticket in tickets if ticket["question"]]
    if not tickets:
        return _NOTHING_WAITS
    if not questions:
        return "`clawban release ID` returns a ticket to the backlog."
    if not all(question["line"] for question in questions):
        return "`clawban sync` brings the questions into the file."
    if any(question["kind"] == "complete" for question in questions):
        return "tick a ticket to accept its work, or type after `Answer:` at that line."
    return "type after `Answer:` at that line, or run `clawban comment ID --text …`."


def _every_inbox_hint(document: Json) -> str:
    if not document["projects"]:
        return "`clawban setup` adds a project, and so does any command in one."
    if any(project["status"] == "error" for project in document["projects"]):
        return "run `clawban doctor` in a project that could not be read."
    return f"in the project's folder, {_inbox_hint(document['tickets'])}"
