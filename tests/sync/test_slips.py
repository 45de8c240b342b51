"""Typing in the wrong place changes nothing on the board, and the person is told."""

import pytest

from tests.contract.steps import rendered
from tests.support.format1 import downgrade
from tests.support.todo import add_lines, answer, entry, retype
from tests.sync.steps import edit, on_board, replies, ticket

TITLE = "- [ ] T-1 Keep carts #blocked\n"


def held_once(clawban):
    """The reason of the one held step, which stays the same from pass to pass."""
    (held,) = clawban.ok("sync")["held"]
    again = clawban.ok("sync")
    assert (again["held"], again["changed"]) == ([held], False)
    assert clawban.todo.read_text().count("bot: note: Held") == 1
    assert on_board(clawban, "SELECT title, stage FROM tickets") == [("Keep carts", "blocked")]
    return held["reason"]


def is_mended(clawban):
    report = clawban.ok("sync")
    return not (report["held"] or report["warnings"] or "Held" in clawban.todo.read_text())


@pytest.mark.parametrize("task", ["- [ ] Buy milk\n", "- [x] Buy milk\n", "- [ ] Milk #backlog\n"])
def test_a_task_above_the_hidden_line_does_not_take_over_the_ticket(clawban, task):
    edit(clawban.todo, TITLE, TITLE + task)

    assert "has taken the place of T-1" in held_once(clawban)
    assert TITLE + task in clawban.todo.read_text()

    edit(clawban.todo, TITLE + task, task + TITLE)
    assert is_mended(clawban)
    assert ticket(clawban)["title"] == "Keep carts"


@pytest.mark.parametrize("task", ["- [ ] Buy milk\n", "- [x] Buy milk\n"])
def test_nor_does_the_task_above_a_deleted_title(clawban, task):
    edit(clawban.todo, TITLE, task)

    assert "has taken the place of T-1" in held_once(clawban)


@pytest.mark.parametrize("line", ["T-1 Keep baskets", "Keep baskets #blocked"])
def test_a_new_title_needs_only_the_id_or_the_stage_tag(clawban, line):
    edit(clawban.todo, TITLE, f"- [ ] {line}\n")

    assert is_mended(clawban)
    assert ticket(clawban)["title"] == "Keep baskets"


def test_the_answer_under_such_a_task_still_goes_out(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    edit(clawban.todo, TITLE, TITLE + "- [ ] Buy milk\n")
    clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]


@pytest.mark.parametrize("note", ["  ask Sam first\n", "ask Sam first #later\n"])
def test_a_note_right_under_the_title_is_no_new_title(clawban, note):
    edit(clawban.todo, TITLE, TITLE + note)

    assert "runs on" in held_once(clawban)
    assert TITLE + note in clawban.todo.read_text()


def test_a_wrapped_title_is_a_new_title(clawban):
    retype(clawban.todo, "T-1", "carts #blocked", "carts\n  and baskets #blocked")

    assert is_mended(clawban)
    assert ticket(clawban)["title"] == "Keep carts and baskets"


def test_an_answer_in_the_title_is_no_new_title(clawban):
    retype(clawban.todo, "T-1", "#blocked", "#blocked Answer: Postgres")

    assert "in the title" in held_once(clawban)
    assert "#blocked Answer: Postgres" in entry(clawban.todo, "T-1")


@pytest.mark.parametrize("text", ["Use both:", "Postgres"])
def test_a_list_outside_the_quote_belongs_to_the_answer(clawban, text):
    answer(clawban.todo, "T-1", f"{text}\n  - Redis\n  - Postgres")

    assert is_mended(clawban)
    [reply] = replies(clawban)
    assert rendered(reply) == rendered(f"{text}\n- Redis\n- Postgres")


def test_in_format_1_an_answer_whose_list_is_outside_the_quote_waits_for_it(clawban):
    downgrade(clawban, "T-1")
    answer(clawban.todo, "T-1", "Use both:\n  - Redis\n  - Postgres")

    assert "colon" in held_once(clawban)
    clawban.ok("next")
    assert replies(clawban) == []

    edit(clawban.todo, "  - Redis\n  - Postgres", "  > - Redis\n  > - Postgres")
    assert is_mended(clawban)
    assert replies(clawban) == ["Use both:\n- Redis\n- Postgres"]


@pytest.mark.parametrize("text", ["Postgres", "Postgres :+1:"])
def test_in_format_1_a_note_outside_the_quote_holds_up_no_whole_answer(clawban, text):
    downgrade(clawban, "T-1")
    answer(clawban.todo, "T-1", f"{text}\n  - my own note")

    assert is_mended(clawban)
    assert replies(clawban) == [text]
    assert "  - my own note" in entry(clawban.todo, "T-1")


unlabelled = pytest.mark.parametrize(
    "typed", [" Postgres", "\n  - Answer: Postgres", "\n  > - Answer: Postgres"]
)


@unlabelled
def test_a_reply_needs_no_label(clawban, typed):
    retype(clawban.todo, "T-1", "--> Answer:", f"-->{typed}")

    assert is_mended(clawban)
    [reply] = replies(clawban)
    assert reply.endswith("Postgres")


@unlabelled
def test_in_format_1_a_reply_without_its_label_gets_a_note(clawban, typed):
    downgrade(clawban, "T-1")
    retype(clawban.todo, "T-1", "Postgres? -->", f"Postgres? -->{typed}")

    assert "Answer:" in held_once(clawban)

    retype(clawban.todo, "T-1", f"Postgres? -->{typed}", "Postgres? --> Answer: Postgres")
    assert is_mended(clawban)
    assert replies(clawban) == ["Postgres"]


def test_words_under_a_question_are_its_answer(clawban):
    add_lines(clawban.todo, "T-1", "  > Ask Sam about this.\n")

    assert is_mended(clawban)
    assert replies(clawban) == ["Ask Sam about this."]


def test_in_format_1_more_description_under_a_question_stays_private(clawban):
    downgrade(clawban, "T-1")
    add_lines(clawban.todo, "T-1", "  > Ask Sam about this.\n")

    assert clawban.ok("sync")["held"] == []
    assert clawban.ok("sync")["changed"] is False
    assert "  > Ask Sam about this.\n" in entry(clawban.todo, "T-1")
    assert "Sam" not in clawban.run("show", "T-1").stdout


def test_an_answer_that_is_cut_off_from_its_ticket_is_named(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    edit(clawban.todo, TITLE, TITLE + "- a plain bullet\n")
    clawban.ok("sync")
    lines = clawban.todo.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith("Answer: Postgres"))

    printed = clawban.run("sync")

    assert f"Line {number}: an answer under no ticket" in printed.stderr
    assert "up to date" not in printed.stdout


def test_in_format_1_an_answer_typed_before_a_long_questions_invisible_end_is_clean(clawban):
    question = "Which store? " * 9 + "Say."
    clawban.ok("ask", "T-1", "--text", question)
    clawban.ok("sync")
    downgrade(clawban, "T-1")
    answered = f"{question[:77]}… --> {question} Answer: Postgres\u2060\u2060"
    retype(clawban.todo, "T-1", "Which store? -->", answered)
    clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]


def test_words_typed_into_a_question_are_sent(clawban):
    retype(clawban.todo, "T-1", "Postgres? -->", "Postgres? I like neither -->")

    assert is_mended(clawban)
    assert replies(clawban) == ["I like neither"]


def test_in_format_1_words_typed_into_a_question_are_kept_when_questions_are_cleared(clawban):
    downgrade(clawban, "T-1")
    clawban.configure(answered="clear")
    retype(clawban.todo, "T-1", "Postgres? -->", "Postgres? I like neither -->")
    clawban.ok("comment", "T-1", "--text", "Postgres")
    clawban.ok("sync")

    assert "I like neither" in clawban.todo.read_text()
    assert "I like neither" not in clawban.run("show", "T-1").stdout


@pytest.mark.parametrize("tag", ["#in-progress", "#in_progress"])
def test_a_stage_tag_may_be_spelt_as_the_commands_print_it(clawban, tag):
    retype(clawban.todo, "T-1", "#blocked", tag)
    clawban.ok("sync")

    assert ticket(clawban)["stage"] == "stage:in-progress"
    assert entry(clawban.todo, "T-1").startswith("- [ ] T-1 Keep carts #inprogress\n")


def test_such_a_tag_beside_the_stage_tag_is_the_persons_own(clawban):
    retype(clawban.todo, "T-1", "#blocked", "#blocked #in-progress")

    assert clawban.ok("sync")["changed"] is False


def test_a_quote_whose_task_has_lost_its_box_is_named(clawban):
    edit(clawban.todo, "--> Answer:", "-->\n  > Postgres")
    edit(clawban.todo, "- [ ] T-1", "- T-1")
    clawban.ok("sync")

    assert "this hidden line is under no task" in clawban.run("sync").stderr
    assert "  > Postgres\n" in clawban.todo.read_text()


@pytest.mark.parametrize("bullet", ["\t1) ", "\t- ", "    - ", "  1. "])
def test_an_unindented_line_of_an_answer_does_not_double_the_next_subtask(clawban, bullet):
    plan = f"- Checkout #agent\n{bullet}Orders #agent\n{bullet}Endpoint #agent\n\n"
    clawban.todo.write_text(plan + clawban.todo.read_text())
    clawban.ok("sync")
    clawban.ok("ask", "T-3", "--text", "Which table?")
    clawban.ok("sync")
    edit(clawban.todo, "table? --> Answer:", "table? --> Answer: orders,\nof course")
    clawban.ok("sync")

    assert replies(clawban, "T-3") == ["orders,\nof course"]
    assert clawban.todo.read_text().count("T-4 Endpoint") == 1
    assert is_mended(clawban)
