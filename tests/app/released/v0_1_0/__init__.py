"""A project as release 0.1.0 left it. README.md says what is in it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from clawban.core.marks import derive_key

HERE = Path(__file__).parent
OLD_COPY = HERE / "old-copy.md"


def unpack(folder, notify_url=None):
    """With `notify_url`, that is the target which the project has been notifying."""
    target = (HERE / "target.txt").read_text().strip()
    (folder / "config").mkdir(parents=True)
    (folder / ".clawban").mkdir()
    shutil.copy(HERE / "clawban.json", folder / "config")
    shutil.copy(HERE / "TODO.md", folder)
    for dump in HERE.glob("*.sql"):
        script = dump.read_text().replace(derive_key(target), derive_key(notify_url or target))
        with closing(sqlite3.connect(folder / ".clawban" / f"{dump.stem}.db")) as database:
            database.executescript(script)
