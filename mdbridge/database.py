"""SQLite files that several processes share, with a versioned schema."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

BUSY_TIMEOUT_SECONDS = 60

Migration = Sequence[str]


class Database:
    """Opens or creates the file. Its version is the number of migrations that it has had."""

    def __init__(
        self, path: Path, migrations: Sequence[Migration], *, scratch: bool = False
    ) -> None:
        """With `scratch`, changes go to a copy in memory."""
        # No write-ahead log: the one file is then all that has to be kept or copied.
        self._connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)
        if scratch:
            with closing(self._connection) as original:
                self._connection = sqlite3.connect(":memory:", isolation_level=None)
                original.backup(self._connection)
        self._connection.row_factory = sqlite3.Row
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany
        try:
            self._migrate(migrations)
        except sqlite3.Error as error:
            self.close()
            raise sqlite3.DatabaseError(f"{path}: {error}") from error

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once. A nested transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def close(self) -> None:
        self._connection.close()

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        if self.value("PRAGMA user_version") == len(migrations):
            return
        with self.transaction():
            version = self.value("PRAGMA user_version")
            if version > len(migrations):
                raise sqlite3.DatabaseError("a newer release wrote this file; upgrade to open it")
            for migration in migrations[version:]:
                for statement in migration:
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(migrations)}")
