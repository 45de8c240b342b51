import re

import pytest

from tests.support.todo import answer, entry
from tests.sync.steps import append, edit, on_board, replies, ticket, visible


def undated(lines):
    return [re.sub(r"\d{4}-\d\d-\d\d:", "DAY:", line) for line in lines]


def test_a_question_appears_under_its_ticket(clawban):
    assert undated(visible(clawban)) == [
        "# To do",
        "",
        "## Waiting for you: answer T-1 “Keep carts”",
        "",
        "## Tickets",
        "",
        "- [ ] T-1 Keep carts #blocked",
        "  > Carts are lost on restart.",
        "  >",
        "  > > **Agent asked, DAY:** Redis or Postgres?",
        "  >",
        "  > <!-- bot: question: Redis or Postgres? --> Answer:",
    ]


def test_an_answer_is_archived_in_place_and_logged(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    clawban.ok("sync")
    *task, _, heading, _, logged = visible(clawban)
    assert undated(task) == [
        "# To do",
        "",
        "## Nothing waits for you",
        "",
        "## Tickets",
        "",
        "- [ ] T-1 Keep carts #backlog",
        "  > Carts are lost on restart.",
        "  >",
        "  > > **Agent asked, DAY:** Redis or Postgres?",
        "  >",
        "  > <!-- bot: Archived: moved to Bot Log (answered) --> You: Postgres",
    ]
    assert heading == "## Bot Log"
    assert re.fullmatch(
        r"- \d{4}-\d\d-\d\dT\d\d:\d\dZ T-1 Keep carts \| Q: Redis or Postgres\? \| A: Postgres",
        logged,
    )


def test_clear_leaves_no_log(clawban):
    clawban.configure(answered="clear")
    answer(clawban.todo, "T-1", "Postgres")
    clawban.ok("sync")
    assert visible(clawban)[-1] == "  > <!-- bot: Cleared question (answered) -->"
    assert replies(clawban) == ["Postgres"]


def test_a_later_question_turns_the_archived_line_into_an_entry(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    clawban.ok("sync")
    clawban.ok("complete", "T-1", "--summary", "Carts persist.")
    clawban.ok("sync")
    assert undated(entry(clawban.todo, "T-1").splitlines()[4:]) == [
        "  > > **Agent asked, DAY:** Redis or Postgres?",
        "  >",
        "  > > **You, DAY:** Postgres",
        "  >",
        "  > > **Agent completed, DAY:** Carts persist.",
        "  >",
        "  > <!-- bot: question: Tick to accept, or say what to change. --> Answer:",
    ]


def test_a_replaced_question_is_logged_as_such(clawban):
    clawban.ok("ask", "T-1", "--text", "Which port?")
    clawban.ok("sync")
    assert re.findall("question: (.*) -->", entry(clawban.todo, "T-1")) == ["Which port?"]
    assert visible(clawban)[-1].endswith("Q: Redis or Postgres? | A: (none: replaced)")


def test_a_removed_question_comes_back(clawban):
    before = visible(clawban)
    edit(clawban.todo, "  >\n  > <!-- bot: question: Redis or Postgres? --> Answer:\n", "")
    clawban.ok("sync")
    assert visible(clawban) == before


def test_a_pass_with_nothing_to_change_does_not_touch_the_file(clawban):
    before = clawban.todo.stat()
    assert clawban.ok("sync")["changed"] is False
    after = clawban.todo.stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_an_unshared_description_follows_the_body_until_the_person_changes_it(clawban):
    clawban.configure(share=[])
    on_board(clawban, "UPDATE tickets SET body = 'Second'")
    clawban.ok("sync")
    edit(clawban.todo, "> Second", "> My own words")
    on_board(clawban, "UPDATE tickets SET body = 'Third'")
    clawban.ok("sync")
    assert "  > My own words" in visible(clawban)
    assert (ticket(clawban)["body"], replies(clawban)) == ("Third", [])


def test_a_description_that_both_sides_changed_becomes_a_comment(clawban):
    edit(clawban.todo, "> Carts are lost on restart.", "> My own words")
    on_board(clawban, "UPDATE tickets SET body = 'Theirs'")
    clawban.ok("sync")
    assert "  > Theirs" in visible(clawban)
    assert (ticket(clawban)["body"], replies(clawban)) == ("Theirs", ["My own words"])


def test_a_missing_stage_tag_is_put_back_beside_the_persons_tags(clawban):
    edit(clawban.todo, "#blocked", "#shop")
    clawban.ok("sync")
    assert "- [ ] T-1 Keep carts #blocked #shop" in visible(clawban)


@pytest.mark.parametrize(
    ("statement", "note"),
    [("UPDATE tickets SET stage = NULL", "left the board"), ("DELETE FROM tickets", "deleted")],
)
def test_a_ticket_that_left_the_board_loses_its_tag_and_gets_a_note(clawban, statement, note):
    on_board(clawban, statement)
    clawban.ok("sync")
    assert "- [ ] T-1 Keep carts" in visible(clawban)
    assert re.search(f"<!-- bot: note: .*{note}", entry(clawban.todo, "T-1"))
    assert clawban.ok("sync")["changed"] is False


def test_a_lost_hidden_line_is_restored_and_its_answer_sent(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    clawban.todo.write_text("\n".join(visible(clawban)) + "\n")
    assert clawban.ok("next")["ticket"]["id"] == "T-1"
    clawban.ok("sync")
    assert replies(clawban) == ["Postgres"]
    assert "bot: clawban" in entry(clawban.todo, "T-1")


def test_the_persons_own_tasks_stay_private(clawban):
    clawban.ok("create", "--title", "Export")
    own = "\n## Mine\n\n- [ ] T-2 ask my manager about it\n  > Answer: a secret\n"
    append(clawban.todo, own)
    clawban.ok("sync")
    assert clawban.todo.read_text().endswith(own)
    assert ticket(clawban, "T-2")["comments"] == []


def test_open_tickets_come_back_after_the_file_is_deleted(clawban):
    before = visible(clawban)
    clawban.todo.unlink()
    clawban.ok("sync")
    assert ["# To do", "", *visible(clawban)] == before


def test_the_files_mode_and_a_link_to_it_are_kept(clawban):
    real = clawban.todo.rename(clawban.folder / "real.md")
    real.chmod(0o640)
    clawban.todo.symlink_to(real)
    clawban.ok("create", "--title", "Export")
    clawban.ok("sync")
    assert clawban.todo.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert "T-2 Export" in real.read_text()


def test_a_file_in_utf_16_is_refused_by_sync_and_a_warning_for_next(clawban):
    content = (clawban.todo.read_text() + "- [ ] Café\n").encode("utf-16")
    clawban.todo.write_bytes(content)
    assert clawban.fails("sync") == (7, "unreadable_file")
    result = clawban.run("next")
    assert (result.exit_code, "UTF-16" in result.stderr) == (0, True)
    assert clawban.todo.read_bytes() == content
