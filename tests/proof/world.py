"""One project on the local board, with its history as seen from outside."""

import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.support.cli import Clawban
from tests.support.local import LocalPlatform, number
from tests.support.todo import restore

_STAGE = "iif({0}.closed, 'closed', {0}.stage)"
_HISTORY = f"""
    CREATE TABLE history (ticket, field, old, new);
    CREATE TRIGGER history_of_stages AFTER UPDATE OF stage, closed ON tickets BEGIN
        INSERT INTO history
        VALUES ('T-' || new.id, 'stage', {_STAGE.format("old")}, {_STAGE.format("new")});
    END;
    CREATE TRIGGER history_of_titles AFTER UPDATE OF title ON tickets BEGIN
        INSERT INTO history VALUES ('T-' || new.id, 'title', old.title, new.title);
    END;
    CREATE TABLE bodies (body);
    CREATE TRIGGER history_of_bodies AFTER UPDATE OF body ON tickets BEGIN
        INSERT INTO bodies VALUES (new.body);
    END;
"""


class Change(NamedTuple):
    ticket: str
    field: str
    old: str | None
    new: str | None


class Ticket(NamedTuple):
    id: str
    title: str
    body: str
    stage: str | None
    """A stage, "closed", or None for a ticket that is off the board."""


class Relations(NamedTuple):
    parent: str | None
    blockers: set[str]
    due: str | None


def prepare(folder):
    """Two mirrored tickets, of which the first asks a question."""
    clawban = Clawban(folder)
    clawban.ok("setup", "--adapter", "local")
    clawban.configure(settle=0)
    with closing(sqlite3.connect(folder / ".clawban" / "board.db")) as board:
        board.executescript(_HISTORY)
    clawban.todo.write_text("# A list of MINE\n\n- [ ] Chore 0\n  > Details of chore 0\n")
    for title in ("Keep carts", "Export orders"):
        clawban.ok("create", "--title", title, "--body", "Details follow.")
    clawban.ok("ask", "T-1", "--text", "Question 0?")
    clawban.ok("sync")


class World:
    """A throwaway copy of a prepared project."""

    def __init__(self, prepared):
        self.folder = Path(tempfile.mkdtemp(prefix="clawban-proof-"))
        shutil.copytree(prepared, self.folder, dirs_exist_ok=True)
        self.todo = self.folder / "TODO.md"
        self.platform = LocalPlatform()
        self.platform.attach(self.folder)
        self._board = sqlite3.connect(self.folder / ".clawban" / "board.db")
        self._restores = count()
        self._changes_told = len(self._query("SELECT 1 FROM history"))

    def remove(self):
        self._board.close()
        shutil.rmtree(self.folder)

    def read(self):
        return self.todo.read_bytes().decode() if self.todo.exists() else ""

    def write(self, text):
        self.todo.write_bytes(text.encode())
        # The file system's own clock is too coarse for saves that follow each other so fast.
        os.utime(self.todo, ns=(time.time_ns(),) * 2)

    def restore(self, text):
        """Like real backups, no two have the same time."""
        restore(self.todo, text.encode())
        os.utime(self.todo, ns=(self.todo.stat().st_mtime_ns - next(self._restores),) * 2)

    def delete_state(self):
        for path in (self.folder / ".clawban").iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name not in ("board.db", "config.cache"):
                path.unlink()

    def tickets(self):
        stage = _STAGE.format("tickets")
        rows = self._query(f"SELECT 'T-' || id, title, body, {stage} FROM tickets")
        return {row[0]: Ticket(*row) for row in rows}

    def comments(self, ticket):
        """Kinds and bodies, oldest first. A comment that was made on the board has no kind."""
        rows = self._query(
            "SELECT mark, body FROM comments WHERE ticket = ? ORDER BY id", number(ticket)
        )
        return [(mark and mark.split(":")[1], body) for mark, body in rows]

    def set_aside(self):
        """By ticket, "cancelled" or "parked", for those that are."""
        cancelled = self._query("SELECT 'T-' || id FROM tickets WHERE closed AND cancelled")
        found = {name: "cancelled" for (name,) in cancelled}
        for name in (name for name, each in self.tickets().items() if each.stage == "blocked"):
            said = [body for kind, body in self.comments(name) if kind != "answer"]
            if said and said[-1].startswith("Parked"):
                found[name] = "parked"
        return found

    def all_bodies(self):
        """Each that was ever written, even if the same pass took it back."""
        return "\n".join(body for (body,) in self._query("SELECT body FROM bodies"))

    def plan(self):
        """By ticket, its parent, its blockers and its due date."""
        rows = self._query("SELECT 'T-' || id, 'T-' || parent, due FROM tickets")
        pairs = self._query("SELECT 'T-' || ticket, 'T-' || blocker FROM blockers")
        return {
            name: Relations(parent, {blocker for each, blocker in pairs if each == name}, due)
            for name, parent, due in rows
        }

    def order(self):
        rows = self._query("SELECT 'T-' || id FROM tickets ORDER BY position, id")
        return [name for (name,) in rows]

    def plan_as_it_is(self):
        """Gives a function that brings it back, as people on the board might."""
        tickets = self._query("SELECT parent, due, position, id FROM tickets")
        blockers = self._query("SELECT ticket, blocker FROM blockers")

        def restore():
            with self._board as board:
                update = "UPDATE tickets SET parent = ?, due = ?, position = ? WHERE id = ?"
                board.executemany(update, tickets)
                board.execute("DELETE FROM blockers")
                board.executemany("INSERT INTO blockers VALUES (?, ?)", blockers)

        return restore

    def new_changes(self):
        rows = self._query("SELECT * FROM history WHERE rowid > ?", self._changes_told)
        self._changes_told += len(rows)
        return [change for change in map(Change._make, rows) if change.old != change.new]

    def dump(self):
        """Differs after any write to the board or the file."""
        written = self.todo.stat().st_mtime_ns if self.todo.exists() else None
        return self._query("SELECT revision FROM board"), self.read(), written

    def _query(self, statement, *values):
        return self._board.execute(statement, values).fetchall()
