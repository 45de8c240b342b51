"""Answers that a pass has seen, kept until the tracker has them.

Losing this database never causes a duplicate: the tracker looks for each key before it posts.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mdbridge.database import Database
from mdbridge.file import MISSING, Stamp
from mdbridge.sync.tracker import Delivery

_MIGRATIONS = [
    (
        """CREATE TABLE answers (
            key TEXT PRIMARY KEY,
            ref TEXT NOT NULL,
            question TEXT,
            text TEXT NOT NULL,
            done INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX waiting_answers ON answers (ref) WHERE NOT done",
        "CREATE TABLE last_read (modified_ns INTEGER, size INTEGER, inode TEXT)",
    )
]


class Outbox:
    def __init__(self, path: Path, *, dry_run: bool = False) -> None:
        self._db = Database(path, _MIGRATIONS, scratch=dry_run)

    def close(self) -> None:
        self._db.close()

    @property
    def last_read(self) -> Stamp:
        """The state of the file whose answers were last recorded."""
        row = self._db.execute("SELECT * FROM last_read").fetchone()
        return Stamp(row["modified_ns"], row["size"], int(row["inode"])) if row else MISSING

    def note_read(self, stamp: Stamp) -> None:
        if stamp != self.last_read:
            with self._db.transaction():
                self._db.execute("DELETE FROM last_read")
                # Some file systems number their inodes beyond SQLite's integers.
                row = (stamp.modified_ns, stamp.size, str(stamp.inode))
                self._db.execute("INSERT INTO last_read VALUES (?, ?, ?)", row)

    def record(self, answers: Sequence[Delivery]) -> None:
        """Take in all the answers that are in the file now."""
        with self._db.transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO answers (key, ref, question, text) VALUES (?, ?, ?, ?)",
                answers,
            )
            # A start that an autosave caught, and that has not gone out, goes with the full text.
            present = {answer.key for answer in answers}
            absent = [old for old in self.waiting() if old.key not in present]
            self.confirm(
                [old.key for old in absent if any(self._continues(a, old) for a in answers)]
            )

    def _continues(self, answer: Delivery, old: Delivery) -> bool:
        same_question = (answer.ref, answer.question) == (old.ref, old.question)
        return same_question and answer.text.startswith(old.text) and not self.is_done(answer.key)

    def waiting(self) -> list[Delivery]:
        rows = self._db.execute(
            "SELECT rowid, key, ref, question, text FROM answers WHERE NOT done"
        ).fetchall()
        return [Delivery(*row[1:]) for row in sorted(map(tuple, rows))]

    def is_done(self, key: str) -> bool:
        return bool(self._db.value("SELECT done FROM answers WHERE key = ?", key))

    def confirm(self, keys: Iterable[str]) -> None:
        with self._db.transaction():
            self._db.executemany("UPDATE answers SET done = 1 WHERE key = ?", ((k,) for k in keys))

    def discard(self, keys: Iterable[str]) -> None:
        with self._db.transaction():
            self._db.executemany("DELETE FROM answers WHERE key = ?", ((key,) for key in keys))
