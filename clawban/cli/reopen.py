"""Auto-reopen on its own, for a machine that has no todo file."""

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import complete_ticket, word


@click.command()
@click.argument("ticket", metavar="[ID]", type=word, required=False, shell_complete=complete_ticket)
@json_option
def reopen(ticket: str | None, as_json: bool) -> None:
    """Move answered tickets back to the backlog.

    It runs auto-reopen alone, and neither reads nor writes the todo file. With an ID it looks at
    that ticket only.

    \b
    Example: clawban reopen GH-12
    """
    with open_project() as project:
        cards = project.reopen() if ticket is None else project.reopen_one(ticket)
    output.warn(project.warnings)
    document = views.ok(
        changed=bool(cards), reopened=list(map(views.card, cards)), warnings=project.warnings
    )
    text = "\n".join(f"Reopened {card.id}: {card.title}" for card in cards)
    hint = "`clawban next` gives the ticket to work on."
    output.result(document, text or "Nothing was reopened.", hint, as_json=as_json)
