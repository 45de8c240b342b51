"""Takes the five databases of sync state that 0.1.0 had into `state.db`.

A database is deleted only once its rows are committed there, and taking it in twice does no harm.
So a kill at any point loses nothing, and nor does an old command that makes the files anew.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from clawban.app.layout import Layout
from clawban.app.notifications import open_ledger
from clawban.core.errors import Code
from clawban.lock import Lock
from mdbridge.database import BUSY_TIMEOUT_SECONDS
from mdbridge.sync.state import State

OLD_WATCHER = (
    "A watcher of an older Clawban is still running. This release keeps it from syncing.",
    "Stop it, and start `clawban watch` again.",
)

# The other two were caches.
_TABLES = {
    "sync.db": ("answers",),
    "journal.db": ("edits", "attempts", "bases", "creations"),
    "notified.db": ("targets", "told"),
}
_WHEN_BOTH_HAVE_IT = {
    "answers": "(key) DO UPDATE SET done = done OR excluded.done",
    "bases": "(ref) DO UPDATE SET base = max(base, excluded.base)",
}
_FROM_THE_FUTURE = 1000

_Tables = dict[str, list[sqlite3.Row]]


def upgrade(layout: Layout) -> list[str]:
    """Returns warnings."""
    warnings = []
    with Lock(layout.pass_lock, Code.FILE_CONFLICT), Lock(layout.notify_lock):
        State(layout.state_db).close()
        open_ledger(layout).close()
        has_old_watcher = Lock(layout.watch_lock).is_held_by_first_release
        for path in layout.first_release_databases():
            try:
                tables = _read(path)
            except sqlite3.Error as error:
                # Only unsent answers exist nowhere else, and only damage never passes.
                if path.name == "sync.db" or isinstance(error, sqlite3.OperationalError):
                    raise sqlite3.DatabaseError(f"{path}: {error}") from error
                warnings.append(f"{path} was damaged, and is dropped. Nothing typed was in it.")
                layout.delete(path.name)
                continue
            _take_in(tables, layout.state_db)
            if not (has_old_watcher and path.name in _TABLES):
                layout.delete(path.name)
        if has_old_watcher:
            for name in _TABLES:
                _fence(layout.state_dir / name)
            warnings.append(" ".join(OLD_WATCHER))
    return warnings


def _read(path: Path) -> _Tables:
    if path.name not in _TABLES:
        return {}
    with _opened(path) as database:
        if database.execute("PRAGMA user_version").fetchone()[0] != 1:
            return {}  # It is a fence, or never got its tables.
        return {
            table: database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            for table in _TABLES[path.name]
        }


def _take_in(tables: _Tables, state_db: Path) -> None:
    try:
        with _opened(state_db) as database, database:
            for table, rows in tables.items():
                for row in rows:
                    database.execute(
                        f"""INSERT INTO {table} ({", ".join(row.keys())})
                        VALUES ({", ".join("?" * len(row))})
                        ON CONFLICT {_WHEN_BOTH_HAVE_IT.get(table, "DO NOTHING")}""",
                        row,
                    )
    except sqlite3.Error as error:
        raise sqlite3.DatabaseError(f"{state_db}: {error}") from error


def _fence(path: Path) -> None:
    """The old watcher opens the file for each use, and refuses a version that it does not know.

    With state of its own, it would repeat what has been done. Each file needs a fence, since it
    may already be past its pass and about to notify.
    """
    with _opened(path) as database:
        database.execute(f"PRAGMA user_version = {_FROM_THE_FUTURE}")


def _opened(path: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS)
    database.row_factory = sqlite3.Row
    return closing(database)
