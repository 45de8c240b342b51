"""The projects that were set up or used on this machine.

Each has a file of its own in the user's state folder, so writers never meet.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from clawban.app.layout import CONFIG_PATH, Layout
from clawban.app.spares import STATE_FOLDER

_VERSION = 1


def record(layout: Layout) -> None:
    """Add a project to this machine's list, unless it is kept unlisted.

    This never fails, since a project is of use even where the home cannot be written.
    """
    with suppress(OSError):
        if (layout.state_dir / "unlisted").exists() or (entry := _entry_of(layout)).exists():
            return
        from mdbridge.file import write_atomically

        entry.parent.mkdir(parents=True, exist_ok=True)
        # Until the config is committed, it may be in a linked worktree alone.
        folders = dict.fromkeys(str(f.resolve()) for f in (layout.home, layout.config.parents[1]))
        write_atomically(entry, json.dumps({"version": _VERSION, "folders": [*folders]}).encode())


def keep_unlisted(layout: Layout) -> None:
    """Keep a project out of the list, and so out of `inbox --all`."""
    layout.prepare_state_dir()
    (layout.state_dir / "unlisted").touch()


def folders(warn: Callable[[str], None]) -> list[Path]:
    """Return the folders of the listed projects.

    A project that is gone is dropped. Should it come back, its next use lists it again.
    """
    found = []
    for entry in _list_folder().glob("*.json"):
        try:
            if folder := _read_entry(entry, warn):
                found.append(folder)
        except OSError as error:
            warn(f"A project was passed over. Cannot use {error.filename}: {error.strerror}.")
    return sorted(found)


def _read_entry(entry: Path, warn: Callable[[str], None]) -> Path | None:
    """Return the project folder that an entry names. Delete a damaged or outdated entry."""
    try:
        values = json.loads(entry.read_bytes())
        if values["version"] > _VERSION:
            warn(f"{entry} was passed over: a newer Clawban wrote it.")
            return None
        home, *others = map(Path, values["folders"])
    except (ValueError, LookupError, TypeError):
        entry.unlink(missing_ok=True)
        warn(f"{entry} was damaged. Its project is listed again when it is next used.")
        return None
    folder = next((each for each in (home, *others) if (each / CONFIG_PATH).is_file()), None)
    if folder is None:
        warn(f"{home} no longer holds a project, and is dropped from the list.")
    elif not (home / STATE_FOLDER / "unlisted").exists():
        return folder
    entry.unlink(missing_ok=True)
    return None


def _entry_of(layout: Layout) -> Path:
    """Return the path of the project's entry in the list.

    It is cached in the state folder, since the imports that it takes would slow each verb.
    """
    cache = layout.state_dir / "listed.cache"
    depends_on = [str(layout.home), *map(os.environ.get, ("HOME", "XDG_STATE_HOME"))]
    with suppress(OSError, ValueError, TypeError):
        cached_for, entry = json.loads(cache.read_bytes())
        if cached_for == depends_on:
            return Path(entry)

    from hashlib import sha256

    path = _list_folder() / f"{sha256(bytes(layout.home.resolve())).hexdigest()[:32]}.json"
    with suppress(OSError):
        cache.write_text(json.dumps([depends_on, str(path)]))
    return path


def _list_folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("clawban", appauthor=False) / "projects"
