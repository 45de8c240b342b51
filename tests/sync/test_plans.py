"""Blockers, parents, due dates and the order, typed in the file."""

import re

import pytest

from tests.sync.desk import on_board, prepared

PLAN = """\
- [ ] Checkout #agent
  1. [ ] Add the orders table #agent
  2. [ ] Add the endpoint #agent
- [ ] Dark mode #agent
"""


def four_tickets(desk):
    for title in ("One", "Two", "Three", "Four"):
        desk.ok("create", "--title", title)
    desk.ok("sync")


desk = prepared(four_tickets)
empty = prepared(lambda desk: None)


def order(desk, *flags):
    return [int(each["id"][2:]) for each in desk.ok("list", *flags)["tickets"]]


def links(desk, name, relation):
    found = desk.ok("show", name)["ticket"]["links"]
    return sorted(link["id"] for link in found if link["relation"] == relation)


def arrange(desk, *numbers):
    items = [desk.item(f"T-{number}") for number in numbers]
    start = min(map(desk.text.index, items))
    end = start + len("".join(items))
    desk.save(desk.text[:start] + "".join(items) + desk.text[end:])


def nest(desk, name):
    item = desk.item(name)
    desk.edit(item, re.sub(r"(?m)^(?=.)", "  ", item))


def test_one_save_makes_a_plan(empty):
    empty.save(PLAN)
    foreseen = empty.ok("sync", "--dry-run")["steps"]
    steps = empty.sync()["steps"]

    assert [step["event"] for step in foreseen] == [step["event"] for step in steps]
    assert re.findall(r"(?m)^.*\[ \].*", empty.text) == [
        "- [ ] T-1 Checkout #backlog",
        "  1. [ ] T-2 Add the orders table #backlog",
        "  2. [ ] T-3 Add the endpoint after:T-2 #backlog",
        "- [ ] T-4 Dark mode #backlog",
    ]
    assert links(empty, "T-1", "child") == ["T-2", "T-3"]
    assert order(empty, "--ready") == [2, 4]

    empty.edit("[ ] T-2", "[x] T-2")
    empty.sync()
    assert "T-3 Add the endpoint #backlog" in empty.text
    assert order(empty, "--ready") == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "1. [ ] A #agent\n  1. [ ] B #agent\n  2. [ ] C #agent\n",
        "- [ ] A #agent\n  1. [ ] B #agent\n 2. [ ] C #agent\n",
        "* A #agent\r\n\t1) B #agent\r\n\r\n\t1) Mine\r\n\t1) C #agent\r\n",
        "- [ ] A #agent\n\n  1. [ ] B #agent\n\n  Then:\n\n  2. [ ] C #agent\n",
    ],
)
def test_a_plan_counts_as_it_looks(empty, text):
    empty.save(text)
    empty.sync()
    assert (links(empty, "T-1", "child"), links(empty, "T-3", "blocked-by")) == (
        ["T-2", "T-3"],
        ["T-2"],
    )


@pytest.mark.parametrize(
    ("slip", "mended", "note"),
    [
        ("B due:tomorrow #agent", "B due:2027-01-02 #agent", "due:tomorrow is no date"),
        ("B #agent\n   2. [ ] D #agent", "B #agent", "no list item"),
    ],
)
def test_the_steps_after_a_held_one_wait_for_it(empty, slip, mended, note):
    empty.save(f"1. [ ] A #agent\n2. [ ] {slip}\n3. [ ] C #agent\n")
    empty.ok("sync")
    assert (empty.column("title"), note in empty.text) == (["A"], True)
    assert "has no ticket yet" in empty.text
    empty.edit(slip, mended)
    empty.sync()
    assert [links(empty, name, "blocked-by") for name in ("T-2", "T-3")] == [["T-1"], ["T-2"]]
    assert empty.column("body") == [""] * 3


def test_children_wait_for_a_parent_whose_blocker_is_refused(desk):
    desk.save("- [ ] Five after:T-99 #agent\n  - [ ] Six #agent\n\n" + desk.text)
    desk.sync()
    assert order(desk, "--ready") == [1, 2, 3, 4]
    desk.edit("Five after:T-99", "Five")
    desk.sync()
    assert order(desk, "--ready") == [6, 1, 2, 3, 4]
    assert "Not sent" not in desk.text


def test_a_step_that_is_commented_out_stays_private(empty):
    empty.save("- [ ] A #agent\n  %%\n  - [ ] secret #agent\n    more\n  %%\n")
    empty.sync()
    assert (empty.column("title"), empty.column("body")) == (["A"], [""])
    assert "secret #agent" in empty.text


def test_a_line_that_markdown_joins_to_an_own_task_publishes_nothing(desk):
    item = desk.item("T-4")
    desk.edit(item, "- [ ] secret\n  2. " + item[2:].replace("\n  ", "\n     "))
    desk.sync_quietly()
    assert "Not sent" in desk.text


def test_swapped_steps_under_an_own_task_publish_nothing(empty):
    empty.save("- [ ] secret\n  1. [ ] A #agent\n  2. [ ] B #agent\n")
    empty.sync()
    first, second = re.findall(r"  \d\. .*\n.*\n", empty.text)
    empty.edit(first + second, second + first)
    empty.ok("sync")
    assert (empty.column("title"), empty.column("parent")) == (["A", "B"], [None, None])
    assert "Start its list with 1." in empty.text


@pytest.mark.parametrize("start", ["  2. [ ]", "      - [ ]", "  2.[ ]", "  a.", "  1.1"])
def test_a_line_that_is_no_item_lends_its_tag_to_no_own_task(empty, start):
    empty.save(f"- [ ] secret\n{start} Endpoint #agent\n")
    empty.sync_quietly()
    assert "no list item" in empty.text


@pytest.mark.parametrize("indent", ["  ", "    ", "\t"])
def test_indenting_only_the_title_line_nests_the_ticket(desk, indent):
    desk.ok("ask", "T-2", "--text", "Which?")
    desk.sync()
    desk.edit("- [ ] T-2", f"{indent}- [ ] T-2")
    desk.type_after("--> Answer:", " This.")
    assert desk.sync()["warnings"] == []
    assert (links(desk, "T-2", "parent"), desk.said("T-2")) == (["T-1"], ["This."])


def test_a_second_drag_in_a_view_that_has_not_reloaded(desk):
    view = desk.text
    for wanted in ([4, 1, 2, 3], [1, 2, 4, 3]):
        desk.save(view)
        arrange(desk, *wanted)
        desk.sync()
        assert order(desk) == wanted


def test_a_slip_in_a_date_is_neither_a_title_nor_a_removal(desk):
    desk.ok("edit", "T-2", "--due", "2027-01-15")
    desk.sync()
    desk.edit("due:2027-01-15", "due:2027-1-20")
    desk.sync_quietly()
    assert "due:2027-1-20 is no date" in desk.item("T-2")


def test_no_ticket_of_a_plan_is_in_the_backlog_before_it_has_its_relations(empty):
    empty.save(PLAN)
    empty.sync()
    stages = [stage for (stage,) in on_board(empty, "SELECT stage FROM moves ORDER BY rowid")]
    assert stages == ["blocked"] * 4 + ["backlog"] * 4


@pytest.mark.parametrize("state_is_lost", [False, True])
def test_an_old_copy_of_a_plan_undoes_nothing(empty, state_is_lost):
    empty.save(PLAN)
    empty.sync()
    empty.ok("edit", "T-3", "--not-after", "T-2", "--no-parent")
    if state_is_lost:
        empty.lose_state()
    empty.save(PLAN)
    empty.sync_quietly()
    assert empty.ok("show", "T-3")["ticket"]["links"] == []
    assert "after:T-2 #" not in empty.text


def test_a_plan_grows_in_a_view_that_has_not_reloaded(empty):
    empty.save(PLAN)
    empty.sync()
    empty.save(PLAN.replace("  2. ", "  2. [ ] Fill it #agent\n  3. "))
    empty.sync()
    assert links(empty, "T-5", "parent") == ["T-1"]
    assert (links(empty, "T-5", "blocked-by"), links(empty, "T-3", "blocked-by")) == (
        ["T-2"],
        ["T-5"],
    )


def test_a_step_joins_a_numbered_list_of_tickets(empty):
    empty.save("".join(f"{n}. [ ] Step {n} #agent\n" for n in (1, 2, 3)) + "\nEnd.\n")
    empty.sync()
    empty.edit("\n\nEnd.", "\n4. [ ] Step 4 #agent\n\nEnd.")
    empty.sync()
    assert links(empty, "T-4", "blocked-by") == ["T-3"]
    assert order(empty, "--ready") == [1]


def test_a_task_waits_until_its_blocker_is_spelt_right(desk):
    desk.save("- [ ] Five after:T-99 due:2027-02-03 #agent\n\n" + desk.text)
    desk.sync()
    assert "Five after:T-99 due:2027-02-03 #agent" in desk.text
    assert "Not sent: refused (after:T-99)" in desk.text
    assert order(desk, "--ready") == [1, 2, 3, 4]

    desk.edit("Five after:T-99", "Five after:t-1")
    desk.sync()
    ticket = desk.ok("show", "T-5")["ticket"]
    assert (ticket["title"], ticket["stage"], ticket["body"]) == ("Five", "stage:backlog", "")
    assert (links(desk, "T-5", "blocked-by"), desk.column("due")[-1]) == (["T-1"], "2027-02-03")
    assert "Not sent" not in desk.text


@pytest.mark.parametrize(
    "typed",
    [
        "after:T-1 after:T-3",
        "After:t-1,T-3",
        "after:1 after:#3",
        "after:T-1, after:\\#3",
        "after: T-1, t-3",
        "(after:#1, #3)",
    ],
)
def test_blockers_are_typed_and_removed(desk, typed):
    desk.edit("Two #backlog", f"Two #backlog {typed}")
    desk.sync()
    assert links(desk, "T-2", "blocked-by") == ["T-1", "T-3"]
    assert desk.column("title")[1] == "Two"

    desk.save(re.sub(r"(?im)^(- .*Two).*", r"\1 after:T-3 #backlog", desk.text))
    desk.sync()
    assert links(desk, "T-2", "blocked-by") == ["T-3"]


@pytest.mark.parametrize("words", ["after:5pm", "after:12:30", "after:2027-01-01", "after: all"])
def test_other_words_after_after_are_title(desk, words):
    desk.edit("Two #backlog", f"Two {words} #backlog")
    desk.sync()
    assert desk.column("title")[1] == f"Two {words}"


def test_a_title_from_the_board_is_never_a_blocker(desk):
    desk.ok("create", "--title", "Retry after:T-1")
    desk.sync_quietly()
    assert links(desk, "T-5", "blocked-by") == []


def test_both_sides_change_the_blockers(desk):
    desk.ok("edit", "T-4", "--after", "T-1")
    desk.sync()
    desk.ok("edit", "T-4", "--after", "T-2")
    desk.edit("after:T-1", "after:T-3")
    desk.sync()
    assert links(desk, "T-4", "blocked-by") == ["T-2", "T-3"]
    assert "Four after:T-3 after:T-2 #backlog" in desk.text


def test_a_cycle_gets_a_note_that_names_it(desk):
    desk.ok("edit", "T-1", "--after", "T-2")
    desk.edit("Two #backlog", "Two after:T-1 #backlog")
    desk.sync_quietly()
    assert "T-2 → T-1 → T-2" in desk.item("T-2")
    desk.edit("Two after:T-1", "Two")
    desk.sync_quietly()
    assert "Not sent" not in desk.text


@pytest.mark.parametrize(
    "wanted", [(4, 1, 2, 3), (2, 3, 4, 1), (1, 3, 2, 4), (4, 3, 2, 1), (2, 4, 1, 3), (3, 1, 4, 2)]
)
def test_drags_set_the_order(desk, wanted):
    arrange(desk, *wanted)
    desk.sync()
    assert order(desk) == list(wanted)


def test_a_drag_moves_only_the_dragged_ticket(desk):
    desk.ok("move", "T-3", "--top")
    arrange(desk, 1, 4, 2, 3)
    desk.sync()
    assert order(desk) == [4, 3, 1, 2]


def test_tidy_is_no_drag_and_keeps_children_under_their_parents(desk):
    nest(desk, "T-4")
    desk.sync()
    desk.ok("start", "T-3")
    desk.ok("move", "T-2", "--top")
    before = order(desk, "--stage", "backlog")
    desk.ok("tidy")
    assert re.findall(r"(?m)^( *)- \[ \] T-(\d)", desk.text) == [
        *(("", "3"), ("  ", "4"), ("", "1"), ("", "2"))
    ]
    assert desk.sync_quietly()["steps"] == []
    assert order(desk, "--stage", "backlog") == before


def test_nesting_sets_and_ends_a_parent(desk):
    flat = desk.text
    nest(desk, "T-2")
    desk.sync()
    assert links(desk, "T-2", "parent") == ["T-1"]

    nested = desk.text
    desk.restore(flat)
    desk.sync()
    assert links(desk, "T-2", "parent") == ["T-1"]

    desk.save(re.sub(r"(?m)^  (?=- |  )", "", nested))
    desk.sync()
    assert links(desk, "T-2", "parent") == []


def test_a_new_task_takes_in_a_ticket(desk):
    item = desk.item("T-4")
    desk.edit(item, "- [ ] Epic #agent\n" + re.sub(r"(?m)^(?=.)", "  ", item))
    desk.sync()
    assert links(desk, "T-4", "parent") == ["T-5"]
    assert order(desk, "--ready") == [1, 2, 3, 4]


def test_deleting_a_parents_line_gives_its_children_to_nobody(desk):
    nest(desk, "T-3")
    desk.sync()
    desk.save(re.sub(r"(?m)^- \[ \] T-2.*\n.*\n", "", desk.text))
    desk.sync_quietly()
    assert links(desk, "T-3", "parent") == ["T-2"]


@pytest.mark.parametrize("typed", ["due:2027-01-15", "📅 2027-01-15", "[due:: 2027-01-15]"])
def test_a_due_date_is_set_changed_and_removed(desk, typed):
    desk.edit("Two #backlog", f"Two #backlog {typed}")
    desk.sync()
    assert desk.column("due")[1] == "2027-01-15"
    desk.edit("01-15", "01-16")
    desk.sync()
    assert desk.column("due")[1] == "2027-01-16"
    desk.ok("edit", "T-2", "--due", "2027-01-17")
    desk.sync_quietly()
    assert "2027-01-17" in desk.item("T-2")
    desk.save(re.sub("Two #backlog.*", "Two #backlog", desk.text))
    desk.sync()
    assert desk.column("due")[1] is None


def test_of_two_new_due_dates_the_boards_stands(desk):
    desk.edit("Two #backlog", "Two #backlog due:2027-01-15")
    desk.ok("edit", "T-2", "--due", "2027-03-03")
    desk.sync_quietly()
    assert "due:2027-03-03" in desk.item("T-2")
    assert "Your due:" in desk.text


def edit_all(desk):
    desk.edit("Three #backlog", "Three after:T-1 #backlog due:2027-01-15")
    arrange(desk, 4, 1, 2, 3)
    nest(desk, "T-2")


def plan_of(desk):
    return order(desk), desk.column("due"), [links(desk, f"T-{n}", r) for n, r in LINKS]


LINKS = [(2, "parent"), (3, "blocked-by")]


@pytest.mark.parametrize("state_is_lost", [False, True])
def test_an_old_copy_undoes_no_later_change(desk, state_is_lost):
    before = plan_of(desk)
    edit_all(desk)
    old = desk.text
    desk.sync()
    assert plan_of(desk) == ([4, 1, 2, 3], [None, None, "2027-01-15", None], [["T-1"], ["T-1"]])
    desk.ok("move", "T-4", "--bottom")
    desk.ok("edit", "T-2", "--no-parent")
    desk.ok("edit", "T-3", "--not-after", "T-1", "--due", "none")
    if state_is_lost:
        desk.lose_state()
    for _ in range(2):
        desk.save(old)
        desk.sync()
        assert plan_of(desk) == before


@pytest.mark.parametrize("syncs_between", [False, True])
def test_edits_from_before_they_were_shared_are_never_sent(desk, syncs_between):
    desk.share(None)
    desk.sync()
    before = plan_of(desk)
    edit_all(desk)
    if syncs_between:
        desk.sync_quietly()
    desk.share(["description", "order", "plan", "due"])
    desk.sync_quietly()
    assert plan_of(desk) == before
    assert "Three after:T-1 #backlog due:2027-01-15" in desk.text

    desk.edit("01-15", "01-16")
    desk.edit("after:T-1", "after:T-1 after:T-4")
    desk.sync()
    assert (desk.column("due")[2], links(desk, "T-3", "blocked-by")) == ("2027-01-16", ["T-4"])


def test_new_tickets_above_later_sections_are_no_drag(desk):
    item = desk.item("T-4")
    desk.save(desk.text.replace(item, f"\n## Later\n\n{item}"))
    desk.ok("move", "T-4", "--top")
    for number in range(3):
        for _ in range(9):
            desk.ok("create", "--title", f"More {number}")
        desk.sync_quietly()
    assert order(desk)[:5] == [4, 1, 2, 3, 5]


@pytest.mark.parametrize("blocker", ["T-99", "T-2"], ids=["unknown", "cycle"])
def test_a_dry_run_refuses_what_the_pass_refuses(desk, blocker):
    desk.ok("edit", "T-2", "--after", "T-1")
    desk.sync()
    desk.edit("T-1 One", f"T-1 One after:{blocker}")
    foreseen, real = desk.ok("sync", "--dry-run"), desk.ok("sync")
    assert foreseen["held"] == real["held"] != []
    assert foreseen["steps"] == real["steps"]
    assert links(desk, "T-1", "blocked-by") == []
