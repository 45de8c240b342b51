"""On the local board, a command's work does not grow with the tickets that it does not touch."""

import random
import sqlite3

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.core.board import Board
from mdbridge.sync.state import State
from tests.support import todo
from tests.support.local import LocalPlatform

PARSER = {"markdown_it", "mdbridge.document"}


@pytest.fixture
def platform(clawban):
    """T-1 is ready, T-2 waits for it, and T-3 asks."""
    platform = LocalPlatform()
    platform.attach(clawban.folder)
    clawban.ok("create", "Retry webhooks", "--after", "T-1")
    clawban.ok("create", "Dark mode")
    clawban.ok("ask", "T-3", "--text", "Which grey?")
    clawban.ok("sync")
    return platform


@pytest.fixture
def rows_read(clawban, monkeypatch):
    """Runs a command, and counts the rows that all databases hand to it."""
    rows = []

    class Counted(sqlite3.Row):
        def __init__(self, *_):
            rows.append(self)

    def run(*command):
        clawban.ok("sync")
        rows.clear()
        clawban.ok(*command)
        assert rows
        return len(rows)

    monkeypatch.setattr(sqlite3, "Row", Counted)
    return run


def grow(platform, count, stage="backlog"):
    platform.sql(
        """WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < ?)
        INSERT INTO tickets (title, stage, closed, position)
        SELECT 'Rotate key ' || n, ?2, ?2 IS NULL, n + (SELECT max(position) FROM tickets)
        FROM numbers""",
        *(count, stage),
    )


def imports(clawban, *command):
    clawban.env["PYTHONPROFILEIMPORTTIME"] = "1"
    process = clawban.spawn(*command)
    imported = {line.split()[-1] for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "click" in imported
    return imported


@pytest.mark.parametrize(
    "command",
    [
        "show T-1",
        "next",
        "create Fresh",
        "create Fresh --top",
        "edit T-1 --title Title{}",
        "update T-3 --text Halfway --key same",
        "list --limit 5",
        "list --closed --limit 5",
        "inbox",
        "board",
    ],
)
def test_more_tickets_mean_no_more_rows(clawban, platform, rows_read, command):
    counts = []
    for turn in range(3):
        grow(platform, 25)
        grow(platform, 25, stage=None)
        counts.append(rows_read(*command.format(turn).split()))

    assert counts[2] == counts[1]


@pytest.mark.parametrize("place", ["--top", "--bottom", "--before T-20"])
def test_a_move_reads_only_its_new_neighbours(platform, rows_read, place):
    grow(platform, 25)
    few = rows_read("move", "T-10", *place.split())
    grow(platform, 25)

    assert rows_read("move", "T-11", *place.split()) == few


def test_a_claim_reads_none_of_the_blocked_tickets_above_it(clawban, platform, rows_read):
    counts = []
    for _ in range(2):
        grow(platform, 25)
        platform.sql("INSERT OR IGNORE INTO blockers SELECT id, 3 FROM tickets WHERE id != 3")
        free = platform.add_ticket("Free")
        counts.append(rows_read("next", "--claim", "--as", "ada"))
        assert platform.stage(free) == "in-progress"
        clawban.ok("close", free)

    assert counts[1] == counts[0]


@pytest.mark.parametrize("command", [("inbox",), ("inbox", "--json"), ("board", "--json")])
def test_a_file_that_is_as_a_pass_left_it_needs_no_parser(clawban, platform, command):
    assert not imports(clawban, *command) & {*PARSER, "rich.console", "filelock"}

    todo.answer(clawban.todo, "T-3", "The darker one.")

    assert not imports(clawban, *command) & PARSER

    todo.tick(clawban.todo, "T-3")

    assert imports(clawban, *command) >= PARSER


def test_nor_does_an_edit_away_from_the_questions(clawban, platform):
    grow(platform, 3)
    clawban.ok("sync")
    todo.tick(clawban.todo, "T-6")
    clawban.todo.write_text(clawban.todo.read_text().replace("\n", "\n\n- [ ] Tidy #agent\n", 1))

    assert not imports(clawban, "inbox") & PARSER


TYPED_LINES = [
    *("", "Note", "# Later", "- [ ] New #agent", "2. Step", "- Redis", "> Yes", "  > Answer: Yes"),
    *("```", "~~~", "%%", "<!--", "<pre>", "<<<<<<< HEAD", "---", "    Indented"),
]


def test_after_any_edit_the_inbox_is_what_the_parser_would_give(clawban, platform, monkeypatch):
    grow(platform, 9)
    clawban.ok("ask", "T-9", "--text", "Which vault?")
    clawban.todo.unlink()
    clawban.ok("sync")
    synced, draw = clawban.todo.read_text().split("\n"), random.Random(0)

    def waiting():
        return [(each["id"], each["question"]["line"]) for each in clawban.ok("inbox")["tickets"]]

    for _ in range(150):
        lines = list(synced)
        for place in draw.sample(range(len(lines) - 2), draw.randint(1, 2)):
            old = lines[place]
            edits = ([], [f"  {old}"], [old.replace("[ ]", "[x]")], [f"{old} Yes"], [old, old])
            added = [draw.choice(TYPED_LINES), old]
            lines[place : place + 1] = draw.choice([draw.choice(edits), added])
        clawban.todo.write_text("\n".join(lines))
        with monkeypatch.context() as patch:
            patch.setattr(State, "last_clean", None)
            parsed = waiting()
        assert waiting() == parsed, clawban.todo.read_text()


@pytest.mark.parametrize("limit", [0, 5, 10**30])
@pytest.mark.parametrize("words", ["", "KEY 2", "strasse %"])
@pytest.mark.parametrize("only", ["", "--closed", "--stage blocked", "--stage backlog"])
def test_the_short_cut_lists_what_a_full_read_would(clawban, monkeypatch, only, words, limit):
    platform = LocalPlatform()
    platform.attach(clawban.folder)
    for stage in ("in-review", "blocked", None, "in-progress", "backlog"):
        grow(platform, 3, stage)
    platform.sql("UPDATE tickets SET body = '50% of Straße 2' WHERE id % 3 = 0")
    platform.put_first("T-16")
    command = ("list", *only.split(), "--search", words, "--limit", limit)
    short = clawban.ok(*command)

    monkeypatch.setattr(LocalBoard, "search", Board.search)

    assert short["total"]
    assert short == clawban.ok(*command)


@pytest.mark.parametrize(
    "command",
    ["show T-1", "next", "next --claim --as ada", "create Fresh", "list", "edit T-1 --title New"],
)
def test_a_verb_imports_only_what_it_uses(clawban, platform, command):
    unused = {
        *("filelock", "markdown_it", "pydantic", "rich"),
        *("clawban.adapters.sessions", "clawban.core.pacing", "mdbridge.sync.tracker"),
        *("clawban.cli.verbs", "clawban.upgrade.databases"),
        *("clawban.core.brief", "clawban.core.news", "clawban.app.standing_rules"),
    }

    assert not imports(clawban, *command.split(), "--json") & unused


def test_show_does_not_import_what_picks_a_ticket(clawban):
    assert not imports(clawban, "show", "T-1") & {
        "clawban.core.selection",
        "clawban.core.plan_graph",
    }
