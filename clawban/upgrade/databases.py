"""Moves the rows of release 0.1.0's databases into `state.db`, and deletes those databases.

A database is deleted only once its rows are committed, and copying them twice does no harm. So a
kill at any point loses nothing.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from clawban.upgrade.paths import TABLES_BY_DATABASE, old_databases
from mdbridge.database import BUSY_TIMEOUT_SECONDS

_RowsByTable = dict[str, list[sqlite3.Row]]


def move_into(state_db: Path, delete: Callable[[str], None]) -> list[str]:
    """Move the old databases beside `state_db` into it, and return a warning for each damaged one.

    `state_db` must have its tables already. `delete` removes a file beside it, given its name.
    """
    warnings = []
    for path in old_databases(state_db.parent):
        try:
            rows = _read_rows(path)
        except sqlite3.Error as error:
            # Unsent answers exist nowhere else, and an operational error, such as a lock, passes.
            if path.name == "sync.db" or isinstance(error, sqlite3.OperationalError):
                raise sqlite3.DatabaseError(f"{path}: {error}") from error
            warnings.append(f"{path} was damaged, and is dropped. Nothing typed was in it.")
        else:
            _insert_rows(rows, state_db)
        delete(path.name)
    return warnings


def _read_rows(path: Path) -> _RowsByTable:
    """Return the rows that are to be kept of an old database. A cache has none."""
    if path.name not in TABLES_BY_DATABASE:
        return {}
    with _opened(path) as database:
        if database.execute("PRAGMA user_version").fetchone()[0] != 1:
            return {}  # It never got its tables, or 0.2.0 copied them and raised the version.
        return {
            table: database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            for table in TABLES_BY_DATABASE[path.name]
        }


def _insert_rows(rows_by_table: _RowsByTable, state_db: Path) -> None:
    """Insert the rows that `state_db` lacks, in one transaction."""
    try:
        with _opened(state_db) as database, database:
            for table, rows in rows_by_table.items():
                for row in rows:
                    database.execute(
                        f"""INSERT INTO {table} ({", ".join(row.keys())})
                        VALUES ({", ".join("?" * len(row))}) ON CONFLICT DO NOTHING""",
                        row,
                    )
    except sqlite3.Error as error:
        raise sqlite3.DatabaseError(f"{state_db}: {error}") from error


def _opened(path: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS)
    database.row_factory = sqlite3.Row
    return closing(database)
