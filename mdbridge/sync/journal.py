"""The edits that have reached the tracker, so that an old copy of the file replays none.

Without it nothing is done twice either: the tracker's own keys and history then decide.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from mdbridge.database import Database
from mdbridge.sync.tracker import Field

_MIGRATIONS = [
    (
        """CREATE TABLE edits (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (ref, field, base, value)
        )""",
        """CREATE TABLE attempts (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            at TEXT NOT NULL, PRIMARY KEY (ref, field, base, value)
        )""",
        "CREATE TABLE bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL)",
        "CREATE TABLE creations (key TEXT PRIMARY KEY, ref TEXT NOT NULL)",
    )
]


class Entry(NamedTuple):
    ref: str
    field: Field
    base: str
    """The `at` of the hidden line on which the edit was made."""
    value: str


class Journal:
    def __init__(self, path: Path, *, dry_run: bool = False) -> None:
        self._db = Database(path, _MIGRATIONS, scratch=dry_run)

    def close(self) -> None:
        self._db.close()

    def values(self, ref: str, field: Field, base: str) -> list[str]:
        """What edits on this same base have set the field to, oldest first."""
        rows = self._db.execute(
            "SELECT value FROM edits WHERE (ref, field, base) = (?, ?, ?) ORDER BY rowid",
            (ref, field, base),
        )
        return [value for (value,) in rows]

    def first_attempt(self, entry: Entry) -> datetime | None:
        """When the ticket had last changed as the edit was first about to be sent."""
        at = self._db.value(
            "SELECT at FROM attempts WHERE (ref, field, base, value) = (?, ?, ?, ?)", *entry
        )
        return datetime.fromisoformat(at) if at else None

    def is_newest(self, ref: str, base: str) -> bool:
        return bool(self._db.value("SELECT base = ? FROM bases WHERE ref = ?", base, ref))

    def is_superseded(self, ref: str, base: str) -> bool:
        newest = self._db.value("SELECT base FROM bases WHERE ref = ?", ref)
        return int(newest or "0", 16) > int(base, 16)

    def created(self, key: str) -> str | None:
        ref: str | None = self._db.value("SELECT ref FROM creations WHERE key = ?", key)
        return ref

    def note_attempts(self, attempts: Mapping[Entry, datetime]) -> None:
        rows = [(*entry, at.isoformat()) for entry, at in attempts.items()]
        with self._db.transaction():
            self._db.executemany("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, ?)", rows)

    def note_steps(self, edits: Iterable[Entry], creations: Mapping[str, str]) -> None:
        with self._db.transaction():
            self._db.executemany("INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?)", edits)
            self._db.executemany("REPLACE INTO creations VALUES (?, ?)", creations.items())

    def note_bases(self, bases: Mapping[str, str]) -> None:
        with self._db.transaction():
            self._db.executemany("REPLACE INTO bases VALUES (?, ?)", bases.items())
