"""A local copy of the board, so that comments are read only where something changed.

The todo file is written from it, edits are merged against it, and it tells auto-reopen where to
look. Each write then reads the board itself, as does the choice of the next ticket.

It also keeps former descriptions, as bases for a merge. All else is dropped when the code changes.
"""

import json
import math
import time
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from operator import itemgetter
from pathlib import Path
from sqlite3 import Row
from typing import Any, NamedTuple

from clawban.core.board import Board, Changes
from clawban.core.errors import ClawbanError, unless_gone
from clawban.core.marks import ACCEPTED_TAG, LANDING_NOTE_TAG, Mark
from clawban.core.pauses import parking_of, today
from clawban.core.reopen import ReopenRule
from clawban.core.tickets import WAITING, Card, Comment, Relative, Stage, Thread
from mdbridge.database import Database

FULL_READ_SECONDS = 900
"""How long a change that the platform failed to report can go unnoticed on a small board."""

_SMALL_BOARD = 250
_LARGE_BOARD = 1000
"""Between these numbers of tickets the time grows with the board, so an hour costs the same."""

ROTATION_READS_PER_MINUTE = 14
"""Covers 30 waiting tickets within three minutes, in under half of 60 calls a minute."""

_THRIFTY_READS_PER_MINUTE = 1
"""While the rate limit has nothing to spare. Never none, or a reply could go unseen for good."""

_ACCEPTED_KEPT_SECONDS = 14 * 24 * 3600
"""How long a closed ticket that may yet land stays in the copy, so that notes on that show."""

_STAGES: dict[str | None, Stage | None] = {None: None, **{stage.value: stage for stage in Stage}}
_in_order_of_fields = itemgetter(*Card._fields)

_FORMER_BODIES = 20
_CARDS_AT_ONCE = 50
"""To decode these together is faster than one by one, or than all at once."""
_THREADS_AT_ONCE = 5000
"""Bounds the memory that a first read takes."""

# Random, so that a catalog which was deleted and rebuilt never repeats a version.
_NEW_VERSION = "UPDATE listing SET version = random();"

_MAY_HAVE_RELATIVES = "json_extract(card, '$.parent', '$.children', '$.blockers') != '[null,[],[]]'"

_IS_OUTSIDERS = "NOT json_extract(card, '$.member')"

_DUE = "json_extract(card, '$.due')"
_PARENT = "json_extract(card, '$.parent[1]')"
_INHERITED = "'$.cancelled', '$.parent', '$.blockers'"
"""The fields of a card on which its descendants' readiness depends."""

_TO_EXAMINE = """SELECT * FROM threads WHERE unexamined
    UNION ALL SELECT * FROM threads WHERE parked_until <= ? AND NOT unexamined"""

_MIGRATIONS = [
    (
        """CREATE TABLE listing (
            scope TEXT NOT NULL,
            cursor TEXT,
            complete_at REAL NOT NULL,
            rotated_until REAL NOT NULL,
            version INTEGER NOT NULL
        )""",
        "INSERT INTO listing VALUES ('', NULL, 0, 0, random())",
        """CREATE TABLE threads (
            uid TEXT PRIMARY KEY,
            stage TEXT,
            card TEXT NOT NULL,
            comments TEXT NOT NULL DEFAULT '[]',
            unread INTEGER NOT NULL DEFAULT 0,
            unexamined INTEGER NOT NULL DEFAULT 0,
            read_at REAL NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT (random())
        )""",
        "CREATE INDEX threads_by_stage ON threads (stage)",
        "CREATE INDEX revisions ON threads (uid, revision)",
        "CREATE INDEX unread_threads ON threads (unread) WHERE unread",
        "CREATE INDEX unexamined_threads ON threads (unexamined) WHERE unexamined",
        f"CREATE TRIGGER thread_added AFTER INSERT ON threads BEGIN {_NEW_VERSION} END",
        f"CREATE TRIGGER thread_removed AFTER DELETE ON threads BEGIN {_NEW_VERSION} END",
        f"""CREATE TRIGGER thread_changed AFTER UPDATE ON threads
        WHEN (old.card, old.comments) != (new.card, new.comments) BEGIN
            UPDATE threads SET revision = random() WHERE uid = new.uid; {_NEW_VERSION}
        END""",
    ),
    (
        # The base of a description that was edited in a file which had not caught up.
        "ALTER TABLE threads ADD former_bodies TEXT NOT NULL DEFAULT '[]'",
        f"""CREATE TRIGGER body_changed AFTER UPDATE OF card ON threads
        WHEN json_extract(old.card, '$.body') != json_extract(new.card, '$.body') BEGIN
            UPDATE threads SET former_bodies = json_insert(
                iif(json_array_length(former_bodies) < {_FORMER_BODIES}, former_bodies,
                    json_remove(former_bodies, '$[0]')),
                '$[#]', json_extract(old.card, '$.body')
            ) WHERE uid = new.uid;
        END""",
    ),
    (f"CREATE INDEX related_threads ON threads (stage) WHERE {_MAY_HAVE_RELATIVES}",),
    (f"CREATE INDEX outsiders_threads ON threads (stage) WHERE {_IS_OUTSIDERS}",),
    (
        # They outlive a dropped copy, since the board cannot tell them again.
        "CREATE TABLE dropped_bodies (uid TEXT PRIMARY KEY, body TEXT, former_bodies TEXT)",
        """CREATE TRIGGER bodies_return AFTER INSERT ON threads
        WHEN EXISTS (SELECT 1 FROM dropped_bodies WHERE uid = new.uid) BEGIN
            UPDATE threads SET former_bodies = (
                SELECT iif(body = json_extract(new.card, '$.body'), former_bodies,
                    json_insert(former_bodies, '$[#]', body))
                FROM dropped_bodies WHERE uid = new.uid
            ) WHERE uid = new.uid;
            DELETE FROM dropped_bodies WHERE uid = new.uid;
        END""",
    ),
    (
        "ALTER TABLE threads ADD parked_until TEXT",
        "CREATE INDEX parked_threads ON threads (parked_until) WHERE parked_until IS NOT NULL",
        f"CREATE INDEX threads_by_parent ON threads ({_PARENT})",
        # With `+`, a uid has no affinity, which would keep SQLite from using that index.
        f"""CREATE TRIGGER ancestor_changed AFTER UPDATE OF card ON threads
        WHEN json_extract(old.card, {_INHERITED}) != json_extract(new.card, {_INHERITED}) BEGIN
            UPDATE threads SET revision = random() WHERE uid IN (
                WITH RECURSIVE family (member) AS (
                    SELECT +new.uid UNION SELECT +uid FROM family, threads WHERE {_PARENT} = member
                ) SELECT member FROM family
            );
        END""",
    ),
    (f"CREATE INDEX due_threads ON threads ({_DUE}) WHERE {_DUE} IS NOT NULL",),
]


class Listed(NamedTuple):
    """A ticket as the local copy has it."""

    thread: Thread
    revision: int
    is_read: bool
    """False if it may have comments, and they were never asked for."""
    former_bodies: Sequence[str]


class Catalog:
    def __init__(
        self, path: Path, board: Board, scope: str, progress: Callable[[str], None]
    ) -> None:
        """`scope` stands for all that the copy depends on. When it changes, the copy is dropped."""
        self._db = Database(path, _MIGRATIONS, part="catalog")
        self._board = board
        self._progress = progress
        self._has_looked_ahead = False
        self.version_read: int | None = None
        """The version that `revisions` last gave, or an older one."""
        if self._db.value("SELECT scope FROM listing") != scope:
            with self._db.transaction():
                self._db.execute(
                    """REPLACE INTO dropped_bodies
                    SELECT uid, json_extract(card, '$.body'), former_bodies FROM threads"""
                )
                self._db.execute("DELETE FROM threads")
                self._db.execute("UPDATE listing SET scope = ?, cursor = NULL", (scope,))

    def rehearsal(self, board: Board) -> "Catalog":
        """Return a copy that reads from `board`, and whose changes are thrown away."""
        from copy import copy

        twin = copy(self)
        twin._db, twin._board = self._db.temporary_copy(), board
        return twin

    def close(self) -> None:
        self._db.close()

    @property
    def version(self) -> int:
        """A number that changes whenever `threads` would give something else."""
        return int(self._db.value("SELECT version FROM listing"))

    @property
    def has_unexamined(self) -> bool:
        return bool(self._db.value(f"{_TO_EXAMINE} LIMIT 1", today().isoformat()))

    @property
    def full_read_is_due(self) -> bool:
        age = time.time() - self._db.value("SELECT complete_at FROM listing")
        size = min(self._count_staged(), _LARGE_BOARD) if self._board.calls_cost else 0
        return not 0 <= age < FULL_READ_SECONDS * max(1, size / _SMALL_BOARD)

    def look_ahead(self) -> None:
        """Refresh to see whether a pass is needed. That pass then does not list the board again."""
        self.refresh(full=self.full_read_is_due)
        self._has_looked_ahead = True

    def refresh(self, *, full: bool = False, doubted: Iterable[str] = ()) -> None:
        """Catch up with the board. The comments of the `doubted` uids are read in any case."""
        if full or not self._has_looked_ahead:
            self._list(full=full)
        self._has_looked_ahead = False
        self._db.executemany("UPDATE threads SET unread = 1 WHERE uid = ?", ((u,) for u in doubted))
        self._read_comments()
        self._progress("Comparing the board with the file")

    def threads(self, *stages: Stage) -> Iterator[Thread]:
        """Return the tickets in these stages, or else all that have or lately had one."""
        query = "SELECT rowid, * FROM threads"
        rows = self._db.among(f"{query} WHERE stage", stages) if stages else self._db.execute(query)
        return map(_load_thread, sorted(rows, key=itemgetter(0)))

    def related(self, spared: Container[str] = ()) -> list[Card]:
        """Return the tickets that have relatives or do not tell, and those relatives.

        An open blocker that has no relatives itself is left out if its uid is among the `spared`.
        """
        cards = _load_cards(
            self._db.execute(f"SELECT rowid, card FROM threads WHERE {_MAY_HAVE_RELATIVES}")
        )
        named = {card.parent.uid for card in cards.values() if card.parent}
        named.update(each.uid for card in cards.values() for each in card.children or ())
        blockers = (each for card in cards.values() for each in card.blockers or ())
        named.update(each.uid for each in blockers if each.closed or each.uid not in spared)
        named.difference_update(card.uid for card in cards.values())
        cards |= _load_cards(self._db.among("SELECT rowid, card FROM threads WHERE uid", named))
        return [cards[place] for place in sorted(cards)]

    def staged_uids(self) -> set[str]:
        """Return the uids of the tickets that have a stage. Only indexes are read for it."""
        query = """SELECT json_group_array(uid) FROM threads
            WHERE rowid NOT IN (SELECT rowid FROM threads WHERE stage IS NULL)"""
        return set(json.loads(self._db.value(query)))

    def outsiders_backlog(self) -> list[Card]:
        """Return the backlog's tickets that were listed as an outsider's, first seen first."""
        query = f"SELECT card FROM threads WHERE stage = ? AND {_IS_OUTSIDERS} ORDER BY rowid"
        return [_load_card(card) for (card,) in self._db.execute(query, (Stage.BACKLOG,))]

    def due_before(self, day: date) -> list[Card]:
        """Return the tickets that have a stage and were due before `day`, the earliest first."""
        query = f"""SELECT card FROM threads
            WHERE {_DUE} < ? AND stage IS NOT NULL ORDER BY {_DUE}, rowid"""
        return [_load_card(card) for (card,) in self._db.execute(query, (day.isoformat(),))]

    def count(self, stage: Stage) -> int:
        return int(self._db.value("SELECT count(*) FROM threads WHERE stage = ?", stage))

    def uids(self, *stages: Stage) -> list[str]:
        return [uid for (uid,) in self._db.among("SELECT uid FROM threads WHERE stage", stages)]

    def threads_of(self, uids: Iterable[str]) -> Iterator[Thread]:
        """Return those of these tickets that the copy has, the first seen first."""
        return map(_load_thread, self._rows_of(uids))

    def revisions(self) -> dict[str, int]:
        """Return by ref a number that changes with the ticket's thread."""
        self.version_read = self.version
        # Far faster than row by row.
        query = "SELECT json_group_object(? || '#' || uid, revision) FROM threads"
        revisions: dict[str, int] = json.loads(self._db.value(query, self._board.name))
        return revisions

    def headings(self) -> Iterator[Row]:
        """Return the uid, id, title and stage of each ticket, the first seen first."""
        return self._db.execute(
            """SELECT uid, json_extract(card, '$.id'), json_extract(card, '$.title'), stage
            FROM threads ORDER BY rowid"""
        )

    def look_up(self, uids: Iterable[str]) -> Iterator[Listed]:
        """Yield those of these tickets that the copy has, after reading any that are due."""
        self._read_comments()
        for row in self._rows_of(uids):
            thread = _load_thread(row)
            is_read = bool(row["read_at"]) or thread.card.comment_count == 0
            yield Listed(thread, row["revision"], is_read, json.loads(row["former_bodies"]))

    def record_writes(self, cards: Iterable[Card], *, unread: bool = True) -> None:
        """Store tickets that we have just changed. A listing may lag, or never show a comment."""
        with self._db.transaction():
            for card in cards:
                self._put(card, unread=unread)

    def unexamined(self) -> list[Thread]:
        """Return the waiting tickets that changed since auto-reopen looked, or whose day came."""
        rows = self._db.execute(_TO_EXAMINE, (today().isoformat(),)).fetchall()
        return list(map(_load_thread, rows))

    def record_examined(self, threads: Iterable[Thread]) -> None:
        """Record that auto-reopen has looked at these tickets as they are here."""
        day = today().isoformat()
        with self._db.transaction():
            # Only the copy that was examined: another process may have stored a newer one.
            self._db.executemany(
                """UPDATE threads SET unexamined = 0,
                parked_until = iif(parked_until > ?, parked_until, NULL)
                WHERE (uid, card, comments) = (?, ?, ?)""",
                ((day, c.uid, _dump_card(c), _dump_comments(said)) for c, said in threads),
            )

    def reopen_answered(self, rule: ReopenRule, warn: Callable[[str], None]) -> list[Card]:
        """Run auto-reopen on the tickets that have changed, and return those that it moved."""
        examined, reopened = [], []
        for thread in self.unexamined():
            try:
                with unless_gone():
                    if card := rule.apply(self._board, thread, None, self.record_writes):
                        reopened.append(card)
            except ClawbanError as error:
                if error.is_outage:
                    raise
                warn(f"{thread.card.id} could not be reopened: {error.message}")
            else:
                examined.append(thread)
        if examined:
            with self._db.transaction():
                self.record_examined(examined)
                self.record_writes(reopened, unread=False)
        return reopened

    def _rows_of(self, uids: Iterable[str]) -> list[Row]:
        rows = self._db.among("SELECT rowid, * FROM threads WHERE uid", uids)
        return sorted(rows, key=itemgetter(0))

    def _list(self, *, full: bool) -> None:
        """Store the cards that have changed, and mark the threads that have to be read."""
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

    def _rotate(self) -> None:
        """Have the waiting tickets that were read longest ago read again, at a steady rate."""
        spare = min((each.spare for each in self._board.allowances()), default=math.inf)
        rate = ROTATION_READS_PER_MINUTE if spare >= 1 else _THRIFTY_READS_PER_MINUTE
        now, cost = time.time(), 60 / rate
        with self._db.transaction():
            # Each read uses up some of the time that has passed, of which a minute can be saved.
            start = min(now, max(now - 60, self._db.value("SELECT rotated_until FROM listing")))
            marked = self._db.execute(
                """UPDATE threads SET unread = 1 WHERE uid IN (SELECT uid FROM threads
                WHERE stage IN (?, ?) AND NOT unread ORDER BY read_at LIMIT ?)""",
                (*WAITING, int(min(round((now - start) / cost, 2), max(spare, 1)))),
            ).rowcount
            if marked:
                self._db.execute("UPDATE listing SET rotated_until = ?", (start + marked * cost,))

    def _count_staged(self) -> int:
        """Count the tickets that have a stage, as all less the others, which is faster."""
        unstaged = "SELECT count(*) FROM threads WHERE stage IS NULL"
        return int(self._db.value(f"SELECT (SELECT count(*) FROM threads) - ({unstaged})"))

    def _store(self, changes: Changes) -> None:
        is_first = self._db.value("SELECT cursor IS NULL FROM listing")
        listed = set()
        with self._db.transaction():
            for card in changes.cards:
                self._store_card(card, is_first=is_first)
                listed.add(card.uid)
            if changes.complete:
                known = self._db.execute(
                    """SELECT uid FROM threads
                    WHERE NOT (stage IS NULL AND read_at > ?
                    AND (instr(comments, ?) OR instr(comments, ?)))""",
                    (
                        time.time() - _ACCEPTED_KEPT_SECONDS,
                        f':{ACCEPTED_TAG}"',
                        f':{LANDING_NOTE_TAG}"',
                    ),
                )
                gone = [uid for (uid,) in known if uid not in listed]
                self._db.executemany("DELETE FROM threads WHERE uid = ?", ((uid,) for uid in gone))
            self._db.execute(
                "UPDATE listing SET cursor = ?1 WHERE cursor IS NOT ?1", (changes.cursor,)
            )

    def _store_card(self, card: Card, *, is_first: bool) -> None:
        stored = self._db.value("SELECT card FROM threads WHERE uid = ?", card.uid)
        if stored is None:
            if card.stage is Stage.BACKLOG:
                # A backlog can be long, so its comments wait until their tickets change.
                is_spared = is_first and self._board.calls_cost
                self._write(card, unread=bool(card.comment_count) and not is_spared)
            elif card.stage:
                self._write(card, unread=card.comment_count != 0 or card.stage in WAITING)
        elif stored != _dump_card(self._as_far_as_known(card)):
            had_comments = _load_card(stored).comment_count != 0
            self._put(card, unread=had_comments or card.comment_count != 0 or card.stage in WAITING)

    def _as_far_as_known(self, card: Card) -> Card:
        """With the relatives that an earlier read has told, where this one does not."""
        if card.blockers is not None and card.children is not None:
            return card
        stored = self._db.value("SELECT card FROM threads WHERE uid = ?", card.uid)
        old = _load_card(stored) if stored else card
        return card._replace(
            blockers=old.blockers if card.blockers is None else card.blockers,
            children=old.children if card.children is None else card.children,
        )

    def _tell_relatives(self, card: Card) -> None:
        """Show in its relatives that a ticket has closed or reopened, which no listing does."""
        new = json.dumps(card.as_relative())
        states = ((False, False), (True, False), (True, True))
        old = {json.dumps(Relative(card.id, card.uid, *state)) for state in states} - {new}
        self._db.execute(
            """UPDATE threads SET card = replace(replace(card, ?2, ?1), ?3, ?1)
            WHERE instr(card, ?2) OR instr(card, ?3)""",
            (new, *old),
        )

    def _put(self, card: Card, *, unread: bool) -> None:
        card = self._as_far_as_known(card)
        was = self._db.value(
            "SELECT json_extract(card, '$.closed', '$.cancelled') FROM threads WHERE uid = ?",
            card.uid,
        )
        if was and json.loads(was) != [card.closed, card.cancelled]:
            self._tell_relatives(card)
        self._write(card, unread=unread)

    def _write(self, card: Card, *, unread: bool) -> None:
        self._db.execute(
            """INSERT INTO threads (uid, stage, card, unread) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (uid) DO UPDATE SET stage = ?2, card = ?3, unread = unread OR ?4""",
            (card.uid, card.stage, _dump_card(card), unread),
        )

    def _read_comments(self) -> None:
        uids = [uid for (uid,) in self._db.execute("SELECT uid FROM threads WHERE unread")]
        for start in range(0, len(uids), _THREADS_AT_ONCE):
            self._read_threads(uids[start : start + _THREADS_AT_ONCE], start, len(uids))

    def _read_threads(self, uids: Sequence[str], done: int, total: int) -> None:
        cards = dict(map(tuple, self._db.among("SELECT uid, card FROM threads WHERE uid", uids)))
        listed = {uid: cards[uid] for uid in uids if uid in cards}
        read: list[Thread] = []
        try:
            for thread in self._board.threads([_load_card(card) for card in listed.values()]):
                read.append(thread)
                self._progress(f"Reading comments: {done + len(read)} of {total} tickets")
        finally:
            # What was read before a rate limit struck is kept, so that the next try gets further.
            self._store_threads(read, listed)
        gone = listed.keys() - {thread.card.uid for thread in read}
        self._db.executemany("DELETE FROM threads WHERE uid = ?", ((uid,) for uid in gone))

    def _store_threads(self, threads: list[Thread], listed: dict[str, str]) -> None:
        with self._db.transaction():
            known = [(self._as_far_as_known(card), comments) for card, comments in threads]
            self._db.executemany(
                """UPDATE threads SET stage = ?, card = ?, comments = ?, unread = 0, unexamined = ?,
                parked_until = ?, read_at = ? WHERE uid = ? AND card = ?""",
                (
                    (
                        card.stage,
                        _dump_card(card),
                        _dump_comments(comments),
                        card.stage in WAITING,
                        _parked_until(Thread(card, comments)),
                        time.time(),
                        card.uid,
                        listed[card.uid],
                    )
                    for card, comments in known
                ),
            )


def _parked_until(thread: Thread) -> str | None:
    parking = parking_of(thread)
    return parking.until.isoformat() if parking and parking.until else None


def _dump_card(card: Card) -> str:
    return json.dumps(card._asdict(), default=str)


def _dump_comments(comments: Iterable[Comment]) -> str:
    return json.dumps(
        [
            c._asdict() | {"claimed_mark": c.claimed_mark and c.claimed_mark.encode()}
            for c in comments
        ],
        default=str,
    )


def _load_card(text: str) -> Card:
    return _card_from(json.loads(text))


def _load_cards(rows: Iterable[Row]) -> dict[int, Card]:
    """Return by rowid the cards of these rows, each of which is a rowid and a card."""
    cards: dict[int, Card] = {}
    unread = iter(rows)
    while texts := {row[0]: row[1] for row in islice(unread, _CARDS_AT_ONCE)}:
        # A card holds no other object.
        loaded = json.loads(f"[{','.join(texts.values())}]", object_hook=_card_from)
        cards.update(zip(texts, loaded, strict=True))
    return cards


def _card_from(values: dict[str, Any]) -> Card:
    values["stage"] = _STAGES[values["stage"]]
    values["updated_at"] = datetime.fromisoformat(values["updated_at"])
    values["assignees"] = tuple(values["assignees"])
    values["labels"] = tuple(values["labels"])
    if due := values["due"]:
        values["due"] = date.fromisoformat(due)
    if parent := values["parent"]:
        values["parent"] = Relative._make(parent)
    for name in ("children", "blockers"):
        if (relatives := values[name]) is not None:
            values[name] = tuple(map(Relative._make, relatives)) if relatives else ()
    return Card._make(_in_order_of_fields(values))  # Far faster than by keywords.


def _load_thread(row: Row) -> Thread:
    loaded = []
    for values in json.loads(row["comments"]):
        values.update(
            created_at=datetime.fromisoformat(values["created_at"]),
            claimed_mark=values["claimed_mark"] and Mark.decode(values["claimed_mark"]),
        )
        loaded.append(Comment(**values))
    return Thread(_load_card(row["card"]), tuple(loaded))
