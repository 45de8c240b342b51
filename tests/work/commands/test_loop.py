"""`work next --until-empty` and `--jobs`: claims, other agents, and every way that a job ends."""

import json
import re
import signal
import socket
from contextlib import contextmanager

import pytest

from clawban.work.pipeline import steps
from tests.support.phone import ringing
from tests.support.processes import PATIENCE, wait_until
from tests.work.shop import CRASH, ONE_PASS, asks, python

NIGHT = ("next", "--until-empty")
THREE = ["T-1", "T-2", "T-3"]


@pytest.fixture
def three(board):
    for title in ("Round totals", "Send receipts"):
        board.add_ticket(title)


@contextmanager
def at_gates(shop, tickets, *flags):
    """A run in which the developers of all these tickets are at work at once."""
    shop.agent.follows(tickets={key: {"developer": [{"gate": key}]} for key in tickets})
    with shop.spawn("work", *flags, "--json", *shop.flags) as run:
        try:
            wait_until(lambda: all(gate(shop, key, "reached").exists() for key in tickets), run)
            yield run
        finally:
            run.kill()


def gate(shop, key, state):
    return shop.agent.folder / f"{key}.{state}"


def let_finish(shop, run, tickets):
    for key in tickets:
        gate(shop, key, "open").touch()
    stdout, stderr = run.communicate(timeout=PATIENCE)
    assert "Traceback" not in stderr
    return json.loads(stdout)


def holder(shop, ticket):
    claim = shop.ok("show", ticket)["ticket"]["claim"]
    return claim and claim["agent"]


def said(board, ticket, words):
    return sum(words in comment for comment in board.comments(ticket))


def test_jobs_run_at_once_each_under_its_own_claim(shop, agent, board, three):
    board.add_ticket("Expire carts")
    with at_gates(shop, THREE, *NIGHT, "--jobs", 3) as run:
        first, *others = (holder(shop, ticket) for ticket in THREE)
        assert board.stage("T-4") == "backlog"
        found = let_finish(shop, run, THREE)

    assert re.fullmatch("work-[0-9a-f]{8}", first)
    assert socket.gethostname() not in first
    assert others == [f"{first}.job2", f"{first}.job3"]
    assert (run.returncode, [work["phase"] for work in found["work"]]) == (0, ["done"] * 4)
    assert sorted(agent.roles()) == sorted(ONE_PASS * 4)


def test_other_agents_tickets_are_neither_taken_nor_waited_for(shop, agent, board, three):
    shop.ok("start", "T-1")
    shop.ok("start", "T-2", "--as", "rival")
    shop.work(*NIGHT, "--jobs", 2)

    assert list(map(board.stage, THREE)) == ["in-progress", "in-progress", "in-review"]
    assert "rival" in shop.stops("ticket", "T-2", code="claimed")
    assert agent.roles() == ONE_PASS


def test_a_second_run_on_the_machine_leaves_the_first_its_ticket(shop, agent, board, three):
    with at_gates(shop, ["T-1"], *NIGHT) as run:
        assert [work["key"] for work in shop.work("next")["work"]] == ["T-2"]
        assert [work["key"] for work in shop.work(*NIGHT)["work"]] == ["T-3"]
        assert [work["key"] for work in let_finish(shop, run, ["T-1"])["work"]] == ["T-1"]


def test_after_a_kill_fewer_jobs_resume_all_and_say_so(shop, agent, board, three):
    with at_gates(shop, THREE, *NIGHT, "--jobs", 3):
        pass
    shop.work("next")
    shop.work(*NIGHT)

    assert list(map(board.stage, THREE)) == ["in-review"] * 3
    assert [said(board, ticket, "cut off") for ticket in THREE] == [1] * 3
    assert agent.roles().count("plan_creator") == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_every_job_and_blocks_nothing(shop, board, three, number):
    with at_gates(shop, THREE[:2], *NIGHT, "--jobs", 2) as run:
        run.send_signal(number)
        found = let_finish(shop, run, [])

    assert (run.returncode, found["status"]) == (0, "ok")
    assert list(map(board.stage, THREE)) == ["in-progress", "in-progress", "backlog"]
    shop.work(*NIGHT)
    assert (said(board, "T-2", "was stopped"), said(board, "T-2", "cut off")) == (1, 0)


@pytest.mark.parametrize("args", [NIGHT, ("next",)])
def test_a_named_worker_resumes_its_claim_with_no_ledger(shop, board, args):
    shop.ok("start", "T-1", "--as", "night-a")
    shop.env["CLAWBAN_AGENT"] = "night-a"
    shop.work(*args)

    assert shop.ok("show", "T-1")["ticket"]["comments"][0]["agent"] == "night-a"
    assert board.stage("T-1") == "in-review"


def test_a_claim_is_renewed_during_a_long_call(shop, board):
    shop.configure(claim_minutes=0.02)
    with at_gates(shop, ["T-1"], "next", "--as", "night-a") as run:
        wait_until(lambda: said(board, "T-1", "still working"), run)


def test_a_ticket_that_went_to_another_agent_is_left_to_it(shop, agent, board):
    with at_gates(shop, ["T-1"], *NIGHT) as run:
        shop.ok("release", "T-1")
        shop.ok("start", "T-1", "--as", "rival")
        [work] = let_finish(shop, run, ["T-1"])["work"]

    assert (work["phase"], holder(shop, "T-1")) == ("stopped", "rival")
    assert agent.roles() == ONE_PASS[:2]


def test_a_ticket_that_automation_moved_back_is_not_worked_on_again(shop, board):
    shop.work(*NIGHT)
    board.move("T-1", "in-progress")
    board.add_ticket("Round totals")

    assert [work["key"] for work in shop.work(*NIGHT)["work"]] == ["T-2"]
    assert board.stage("T-1") == "in-progress"


def test_jobs_share_one_budget(shop, agent, three):
    shop.settings(per_run={"calls": 5})

    assert "5 calls" in shop.stops(*NIGHT, "--jobs", 3)
    assert len(agent.roles()) == 5


def test_a_crash_blocks_only_its_ticket_and_publishes_no_detail(shop, board, three, monkeypatch):
    build = steps.build
    faulty = lambda job: {}["s3cret"] if job.key == "T-2" else build(job)  # noqa: E731
    monkeypatch.setattr(steps, "build", faulty)
    shop.work(*NIGHT, "--jobs", 2)

    assert list(map(board.stage, THREE)) == ["in-review", "blocked", "in-review"]
    assert (said(board, "T-2", "KeyError"), said(board, "T-2", "s3cret")) == (1, 0)
    assert "KeyError: 's3cret'" in shop.run("work", "logs", "T-2").stdout


@pytest.mark.parametrize("stage", ["backlog", "in-progress"])
def test_a_damaged_ledger_blocks_only_its_ticket(shop, board, three, stage):
    ledger = shop.folder / ".clawban" / "work" / "T-1" / "ledger.json"
    ledger.parent.mkdir(parents=True)
    ledger.write_text("{")
    board.move("T-1", stage)
    assert "damaged" in shop.stops("next")
    board.move("T-1", stage)
    shop.work(*NIGHT)

    assert list(map(board.stage, THREE)) == ["blocked", "in-review", "in-review"]
    assert said(board, "T-1", "`.clawban/work/T-1/ledger.json` is damaged") == 1
    assert "damaged" in shop.run("work", "status").stderr


def test_a_check_that_fails_on_the_base_stops_the_loop_at_once(shop, board, three):
    shop.settings(checks=[python("raise SystemExit('Broken')")], tries=1)

    assert "on the base already" in shop.stops(*NIGHT)
    assert list(map(board.stage, THREE)) == ["blocked", "backlog", "backlog"]


def test_a_missing_program_leaves_the_ticket_in_the_backlog(shop, agent, board):
    shop.settings(init=python("pass"), checks=[["./made-by-init"]])

    assert shop.fails("work", *NIGHT, *shop.flags) == (6, "cli_missing")
    assert (board.stage("T-1"), holder(shop, "T-1"), agent.roles()) == ("backlog", None, [])


def test_the_report_is_printed_also_when_the_loop_stops(shop, agent, board, three):
    shop.settings(tries=1)
    agent.follows(plan_creator=[asks("Redis or Postgres?"), CRASH, CRASH, CRASH])
    board.add_ticket("Expire carts")
    result = shop.run("work", *NIGHT, *shop.flags)

    assert result.exit_code == 5
    assert "Redis or Postgres?" in result.stdout


def test_the_report_holds_earlier_work_that_still_waits(shop, board, three):
    for _ in range(2):
        shop.work("next")
    board.close("T-1")
    report = shop.run("work", *NIGHT, *shop.flags).stdout

    assert [ticket in report for ticket in THREE] == [False, True, True]


def test_a_night_with_an_untagged_plan_says_what_is_missing(shop, board):
    shop.ok("close", "T-1")
    shop.todo.write_text("- [ ] Checkout\n")

    assert "add `#agent`" in shop.run("work", *NIGHT, *shop.flags).stdout


def test_the_report_is_sent_unless_nothing_happened(shop, board):
    with ringing(shop) as phone:
        shop.work(*NIGHT)
        shop.work(*NIGHT)

    [(ticket, _), (headline, report)] = phone.got
    assert ticket == f"[{shop.folder.name}] T-1 is ready for review: Keep carts"
    assert ("1 finished" in headline, "Keep carts" in report) == (True, True)


@pytest.mark.parametrize(
    "flags",
    [
        ("--jobs", 2),
        ("--loop", "--jobs", 0),
        ("--push-only",),
        ("--acp", "other"),
        ("--as", "no name"),
    ],
)
def test_flags_that_make_no_sense_take_no_ticket(shop, board, flags):
    assert shop.fails("work", "next", *flags, *shop.flags) == (2, "usage")
    assert board.stage("T-1") == "backlog"
