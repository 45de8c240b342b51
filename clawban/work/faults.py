"""Faults of the machine or the repository. Each would fail every ticket, so it ends the run."""

import re
import shutil
from pathlib import Path

from clawban.core.errors import ClawbanError, Code
from clawban.work.failure import Failure
from clawban.work.text import abridged

_LEAST_FREE_BYTES = 16 << 20
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_MISSING_PROGRAM = re.compile(
    r"^g?make(\[\d+\])?: \*\*\* .* Error 12[67]$"
    r"|^\S*python[\d.]*: No module named \S+$"
    r"|^`pre-commit` not found\.",
    re.MULTILINE,
)
"""From the launchers that do not pass a shell's exit code on."""


class SetupError(ClawbanError):
    """A fault that is no ticket's. Its message may be published, and its hint may not."""

    def __init__(self, failure: Failure, remedy: str, code: Code = Code.WORK_STOPPED) -> None:
        super().__init__(code, failure.summary, f"{abridged(failure.output)}\n{remedy}".strip())

    @property
    def is_outage(self) -> bool:
        return True


def lacks_a_program(exit_code: int | None, output: str) -> bool:
    """Tell whether a command failed because a program that it starts could not run at all."""
    return exit_code in (_NOT_EXECUTABLE, _NOT_FOUND) or bool(_MISSING_PROGRAM.search(output))


def require_room(*folders: Path) -> None:
    """Raise if the disk of any of these folders is full."""
    for folder in filter(Path.exists, folders):
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            raise full_disk(folder)


def full_disk(place: Path | str) -> SetupError:
    remedy = f"Make room for {place}, then run the command again."
    return SetupError(Failure("The disk is full."), remedy)
