"""The local boards that are measured. Each timed command checks that it did its work."""

import copy
import itertools
import re
import shutil
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import click

from bench.lab import Lab, Run, checked
from bench.mcp import Session
from bench.tickets import QUESTION_EVERY, RARE_WORD, RARE_WORD_EVERY, RULES, body

SCRIPTS = Path(__file__).parent / "scripts"
LISTED = 50
"""How many tickets `list` prints."""

_OK = {'"status": "ok"': 1}
_CHANGED = {'"changed": true': 1}
_UNANSWERED = re.compile(r"^  > <!-- bot: question: .* --> Answer:$", re.MULTILINE)


class Shape(NamedTuple):
    tickets: int
    relations: Literal["none", "blockers", "parents"] = "none"
    """The first half waits for the second, or each ticket is the parent of the next."""
    mirror: str = "all"


class LocalBoard:
    def __init__(self, lab: Lab, shape: Shape, folder: Path) -> None:
        self.lab = lab
        self.shape = shape
        self.folder = folder
        self.todo_file = folder / "TODO.md"
        self._state = folder / ".clawban"
        self._questions = shape.tickets // QUESTION_EVERY
        self._serial = itertools.count(1)
        first = shape.tickets // 2 + 1 if shape.relations == "blockers" else 1
        self._ready = [n for n in range(first, shape.tickets + 1) if n % QUESTION_EVERY]
        self._listed = shape.tickets
        self._brief: Mapping[str, int] = {}
        """What `show` and `next` have to print of it."""
        self._session: Session | None = None

    def through(self, session: Session) -> "LocalBoard":
        """Return this same board, with the agent's commands sent over MCP."""
        twin = copy.copy(self)
        twin._session = session
        return twin

    def copy(self) -> "LocalBoard":
        folder = shutil.copytree(self.folder, self.lab.new_folder(), dirs_exist_ok=True)
        return LocalBoard(self.lab, self.shape, folder)

    def set_up(self, mirror: str) -> None:
        options = ("--adapter", "local", "--mirror", mirror, "--force")
        self.lab.output_of(self.folder, self.lab.clawban, "setup", *options)

    def add_brief(self) -> None:
        """Give the tickets of `show` and `next` a parent and a finished blocker, and add rules."""
        parent, blocker = (f"T-{self.shape.tickets + n}" for n in (1, 2))
        for title in ("Renew all secrets", "Set up the vault"):
            self._call("create", _CHANGED, title=title, body=body(0))
        self._call("complete", _CHANGED, id=blocker, summary="The vault is up.")
        self._call("close", _CHANGED, id=blocker)
        for ticket in ("T-1", "T-50"):
            self._call("edit", _CHANGED, id=ticket, parent=parent, after=blocker)
        (self.folder / "config" / "rules.md").write_text(RULES, "utf-8")
        self.sync("added", 1)
        self._listed += 1
        self._brief = {"The vault is up.": 1, "Never print a key.": 1}

    def show(self) -> Run:
        return self._call("show", {"The key for service 50 ": 1, **self._brief}, id="T-50")

    def next(self) -> Run:
        return self._call("next", {f"The key for service {self._ready[0]} ": 1, **self._brief})

    def claim(self) -> Run:
        """As a new agent, since one that holds a ticket gets no other."""
        agent, number = f"agent-{next(self._serial)}", self._ready.pop(0)
        expect = {f"The key for service {number} ": 1, f'"agent": "{agent}"': 1}
        return self.time("next", "--claim", "--as", agent, expect=expect)

    def create(self) -> Run:
        return self._call("create", _CHANGED, title="Fresh")

    def edit(self) -> Run:
        title = f"Renamed {next(self._serial)}"
        return self._call("edit", {**_CHANGED, title: 1}, id="T-50", title=title)

    def update(self) -> Run:
        return self._call("update", _CHANGED, id=self._last_ready(), text="Half done.")

    def update_with_news(self) -> Run:
        news = f"Take vault {next(self._serial)} instead."
        self._call("start", {}, id="T-1")
        self.time("comment", "T-1", "--text", news, expect=_CHANGED)
        return self._call(
            "update", {**_CHANGED, news: 1}, id="T-1", text=f"Step {next(self._serial)}."
        )

    def ask(self, question: str = "Which zone goes first?", ticket: str | None = None) -> Run:
        return self._call("ask", _CHANGED, id=ticket or self._last_ready(), text=question)

    def complete(self) -> Run:
        return self._call("complete", _CHANGED, id=self._last_ready(), summary="Done.")

    def cancel(self) -> Run:
        expect = {**_CHANGED, '"close_reason": "cancelled"': 1}
        return self._call("close", expect, id=self._last_ready(), cancel=True, reason="Retired.")

    def park(self) -> Run:
        return self._call("park", _CHANGED, id=self._last_ready())

    def list(self) -> Run:
        return self._list(self._listed)

    def search(self) -> Run:
        return self._list(self.shape.tickets // RARE_WORD_EVERY, search=RARE_WORD)

    def search_comments(self) -> Run:
        return self._list(self._questions, search="holds")

    def inbox(self) -> Run:
        return self.time("inbox", expect={"Which vault": self._questions, '"line": null': 0})

    def inbox_after_an_answer(self) -> Run:
        """Only this one answer is unsynced, and no earlier `inbox` has seen it."""
        self.time("sync", expect={})
        self.answer_a_question()
        return self.inbox()

    def inbox_after_a_note(self) -> Run:
        return self._inbox_after_typing(f"Note {next(self._serial)}.")

    def inbox_after_code(self) -> Run:
        """Unlike plain words, this edit needs the parser."""
        return self._inbox_after_typing(f"Run `make {next(self._serial)}`.")

    def overview(self) -> Run:
        backlog = f'"total": {self._listed - self.shape.tickets // QUESTION_EVERY},'
        return self.time("board", expect={backlog: 1, f'"waiting": {self._questions},': 1})

    def sync(self, event: str, times: int) -> Run:
        """Time a `sync`, which must report `event` so many times."""
        return self.time("sync", "--yes", expect={f'"event": "{event}"': times})

    def first_mirror(self) -> Run:
        mirrors_all = self.shape.mirror == "all"
        return self.sync("added", self.shape.tickets if mirrors_all else self._questions)

    def post_an_answer(self) -> Run:
        self.answer_a_question()
        return self.sync("posted", 1)

    def forget_cache(self) -> None:
        (self._state / "cache.db").unlink()

    def outdate_cache(self) -> None:
        """Leave the cache as an upgrade finds it: signed by other code."""
        with closing(sqlite3.connect(self._state / "cache.db")) as database, database:
            database.execute("UPDATE listing SET scope = 'former'")
            database.execute("UPDATE resting_scope SET scope = 'former'")

    def retype(self, old: str, new: str) -> None:
        text = self.todo_file.read_text("utf-8")
        if old not in text:
            raise click.ClickException(f"{self.todo_file} should hold {old!r}.")
        self.todo_file.write_text(text.replace(old, new), "utf-8")

    def answer_a_question(self) -> None:
        text = self.todo_file.read_text("utf-8")
        answered, found = _UNANSWERED.subn(r"\g<0> The staging one.", text, count=1)
        if not found:
            raise click.ClickException(f"{self.todo_file} has no question left to answer.")
        self.todo_file.write_text(answered, "utf-8")
        self._questions -= 1

    def count_comments(self) -> int:
        with closing(sqlite3.connect(self._state / "board.db")) as database:
            return int(database.execute("SELECT count(*) FROM comments").fetchone()[0])

    def count_commits(self) -> int:
        return sum(map(_count_commits, self._state.glob("*.db")))

    def _inbox_after_typing(self, line: str) -> Run:
        self.time("sync", expect={})
        self.retype("# To do\n", f"# To do\n\n{line}\n")
        return self.inbox()

    def _last_ready(self) -> str:
        return f"T-{self._ready.pop()}"

    def _list(self, total: int, **arguments: str) -> Run:
        expect = {"Rotate key": min(total, LISTED), f'"total": {total},': 1}
        return self._call("list", expect, **arguments)

    def _call(self, verb: str, expect: Mapping[str, int], **arguments: str | bool) -> Run:
        """Time one of the agent's commands. Its options have the names of its tool's arguments."""
        if self._session:
            return checked(self._session.call(verb, arguments), verb, {**_OK, **expect})
        words = [str(arguments.pop("id"))] if "id" in arguments else []
        for name, value in arguments.items():
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        return self.time(verb, *words, expect=expect)

    def time(self, *arguments: str, expect: Mapping[str, int]) -> Run:
        expect = {**_OK, **expect}
        return self.lab.time(self.folder, self.lab.clawban, *arguments, "--json", expect=expect)


def unsynced(lab: Lab, shape: Shape) -> LocalBoard:
    """A board of the caller's own, with no todo file yet."""
    return _filled(lab, shape).copy()


def synced(lab: Lab, shape: Shape) -> LocalBoard:
    """A board of the caller's own, with nothing left to sync."""
    board = _mirrored(lab, shape).copy()
    board.sync("added", 0)  # A copied file looks like a saved one until it has been read.
    return board


def briefed(lab: Lab, shape: Shape) -> LocalBoard:
    """A synced board of the caller's own, on which `show` and `next` give a brief."""
    board = _mirrored(lab, shape).copy()
    board.add_brief()
    return board


@cache
def _filled(lab: Lab, shape: Shape) -> LocalBoard:
    board = LocalBoard(lab, shape, lab.new_folder())
    board.set_up(shape.mirror)
    script = SCRIPTS / "fill_board.py"
    lab.output_of(board.folder, lab.python, "-I", script, shape.tickets, shape.relations)
    return board


@cache
def _mirrored(lab: Lab, shape: Shape) -> LocalBoard:
    board = unsynced(lab, shape)
    board.first_mirror()
    return board


def _count_commits(database: Path) -> int:
    """Reads the change counter in SQLite's file header, which only a rollback journal keeps."""
    with database.open("rb") as file:
        header = file.read(28)
    if header[18:19] == b"\x02":
        raise click.ClickException(f"{database} has a write-ahead log, which hides its commits.")
    return int.from_bytes(header[24:28])
