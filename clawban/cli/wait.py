"""The agent's way to stay with a ticket until a person has replied."""

from pathlib import Path

import click

from clawban.app import views
from clawban.app.wait import wait as wait_for_reply
from clawban.cli import output
from clawban.cli.output import json_option
from clawban.cli.params import seconds, ticket_argument, unused_agent_option
from clawban.cli.reading import print_ticket


@click.command()
@ticket_argument
@click.option("--timeout", type=seconds, help="Give up after this long. By default, never.")
@unused_agent_option
@json_option
def wait(ticket: str, timeout: float | None, as_json: bool) -> None:
    """Block until a person has replied, then print the ticket.

    The reply may come from the todo file or on the platform, and needs no watcher. Closing the
    ticket ends the wait too. A timeout is the info code no_reply, with exit 0.

    \b
    Example: clawban wait T-1 --timeout 600
    """
    if found := wait_for_reply(Path.cwd(), ticket, timeout, lambda text: output.warn([text])):
        print_ticket(found, as_json)
    else:
        document = views.no_reply(ticket)
        hint = "repeat the command, or take other work with `clawban next`."
        output.result(document, document["message"], hint, as_json=as_json)
