"""The commands that move a ticket through its stages, or comment on it."""

import click

from clawban.app import reporting
from clawban.app.project import open_project
from clawban.cli.callers import open_as_caller, require_person
from clawban.cli.output import json_option, warn
from clawban.cli.params import (
    agent_option,
    key_option,
    markdown,
    refused_agent_option,
    text_option,
    ticket_argument,
)
from clawban.cli.ticket_output import print_news, print_outcome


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
    """Report progress in a comment, and get the ticket's news.

    \b
    Example: clawban update T-1 --text "The schema is done." --key schema
    """
    with open_project(agent=agent) as project:
        outcome, news = reporting.update(project, ticket, text, key)
    print_news(outcome, news, as_json)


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

    It records the git branch and commit. If the ticket has news, it prints that and fails once.

    \b
    Example: clawban complete T-1 --summary "Carts now live in Postgres."
    """
    with open_project(agent=agent) as project:
        try:
            outcome = reporting.complete(project, ticket, summary)
        finally:
            warn(project.warnings)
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
