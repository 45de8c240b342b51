"""Lists and deletes what commands have left in a folder. No link is ever followed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def stamps(top: Path) -> dict[str, str]:
    """Return all that lies under `top`, each with a stamp that any write to it changes."""
    return dict(_walk(str(top))) if top.is_dir() and not top.is_symlink() else {}


def delete(path: Path) -> None:
    """Delete a file or a folder, even a read-only one. What another user owns may stay."""
    if path.is_dir() and not path.is_symlink():
        stamps(path)  # It opens each folder.
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _walk(folder: str) -> Iterator[tuple[str, str]]:
    """Yield paths and stamps, a folder before its content. A folder that is locked is opened."""
    with suppress(PermissionError):
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(folder, stat.S_IRWXU)
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                yield entry.path, f"link to {os.readlink(entry.path)}"
            elif entry.is_dir():
                yield entry.path, "folder"
                yield from _walk(entry.path)
            else:
                # No program can set the time of a change back, as it can that of a modification.
                found = entry.stat()
                yield entry.path, f"{found.st_ctime_ns} {found.st_size}"
