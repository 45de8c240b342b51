"""The files and folders that release 0.1.0 kept in a project's state folder, `.clawban/`."""

from pathlib import Path

TABLES_BY_DATABASE = {
    "sync.db": ("answers",),
    "journal.db": ("edits", "attempts", "bases", "creations"),
    "notified.db": ("targets", "told"),
}
"""The databases whose tables are now in `state.db`."""

_CACHES = ("catalog.db", "github-keys.db")


def old_databases(state_dir: Path) -> list[Path]:
    """Return the databases of 0.1.0 that are still there, and so have yet to be upgraded."""
    return [path for name in (*TABLES_BY_DATABASE, *_CACHES) if (path := state_dir / name).exists()]


def old_worktrees_folder(state_dir: Path) -> Path:
    """Return the folder in which 0.1.0 made its worktrees. Those that are there stay in use."""
    return state_dir / "worktrees"
