"""Finds the todo file's conflict copies, and remembers how each copy stood when it was read."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from mdbridge import file
from mdbridge.database import Database
from mdbridge.errors import FileError

if TYPE_CHECKING:
    from mdbridge.sync.tracker import Profile

_MIGRATIONS = [("CREATE TABLE copies_read (path BLOB PRIMARY KEY, state TEXT NOT NULL)",)]


class ConflictCopies:
    """Finds the copies that a sync service has left. It judges each state of a file only once."""

    def __init__(self, todo: Path, profile: "Profile") -> None:
        self._todo = todo
        self._profile = profile
        self._verdicts: dict[Path, tuple[file.Stamp, bool]] = {}

    def find(self) -> list[Path]:
        """Return the untracked files beside it, named like it, with this board's hidden lines."""
        stamps = {path: file.stamp(path) for path in file.named_like_copies(self._todo)}
        for path, stamp in stamps.items():
            if path not in self._verdicts or self._verdicts[path][0] != stamp:
                self._verdicts[path] = stamp, self._is_copy(path)
        return [path for path in stamps if self._verdicts[path][1]]

    def _is_copy(self, path: Path) -> bool:
        from clawban.app.git import GitFile
        from mdbridge.sync.read.index import read_whole

        if not path.is_file() or path.resolve() == self._todo.resolve():
            return False
        try:
            text = file.read(path).text
            index = self._profile.bot in text and read_whole(text, self._profile)
            has_tickets = bool(index and (index.lines or index.left_alone))
        except FileError:
            has_tickets = True  # It may have, and the pass says why it cannot be read.
        return has_tickets and not GitFile(path).is_tracked()


class CopiesRead:
    """It shares a database with the kept answers, so that it cannot outlive them."""

    def __init__(self, state_db: Path, board: str) -> None:
        self._state_db = state_db
        self._board = board

    def changed(self, copies: Iterable[Path]) -> dict[Path, file.Stamp]:
        with self._open() as db:
            known = dict(map(tuple, db.execute("SELECT * FROM copies_read")))
        stamps = ((copy, file.stamp(copy)) for copy in copies)
        return {c: stamp for c, stamp in stamps if known.get(os.fsencode(c)) != self._state(stamp)}

    def note(self, stamps: Mapping[Path, file.Stamp]) -> None:
        rows = [(os.fsencode(copy), self._state(stamp)) for copy, stamp in stamps.items()]
        with self._open() as db, db.transaction():
            db.executemany("REPLACE INTO copies_read VALUES (?, ?)", rows)

    def _state(self, stamp: file.Stamp) -> str:
        return ascii((self._board, *stamp))  # Another board finds other answers in the same text.

    def _open(self) -> closing[Database]:
        return closing(Database(self._state_db, _MIGRATIONS, part="copies"))
