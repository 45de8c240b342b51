"""The local board, changed as a person would with `sqlite3`."""

import sqlite3
import time
from contextlib import closing

from tests.support.platform import Platform


def number(ticket):
    return int(ticket.removeprefix("T-"))


class LocalPlatform(Platform):
    setup_args = ("--adapter", "local")
    authors = ("me", "colleague")

    @property
    def env(self):
        return {"CLAWBAN_USER": None}

    def attach(self, folder):
        self._path = folder / ".clawban" / "board.db"

    def sql(self, statement, *values):
        """The first column of each row."""
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            return [row[0] for row in database.execute(statement, values)]

    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        [added] = self.sql(
            """INSERT INTO tickets (title, body, stage, assignee, position)
            VALUES (?, ?, ?, ?, (SELECT ifnull(max(position), 0) + 1 FROM tickets)) RETURNING id""",
            *(title, body, stage, assignee),
        )
        return f"T-{added}"

    def comment(self, ticket, text, *, by="me"):
        statement = "INSERT INTO comments (ticket, author, body) VALUES (?, ?, ?)"
        self.sql(statement, number(ticket), by, text)

    def edit_comment(self, ticket, old, new):
        self.sql(
            """UPDATE comments SET body = replace(body, ?, ?)
            WHERE id = (SELECT max(id) FROM comments WHERE ticket = ?)""",
            *(old, new, number(ticket)),
        )

    def comments(self, ticket):
        return self.sql("SELECT body FROM comments WHERE ticket = ? ORDER BY id", number(ticket))

    def stage(self, ticket):
        return self.sql("SELECT stage FROM tickets WHERE id = ?", number(ticket))[0]

    def move(self, ticket, stage):
        self._update(ticket, "stage = ?, closed = 0", stage)

    def close(self, ticket):
        self._update(ticket, "stage = NULL, closed = 1")

    def cancel(self, ticket):
        self._update(ticket, "stage = NULL, closed = 1, cancelled = 1")

    def is_cancelled(self, ticket):
        return self.sql("SELECT cancelled FROM tickets WHERE id = ?", number(ticket)) == [1]

    def delete(self, ticket):
        for rows in ("comments WHERE ticket", "moves WHERE ticket", "tickets WHERE id"):
            self.sql(f"DELETE FROM {rows} = ?", number(ticket))

    def rename(self, ticket, title):
        self._update(ticket, "title = ?", title)

    def set_body(self, ticket, body):
        self._update(ticket, "body = ?", body)

    def put_first(self, ticket):
        self._update(ticket, "position = (SELECT min(position) - 1 FROM tickets)")

    def block(self, ticket, blocker):
        self.sql("INSERT INTO blockers VALUES (?, ?)", number(ticket), number(blocker))

    def nest(self, ticket, parent):
        self._update(ticket, "parent = ?", number(parent))

    def blockers(self, ticket):
        return self.sql("SELECT 'T-' || blocker FROM blockers WHERE ticket = ?", number(ticket))

    def parent(self, ticket):
        return self.sql("SELECT 'T-' || parent FROM tickets WHERE id = ?", number(ticket))[0]

    def titles(self):
        return self.sql("SELECT title FROM tickets ORDER BY id")

    def spellings(self, ticket):
        return [str(number(ticket)), f"#{number(ticket)}"]

    def unknown_id(self):
        return "T-9999"

    def let_time_pass(self):
        time.sleep(0.005)

    def _update(self, ticket, assignments, *values):
        self.sql(f"UPDATE tickets SET {assignments} WHERE id = ?", *values, number(ticket))
