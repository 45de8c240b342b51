"""The copies that Dropbox, Nextcloud and Syncthing leave beside a file after a conflict."""

import os
import re
from contextlib import suppress
from pathlib import Path


def is_conflict_copy(name: str, original: Path) -> bool:
    if name == original.name or not name.startswith(original.stem):
        return False
    tail = r"(?: \(.*conflicted copy.*\)|\.sync-conflict-[\w-]+)" + re.escape(original.suffix)
    return re.fullmatch(tail, name.removeprefix(original.stem), re.IGNORECASE) is not None


def conflict_copies(path: Path) -> list[Path]:
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        names = sorted(os.listdir(real.parent))
        return [real.with_name(name) for name in names if is_conflict_copy(name, real)]
    return []
