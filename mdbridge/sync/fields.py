"""The plain fields of a ticket, each with all that a pass has to know of it.

A row of `FIELDS` says how its field is read from a task, what the hidden line remembers of it,
what value the ticket has, and how an edit is sent and the ticket's value shown. `plan.merge`
decides between the three values, in the same way for every row. The state and the description
have rules of their own.

A value is always a text, since the journal keeps it so. The empty text means that there is none.

To add a field, subclass `Field`. That gives it the merge, the journal, the dry run and a place in
the hidden line. Then have `document` read and write its word, and have Clawban's `bridge.tracker`
and `bridge.rehearsal` carry it to the board. Any other kind of edit is a `Step`, a rule in `plan`,
and perhaps a method of `Tracker`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, combinations, islice
from typing import ClassVar, NamedTuple

from mdbridge.document import Editor, Task, plain
from mdbridge.document.head import id_order, normalised_id, unreadable_date
from mdbridge.sync.conversation.reading import description_digest, description_digests
from mdbridge.sync.hidden_line import HiddenLine, Sharing, short_digest, title_digest
from mdbridge.sync.report import Action
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Profile, Ticket, Tracker

_MOST_BASES_TRIED = 2_000


class Surroundings(NamedTuple):
    """What a task's place in the file says of its ticket. Tickets are named by their refs."""

    parent: str | None = None
    """The ticket that it stands under, or "" for none. None if that cannot be told for now."""
    step_before: str | None = None
    """The ticket that it is to wait for as the next step of a list. Otherwise like `parent`."""
    all_tickets: Callable[[], Iterable[str]] = tuple
    """Gives every ticket that the file has."""


class Versions(NamedTuple):
    """One field as the file, the journal and the board have it."""

    typed: str
    sent: str | None
    """The value of the view's previous edit, of which `hidden` has only a digest."""
    hidden: HiddenLine
    ticket: Ticket


class Difference(NamedTuple):
    """What sending an edit would change."""

    words: str
    """The edit, as a note or the Bot Log names it."""
    base: str = ""
    """The value from which the person went on, for a field that sends only what has changed."""


class NewWords(NamedTuple):
    """What a field adds to a new line, on either side of its stage tag, and to its hidden line."""

    base: str | None
    before_tag: Sequence[str] = ()
    after_tag: Sequence[str] = ()


LabelOf = Callable[[str], str]
"""Gives the label for a ticket's ref, or for an id that the person has typed."""


class Field(ABC):
    name: ClassVar[str]
    """In the journal, in the hidden line and in `Tracker.change`."""
    share: ClassVar[str | None]
    """The key of `share` without which edits stay in the file. With None they are always sent."""
    action: ClassVar[Action]
    """What the report calls an edit that was sent."""
    names_tickets: ClassVar[bool] = False
    """Whether its values name other tickets, which may not have been created yet."""
    needs_journal: ClassVar[bool] = True
    """Whether an edit is overruled if the journal cannot tell that it was not sent before."""

    def is_supported(self, profile: Profile) -> bool:
        return True

    # In the file.

    @abstractmethod
    def on_task(self, task: Task, around: Surroundings) -> str | None:
        """Return the value that a task gives its ticket, or None if that cannot be told."""

    def edited_value(self, line: TicketLine, around: Surroundings) -> str | None:
        """Return the value on a ticket's line, if the person has changed it while it was shared."""
        typed = self.on_task(line.task, around) or ""
        is_edited = not self.is_base(typed, line.hidden)
        return typed if is_edited and line.hidden.sharing(self.share or "") else None

    def mistake_in(self, title: str, known_title: str) -> str | None:
        """Return advice if a new word of a title is meant for this field, but is no value."""
        return None

    def base_of(self, value: str) -> str | None:
        """Return what the hidden line remembers of a value."""
        return value or None

    def is_base(self, value: str, hidden: HiddenLine) -> bool:
        """Tell whether this is the value that a hidden line remembers."""
        return self.base_of(value) == hidden.bases.get(self.name)

    # On the board.

    @abstractmethod
    def on_ticket(self, ticket: Ticket) -> str: ...

    def difference(self, versions: Versions, label_of: LabelOf) -> Difference | None:
        """Return what the typed value would change, or None if the ticket needs no change."""
        if versions.typed == self.on_ticket(versions.ticket):
            return None
        return Difference(self.in_words(versions.typed))

    def in_words(self, value: str) -> str:
        """Name the edit that sets this value, for a note or the Bot Log."""
        return f"{self.name}:{value}" if value else f"removal of the {self.name}"

    def is_opposed(self, versions: Versions) -> bool:
        """Tell whether the board has changed the field too, since the person last saw it."""
        theirs, hidden = self.on_ticket(versions.ticket), versions.hidden
        if hidden.sharing(self.share or "") is Sharing.PRIVATE:
            return False  # The base is a private edit, which the board never had.
        return not self.is_base(theirs, hidden)

    def send(self, tracker: Tracker, ticket: Ticket, value: str, base: str) -> bool:
        """Write the value. Return False if the board has changed the field since it was read."""
        return tracker.change(ticket, self.name, value)

    # Back into the file.

    def on_new_line(self, ticket: Ticket) -> NewWords:
        """Return what shows the ticket's value on a line that is added for it."""
        value = self.on_ticket(ticket)
        return NewWords(self.base_of(value), after_tag=[f"{self.name}:{value}"] if value else [])

    @abstractmethod
    def write(self, editor: Editor, task: Task, ticket: Ticket) -> None:
        """Edit a task so that it shows the ticket's value."""

    def show(
        self,
        editor: Editor,
        line: TicketLine,
        hidden: HiddenLine,
        ticket: Ticket,
        around: Surroundings,
        *,
        is_shared: bool,
    ) -> HiddenLine:
        """Show the ticket's value, unless the line has a private edit. Return `hidden` to match."""
        key = self.share or ""
        base, was = hidden.bases.get(self.name), hidden.sharing(key)
        shown, theirs = map(self.base_of, self._shown_and_theirs(line, ticket, around))
        is_sent = is_shared and shown != base and was is not Sharing.OFF
        if is_sent or shown == theirs or (shown == base and was is not Sharing.PRIVATE):
            if shown != theirs:
                self.write(editor, line.task, ticket)
            base, sharing = theirs, Sharing.ON if is_shared else Sharing.OFF
        elif is_shared:
            base, sharing = shown, Sharing.PRIVATE
        else:
            base, sharing = theirs if was is Sharing.PRIVATE else base, Sharing.OFF
        return hidden.with_base(self.name, base).with_sharing(key, sharing)

    def _shown_and_theirs(
        self, line: TicketLine, ticket: Ticket, around: Surroundings
    ) -> tuple[str, str]:
        return self.on_task(line.task, around) or "", self.on_ticket(ticket)


class Title(Field):
    name, share, action = "title", None, "renamed"
    needs_journal = False

    def on_task(self, task: Task, around: Surroundings) -> None:
        return None  # A ticket is created with its title.

    def edited_value(self, line: TicketLine, around: Surroundings) -> str | None:
        typed = line.title(line.ticket.label if line.ticket else "")
        return typed if typed and not line.is_written_title(typed) else None

    def base_of(self, value: str) -> str:
        return title_digest(value)

    def on_ticket(self, ticket: Ticket) -> str:
        return plain(ticket.title)

    def in_words(self, value: str) -> str:
        return f"title: {value}"

    def is_base(self, value: str, hidden: HiddenLine) -> bool:
        return hidden.has_title(value)

    def on_new_line(self, ticket: Ticket) -> NewWords:
        return NewWords(self.base_of(self.on_ticket(ticket)))  # The line starts with the title.

    def write(self, editor: Editor, task: Task, ticket: Ticket) -> None:
        editor.set_title(task, ticket.title, ticket.label, ticket.url)

    def show(
        self,
        editor: Editor,
        line: TicketLine,
        hidden: HiddenLine,
        ticket: Ticket,
        around: Surroundings,
        *,
        is_shared: bool,
    ) -> HiddenLine:
        theirs = self.on_ticket(ticket)
        head = line.task.head
        is_shown = line.title(ticket.label) == theirs
        is_as_typed = theirs in (head.title, head.title.partition(" ")[2])
        if head.reason:  # It is a comment by now.
            self.write(editor, line.task, ticket)
        elif is_shown and not is_as_typed and hidden.has_released_title(theirs):
            return hidden  # Its tags and markup stay the person's own until it is renamed.
        elif not is_shown or not is_as_typed or head.needs_escapes:
            self.write(editor, line.task, ticket)
        return hidden.with_base(self.name, self.base_of(theirs))


class Due(Field):
    name, share, action = "due", "due", "dated"

    def is_supported(self, profile: Profile) -> bool:
        return profile.has_due_dates

    def on_task(self, task: Task, around: Surroundings) -> str:
        return _spelt(task.head.due)

    def mistake_in(self, title: str, known_title: str) -> str | None:
        typed = unreadable_date(title) or ""
        return None if typed in known_title else f"{typed} is no date. Write it as due:YYYY-MM-DD."

    def on_ticket(self, ticket: Ticket) -> str:
        return _spelt(ticket.due)

    def in_words(self, value: str) -> str:
        return f"due:{value}" if value else "removal of the due date"

    def write(self, editor: Editor, task: Task, ticket: Ticket) -> None:
        editor.set_due(task, ticket.due)


class After(Field):
    """The open blockers. Each is added or removed by itself, so the two sides never collide."""

    name, share, action = "after", "plan", "linked"
    names_tickets = True

    def on_task(self, task: Task, around: Surroundings) -> str | None:
        if around.step_before is None:
            return None
        return _joined({*task.head.after, around.step_before} - {""})

    def edited_value(self, line: TicketLine, around: Surroundings) -> str | None:
        if around.step_before:
            return self.on_task(line.task, around)
        return super().edited_value(line, around._replace(step_before=""))

    def base_of(self, value: str) -> str | None:
        return short_digest(value.split())

    def on_ticket(self, ticket: Ticket) -> str:
        return _joined(_open_blockers(ticket))

    def difference(self, versions: Versions, label_of: LabelOf) -> Difference | None:
        typed, theirs = frozenset(versions.typed.split()), _open_blockers(versions.ticket)
        if versions.sent is None:
            base = _blockers_with_digest(versions.hidden.bases.get(self.name), theirs, typed)
        else:
            base = frozenset(versions.sent.split())
        added, removed = sorted(typed - base), sorted(base - typed)
        if not removed and theirs.issuperset(normalised_id(label_of(name)) for name in added):
            return None
        words = [
            *(f"after:{label_of(name)}" for name in added),
            *(f"removal of after:{label_of(name)}" for name in removed),
        ]
        return Difference(", ".join(words), _joined(base))

    def is_opposed(self, versions: Versions) -> bool:
        return False

    def send(self, tracker: Tracker, ticket: Ticket, value: str, base: str) -> bool:
        new, old = set(value.split()), set(base.split())
        tracker.block(ticket.ref, added=new - old, removed=old - new)
        return True

    def on_new_line(self, ticket: Ticket) -> NewWords:
        ids = sorted(_open_blockers(ticket), key=id_order)
        return NewWords(short_digest(ids), before_tag=[f"after:{id_}" for id_ in ids])

    def write(self, editor: Editor, task: Task, ticket: Ticket) -> None:
        editor.set_after(task, _open_blockers(ticket))

    def _shown_and_theirs(
        self, line: TicketLine, ticket: Ticket, around: Surroundings
    ) -> tuple[str, str]:
        shown = _joined(line.blockers(ticket))
        is_unknown = ticket.blockers is None and ticket.stage
        return shown, shown if is_unknown else self.on_ticket(ticket)


class Parent(Field):
    """The ticket that a task is nested under. Clawban moves no line, so the file need not show it.

    The hidden line therefore remembers where the line stood, and not what the board has.
    """

    name, share, action = "parent", "plan", "nested"
    names_tickets = True

    def on_task(self, task: Task, around: Surroundings) -> str | None:
        return around.parent

    def edited_value(self, line: TicketLine, around: Surroundings) -> str | None:
        if around.parent is None or super().edited_value(line, around) is None:
            return None
        # Deleting a parent's line leaves its children under another, which nobody meant.
        base = line.hidden.bases.get(self.name)
        is_meant = base is None or base in map(self.base_of, around.all_tickets())
        return around.parent if is_meant else None

    def base_of(self, value: str) -> str | None:
        return short_digest([value])

    def on_ticket(self, ticket: Ticket) -> str:
        return ticket.parent or ""

    def difference(self, versions: Versions, label_of: LabelOf) -> Difference | None:
        typed, theirs = versions.typed, self.on_ticket(versions.ticket)
        if typed == theirs:
            return None
        if typed:
            return Difference(f"nesting under {label_of(typed)}")
        has_left_it = self.is_base(theirs, versions.hidden)
        return Difference("end of the nesting") if has_left_it else None

    def is_opposed(self, versions: Versions) -> bool:
        return False

    def send(self, tracker: Tracker, ticket: Ticket, value: str, base: str) -> bool:
        tracker.nest(ticket.ref, value or None)
        return True

    def on_new_line(self, ticket: Ticket) -> NewWords:
        return NewWords(None)  # It is added at the top level.

    def write(self, editor: Editor, task: Task, ticket: Ticket) -> None:
        """Do nothing: the line stays where the person has it."""

    def show(
        self,
        editor: Editor,
        line: TicketLine,
        hidden: HiddenLine,
        ticket: Ticket,
        around: Surroundings,
        *,
        is_shared: bool,
    ) -> HiddenLine:
        if around.parent is None:
            return hidden
        is_remembered = hidden.sharing("plan")
        return hidden.with_base(self.name, self.base_of(around.parent) if is_remembered else None)


TITLE, DUE, AFTER, PARENT = Title(), Due(), After(), Parent()
OPTIONAL_FIELDS: Sequence[Field] = (DUE, AFTER, PARENT)
"""Those that `share` turns on, in the order in which their edits are sent."""
FIELDS: Sequence[Field] = (TITLE, *OPTIONAL_FIELDS)


def has_edited_field(line: TicketLine) -> bool:
    """Tell whether the words of a ticket's title line have an edit that is to be sent."""
    return any(field.edited_value(line, Surroundings()) is not None for field in FIELDS)


def rebased(hidden: HiddenLine, sent: Mapping[str, str], profile: Profile) -> HiddenLine:
    """Return the hidden line as if it had been rewritten when its view's edits were sent.

    `sent` has their last values, by the names in `Edit.field`.
    """
    for field in (field for field in FIELDS if field.name in sent):
        words = sent[field.name].split(" ")
        # The step before a line is sent by its ref, and does not show on that line.
        typed = (word for word in words if not (field is AFTER and profile.owns(word)))
        hidden = hidden.with_base(field.name, field.base_of(" ".join(typed)))
    if "body" in sent and hidden.body not in description_digests(sent["body"]):
        hidden = replace(hidden, body=description_digest(sent["body"]))
    rank = int(sent["rank"]) if "rank" in sent else hidden.rank
    return replace(hidden, state=sent.get("state", hidden.state), rank=rank)


def mistyped_field(title: str, share: Collection[str], known_title: str = "") -> str | None:
    """Return advice if a title has gained a word such as `due:soon`, which no field can take."""
    shared = (field for field in OPTIONAL_FIELDS if field.share in share)
    return next(filter(None, (field.mistake_in(title, known_title) for field in shared)), None)


def supported_shares(share: Collection[str], profile: Profile) -> list[str]:
    """Return the keys of `share`, less those of the fields that the tracker does not have."""
    unsupported = {field.share for field in OPTIONAL_FIELDS if not field.is_supported(profile)}
    return [key for key in share if key not in unsupported]


def with_shares(hidden: HiddenLine, share: Collection[str]) -> HiddenLine:
    """Return the hidden line of a task that is new, whose edits are sent as far as `share` says."""
    for key in {field.share for field in OPTIONAL_FIELDS}.intersection(share):
        hidden = hidden.with_sharing(key or "", Sharing.ON)
    return hidden


def _spelt(day: date | None) -> str:
    return day.isoformat() if day else ""


def _joined(names: Iterable[str]) -> str:
    return " ".join(sorted(names))


def _open_blockers(ticket: Ticket) -> frozenset[str]:
    """Return the ids that the ticket's line is to show. One that is off the board shows none."""
    return frozenset(map(normalised_id, ticket.blockers or ()) if ticket.stage else ())


def _blockers_with_digest(
    wanted: str | None, theirs: frozenset[str], typed: frozenset[str]
) -> frozenset[str]:
    """Find the ids that the line had when it was written, which are mostly those of the board.

    If no set has the digest, the line has lost an id that the board has lost too, and may be
    older than that. Then it only adds what the board lacks.
    """
    if wanted is None:
        return frozenset()
    names = sorted(theirs | typed)
    changes = chain.from_iterable(combinations(names, size) for size in range(len(names) + 1))
    tried = (theirs.symmetric_difference(each) for each in islice(changes, _MOST_BASES_TRIED))
    return next((each for each in tried if short_digest(each) == wanted), typed & theirs)
