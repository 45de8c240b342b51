"""A board ticket: its stages, its questions, and what people do to it meanwhile."""

import pytest

from tests.support import todo
from tests.sync.steps import on_board
from tests.work.shop import CRASH, ONE_PASS, asks, plan, python

QUESTION = "Redis or Postgres?"


def meanwhile(shop, statement):
    """A step during which a person changes the board."""
    path = str(shop.folder / ".clawban" / "board.db")
    return {
        "run": [python(f"import sqlite3; sqlite3.connect({path!r}).executescript({statement!r})")]
    }


@pytest.mark.parametrize("args", [("next",), ("ticket", "1")])
def test_a_ticket_ends_in_review(shop, agent, board, args):
    shop.work(*args)

    [branch] = shop.branches()
    assert board.stage("T-1") == "in-review"
    assert branch in board.comments("T-1")[-1]
    assert agent.roles() == ONE_PASS


def test_an_empty_backlog_is_no_error(shop, agent, board):
    board.close("T-1")

    assert shop.work("next")["code"] == "no_work"
    assert agent.roles() == []


@pytest.mark.parametrize("role", ONE_PASS)
def test_a_question_is_answered_in_the_todo_file(shop, agent, board, role):
    agent.follows(**{role: [asks(QUESTION)]})
    assert QUESTION in shop.stops("next", code="needs_answer")
    assert board.stage("T-1") == "blocked"

    shop.ok("sync")
    assert QUESTION in todo.entry(shop.todo, "T-1")
    todo.answer(shop.todo, "T-1", "SQLite will do")
    shop.work("next")

    assert "SQLite will do" in agent.prompts("plan_creator")[-1]
    assert (board.stage("T-1"), len(shop.branches())) == ("in-review", 1)


def test_without_a_board_the_answer_comes_on_the_command_line(shop, agent):
    agent.follows(developer=[asks(QUESTION)])
    for _ in range(2):
        assert "--answer" in shop.stops("task", "Keep carts", code="needs_answer")
        assert agent.roles() == ["plan_creator", "developer"]

    for _ in range(2):
        shop.work("task", "Keep carts", "--answer", "SQLite will do")
        assert agent.roles() == ["plan_creator", "developer", *ONE_PASS]
    assert QUESTION in agent.prompts("developer")[-1]
    assert agent.prompts("developer")[-1].count("SQLite will do") == 1


def test_a_new_comment_replans_between_tasks(shop, agent, board):
    comment = "INSERT INTO comments (ticket, author, body) VALUES (1, 'me', 'Expire them too')"
    agent.follows(plan_creator=[plan("Store it", "Load it")], reviewer=[meanwhile(shop, comment)])
    shop.work("next")

    assert agent.roles() == ["plan_creator", "developer", "reviewer", *ONE_PASS]
    assert "Expire them too" in agent.prompts("plan_creator")[1]


def test_a_comment_during_validation_is_not_passed_over(shop, agent, board):
    comment = "INSERT INTO comments (ticket, author, body) VALUES (1, 'me', 'Expire them too')"
    agent.follows(gatekeeper=[meanwhile(shop, comment)])
    shop.work("next")

    assert "Expire them too" in agent.prompts("plan_creator")[-1]


def test_a_comment_in_review_goes_round_again_on_the_same_branch(shop, agent, board):
    shop.work("next")
    board.let_time_pass()
    board.comment("T-1", "Expire them too")
    shop.work("next")

    assert "Expire them too" in agent.prompts("plan_creator")[1]
    assert (board.stage("T-1"), len(shop.commits())) == ("in-review", 2)


@pytest.mark.parametrize(
    ("change", "stage"), [("stage = NULL, closed = 1", None), ("stage = 'backlog'", "backlog")]
)
def test_closing_or_moving_the_ticket_stops_the_work(shop, agent, board, change, stage):
    step = meanwhile(shop, f"UPDATE tickets SET {change}")
    agent.follows(plan_creator=[plan("Store it", "Load it")], reviewer=[step])
    shop.stops("next")

    assert agent.roles() == ["plan_creator", "developer", "reviewer"]
    assert (board.stage("T-1"), shop.changed_files()) == (stage, ["change-1.txt"])


def test_a_ticket_that_someone_else_started_is_not_taken(shop, agent, board):
    shop.ok("start", "T-1")

    shop.stops("next", code="already_in_progress")
    assert agent.roles() == []


@pytest.mark.parametrize(
    ("change", "stage"), [("stage = NULL, closed = 1", None), ("stage = 'backlog'", "backlog")]
)
@pytest.mark.parametrize("ending", [asks(QUESTION), CRASH], ids=["question", "cap"])
def test_a_ticket_taken_away_during_a_call_is_not_blocked(
    shop, agent, board, change, stage, ending
):
    shop.settings(tries=1)
    agent.follows(plan_creator=[meanwhile(shop, f"UPDATE tickets SET {change}") | ending])
    shop.stops("next")

    assert (board.stage("T-1"), board.comments("T-1")) == (stage, [])


def test_an_answer_counts_although_an_older_comment_was_deleted(shop, agent, board):
    board.comment("T-1", "Old")
    agent.follows(plan_creator=[asks(QUESTION)])
    shop.stops("next", code="needs_answer")
    on_board(shop, "DELETE FROM comments WHERE body = 'Old'")
    todo.answer(shop.todo, "T-1", "Postgres")
    shop.work("next")

    assert board.stage("T-1") == "in-review"


def test_a_repeated_command_does_not_answer_the_next_question(shop, agent):
    agent.follows(plan_creator=[asks("Use Postgres?"), asks("Drop the old table?")])
    shop.stops("task", "Keep carts", code="needs_answer")
    for _ in range(2):
        stop = shop.stops("task", "Keep carts", "--answer", "Yes", code="needs_answer")
        assert "Drop the old table?" in stop

    shop.work("task", "Keep carts", "--answer", "Yes, drop it")
    assert agent.roles().count("plan_creator") == 3


def test_a_tick_in_the_file_stops_the_work_with_no_watcher(shop, agent, board):
    tick = f"from pathlib import Path; p = Path({str(shop.todo)!r}); "
    tick += "p.write_text(p.read_text().replace('[ ]', '[x]'))"
    agent.follows(plan_creator=[{"run": [python(tick)]}])

    assert "T-1 was closed" in shop.stops("next")
    assert agent.roles() == ["plan_creator"]


def test_a_ticket_that_is_ticked_in_the_file_is_not_taken(shop, agent, board):
    shop.ok("sync")
    todo.tick(shop.todo, "T-1")

    assert shop.work("next")["code"] == "no_work"


def test_a_plan_that_waits_for_the_go_ahead_is_named(shop, board):
    shop.todo.write_text("".join(f"- [ ] Chore {number} #agent\n" for number in range(12)))

    assert "Not sent from the todo file" in shop.run("work", "ticket", "T-1", *shop.flags).stderr


def test_the_files_warnings_are_passed_on(shop, board):
    shop.ok("sync")
    shop.todo.with_name("TODO (conflicted copy).md").write_bytes(shop.todo.read_bytes())

    assert "conflict copy" in shop.run("work", "ticket", "T-1", *shop.flags).stderr


def test_a_question_past_the_limit_loses_only_its_middle(shop, agent, board):
    agent.follows(developer=[asks(f"First this. {'word ' * 60_000}{QUESTION}")])

    shop.stops("next", code="needs_answer")

    asked = board.comments("T-1")[-1]
    assert (board.stage("T-1"), "First this." in asked, QUESTION in asked) == (
        "blocked",
        True,
        True,
    )


def test_no_path_of_this_machine_is_published(shop, agent, board):
    agent.follows(plan_creator=[asks("Which?")])
    shop.stops("next", code="needs_answer")
    board.comment("T-1", "That one")
    agent.follows(
        developer=[{"result": {"summary": f"Wrote {shop.worktree()}/cart.py"}}],
        gatekeeper=[{"result": {"approved": False, "problems": [f"See {shop.worktree().parent}"]}}],
    )
    shop.settings(tries=1)
    shop.stops("next")

    assert "Wrote ./cart.py" in shop.git("log", "--format=%B", *shop.branches())
    question = board.comments("T-1")[-1]
    assert ("~/.local/state/" in question, shop.env["HOME"] in question) == (True, False)


def test_every_prompt_has_the_brief(shop, agent, board):
    (shop.folder / "config" / "rules.md").write_text("- Use tabs.\n")
    parent = shop.ok("create", "Checkout", "--body", "Guests can pay.")["ticket"]["id"]
    shop.ok("comment", parent, "--text", "No coupons yet.")
    shop.ok("edit", "T-1", "--parent", parent)

    shop.work("ticket", "1")

    assert agent.roles() == ONE_PASS
    for role in ONE_PASS:
        for prompt in agent.prompts(role):
            assert all(text in prompt for text in ("Use tabs.", "Guests can pay.", "No coupons"))
