"""The port through which a pass reaches a ticket system.

| Word | Meaning |
|---|---|
| tracker | The ticket system, as far as one todo file mirrors it |
| ticket | One item of work there, with its comments |
| ref | Names a ticket and its tracker for good, as `local:ab12#7`. Nobody sees it |
| label | What people see and type for a ticket, as `T-7` |
| stage | Where an open ticket stands. Its tag shows it in the file |
| state | A stage, or else CLOSED or OFF_BOARD |
| entry | A comment that belongs in the file |
| receipt | A completion that names a commit, which a tick accepts |
| key | Identifies one write, so that sending it again does no harm |
| revision | A number that changes whenever its ticket does |
| draft | A new ticket that no agent is handed until it has its blockers and its parent |
| gate | A step of the person's own that blocks a ticket. The tracker knows only its key |

A method raises `UnavailableError` if no call can succeed for now, and `RefusedError` if only this
one cannot.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from typing import Literal, NamedTuple, Protocol

from mdbridge.sync.outgoing import AS_TASK as AS_TASK
from mdbridge.sync.outgoing import Answer as Answer
from mdbridge.sync.outgoing import Edit as Edit

CLOSED = "closed"
OFF_BOARD = "none"
UNKNOWN_LABEL = "(new)"
"""Of a ticket that is yet to be created."""

EntryKind = Literal["question", "completion", "reply", "progress", "suggestion"]


class Profile(NamedTuple):
    """How a tracker shows in a file."""

    bot: str
    """The word that starts its hidden lines."""
    board: str
    """Starts the ref of each of its tickets, before a `#`."""
    stage_tags: Sequence[str]
    """The first is the stage of new and reopened tickets."""
    lasting_id: str | None = None
    """An id of the board that survives a rename, if `board` is none."""
    has_due_dates: bool = True
    has_order: bool = True

    @property
    def ids(self) -> list[str]:
        """The names by which a hidden line may know the board. The first is written."""
        return [self.lasting_id, self.board] if self.lasting_id else [self.board]

    def new_ref(self, key: str) -> str:
        """Return the ref that stands for the ticket that is yet to be created with this key."""
        return f"{self.board}#new-{key}"

    def is_new(self, ref: str) -> bool:
        """Tell whether the ref is one of `new_ref`."""
        return ref.startswith(self.new_ref(""))

    def owns(self, ref: str) -> bool:
        """Tell whether the ref is of a ticket of this board."""
        return ref.rpartition("#")[0] == self.board


class Reply(NamedTuple):
    """What people answered to a question, dated by the first of them."""

    at: datetime
    text: str | None
    """None for a private reply, which must stay out of the file."""


class Question(NamedTuple):
    """An agent's question, or its request for a review."""

    id: str
    text: str
    open: bool
    reply: Reply | None = None


class Entry(NamedTuple):
    """A comment that belongs in the file."""

    id: str
    kind: EntryKind
    at: datetime
    text: str | None
    """None for a private one, which must stay out of the file."""
    mark: str | None = None
    """The id of its question or suggestion."""
    author: str | None = None
    """Of a reply by someone else, or of a named agent's entry."""
    is_relayed: bool = False
    """It was typed in a todo file."""
    is_receipt: bool = False
    offers_merge: bool = False
    """It is a receipt, and a tick on it has the commit merged."""


class Parking(NamedTuple):
    """A ticket's rest in the blocked stage, with no question."""

    until: date | None = None
    """The day on which it returns to the first stage."""


class Ticket(NamedTuple):
    ref: str
    """It has no white space."""
    label: str
    url: str | None
    title: str
    body: str
    state: str
    """One of the tracker's stage tags, CLOSED or OFF_BOARD."""
    updated_at: datetime
    due: date | None = None
    parent: str | None = None
    """A ref."""
    blockers: Collection[str] | None = ()
    """The labels of those not done. None until `Tracker.read_blockers` has been asked."""
    questions: Sequence[Question] = ()
    """Oldest first. Only the last can be open."""
    entries: Sequence[Entry] = ()
    """Oldest first."""
    awaits_reply: bool = False
    """Whether it is in a stage from which a person's comment reopens it."""
    is_read: bool = True
    """False if it may have comments that were not asked for."""
    is_editable: bool = True
    """False if writing the body would lose some of its formatting."""
    former_bodies: Sequence[str] = ()
    """As far as they are known, oldest first."""
    revision: int | None = None
    """As in `Tracker.revisions`. None for a ticket that is not listed there."""
    is_cancelled: bool = False
    """Whether it was closed as not planned. Its state is CLOSED."""
    parking: Parking | None = None
    gates: Collection[str] = ()
    """The keys of its open gates. They block it, unless the person has moved it on since."""
    stalled_by: Sequence[str] = ()
    """The labels of the cancelled blockers and ancestors that keep it from being ready."""
    is_accepted: bool = False
    """Whether it was closed with the acceptance of its newest receipt."""
    has_landing_note: bool = False
    """Whether it is done, and its newest comment says why it cannot be merged yet."""

    @property
    def stage(self) -> str | None:
        return None if self.state in (CLOSED, OFF_BOARD) else self.state

    @property
    def open_question(self) -> Question | None:
        return self.questions[-1] if self.questions and self.questions[-1].open else None

    def entry_of(self, question: str) -> Entry | None:
        """Return the comment that asked the question with this id."""
        return next((entry for entry in reversed(self.entries) if entry.mark == question), None)


Need = Literal["answer", "review", "merge", "note"]
"""What a ticket needs of the person. A note is to be read on one that is stalled or cannot land."""


class Waiting(NamedTuple):
    """Enough of a ticket to say that it waits for the person."""

    label: str
    title: str
    need: Need

    @classmethod
    def of(cls, ticket: Ticket) -> "Waiting | None":
        """Return None for a ticket that has neither an open question nor such a note."""
        if not (question := ticket.open_question):
            has_note = ticket.has_landing_note or (ticket.stage and ticket.stalled_by)
            return cls(ticket.label, ticket.title, "note") if has_note else None
        entry = ticket.entry_of(question.id)
        if entry is None or entry.kind != "completion":
            return cls(ticket.label, ticket.title, "answer")
        return cls(ticket.label, ticket.title, "merge" if entry.offers_merge else "review")


class Heading(NamedTuple):
    """Enough of a ticket to tell whether a task may stand for it."""

    ref: str
    label: str
    title: str
    has_stage: bool


class Tie(NamedTuple):
    """A parent or a blocker that a new ticket is to get. Both are named by their refs."""

    ref: str
    kind: Literal["parent", "blocker"]
    other: str


class Tracker(Protocol):
    """Serves one pass."""

    profile: Profile

    # Reading the tickets.

    def refresh(self, in_use: Collection[str] = ()) -> None:
        """Catch up with the board, wholly or not at all, and read these tickets' comments anew."""

    def revisions(self) -> Mapping[str, int]:
        """Return the revisions by ref, for at least all the tickets that have a stage."""

    def headings(self) -> Iterable[Heading]:
        """Return the heading of each ticket in `revisions`, in the tracker's order."""

    def tickets(self, refs: Collection[str]) -> Mapping[str, Ticket]:
        """Return those of `refs` that exist, in order. One that is not listed costs a call."""

    def waiting(self, is_known: Callable[[str], bool] = ...) -> Mapping[str, Waiting]:
        """Return by ref the tickets that have an open question, less known refs."""

    # Reading what only some passes need.

    def read_blockers(self, refs: Collection[str]) -> None:
        """Read these tickets' blockers, so that `tickets` gives them where a listing does not."""

    def read_order(self) -> None:
        """Read the backlog's order, so that `tickets` gives its tickets in that."""

    def behind(self, refs: Collection[str]) -> Collection[str]:
        """Return the tickets that these block, and all that stand under either. It is no call."""

    def is_draft(self, ref: str) -> bool:
        """Tell whether the ticket was created as a draft, and was not released or touched since."""

    def find(self, keys: Sequence[str]) -> Mapping[str, Ticket | None]:
        """Return for each key the ticket that was created with it, if any."""

    def has_moved(self, edit: Edit, since: datetime) -> bool:
        """Tell whether the ticket's history since then collides with this edit of its state."""

    def answered(self, answers: Sequence[Answer]) -> Sequence[str]:
        """Return the tickets that are due to reopen, once these answers are posted."""

    # Writing.

    def rehearsal(self) -> "Tracker":
        """Return a tracker that checks each write, and then only acts as if it were made."""

    def post(self, answer: Answer) -> str | None:
        """Post the answer. Return the ticket's label, or None if that has the answer's key."""

    def has_posted(self, answer: Answer) -> bool:
        """Tell whether the ticket has the answer's key."""

    def batch(self) -> AbstractContextManager[object]:
        """Group the writes below, which are sure once the block ends without an exception."""

    def change(self, ticket: Ticket, field: str, value: str) -> bool:
        """Set the state, the body or a plain field. Return False if it is no longer as read.

        A closed ticket that is put in the first stage returns behind the gates that it had. Any
        change of state withdraws an acceptance.
        """

    def accept(self, ref: str, receipt: str) -> bool:
        """Accept the receipt with this id, once, and close the ticket.

        Return False if another question or a reply has followed it, or the ticket was cancelled.
        """

    def block(self, ref: str, added: Collection[str], removed: Collection[str]) -> None:
        """Change the ticket's blockers, each of which is a ref or whatever people type for one."""

    def nest(self, ref: str, parent: str | None) -> None:
        """Give the ticket this parent in the place of any other."""

    def reorder(self, ref: str, others: Collection[str], *, is_up: bool) -> Collection[str]:
        """Put the ticket before, or else after, all of those others that are in the backlog.

        Return those of them all that are not in the backlog, and so have no place in its order.
        """

    def create(self, key: str, title: str, body: str, *, as_draft: bool) -> tuple[Ticket, bool]:
        """Return the ticket of this key, creating it if need be, and whether it was created now."""

    def add_to_order(self, refs: Sequence[str]) -> None:
        """Give these new tickets the last places in the order, where `create` gives them none."""

    def relate_ahead(self, ties: Sequence[Tie]) -> None:
        """Write at once what `nest` and `block` are about to be told, if that saves calls.

        Like the next two, it may do some or none of it, and raises only an outage.
        """

    def release_ahead(self, refs: Sequence[str]) -> None:
        """Do at once what `release` is about to be told, if that saves calls."""

    def place_ahead(self, refs: Sequence[str], below: Collection[str]) -> None:
        """Put these tickets, in this order, before all of `below`, if that saves calls."""

    def release(self, ref: str) -> None:
        """Put a draft in the first stage, unless it has gates, or it or an ancestor is parked."""

    def cancel(self, ref: str, reason: str = "") -> None:
        """Close the ticket as not planned, and post the reason once, if there is one."""

    def park(self, ref: str, until: date | None) -> None:
        """Park the ticket, even if closed, and those under it that are in the first stage."""

    def unpark(self, ref: str) -> None:
        """Return a parked ticket to the first stage, with those that were parked along with it."""

    def set_gates(self, ref: str, keys: Collection[str]) -> None:
        """Block an unstarted ticket behind these gates, or free it if there are none.

        The keys are published, and have no white space and no backtick.
        """

    def reopen(self, ref: str) -> bool:
        """Put an answered ticket in the first stage. Return False if that is no longer due."""
