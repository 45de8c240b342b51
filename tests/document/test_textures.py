"""The example files, and files as todolist-md saved them."""

import re
from datetime import date
from pathlib import Path

import pytest

from mdbridge.document import Editor, Link
from mdbridge.document.format1 import summary_of
from mdbridge.standalone.tasks import listed
from tests.document.readers import answers_of, parse
from tests.support.cli import Clawban
from tests.support.todo import add_lines, retype, tick
from tests.sync.steps import on_board

TEXTURE = Path(__file__).parents[2] / "texture"
ANSWERS = {
    "01-answer": ["Postgres, we already run it."],
    "02-answer-multiline": [
        "Postgres, in table user_carts.\n\nIndex it by user\\_id.\n\n"
        "- expire after 30 days\n- see <https://example.com/ttl>"
    ],
    "03-answer-special": ['Use a_b * 2 [x] <b> & #7 | C:\\tmp --> "é" 日本 $& Answer: yes'],
    "04-answer-changed": ["Redis after all.\n\nKeep rows for 30 days."],
    "05-tick": [],
    "06-edit-title": [],
    "07-edit-description": [],
    "08-edit-description-after-answer": ["Postgres."],
    "09-add-task": [],
    "10-reorder": [],
    "11-remove-question": [],
    "12-round-trip": [],
}


def read(name):
    return parse((TEXTURE / f"{name}.md").read_bytes().decode())


def tickets(pair, side="after"):
    tasks = read(f"app-saves/{pair}.{side}").tasks
    return {
        int(fields["ticket"].removeprefix("github:acme/shop#")): task
        for task in tasks
        if (fields := task.hidden("clawban"))
    }


@pytest.mark.parametrize("pair", ANSWERS)
def test_a_save_keeps_the_tickets_and_gives_its_answer(pair):
    found = tickets(pair)
    assert sorted(found) == [9, 12, 15]
    assert found[12].hidden("clawban")["ask"] == "q_41"
    assert [answer.text for task in found.values() for answer in answers_of(task)] == ANSWERS[pair]
    assert all(answer.question == found[12].question for answer in answers_of(found[12]))
    assert (found[12].question is None) == (pair == "11-remove-question")


@pytest.mark.parametrize("pair", ANSWERS)
def test_retiring_a_saved_answer_moves_no_line(pair):
    document = read(f"app-saves/{pair}.after")
    editor = Editor(document)
    for task in document.tasks:
        for answer in answers_of(task):
            editor.retire(task, answer, "Archived: done")
    after = parse(editor.render())
    assert [task.line for task in after.tasks] == [task.line for task in document.tasks]
    assert not any(answers_of(task) for task in after.tasks)
    assert after.text.count("Archived: done") == len(ANSWERS[pair])


def test_a_tick_is_not_part_of_the_title():
    task = tickets("05-tick")[9]
    assert (task.checked, task.head.title) == (True, "GH-9 Retry failed webhooks")


def test_a_retyped_title_loses_only_its_link():
    task = tickets("06-edit-title")[12]
    assert (task.head.title, task.head.link) == ("Keep carts across restarts", None)
    assert len(read("app-saves/06-edit-title.after").tasks) == 3


def test_an_edited_description():
    task = tickets("07-edit-description")[12]
    shown = {
        each.parsed.line: each.public
        for each in listed(read("app-saves/07-edit-description.after"))
    }
    assert shown[task.line].description == "Only happens on the *staging* box."
    assert summary_of(task) == "Only happens on the staging box."


def test_an_answer_that_the_app_moved_is_the_same_answer():
    pair = "08-edit-description-after-answer"
    [before], [after] = answers_of(tickets(pair, "before")[12]), answers_of(tickets(pair)[12])
    assert before.fingerprint == after.fingerprint


def test_a_task_added_under_the_log_is_the_persons():
    task = read("app-saves/09-add-task.after").tasks[-1]
    assert (task.head.title, task.head.tags) == ("Write the release_notes", ("docs",))
    assert task.hidden("clawban") is None


def test_a_dragged_ticket_moves():
    assert list(tickets("10-reorder")) == [9, 12, 15]


def test_a_round_trip_changes_no_meaning():
    before, after = (
        [
            (task.head.title, summary_of(task), task.checked)
            for task in tickets("12-round-trip", s).values()
        ]
        for s in ("before", "after")
    )
    assert before == after


def test_the_example_of_format_1():
    tasks = read("format-1-example").tasks
    assert len(tasks) == 14
    assert (tasks[0].head.tags, tasks[0].head.due, tasks[1].depth) == (
        ("admin",),
        date(2027, 1, 15),
        1,
    )
    assert tasks[4].head.link == Link("GH-12", "https://github.com/acme/shop/issues/12")
    assert [
        (a.question and a.question.text, a.text) for task in tasks for a in answers_of(task)
    ] == [
        ("Redis or Postgres?", "Postgres, we already run it."),
        ("Which sender?", "The shop's own address.\n\n- Replies go to support."),
        ("Up or down?", "To the nearest cent."),
        ("Always show the count?", "Only below ten."),
        (None, "Follow the system setting."),
    ]
    assert tasks[10].question.text.endswith("store credit. Delete those too?")
    kinds = {marker.kind for task in tasks for marker in task.markers}
    assert kinds == {"question", "suggested", "note", "archived"}


def write_every_form(clawban, own_part):
    def create(title, body=""):
        return clawban.ok("create", "--title", title, "--body", body)["ticket"]["id"]

    def answer(ticket, question, text):
        clawban.ok("ask", ticket, "--text", question)
        clawban.ok("sync")
        retype(clawban.todo, ticket, "--> Answer:", f"--> Answer: {text}")
        clawban.ok("sync")

    clawban.ok("setup", "--adapter", "local")
    clawban.configure(settle=0)
    clawban.todo.write_text(own_part, encoding="utf-8")

    carts = create("Keep carts across restarts", "They must keep:\n\n- the items\n- the coupon")
    answer(carts, "For guests too?", "Yes.")
    options = "1. Redis: fast, but new to us\n2. Postgres: `cart_store` is there already"
    clawban.ok("ask", carts, "--text", f"Two ways would work.\n\n{options}\n\nRedis or Postgres?")
    clawban.ok("suggest", carts, "--text", "Expire carts after 30 days.")

    webhooks = create("Retry failed webhooks")
    clawban.ok("complete", webhooks, "--summary", "It retries five times:\n\n```sh\nmake test\n```")

    orders = create("Export orders as CSV", "| Column | Example |\n|---|---|\n| Total | 12.50 |")
    clawban.ok("sync")
    add_lines(clawban.todo, orders, "\n  Outside the quote, so the agent never sees this.\n")
    answer(orders, "Which separator?", "Commas. %%Ask the accountant again in May.%%")

    receipts = create("Send receipts", "## Steps\n\n- [x] Pick a template\n- [ ] Add the logo")
    clawban.ok("ask", receipts, "--text", "Which sender?")
    clawban.ok("sync")
    Clawban(clawban.folder, {"CLAWBAN_USER": "ann"}).ok("comment", receipts, "--text", "Support.")
    clawban.ok("sync")
    clawban.ok("start", receipts)
    clawban.ok("update", receipts, "--text", "The template is done.")
    on_board(clawban, "UPDATE tickets SET due = '2027-02-01' WHERE title = 'Send receipts'")

    prices, footer, _ = map(create, ("Round prices", "Fix the footer", "Gift cards"))
    clawban.ok("sync")
    retype(clawban.todo, prices, "#backlog", "#inprogress #inreview")
    tick(clawban.todo, footer)
    on_board(clawban, "UPDATE tickets SET stage = NULL WHERE title = 'Gift cards'")
    clawban.ok("sync")


def test_the_full_example_is_what_clawban_writes(tmp_path):
    def timeless(text):
        return re.sub(r"(?<= t=)\S+|(?<!due:)\d{4}-\d\d-\d\d(T\d\d:\d\dZ)?", "", text)

    example = (TEXTURE / "bot-full-example.md").read_text(encoding="utf-8")
    clawban = Clawban(tmp_path)

    write_every_form(clawban, re.sub("## Waiting.*\n\n", "", example.partition("## Tickets")[0]))

    assert timeless(clawban.todo.read_text(encoding="utf-8")) == timeless(example)
