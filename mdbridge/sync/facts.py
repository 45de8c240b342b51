"""All that a pass knows before it decides anything. `gather` collects it, and it never changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from mdbridge.sync.grace import Grace
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.order import Order
from mdbridge.sync.state import Journal
from mdbridge.sync.tracker import Answer, Edit, Ticket, Waiting
from mdbridge.sync.view import View

MOST_UNCONFIRMED = 10
"""More closes, or more creates, than this in one pass are more likely an accident."""


class Options(NamedTuple):
    """What the config and the command line ask of a pass."""

    archive: bool = True
    """Whether answered questions go to the Bot Log, or are only cleared."""
    confirmed: bool = False
    """Whether to go ahead with many closes or creates."""
    dry_run: bool = False
    """Write neither to the tracker, nor the file, nor the state."""
    share: Collection[str] = ()
    """The kinds of edit that are sent besides those that always are, such as "description"."""
    only_waiting: bool = False
    """Add only the tickets that need the person."""
    go_aheads: Collection[str] = ()
    """The words with which the person has confirmed something in the file."""
    is_upgrading: bool = False
    """An earlier release has read the file, and what it ignored has had no go-ahead."""
    grace: Grace | None = None
    """None sends such tasks at once."""

    def is_sure_to_hold(self, creates: Sequence[object]) -> bool:
        """Tell whether these are too many, and no go-ahead of any kind was given."""
        return len(creates) > MOST_UNCONFIRMED and not (self.confirmed or self.go_aheads)

    def has_go_ahead(self, word: str) -> bool:
        """Tell whether the person has typed this word, or has confirmed all such holds at once."""
        return self.confirmed or word in self.go_aheads


@dataclass(frozen=True)
class Facts:
    """What the file, the journal and the tracker say."""

    index: TicketIndex
    """The parts of the file that need a look, each ticket's line with its ticket."""
    tickets: Mapping[str, Ticket]
    """By ref, those that the pass has to do with."""
    options: Options
    """Its `share` has only what the tracker can take."""
    now: datetime
    text: str = ""
    """The whole file, of which `index` may omit parts."""
    journal: Journal = field(default_factory=Journal)
    view: View = field(default_factory=View)
    """The one that saved the file."""
    newest_date: int = 0
    """Of the file's hidden lines, if it has `#agent` tasks."""
    unsent: Sequence[Answer] = ()
    """The answers that the tracker is not known to have."""
    in_copies: Collection[Answer] = ()
    """The answers in other copies of the file."""
    answered: Sequence[str] = ()
    """The tickets that are due to reopen once `unsent` is posted."""
    order: Order = field(default_factory=Order)
    found: Mapping[str, Ticket | None] = field(default_factory=dict)
    """By each key of an `#agent` task that the journal lacks, the ticket that the tracker has."""
    drafts: Collection[str] = ()
    """The tickets that were made of `#agent` tasks, and still wait for their relations."""
    replayed: Collection[Edit] = ()
    """The edits of a state that, by the ticket's history, may have been sent before."""
    unchecked: Mapping[Edit, str] = field(default_factory=dict)
    """Those for which the history was refused, with the reason."""
    in_grace: Collection[int] = ()
    """The lines of the tasks that were only just added under a tagged heading."""
    left_out: int = 0
    """How many tickets were not even read, since the file could not hold them all."""


class Afterwards(NamedTuple):
    """How the board stands once the steps have been taken."""

    tickets: Mapping[str, Ticket]
    """By ref, those that the pass has to do with, less any that are gone."""
    sent: Collection[str] = ()
    """The keys of the file's answers that the tracker has."""
    waiting: Mapping[str, Waiting] = {}
    """By ref, all tickets that have an open question, and the skipped ones that are stalled."""
    is_heading_as_written: bool = False
    """Whether the words of the waiting heading are known to be those that a pass wrote."""

    def all_waiting(self) -> dict[str, Waiting]:
        """Return by ref each ticket that waits for the person, whether or not the pass read it."""
        merged = {**self.waiting, **{ref: Waiting.of(each) for ref, each in self.tickets.items()}}
        return {ref: each for ref, each in merged.items() if each}
