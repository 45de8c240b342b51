"""What a machine remembers of its passes: the outbox of answers, and the journal of edits.

Losing it never causes a duplicate: the tracker's own keys and history then decide.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from mdbridge.database import Database
from mdbridge.file import MISSING, Stamp
from mdbridge.sync.outgoing import AS_TASK, Answer, Edit

SEEN_IN = "seen in"
"""As the field of an `#agent` task's edit: the view that had the task, and its `newest_date`."""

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
        """CREATE TABLE edits (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (ref, field, base, value)
        )""",
        """CREATE TABLE attempts (
            ref TEXT NOT NULL, field TEXT NOT NULL, base TEXT NOT NULL, value TEXT NOT NULL,
            at TEXT NOT NULL, PRIMARY KEY (ref, field, base, value)
        )""",
        "CREATE TABLE bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL)",
        "CREATE TABLE creations (key TEXT PRIMARY KEY, ref TEXT NOT NULL)",
    ),
    ("ALTER TABLE answers ADD noted INTEGER NOT NULL DEFAULT 0",),
    ("CREATE TABLE first_bases (ref TEXT PRIMARY KEY, base TEXT NOT NULL)",),
    ("CREATE TABLE last_clean (checksum TEXT)", "INSERT INTO last_clean VALUES (NULL)"),
    ("CREATE TABLE hints (key TEXT PRIMARY KEY)",),
    ("ALTER TABLE answers ADD seen TEXT NOT NULL DEFAULT ''",),
    (
        "CREATE TABLE views (hidden_lines TEXT PRIMARY KEY, view TEXT NOT NULL)",
        "CREATE TABLE tidied (ref TEXT PRIMARY KEY)",
        "DELETE FROM attempts WHERE (ref, field, base, value) IN (SELECT * FROM edits)",
    ),
    (
        "ALTER TABLE answers ADD base TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX sent_answers ON answers (ref) WHERE done",
    ),
    ("CREATE TABLE upgraded (done INTEGER PRIMARY KEY)",),
    (
        "CREATE TABLE last_synced (stamp TEXT)",
        "INSERT INTO last_synced VALUES (NULL)",
        "CREATE TABLE headings (words TEXT PRIMARY KEY)",
    ),
    ("ALTER TABLE answers ADD outgrown_text TEXT",),
]
_MOST_VIEWS = 200
_MOST_HEADINGS = 1000
_ANSWER = ", ".join(Answer._fields)
_INTO_ANSWERS = f"INTO answers ({_ANSWER}, done)"


def overruling_of(edit: Edit) -> Edit:
    """Return what the journal keeps of an edit that has lost to the board."""
    return edit._replace(field=f"overruled {edit.field}", value="")


class Journal(NamedTuple):
    """What earlier passes did, as far as it concerns this one."""

    edits: Mapping[str, Sequence[Edit]] = {}
    """By ref, those that have reached the tracker, in the order in which each last did."""
    attempts: Mapping[Edit, datetime] = {}
    """When the ticket had last changed as the edit was first about to be sent."""
    bases: Mapping[str, str] = {}
    """By ref, the `at` of the newest hidden line that was written."""
    created: Mapping[str, str] = {}
    """By key, the ref of the ticket that an `#agent` task became."""
    first_bases: Mapping[str, str] = {}
    """By ref, the `at` of the first hidden line that was seen or written."""
    tidied: Collection[str] = ()
    """The tickets that `tidy` has taken out of the file."""

    def covers(self, edit: Edit) -> bool:
        """Tell whether the journal would know if this edit had been sent before."""
        if edit.base == AS_TASK:
            return any(each.base == AS_TASK for each in self.edits.get(edit.ref, ()))
        first = self.first_bases.get(edit.ref)
        return first is not None and int(first or "0", 16) <= int(edit.base or "0", 16)

    def values_before(self, edit: Edit) -> list[str]:
        """Return the values that were sent for this field from the same hidden line, in order."""
        return [each.value for each in self.edits.get(edit.ref, ()) if each[:3] == edit[:3]]

    def last_value(self, edit: Edit) -> str | None:
        """Return the newest of `values_before`, from which a view that is still open goes on."""
        return next(reversed(self.values_before(edit)), None)

    def was_overruled(self, edit: Edit) -> bool:
        """Tell whether an edit of this field has lost to the board since its view last sent one."""
        both = (edit[:3], overruling_of(edit)[:3])
        edits = [each for each in self.edits.get(edit.ref, ()) if each[:3] in both]
        return len(edits) > 1 and edits[-1] == overruling_of(edit)

    def last_values(self, ref: str, base: str) -> dict[str, str]:
        """Return by field the last value that was sent from this hidden line."""
        return {each.field: each.value for each in self.edits.get(ref, ()) if each.base == base}

    def is_superseded(self, ref: str, base: str | None) -> bool:
        """Tell whether a hidden line newer than one with this `at` was written for the ticket."""
        return int(self.bases.get(ref) or "0", 16) > int(base or "0", 16)


class State:
    """The outbox and the journal, in their database."""

    def __init__(self, path: Path) -> None:
        self._db = Database(path, _MIGRATIONS, part="sync")

    def rehearsal(self) -> "State":
        """Return a copy whose changes are thrown away."""
        from copy import copy

        twin = copy(self)
        twin._db = self._db.temporary_copy()
        return twin

    def close(self) -> None:
        self._db.close()

    @property
    def last_read(self) -> Stamp:
        """The stamp of the file whose answers were last kept."""
        row = self._db.execute("SELECT * FROM last_read").fetchone()
        return Stamp(row["modified_ns"], row["size"], int(row["inode"])) if row else MISSING

    def record_read(self, stamp: Stamp) -> None:
        if stamp != self.last_read:
            with self._db.transaction():
                if not self.is_upgrading:
                    self.record_upgraded()
                self._db.execute("DELETE FROM last_read")
                # Some file systems number their inodes beyond SQLite's integers.
                row = (stamp.modified_ns, stamp.size, str(stamp.inode))
                self._db.execute("INSERT INTO last_read VALUES (?, ?, ?)", row)

    def is_synced(self, stamp: Stamp) -> bool:
        """Tell whether a whole pass has acted on the file that has this stamp."""
        return bool(self._db.value("SELECT 1 FROM last_synced WHERE stamp = ?", repr(stamp)))

    def record_synced(self, stamp: Stamp) -> None:
        if not self.is_synced(stamp):
            self._db.execute("UPDATE last_synced SET stamp = ?", (repr(stamp),))

    @property
    def is_upgrading(self) -> bool:
        """Whether the file was read by a release that ignored some of what now takes effect."""
        return not self._db.value("SELECT 1 FROM upgraded") and self.last_read != MISSING

    def record_upgraded(self) -> None:
        self._db.execute("INSERT OR IGNORE INTO upgraded VALUES (1)")

    @property
    def last_clean(self) -> str | None:
        """The checksum of the last text in which a pass left nothing unsent and nothing amiss."""
        checksum: str | None = self._db.value("SELECT checksum FROM last_clean")
        return checksum

    def record_clean(self, checksum: str) -> None:
        if checksum != self.last_clean:
            self._db.execute("UPDATE last_clean SET checksum = ?", (checksum,))

    def has_heading(self, words: str) -> bool:
        """Tell whether a pass has given the waiting heading these words."""
        return bool(self._db.value("SELECT 1 FROM headings WHERE words = ?", words))

    def record_heading(self, words: str) -> None:
        """Record the words that the waiting heading gets, and forget the oldest."""
        if not self.has_heading(words):
            with self._db.transaction():
                self._db.execute("REPLACE INTO headings VALUES (?)", (words,))
                self._db.execute(
                    "DELETE FROM headings WHERE rowid <= last_insert_rowid() - ?", (_MOST_HEADINGS,)
                )

    def given_hints(self, keys: Collection[str]) -> set[str]:
        """Return those of these hints' keys that were recorded as given."""
        return {key for (key,) in self._db.among("SELECT key FROM hints WHERE key", keys)}

    def record_hints(self, keys: Collection[str]) -> None:
        if keys:
            with self._db.transaction():
                self._db.executemany("REPLACE INTO hints VALUES (?)", ((key,) for key in keys))

    def unsent(self, typed: Sequence[Answer] = (), noted: Mapping[str, str] = {}) -> list[Answer]:
        """Return the unsent answers, oldest first, given that those in `typed` are in the file now.

        `noted` has by ref the `at` of the lines that show a note. An answer that has gone from
        above its note is withdrawn. Without the note, or under an older hidden line than the
        answer's, an old copy of the file may have overwritten it.
        """

        def shows_its_note(ref: str, base: str) -> bool:
            return ref in noted and int(noted[ref] or "0", 16) >= int(base or "0", 16)

        rows = self._db.execute(
            f"SELECT rowid, noted, {_ANSWER} FROM answers WHERE NOT done"
        ).fetchall()
        present = {answer.key for answer in typed}
        kept = [
            Answer(*row[2:])
            for row in sorted(rows, key=itemgetter(0))
            if row["key"] in present
            or not (row["noted"] and shows_its_note(row["ref"], row["base"]))
        ]
        sent = self.sent(typed) if typed else ()
        unsent = {answer.key: answer for answer in typed if answer.key not in sent}
        # A start that an autosave caught, and that has not gone out, goes with the full text.
        whole = {
            old.key: old
            for old in kept
            if old.key in unsent or not any(_continues(new, old) for new in unsent.values())
        }
        return [*whole.values(), *(new for key, new in unsent.items() if key not in whole)]

    def sent(self, answers: Iterable[Answer]) -> set[str]:
        """Return the keys of those of the answers that the tracker is known to have."""
        keys = (answer.key for answer in answers)
        return {
            row[0] for row in self._db.among("SELECT key FROM answers WHERE done AND key", keys)
        }

    def last_sent(self, ref: str) -> Answer | None:
        """Return the answer that last went to a ticket, as it was typed."""
        row = self._db.execute(
            f"SELECT {_ANSWER} FROM answers WHERE done AND ref = ? AND text != '' "
            "ORDER BY rowid DESC",
            (ref,),
        ).fetchone()
        return Answer(*row) if row else None

    def keep(self, typed: Sequence[Answer], noted: Mapping[str, str] = {}) -> None:
        """Put the answers that are in the file now on disk, where no stale save can reach them."""
        with self._db.transaction():
            before, after = set(self.unsent()), self.unsent(typed, noted)
            gone = before.difference(after)
            for old in gone:
                if any(_continues(new, old) for new in after):
                    self._db.execute(
                        """UPDATE answers SET done = 1, outgrown_text = text, text = ''
                        WHERE key = ?""",
                        (old.key,),
                    )
                else:
                    # Its starts were to go out with it, and the file may hold one of them again.
                    keys = ((each.key,) for each in (old, *self.outgrown_starts(old)))
                    self._db.executemany("DELETE FROM answers WHERE key = ?", keys)
            self._db.executemany(
                f"INSERT OR IGNORE {_INTO_ANSWERS} VALUES (?, ?, ?, ?, ?, ?, 0)",
                self.unsent(typed, noted) if gone else after,
            )

    def outgrown_starts(self, answer: Answer) -> list[Answer]:
        """Return, longest first, the starts of an answer that were not known to have gone out.

        One may have all the same, if the tracker's reply was lost.
        """
        rows = self._db.execute(
            """SELECT key, ref, question, outgrown_text, seen, base FROM answers
            WHERE done AND ref = ? AND outgrown_text IS NOT NULL""",
            (answer.ref,),
        )
        last = self.last_sent(answer.ref)
        sent = last.text if last and _continues(answer, last) else ""
        starts = (e for e in map(Answer._make, rows) if _continues(answer, e))
        longer = (each for each in starts if len(each.text) > len(sent))
        return sorted(longer, key=lambda each: len(each.text), reverse=True)

    def confirm(self, answer: Answer) -> None:
        """Record that the tracker has the answer."""
        self._db.execute(f"REPLACE {_INTO_ANSWERS} VALUES (?, ?, ?, ?, ?, ?, 1)", answer)

    def record_notes(self, answers: Iterable[Answer]) -> None:
        """Record that the file's notes are for these answers, and for no other that is unsent.

        So the note of a newer answer withdraws none that an old copy has overwritten.
        """
        keys = {answer.key for answer in answers}
        with self._db.transaction():
            rows = self._db.execute("SELECT key, noted FROM answers WHERE NOT done").fetchall()
            self._db.executemany(
                "UPDATE answers SET noted = NOT noted WHERE key = ?",
                ((key,) for key, noted in rows if noted != (key in keys)),
            )

    def journal(self, refs: Collection[str], *, with_tasks: bool = False) -> Journal:
        """Return what is recorded of these tickets, and perhaps of all `#agent` tasks."""
        edits = defaultdict(list)
        rows = self._db.among("SELECT rowid, * FROM edits WHERE ref", refs)
        for _, *row in sorted(map(tuple, rows)):
            edits[row[0]].append(Edit(*row))
        attempts = self._db.among("SELECT * FROM attempts WHERE ref", refs)
        tidied = self._db.execute("SELECT ref FROM tidied") if with_tasks else ()
        return Journal(
            edits=dict(edits),
            attempts={Edit(*row[:4]): datetime.fromisoformat(row["at"]) for row in attempts},
            bases=dict(map(tuple, self._db.among("SELECT * FROM bases WHERE ref", refs))),
            created=self.created() if with_tasks else {},
            first_bases=dict(
                map(tuple, self._db.among("SELECT * FROM first_bases WHERE ref", refs))
            ),
            tidied={ref for (ref,) in tidied},
        )

    def created(self) -> dict[str, str]:
        """Return by key the refs of the tickets that `#agent` tasks became."""
        return dict(map(tuple, self._db.execute("SELECT * FROM creations")))

    def view(self, hidden_lines: str) -> str | None:
        """Return the stored view that has these hidden lines, or else the one that saved last."""
        view: str | None = self._db.value(
            """SELECT view FROM views WHERE rowid = coalesce(
                (SELECT rowid FROM views WHERE hidden_lines = ?), (SELECT max(rowid) FROM views)
            )""",
            hidden_lines,
        )
        return view

    def record_view(self, hidden_lines: str, view: str) -> None:
        """Store a view as the one that saved last, and forget the oldest."""
        with self._db.transaction():
            self._db.execute("REPLACE INTO views VALUES (?, ?)", (hidden_lines, view))
            self._db.execute(
                "DELETE FROM views WHERE rowid IN "
                "(SELECT rowid FROM views ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                (_MOST_VIEWS,),
            )

    def record_tidied(self, refs: Collection[str], hidden_lines: str) -> None:
        """Record the tickets that `tidy` drops, which leaves the file with these hidden lines.

        An earlier view that had the same ones can no longer be told from the tidy file.
        """
        with self._db.transaction():
            self._db.executemany("REPLACE INTO tidied VALUES (?)", ((ref,) for ref in refs))
            self._db.execute("DELETE FROM views WHERE hidden_lines = ?", (hidden_lines,))
            self._db.execute(
                "DELETE FROM edits WHERE field = ? AND value LIKE ?", (SEEN_IN, f"{hidden_lines} %")
            )

    def record_added(self, refs: Collection[str]) -> None:
        """Record the tickets that have got a new line, which no longer count as tidied."""
        if refs:
            with self._db.transaction():
                self._db.executemany("DELETE FROM tidied WHERE ref = ?", ((ref,) for ref in refs))

    def record_attempts(self, attempts: Mapping[Edit, datetime]) -> None:
        """Record edits that are about to be sent, each with its ticket's last change."""
        rows = [(*edit, at.isoformat()) for edit, at in attempts.items()]
        with self._db.transaction():
            self._db.executemany("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, ?)", rows)

    def record_steps(self, edits: Collection[Edit], created: Mapping[str, str]) -> None:
        """Record the edits that the tracker has, and by key the tickets that were created."""
        with self._db.transaction():
            self._db.executemany("REPLACE INTO edits VALUES (?, ?, ?, ?)", edits)
            self._db.executemany(
                "DELETE FROM attempts WHERE (ref, field, base, value) = (?, ?, ?, ?)", edits
            )
            self._db.executemany("REPLACE INTO creations VALUES (?, ?)", created.items())

    def record_written(
        self, bases: Mapping[str, str], unchanged: Mapping[str, str], logged: Iterable[Answer]
    ) -> None:
        """Record the `at` of the hidden lines in the file, and drop the answers that it logged."""
        with self._db.transaction():
            self._db.executemany("REPLACE INTO bases VALUES (?, ?)", bases.items())
            self._db.executemany(
                "INSERT OR IGNORE INTO first_bases VALUES (?, ?)", {**unchanged, **bases}.items()
            )
            self._db.executemany("DELETE FROM answers WHERE key = ?", ((a.key,) for a in logged))


def _continues(new: Answer, old: Answer) -> bool:
    """Tell whether `new` is `old` with more typed at its end."""
    return (new.ref, new.question) == (old.ref, old.question) and new.text.startswith(old.text)
