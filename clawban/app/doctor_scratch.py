"""Scratch copies of the local state, on which `doctor` can try anything."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mdbridge.database import BUSY_TIMEOUT_SECONDS


def copy_databases(state_dir: Path, target_dir: Path) -> None:
    """Each copy is whole even while another process writes. A damaged database raises."""
    for path in sorted(state_dir.glob("*.db")):
        try:
            _copy(path, target_dir / path.name)
        except sqlite3.Error as error:
            raise sqlite3.DatabaseError(f"{path}: {error}") from error


def _copy(path: Path, target: Path) -> None:
    read_only = f"{path.as_uri()}?mode=ro"
    with (
        closing(sqlite3.connect(read_only, uri=True, timeout=BUSY_TIMEOUT_SECONDS)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        (verdict,) = original.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        original.backup(copy)
