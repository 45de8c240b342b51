"""Every loop ends, the work is kept, and a person's reply takes it up again."""

import json
import os

import pytest

from tests.support.processes import PATIENCE, wait_until
from tests.work.shop import CRASH, ONE_PASS, REJECT, asks, plan, python

STUCK = {"result": {"done": False, "summary": "No such API."}}
QUOTA = CRASH | {"exit": os.EX_TEMPFAIL, "stderr": "Out of quota."}
ONE_TASK_DONE = ["plan_creator", "developer", "reviewer"]

CAPS = {
    "rejections": (
        {},
        {"reviewer": [REJECT] * 3},
        ["plan_creator", *["developer", "reviewer"] * 3],
        "never rounded",
    ),
    "crashes": (
        {"tries": 2},
        {"gatekeeper": [CRASH] * 2},
        [*ONE_PASS, "gatekeeper"],
        "The gatekeeper's call ended with exit code 1.",
    ),
    "false claims": (
        {},
        {"plan_creator": [plan("Store it", "Load it")], "developer": [{}, *[{"write": {}}] * 3]},
        [*ONE_TASK_DONE, *["developer"] * 3],
        "no file changed",
    ),
    "validations": ({}, {"gatekeeper": [REJECT] * 3}, ONE_PASS * 3, "validation failed 3 times"),
    "replans": (
        {"replans": 2},
        {"developer": [STUCK] * 2},
        ["plan_creator", "developer"] * 2,
        "No such API",
    ),
    "calls for a ticket": (
        {"per_ticket": {"calls": 4}},
        {"reviewer": [REJECT]},
        [*ONE_TASK_DONE, "developer"],
        "this ticket has used its 4 calls",
    ),
}


@pytest.mark.parametrize(("settings", "script", "roles", "reason"), CAPS.values(), ids=CAPS)
def test_a_cap_blocks_the_ticket_until_a_reply(shop, agent, board, settings, script, roles, reason):
    shop.settings(**settings)
    agent.follows(**script)

    assert reason in shop.stops("next")
    assert board.stage("T-1") == "blocked"
    assert reason in board.comments("T-1")[-1]
    assert (shop.worktree() / "change-1.txt").exists()

    comments = board.comments("T-1")
    assert reason in shop.stops("ticket", "T-1")
    assert (agent.roles(), board.comments("T-1")) == (roles, comments)

    board.let_time_pass()
    board.comment("T-1", "Try once more")
    shop.work("next")
    assert board.stage("T-1") == "in-review"
    assert "change-1.txt" in shop.changed_files()


def test_running_out_of_minutes_ends_the_agent(shop, agent, board):
    shop.settings(per_ticket={"minutes": 0.002})
    agent.follows(plan_creator=[{"hang": True}])

    assert "this ticket has used its 0.002 minutes" in shop.stops("next")
    assert board.stage("T-1") == "blocked"


def test_a_silent_agent_is_ended(shop, agent):
    shop.settings(silence_seconds=0.1, tries=1)
    agent.follows(plan_creator=[{"hang": True}])

    assert "printed nothing" in shop.stops("task", "Keep carts")


def test_a_check_that_never_passes_stops_the_work(shop, agent):
    shop.settings(checks=[python("raise SystemExit('2 tests failed')")])

    assert "2 tests failed" in shop.stops("task", "Keep carts")
    assert agent.roles() == ONE_TASK_DONE * 3


def test_an_answer_to_a_question_does_not_renew_the_budget(shop, agent):
    shop.settings(per_ticket={"calls": 4})
    agent.follows(plan_creator=[asks("Redis or Postgres?")])
    shop.stops("task", "Keep carts", code="needs_answer")

    assert "4 calls" in shop.stops("task", "Keep carts", "--answer", "Postgres")
    assert len(agent.roles()) == 4


def test_a_quota_error_blocks_nothing_and_costs_no_try(shop, agent, board):
    shop.settings(tries=1, per_ticket={"calls": 4})
    agent.follows(developer=[QUOTA])

    assert shop.fails("work", "next", *shop.flags) == (6, "rate_limited")
    assert board.stage("T-1") == "in-progress"
    shop.work("next")
    assert board.stage("T-1") == "in-review"


def test_the_loop_moves_on_and_stops_after_three_failures_in_a_row(shop, agent, board):
    shop.settings(tries=1)
    tickets = ["T-1", *(board.add_ticket(f"Chore {number}") for number in range(6))]
    agent.follows(plan_creator=[CRASH, CRASH, {}, CRASH, CRASH, CRASH])

    assert "3 tickets in a row" in shop.stops("next", "--loop")
    stages = [*["blocked"] * 2, "in-review", *["blocked"] * 3, "backlog"]
    assert list(map(board.stage, tickets)) == stages


def test_the_loop_ends_with_the_runs_budget(shop, board):
    shop.settings(per_run={"calls": 4})
    board.add_ticket("Round totals")

    assert "4 calls" in shop.stops("next", "--loop")
    assert (board.stage("T-1"), board.stage("T-2")) == ("in-review", "backlog")


def test_the_loop_outlasts_a_quota_a_question_and_an_empty_backlog(shop, agent, board):
    shop.settings(pause_seconds=0.01)
    shop.configure(poll=1)
    board.add_ticket("Round totals")
    agent.follows(plan_creator=[QUOTA, asks("Redis or Postgres?")])

    with shop.spawn("work", "next", "--loop", "--json", *shop.flags) as loop:
        try:
            assert any("Waiting" in line for line in loop.stderr)
            assert (board.stage("T-1"), board.stage("T-2")) == ("blocked", "in-review")
            board.comment("T-1", "Postgres")
            wait_until(lambda: board.stage("T-1") == "in-review", loop)
            loop.terminate()
            stdout, _ = loop.communicate(timeout=PATIENCE)
        finally:
            loop.kill()

    assert (loop.returncode, json.loads(stdout)["status"]) == (0, "ok")
