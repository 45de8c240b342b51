"""The claims of this machine's running jobs. They are live, even if a sleep has aged them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from clawban.app.layout import Layout
from clawban.core.marks import derive_key


class RunningClaim(NamedTuple):
    agent: str
    uid: str


@contextmanager
def announced(layout: Layout, claim: RunningClaim) -> Iterator[Path]:
    """Show the claim for the block. Yield the file to touch after each look at its age."""
    from filelock import FileLock

    note = _folder(layout) / f"{derive_key(claim.uid)}.json"
    note.parent.mkdir(exist_ok=True)
    with FileLock(note.with_suffix(".lock")):
        note.write_text(json.dumps(claim), encoding="utf-8")
        try:
            yield note
        finally:
            note.unlink(missing_ok=True)


def overdue(layout: Layout, minutes: float) -> Iterator[RunningClaim]:
    """Yield the claims of the jobs that still run, and have not looked at them for so long."""
    for note in _folder(layout).glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - note.stat().st_mtime > minutes * 60 and _is_held(note):
                yield RunningClaim(*json.loads(note.read_bytes()))
                note.touch()


def _is_held(note: Path) -> bool:
    """Tell whether the note's job still runs, and delete the note if it was killed."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(note.with_suffix(".lock"), timeout=0):
            note.unlink()
    except Timeout:
        return True
    return False


def _folder(layout: Layout) -> Path:
    return layout.state_dir / "running"
