"""`Board`, the interface through which Clawban reads and writes tickets on any platform.

Glossary:

card      A ticket's fields, as a listing gives them: no comments.
thread    A card with all its comments.
ticket    A thread with its attachments, links and other fields: all that `show` prints.
id        What people see and type for a ticket, such as `GH-12`. It may change.
uid       What names a ticket on its board for good.
name      As a parameter: a uid, an id, a URL or whatever else people paste for a ticket.
ref       What names a ticket among those of all boards: the board's name, `#` and the uid.
scope     The repository, team, project or board that the config names.
relative  A ticket's parent, child or blocker.
move      A change of stage. A change of place in the backlog is a `reorder`.
mark      The invisible label on all that Clawban writes. Its key identifies that one write.
cursor    A point in the board's history, from which `changes` takes up.
call      One request to the platform.
doubtful  Said of a write that failed, but that the platform may have stored all the same.
gone      Said of a ticket that was deleted or has left the scope.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

from clawban.core.errors import read_each, unless_gone
from clawban.core.marks import Mark
from clawban.core.tickets import Card, Comment, Move, Relative, Stage, Thread, Ticket

if TYPE_CHECKING:
    from clawban.core.pacing import Allowance

MOST_ANCESTORS = 5
MOST_OTHER_RELATIVES = 15
"""With `MOST_ANCESTORS`, how many threads `relatives` reads. They fit into one Linear query."""

Spot = Card | Literal["top", "bottom"]
"""A place in the backlog: just above a ticket, or at an end."""


class Changes(NamedTuple):
    """The result of one poll: the tickets that changed, and where the next poll takes up."""

    cards: Iterable[Card]
    """The changed tickets. Iterate once, and right away: they may be fetched lazily."""
    cursor: str
    """Where the next call takes up. It comes from the platform's clock, never from ours."""
    complete: bool
    """Whether `cards` holds every ticket that has a stage, so that absence means something."""
    total: int | None = None
    """How many tickets have a stage, where known. A mismatch shows that one has vanished."""


class Queue(NamedTuple):
    """The tickets in progress and the backlog, from which `next` chooses."""

    in_progress: Sequence[Card]
    backlog: Iterable[Card]
    """The backlog in the order of `selection.in_order`. Its pages may be fetched lazily."""
    shortlist: Iterable[Card] = ()
    """A short cut, where a board has one: `backlog` without some tickets that are not ready."""
    at_hand: Iterable[Card] = ()
    """Tickets of any stage that came with the listing, so that they need not be read again."""


class Relation(NamedTuple):
    """A parent or a blocker that a ticket is to get."""

    card: Card
    kind: Literal["parent", "blocker"]
    other: Card


class Board(ABC):
    """Translates between one platform and the core, and holds no workflow rule.

    Every method raises `ClawbanError` rather than return a short list. A `name` is a `uid` or
    anything that people paste for a ticket. One that is unknown, malformed or outside the
    configured scope is `not_found`.
    """

    name: str
    """Tells this board from all others, as in `github:acme/shop`. No white space and no `#`.

    Refs and keys derive from it, so it stays as it is when the board is renamed.
    """

    lasting_id: str | None = None
    """An id of the board that survives a rename. None where `name` is one, or none is known."""

    staging_hint: str
    """One sentence on how a person puts an open ticket that has no stage on the board."""

    calls_cost = True
    """Whether reads are worth saving. False where they are as good as free."""

    reports_every_comment = True
    """False where a comment may leave its card unchanged, so that threads must be read in turn."""

    most_threads_searched = 200
    """Of how many tickets a search reads the comments, where the board has no `search`."""

    writes_at_once = 1
    """How many relations or moves one call can write. Above 1, implement the `_all` writes."""

    orders_new_tickets = True
    """False where a new ticket has no lasting place in the order until `add_to_order`."""

    has_order = True
    """False where the backlog goes by last update, so that nothing can be moved."""

    has_due_dates = True
    """False where a ticket has no due date of its own."""

    @property
    def present_name(self) -> str:
        """Return the board's name as it is today, which after a rename differs from `name`."""
        return self.name

    def ref(self, card: Card) -> str:
        """Return the ticket's name among those of all boards, such as `github:acme/shop#12`."""
        return f"{self.name}#{card.uid}"

    def exact_name(self, uid: str) -> str:
        """Return a name for a stored uid that no later ticket with the same number answers to."""
        return uid

    def allowances(self) -> "Sequence[Allowance]":
        """Return the account's rate limits as the latest replies told them. It makes no call."""
        return ()

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]:
        """Return a context in which no other process on this machine writes to the board.

        Put a read and the write that depends on it inside one. Transactions nest.
        """

    def batch(self) -> AbstractContextManager[object]:
        """Return a context that groups many writes, where that makes them cheaper."""
        return nullcontext()

    @abstractmethod
    def ticket(self, name: str) -> Ticket:
        """Read all of a ticket. This alone may reach outside the scope, by URL or qualified id."""

    @abstractmethod
    def thread(self, name: str) -> Thread:
        """Read a ticket and its comments as they are now."""

    def threads(self, cards: Sequence[Card]) -> Iterable[Thread]:
        """Read the comments of many tickets, leaving out tickets that are gone.

        The default reads them one by one. Override it where that takes more calls than need be.
        """
        return read_each(lambda card: self.thread(self.exact_name(card.uid)), cards)

    def cards(self, names: Sequence[str]) -> Iterable[Card]:
        """Read many tickets with all their relatives, leaving out those that are gone.

        The default reads them one by one. Override it where that takes more calls than need be.
        """
        return read_each(lambda name: self.ticket(name).card, names)

    def relatives(self, parent: Relative | None, others: Sequence[Relative]) -> Iterable[Thread]:
        """Read `others`, and `parent` with its ancestors, leaving out those that cannot be read.

        The default reads them one by one. Override it where that takes more calls than need be.
        """
        yield from read_each(self._read_relative, others)
        with unless_gone():
            for _ in range(MOST_ANCESTORS):
                if parent:
                    yield (thread := self._read_relative(parent))
                    parent = thread.card.parent

    def _read_relative(self, relative: Relative) -> Thread:
        return self.thread(self.exact_name(relative.uid))

    @abstractmethod
    def closed_cards(self) -> Iterable[Card]:
        """List the closed tickets, last updated first. It may fetch its pages as needed."""

    @abstractmethod
    def moves(self, card: Card) -> Sequence[Move]:
        """Read the ticket's changes of stage, closing included, oldest first."""

    def staged_by_members(self, cards: Sequence[Card]) -> Iterable[str]:
        """Return the uids of those of these outsiders' tickets that a member has put in a stage.

        A bot's or an automation's move does not count. A board on which every author is a member
        need not implement it.
        """
        return ()

    @abstractmethod
    def changes(self, cursor: str | None) -> Changes:
        """List at least the tickets changed since `cursor`, or with None all that have a stage."""

    @abstractmethod
    def queue(self) -> Queue:
        """Read the tickets in progress and the backlog, as they are now."""

    def backlog_at(self, spot: Spot) -> Iterable[Card]:
        """Read a stretch of the backlog that has at least the tickets on both sides of `spot`."""
        return self.queue().backlog

    def search(
        self, stage: Stage | None, fits: Callable[[str], bool] | None, limit: int
    ) -> tuple[list[Card], int] | None:
        """Return the first `limit` matching tickets and the number of all, or None if unsupported.

        This is a short cut for `list`. It covers one stage, or with None the closed tickets. `fits`
        is given a ticket's title, body and comments as one text, and tells whether it matches.
        """
        return None

    @abstractmethod
    def count_unstaged(self) -> int:
        """Count the open tickets that have no stage."""

    @abstractmethod
    def add_comment(self, card: Card, text: str, mark: Mark) -> None:
        """Post one comment. After a doubtful failure, look for `mark` before sending again."""

    def remove_comment(self, card: Card, comment: Comment) -> None:  # noqa: B027
        """Delete the comment of a claim that lost a race.

        A platform that refuses a repeated mark never stores such a comment, and need not implement
        it.
        """

    @abstractmethod
    def move(self, card: Card, stage: Stage) -> Card:
        """Leave the ticket open and in exactly this stage. It makes no call if that is so."""

    def put_back(self, card: Card) -> Card:
        """Move a begun ticket to the backlog: to the top, if the move would lose its place."""
        return self.move(card, Stage.BACKLOG)

    @abstractmethod
    def close(self, card: Card) -> Card:
        """Put an open or a cancelled ticket in the platform's own closed state, as done."""

    @abstractmethod
    def cancel(self, card: Card) -> Card:
        """Close an open or a done ticket as not planned, in the platform's own way if any."""

    @abstractmethod
    def rename(self, card: Card, title: str) -> Card:
        """Replace the title of a ticket."""

    @abstractmethod
    def set_body(self, card: Card, body: str) -> Card:
        """Replace the body and keep the ticket's mark. One that is too long is a usage error."""

    def require_title_fits(self, title: str) -> None:  # noqa: B027
        """Raise the usage error that `rename` would for too long a title. It makes no call."""

    def require_body_fits(self, body: str) -> None:  # noqa: B027
        """Raise the usage error that `set_body` would for too long a body. It makes no call."""

    def can_set_body(self, card: Card) -> bool:
        """Tell whether the body can be replaced without loss. It makes no call.

        It cannot where the platform holds more of the body than its Markdown tells.
        """
        return True

    @abstractmethod
    def set_due(self, card: Card, due: date | None) -> Card:
        """Set the ticket's due date, or clear it with None. It needs `has_due_dates`."""

    @abstractmethod
    def set_parent(self, card: Card, parent: Card | None) -> None:
        """Replace the ticket's parent, or remove it with None."""

    @abstractmethod
    def add_blocker(self, card: Card, blocker: Card) -> None:
        """Make `card` wait for `blocker`. After a doubtful failure, look before sending again."""

    @abstractmethod
    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        """Make `card` stop waiting for `blocker`."""

    @abstractmethod
    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        """Put the ticket between two neighbours in the backlog. It needs `has_order`.

        None for a neighbour stands for that end of the backlog.
        """

    @abstractmethod
    def create(self, title: str, body: str, mark: Mark, stage: Stage = Stage.BACKLOG) -> Card:
        """Add one ticket, assigned to the signed-in user, that carries `mark`."""

    @abstractmethod
    def find_created(self, mark: Mark) -> Card | None:
        """Find the ticket, open or closed, that carries `mark`. Never through a search index."""

    def find_all_created(self, marks: Sequence[Mark]) -> Iterable[Card | None]:
        """Do `find_created` for each mark. Override it where that takes more calls than need be."""
        return map(self.find_created, marks)

    def relate_all(self, relations: Sequence[Relation]) -> None:
        """Write up to `writes_at_once` relations in one try. If it fails, some may be stored."""
        raise NotImplementedError

    def move_all(self, cards: Sequence[Card], stage: Stage) -> Sequence[Card]:
        """Move up to `writes_at_once` open tickets in one try. If it fails, some may have moved."""
        raise NotImplementedError

    def reorder_all(self, cards: Sequence[Card], above: Card | None, below: Card | None) -> None:
        """Put the tickets between two neighbours in the backlog, in this order."""
        raise NotImplementedError

    def add_to_order(self, cards: Sequence[Card]) -> None:
        """Put new tickets behind all that have a place, unless they have one already."""
        raise NotImplementedError

    def finish_creating(self, card: Card) -> Card:
        """Complete a `create` that was cut off, on platforms where it takes several calls."""
        return card

    def disconnect(self) -> None:  # noqa: B027
        """Release whatever the board holds open."""
