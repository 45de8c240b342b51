"""What todolist-md really saved after one operation on a file of format 2."""

import re
from pathlib import Path

import pytest

from tests.sync.desk import prepared, table
from tests.sync.steps import on_board

SAVES = Path(__file__).parents[2] / "texture" / "app-saves-2"
NAMES = {"GH-12": "T-1", "GH-15": "T-2", "GH-16": "T-3", "GH-17": "T-4"}
CARTS = "Carts are lost on restart. They must keep:\n\n- the items\n- the coupon"
WAYS = """Two ways would work.

1. Redis: fast, but new to us
2. Postgres: `cart_store` is there already

Redis or Postgres?"""
WEBHOOKS = """## Done when

- [ ] it retries five times
- [x] user_id is logged

```sh
- [ ] curl -X POST $HOOK # not a task
```"""
TICKETS = {
    "Keep carts across restarts": CARTS,
    "Export orders as CSV": "Finance wants one file a month.",
    "Retry failed webhooks": WEBHOOKS,
    "Dark mode": "Follow the system setting.",
}
DATE = r"\d{4}-\d\d-\d\d"


def the_shop(desk):
    for title, body in TICKETS.items():
        desk.ok("create", "--title", title, "--body", body)
    desk.ok("sync")
    desk.ok("ask", "T-1", "--text", "For guests too?")
    desk.ok("comment", "T-1", "--text", "Yes.")
    desk.ok("ask", "T-1", "--text", WAYS)
    desk.ok("suggest", "T-1", "--text", "Expire carts after 30 days.")
    desk.ok("ask", "T-2", "--text", "Which separator?")
    desk.ok("update", "T-4", "--text", "The toggle is in.")
    desk.ok("sync")
    desk.type_after("separator? --> Answer:", " Commas.")
    desk.ok("sync")
    desk.ok("start", "T-2")
    desk.ok("sync")


desk = prepared(the_shop)


def saved(desk, name):
    """The save, with the ids, hidden lines and dates of the project's own file."""
    text = (SAVES / f"{name}.md").read_bytes().decode()
    for theirs, ours in NAMES.items():
        hidden = re.search("<!-- bot: clawban.*", desk.item(ours))[0]
        text = text.replace(f"<!-- bot: clawban v=2 t={theirs} -->", hidden)
        text = re.sub(rf"\[{theirs}\]\(.*?\)|{theirs}", ours, text)
    text = re.sub(rf"{DATE}T\S+", re.search(rf"{DATE}T\S+", desk.text)[0], text)
    return re.sub(rf"{DATE}(?=:\*\*)", re.search(DATE, desk.text)[0], text)


def state(desk):
    tickets = on_board(
        desk, "SELECT title, body, closed, position, parent FROM tickets ORDER BY id"
    )
    keys = ("title", "body", "closed", "at", "parent")
    return {
        name: dict(zip(keys, values, strict=True), said=desk.said(name))
        for name, values in zip(NAMES.values(), tickets, strict=True)
    }


def test_clawban_writes_the_layout_that_was_tried_in_the_app(desk):
    start = saved(desk, "00-start")
    assert desk.text[desk.text.index("- [ ]") :] == start[start.index("- [ ]") :]


LONG_ANSWER = "Postgres.\n\nIndex by user_id.\n\n- expire after a month"
RESULTS = {
    "00-start": ("T-1", {}),
    "01-answer": ("T-1", {"said": ["Yes.", "Postgres."]}),
    "02-answer-multiline": ("T-1", {"said": ["Yes.", LONG_ANSWER]}),
    "03-edit-description": ("T-1", {"body": f"{CARTS}\n- the gift note"}),
    "04-answer-in-description": ("T-1", {"said": ["Yes.", "Postgres."]}),
    "05-add-to-sent-answer": ("T-2", {"said": ["Commas.", "Quote every field."]}),
    "06-edit-rich-description": ("T-3", {"body": WEBHOOKS.replace("five", "three")}),
    "07-tick": ("T-4", {"closed": 1}),
    "08-drag-up": ("T-4", {"at": 0}),
    "09-nest": ("T-4", {"parent": 3}),
}


@pytest.mark.parametrize("is_state_lost", [False, True], ids=["state", "no state"])
@table(("save", "name", "changes"), {save: (save, *row) for save, row in RESULTS.items()})
def test_a_save_sends_its_one_change_once(desk, save, name, changes, is_state_lost):
    text, expected = saved(desk, save), state(desk)
    # With no journal, a drag or a nesting may be one that was undone since.
    is_logged = is_state_lost and bool(changes.keys() & {"at", "parent"})
    expected[name] |= {} if is_logged else changes
    for _ in range(2):
        desk.save(text)
        if is_state_lost:
            desk.lose_state()
        assert desk.sync()["warnings"] == []
        assert state(desk) == expected
        assert ("Not sent" in desk.text) == is_logged
        assert ("The board's version stands" in desk.text) == is_logged

    for each in ("T-1", "T-2"):
        desk.ok("ask", each, "--text", "Anything else?")
    desk.sync_quietly()
    assert desk.text.count("Expire carts after 30 days.") == 1


@pytest.mark.parametrize("saves", [(1, 4), (4, 1), (1, 3, 1)])
def test_a_description_edit_after_an_answer_does_not_post_it_again(desk, saves):
    names = list(RESULTS)
    for text in [saved(desk, names[number]) for number in saves]:
        desk.save(text.replace("> Answer:\n", "> Answer: Postgres.\n"))
        desk.sync()
    assert desk.said() == ["Yes.", "Postgres."]
