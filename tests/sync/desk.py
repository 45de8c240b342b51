"""A prepared project in which a person types, with what must hold after every pass."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.cli import Clawban
from tests.support.todo import restore
from tests.sync.steps import edit, on_board

GUARD = "\u2060"
ARCHIVED = "<!-- bot: Archived: moved to Bot Log (answered) -->"
QUESTION = "<!-- bot: question: Redis or Postgres? -->"
ASKING = f"{QUESTION} Answer:"


class Desk(Clawban):
    @property
    def text(self):
        return self.todo.read_bytes().decode()

    def save(self, text):
        self.todo.write_bytes(text.encode())

    def restore(self, text):
        restore(self.todo, text.encode())

    def edit(self, old, new):
        edit(self.todo, old, new)

    def type_after(self, old, typed):
        """Each further line is indented under the ticket, as an editor does."""
        self.edit(old, old + indented(typed))

    def item(self, name="T-1"):
        """A top-level ticket's lines."""
        pattern = rf"(?m)^- \[.*?\] \W*{name}\b.*\n(?:\n*[ \t].*\n)*"
        found = re.findall(pattern, self.text)
        assert len(found) == 1, self.text
        return found[0]

    def quote(self, name="T-1"):
        """The lines of a ticket's quote that hold anything, without their dates."""
        lines = re.findall(r"(?m)^  > (.*\S)", self.item(name))
        return [re.sub(r", \d{4}-\d\d-\d\d", "", line) for line in lines]

    def said(self, name="T-1"):
        """What people said on a ticket, oldest first."""
        comments = self.ok("show", name)["ticket"]["comments"]
        return [comment["body"] for comment in reversed(comments) if comment["human"]]

    def column(self, name):
        return [value for (value,) in on_board(self, f"SELECT {name} FROM tickets ORDER BY id")]

    def set_body(self, body):
        on_board(self, "UPDATE tickets SET body = ? WHERE id = 1", body)

    def board(self):
        return [on_board(self, f"SELECT * FROM {table}") for table in ("tickets", "comments")]

    def share(self, kinds):
        """`None` is a config from before there was such a key."""
        self.configure(share=kinds)
        if kinds is None:
            path = self.folder / "config" / "clawban.json"
            path.write_text(path.read_text().replace(', "share": null', ""))

    def lose_state(self):
        for path in (self.folder / ".clawban").glob("*.db*"):
            if not path.name.startswith("board.db"):
                path.unlink()

    def sync(self):
        """One pass. It removes no line, sends nothing of Clawban's own, and leaves no work."""
        before = self.text if self.todo.exists() else ""
        report = self.ok("sync")
        after, board = self.text, self.board()
        print(f"--- saved\n{before}--- synced\n{after}--- {board}\n{report['warnings']}")
        assert not lines_were_removed(before, after)
        assert "\\u2060" not in ascii(board)
        changed = self.ok("sync")["changed"]
        assert (self.text, self.board(), changed) == (after, board, False)
        return report

    def sync_quietly(self):
        """A pass that must not touch the board."""
        board = self.board()
        report = self.sync()
        assert self.board() == board
        return report


def prepared(recipe):
    """Make a fixture of a recipe, which runs once. Each test gets a copy of its project."""

    @cache
    def files():
        with TemporaryDirectory() as name:
            desk = Desk(Path(name))
            desk.ok("setup", "--adapter", "local")
            desk.configure(settle=0)
            recipe(desk)
            paths = filter(Path.is_file, desk.folder.rglob("*"))
            return {path.relative_to(name): path.read_bytes() for path in paths}

    @pytest.fixture
    def fixture(tmp_path):
        for path, content in files().items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        return Desk(tmp_path)

    return fixture


def two_tickets(desk):
    desk.ok("create", "--title", "Keep carts", "--body", "Carts are lost on restart.")
    desk.ok("create", "--title", "Dark mode", "--body", "Follow the system.\n\n```css\na {}\n```")
    desk.ok("sync")


def a_question(desk):
    two_tickets(desk)
    desk.ok("ask", "T-1", "--text", "Two ways would work. Redis or Postgres?")
    desk.ok("sync")


def table(names, rows):
    """Parameters from a dict, whose keys name the cases."""
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


def indented(typed):
    return re.sub(r"\n(?=.)", "\n  ", typed)


def lines_were_removed(before, after):
    """Whether any two tasks, headings or ends of the file have come closer together."""
    old, new = _landmarks(before), _landmarks(after)
    shifts = [new[key] - number for key, number in old.items() if key in new]
    return any(first > second for first, second in pairwise([0, *shifts]))


def _landmarks(text):
    lines = [*text.splitlines(), "## The end"]
    keys = [re.match(r"\s*- \[.\] (T-\d+)|(##.*|- .*)", line) for line in lines]
    keys = [found and (found[1] or found[2]) for found in keys]
    counts = Counter(keys)
    return {key: number for number, key in enumerate(keys) if key and counts[key] == 1}
