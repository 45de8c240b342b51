"""The steps that one sync takes, such as posting an answer, closing a ticket or holding an edit.

Each carries itself out in `take`, and records in `Done` what came of it. `Plan` lists them, and has
nothing to do with a plan of tickets.

`line` is that of the task which a step comes from. A ticket that an earlier step is yet to create
has a stand-in, whose ref is `Profile.new_ref`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mdbridge.errors import RefusedError
from mdbridge.sync.conversation.reading import without_sent_start
from mdbridge.sync.done import Done, GivenUp
from mdbridge.sync.fields import Field
from mdbridge.sync.line_state import CANCELLED, is_closed, is_parked, parked_until, state_of
from mdbridge.sync.read.order import Drag
from mdbridge.sync.reasons import BOARD_CHANGED
from mdbridge.sync.report import Event, Held
from mdbridge.sync.state import State, overruling_of
from mdbridge.sync.ticket_line import OVERRULED
from mdbridge.sync.tracker import AS_TASK, UNKNOWN_LABEL, Answer, Edit, Ticket, Tracker

STAGE_BEFORE_TICK = "stage before tick"
"""As a field in the journal: the stage that the line showed, and the one that the ticket had."""

UNPLACED = "unplaced"
"""The journal's field that is set until a new ticket has its task's place in the backlog."""
_AWAITS_REFUSED_TASK = "Waiting: a task that this one stands under, or comes after, was refused."


class Step(ABC):
    """A step of `Plan.edits`."""

    @abstractmethod
    def take(self, tracker: Tracker, done: Done) -> None:
        """Carry the step out. A refusal goes into `done`, and only an outage is raised."""

    def attempt(self) -> "dict[Edit, Ticket]":
        """Return an edit that must be in the journal before it is sent, with its ticket."""
        return {}


@dataclass(frozen=True)
class Post:
    """Posts an answer as a comment, unless the ticket has its key."""

    answer: Answer
    line: int | None = None
    is_only_copy: bool = False
    """The answer has left the file, and is in no conflict copy."""
    part: str = "answer"
    """Where it was typed: "body" is for a description that could not be merged."""

    def take(self, tracker: Tracker, state: State, done: Done) -> None:
        try:
            if start := next(filter(tracker.has_posted, state.outgrown_starts(self.answer)), None):
                state.confirm(start)
            comment = without_sent_start(self.answer, state.last_sent(self.answer.ref))
            label = tracker.post(comment)
        except RefusedError as refusal:
            self._refused(refusal, done)
            return
        state.confirm(self.answer)
        if label:
            done.events.append(Event("posted", label, comment.text))

    def _refused(self, refusal: RefusedError, done: Done) -> None:
        done.warnings.append(f"An answer to {self.answer.ref} is kept, unsent: {refusal}")
        done.unposted.add((self.answer.ref, self.part))
        if self.line is not None:
            what = "description" if self.part == "body" else "answer"
            done.keep_as_typed(self.line, f"Refused (the {what}): {refusal}", [self.part])
        elif refusal.for_good and self.is_only_copy:
            done.given_up.append(GivenUp(self.answer, str(refusal)))


@dataclass(frozen=True)
class Reopen:
    """Moves an answered ticket back, unless the person's own tick or stage tag has moved it."""

    ticket: Ticket

    def take(self, tracker: Tracker, done: Done) -> None:
        try:
            if self.ticket.ref not in done.placed and tracker.reopen(self.ticket.ref):
                done.events.append(Event("reopened", self.ticket.label, ""))
        except RefusedError as refusal:
            done.warnings.append(f"{self.ticket.label} could not be reopened: {refusal}")


class Plan(NamedTuple):
    """All that a pass does to the tracker, in the order in which it is done."""

    posts: Sequence[Post] = ()
    edits: Sequence[Step] = ()
    reopenings: Sequence[Reopen] = ()


# Steps that write nothing.


@dataclass(frozen=True)
class CountAsSent(Step):
    """Counts an edit as sent. It needs no write: the ticket has its value, or has had it."""

    edit: Edit

    def take(self, tracker: Tracker, done: Done) -> None:
        done.accepted.append(self.edit)


@dataclass(frozen=True)
class Remember(Step):
    """Puts into the journal a value that the view had before its edit."""

    edit: Edit

    def take(self, tracker: Tracker, done: Done) -> None:
        done.remembered.append(self.edit)


@dataclass(frozen=True)
class Overrule(Step):
    """Lets the board's value stand against an edit, which goes to the Bot Log and gets a note."""

    line: int
    ticket: Ticket
    field: str
    words: str
    reason: str | None
    """None for an old copy of the file, whose difference is nobody's edit."""
    is_held: bool = False
    """It is also reported as held, since it only waits for the person to repeat it."""
    edit: Edit | None = None

    def take(self, tracker: Tracker, done: Done) -> None:
        done.dropped.add((self.ticket.ref, self.field))
        if self.reason:
            done.overruled[self.ticket.ref].append(self.words)
            done.remembered += [overruling_of(self.edit)] if self.edit else []
            done.reasons[self.line].append(f"{OVERRULED}: your {self.words}. {self.reason}")
        if self.reason and self.is_held:
            done.held.append(Held(self.ticket.label, self.words, f"Held: {self.reason}"))


@dataclass(frozen=True)
class Hold(Step):
    """Leaves what was typed in the file, under a note that gives the reason."""

    line: int
    label: str | None
    words: str
    reason: str
    parts: tuple[str, ...] = ()
    """Those of the task that must stay as they were typed."""
    keeps_out: tuple[str, ...] = ()
    """The tickets that the task may stand for, which therefore get no line of their own."""
    has_note: bool = True
    """False if the note under another task speaks for this one too."""

    def take(self, tracker: Tracker, done: Done) -> None:
        done.held.append(Held(self.label, self.words, self.reason))
        done.keep_as_typed(self.line, self.reason if self.has_note else "", self.parts)
        done.kept_out.update(self.keeps_out)


# Steps that change a ticket.


@dataclass(frozen=True)
class Change(Step):
    """Sends one edit of `ticket`, which is as it was when the edit was judged."""

    line: int
    ticket: Ticket
    edit: Edit
    words: str
    """The edit, as a note or the Bot Log names it."""

    def take(self, tracker: Tracker, done: Done) -> None:
        try:
            event = self._send(tracker, done)
        except RefusedError as refusal:
            self._refused(f"Refused ({self.words}): {refusal}", tracker, done)
            return
        if event:
            self._sent(event, done)
        else:
            self._overtaken(tracker, done)

    def overruled(self, reason: str | None) -> Overrule:
        """Return the step that takes this one's place if the board's value is to stand."""
        return Overrule(self.line, self.ticket, self.edit.field, self.words, reason, edit=self.edit)

    @abstractmethod
    def _send(self, tracker: Tracker, done: Done) -> Event | None:
        """Write the edit. Return None if the board has changed the field since it was read."""

    def _sent(self, event: Event, done: Done) -> None:
        done.accepted.append(self.edit)
        done.events.append(event)

    def _overtaken(self, tracker: Tracker, done: Done) -> None:
        self.overruled(BOARD_CHANGED).take(tracker, done)

    def _refused(self, reason: str, tracker: Tracker, done: Done) -> None:
        parts = (self.edit.field,)
        Hold(self.line, self.ticket.label, self.words, reason, parts).take(tracker, done)


@dataclass(frozen=True)
class SetState(Change):
    """Closes, cancels or parks a ticket, or moves it to a stage."""

    state: str
    """As in the edit, unless that names an outdated stage."""
    shown: str | None
    """The state that the person saw before."""
    receipt: str | None = None
    """The id of the receipt that this tick accepts."""

    @property
    def closes(self) -> bool:
        return is_closed(self.edit.value)

    def attempt(self) -> dict[Edit, Ticket]:
        return {self.edit: self.ticket}

    def _send(self, tracker: Tracker, done: Done) -> Event | None:
        if self.receipt:
            is_written = tracker.accept(self.ticket.ref, self.receipt)
        else:
            is_written = _give_state(tracker, self.ticket, self.state)
        if not is_written:
            return None
        if self.ticket.is_accepted and not self.closes:
            return Event("withdrawn", self.ticket.label, "")
        return Event("closed" if self.closes else "moved", self.ticket.label, self.state)

    def _sent(self, event: Event, done: Done) -> None:
        super()._sent(event, done)
        parks = is_parked(self.state) and not self.ticket.parking
        if (self.closes or parks) and self.ticket.stage:
            # One that waits may be blocked only because an earlier try to park it was cut off.
            stage = self.shown if parks and self.ticket.awaits_reply else state_of(self.ticket)
            stages = f"{self.shown} {stage}"
            done.accepted.append(self.edit._replace(field=STAGE_BEFORE_TICK, value=stages))
        done.placed.add(self.ticket.ref)


def _give_state(tracker: Tracker, ticket: Ticket, state: str) -> bool:
    """Write a line's state. Return False if the board has changed that since it was read."""
    if state == CANCELLED:
        tracker.cancel(ticket.ref)
    elif is_parked(state):
        tracker.park(ticket.ref, parked_until(state))
    elif ticket.parking and not is_closed(state):
        tracker.unpark(ticket.ref)
        first = tracker.profile.stage_tags[0]
        unparked = ticket if ticket.gates else ticket._replace(state=first)
        return state == first or tracker.change(unparked, "state", state)
    else:
        return tracker.change(ticket, "state", state)
    return True


@dataclass(frozen=True)
class Describe(Change):
    """Replaces the body. The edit has the description as typed, and `body` the merged result."""

    body: str

    def _send(self, tracker: Tracker, done: Done) -> Event | None:
        is_written = tracker.change(self.ticket, "body", self.body)
        return Event("described", self.ticket.label, "") if is_written else None

    def _overtaken(self, tracker: Tracker, done: Done) -> None:
        self._refused("Waiting: the description changed on the board just now.", tracker, done)


@dataclass(frozen=True)
class SetField(Change):
    """Sets one of the plain fields."""

    field: Field
    base: str = ""
    """As in `Difference`."""

    def take(self, tracker: Tracker, done: Done) -> None:
        named = self.edit.value.split() if self.field.names_tickets else []
        stand_ins = [name for name in (self.ticket.ref, *named) if tracker.profile.is_new(name)]
        if all(name in done.created for name in stand_ins):
            Change.take(self._with_created_tickets(done) if stand_ins else self, tracker, done)
        elif self.line not in done.unfinished:
            self._refused(_AWAITS_REFUSED_TASK, tracker, done)

    def _with_created_tickets(self, done: Done) -> Self:
        ticket = done.created.get(self.ticket.ref, self.ticket)
        value, words = self.edit.value, self.words
        if self.field.names_tickets:
            named = {name: done.created.get(name) for name in value.split()}
            value = " ".join(sorted(made.ref if made else name for name, made in named.items()))
            for made in filter(None, named.values()):
                words = words.replace(UNKNOWN_LABEL, made.label, 1)
        edit = self.edit._replace(ref=ticket.ref, value=value)
        return replace(self, ticket=ticket, edit=edit, words=words)

    def _send(self, tracker: Tracker, done: Done) -> Event | None:
        field, value = self.field, self.edit.value
        if not field.send(tracker, self.ticket, value, self.base):
            return None
        return Event(field.action, self.ticket.label, self.words if field.names_tickets else value)

    def _refused(self, reason: str, tracker: Tracker, done: Done) -> None:
        super()._refused(reason, tracker, done)
        done.unfinished.add(self.line)


@dataclass(frozen=True)
class Reorder(Change):
    """Gives a ticket the place in the backlog to which its line was dragged."""

    drag: Drag

    def _send(self, tracker: Tracker, done: Done) -> Event:
        drag = self.drag
        away = tracker.reorder(drag.ref, drag.others, is_up=drag.is_up)
        done.remembered += map(missed_drag, away)
        return Event("reordered", self.ticket.label, self.words)


@dataclass(frozen=True)
class PlaceAgain(Step):
    """Gives a ticket that was away from the backlog during a drag the place that its line has."""

    line: int
    ticket: Ticket
    above: Sequence[str]
    below: Sequence[str]
    has_missed_drag: bool
    """In an earlier pass. Otherwise it may yet miss one of this pass."""
    reopening: Reopen | None = None
    """What takes it to the backlog, and so cannot wait for the end of the pass."""

    def take(self, tracker: Tracker, done: Done) -> None:
        ref = self.ticket.ref
        if not (self.has_missed_drag or missed_drag(ref) in done.remembered):
            return
        if self.reopening:
            self.reopening.take(tracker, done)
        try:
            tracker.reorder(ref, self.above, is_up=False)
            if ref not in tracker.reorder(ref, self.below, is_up=True):
                done.remembered.append(missed_drag(ref)._replace(value=""))
        except RefusedError as refusal:
            reason = f"Refused (its place in the order): {refusal}"
            Hold(self.line, self.ticket.label, "place", reason).take(tracker, done)


def missed_drag(ref: str) -> Edit:
    """Return what the journal keeps of a ticket that is to get its line's place on its return."""
    return Edit(ref, UNPLACED, "drag", "yes")


# Steps that make a ticket of an `#agent` task.


@dataclass(frozen=True)
class Create(Step):
    """Makes a ticket of an `#agent` task, unless the tracker has the key."""

    line: int
    key: str
    title: str
    body: str
    as_saved: Mapping[str, str]
    """By field, what the journal is to know of the task. Its view's next save goes on from that."""
    as_draft: bool = False

    def take(self, tracker: Tracker, done: Done) -> None:
        try:
            ticket, is_new = tracker.create(self.key, self.title, self.body, as_draft=self.as_draft)
        except RefusedError as refusal:
            hold_task(self.line, self.title, f"Refused: {refusal}").take(tracker, done)
            done.unfinished.add(self.line)
            return
        done.created[tracker.profile.new_ref(self.key)] = ticket
        Adopt(self.line, self.key, ticket, self.as_saved).take(tracker, done)
        if is_new:
            done.events.append(Event("created", ticket.label, ticket.title))


@dataclass(frozen=True)
class Adopt(Step):
    """Makes an `#agent` task the line of the ticket that an earlier pass created of it."""

    line: int
    key: str
    ticket: Ticket
    as_saved: Mapping[str, str]
    """As in `Create`."""
    may_be_cut_off: bool = False
    """The journal does not know the ticket, so its creation may have stopped half-way."""

    def take(self, tracker: Tracker, done: Done) -> None:
        if self.may_be_cut_off:
            with suppress(RefusedError):
                tracker.create(self.key, self.ticket.title, self.ticket.body, as_draft=False)
        done.adopted[self.line] = self.key, self.ticket
        ref = self.ticket.ref
        done.accepted += (Edit(ref, name, AS_TASK, value) for name, value in self.as_saved.items())


@dataclass(frozen=True)
class Release(Step):
    """Moves a draft to the backlog, once it and the tasks above it have all their relations."""

    line: int
    ticket: Ticket
    ancestors: Collection[int] = ()
    """The lines of those whose blockers it inherits."""
    state: str | None = None
    """Where it goes instead, if it is to be cancelled or parked."""

    def take(self, tracker: Tracker, done: Done) -> None:
        if self.line in done.unfinished:
            return
        ticket = done.created.get(self.ticket.ref, self.ticket)
        if tracker.profile.is_new(ticket.ref) or not done.unfinished.isdisjoint(self.ancestors):
            hold = Hold(self.line, self.ticket.label, "start", _AWAITS_REFUSED_TASK)
        else:
            try:
                self._release(ticket, tracker, done)
                return
            except RefusedError as refusal:
                hold = Hold(self.line, ticket.label, "release", f"Refused: {refusal}")
        hold.take(tracker, done)
        done.unfinished.add(self.line)

    def _release(self, ticket: Ticket, tracker: Tracker, done: Done) -> None:
        if self.state is None:
            tracker.release(ticket.ref)
            return
        _give_state(tracker, ticket, self.state)
        done.accepted.append(Edit(ticket.ref, "state", AS_TASK, self.state))


@dataclass(frozen=True)
class AddToOrder(Step):
    """Makes sure that new tickets start at the end of the backlog, in the order of their tasks."""

    places: Sequence["Place"]

    def take(self, tracker: Tracker, done: Done) -> None:
        ready = (each.ticket for each in self.places if each.line not in done.unfinished)
        try:
            if refs := [done.created.get(each.ref, each).ref for each in ready]:
                tracker.add_to_order(refs)
        except RefusedError as refusal:
            done.warnings.append(f"The new tickets may not keep the file's order. {refusal}")


@dataclass(frozen=True)
class Place(Step):
    """Moves a new ticket from the end of the backlog to above the tickets below its task."""

    line: int
    ticket: Ticket
    below: Sequence[str]

    def take(self, tracker: Tracker, done: Done) -> None:
        if self.line in done.unfinished:
            return
        ticket = done.created.get(self.ticket.ref, self.ticket)
        try:
            if self.below:
                away = tracker.reorder(ticket.ref, self.below, is_up=True)
                done.remembered += map(missed_drag, away)
        except RefusedError as refusal:
            reason = f"Refused (its place in the order): {refusal}"
            Hold(self.line, ticket.label, "place", reason).take(tracker, done)
            done.unfinished.add(self.line)
        else:
            done.accepted.append(Edit(ticket.ref, UNPLACED, AS_TASK, ""))


def hold_task(
    line: int, title: str, reason: str, keeps_out: tuple[str, ...] = (), *, has_note: bool = True
) -> Hold:
    """Return the step that keeps an `#agent` task from becoming a ticket."""
    return Hold(line, None, f"create: {title}", reason, keeps_out=keeps_out, has_note=has_note)
