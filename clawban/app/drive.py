"""Tells a todo file whose drive is away from one that was deleted, and may be made anew."""

import os
from contextlib import closing
from pathlib import Path

from mdbridge.database import Database
from mdbridge.errors import FileError

_MIGRATIONS = [("CREATE TABLE drives (path BLOB PRIMARY KEY, device TEXT NOT NULL)",)]


def require_drive(path: Path, project: Path, state_db: Path, *, was_read: bool) -> None:
    """Remember the device that holds the file. Raise `FileError` if the file has gone with it."""
    real = Path(os.path.realpath(path))
    nearest = next(each for each in (real, *real.parents) if os.path.exists(each))
    # Of the folder, since an overlay file system gives its files other devices.
    device = str((real.parent if nearest == real else nearest).stat().st_dev)
    with closing(Database(state_db, _MIGRATIONS, part="drives")) as db:
        known = db.value("SELECT device FROM drives WHERE path = ?", os.fsencode(path))
        if nearest == real:
            if device != known:
                db.execute("REPLACE INTO drives VALUES (?, ?)", (os.fsencode(path), device))
            return
    has_lost_folder = nearest != real.parent and not real.is_relative_to(project.resolve())
    if known not in (None, device) or (has_lost_folder and was_read):
        raise FileError(
            "unreadable_file",
            f"{real} is missing, and its drive or folder seems to be away.",
            "Connect it again. To start a new file there instead, create an empty one.",
        )
