"""A run can be killed anywhere, and only one holds a ticket."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.work.shop import ONE_PASS, REJECT, asks


def kill_at(shop, point, count):
    shop.admit_agent(shop.flags)
    env = shop.environment() | {"PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, "-m", "tests.work.doomed", point, str(count)]
    command += shop.on_its_path(("work", "next"))
    done = subprocess.run([*command, *shop.flags], cwd=shop.folder, env=env, capture_output=True)
    assert done.returncode == -signal.SIGKILL, done


@contextmanager
def hanging(shop, role):
    """A run whose agent is busy, and which is killed afterwards."""
    shop.agent.follows(**{role: [{"hang": True}]})
    with shop.spawn("work", "next", *shop.flags) as run:
        try:
            wait_until(shop.agent.is_hanging, run)
            yield
        finally:
            run.kill()


def status(shop, *key):
    [work] = shop.ok("work", "status", *key)["work"]
    return work


def assert_done_once(shop, board):
    comments = board.comments("T-1")
    assert board.stage("T-1") == "in-review"
    assert (len(shop.branches()), len(shop.commits())) == (1, 1)
    assert sum("Plan:" in comment for comment in comments) <= 1
    assert sum("on the branch" in comment for comment in comments) == 1
    assert status(shop)["phase"] == "done"


@pytest.mark.parametrize(
    ("point", "count"),
    [
        ("before ledger.json", 1),
        ("after move", 1),
        ("before ticket.json", 1),
        ("before plan.json", 1),
        ("before add_comment", 1),
        ("after add_comment", 1),
        ("before task.json", 2),
        ("before plan.json", 2),
        ("before deleting task.json", 2),
        ("before deleting validator-review-feedback.json", 1),
        ("before add_comment", 2),
        ("after add_comment", 2),
        ("after move", 2),
    ],
)
def test_a_rerun_after_a_kill_repeats_nothing(shop, agent, board, point, count):
    kill_at(shop, point, count)
    shop.work("next")

    assert_done_once(shop, board)
    assert len(agent.roles()) <= len(ONE_PASS) + 1


@pytest.mark.parametrize("role", ONE_PASS)
def test_a_rerun_after_a_kill_in_a_call_repeats_only_that_call(shop, agent, board, role):
    with hanging(shop, role):
        pass
    assert status(shop)["phase"] == "interrupted"
    shop.work("next")

    assert_done_once(shop, board)
    assert sorted(agent.roles()) == sorted([*ONE_PASS, role])
    assert status(shop)["spent"]["calls"] == len(agent.roles())


@pytest.mark.parametrize(
    ("point", "count"), [("before add_comment", 1), ("after add_comment", 1), ("after move", 2)]
)
def test_a_question_is_posted_once_despite_a_kill(shop, agent, board, point, count):
    agent.follows(plan_creator=[asks("Redis or Postgres?")])
    kill_at(shop, point, count)
    shop.run("work", "next", *shop.flags)

    [comment] = board.comments("T-1")
    assert "Redis or Postgres?" in comment
    assert (board.stage("T-1"), status(shop)["phase"]) == ("blocked", "waiting")


def test_a_kill_does_not_reset_the_tries(shop, agent, board):
    agent.follows(reviewer=[REJECT] * 3)
    kill_at(shop, "before action.json", 6)

    assert "failed 3 times" in shop.stops("next")
    assert agent.roles().count("reviewer") == 3


def test_two_runs_cannot_share_a_ticket(shop, agent, board):
    with hanging(shop, "developer"):
        for args in (("next",), ("ticket", "T-1")):
            assert "Another run" in shop.stops(*args, code="already_in_progress")
        assert status(shop)["phase"] == "working"
        assert shop.ok("work", "clean")["removed"] == []

    assert agent.roles() == ["plan_creator", "developer"]


def test_status_tells_where_the_work_stands(shop, agent, board):
    assert shop.ok("work", "status")["work"] == []
    assert shop.fails("work", "status", "T-1") == (4, "not_found")
    agent.follows(gatekeeper=[asks("Redis or Postgres?")])
    progress = shop.run("work", "next", *shop.flags).stderr

    work = status(shop, "t-1")
    assert "developer, task 1 of 1" in progress
    assert (work["phase"], work["question"]) == ("waiting", "Redis or Postgres?")
    assert (work["tasks_done"], work["tasks"], [work["branch"]]) == (1, 1, shop.branches())
    assert "Stored it." in Path(work["transcripts"], "002-developer.log").read_text()
    assert "T-1 [waiting] Keep carts" in shop.run("work", "status").stdout
