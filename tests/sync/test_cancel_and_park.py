"""Cancelling and parking from the file, and how both show there."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.sync.desk import a_question, prepared, table, two_tickets
from tests.sync.steps import give_go_ahead, ticket

desk = prepared(two_tickets)
asked = prepared(a_question)

LINE = "- [ ] T-1 Keep carts #backlog"


def ready(desk):
    return [each["id"] for each in desk.ok("list", "--ready")["tickets"]]


def close_reason(desk):
    is_closed, is_cancelled = desk.column("closed")[0], desk.column("cancelled")[0]
    return is_closed and ("cancelled" if is_cancelled else "done")


def head(desk, name="T-1"):
    return desk.item(name).partition("\n")[0]


CANCELLED = {
    "box": ("- [-] T-1 Keep carts #backlog", "- [-] T-1 Keep carts #wontfix"),
    "box, saved by the app": (r"- \[-] T-1 Keep carts #backlog", r"- \[-] T-1 Keep carts #wontfix"),
    "tag": (f"{LINE} #wontfix", "- [x] T-1 Keep carts #wontfix"),
    "tag first": ("- [ ] T-1 Keep carts #WontFix #backlog", "- [x] T-1 Keep carts #WontFix"),
    "tick and tag": ("- [x] T-1 Keep carts #wontfix #shop", "- [x] T-1 Keep carts #wontfix #shop"),
}
PARKED = {
    "later": (f"{LINE} #later", "- [ ] T-1 Keep carts #later"),
    "someday": ("- [ ] T-1 Keep carts #someday", "- [ ] T-1 Keep carts #someday"),
    "start": (f"{LINE} start:2999-01-01", "- [ ] T-1 Keep carts #later start:2999-01-01"),
    "emoji": (f"{LINE} 🛫 2999-01-01", "- [ ] T-1 Keep carts #later 🛫 2999-01-01"),
}


@table("typed, written", CANCELLED)
def test_a_line_cancels_its_ticket_and_an_untick_reopens_it(desk, typed, written):
    desk.edit(LINE, typed)
    desk.sync()
    assert (close_reason(desk), ticket(desk)["title"]) == ("cancelled", "Keep carts")
    assert written in desk.text.splitlines()

    desk.edit(written, "- [ ] T-1" + written.partition("T-1")[2])
    desk.sync()
    assert ("T-1" in ready(desk), head(desk).removesuffix(" #shop")) == (True, LINE)


@table("typed, written", PARKED)
def test_a_line_parks_its_ticket_until_backlog_is_typed(desk, typed, written):
    desk.edit(LINE, typed)
    desk.sync()
    assert (ready(desk), head(desk), ticket(desk)["title"]) == (["T-2"], written, "Keep carts")

    desk.edit(written, f"{written} #backlog")
    desk.sync()
    assert ("T-1" in ready(desk), head(desk)) == (True, LINE)


@pytest.mark.parametrize("typed", [typed for typed, _ in (CANCELLED | PARKED).values()])
def test_a_view_that_never_reloads_takes_it_back_and_an_old_copy_does_not(desk, typed):
    view = desk.text
    for text, is_ready in [(view.replace(LINE, typed), False), (view, True)] * 2:
        desk.save(text)
        desk.sync()
        assert ("T-1" in ready(desk), "Not sent" in desk.text) == (is_ready, False)

    desk.save(view.replace(LINE, typed))
    desk.sync()
    desk.restore(view)
    desk.sync_quietly()


@pytest.mark.parametrize(
    "typed", [f"{LINE} #wontfix Not worth it %%ha%%", "- [-] T-1 Keep carts #backlog Not worth it"]
)
def test_words_typed_with_a_cancellation_are_its_reason(desk, typed):
    view = desk.text.replace(LINE, typed)
    for _ in range(2):
        desk.save(view)
        desk.sync()
        assert (desk.said(), ticket(desk)["title"]) == (["Not worth it"], "Keep carts")
        assert "worth" not in head(desk)
        assert "Not worth it" in desk.item()
    assert close_reason(desk) == "cancelled"


@pytest.mark.parametrize("tag", ["#wontfix", "#later"])
def test_an_answer_typed_with_it_is_posted_and_reopens_nothing(asked, tag):
    asked.edit("#blocked", f"#blocked {tag}")
    asked.type_after("--> Answer:", " Neither, for now.")
    asked.sync()
    assert (asked.said(), ready(asked)) == (["Neither, for now."], ["T-2"])
    assert head(asked).endswith(f"Keep carts {tag}")


def test_words_typed_while_it_is_parked_do_not_unpark_it(asked):
    view = asked.text.replace("#blocked", "#later")
    asked.save(view)
    asked.sync()
    asked.save(view.replace("--> Answer:", "--> Answer: Redis, one day."))
    asked.sync()
    assert (asked.said(), ready(asked)) == (["Redis, one day."], ["T-2"])


def test_done_and_cancelled_turn_into_each_other(desk):
    desk.edit(LINE, "- [x] T-1 Keep carts")
    for old, new, reason in [(" carts", " carts #wontfix", "cancelled"), (" #wontfix", "", "done")]:
        desk.sync()
        desk.edit(old, new)
        desk.sync()
        assert close_reason(desk) == reason


def test_a_ticket_that_was_closed_while_parked_can_be_blocked(desk):
    for old, new in [(LINE, f"{LINE} #later"), ("[ ] T-1", "[x] T-1")]:
        desk.edit(old, new)
        desk.sync()
    desk.edit("[x] T-1 Keep carts", "[ ] T-1 Keep carts #blocked")
    desk.sync()
    assert head(desk) == "- [ ] T-1 Keep carts #blocked"


def test_a_start_date_that_has_come_parks_nothing(desk):
    desk.edit(LINE, f"{LINE} 🛫 2020-01-01")
    desk.sync_quietly()
    assert head(desk) == f"{LINE} 🛫 2020-01-01"


def test_a_start_date_can_be_changed_or_brought_forward(desk):
    desk.edit(LINE, f"{LINE} start:2999-01-01")
    for old, new, is_ready in [("2999", "2998", False), ("2998", "2020", True)]:
        desk.sync()
        desk.edit(f"start:{old}", f"start:{new}")
        desk.sync()
        assert ("T-1" in ready(desk), f"start:{new}" in head(desk)) == (is_ready, True)


def test_the_ticket_returns_on_its_day_even_in_a_view_that_never_reloads(desk, monkeypatch):
    desk.edit(LINE, f"{LINE} start:2999-01-01")
    desk.sync()
    view = desk.text
    for module in ("clawban.core.pauses", "clawban.bridge.catalog"):
        monkeypatch.setattr(f"{module}.today", lambda: date(2999, 1, 1))
    for module in ("mdbridge.sync.line_state", "mdbridge.sync.render.page"):
        monkeypatch.setattr(f"{module}.is_to_come", lambda _: False)
    for _ in range(2):
        desk.save(view)
        desk.sync()
        assert ("T-1" in ready(desk), head(desk)) == (True, f"{LINE} start:2999-01-01")


def test_the_persons_own_tags_stay_out_of_the_title(desk):
    desk.edit(LINE, f"{LINE} #shop #later")
    desk.sync()
    desk.edit(" #later", "")
    desk.sync()
    assert (head(desk), ticket(desk)["title"]) == (f"{LINE} #shop", "Keep carts")


def test_a_title_from_the_board_parks_nothing(desk):
    desk.ok("create", "--title", "Read #later and #wontfix and start:2999-01-01")
    desk.sync_quietly()
    assert "T-3" in ready(desk)


@pytest.mark.parametrize("words", ["#later", "#wontfix", "start:2999-01-01"])
@pytest.mark.parametrize("line", ["Fly {} #agent", "Fly #agent {}"])
def test_a_new_task_is_never_ready(desk, line, words):
    view = f"- [ ] {line.format(words)}\n  - [ ] Pack #agent\n\n{desk.text}"
    desk.save(view)
    desk.sync()
    assert (sorted(ready(desk)), ticket(desk, "T-3")["title"]) == (["T-1", "T-2"], "Fly")
    with closing(sqlite3.connect(desk.folder / ".clawban" / "board.db")) as db:
        stages = {stage for (stage,) in db.execute("SELECT stage FROM moves WHERE ticket = 3")}
    assert stages - {None} == {"blocked"}

    desk.save(view.replace(f" {words}", ""))
    desk.sync()
    assert "T-4" in ready(desk)


def test_a_new_task_with_a_cancelled_box_makes_no_ticket(desk):
    desk.save(f"- [-] Fly #agent\n\n{desk.text}")
    desk.sync_quietly()


def test_a_ticket_behind_a_cancelled_blocker_says_so_until_that_is_removed(desk):
    desk.edit("Dark mode #backlog", "Dark mode after:T-1 #backlog")
    desk.sync()
    desk.edit(LINE, f"{LINE} #wontfix")
    desk.sync()
    assert ready(desk) == []
    assert "since T-1 was cancelled" in desk.item("T-2").rpartition("-->")[2]

    desk.edit(" after:T-1", "")
    desk.sync()
    assert (ready(desk), "cancelled" in desk.item("T-2")) == (["T-2"], False)


def test_a_ticket_under_a_cancelled_ancestor_says_so_until_it_is_moved_out(desk):
    desk.save(f"- [ ] A #agent\n  - [ ] B #agent\n    - [ ] C #agent\n\n{desk.text}")
    desk.sync()
    desk.edit("T-3 A #backlog", "T-3 A #wontfix")
    desk.sync()
    assert desk.text.count("since T-3 was cancelled") == 2

    top, rest = desk.text.split("  - [ ] T-4")
    lines, rest = f"  - [ ] T-4{rest}".split("\n\n", 1)
    desk.save(top + "\n".join(line[2:] for line in lines.split("\n")) + f"\n\n{rest}")
    desk.sync()
    assert ("T-5" in ready(desk), "was cancelled" in desk.text) == (True, False)


def test_many_cancellations_and_ticks_get_one_note(desk):
    for number in range(9):
        desk.ok("create", "--title", f"Task {number}")
    desk.sync()
    desk.save(desk.text.replace("[ ]", "[x]", 3).replace("[ ]", "[-]"))
    desk.sync_quietly()
    assert desk.text.count("11 tickets would be closed") == 1


def test_what_an_earlier_release_ignored_waits_for_one_go_ahead(desk):
    desk.edit(LINE, f"{LINE} #later")
    desk.edit("- [ ] T-2", "- [-] T-2")
    with closing(sqlite3.connect(desk.folder / ".clawban" / "state.db")) as db, db:
        db.execute("DELETE FROM upgraded")
    desk.sync_quietly()
    assert desk.text.count("since the upgrade") == 1

    give_go_ahead(desk.todo)
    desk.sync()
    assert ready(desk) == []


def test_what_is_done_on_the_board_shows_in_the_file(desk):
    desk.ok("create", "--title", "Fly")
    desk.ok("close", "T-1", "--cancel", "--reason", "Too costly.")
    desk.ok("park", "T-2")
    desk.ok("park", "T-3", "--until", "2999-01-01")
    desk.sync_quietly()
    assert [head(desk, f"T-{number}") for number in (1, 2, 3)] == [
        "- [x] T-1 Keep carts #wontfix",
        "- [ ] T-2 Dark mode #later",
        "- [ ] T-3 Fly #later start:2999-01-01",
    ]
    assert "Too costly." in desk.item()


def test_a_line_far_from_its_cancelled_ancestor_gets_its_note_and_loses_it(desk):
    desk.ok("edit", "T-2", "--parent", "T-1")
    desk.ok("create", "--title", "Grandchild", "--parent", "T-2")
    desk.sync()
    desk.edit(LINE, f"{LINE} #wontfix")
    desk.sync()
    assert "since T-1 was cancelled" in desk.item("T-3")

    desk.edit("[x] T-1", "[ ] T-1")
    desk.sync()
    assert "was cancelled" not in desk.text


def test_no_task_under_a_cancelled_box_is_ready(desk):
    desk.save(f"- [-] Fly #agent\n  - [ ] Pack #agent\n\n{desk.text}")
    desk.sync_quietly()
    assert "a task above this one is cancelled" in desk.text
