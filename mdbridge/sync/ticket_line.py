"""A task that stands for a ticket, and what the person has typed in it. No I/O."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Self

from mdbridge.document import Document, Editor, Task, plain
from mdbridge.document.additions import START
from mdbridge.document.head import read_title
from mdbridge.document.literal import in_one_spelling, is_reformatted
from mdbridge.document.text import read_inline
from mdbridge.links import with_definitions
from mdbridge.quote.compare import meaning, without_guards, wording
from mdbridge.quote.doubts import doubt_in, doubt_in_title
from mdbridge.quote.lines import Role, shared_text
from mdbridge.quote.notes import NOT_SENT
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile
from mdbridge.sync.conversation.reading import Said, is_as_written, said_in
from mdbridge.sync.conversation.writing import Shown, show_conversation
from mdbridge.sync.hidden_line import GONE, HiddenLine, key_of
from mdbridge.sync.line_state import closing_on, is_closed, is_parked, parking_on
from mdbridge.sync.outgoing import ASIDE
from mdbridge.sync.tracker import OFF_BOARD, Answer, Profile, Ticket

OVERRULED = "Overruled"
"""Starts the reason of a note that stays until the ticket's next edit."""
_CALLOUTS = {
    "Held": "Held until you check it.",
    "Waiting": "Waiting to be sent.",
    "Refused": "Refused by the board.",
    OVERRULED: f"{OVERRULED} by the board.",
}
"""A note's heading in the app, by the word that starts both it and the reason."""
_INSIDE_COMMENT = '"{}" was typed inside a comment. Move it to the lines that start with >.'
STATE_NOTES = {
    OFF_BOARD: "This ticket has left the board.",
    GONE: "This ticket was deleted or moved away.",
}
"""The note that a ticket in one of these states shows while it needs no other."""


@dataclass(frozen=True)
class TicketLine:
    """A task with a hidden line. `Format1Line` overrides what the old format did otherwise."""

    needs_upgrade: ClassVar[bool] = False

    document: Document
    task: Task
    hidden: HiddenLine
    """The base of the line's edits: `written`, with all that its view has sent since."""
    profile: Profile
    ticket: Ticket | None = None
    """None until it has been read, or if it is gone."""
    unclosed_block: int | None = None
    """A line below that opens a code block or a comment, in which further tickets have vanished."""

    outdated: HiddenLine | None = None
    """The hidden line in the file, if `hidden` has gone on from it."""

    @property
    def written(self) -> HiddenLine:
        """The hidden line as the file has it."""
        return self.outdated or self.hidden

    def with_ticket(self, ticket: Ticket | None) -> Self:
        return self._keeping_place(replace(self, ticket=ticket))

    def with_base(self, hidden: HiddenLine) -> Self:
        """Return the line with its edits counted from `hidden`."""
        outdated = None if hidden == self.written else self.written
        return self._keeping_place(replace(self, hidden=hidden, outdated=outdated))

    def _keeping_place(self, line: Self) -> Self:
        vars(line)["place"] = self.place  # It is costly, and the same for both.
        return line

    @property
    def ref(self) -> str:
        return self.hidden.ticket

    # The title line.

    def title(self, label: str) -> str:
        """Return the title as the file has it, less the ticket's label, which is "" if unknown."""
        head = self.task.head
        typed = self._without_label(head.title, label)
        if self.hidden.has_title(typed):
            return typed
        if head.reason and not self.reason:
            return f"{typed} {head.reason}"
        rendered = self._without_label(head.rendered, label)
        has_markup_around_id = typed == head.title and rendered != head.rendered
        if has_markup_around_id or self.hidden.has_released_title(rendered):
            return rendered
        typed = self._without_label(head.with_inner_tags, label)
        theirs = plain(self.ticket.title) if self.ticket else None
        if theirs is None:
            return typed
        if self.written.has_title(theirs):
            # Earlier releases wrote a title's own `start:` as it is, and now that reads as a field.
            has_start = typed == plain(theirs.replace(f"{START}{head.start}", ""))
            return theirs if has_start or is_reformatted(typed, theirs) else typed
        # The line is older than the board's title, which may have been sent from this very line.
        is_respelt = in_one_spelling(typed) == in_one_spelling(theirs)
        has_lost_its_base = "title" not in self.hidden.bases
        return theirs if is_respelt or (has_lost_its_base and rendered == theirs) else typed

    @property
    def reason(self) -> str:
        """The words typed with a cancellation, unless an earlier release made title of them."""
        head = self.task.head
        as_title = f"{head.title.partition(' ')[2]} {head.reason}"
        return "" if not head.reason or self.hidden.has_title(as_title) else head.reason

    def _without_label(self, title: str, label: str) -> str:
        first, _, rest = title.partition(" ")
        if first.rstrip(":").casefold() == label.casefold():
            return rest
        # A link keeps the label that the ticket had when it was written.
        link = self.task.head.link
        may_be_label = not label or (link and link.label == first)
        return rest if may_be_label and self.hidden.has_title(rest) else title

    def is_written_title(self, title: str) -> bool:
        """Tell whether the title that the line has now is the one that was last written."""
        return self.hidden.has_title(title)

    def blockers(self, ticket: Ticket) -> frozenset[str]:
        """Return the ids in the line's `after:`."""
        return self.task.head.after

    def stage_tags(self) -> dict[str, str]:
        """Return the line's stage tags, by how they are spelt.

        A spelling such as `#in-review` counts only where it replaces the line's one stage tag.
        """
        known = self.profile.stage_tags
        tags = {tag: tag for tag in self.task.head.tags if tag in known}
        if tags or not (self.written.state in known or is_parked(self.written.state)):
            return tags
        joined = {tag: tag.replace("-", "").replace("_", "") for tag in self.task.head.tags}
        return {tag: stage for tag, stage in joined.items() if stage in known}

    @property
    def edited_state(self) -> str | None:
        """The state that the box, a tag or a start date now asks for. " #" joins several."""
        base, written = self.hidden.state, self.written.state
        closing = closing_on(self.task, written)
        if closing and not base == written == closing:
            return None if base == closing else closing
        if not closing and (parking := parking_on(self.task, written, base)):
            wanted = self._state_beside(parking)
            return None if wanted == base else wanted
        new_tags = " #".join(tag for tag in self.stage_tags().values() if tag != base)
        if not closing and (is_closed(base) or is_parked(base)):
            return new_tags or self.profile.stage_tags[0]
        return new_tags or None

    def _state_beside(self, parking: str) -> str:
        """Return the state of a line that says it is parked, given the stage tags typed on it."""
        new_tags = [tag for tag in self.stage_tags().values() if tag != self.written.state]
        if new_tags and is_parked(self.written.state):
            return " #".join(new_tags)
        return " #".join([parking, *(tag for tag in new_tags if tag != self.profile.stage_tags[0])])

    def is_joined_to_task_above(self, label: str) -> bool:
        """Tell whether the ticket's title line is, to Markdown, more of another task's title.

        That is so for "2. [ ] T-3" right below a task.
        """
        below = read_title(self.task.head.markdown.partition("\n")[2])
        return label.casefold() != label_of(self.task) and label.casefold() in below.casefold()

    @cached_property
    def words_in_hidden_line(self) -> str:
        """What the person has typed into the hidden line by mistake."""
        hidden = next((h for h in self.task.hidden_lines if h.bot == self.profile.bot), None)
        if hidden is None:
            return ""
        tokens = hidden.piece.text.partition(hidden.bot)[2].removesuffix("-->").split()
        is_damaged = "t" in hidden.fields and not self.hidden.read(hidden.fields, self.profile)
        return " ".join(t for t in tokens if "=" not in t or (is_damaged and t.startswith("t=")))

    # The quote.

    @cached_property
    def place(self) -> QuoteInFile:
        """Where the task's quote stands in the file."""
        return QuoteInFile(
            self.document, self.task, self.profile.bot, is_asking=bool(self.hidden.ask)
        )

    @cached_property
    def said(self) -> Said:
        """What the person has typed for the agent, or why that cannot be told."""
        if words := self.words_in_hidden_line:
            return Said(unclear=_INSIDE_COMMENT.format(words))
        if self.reason and (doubt := doubt_in_title(self.task.rows)):
            return Said(unclear=doubt)
        return self._said_in_quote()

    @cached_property
    def answers(self) -> list[Answer]:
        """The comments to post for what the person has typed."""
        ref, ask, base = self.ref, self.hidden.ask, self.hidden.at or ""
        # So that the same words, typed again on another occasion, are a new answer.
        occasion = ask or self._occasion()
        typed = self._typed_texts()
        answers = [
            *(
                Answer(key_of(ref, occasion, ASIDE, key), ref, ASIDE, text)
                for key, text in self.said.asides
            ),
            *(
                Answer(key_of(ref, occasion, key), ref, ask, text, self.said.seen, base)
                for key, text in typed
                if text
            ),
        ]
        if (reason := self.reason) and not self.said.unclear:
            answers.append(Answer(key_of(ref, "reason", meaning(reason)), ref, ASIDE, reason))
        return [each._replace(text=with_definitions(each.text, self.document)) for each in answers]

    @property
    def has_typing(self) -> bool:
        """Whether the quote has, or may have, words that are meant for the agent."""
        return bool(self.answers or self.said.unclear or self.said.needs_ticket)

    @property
    def has_note(self) -> bool:
        """Whether it has a note on something that still waits to be sent."""
        notes = (marker for marker in self.task.markers if marker.bot == self.profile.bot)
        return any(not marker.text.startswith(OVERRULED) for marker in notes)

    @property
    def overruling(self) -> str | None:
        """The reason in its note on an overruled edit. That edit is gone, so the note must stay."""
        if not any(marker.text.startswith(OVERRULED) for marker in self.task.markers):
            return None
        notes = (each.words for each in self.place.quote_alone.lines if each.role is Role.NOTE)
        text = read_inline(without_guards(" ".join(notes))).partition(NOT_SENT)[2].strip()
        return f"{OVERRULED}: {text}" if text else None

    @property
    def description(self) -> str:
        """The description as the file has it."""
        return self.place.quote_alone.description

    @property
    def has_edited_description(self) -> bool:
        if not self.description:
            return False
        return not is_as_written(self.description, self.hidden, self.ticket)

    def write_note(self, editor: Editor, reason: str | None, state: str | None) -> bool:
        """Set or clear the line's note, and nothing else. Return whether that changes anything."""
        return self.place.write(editor, with_note(self.place.quote_alone, reason, state))

    def may_change_quote(self, ticket: Ticket, *, is_sent: bool, is_short_of_room: bool) -> bool:
        """Tell whether the quote may get more than a note. `is_sent` is of the line's answers."""
        return True

    def with_conversation(
        self, editor: Editor, hidden: HiddenLine, ticket: Ticket, now: datetime, *, is_logged: bool
    ) -> Shown:
        """Return the quote with the ticket's new comments. The tracker must have its answers."""
        answer = self.said.text
        quote = self.place.quote.with_note(None) if answer else self.place.quote_alone
        quote = quote.without_replies() if self.said.asides else quote
        return show_conversation(quote, hidden, ticket, answer, now, is_logged=is_logged)

    def _said_in_quote(self) -> Said:
        if unclear := self.place.why_unclear():
            return Said(unclear=unclear)
        if self.unclosed_block is not None:
            return Said(unclear=self.place.unclosed_reason(self.unclosed_block))
        quote = self.place.quote
        said = said_in(quote, self.hidden, self.ticket)
        below = (line.text for line in quote.lines if line.role is not Role.DESCRIPTION)
        doubt = said.text and self._doubt_in("\n".join(below), said.text)
        return Said(unclear=doubt) if doubt else said

    def _doubt_in(self, typed: str, answer: str) -> str | None:
        """Return why an answer is held, if a span that was typed in it may be meant literally."""
        doubt = doubt_in(typed, answer)
        # An old copy of the file may hold an answer that a release has sent all the same.
        entries = self.ticket.entries if doubt and self.ticket else ()
        sent = {wording(shared_text(each.text or "")) for each in entries if each.is_relayed}
        return None if wording(answer) in sent else doubt

    def _typed_texts(self) -> list[tuple[str, str]]:
        """Return each answer, after a form of it that stays the same under a formatter."""
        return [(self.said.meaning, self.said.text)]

    def _occasion(self) -> str:
        return self.hidden.cursor or ""


def label_of(task: Task) -> str:
    """Return the title's first word, in lower case. On a ticket's line that is its id."""
    return task.head.rendered.partition(" ")[0].rstrip(":").casefold()


def why_stalled(ticket: Ticket) -> str | None:
    """Return the reason for the note under a ticket that stands behind a cancelled one."""
    if not (ticket.stage and ticket.stalled_by):
        return None
    return (
        f"Held: no agent gets this ticket, since {ticket.stalled_by[0]} "
        "was cancelled. Reopen that, or free this one: delete its after:, or move it out from "
        "under that ticket."
    )


def with_note(quote: Quote, reason: str | None, state: str | None = None) -> Quote:
    """Return the quote with a note that gives the reason, or else the note of the ticket's state.

    A reason starts with a word such as "Held" or "Refused".
    """
    if reason is None:
        return quote.with_note(STATE_NOTES.get(state or ""))
    word = re.split(r"\W", reason)[0]
    text = re.sub(f"(?:Held|{OVERRULED}): ", "", reason)
    is_bare = word in ("Held", OVERRULED)
    callout = _CALLOUTS.get(word, word)
    return quote.with_note(callout, text if is_bare else word.lower() + text[len(word) :])
