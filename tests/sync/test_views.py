"""An editor that never reloads: each of its saves is compared with the one before."""

import os
import re
from itertools import pairwise
from unittest.mock import Mock

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.core.errors import ClawbanError, Code
from mdbridge.sync.state import State
from tests.sync.desk import on_board, prepared, table

SECOND_WINDOW = "second window or a backup"


def three_tickets(desk):
    for title in ("One", "Two", "Three"):
        desk.ok("create", "--title", title, "--body", f"About {title.lower()}.")
    desk.save("- [ ] Buy milk\n\n")
    desk.ok("sync")


desk = prepared(three_tickets)


class View:
    """The file as an editor has loaded it. Each edit saves all of it, and is synced."""

    def __init__(self, desk):
        self.desk, self.text = desk, desk.text

    def save(self, text):
        self.text = text
        self.desk.save(text)
        return self.desk.sync()

    def edit(self, *pairs):
        text = self.text
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert text.count(old) == 1, text
            text = text.replace(old, new)
        return self.save(text)

    def item(self, start):
        return re.search(rf"(?m)^- \[.\] {start}\b.*\n(?: .*\n)*", self.text)[0]

    def drag(self, start, above):
        item, other = self.item(start), self.item(above)
        self.save(self.text.replace(item, "").replace(other, item + other))

    def add(self, task):
        return self.save(f"{self.text}{task}\n")


@pytest.fixture
def view(desk):
    return View(desk)


def board(desk):
    """Each ticket's fields, in the board's order, and the blockers."""
    columns = "id, title, body, stage, closed, due, parent"
    tickets = on_board(desk, f"SELECT {columns} FROM tickets ORDER BY position")
    return tickets, on_board(desk, "SELECT ticket, blocker FROM blockers")


def titles(desk):
    return [ticket[1] for ticket in board(desk)[0]]


TICK = ("[ ] T-1", "[x] T-1")
RENAME = ("T-2 Two", "T-2 Second")
EDITS = {
    "tick": TICK,
    "move": ("One #backlog", "One #inprogress"),
    "rename": RENAME,
    "due date": ("One #backlog", "One #backlog due:2027-03-01"),
    "blocker": ("One #backlog", "One after:T-2 #backlog"),
    "blocker by number": ("One #backlog", "One after:2 #backlog"),
    "added paragraph": ("About one.", "About one.\n  >\n  > Drop the users table first."),
    "reworded description": ("About one.", "All about it."),
}
each_edit = table(("old", "new"), EDITS)


@each_edit
def test_an_edit_is_undone_and_redone_as_often_as_the_person_likes(view, desk, old, new):
    before = board(desk)
    for _ in range(2):
        view.edit(old, new)
        assert board(desk) != before
        view.edit(new, old)
        assert board(desk) == before
        assert "Not sent" not in desk.text


@each_edit
def test_an_edit_that_a_dying_pass_sent_is_undone(view, desk, old, new):
    def die(*_):
        raise SystemExit

    before = board(desk)
    desk.edit(old, new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(State, "record_steps", die)
        desk.run("sync")
    assert board(desk) != before
    desk.sync()
    view.save(view.text)
    assert (board(desk), "Not sent" in desk.text) == (before, False)


@each_edit
def test_an_undo_leaves_later_edits_alone(view, desk, old, new):
    view.edit("T-3 Three", "T-3 Third")
    before = board(desk)
    view.edit("T-3 Third", "T-3 Three")
    view.edit(old, new)
    view.edit("T-3 Three", "T-3 Third")
    view.edit(new, old, "Buy milk", "Buy oat milk")
    assert (board(desk), "Not sent" in desk.text) == (before, False)


@each_edit
def test_an_old_copy_rolls_nothing_back_and_says_that_it_looked_like_an_undo(view, desk, old, new):
    copy = view.text
    view.edit(old, new)
    desk.restore(copy)
    desk.sync_quietly()
    assert "dated before your previous save" in desk.text


def test_a_copy_from_several_saves_ago_is_passed_over_in_silence(view, desk):
    copy = view.text
    view.edit(*TICK)
    view.edit(*RENAME)
    desk.restore(copy)
    desk.sync_quietly()
    assert ("Not sent" in desk.text, "[x] T-1" in desk.text) == (False, True)


def test_a_save_that_takes_back_several_saves_loses_with_notes(view, desk):
    copy = view.text
    view.edit(*TICK)
    view.edit(*RENAME)
    desk.save(copy)
    desk.sync_quietly()
    assert [SECOND_WINDOW in desk.item(f"T-{n}") for n in (1, 2, 3)] == [True, True, False]


@each_edit
@pytest.mark.parametrize("own", [("T-3 Three", "T-3 Third"), ("[ ] Buy", "[x] Buy")], ids=str)
def test_a_second_view_sends_its_own_edit_and_undoes_nothing(view, desk, old, new, own):
    second = View(desk)
    view.edit(old, new)
    tickets, blockers = board(desk)
    for _ in range(2):
        second.edit(*own) if second.text.count(own[0]) else second.save(second.text)
        assert (board(desk)[0][:2], board(desk)[1]) == (tickets[:2], blockers)
        assert (own[1] in desk.text, SECOND_WINDOW in desk.text) == (True, True)


def test_two_views_that_were_loaded_at_different_times_each_have_their_undo(view, desk):
    view.edit(*TICK)
    second = View(desk)
    second.edit(*RENAME)
    view.edit(*reversed(TICK))
    assert (desk.column("closed"), titles(desk)[1]) == ([0, 0, 0], "Second")
    second.edit(*reversed(RENAME))
    assert (desk.column("closed"), titles(desk)[1]) == ([0, 0, 0], "Two")


@each_edit
@table(
    ("news", "own"),
    {
        "new ticket": (("create", "--title", "Four", "--body", "About four."), "Buy milk"),
        "comment": (("update", "T-1", "--text", "Half done."), "Buy milk"),
        "move, and own text": (("start", "T-3"), "Buy oat milk"),
    },
)
def test_a_view_that_was_loaded_before_some_news_undoes_nothing(view, desk, old, new, news, own):
    desk.ok(*news)
    desk.sync()
    View(desk).edit(old, new)
    edited = board(desk)
    view.edit("Buy milk", own)
    assert board(desk) == edited
    assert SECOND_WINDOW in desk.text


def test_a_second_view_adds_to_a_description_and_removes_nothing(view, desk):
    second = View(desk)
    view.edit("About one.", "About one.\n  >\n  > Mine.")
    second.edit("About one.", "All about one.")
    assert desk.column("body")[0] == "All about one.\n\nMine."
    assert SECOND_WINDOW in desk.item()


def test_an_instruction_that_is_replaced_is_gone(view, desk):
    view.edit("About one.", "About one.\n  >\n  > Drop the users table first.")
    view.edit("Drop the users table first.", "Keep everything.")
    assert desk.column("body")[0] == "About one.\n\nKeep everything."


@pytest.fixture
def bare(desk):
    """A view of a fourth ticket, which has no description."""
    desk.ok("create", "--title", "Four")
    desk.sync()
    return View(desk)


DROP = "  > Drop the users table first.\n"


def test_a_whole_description_is_added_and_deleted(bare, desk):
    item = bare.item("T-4")
    for _ in range(2):
        bare.edit(item, item + DROP)
        assert desk.column("body")[3] == "Drop the users table first."
        bare.edit(DROP, "")
        assert (desk.column("body")[3], "Not sent" in desk.text) == ("", False)


def test_an_old_copy_from_before_a_description_does_not_delete_it(bare, desk):
    old, item = bare.text, bare.item("T-4")
    bare.edit(item, item + DROP)
    desk.restore(old)
    desk.sync()
    assert desk.column("body")[3] == "Drop the users table first."


def test_a_deleted_description_that_the_view_had_loaded_returns_with_a_note(view, desk):
    view.edit("  > About one.\n", "")
    assert desk.column("body")[0] == "About one."
    assert all(each in desk.item() for each in ("> About one.", "Agents still read it"))


def test_a_finished_ticket_s_new_title_keeps_the_tags_amid_its_words(view, desk):
    view.edit(*TICK)
    View(desk).edit("T-1 One", "T-1 Change #ff0000 to red #mine")
    desk.sync_quietly()
    assert titles(desk)[0] == "Change #ff0000 to red"
    assert desk.item().count("ff0000") == 1
    desk.ok("edit", "T-1", "--title", "Eins")
    View(desk).edit("[x] T-1", "[ ] T-1")
    assert re.search(r"T-1 Eins( #backlog| #mine){2}\n", desk.text)


def test_a_ticket_that_the_board_has_reopened_can_be_unticked_and_ticked_again(view, desk):
    view.edit(*TICK)
    on_board(desk, "UPDATE tickets SET closed = 0, stage = 'in-review' WHERE id = 1")
    view.edit(*reversed(TICK))
    assert "Not sent" not in desk.text
    view.edit(*TICK)
    assert on_board(desk, "SELECT id FROM tickets WHERE closed") == [(1,)]


def test_an_undo_that_agrees_with_a_restored_copy_gets_a_note(view, desk):
    loaded = view.text
    view.edit(*RENAME)
    view.edit(*TICK)
    desk.restore(loaded)
    desk.sync()
    assert "Not sent" not in desk.text
    view.save(loaded)
    assert SECOND_WINDOW in desk.text


def test_a_chore_comes_round_below_a_ticked_namesake_and_after_a_reopening(desk):
    View(desk).edit(*TICK)
    desk.ok("tidy")
    on_board(desk, "UPDATE tickets SET closed = 0, stage = 'backlog' WHERE id = 1")
    desk.ok("sync")
    desk.ok("tidy")
    View(desk).add("- [x] Water #agent")
    for number in (4, 5, 6):
        View(desk).add(f"- [ ] Water #agent\n  > Round {number}.")
        View(desk).edit(f"[ ] T-{number}", f"[x] T-{number}")
        desk.ok("tidy")
    assert desk.column("body")[3:] == ["Round 4.", "Round 5.", "Round 6."]


def test_a_task_that_may_be_a_ticket_stays_held_while_the_file_moves_on(view, desk):
    second = View(desk)
    view.add("- [ ] Fix it #agent")
    second.add("- [ ] Mend the login #agent")
    desk.ok("ask", "T-1", "--text", "Which?")
    desk.sync()
    desk.sync()
    assert "may be T-4" in desk.text
    assert len(titles(desk)) == 4


def test_an_old_copy_that_no_sync_saw_takes_nothing_out_of_a_description(view, desk):
    unseen = view.text.replace("> About one.", "> First.\n  > About one.")
    view.save(unseen.replace("> About one.", "> About one.\n  > Last."))
    desk.restore(unseen)
    desk.sync()
    assert desk.column("body")[0].split() == ["First.", "About", "one.", "Last."]


def test_going_back_to_a_sent_title_after_an_overruled_one_gets_a_note(view, desk):
    view.edit(*RENAME)
    desk.ok("edit", "T-2", "--title", "Theirs")
    view.edit("T-2 Second", "T-2 Other")
    view.edit("T-2 Other", "T-2 Second")
    assert "Not sent: your edit of the title" in desk.item("T-2")


def test_a_child_becomes_its_parent_s_successor_in_one_save(desk):
    child = View(desk).item("T-2")
    nested = "".join(f"  {line}" for line in child.splitlines(keepends=True))
    View(desk).edit(child, nested)
    desk.save(
        re.sub(r"(?m)^  (- \[ \] T-2 Two|  )", r"\1", desk.text).replace("Two", "Two after:T-1")
    )
    desk.sync()
    assert on_board(desk, "SELECT ticket, blocker FROM blockers") == [(2, 1)]


def test_a_question_goes_below_a_description_that_was_typed_under_a_note(view, desk):
    view.edit("  > About two.\n", "  > About two.\n  >\n  > %%time, not %%capture\n")
    noted = desk.item("T-2")
    desk.ok("ask", "T-2", "--text", "Which?")
    desk.edit(noted, noted.replace("%%time, not %%capture", "Fast.") + "  >\n  > ## More\n")
    desk.sync()
    assert (desk.said("T-2"), desk.quote("T-2")[-1][-7:]) == ([], "Answer:")


def test_a_rename_returns_to_an_earlier_one(view, desk):
    for old, new in (("Two", "two"), ("two #", "three #"), ("three #", "two #")):
        view.edit(f"T-2 {old}", f"T-2 {new}")
    assert titles(desk)[1] == "two"


@table(
    ("edit", "command", "column", "value"),
    {
        "title": (("T-1 One", "T-1 Uno"), ("edit", "T-1", "--title", "Eins"), "title", "Eins"),
        "description": (("About one.", "Uno."), ("edit", "T-1", "--body", "Eins"), "body", "Eins"),
        "stage": (EDITS["move"], ("complete", "T-1", "--summary", "Done."), "stage", "in-review"),
    },
)
def test_an_undo_loses_to_a_later_change_on_the_board(view, desk, edit, command, column, value):
    view.edit(*edit)
    desk.ok(*command)
    view.edit(*reversed(edit))
    assert desk.column(column)[0] == value
    assert "The board had changed that meanwhile" in desk.item()


def test_the_note_stays_through_news_and_goes_with_the_next_edit(view, desk):
    desk.ok("edit", "T-1", "--title", "Eins")
    view.edit("T-1 One", "T-1 Uno")
    [note] = [line for line in desk.quote() if "Not sent: your title: Uno" in line]
    desk.ok("ask", "T-1", "--text", "Which one?")
    desk.sync_quietly()
    assert desk.quote()[-1] == note
    desk.edit("Eins #", "Uno #")
    desk.sync()
    assert (titles(desk)[0], "Not sent" in desk.text) == ("Uno", False)


def test_an_undo_survives_the_deletion_of_another_ticket_s_lines(view, desk):
    view.edit(*TICK)
    view.edit(view.item("T-3"), "")
    view.edit(*reversed(TICK))
    assert desk.column("closed") == [0, 0, 0]


def test_an_untick_restores_the_stage_that_the_view_never_saw(view, desk):
    desk.ok("start", "T-1")
    view.edit(*TICK)
    view.edit(*reversed(TICK))
    assert (desk.column("stage")[0], "Not sent" in desk.text) == ("in-progress", False)


def test_a_sent_answer_is_never_withdrawn(desk):
    desk.ok("ask", "T-1", "--text", "Which one?")
    desk.sync()
    view = View(desk)
    view.edit("Answer:", "Answer: Blue.")
    view.edit("Answer: Blue.", "Answer:")
    assert (desk.said(), desk.column("stage")[0]) == (["Blue."], "backlog")


@pytest.fixture
def asked(desk):
    desk.ok("ask", "T-1", "--text", "Which one?")
    desk.sync()
    return View(desk)


@table(
    ("typed", "sent"),
    {
        "there and back": (
            ["Blue.", "Green."] * 2 + ["Blue."],
            ["Blue.", "Green."] * 2 + ["Blue."],
        ),
        "deleted and typed again": (["Blue.", "", "Blue."], ["Blue."]),
        "extended": (["Blue.", "Blue. Dark.", "Blue. Dark. Matt."], ["Blue.", "Dark.", "Matt."]),
        "extended within a word": (["Use C", "Use C++"], ["Use C", "Use C++"]),
        "extended after another": (
            ["Blue.", "Red.", "Blue. Dark."],
            ["Blue.", "Red.", "Blue. Dark."],
        ),
    },
)
def test_the_answer_on_the_screen_is_the_last_word(asked, desk, typed, sent):
    empty = asked.text
    for answer in typed:
        asked.save(empty.replace("Answer:", f"Answer: {answer}"))
    asked.edit("Buy milk", "Buy oat milk")
    desk.sync_quietly()
    assert (desk.said(), "Not sent" in desk.text) == (sent, False)
    shown = re.findall(r"[A-Z][\w +]+", re.sub("<!--.*?-->", "", desk.item()))
    assert shown[-1].endswith(sent[-1].split()[-1].rstrip("."))


@table(
    ("old", "new"),
    {"amid a question": ("Which one?\n", "Which blue one?\n"), "private": ("two.", "two. %%Hm%%")},
)
def test_any_typing_in_a_quote_is_a_second_view_s_own_edit(asked, desk, old, new):
    second = View(desk)
    asked.edit("T-3 Three", "T-3 Third")
    second.edit(old, new)
    assert (titles(desk)[2], SECOND_WINDOW in desk.item("T-3")) == ("Third", True)


@pytest.mark.parametrize(
    "drags",
    [
        [(3, 1), (2, 3), (3, 2)],
        [(3, 1), (1, 3), (2, 3)],
        [(2, 1), (1, 2), (2, 1), (1, 2)],
        [(3, 2), (3, 1), (2, 1), (1, 3), (2, 1), (3, 2)],
    ],
)
def test_after_each_drag_the_board_has_the_order_on_the_screen(view, desk, drags):
    for number, above in drags:
        view.drag(f"T-{number}", f"T-{above}")
        assert titles(desk) == re.findall(r"T-\d (\w+) #", view.text)
    assert "Not sent" not in desk.text


def test_a_nesting_is_undone(view, desk):
    item = view.item("T-2")
    nested = re.sub(r"(?m)^(?=.)", "  ", item)
    view.edit(item, nested)
    assert desk.column("parent") == [None, 1, None]
    view.edit(nested, item)
    assert desk.column("parent") == [None] * 3


@pytest.mark.parametrize("rounds", [1, 2], ids=["unseen", "completed again"])
def test_a_tick_that_has_not_seen_the_newest_completion_is_held(desk, rounds):
    for number in range(rounds):
        desk.sync()
        view = View(desk)
        desk.ok("complete", "T-1", "--summary", f"Done, try {number}.")
    desk.sync()
    assert len(view.edit(*TICK)["held"]) == 1
    assert (desk.column("closed")[0], "Read it, then tick again" in desk.item()) == (0, True)
    View(desk).edit(*TICK)
    assert (desk.column("closed")[0], "Not sent" in desk.text) == (1, False)


def test_a_time_in_the_future_spoils_no_later_undo(view, desk):
    desk.edit(*TICK)
    os.utime(desk.todo, (4e9, 4e9))
    desk.sync()
    view.save(view.text)
    assert desk.column("closed") == [0, 0, 0]


# Tasks that are tagged #agent.

CHORE = "- [ ] Water the plants #agent"


@table(
    ("old", "new"),
    {
        "tick": ("[ ] Water", "[x] Water"),
        "rename": ("the plants", "the planks"),
        "case": ("the plants", "the Plants"),
        "due date": ("#agent", "#agent due:2027-03-01"),
        "blocker": ("#agent", "after:T-1 #agent"),
        "description": ("#agent\n", "#agent\n  > All of them.\n"),
    },
)
def test_an_edit_of_a_task_that_has_become_a_ticket_is_undone(view, desk, old, new):
    view.add(CHORE)
    before = board(desk)
    for _ in range(2):
        view.edit(old, new)
        assert board(desk) != before
        view.edit(new, old)
        assert (board(desk), "Not sent" in desk.text) == (before, False)


def test_such_a_task_is_dragged(view, desk):
    view.add(CHORE)
    view.drag("Water", "T-2")
    assert titles(desk) == ["One", "Water the plants", "Two", "Three"]
    view.drag("T-3", "Water")
    assert titles(desk) == ["One", "Three", "Water the plants", "Two"]


PLACES = {
    "at the top": (["A", "T-1", "T-2", "T-3"], "A One Two Three"),
    "several": (["T-1", "A", "B", "T-2", "C", "T-3", "D"], "One A B Two C Three D"),
    "with a drag": (["T-3", "A", "T-1", "B", "T-2"], "Three A One B Two"),
    "as a draft": (["T-1", "A after:T-3", "T-2", "T-3"], "One A Two Three"),
}


def with_tasks(view, rows):
    """The view's text with these rows: each a ticket's id, or the title of a new task."""
    items = [view.item(row) if row.startswith("T-") else f"- [ ] {row} #agent\n" for row in rows]
    return view.text.replace("".join(view.item(f"T-{n}") for n in "123"), "".join(items))


@table(("rows", "order"), PLACES)
def test_a_task_that_is_dragged_before_it_is_a_ticket_takes_that_place(view, desk, rows, order):
    view.save(with_tasks(view, rows))
    assert titles(desk) == order.split()

    desk.ok("move", "T-2", "--top")
    moved = titles(desk)
    view.save(view.text)
    assert (titles(desk), "Not sent" in desk.text) == (moved, False)


@pytest.mark.parametrize("code", [Code.NOT_AUTHENTICATED, Code.USAGE], ids=["outage", "refusal"])
def test_such_a_task_takes_its_place_once_the_board_allows(view, desk, monkeypatch, code):
    with monkeypatch.context() as patch:
        fault = ClawbanError(code, "Not now.", "Try later.")
        patch.setattr(LocalBoard, "reorder", Mock(side_effect=fault))
        desk.save(with_tasks(view, ["A", "T-1", "T-2", "T-3"]))
        desk.run("sync")
    assert "Not now." in desk.text

    desk.sync()
    assert (titles(desk), "Not sent" in desk.text) == (["A", "One", "Two", "Three"], False)


def test_such_a_task_takes_any_new_title_if_the_save_keeps_a_later_edit(view, desk):
    view.add(CHORE)
    view.edit(*RENAME)
    view.edit("Water the plants", "Feed a cat")
    assert titles(desk) == ["One", "Second", "Three", "Feed a cat"]


@pytest.mark.parametrize("others", [[], ["Pay the rent"]])
def test_a_task_where_another_was_taken_back_is_new(view, desk, others):
    texts = []
    for title in ("Water the plants", *others):
        texts.append(view.text)
        view.add(f"- [ ] {title} #agent")
    for text in reversed(texts):
        view.save(text)
    view.add("- [ ] Feed a cat #agent")
    assert desk.column("title")[3:] == ["Water the plants", *others, "Feed a cat"]
    assert "Not sent" not in desk.text


@pytest.mark.parametrize("end", ["tidied", "deleted", "kept"])
def test_a_chore_that_comes_round_again_is_a_new_ticket(desk, end):
    for week in range(3):
        View(desk).add(f"{CHORE}\n  > Week {week}.")
        View(desk).edit(f"[ ] T-{4 + week}", f"[x] T-{4 + week}")
        if end == "tidied":
            desk.ok("tidy")
        elif end == "deleted":
            desk.ok("edit", "T-1", "--title", f"One in week {week}")
            desk.sync()
            View(desk).edit(desk.item(f"T-{4 + week}"), "")
    assert desk.column("body")[3:] == ["Week 0.", "Week 1.", "Week 2."]


def test_a_task_that_may_be_a_closed_ticket_never_edits_it(desk):
    View(desk).add(f"{CHORE}\n  > Week 0.")
    View(desk).edit("[ ] T-4", "[x] T-4")
    View(desk).edit(desk.item("T-4"), f"{CHORE}\n  > Week 1.\n")
    assert (desk.column("body")[3:], "may be the finished T-4" in desk.text) == (["Week 0."], True)


def test_a_view_that_holds_what_tidy_removed_has_the_old_task(view, desk):
    view.add(CHORE)
    for name in ("T-1", "T-4"):
        desk.ok("close", name)
    desk.ok("tidy")
    view.edit("Buy milk", "Buy oat milk")
    assert desk.column("closed") == [1, 0, 0, 1]


def test_a_plan_that_is_typed_again_gets_new_steps(desk):
    for release in ("1.0", "1.1"):
        View(desk).add(f"- [ ] Release {release} #agent\n  - [ ] Tag it #agent")
        desk.ok("close", f"T-{len(titles(desk))}")
        desk.ok("tidy")
    assert desk.column("parent")[3:] == [None, 4, None, 6]


def test_two_parents_each_have_a_task_of_one_title(view, desk):
    cart, search = (f"- [ ] {e} #agent\n  - [ ] Write tests #agent\n" for e in ("Cart", "Search"))
    view.add(cart)
    view.edit(cart, search + cart)
    view.edit(search + cart, cart + search)
    assert desk.column("title")[3:] == ["Cart", "Write tests", "Search", "Write tests"]
    assert desk.column("parent")[3:] == [None, 4, None, 6]


@pytest.mark.parametrize("at_once", [True, False])
def test_wontfix_that_is_typed_again_cancels_again(desk, at_once):
    desk.ok("close", "T-1", "--cancel")
    desk.sync()
    view = View(desk)
    edits = ("[x] T-1", "[ ] T-1"), (" #wontfix", "")
    for pairs in [edits[0] + edits[1]] if at_once else edits:
        view.edit(*pairs)
        assert not desk.ok("show", "T-1")["ticket"]["closed"]

    view.edit("T-1 One", "T-1 One #wontfix")
    view.edit("Buy milk", "Buy tea")

    assert desk.ok("show", "T-1")["ticket"]["close_reason"] == "cancelled"
    assert "Not sent" not in desk.text


def test_an_untick_still_reopens_after_wontfix_was_deleted_and_that_undone(desk):
    desk.ok("close", "T-1", "--cancel")
    desk.sync()
    view = View(desk)
    loaded = view.text
    view.edit("[x] T-1", "[ ] T-1", " #wontfix", "")
    view.save(loaded)

    view.edit("[x] T-1", "[ ] T-1")

    assert not desk.ok("show", "T-1")["ticket"]["closed"]


def test_a_task_that_was_reworded_twice_goes_back_step_by_step(desk):
    view = View(desk)
    view.edit("- [ ] Buy milk\n", "- [ ] Buy milk\n- [ ] Water plants #agent\n  > All of them.\n")
    titles = ["Water plants", "Feed the cat", "Paint a door", "Feed the cat", "Water plants"]
    for old, new in pairwise(titles):
        view.edit(old, new)
        assert desk.column("title")[3:] == [new]
    assert "Not sent" not in desk.text
