"""Shows a ticket's blockers and due date, and notes where its line stands. No I/O."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from mdbridge.document import Editor
from mdbridge.sync.record import Record, Sharing, short_digest
from mdbridge.sync.relations import open_blockers
from mdbridge.sync.steps import Part
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Ticket


class Placing(NamedTuple):
    editor: Editor
    share: Collection[str]
    ranks: Mapping[str | int, int]

    def new(self, record: Record, ticket: Ticket) -> tuple[Record, list[str]]:
        """For a ticket that is new to the file, also what follows its title."""
        after = sorted(open_blockers(ticket) or (), key=lambda id_: (len(id_), id_))
        due = ticket.due.isoformat() if ticket.due else None
        record = record._replace(
            due=due,
            after=short_digest(after),
            due_sharing=self._sharing("due"),
            plan_sharing=self._sharing("plan"),
            rank=self.ranks.get(ticket.ref),
        )
        words = [*(f"after:{id_}" for id_ in after), f"#{ticket.stage}"]
        return record, [*words, f"due:{due}"] if due else words

    def adopted(self, line: TicketLine) -> Record:
        """What a task says has been dealt with, as far as it is shared."""
        return line.record._replace(
            due_sharing=self._sharing("due"),
            plan_sharing=self._sharing("plan"),
        )

    def show(
        self,
        line: TicketLine,
        record: Record,
        ticket: Ticket,
        parent: str | None,
        held: Collection[Part],
    ) -> Record:
        """`parent` is the ticket under which the line stands, if that is known."""
        if "title" in held:
            return record
        if "due" not in held:
            record = self._show_due(line, record, ticket)
        if "after" not in held:
            record = self._show_after(line, record, ticket)
        if "parent" not in held and parent is not None:
            record = record._replace(parent=short_digest([parent]) if record.plan_sharing else None)
        return record if "order" in held else self.ranked(line, record)

    def ranked(self, line: TicketLine, record: Record) -> Record:
        return record._replace(rank=self.ranks.get(line.task.line) or self.ranks.get(record.ticket))

    def _show_due(self, line: TicketLine, record: Record, ticket: Ticket) -> Record:
        shown, theirs = (
            due.isoformat() if due else None for due in (line.task.head.due, ticket.due)
        )
        base, sharing = self._merged("due", record.due_sharing, record.due, shown, theirs)
        if sharing is not None and base == theirs != shown:
            self.editor.set_due(line.task, ticket.due)
        return record._replace(due=base, due_sharing=sharing or Sharing.OFF)

    def _show_after(self, line: TicketLine, record: Record, ticket: Ticket) -> Record:
        typed = line.task.head.after
        if line.record.version == 1:  # It took these for words of the title.
            typed = frozenset(id_ for id_ in typed if f"AFTER:{id_}" not in ticket.title.upper())
        ids = open_blockers(ticket)
        shown, theirs = short_digest(typed), short_digest(typed if ids is None else ids)
        base, sharing = self._merged("plan", record.plan_sharing, record.after, shown, theirs)
        if sharing is not None and base == theirs != shown:
            self.editor.set_after(line.task, ids or ())
        return record._replace(after=base, plan_sharing=sharing or Sharing.OFF)

    def _merged(
        self, kind: str, was: Sharing, base: str | None, shown: str | None, theirs: str | None
    ) -> tuple[str | None, Sharing | None]:
        """The new base and sharing. The latter is None for an edit that stays in the file."""
        is_sent = kind in self.share and shown != base and was is not Sharing.OFF
        if is_sent or shown == theirs or (shown == base and was is not Sharing.PRIVATE):
            return theirs, self._sharing(kind)
        if kind in self.share:
            return shown, Sharing.PRIVATE
        return (theirs if was is Sharing.PRIVATE else base), None

    def _sharing(self, kind: str) -> Sharing:
        return Sharing.ON if kind in self.share else Sharing.OFF
