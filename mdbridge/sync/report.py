"""What a pass tells its caller."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mdbridge.file import MISSING, Stamp

Action = Literal["posted", "reopened", "added", "updated", "asked", "archived"]


class Step(NamedTuple):
    action: Action
    ticket: str
    text: str


@dataclass
class Report:
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    wrote_file: bool = False
    stamp: Stamp = MISSING
    """The state in which the pass last read or wrote the file."""
    overtaken: bool = False
    """The file was saved during the pass, so that the pass did not write it."""

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
