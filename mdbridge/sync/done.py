"""What has come of a plan's steps. Each step adds to it, and `render` shows it in the file."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from mdbridge.errors import UnavailableError
from mdbridge.sync.report import Event, Held
from mdbridge.sync.tracker import Answer, Edit, Ticket


class GivenUp(NamedTuple):
    """An answer that can never be posted, and has no other copy. It goes to the Bot Log."""

    answer: Answer
    reason: str


@dataclass
class Done:
    """Tasks are named by their lines, and tickets by their refs."""

    events: list[Event] = field(default_factory=list)
    """The writes that were made."""
    held: list[Held] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    outage: UnavailableError | None = None
    """What kept the remaining steps from being taken."""

    accepted: list[Edit] = field(default_factory=list)
    """The edits that the tracker has, by a write or without one."""
    remembered: list[Edit] = field(default_factory=list)
    """Earlier values, which only the journal needs."""
    overruled: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By ticket, the edits that have lost to the board, in words for the Bot Log."""
    dropped: set[tuple[str, str]] = field(default_factory=set)
    """The tickets that have an overruled edit, each with its field."""
    given_up: list[GivenUp] = field(default_factory=list)
    unposted: set[tuple[str, str]] = field(default_factory=set)
    """The tickets that have refused a comment, each with the part in which that was typed."""
    placed: set[str] = field(default_factory=set)
    """The tickets that the person's own tick or stage tag has moved."""

    reasons: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By task, why something that was typed there is not sent."""
    kept_parts: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By task, what must stay as it was typed: as in `Edit.field`, "answer" or "hidden line"."""
    unfinished: set[int] = field(default_factory=set)
    """The tasks whose tickets lack something that the task says."""

    created: dict[str, Ticket] = field(default_factory=dict)
    """By the ref that stood in for it in the plan, each ticket that was created."""
    adopted: dict[int, tuple[str, Ticket]] = field(default_factory=dict)
    """By `#agent` task, the key and the ticket that was made of it."""
    kept_out: set[str] = field(default_factory=set)
    """The tickets that a held task may stand for, which therefore get no line of their own."""

    def keep_as_typed(self, line: int, reason: str, parts: Collection[str]) -> None:
        """Have these parts of a task stay in the file, under a note that gives the reason."""
        self.reasons[line].append(reason)
        self.kept_parts[line].update(parts)
