"""What the tests of the todo file do and check again and again."""

import re
import sqlite3
from contextlib import closing


def edit(path, old, new):
    text = path.read_bytes().decode()
    found = re.finditer(f"({re.escape(old)})|## Waiting for you: .*", text)  # That repeats titles.
    places = [each.start() for each in found if each[1]]
    assert len(places) == 1, text
    path.write_bytes((text[: places[0]] + text[places[0] :].replace(old, new, 1)).encode())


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


def asked_word(todo):
    """The go-ahead that the file's first note asks for."""
    return re.search(r'type "(confirm-\w+)"', todo.read_text())[1]


def give_go_ahead(todo):
    """Do as the note says: type its word at the end of the title of the task above it."""
    word = asked_word(todo)
    above, note, below = todo.read_text().partition(f'"{word}"')
    *_, title = re.finditer(r"(?m)^ *- \[.\] .*", above)
    todo.write_text(f"{above[: title.end()]} {word}{above[title.end() :]}{note}{below}")
