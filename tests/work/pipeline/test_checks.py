"""A check that fails on the base is no fault of the ticket's."""

import pytest

from tests.work.shop import CRASH, python

BROKEN = python("raise SystemExit('No database is running.')")


def runs(shop):
    """How often `true` has run as a check, for any ticket."""
    keys = (work["key"] for work in shop.ok("work", "status")["work"])
    events = (event for key in keys for event in shop.ok("work", "logs", key)["events"])
    return sum(event["text"] == "running true" for event in events)


def test_it_is_reported_and_stops_the_loop_at_the_first_ticket_that_it_caps(shop, agent, board):
    shop.settings(checks=[BROKEN], tries=1)
    board.add_ticket("Round totals")
    result = shop.run("work", "next", "--until-empty", *shop.flags)

    assert result.exit_code == 5
    assert result.stderr.index("fails on the base") < result.stderr.index("plan_creator")
    assert "No database is running." in agent.prompts("plan_creator")[0]
    assert "fails on the base `main` too" in board.comments("T-1")[-1]
    assert (board.stage("T-1"), board.stage("T-2")) == ("blocked", "backlog")


@pytest.mark.parametrize("place", ["init", "checks"])
@pytest.mark.parametrize("flags", [(), ("--until-empty",)], ids=["once", "loop"])
def test_the_terminal_names_the_sandboxs_settings(shop, board, place, flags):
    shop.settings(tries=1, **{place: BROKEN if place == "init" else [BROKEN]})
    result = shop.run("work", "next", *flags, *shop.flags)

    assert f"`env`, `paths` and `ports` in `work.sandbox.{place}`" in result.stderr
    assert "`work.network`" in result.stderr
    assert "sandbox" not in " ".join(board.comments("T-1"))


def test_a_sandbox_that_is_off_is_not_blamed(shop, board):
    shop.settings(tries=1, checks=[BROKEN], sandbox=False)
    result = shop.run("work", "next", *shop.flags)

    assert ("fails on the base" in result.stderr, "work.sandbox" in result.stderr) == (True, False)


def test_a_ticket_may_mend_it(shop, board):
    shop.settings(checks=[["test", "-e", "change-1.txt"]])
    result = shop.run("work", "next", *shop.flags)

    assert "fails on the base `main` already" in result.stderr
    assert board.stage("T-1") == "in-review"


def test_another_cap_does_not_stop_the_loop(shop, agent, board):
    shop.settings(checks=[["test", "-e", "mended"]], tries=1)
    board.add_ticket("Round totals")
    agent.follows(plan_creator=[CRASH], developer=[{"write": {"mended": ""}}])
    shop.work("next", "--until-empty")

    assert (board.stage("T-1"), board.stage("T-2")) == ("blocked", "in-review")


def test_a_tickets_own_failure_is_not_blamed_on_the_base(shop, board):
    shop.settings(checks=[["test", "!", "-e", "change-1.txt"]], tries=1)
    board.add_ticket("Round totals")
    result = shop.run("work", "next", "--until-empty", *shop.flags)

    assert "fails on the base" not in result.stderr + board.comments("T-1")[-1]
    assert (board.stage("T-1"), board.stage("T-2")) == ("blocked", "in-review")


def test_a_run_tries_one_base_once(shop, board):
    shop.settings(checks=[["true"]])
    board.add_ticket("Round totals")
    shop.work("next", "--until-empty")

    assert runs(shop) == 1 + 2


def test_a_reply_that_needs_no_change_is_answered_without_a_commit(shop, agent, board):
    shop.settings(checks=[["true"]])
    nothing = {"result": {"tasks": [], "explanation": "They last for a week."}}
    agent.follows(plan_creator=[{}, nothing])
    shop.work("next")
    before = runs(shop)

    board.let_time_pass()
    board.comment("T-1", "LGTM. How long do carts last?")
    shop.work("next")

    assert (board.stage("T-1"), len(shop.commits())) == ("in-review", 1)
    assert sum("They last for a week." in text for text in board.comments("T-1")) == 1
    assert runs(shop) == before == 2
