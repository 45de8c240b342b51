"""Jobs share a run's budget, and its end is no fault of their tickets'."""

import threading
from collections import Counter

import pytest

from clawban.work.agents.base import Reply
from clawban.work.agents.custom import CustomAgent
from tests.support.processes import PATIENCE
from tests.work.shop import ONE_PASS

NIGHT = ("next", "--until-empty")


class Bill:
    """Has the scripted agent cost money, and stop at its allowance as Claude Code does.

    What a stopped call has done is not paid for again.
    """

    def __init__(self):
        self.prices = {}
        self.calls = []
        self.paid = Counter()
        self.planners = None
        """A barrier at which the planners meet."""

    def charge(self, call, work):
        self.calls.append(call)
        if self.planners and call.role == "plan_creator":
            self.planners.wait(PATIENCE)
        price = self.prices.get(call.role, 0) - self.paid[call.folder, call.role]
        paid = min(price, call.dollars_left)
        self.paid[call.folder, call.role] += paid
        reply = work() if paid == price else Reply(problem="error_max_budget_usd")
        return reply._replace(dollars=paid)

    def allowances(self, role):
        return [call.dollars_left for call in self.calls if call.role == role]


@pytest.fixture
def bill(monkeypatch):
    bill, run = Bill(), CustomAgent.run
    monkeypatch.setattr(
        CustomAgent, "run", lambda agent, call: bill.charge(call, lambda: run(agent, call))
    )
    return bill


def tickets(board, count):
    return ["T-1", *(board.add_ticket(f"Chore {number}") for number in range(1, count))]


@pytest.mark.parametrize("jobs", [3, 8])
def test_jobs_do_not_pass_the_default_budget_together(shop, board, bill, jobs):
    shop.settings(tries=1)
    keys = tickets(board, 8)
    bill.prices = {"developer": 21}

    assert "this run has used its 100 dollars" in shop.stops(*NIGHT, "--jobs", jobs)
    assert bill.paid.total() == pytest.approx(100)
    assert shop.ok("work", "report")["report"]["spent"]["dollars"] == pytest.approx(100)
    assert {"in-progress"} <= set(map(board.stage, keys)) <= {"in-progress", "in-review", "backlog"}


def test_eight_jobs_work_side_by_side_within_the_default_budget(shop, board, bill):
    keys = tickets(board, 8)
    bill.planners = threading.Barrier(8)
    shop.work(*NIGHT, "--jobs", 8)

    planning = [call for call in bill.calls if call.role == "plan_creator"]
    assert set(map(board.stage, keys)) == {"in-review"}
    assert [call.dollars_left for call in planning] == [12.5] * 8
    assert 719 * 60 < sum(call.timeout_seconds for call in planning) <= 720 * 60 + 0.001


def test_a_call_waits_for_a_useful_allowance(shop, board, bill):
    shop.settings(per_run={"dollars": 10})
    keys = tickets(board, 7)
    shop.work(*NIGHT, "--jobs", 7)

    assert set(map(board.stage, keys)) == {"in-review"}
    assert {call.dollars_left for call in bill.calls} == {2}


def test_a_call_that_outgrows_its_share_gets_the_rest_and_loses_no_try(shop, agent, board, bill):
    shop.settings(tries=1, per_ticket={"dollars": 50})
    bill.prices = {"developer": 20}
    shop.work(*NIGHT, "--jobs", 8)

    assert (board.stage("T-1"), bill.allowances("developer")) == ("in-review", [12.5, 37.5])
    assert "stopped at the end of its allowance" in agent.prompts("developer")[0]


@pytest.mark.parametrize("command", [("next",), NIGHT], ids=["once", "loop"])
@pytest.mark.parametrize("limit", [{"calls": 2}, {"dollars": 3}], ids=["calls", "dollars"])
def test_the_same_command_goes_on_after_the_runs_budget(shop, agent, board, bill, command, limit):
    shop.settings(tries=1, per_run=limit)
    bill.prices = {"developer": 2, "reviewer": 2}

    assert "Run the same command again" in shop.stops(*command)
    [work] = shop.ok("work", "status")["work"]
    assert (board.stage("T-1"), work["question"]) == ("in-progress", None)
    assert "budget is spent" in board.comments("T-1")[-1]
    assert shop.ok("work", "report")["report"]["counts"]["unfinished"] == 1

    shop.run("work", *command, *shop.flags)
    assert (board.stage("T-1"), agent.roles()) == ("in-review", ONE_PASS)


def test_a_task_needs_no_answer_after_the_runs_minutes(shop, agent):
    shop.settings(tries=1, per_run={"minutes": 0.002})
    agent.follows(plan_creator=[{"hang": True}])
    assert "this run has used its 0.002 minutes" in shop.stops("task", "Keep carts")

    shop.settings(tries=1)
    agent.follows()
    assert shop.work("task", "Keep carts")["work"][0]["phase"] == "done"


@pytest.fixture
def counted(monkeypatch):
    """Has each call of the scripted agent report this reply's tokens and dollars."""

    def report(**use):
        run = CustomAgent.run
        monkeypatch.setattr(CustomAgent, "run", lambda *call: run(*call)._replace(**use))

    return report


def test_a_custom_agent_s_tokens_show_wherever_spending_does(shop, agent, board):
    approval = {"result": {"approved": True, "problems": [], "tokens": 12_000}}
    agent.follows(reviewer=[approval])
    progress = shop.run("work", "next", *shop.flags).stderr

    shown = [shop.run("work", *verb).stdout for verb in (["status"], ["logs", "T-1"], ["report"])]
    assert all("12,000 tokens" in text for text in (progress, *shown))
    assert agent.roles() == ONE_PASS


def test_by_default_tokens_limit_an_agent_that_reports_no_dollars(shop, board, counted):
    counted(tokens=3_000_000)
    assert "this ticket has used its 5,000,000 tokens" in shop.stops("next")


def test_by_default_tokens_do_not_limit_an_agent_that_reports_dollars(shop, board, counted):
    counted(tokens=30_000_000, dollars=1)
    assert shop.work("next")["work"][0]["phase"] == "done"


def test_a_budget_that_names_tokens_holds_for_any_agent(shop, board, counted):
    shop.settings(per_run={"tokens": 1_000})
    counted(tokens=600, dollars=1)
    assert "this run has used its 1,000 tokens" in shop.stops("next")


def test_jobs_do_not_pass_a_budget_of_tokens_together(shop, board, monkeypatch):
    def use_all(agent, call):
        tokens = 0
        while not call.is_out_of_tokens():
            call.on_tokens(tokens := tokens + 100)
        return Reply(problem="Ended.")

    monkeypatch.setattr(CustomAgent, "run", use_all)
    shop.settings(tries=1, per_run={"tokens": 3_000})
    tickets(board, 3)

    assert "this run has used its 3,000 tokens" in shop.stops(*NIGHT, "--jobs", 3)
    assert 3_000 <= shop.ok("work", "report")["report"]["spent"]["tokens"] <= 3_300
