"""Adds lines to the Bot Log: questions that are over, and edits that have lost to the board."""

import re
from datetime import UTC
from functools import cached_property

from mdbridge.document import Editor, flatten, log_entry
from mdbridge.quote.compare import wording
from mdbridge.sync.conversation.writing import Exchange
from mdbridge.sync.facts import Facts
from mdbridge.sync.report import Event
from mdbridge.sync.tracker import Ticket


class BotLog:
    def __init__(self, editor: Editor, facts: Facts, events: list[Event]) -> None:
        """What it logs is also added to `events`."""
        self._editor = editor
        self._facts = facts
        self._events = events
        self._overruled: set[Event] = set()

    def add(self, entry: str) -> None:
        """Log a line of literal text, after the time of this pass."""
        self._editor.log(f"{self._facts.now.astimezone(UTC):%Y-%m-%dT%H:%MZ} {entry}")

    def add_exchange(self, ticket: Ticket, exchange: Exchange, *, is_old_copy: bool) -> None:
        """Log a question with its answer, unless the config says not to keep those."""
        at, question, answer, _ = exchange
        entry = log_entry(at, f"{ticket.label} {ticket.title}", question, answer)
        self._events.append(Event("archived", ticket.label, question or flatten(answer)))
        # An old copy of a ticket's lines can come back into a file that has a newer log.
        if self._facts.options.archive and not (is_old_copy and self._has(entry, ticket)):
            self._editor.log(entry)

    def add_overruled(self, ticket: Ticket, words: str) -> None:
        """Log an edit that the file is about to lose, once."""
        event = Event("overruled", ticket.label, words)
        if event not in self._overruled:
            self._overruled.add(event)
            self._events.append(event)
            self.add(f"{ticket.label} {ticket.title} | The board's version stands. Your {words}")

    def _has(self, entry: str, ticket: Ticket) -> bool:
        said = wording(entry.partition(" | ")[2])
        start = f"{entry.partition(' ')[0]} {ticket.label} "
        return any(start in line and wording(line).endswith(said) for line in self._exchanges)

    @cached_property
    def _exchanges(self) -> list[str]:
        return re.findall(r"\d\dZ .* \| Q: .*", self._facts.text)
