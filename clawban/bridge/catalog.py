"""A local copy of the board, so that comments are read only where something changed.

It feeds the mirror and tells auto-reopen where to look. No write, guard or order rests on it.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from clawban.bridge import codec
from clawban.bridge.schema import MIGRATIONS
from clawban.core.board import Board, Changes
from clawban.core.errors import ClawbanError, unless_gone
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import WAITING, Card, Thread
from mdbridge.database import Database

FULL_READ_SECONDS = 900
"""How long a change that the platform failed to report can go unnoticed by a pass."""

ROTATION_READS_PER_MINUTE = 14
"""Covers 30 waiting tickets within three minutes, in under half of 60 calls a minute."""


class Catalog:
    def __init__(
        self, path: Path, board: Board, scope: str, progress: Callable[[str], None]
    ) -> None:
        """`scope` stands for all that the copy depends on. When it changes, the copy is dropped."""
        self._db = Database(path, MIGRATIONS)
        self._board = board
        self._progress = progress
        self.version_read: int | None = None
        """The version that `threads` last gave, or an older one."""
        if self._db.value("SELECT scope FROM listing") != scope:
            with self._db.transaction():
                self._db.execute("DELETE FROM threads")
                self._db.execute("UPDATE listing SET scope = ?, cursor = NULL", (scope,))

    def close(self) -> None:
        self._db.close()

    @property
    def version(self) -> int:
        """Changes whenever `threads` would."""
        return int(self._db.value("SELECT version FROM listing"))

    @property
    def has_unexamined(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM threads WHERE unexamined LIMIT 1"))

    @property
    def full_read_is_due(self) -> bool:
        age = time.time() - self._db.value("SELECT complete_at FROM listing")
        return not 0 <= age < FULL_READ_SECONDS

    def refresh(self, *, full: bool = False) -> None:
        cursor = None if full else self._db.value("SELECT cursor FROM listing")
        self._progress("Listing what has changed" if cursor else "Listing every ticket")
        changes = self._board.changes(cursor)
        self._store(changes)
        if (
            not changes.complete
            and changes.total is not None
            and changes.total != self._count_staged()
        ):
            self._store(self._board.changes(None))
        if cursor is None:
            self._db.execute("UPDATE listing SET complete_at = ?", (time.time(),))
        if not self._board.reports_every_comment:
            self._rotate()
        elif full:
            self._db.execute("UPDATE threads SET unread = 1 WHERE stage IN (?, ?)", WAITING)
        self._read_comments()
        self._progress("Comparing the board with the file")

    def threads(self) -> Iterator[Thread]:
        """Every ticket that has a stage, and some that lately had one."""
        self.version_read = self.version
        rows = self._db.execute("SELECT card, comments FROM threads ORDER BY rowid").fetchall()
        return (codec.load_thread(*row) for row in rows)

    def note_writes(self, cards: Iterable[Card]) -> None:
        """Listings can trail behind our own writes, or never show a comment at all."""
        with self._db.transaction():
            for card in cards:
                self._put(card, unread=True)

    def reopen_answered(
        self, rule: ReopenRule, warn: Callable[[str], None], *, dry_run: bool = False
    ) -> list[Card]:
        decide = rule.due if dry_run else rule.apply
        examined, reopened = [], []
        for row in self._db.execute(
            "SELECT uid, card, comments FROM threads WHERE unexamined"
        ).fetchall():
            thread = codec.load_thread(row["card"], row["comments"])
            try:
                with unless_gone():
                    if card := decide(self._board, thread):
                        reopened.append(card)
            except ClawbanError as error:
                if error.is_outage:
                    raise
                warn(f"{thread.card.id} could not be reopened: {error.message}")
            else:
                examined.append(tuple(row))
        if examined and not dry_run:
            with self._db.transaction():
                # Only the copy that was examined: another process may have stored a newer one.
                self._db.executemany(
                    "UPDATE threads SET unexamined = 0 WHERE (uid, card, comments) = (?, ?, ?)",
                    examined,
                )
                for card in reopened:
                    self._put(card, unread=False)
        return reopened

    def _rotate(self) -> None:
        """Have the waiting tickets that were read longest ago read again, at a steady rate."""
        now, cost = time.time(), 60 / ROTATION_READS_PER_MINUTE
        with self._db.transaction():
            # Each read uses up some of the time that has passed, of which a minute can be saved.
            start = min(now, max(now - 60, self._db.value("SELECT rotated_until FROM listing")))
            marked = self._db.execute(
                """UPDATE threads SET unread = 1 WHERE uid IN (SELECT uid FROM threads
                WHERE stage IN (?, ?) AND NOT unread ORDER BY read_at LIMIT ?)""",
                (*WAITING, int(round((now - start) / cost, 2))),
            ).rowcount
            if marked:
                self._db.execute("UPDATE listing SET rotated_until = ?", (start + marked * cost,))

    def _count_staged(self) -> int:
        return int(self._db.value("SELECT count(stage) FROM threads"))

    def _store(self, changes: Changes) -> None:
        with self._db.transaction():
            for card in changes.cards:
                self._store_card(card)
            if changes.complete:
                known = {uid for (uid,) in self._db.execute("SELECT uid FROM threads")}
                gone = known - {card.uid for card in changes.cards}
                self._db.executemany("DELETE FROM threads WHERE uid = ?", ((uid,) for uid in gone))
            self._db.execute(
                "UPDATE listing SET cursor = ?1 WHERE cursor IS NOT ?1", (changes.cursor,)
            )

    def _store_card(self, card: Card) -> None:
        stored = self._db.value("SELECT card FROM threads WHERE uid = ?", card.uid)
        if stored is None:
            if card.stage:
                self._put(card, unread=bool(card.comment_count) or card.stage in WAITING)
        elif stored != codec.dump_card(card):
            self._put(card, unread=card.comment_count != 0 or card.stage in WAITING)

    def _put(self, card: Card, *, unread: bool) -> None:
        self._db.execute(
            """INSERT INTO threads (uid, stage, card, unread) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (uid) DO UPDATE SET stage = ?2, card = ?3, unread = unread OR ?4""",
            (card.uid, card.stage, codec.dump_card(card), unread),
        )

    def _read_comments(self) -> None:
        rows = self._db.execute("SELECT uid, card FROM threads WHERE unread").fetchall()
        if not rows:
            return
        listed = dict(map(tuple, rows))
        read: list[Thread] = []
        try:
            for thread in self._board.threads([codec.load_card(card) for card in listed.values()]):
                read.append(thread)
                self._progress(f"Reading comments: {len(read)} of {len(rows)} tickets")
        finally:
            # What was read before a rate limit struck is kept, so that the next try gets further.
            self._store_threads(read, listed)
        gone = listed.keys() - {thread.card.uid for thread in read}
        self._db.executemany("DELETE FROM threads WHERE uid = ?", ((uid,) for uid in gone))

    def _store_threads(self, threads: list[Thread], listed: dict[str, str]) -> None:
        with self._db.transaction():
            self._db.executemany(
                """UPDATE threads SET stage = ?, card = ?, comments = ?, unread = 0, unexamined = ?,
                read_at = ? WHERE uid = ? AND card = ?""",
                (
                    (
                        card.stage,
                        codec.dump_card(card),
                        codec.dump_comments(comments),
                        card.stage in WAITING,
                        time.time(),
                        card.uid,
                        listed[card.uid],
                    )
                    for card, comments in threads
                ),
            )
