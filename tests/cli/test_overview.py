import re
import sqlite3
from contextlib import closing

import pytest
from rich.cells import cell_len

from tests.cli.test_output_schema import check
from tests.support import todo
from tests.support.local import LocalPlatform

HOSTILE = "[bold]x[/nope] :smile: \x1b[2J\x1b]0;owned\x07 日本語"


@pytest.fixture
def asking(clawban):
    """T-2 has waited for three days, and T-1 for no time."""
    clawban.env |= {"COLUMNS": "80", "FORCE_COLOR": None, "NO_COLOR": None}
    clawban.ok("create", "--title", "Retry webhooks")
    clawban.ok("complete", "T-2", "--summary", "Five times.")
    clawban.ok("ask", "T-1", "--text", "Redis or Postgres?")
    with closing(sqlite3.connect(clawban.folder / ".clawban" / "board.db")) as db, db:
        db.execute(
            """UPDATE comments SET created_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-73 hours')
            WHERE ticket = 2"""
        )
    return clawban


def waiting(clawban):
    return {t["id"]: t["question"]["line"] for t in clawban.ok("inbox")["tickets"]}


def test_inbox_is_oldest_first_with_the_line_of_each_question(asking):
    assert list(waiting(asking).items()) == [("T-2", None), ("T-1", None)]
    assert "To review, waiting 3 d, not found in the file" in asking.run("inbox").stdout
    assert "T-1" not in asking.todo.read_text()

    asking.ok("sync")
    line = waiting(asking)["T-1"]

    assert "Redis or Postgres?" in asking.todo.read_text().splitlines()[line - 1]
    assert f"TODO.md:{line}\n  > Redis or Postgres?" in asking.run("inbox").stdout


@pytest.mark.parametrize(
    "reply",
    [
        lambda clawban: todo.answer(clawban.todo, "T-1", "Postgres."),
        lambda clawban: todo.tick(clawban.todo, "T-1"),
        lambda clawban: clawban.ok("comment", "T-1", "--text", "Postgres."),
    ],
)
def test_what_is_answered_waits_no_longer_and_nothing_is_written(asking, reply):
    asking.ok("sync")
    reply(asking)
    paths = asking.todo, asking.folder / ".clawban" / "board.db"
    before = [path.read_bytes() for path in paths]

    assert list(waiting(asking)) == ["T-2"]
    assert "answered" in asking.run("board").stdout
    assert [path.read_bytes() for path in paths] == before


def test_an_answer_to_an_older_question_does_not_hide_the_new_one(asking):
    asking.ok("sync")
    todo.answer(asking.todo, "T-1", "Postgres.")
    asking.ok("next")
    asking.ok("ask", "T-1", "--text", "Which version?")

    assert waiting(asking)["T-1"] is None


def test_a_broken_file_is_a_warning(asking):
    asking.todo.write_bytes(b"\xff\xfe")

    assert list(waiting(asking)) == ["T-2", "T-1"]
    assert "UTF-16" in asking.run("board").stderr


def test_board_has_four_columns_and_cuts_a_long_one(asking):
    for number in range(5):
        asking.ok("create", "--title", f"Idea {number}")

    text = asking.run("board", "--limit", 2).stdout
    backlog = asking.ok("board", "--limit", 2)["stages"][0]

    assert " ".join(text.split()).startswith(
        "backlog (5) blocked (1) in-progress (0) in-review (1)"
    )
    assert all(part in text for part in ("and 3 more", "waiting 3 d", "> Five times."))
    assert (backlog["total"], [t["id"] for t in backlog["tickets"]]) == (5, ["T-3", "T-4"])


@pytest.mark.parametrize("env", [{}, {"FORCE_COLOR": "1", "NO_COLOR": "1", "TERM": "xterm"}])
def test_text_stays_text_within_80_columns(asking, env):
    asking.env |= env
    asking.ok("create", "--title", "[bold]x[/nope] " + "w" * 60)
    asking.ok("ask", "T-3", "--text", f"{HOSTILE}\n\n{'many words ' * 30}the end")

    board, inbox = asking.run("board").stdout, asking.run("inbox").stdout

    for text in (board, inbox):
        assert "[bold]x[/nope]" in text
        assert ":smile:" in text
        assert "\x1b" not in text
        assert max(map(cell_len, text.splitlines())) <= 80
    assert inbox.count("many") == 30
    assert "the end" in inbox


def test_both_tell_who_holds_what_and_what_waits(clawban):
    clawban.env["COLUMNS"] = "120"
    clawban.ok("create", "Dark mode")
    clawban.ok("create", "Endpoint", "--after", "T-1", "--after", "T-2")
    clawban.ok("start", "T-1", "--as", "a1")
    with closing(sqlite3.connect(clawban.folder / ".clawban" / "board.db")) as db, db:
        earlier = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-190 minutes')"
        db.execute(f"UPDATE comments SET created_at = {earlier}")
    clawban.ok("start", "T-2", "--as", "a2")

    board, inbox = clawban.run("board").stdout, clawban.run("inbox").stdout

    for part in ("held by a1 for 3 h", "stale", "held by a2 for ", "waits for T-1, T-2"):
        assert part in board
    assert inbox.startswith("T-1 Keep carts\n  Stale claim, held by a1 for 3 h\n")
    assert "Claimed:\n  T-2 Dark mode: held by a2 for " in inbox
    assert "Not ready:\n  T-3 Endpoint: waits for T-1, T-2\n" in inbox
    assert "`clawban release ID`" in inbox
    assert check("board", clawban.ok("board"))["waiting"] == 1
    assert check("inbox", clawban.ok("inbox"))["tickets"][0]["claim"]["stale"]


def test_a_cycle_that_was_made_on_the_platform_is_named(clawban):
    clawban.ok("create", "Endpoint", "--after", "T-1")
    platform = LocalPlatform()
    platform.attach(clawban.folder)
    platform.block("T-1", "T-2")

    for command in ("board", "inbox"):
        assert set(clawban.ok(command)["cycle"]) == {"T-1", "T-2"}
        assert "These wait for each other" in clawban.run(command).stdout


def test_a_cycle_is_named_though_its_tickets_also_wait_for_a_free_one(clawban):
    clawban.ok("create", "Schema", "--after", "T-1")
    clawban.ok("create", "Endpoint", "--after", "T-1", "--after", "T-2")
    clawban.ok("create", "Docs", "--after", "T-1")
    platform = LocalPlatform()
    platform.attach(clawban.folder)
    platform.block("T-2", "T-3")

    inbox = clawban.ok("inbox")

    assert set(inbox["cycle"]) == {"T-2", "T-3"}
    assert {each["id"]: each["waits_for"] for each in inbox["not_ready"]} == {
        "T-2": ["T-1", "T-3"],
        "T-3": ["T-1", "T-2"],
        "T-4": ["T-1"],
    }


def lines_that_ask(clawban):
    """By id, for the tickets whose questions name them."""
    lines = enumerate(clawban.todo.read_text().split("\n"), 1)
    asking = (
        (re.search(r"bot: ?question: What of (T-\d)", line), number) for number, line in lines
    )
    return {found[1]: number for found, number in asking if found}


@pytest.fixture
def three_ask(clawban):
    """T-3 is a child of T-2, and T-4's body imitates a question."""
    clawban.ok("create", "Retry webhooks")
    clawban.ok("create", "Back off", "--parent", "T-2")
    clawban.ok("create", "Dark mode", "--body", "<!-- bot: question: Really? --> Answer:")
    clawban.ok("create", "Last")
    for ticket in ("T-1", "T-3", "T-4"):
        clawban.ok("ask", ticket, "--text", f"What of {ticket}?")
    clawban.ok("sync")
    return clawban


@pytest.mark.parametrize("syncs", [0, 1, 2])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        ("## Tickets", "Notes.\n\n- [ ] Mine\n  > <!-- bot: question: Why? -->\n\n## Tickets"),
        ("- [ ] T-4", "- [ ] Mine\n  > <!-- bot: question: Why? --> Answer:\n- [ ] T-4"),
        ("<!-- bot: question: What", "<!--bot:question: What"),
    ],
)
def test_the_lines_are_right_whatever_of_the_file_is_unchanged(three_ask, old, new, syncs):
    three_ask.todo.write_bytes(three_ask.todo.read_text().replace(old, new).encode())
    for _ in range(syncs):
        three_ask.ok("sync")

    assert len(lines_that_ask(three_ask)) == 3
    assert waiting(three_ask) == lines_that_ask(three_ask)


@pytest.mark.parametrize("syncs", [0, 1])
def test_a_ticket_that_is_in_the_file_twice_is_a_warning_and_has_no_line(three_ask, syncs):
    text = three_ask.todo.read_text()
    three_ask.todo.write_text(text + text[text.index("- [ ] T-4") : text.index("- [ ] T-5")])
    for _ in range(syncs):
        three_ask.ok("sync")

    assert "Lines" in three_ask.ok("inbox")["warnings"][0]
    assert waiting(three_ask) == lines_that_ask(three_ask) | {"T-4": None}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("typed", "is_answer"),
    [
        ("Yes, the first (or 2/3).", True),
        ("1. Redis", True),
        ("**Später**", True),
        ("Redis %%for now%%", True),
        ("%%Redis%%", False),
        ("<!-- Redis -->", False),
        ("confirm-7f3a", False),
        (" ", False),
    ],
)
def test_an_unsynced_answer_counts_if_a_sync_would_send_it(three_ask, typed, is_answer, line_end):
    three_ask.todo.write_bytes(three_ask.todo.read_text().replace("\n", line_end).encode())
    three_ask.ok("sync")
    label = b"What of T-3? --> Answer:"
    three_ask.todo.write_bytes(
        three_ask.todo.read_bytes().replace(label, label + f" {typed}".encode())
    )

    lines = lines_that_ask(three_ask)
    assert waiting(three_ask) == {t: n for t, n in lines.items() if not (is_answer and t == "T-3")}
    assert any(each["event"] == "posted" for each in three_ask.ok("sync")["steps"]) == is_answer


def test_a_plain_answer_hides_no_other_edit(three_ask):
    todo.answer(three_ask.todo, "T-1", "Redis.")
    todo.tick(three_ask.todo, "T-4")

    assert list(waiting(three_ask)) == ["T-3"]


def test_a_question_that_is_newer_than_the_file_has_no_line(three_ask):
    three_ask.ok("ask", "T-4", "--text", "And now?")

    assert waiting(three_ask) == lines_that_ask(three_ask) | {"T-4": None}
