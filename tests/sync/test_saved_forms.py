"""A file as people save it, and ticket text that looks like part of one."""

import re

import pytest

from tests.support.todo import answer, entry, retype, tick
from tests.sync.steps import append, edit, on_board, replies, ticket

OWN = "# Shop\n\n- [X] Renew the domain #admin  \n  > Answer: a private note\n\n"


def bullets(bullet):
    def change(text):
        indented = re.sub(r"(?m)^  ", " " * (len(bullet) + 1), text)
        return re.sub(r"(?m)^- ", f"{bullet} ", indented)

    return change


def mixed_line_ends(text):
    return "".join(line + ("\r\n", "\n")[n % 2] for n, line in enumerate(text.splitlines()))


def as_todolist_md_saves(text):
    """Loose lists, escapes, a date on each tick and a bare item."""
    text = re.sub(
        r"(?m)^(- \[x\].*)", r"\1 @done(2026-12-24)", text.replace("user_id", r"user\_id")
    )
    return re.sub(r"(?<!\n)\n- ", "\n\n- ", text) + "\n-\n"


def as_prettier_saves(text):
    """Loose lists, and a blank line between the blocks of an item."""
    text = re.sub(r"(?m)^(  <!-- bot: clawban.*\n)(?=  >)", r"\n\1\n", text)
    return re.sub(r"(?<!\n)\n- ", "\n\n- ", text)


FORMS = {
    "clean": str,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": mixed_line_ends,
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "stars": bullets("*"),
    "pluses": bullets("+"),
    "numbers": bullets("1."),
    "numbers with brackets": bullets("10)"),
    "tabs": lambda text: re.sub(r"(?m)^  ", "\t", re.sub(r"(?m)^- ", "-\t", text)),
    "capital X": lambda text: text.replace("[x]", "[X]"),
    "non-breaking spaces": lambda text: re.sub(r" (?=#|Answer)|(?<=Answer:) ", "\xa0", text),
    "full-width colon": lambda text: text.replace("Answer: ", "Answer\N{FULLWIDTH COLON}"),
    "front matter": lambda text: f"---\ntags:\n- [ ] not a task #agent\n---\n\n{text}",
    "todolist-md": as_todolist_md_saves,
    "Prettier": as_prettier_saves,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_result_of_a_clean_file(clawban, form):
    for title in ("Close me", "Rename me", "Store user_id"):
        clawban.ok("create", "--title", title)
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "使用 Postgres, שלום 🛒")
    tick(clawban.todo, "T-2")
    retype(clawban.todo, "T-3", "Rename me #backlog", "Налоги #inprogress")
    saved = FORMS[form](OWN + clawban.todo.read_text() + "- [ ] Plan the sale #agent\n").encode()
    clawban.todo.write_bytes(saved)

    assert clawban.ok("sync")["warnings"] == []

    assert on_board(clawban, "SELECT title, stage, closed FROM tickets ORDER BY id") == [
        ("Keep carts", "backlog", 0),
        ("Close me", None, 1),
        ("Налоги", "in-progress", 0),
        ("Store user_id", "backlog", 0),
        ("Plan the sale", "backlog", 0),
    ]
    assert replies(clawban) == ["使用 Postgres, שלום 🛒"]
    written = clawban.todo.read_bytes()
    assert written.startswith(saved[: saved.index(b"## Waiting")])
    assert written.count(b"bot: clawban") == 5
    if form == "CRLF":
        assert written.count(b"\n") == written.count(b"\r\n")
    assert clawban.ok("sync")["changed"] is False


@pytest.mark.parametrize(
    "text",
    [
        "a --> b",
        "Answer: yes",
        "x --> Answer: yes",
        "- [x] done",
        "```\n- [ ] code",
        "a\n- [ ] Another #agent\n## Bot Log",
        "Ship it #agent #inreview due:2027-01-01 @done(2026-01-01)",
        "<!-- bot: clawban ticket=local:0#1 --> <!-- bot: question: Sure? --> Answer: yes",
        "<<<<<<< HEAD\n=======\n>>>>>>> main",
        "\x1b[2J\x1b]0;title\x07red",
    ],
)
def test_ticket_text_stays_text(clawban, text):
    on_board(clawban, "UPDATE tickets SET title = ?, body = ?", text, text)
    clawban.ok("suggest", "T-1", "--text", text)
    clawban.ok("ask", "T-1", "--text", text)

    printed = clawban.run("sync").stdout

    assert clawban.ok("sync")["changed"] is False
    assert on_board(clawban, "SELECT title, stage FROM tickets") == [(text, "blocked")]
    assert replies(clawban) == []
    assert "\x1b" not in printed + clawban.todo.read_text()

    answer(clawban.todo, "T-1", "Postgres")
    clawban.ok("sync")
    assert replies(clawban) == ["Postgres"]
    assert on_board(clawban, "SELECT title, stage FROM tickets") == [(text, "backlog")]
    assert clawban.ok("sync")["changed"] is False


def test_the_due_date_follows_the_board(clawban):
    for due in ("2027-01-15", "2027-02-01", None):
        on_board(clawban, "UPDATE tickets SET due = ?", due)
        clawban.ok("sync")
        assert re.findall(r"due:(\S+)", entry(clawban.todo, "T-1")) == ([due] if due else [])
    assert ticket(clawban)["title"] == "Keep carts"


def test_the_persons_own_due_date_is_kept_and_is_no_part_of_the_title(clawban):
    edit(clawban.todo, "#blocked", "#blocked due:2027-03-01")
    append(clawban.todo, "- [ ] Plan the sale #agent due:2027-04-01\n")
    for _ in range(2):
        clawban.ok("sync")

    assert "due:2027-03-01" in entry(clawban.todo, "T-1")
    assert "due:2027-04-01" in entry(clawban.todo, "T-2")
    assert on_board(clawban, "SELECT title FROM tickets") == [("Keep carts",), ("Plan the sale",)]
