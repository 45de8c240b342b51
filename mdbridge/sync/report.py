"""What a pass tells its caller."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from mdbridge.file import MISSING, Stamp

TrackerAction = Literal[
    "posted",
    "closed",
    "withdrawn",
    "moved",
    "renamed",
    "described",
    "dated",
    "linked",
    "nested",
    "reordered",
    "created",
    "reopened",
]
FileAction = Literal["added", "updated", "asked", "suggested", "archived", "overruled"]
Action = Literal[TrackerAction, FileAction]


class Event(NamedTuple):
    """One change that a pass made to a ticket or its lines. `ticket` is the label."""

    action: Action
    ticket: str
    text: str


class News:
    """Tells what is new in each of a series of passes.

    Each save of a view that never reloads wipes out what was written since it loaded. The pass
    that writes all that again has the same events again.
    """

    def __init__(self) -> None:
        self._latest: dict[str, list[Event]] = {}
        """By ticket, the events of the last pass that had any."""

    def among(self, events: Sequence[Event]) -> list[Event]:
        """Return a pass's events, less those that only repeat a change to the file."""
        new = [
            event
            for event in events
            if event.action in get_args(TrackerAction)
            or event not in self._latest.get(event.ticket, ())
        ]
        by_ticket = defaultdict(list)
        for event in events:
            by_ticket[event.ticket].append(event)
        self._latest |= by_ticket
        return new


class Held(NamedTuple):
    """An edit that stays in the file, unsent. `ticket` is the label, if there is a ticket."""

    ticket: str | None
    step: str
    reason: str


@dataclass
class Report:
    """What a pass did. It is filled in on the way, so it also tells what preceded a failure."""

    events: list[Event] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    wrote_file: bool = False
    stamp: Stamp = MISSING
    """Of the file, as the pass last read or wrote it."""
    overtaken: bool = False
    """The file was saved during the pass, so that the pass did not write it."""
    left_out: int = 0
    """How many tickets were not added to the file, since it has no room for them all."""
    is_file_full: bool = False
    """It has no room even for the changes to what it holds, and was not written."""

    def begin(self, stamp: Stamp) -> None:
        """Reset the report for a new try. The events of an overtaken try happened, and stay."""
        self.stamp, self.overtaken, self.held = stamp, False, []
        self.left_out, self.is_file_full = 0, False

    def warn(self, *warnings: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))
