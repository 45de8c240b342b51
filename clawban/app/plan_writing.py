"""Writes an untagged plan into the todo file, with the care of a pass but without the board."""

import time
from pathlib import Path

from clawban.app.drive import require_drive
from clawban.app.git import GitFile
from clawban.app.layout import Layout
from clawban.core.errors import Code
from clawban.lock import Lock
from mdbridge import file
from mdbridge.errors import FileError
from mdbridge.sync.new_plan import NewPlan, TagPlace, with_plan

_PATIENCE_IN_SETTLES = 12


def write_plan(layout: Layout, path: Path, plan: NewPlan, *, settle: float) -> TagPlace:
    """Add the plan once the file has been left alone for `settle` seconds. Raises `FileError`."""
    settling = file.Settling(settle, patience=_PATIENCE_IN_SETTLES * settle)
    while True:
        with Lock(layout.pass_lock, Code.FILE_CONFLICT):
            if not (left := settling.seconds_left(path, file.stamp(path))):
                return _write(layout, path, plan)
        if not settling.can_wait(left):
            raise FileError("file_conflict", f"{path} is still being edited.", "Save it.")
        time.sleep(left)


def _write(layout: Layout, path: Path, plan: NewPlan) -> TagPlace:
    git = GitFile(path)
    if operation := git.operation():
        message = f"{path} is not written while git is in the middle of {operation}."
        raise FileError("file_conflict", message, "Finish or abort that.")
    require_drive(path, layout.home, layout.state_db, was_read=True)
    if not (path.exists() or git.is_tracked()):
        git.keep_out()
    return file.rewrite(path, lambda text: with_plan(text, plan), lambda: git.operation() is None)
