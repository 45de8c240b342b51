"""SQLite files that several processes share, with a versioned schema."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUSY_TIMEOUT_SECONDS = 60

_TEMPORARY = ""
"""As a path, this has SQLite make a file of its own."""

Migration = Sequence[str]


class Database:
    """A connection to an SQLite file, which is created and migrated as need be.

    The file's version is the number of migrations that it has had.
    """

    def __init__(
        self, path: Path | str, migrations: Sequence[Migration], *, part: str = ""
    ) -> None:
        """Each `part` of a shared file has tables, migrations and a version of its own."""
        # No write-ahead log: the one file is then all that has to be kept or copied.
        self._connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany
        try:
            self._migrate(migrations, part)
        except sqlite3.Error as error:
            self.close()
            raise sqlite3.DatabaseError(f"{path}: {error}") from error

    def temporary_copy(self) -> "Database":
        """Return a copy of the whole file, which SQLite deletes when it is closed."""
        twin = Database(_TEMPORARY, [])
        self._connection.backup(twin._connection)
        return twin

    def value(self, query: str, *parameters: object) -> Any:
        """Return the first column of a query's first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def among(self, query: str, values: Iterable[str]) -> list[sqlite3.Row]:
        """Run a query with " IN (values)" added to its end, for any number of values."""
        query += " IN (SELECT value FROM json_each(?))"
        return self.execute(query, (json.dumps(list(values)),)).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block as one transaction, write-locked from its start. A nested one joins."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def close(self) -> None:
        self._connection.close()

    def _migrate(self, migrations: Sequence[Migration], part: str) -> None:
        if part:
            self.execute("CREATE TABLE IF NOT EXISTS versions (part TEXT PRIMARY KEY, version INT)")
        if self._version(part) == len(migrations):
            return
        with self.transaction():
            if (version := self._version(part)) > len(migrations):
                raise sqlite3.DatabaseError("a newer release wrote this file; upgrade to open it")
            for migration in migrations[version:]:
                for statement in migration:
                    self.execute(statement)
            if part:
                self.execute("REPLACE INTO versions VALUES (?, ?)", (part, len(migrations)))
            else:
                self.execute(f"PRAGMA user_version = {len(migrations)}")

    def _version(self, part: str) -> int:
        if part:
            return self.value("SELECT version FROM versions WHERE part = ?", part) or 0
        return int(self.value("PRAGMA user_version"))
