"""A ticket's line in format 1, as far as it is read or written otherwise than the present one."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from mdbridge.document import Editor, flatten
from mdbridge.document.format1 import answers_of, has_unlabelled_reply, title_of
from mdbridge.quote.lines import shared_text
from mdbridge.sync.conversation.reading import Said
from mdbridge.sync.conversation.writing import Shown
from mdbridge.sync.format1.hidden_line import Format1HiddenLine
from mdbridge.sync.format1.upgrade import upgrade
from mdbridge.sync.hidden_line import HiddenLine
from mdbridge.sync.ticket_line import STATE_NOTES, TicketLine
from mdbridge.sync.tracker import Ticket


@dataclass(frozen=True)
class Format1Line(TicketLine):
    """A ticket's line in the old format, which a sync upgrades when it rewrites the quote."""

    needs_upgrade: ClassVar[bool] = True

    hidden: Format1HiddenLine

    def is_written_title(self, title: str) -> bool:
        # Format 1 took what other tools add for part of the title.
        as_written = title_of(self.task).partition(" ")[2]
        return self.hidden.has_title(title) or self.hidden.has_title(as_written)

    def blockers(self, ticket: Ticket) -> frozenset[str]:
        # Format 1 took an `after:` for words of the title.
        title = ticket.title.upper()
        return frozenset(id_ for id_ in self.task.head.after if f"AFTER:{id_}" not in title)

    @property
    def description(self) -> str:
        return ""

    def write_note(self, editor: Editor, reason: str | None, state: str | None) -> bool:
        bot, note = self.profile.bot, reason or STATE_NOTES.get(state or "")
        shown = [marker.text for marker in self.task.markers if marker.bot == bot]
        if is_changed := shown != ([flatten(note)] if note else []):
            editor.set_note(self.task, bot, note)
        return is_changed

    def may_change_quote(self, ticket: Ticket, *, is_sent: bool, is_short_of_room: bool) -> bool:
        """Tell whether the quote may be rewritten now, which upgrades it from format 1.

        Its answers must be on the board, as `is_sent` says. Format 1 is shorter, so a file that is
        short of room keeps it for the tickets with no conversation to show.
        """
        has_conversation = bool(self.answers or self.hidden.ask or ticket.entries)
        return is_sent and (has_conversation or not is_short_of_room)

    def with_conversation(
        self, editor: Editor, hidden: HiddenLine, ticket: Ticket, now: datetime, *, is_logged: bool
    ) -> Shown:
        """Return the quote and the hidden line in the present format, with the conversation."""
        new = HiddenLine(self.ref, hidden.state, hidden.at, hidden.bases)
        return upgrade(editor, self, self.hidden, new, ticket, now=now, is_logged=is_logged)

    def _said_in_quote(self) -> Said:
        """Tell only what is unclear, since each answer is a comment of its own."""
        if any(answer.is_cut_short for answer in answers_of(self.task)):
            return Said(
                unclear="the answer ends in a colon. Start the lines that belong to it with >."
            )
        if self.hidden.ask and has_unlabelled_reply(self.task):
            return Said(
                unclear='to send your words, put "Answer:" right after the question, before them.'
            )
        doubts = (self._doubt_in(e.text, shared_text(e.text)) for e in answers_of(self.task))
        return Said(unclear=next(filter(None, doubts), None))

    def _typed_texts(self) -> list[tuple[str, str]]:
        whole = (each for each in answers_of(self.task) if not each.is_cut_short)
        return [(each.fingerprint, shared_text(each.text)) for each in whole]

    def _occasion(self) -> str:
        return self.hidden.turn or ""
