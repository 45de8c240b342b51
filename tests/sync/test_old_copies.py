"""Stale saves, autosaves, late answers, lost state and other boards."""

import shutil

import pytest

from tests.contract.steps import forget_local_state
from tests.support.cli import Clawban
from tests.support.todo import answer, entry, retype, tick
from tests.sync.steps import append, edit, on_board, replies, ticket


def titles(clawban):
    return [title for (title,) in on_board(clawban, "SELECT title FROM tickets ORDER BY id")]


@pytest.fixture(params=["state kept", "state lost"])
def restore(request, clawban):
    """Write an old copy back."""

    def restore(content):
        if request.param == "state lost":
            forget_local_state(clawban)
        clawban.todo.write_bytes(content)

    return restore


def test_an_old_copy_repeats_nothing_but_its_new_answer_is_sent(clawban, restore):
    clawban.ok("create", "--title", "Export")
    clawban.ok("ask", "T-2", "--text", "Which separator?")
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "Postgres")
    old = clawban.todo.read_bytes()
    clawban.ok("sync")
    clawban.ok("start", "T-1")
    clawban.ok("sync")

    restore(old)
    answer(clawban.todo, "T-2", "Commas")
    clawban.ok("sync")

    assert (replies(clawban), replies(clawban, "T-2")) == (["Postgres"], ["Commas"])
    assert ticket(clawban)["stage"] == "stage:in-progress"
    assert "#inprogress" in entry(clawban.todo, "T-1")


def test_the_rest_of_an_autosaved_answer_follows(clawban, restore, request):
    answer(clawban.todo, "T-1", "Use")
    in_the_editor = clawban.todo.read_bytes()
    clawban.ok("sync")

    for _ in range(2):
        restore(in_the_editor.replace(b"Answer: Use", b"Answer: Use Postgres"))
        clawban.ok("sync")

    first, follow_up = replies(clawban)
    # Only the local state knows which start of it has gone out.
    rest = "Postgres" if "state kept" in request.node.name else "Use Postgres"
    assert (first, follow_up.splitlines()[-1]) == ("Use", rest)


def test_the_same_yes_answers_two_questions(clawban):
    for _ in range(2):
        clawban.ok("ask", "T-1", "--text", "Go on?")
        clawban.ok("sync")
        answer(clawban.todo, "T-1", "yes")
        clawban.ok("sync")
        assert ticket(clawban)["stage"] == "stage:backlog"
    assert replies(clawban) == ["yes", "yes"]


def test_an_answer_to_a_replaced_question_names_it(clawban):
    clawban.ok("ask", "T-1", "--text", "Which port?")
    answer(clawban.todo, "T-1", "The second")
    clawban.ok("sync")

    assert replies(clawban) == ["In answer to:\n\n> Redis or Postgres?\n\nThe second"]
    assert ticket(clawban)["stage"] == "stage:blocked"
    assert entry(clawban.todo, "T-1").endswith("<!-- bot: question: Which port? --> Answer:\n")


def test_an_answer_on_a_closed_ticket_names_its_question(clawban):
    on_board(clawban, "UPDATE tickets SET stage = NULL, closed = 1")
    answer(clawban.todo, "T-1", "The second")
    clawban.ok("sync")

    assert replies(clawban) == ["In answer to:\n\n> Redis or Postgres?\n\nThe second"]
    assert ticket(clawban)["closed"] is True
    assert entry(clawban.todo, "T-1").startswith("- [x]")


def test_an_answer_with_a_tick_is_posted_and_the_ticket_stays_closed(clawban):
    answer(clawban.todo, "T-1", "Never mind")
    tick(clawban.todo, "T-1")
    clawban.ok("sync")

    [reply] = replies(clawban)
    assert reply.endswith("Never mind")
    assert ticket(clawban)["closed"] is True


def test_a_second_machine_adds_no_ticket_line_or_comment(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    append(clawban.todo, "- [ ] Plan the sale #agent\n")
    before = clawban.todo.read_bytes()
    clawban.ok("suggest", "T-1", "--text", "Try SQLite.")
    clawban.ok("sync")
    after = clawban.todo.read_bytes()

    forget_local_state(clawban)
    assert clawban.ok("sync")["changed"] is False
    assert clawban.todo.read_bytes() == after

    forget_local_state(clawban)
    clawban.todo.write_bytes(before)
    clawban.ok("sync")
    assert (titles(clawban), replies(clawban)) == (["Keep carts", "Plan the sale"], ["Postgres"])
    assert clawban.todo.read_bytes().count(b"\n") == after.count(b"\n")


@pytest.mark.parametrize("more", ["", "  > And the mail.\n"])
def test_an_old_agent_task_makes_no_second_ticket(clawban, restore, more):
    append(clawban.todo, "- [ ] Plan the sale #agent\n  > Coupons.\n")
    old = clawban.todo.read_bytes()
    clawban.ok("sync")
    clawban.ok("start", "T-2")

    restore(old + more.encode())
    clawban.ok("sync")

    assert titles(clawban) == ["Keep carts", "Plan the sale"]
    assert "#inprogress" in entry(clawban.todo, "T-2")
    assert more in entry(clawban.todo, "T-2")


def test_tickets_of_a_board_that_is_gone_never_attach_to_a_new_one(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    tick(clawban.todo, "T-1")
    foreign = entry(clawban.todo, "T-1")
    shutil.rmtree(clawban.folder / ".clawban")
    away = clawban.todo.rename(clawban.folder / "away.md")  # Or the new board would skip T-1.
    clawban.ok("setup", "--adapter", "local", "--force")
    away.replace(clawban.todo)
    clawban.ok("create", "--title", "Keep carts")

    assert "another board" in " ".join(clawban.ok("sync")["warnings"])
    assert foreign in clawban.todo.read_text()
    assert "- [ ] T-1 Keep carts #backlog" in clawban.todo.read_text()
    assert (ticket(clawban)["stage"], replies(clawban)) == ("stage:backlog", [])


def test_two_boards_share_a_file(clawban, tmp_path_factory):
    other = Clawban(tmp_path_factory.mktemp("other"))
    other.ok("setup", "--adapter", "local")  # So that it has a T-1 too.
    other.ok("setup", "--adapter", "local", "--force", "--file", clawban.todo)
    other.ok("create", "--title", "Export")
    answer(clawban.todo, "T-1", "Postgres")
    foreign = entry(clawban.todo, "T-1")

    assert other.ok("sync")["warnings"]
    assert foreign in clawban.todo.read_text()
    clawban.ok("sync")
    assert (replies(clawban), replies(other)) == (["Postgres"], [])


def test_a_task_copied_with_its_hidden_line_is_not_guessed_at(clawban):
    original = entry(clawban.todo, "T-1")
    first = clawban.todo.read_text().splitlines().index(original.splitlines()[0]) + 1
    retype(clawban.todo, "T-1", original, original + original.replace("[ ]", "[x]"))
    edit(clawban.todo, "[x] T-1 Keep carts", "[x] T-1 Something else")
    before = clawban.todo.read_bytes()

    [warning] = clawban.ok("sync")["warnings"]

    assert f"{first} and {first + len(original.splitlines())}" in warning
    assert (ticket(clawban)["title"], ticket(clawban)["stage"]) == ("Keep carts", "stage:blocked")
    assert clawban.todo.read_bytes() == before


def test_an_agent_task_beside_its_finished_ticket_makes_one_new_ticket(clawban, restore):
    append(clawban.todo, "- [ ] Water the plants #agent\n")
    clawban.ok("sync")
    edit(clawban.todo, "- [ ] T-2", "- [x] T-2")
    clawban.ok("sync")
    append(clawban.todo, "- [ ] Water the plants #agent\n")
    typed = clawban.todo.read_bytes()

    for _ in range(2):
        restore(typed)
        assert clawban.ok("sync")["held"] == []

    assert titles(clawban) == ["Keep carts", "Water the plants", "Water the plants"]
    assert [ticket(clawban, name)["closed"] for name in ("T-2", "T-3")] == [True, False]
