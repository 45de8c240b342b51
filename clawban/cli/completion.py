"""Ticket ids for the shell's Tab key."""

import textwrap
from contextlib import suppress

from click.shell_completion import CompletionItem

from clawban.app.project import open_project
from clawban.core.tickets import Card
from mdbridge.terminal import escape_controls


def tickets_starting(typed: str) -> list[CompletionItem]:
    # Whatever went wrong, a message would land in the middle of the person's command line.
    with suppress(Exception):
        return [
            CompletionItem(card.id, help=escape_controls(textwrap.shorten(card.title, 60)))
            for card in _known_tickets()
            if card.id.lower().startswith(typed.lower())
        ]
    return []


def _known_tickets() -> list[Card]:
    """Found without a call to the platform."""
    with open_project() as project:
        if project.config.spec.is_embedded:
            cards = list(project.board.changes(None).cards)
        else:
            cards = [thread.card for thread in project.catalog.threads()]
    return [card for card in cards if card.stage]
