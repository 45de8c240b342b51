"""Ticket ids for the shell's Tab key."""

import textwrap
from contextlib import suppress

from click.shell_completion import CompletionItem

from clawban.app.completing import known_tickets
from mdbridge.terminal import harmless


def tickets_starting(typed: str) -> list[CompletionItem]:
    # Whatever went wrong, a message would land in the middle of the person's command line.
    with suppress(Exception):
        return [
            CompletionItem(card.id, help=harmless(textwrap.shorten(card.title, 60)))
            for card in known_tickets()
            if card.id.lower().startswith(typed.lower())
        ]
    return []
