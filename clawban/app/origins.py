"""Remembers what git has brought into the todo file, and what the person has confirmed."""

from contextlib import closing, suppress
from pathlib import Path

from clawban.app.arrivals import arrivals, taken_from_another_branch
from clawban.app.git import GitFile
from clawban.app.reflog import Move
from mdbridge.database import Database
from mdbridge.errors import FileError
from mdbridge.sync import go_ahead
from mdbridge.sync.read.provenance import GO_AHEAD, Mark, Provenance, marks_added, still_standing
from mdbridge.sync.tracker import Profile

_MIGRATIONS = [
    (
        """CREATE TABLE foreign_marks (
            subject TEXT, field TEXT, words TEXT, source TEXT NOT NULL,
            PRIMARY KEY (subject, field, words)
        )""",
        "CREATE TABLE go_aheads (word TEXT PRIMARY KEY)",
        "CREATE TABLE last_move (move TEXT)",
        "INSERT INTO last_move VALUES (NULL)",
    )
]
_MOVES_AT_FIRST_LOOK = 20


class Origins:
    """Marks outlast the person's next saves, and go-aheads outlast an outage."""

    def __init__(self, state_db: Path, todo: GitFile, profile: Profile) -> None:
        self._state_db = state_db
        self._todo = todo
        self._profile = profile

    def of(self, text: str, *, is_new: bool, dry_run: bool = False) -> Provenance:
        """Return the provenance of the file's text, which has just been read."""
        with self._open() as db:
            known = _stored(db)
            last_move = db.value("SELECT move FROM last_move")
            moves = self._todo.moves()
            brought = self._brought(_moves_after(last_move, moves), is_new=is_new)
            marks = {**known.marks, **brought}
            words = go_ahead.words_in(text)
            if words and self._todo.was_written_by_git():
                marks |= {Mark(word, GO_AHEAD): "git" for word in words}
            typed = {word for word in words if Mark(word, GO_AHEAD) not in marks}
            found = Provenance(marks, {*known.go_aheads, *typed})
            newest = _name_of(moves, len(moves)) if moves else None
            if not dry_run and (found != known or newest != last_move):
                with db.transaction():
                    _store(db, found)
                    db.execute("UPDATE last_move SET move = ?", (newest,))
        return found

    def forget_settled(self, text: str, *, is_anything_held: bool) -> None:
        """Drop what no longer matters, now that a pass has left this text in the file."""
        with self._open() as db:
            known, left = _stored(db), Provenance({}, set())
            if is_anything_held:
                standing = known.marks and still_standing(known.marks, text, self._profile)
                left = known._replace(marks={mark: known.marks[mark] for mark in standing})
            if left != known:
                with db.transaction():
                    _store(db, left)

    def _brought(self, moves: list[Move], *, is_new: bool) -> dict[Mark, str]:
        found = list(arrivals(self._todo, moves))
        if is_new:
            found += taken_from_another_branch(self._todo)
        marks: dict[Mark, str] = {}
        for arrival in found:
            before, after = self._todo.text_in(arrival.before), self._todo.text_in(arrival.after)
            if before != after:
                with suppress(FileError):  # No pass could read such a version either.
                    added = marks_added(before, after, self._profile)
                    marks |= dict.fromkeys(added, arrival.source)
        return marks

    def _open(self) -> closing[Database]:
        return closing(Database(self._state_db, _MIGRATIONS, part="origins"))


def _stored(db: Database) -> Provenance:
    marks = {Mark(*row[:3]): row[3] for row in db.execute("SELECT * FROM foreign_marks")}
    return Provenance(marks, {word for (word,) in db.execute("SELECT word FROM go_aheads")})


def _store(db: Database, provenance: Provenance) -> None:
    db.execute("DELETE FROM foreign_marks")
    db.execute("DELETE FROM go_aheads")
    rows = ((*mark, source) for mark, source in provenance.marks.items())
    db.executemany("INSERT INTO foreign_marks VALUES (?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO go_aheads VALUES (?)", ((w,) for w in provenance.go_aheads))


def _moves_after(last_move: str | None, moves: list[Move]) -> list[Move]:
    """Return the moves since the named one, or the last few if git has expired part of its log."""
    count = int(last_move.partition(" ")[0]) if last_move else 0
    if 0 < count <= len(moves) and _name_of(moves, count) == last_move:
        return moves[count:]
    return moves[-_MOVES_AT_FIRST_LOOK:]


def _name_of(moves: list[Move], count: int) -> str:
    return f"{count} {moves[count - 1].new.decode()} {moves[count - 1].second}"
