"""`show` and `next`: the commands that print one ticket in full."""

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.cli import output, ticket_text
from clawban.cli.fitting import fitted
from clawban.cli.output import json_option
from clawban.cli.params import agent_option, ticket_argument
from clawban.cli.ticket_output import next_step
from clawban.core.tickets import Ticket

_all_option = click.option(
    "--all",
    "every_comment",
    is_flag=True,
    help="List every comment and former description, not only the last ten comments.",
)


@click.command()
@ticket_argument
@_all_option
@click.option(
    "--page",
    type=click.IntRange(min=1),
    metavar="N",
    help="Read the ticket uncut, with every comment, one page at a time.",
)
@agent_option
@json_option
def show(
    ticket: str, every_comment: bool, page: int | None, agent: str | None, as_json: bool
) -> None:
    """Print a ticket and its conversation.

    That is its last ten comments, its last question with the replies, and its brief. The text
    stays under 60,000 characters, and says what it cuts. The JSON is never cut.

    \b
    Example: clawban show T-1
    """
    with open_project(agent=agent) as project:
        found = project.with_brief(project.show(ticket))
        if not output.is_at_terminal():  # What the person reads is still news to the agent.
            project.note_seen(found)
    if page:
        _print_page(found, page, as_json)
    else:
        print_ticket(found, as_json, every_comment=every_comment)


@click.command("next")
@click.option("--claim", is_flag=True, help="Also start it, under the name that --as gives.")
@_all_option
@agent_option
@json_option
def next_(claim: bool, every_comment: bool, agent: str | None, as_json: bool) -> None:
    """Print the one ticket to work on now.

    It first syncs the todo file if that has changed, and reopens answered tickets.

    \b
    Example: clawban next --json
    """
    with open_project(agent=agent) as project:
        try:
            found = project.next(claim=claim)
        finally:
            output.warn(project.warnings)
        if isinstance(found, Ticket):
            found = project.with_brief(found)
            project.note_seen(found)
    if isinstance(found, Ticket):
        print_ticket(found, as_json, every_comment=every_comment, changed=claim)
    else:
        output.no_work(found, as_json=as_json)


def print_ticket(
    ticket: Ticket, as_json: bool, *, changed: bool = False, every_comment: bool = False
) -> None:
    document = views.shown(ticket, every_comment=every_comment) | {"changed": changed}
    show = f"clawban show {ticket.card.id}"
    read_on = f"`{show} --page 1` has all of it in pages, and `{show} --all --json` at once."
    text = "" if as_json else ticket_text.in_full(fitted(document, ticket_text.in_full, read_on))
    output.result(document, text, next_step(ticket.card), as_json=as_json)


def _print_page(ticket: Ticket, number: int, as_json: bool) -> None:
    document = ticket_text.page_of(ticket, number)
    page = document["page"]
    further = f"`clawban show {ticket.card.id} --page {number + 1}` reads on."
    hint = further if number < page["total"] else next_step(ticket.card)
    text = f"{page['text']}\n\nPage {number} of {page['total']}."
    output.result(document, text, hint, as_json=as_json)
