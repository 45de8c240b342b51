"""Carries settings over from the config that `setup --force` replaces, so that none is lost."""

import json
import os
import shutil
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from clawban.app.config.model import validate
from clawban.app.layout import CONFIG_PATH, Layout
from clawban.core.errors import ClawbanError


class Inheritance(NamedTuple):
    """The settings to carry over from an old config, and warnings about those left behind."""

    settings: dict[str, Any]
    warnings: list[str]


def inherit(path: Path, draft: dict[str, Any]) -> Inheritance:
    """Return the valid settings of the config at `path` that `draft` lacks.

    A config with a fault is also backed up.
    """
    source = path.read_bytes() if path.exists() else b""
    if not source.strip():
        return Inheritance({}, [])
    old = _json_object(source)
    typed = {key: value for key, value in (old or {}).items() if key not in draft}
    settings = {
        key: value
        for key, value in typed.items()
        if _is_valid(json.dumps(draft | {key: value}).encode(), path)
    }
    if _is_valid(source, path) or (not is_set_up(path) and settings == typed):
        return Inheritance(settings, [])

    warning = f"The old config was invalid, and is kept as {_back_up(path, source)}."
    if old is None:
        warning += " None of its settings were carried over: copy back those that you need."
    elif left_out := [key for key in typed if key not in settings]:
        warning += f" Not carried over: {', '.join(left_out)}. Correct and copy back what you need."
    return Inheritance(settings, [warning])


def is_set_up(path: Path) -> bool:
    """Tell whether there is a config with more than the `work` settings, which need no board."""
    if not path.exists():
        return False
    values = _json_object(path.read_bytes()) or {}
    return values.keys() - {"$schema", "version"} != {"work"}


def previous_board(layout: Layout, adapter: str) -> dict[str, Any]:
    """Return the current config's `board` object, unvalidated, if it is for this adapter."""
    paths = filter(Path.exists, (layout.config, layout.home / CONFIG_PATH))
    old = next((_json_object(path.read_bytes()) for path in paths), None) or {}
    board = old.get("board")
    return board if old.get("adapter") == adapter and isinstance(board, dict) else {}


def _json_object(source: bytes) -> dict[str, Any] | None:
    try:
        values = json.loads(source)
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def _is_valid(source: bytes, path: Path) -> bool:
    try:
        validate(source, path)
    except ClawbanError:
        return False
    return True


def _back_up(path: Path, source: bytes) -> Path:
    """Write `source` beside `path` under the first free name `NAME.N.bak`, and return that."""
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with backup.open("xb") as stream:
        shutil.copymode(path, backup)
        stream.write(source)
        stream.flush()
        os.fsync(stream.fileno())  # The original is about to be replaced.
    return backup
