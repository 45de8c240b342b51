"""The agent's verbs, and a person's comment."""

import click

from clawban.app import views
from clawban.app.project import open_project
from clawban.cli import output, ticket_text
from clawban.cli.callers import open_as_caller, require_person
from clawban.cli.fitting import fitted
from clawban.cli.output import json_option
from clawban.cli.params import (
    agent_option,
    as_flag,
    key_option,
    markdown,
    refused_agent_option,
    text_option,
    ticket_argument,
    unused_agent_option,
)
from clawban.core.tickets import Card, Stage, Ticket
from clawban.core.verbs import Outcome

_HINTS = {
    Stage.BACKLOG: "`clawban start {id}{name}` begins the work.",
    Stage.IN_PROGRESS: "`clawban complete {id}{name} --summary …` when done, or `ask` when stuck.",
    Stage.BLOCKED: "a person's reply reopens {id}; meanwhile run `{next}`.",
    Stage.IN_REVIEW: "a person reviews {id}; meanwhile run `{next}`.",
    None: "`{next}` finds a ticket that is on the board.",
}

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
@unused_agent_option
@json_option
def show(ticket: str, every_comment: bool, page: int | None, as_json: bool) -> None:
    """Print a ticket and its conversation.

    That is its last ten comments, and its last question with the replies. The text stays under
    60,000 characters, and says what it cuts. The JSON is never cut.

    \b
    Example: clawban show T-1
    """
    with open_project() as project:
        found = project.show(ticket)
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

    It first posts the answers that wait in the todo file, and reopens answered tickets.

    \b
    Example: clawban next --json
    """
    with open_project(agent=agent) as project:
        try:
            found = project.next(claim=claim)
        finally:
            output.warn(project.warnings)
    if isinstance(found, Ticket):
        print_ticket(found, as_json, every_comment=every_comment, changed=claim)
    else:
        output.no_work(found, as_json=as_json)


@click.command()
@ticket_argument
@agent_option
@json_option
def start(ticket: str, agent: str | None, as_json: bool) -> None:
    """Move a ticket to in-progress. With a name, claim it.

    \b
    Example: clawban start T-1
    """
    with open_project(agent=agent) as project:
        outcome = project.start(ticket)
    print_outcome(outcome, "Started", as_json)


@click.command()
@ticket_argument
@agent_option
@json_option
def release(ticket: str, agent: str | None, as_json: bool) -> None:
    """End a claim, and return the in-progress ticket to the backlog.

    A person can end any agent's claim.

    \b
    Example: clawban release T-1
    """
    with open_as_caller(agent) as project:
        outcome = project.release(ticket)
    print_outcome(outcome, "Released", as_json)


@click.command()
@ticket_argument
@text_option
@key_option
@agent_option
@json_option
def update(ticket: str, text: str, key: str | None, agent: str | None, as_json: bool) -> None:
    """Report progress in a comment.

    \b
    Example: clawban update T-1 --text "The schema is done." --key schema
    """
    with open_project(agent=agent) as project:
        outcome = project.update(ticket, text, key)
    print_outcome(outcome, "Commented on", as_json)


@click.command()
@ticket_argument
@text_option
@agent_option
@json_option
def ask(ticket: str, text: str, agent: str | None, as_json: bool) -> None:
    """Ask a person, and move the ticket to blocked.

    \b
    Example: clawban ask T-1 --text "Redis or Postgres?"
    """
    with open_project(agent=agent) as project:
        outcome = project.ask(ticket, text)
    print_outcome(outcome, "Asked on", as_json)


@click.command()
@ticket_argument
@click.option("--summary", type=markdown, required=True, help="What was done, or - for stdin.")
@agent_option
@json_option
def complete(ticket: str, summary: str, agent: str | None, as_json: bool) -> None:
    """Report the work as done, and move the ticket to in-review.

    \b
    Example: clawban complete T-1 --summary "Carts now live in Postgres."
    """
    with open_project(agent=agent) as project:
        outcome = project.complete(ticket, summary)
    print_outcome(outcome, "Completed", as_json)


@click.command()
@ticket_argument
@text_option
@key_option
@agent_option
@json_option
def suggest(ticket: str, text: str, key: str | None, agent: str | None, as_json: bool) -> None:
    """Offer an idea, which shows under the ticket in the todo file.

    \b
    Example: clawban suggest T-1 --text "Add a column for the tax rate."
    """
    with open_project(agent=agent) as project:
        outcome = project.suggest(ticket, text, key)
    print_outcome(outcome, "Suggested on", as_json)


@click.command()
@ticket_argument
@text_option
@refused_agent_option
@json_option
def comment(ticket: str, text: str, as_json: bool) -> None:
    """Comment as a person. It counts as a reply, so an agent is refused.

    \b
    Example: clawban comment T-1 --text "Postgres."
    """
    require_person("comment", "Use `clawban update`, `suggest` or `ask`.")
    with open_project() as project:
        outcome = project.comment(ticket, text)
    hint = "a waiting ticket reopens with the next `clawban sync` or `clawban next`."
    print_outcome(outcome, "Commented on", as_json, hint)


def print_ticket(
    ticket: Ticket, as_json: bool, *, changed: bool = False, every_comment: bool = False
) -> None:
    document = views.shown(ticket, every_comment=every_comment) | {"changed": changed}
    show = f"clawban show {ticket.card.id}"
    read_on = f"`{show} --page 1` has all of it in pages, and `{show} --all --json` at once."
    text = "" if as_json else ticket_text.in_full(fitted(document, ticket_text.in_full, read_on))
    output.result(document, text, _hint(ticket.card), as_json=as_json)


def _print_page(ticket: Ticket, number: int, as_json: bool) -> None:
    document = ticket_text.page_of(ticket, number)
    page = document["page"]
    further = f"`clawban show {ticket.card.id} --page {number + 1}` reads on."
    hint = further if number < page["total"] else _hint(ticket.card)
    text = f"{page['text']}\n\nPage {number} of {page['total']}."
    output.result(document, text, hint, as_json=as_json)


def print_outcome(outcome: Outcome, done: str, as_json: bool, hint: str | None = None) -> None:
    document = views.written(outcome)
    lead = done if outcome.changed else "Nothing to change:"
    lines = (f"{lead} {ticket_text.heading(document['ticket'])}", outcome.card.url)
    text = "\n".join(filter(None, lines))
    output.result(document, text, hint or _hint(outcome.card), as_json=as_json)


def _hint(card: Card) -> str:
    name = as_flag()
    take_next = f"clawban next --claim{name}" if name else "clawban next"
    return _HINTS[card.stage].format(id=card.id, name=name, next=take_next)
