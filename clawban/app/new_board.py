"""Keeps a new local board's tickets apart from those that an existing todo file holds.

Git carries the config and perhaps the todo file to a fresh clone, but never the board.
"""

import os
import re
import shlex
from pathlib import Path

from clawban.app.git import GitFile
from clawban.app.layout import Layout

_TICKET_LINE = re.compile(rb"\[.\] +T-([0-9]{1,9})\b")


def highest_number(todo: Path) -> int:
    """Return the highest number of a local board's ticket in a todo file, or 0."""
    text = todo.read_bytes() if todo.is_file() else b""
    return max(map(int, _TICKET_LINE.findall(text)), default=0)


def own_file(layout: Layout, todo: Path, *, is_anothers: bool) -> Path | None:
    """Return the file that this clone's local board uses in place of a committed `todo`, if any.

    Two boards that wrote to one file would give out the same ids, however they began to count.
    `is_anothers` tells whether some other board has used `todo`.
    """
    own = todo.with_suffix(".local.md")
    needs_one = is_anothers or layout.remembers(own)
    is_inside = todo.is_relative_to(layout.home)
    return own if needs_one and is_inside and GitFile(todo).is_tracked() else None


def own_file_warning(layout: Layout, shared: Path, own: Path) -> str:
    """Say that the committed file is left alone, and how to take it over."""
    file = shlex.quote(os.path.relpath(shared, layout.home))
    return (
        f"{shared.name} is committed, so it is left to the clone that has its board. Nothing in it "
        f"is read here: type your tasks in {own.name}, which git ignores. If no other clone uses "
        f"it, take it over with `clawban setup --adapter local --force --file {file}`, adding any "
        "options that the config was made with."
    )
