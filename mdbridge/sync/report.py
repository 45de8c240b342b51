"""What a pass tells its caller."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mdbridge.file import MISSING, Stamp

Action = Literal[
    # On the tracker.
    "posted",
    "closed",
    "moved",
    "renamed",
    "created",
    "reopened",
    # In the file.
    "added",
    "updated",
    "asked",
    "suggested",
    "archived",
    "overruled",
]


class Step(NamedTuple):
    action: Action
    ticket: str
    text: str


class Held(NamedTuple):
    ticket: str | None
    step: str
    reason: str


@dataclass
class Report:
    steps: list[Step] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    wrote_file: bool = False
    stamp: Stamp = MISSING
    """The state in which the pass last read or wrote the file."""
    overtaken: bool = False
    """The file was saved during the pass, so that the pass did not write it."""

    def begin(self, stamp: Stamp) -> None:
        """Start on the file as it is now. The steps of an overtaken try were taken, and stay."""
        self.stamp, self.overtaken, self.held = stamp, False, []

    def hold(self, ticket: str | None, step: str, reason: str) -> None:
        self.held.append(Held(ticket, step, reason))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
