"""What the tests of the todo file do and check again and again."""

import sqlite3
from contextlib import closing


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert text.count(old) == 1, text
    path.write_bytes(text.replace(old, new).encode())


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def ticket(clawban, name="T-1"):
    return clawban.ok("show", name)["ticket"]


def replies(clawban, name="T-1"):
    """What people said on a ticket, oldest first."""
    return [c["body"] for c in reversed(ticket(clawban, name)["comments"]) if c["human"]]


def on_board(clawban, statement, *values):
    """Change or read the board behind Clawban's back."""
    with closing(sqlite3.connect(clawban.folder / ".clawban" / "board.db")) as db, db:
        return db.execute(statement, values).fetchall()


def visible(clawban):
    """The file's lines without the hidden ones, whose tokens are random."""
    return [line for line in clawban.todo.read_text().splitlines() if "bot: clawban" not in line]
