"""Holds the todo file while a sync writes the board's news into it.

`Page` has the edits that are needed both to update a ticket's line and to add one: its box, stage
tag, optional fields, description and hidden line.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from mdbridge.document import Editor, Task, spelling
from mdbridge.document.head import ASIDE_TAGS
from mdbridge.sync.conversation.writing import Shown, show_description
from mdbridge.sync.done import Done
from mdbridge.sync.facts import Afterwards, Facts
from mdbridge.sync.fields import OPTIONAL_FIELDS, Surroundings
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.line_state import (
    CANCELLED,
    is_closed,
    is_to_come,
    parked_until,
    state_of,
    tag_for,
)
from mdbridge.sync.render.bot_log import BotLog
from mdbridge.sync.report import Event
from mdbridge.sync.ticket_line import OVERRULED, TicketLine
from mdbridge.sync.tracker import Ticket


class Page:
    """The todo file as one sync edits it, with the events and warnings that the edits cause."""

    def __init__(
        self,
        facts: Facts,
        done: Done,
        afterwards: Afterwards,
        *,
        is_short_of_room: bool = False,
        known_digests: Mapping[str, str] | None = None,
    ) -> None:
        """`known_digests` has, by ref, digests of the descriptions that the tickets have now."""
        self._known_digests = known_digests or {}
        self.facts = facts
        self.done = done
        self.afterwards = afterwards
        self.is_short_of_room = is_short_of_room
        self.profile = facts.index.profile
        self.editor = Editor(facts.index.document)
        self.events: list[Event] = []
        self.warnings: list[str] = []
        self.log = BotLog(self.editor, facts, self.events)
        self.bases: dict[str, str] = {}
        """By ref, the `at` of each hidden line that has a new one."""
        self.rewritten: set[Task] = set()
        """The tasks whose quotes have changed."""
        # An `#agent` task stays one until its ticket has all that it says.
        self.adopted = {n: e for n, (_, e) in done.adopted.items() if n not in done.unfinished}
        """By line, the ticket that an `#agent` task now stands for."""
        self._adopted_refs = {line: ticket.ref for line, ticket in self.adopted.items()}
        self.accepted: dict[str, set[str]] = defaultdict(set)
        """By ref, the fields whose edits the tracker has."""
        for edit in done.accepted:
            self.accepted[edit.ref].add(edit.field)

    def kept_parts(self, task: Task) -> Collection[str]:
        """Return the parts of a task that must stay as they were typed."""
        return self.done.kept_parts.get(task.line, ())

    def reason(self, task: Task) -> str | None:
        """Return the text for the task's note, if anything that was typed there is not sent."""
        reasons = dict.fromkeys(filter(None, self.done.reasons.get(task.line, ())))
        return " ".join(sorted(reasons, key=lambda each: each.startswith(OVERRULED))) or None

    def log_overruled_edits(self, ticket: Ticket) -> None:
        """Add to the Bot Log the person's edits of this ticket over which the board has won."""
        for words in self.done.overruled.get(ticket.ref, ()):
            self.log.add_overruled(ticket, words)

    def show_state(self, line: TicketLine, ticket: Ticket) -> str | None:
        """Give the line the ticket's box and stage tag. Return the state for its hidden line."""
        if "state" in self.kept_parts(line.task):
            return line.hidden.state
        task, state = line.task, state_of(ticket)
        if task.checked != is_closed(state) or (task.has_cancelled_box and state != CANCELLED):
            self.editor.set_checked(task, is_closed(state))
        self._show_tag(line, tag_for(state, task.head.tags))
        start, until = task.head.start, parked_until(state)
        would_park = start and is_to_come(start) and not is_closed(state)
        if start != until and (until or would_park):
            self.editor.set_start(task, until)
        return state

    def _show_tag(self, line: TicketLine, tag: str | None) -> None:
        stages = list(line.stage_tags())
        # A stage tag in the place of these would draw the person's own tags into the title.
        if others := [e for e in line.task.head.tags if e in ASIDE_TAGS and e != tag]:
            self.editor.replace_tags(line.task, others, None)
        has_tag = tag is None or tag in line.task.head.tags
        if not has_tag or any(each != tag for each in stages):
            self.editor.replace_tags(line.task, stages, tag)

    def show_optional_fields(
        self, line: TicketLine, hidden: HiddenLine, ticket: Ticket
    ) -> HiddenLine:
        """Show the ticket's optional fields. Return `hidden` with those, and with its new rank."""
        kept = self.kept_parts(line.task)
        if "title" in kept:
            return hidden
        share = self.facts.options.share if hidden.can_remember("share") else ()
        around = Surroundings(parent=self.facts.index.parent_of(line.task, self._adopted_refs))
        for field in OPTIONAL_FIELDS:
            if field.name not in kept and hidden.can_remember(field.name):
                is_shared = field.share in share
                hidden = field.show(self.editor, line, hidden, ticket, around, is_shared=is_shared)
        return hidden if "rank" in kept else self.ranked(line.task, hidden)

    def ranked(self, task: Task, hidden: HiddenLine) -> HiddenLine:
        """Return the hidden line with the rank of the task's place in the file."""
        ranks = self.facts.order.ranks
        rank = ranks.get(task.line) or ranks.get(hidden.ticket)
        is_new = rank != hidden.rank and hidden.can_remember("order")
        return replace(hidden, rank=rank) if is_new else hidden

    def with_description(self, shown: Shown, ticket: Ticket, *, is_dealt_with: bool) -> Shown:
        """Return the quote with the ticket's description, unless it holds an edit to be kept."""
        is_shared = "description" in self.facts.options.share
        quote, hidden = show_description(
            shown.quote,
            shown.hidden,
            ticket,
            is_shared=is_shared,
            is_dealt_with=is_dealt_with,
            known_digest=self._known_digests.get(ticket.ref),
        )
        return shown._replace(quote=quote, hidden=hidden)

    def as_new_base(self, hidden: HiddenLine, ticket: Ticket) -> HiddenLine:
        """Return the hidden line with a new date, from which the next edits count."""
        hidden, journal = hidden.dated(ticket.updated_at), self.facts.journal
        if journal.is_superseded(ticket.ref, hidden.at):
            hidden = replace(hidden, at=journal.bases[ticket.ref]).dated(ticket.updated_at)
        self.bases[ticket.ref] = hidden.at or ""
        return hidden

    def set_hidden(self, task: Task, hidden: HiddenLine) -> None:
        """Write `hidden` as the task's hidden line."""
        self.editor.set_hidden(task, self.profile.bot, hidden.words(self.profile))

    def spelt(self, hidden: HiddenLine) -> str:
        """Return the text of a hidden line."""
        return spelling.hidden(self.profile.bot, hidden.words(self.profile))
