"""`clawban list`."""

import click

from clawban.app import ticket_list, views
from clawban.app.project import open_project
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import unused_agent_option, word
from clawban.cli.ticket_text import heading
from clawban.core.listing import DEFAULT_LIMIT, Query
from clawban.core.tickets import Stage


def _stage(value: str) -> Stage:
    try:
        return Stage("stage:" + value.lower().removeprefix("stage:"))
    except ValueError:
        raise click.BadParameter(f"give one of {', '.join(s.word for s in Stage)}.") from None


@click.command("list")
@click.option("--stage", type=_stage, metavar="STAGE", help="Only this stage, such as in-review.")
@click.option("--ready", is_flag=True, help="Only tickets that `next` may hand out.")
@click.option("--search", type=word, default="", help="Words in the title, body or comments.")
@click.option("--closed", is_flag=True, help="The closed tickets instead, last updated first.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Print at most so many.",
)
@unused_agent_option
@json_option
def list_(
    *, stage: Stage | None, ready: bool, search: str, closed: bool, limit: int, as_json: bool
) -> None:
    """List or search tickets, the backlog first and in its order.

    \b
    Example: clawban list --ready --search carts
    """
    with open_project() as project:
        document = ticket_list.matching(project, Query(stage, ready, search, closed, limit))
    rows, total = list(map(_row, document["tickets"])), document["total"]
    count = output.count(total, "ticket")
    rows.append(f"{count}." if len(rows) == total else f"{len(rows)} of {count}; raise --limit.")
    if unsearched := document["unsearched"]:
        older = output.count(unsearched, "older ticket")
        rows.append(f"To spare calls, the comments of {older} were not searched.")
    output.result(document, "\n".join(rows), "`clawban show ID` prints one.", as_json=as_json)


def _row(ticket: views.Json) -> str:
    notes = {"child of": ticket["parent"], "due": ticket["due"]}
    return heading(ticket) + "".join(f" ({name} {note})" for name, note in notes.items() if note)
