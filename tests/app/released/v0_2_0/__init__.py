"""A project as release 0.2.0 left it. README.md says what is in it."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent
BRANCH = "clawban/T-1-keep-carts"


def unpack(folder):
    (folder / "config").mkdir(parents=True)
    shutil.copy(HERE / "clawban.json", folder / "config")
    shutil.copy(HERE / "TODO.md", folder)
    shutil.copytree(HERE / "state", folder / ".clawban")
    for dump in HERE.glob("*.sql"):
        with closing(sqlite3.connect(folder / ".clawban" / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())


def unpack_with_work(shop):
    """Unpack into a `Shop`, with the commits and the worktree of the unfinished ticket."""
    unpack(shop.folder)
    subprocess.run(
        ["git", "fast-import", "--force", "--quiet"],
        input=(HERE / "commits.txt").read_bytes(),
        cwd=shop.folder,
        env=shop.environment(),
        check=True,
    )
    stored = json.loads((HERE / "clawban-worktrees.json").read_text())
    places = {
        name: stored[name].replace("@ROOT@", str(shop.folder.parent))
        for name in ("folder", "kept_in")
    }
    for place in map(Path, places.values()):
        place.mkdir(parents=True)
        (place / "clawban-worktrees.json").write_text(json.dumps(stored | places))
    worktree = Path(places["folder"], "T-1")
    shop.git("worktree", "add", "--quiet", worktree, BRANCH)
    shutil.copytree(HERE / "agent-state", worktree / ".agent-state")
    (worktree / "half.txt").write_text("Half done.\n")
