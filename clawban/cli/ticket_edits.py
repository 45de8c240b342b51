"""The commands that create, edit, move, close and park tickets."""

from functools import partial

import click

from clawban.app import ticket_edits
from clawban.app.project import open_project
from clawban.cli import output
from clawban.cli.callers import open_as_caller
from clawban.cli.output import json_option
from clawban.cli.params import (
    agent_option,
    complete_ticket,
    key_option,
    markdown,
    ticket_argument,
    unused_agent_option,
    word,
)
from clawban.cli.ticket_output import print_outcome
from clawban.core.editing import Edit

_READY = "`clawban list --ready` shows what can start now."


_id_option = partial(click.option, metavar="ID", type=word, shell_complete=complete_ticket)
_after_option = _id_option(
    "--after", help="Wait until this ticket is closed. Repeatable.", multiple=True
)
_parent_option = _id_option("--parent", help="Be a child of this ticket.")


@click.command()
@click.argument("words", metavar="[TITLE]", type=markdown, required=False)
@click.option("--title", type=markdown, help="One line, in place of TITLE.")
@click.option("--body", type=markdown, default="", help="Markdown, or - to read it from stdin.")
@_after_option
@_parent_option
@click.option("--top", is_flag=True, help="Put it first in the backlog.")
@click.option("--due", metavar="DATE", type=word, help="YYYY-MM-DD.")
@key_option
@unused_agent_option
@json_option
def create(
    *,
    words: str | None,
    title: str | None,
    body: str,
    after: tuple[str, ...],
    parent: str | None,
    top: bool,
    due: str | None,
    key: str | None,
    as_json: bool,
) -> None:
    """Add a backlog ticket, assigned to the signed-in user.

    \b
    Example: clawban create "Keep carts" --body "A restart loses them."
    """
    if (words is None) == (title is None):
        raise click.UsageError("Give the title once: as TITLE, or with --title.")
    place = Edit(due=ticket_edits.read_due(due), parent=parent, after=after)
    with open_project() as project:
        outcome = ticket_edits.create(project, words or title or "", body, key, place, top=top)
    output.warn(project.warnings)
    print_outcome(outcome, "Created", as_json, _READY if after or parent else None)


@click.command()
@ticket_argument
@click.option("--title", type=markdown, help="One line.")
@click.option("--body", type=markdown, help="Replaces the body. Markdown, or - for stdin.")
@_after_option
@_id_option("--not-after", help="No longer wait for this ticket. Repeatable.", multiple=True)
@_parent_option
@click.option("--no-parent", is_flag=True, help="Be nobody's child.")
@click.option("--due", metavar="DATE", type=word, help="YYYY-MM-DD, or none.")
@agent_option
@json_option
def edit(
    *,
    ticket: str,
    title: str | None,
    body: str | None,
    after: tuple[str, ...],
    not_after: tuple[str, ...],
    parent: str | None,
    no_parent: bool,
    due: str | None,
    agent: str | None,
    as_json: bool,
) -> None:
    """Change a ticket's text, blockers, parent or due date.

    \b
    Example: clawban edit T-1 --title "Keep carts for a week" --due 2027-01-15
    """
    new_parent = ticket_edits.read_parent(parent, no_parent=no_parent)
    wanted = Edit(title, body, ticket_edits.read_due(due), new_parent, after, not_after)
    with open_as_caller(agent) as project:
        outcome = ticket_edits.edit(project, ticket, wanted)
    output.warn(project.warnings)
    print_outcome(outcome, "Edited", as_json, f"`clawban show {outcome.card.id}` prints it.")


@click.command()
@ticket_argument
@click.option("--top", is_flag=True, help="Put it first.")
@click.option("--bottom", is_flag=True, help="Put it last.")
@_id_option("--before", help="Put it just above this ticket.")
@agent_option
@json_option
def move(
    ticket: str, top: bool, bottom: bool, before: str | None, agent: str | None, as_json: bool
) -> None:
    """Change a ticket's place in the backlog.

    \b
    Example: clawban move T-1 --top
    """
    with open_as_caller(agent) as project:
        outcome = ticket_edits.move(project, ticket, top=top, bottom=bottom, before=before)
    print_outcome(outcome, "Moved", as_json, _READY)


@click.command()
@ticket_argument
@click.option("--cancel", is_flag=True, help="As not planned. What waits for it is not freed.")
@click.option("--reason", type=markdown, help="Why it is cancelled. Markdown, or - for stdin.")
@agent_option
@json_option
def close(ticket: str, cancel: bool, reason: str | None, agent: str | None, as_json: bool) -> None:
    """Close a ticket as done, or cancel it.

    Only a person can close one that is blocked or in review.

    \b
    Example: clawban close T-1
    """
    with open_as_caller(agent) as project:
        outcome = ticket_edits.close(project, ticket, cancel=cancel, reason=reason)
    print_outcome(outcome, "Cancelled" if cancel else "Closed", as_json, _READY)


@click.command()
@ticket_argument
@click.option("--until", metavar="DATE", type=word, help="Return it on this day: YYYY-MM-DD.")
@agent_option
@json_option
def park(ticket: str, until: str | None, agent: str | None, as_json: bool) -> None:
    """Keep a ticket, and the backlog under it, for later.

    It is blocked, and asks nothing. A member's comment returns it too.

    \b
    Example: clawban park T-1
    """
    with open_as_caller(agent) as project:
        outcome = ticket_edits.park(project, ticket, until)
    print_outcome(outcome, "Parked", as_json, f"`clawban unpark {outcome.card.id}` returns it.")


@click.command()
@ticket_argument
@agent_option
@json_option
def unpark(ticket: str, agent: str | None, as_json: bool) -> None:
    """Return a parked ticket to the backlog.

    \b
    Example: clawban unpark T-1
    """
    with open_as_caller(agent) as project:
        outcome = ticket_edits.unpark(project, ticket)
    print_outcome(outcome, "Unparked", as_json, _READY)
