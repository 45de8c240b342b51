"""Tells the ignored files that a person left in a worktree from those that commands made."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from clawban.work.git.command import Git
from clawban.work.git.repository import LOCAL_NOTES
from clawban.work.sandbox.home import Home
from clawban.work.state import FOLDER, StateFile


class _Record(StateFile):
    file_name = "ignored-files.json"
    persons: set[str] = Field(default_factory=set)
    """Those that came or changed between two rounds."""
    stamps: dict[str, str] = Field(default_factory=dict)
    """Each one's size and time, as the last round left it."""
    is_in_use: bool = False
    """A run that was killed leaves this set."""


@dataclass(frozen=True)
class IgnoredFiles:
    worktree: Path

    @contextmanager
    def made_by_commands(self) -> Iterator[None]:
        """Take whatever appears during the block for the work of a command."""
        record = self._record()
        persons = record.persons if record.is_in_use else set(self.persons())
        self._save(_Record(persons=persons, is_in_use=True))
        try:
            yield
        finally:
            self._save(_Record(persons=persons, stamps=self._stamps()))

    def persons(self) -> list[str]:
        """Return those that no command is known to have made."""
        record = self._record()
        return [
            name
            for name, stamp in self._stamps().items()
            if name in record.persons or record.stamps.get(name) != stamp
        ]

    def _stamps(self) -> dict[str, str]:
        ours = (f":(exclude){FOLDER}", f":(exclude){LOCAL_NOTES}")
        stamps = {}
        for name in Git.confined_to(self.worktree).ignored_files(".", *ours):
            with suppress(OSError):
                found = (self.worktree / name).lstat()
                stamps[name] = f"{found.st_size} {found.st_mtime_ns}"
        return stamps

    def _record(self) -> _Record:
        return _Record.load(Home(self.worktree).records) or _Record()

    def _save(self, record: _Record) -> None:
        if not self.worktree.exists():
            return
        (folder := Home(self.worktree).records).mkdir(parents=True, exist_ok=True)
        record.save(folder)
