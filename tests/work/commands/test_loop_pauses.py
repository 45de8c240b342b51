"""A loop whose agent has a bad key, no credit, a usage limit or an outage. Nothing really waits."""

import os
import time
from datetime import datetime

import pytest

from clawban.core.errors import Code, TransientError
from tests.fakes.agents.dialects import Claude, Codex
from tests.fakes.agents.model import Turn, model_or_skip
from tests.support.phone import ringing
from tests.work.shop import CRASH

pytestmark = pytest.mark.usefixtures("short_path")

HOUR = 3600
OUTAGE = CRASH | {"exit": os.EX_TEMPFAIL}
ONE_PASS = (
    Turn("developer", {"done": True, "summary": "Done."}, "echo CHF > CURRENCY"),
    Turn("gatekeeper", {"approved": True, "problems": []}),
)
NO_CREDIT = {
    Claude: Turn(
        "developer",
        status=400,
        error={
            "type": "invalid_request_error",
            "message": "Your credit balance is too low to access the Anthropic API.",
        },
    ),
    Codex: Turn(
        "developer", status=429, error={"type": "insufficient_quota", "code": "insufficient_quota"}
    ),
}


class Clock:
    """The loop's `time`, on which a sleep passes at once."""

    monotonic = staticmethod(time.monotonic)

    def __init__(self):
        self.start = self.now = int(time.time())

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.now > self.start + 100 * HOUR:
            raise KeyboardInterrupt


@pytest.fixture
def tmp_path(tmp_path_outside_dev):
    return tmp_path_outside_dev


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    for module in ("loop", "pauses"):
        monkeypatch.setattr(f"clawban.work.commands.{module}.time", clock)
    monkeypatch.setattr("clawban.work.commands.pauses._LONGEST_SLEEP_SECONDS", HOUR)
    return clock


@pytest.fixture(params=[Claude, Codex])
def model(request, shop, board, tmp_path):
    with model_or_skip(tmp_path / "home", request.param) as model:
        shop.env |= model.env
        shop.settings(agent=request.param.__name__.lower())
        yield model


def night(shop, flag="--until-empty"):
    return shop.run("work", "next", flag, "--no-pr", "--json")


def usage_limit(dialect, resets_at):
    if dialect is Codex:
        error = {"type": "usage_limit_reached", "code": None, "resets_at": resets_at}
        return Turn("developer", status=429, error=error)
    limit = {"status": "rejected", "reset": str(resets_at), "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    return Turn("developer", status=429, error={"type": "rate_limit_error"}, headers=headers)


def test_a_bad_key_and_empty_credit_stop_the_loop_and_block_nothing(shop, board, model, clock):
    board.add_ticket("Round totals")
    with ringing(shop) as phone:
        model.expect(*[Turn("developer", status=401)] * 3)
        bad_key = night(shop)
        model.turns.clear()
        model.expect(NO_CREDIT[model.dialect])
        no_credit = night(shop, "--loop")

    assert (bad_key.exit_code, bad_key.json["code"]) == (6, "not_authenticated")
    assert (no_credit.exit_code, no_credit.json["code"]) == (6, "forbidden")
    [(_, first), (_, second)] = phone.got
    assert ("correct its key" in first, "Add credit" in second) == (True, True)
    assert "Scripted." not in first
    assert clock.now == clock.start
    assert (board.stage("T-1"), board.stage("T-2")) == ("in-progress", "backlog")

    board.close("T-2")
    del shop.env["CLAWBAN_NOTIFY"]
    model.expect(*ONE_PASS)
    assert (night(shop).exit_code, board.stage("T-1")) == (0, "in-review")


@pytest.mark.parametrize("seconds", [600, 50 * HOUR])
def test_at_a_usage_limit_it_sleeps_until_the_reset(shop, board, model, clock, seconds):
    if model.dialect is Claude:  # Only a subscription has such limits.
        shop.env |= {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    model.expect(usage_limit(model.dialect, clock.start + seconds), *ONE_PASS)
    result = night(shop)

    assert (result.exit_code, board.stage("T-1")) == (0, "in-review")
    assert seconds <= clock.now - clock.start <= seconds + 60
    until = datetime.fromtimestamp(clock.now).astimezone()
    assert result.stderr.count("Paused") == 1
    assert f"Paused until {until:%a %d %b %H:%M}" in result.stderr


def test_the_file_is_synced_while_only_the_agent_is_out(shop, agent, board, clock, monkeypatch):
    agent.follows(developer=[OUTAGE])
    titles = []

    def type_and_look(seconds):
        titles.append(board.titles())
        if len(titles) == 2:
            raise KeyboardInterrupt
        shop.todo.write_text(f"- [ ] Dark mode #agent\n{shop.todo.read_text()}")

    monkeypatch.setattr(clock, "sleep", type_and_look)
    shop.work("next", "--until-empty")

    assert (titles[-1], agent.roles()) == (["Keep carts", "Dark mode"], ["developer"])


def test_an_endless_outage_ends_until_empty_after_an_hour(shop, agent, board, clock):
    shop.settings(pause_seconds=900)
    agent.follows(developer=[OUTAGE] * 9)
    with ringing(shop) as phone:
        failure = shop.fails("work", "next", "--until-empty", *shop.flags)

    assert (failure, board.stage("T-1")) == ((6, "rate_limited"), "in-progress")
    assert clock.now - clock.start == HOUR
    [(_, body)] = phone.got
    assert "The loop stopped" in body


def test_an_endless_outage_of_the_board_ends_it_too(shop, board, clock, monkeypatch):
    def down(*_):
        raise TransientError(Code.UNREACHABLE, "The board is down.", "Wait.")

    shop.configure(poll=600)
    monkeypatch.setattr("clawban.work.commands.loop.sync_file", down)

    assert shop.fails("work", "next", "--until-empty", *shop.flags) == (6, "unreachable")
    assert clock.now - clock.start == HOUR


def test_outages_with_work_between_them_do_not_add_up(shop, agent, board, clock):
    shop.settings(pause_seconds=900)
    agent.follows(developer=[OUTAGE] * 3, gatekeeper=[OUTAGE] * 3)
    shop.work("next", "--until-empty")

    assert (board.stage("T-1"), clock.now - clock.start) == ("in-review", 6 * 900)


def test_an_endless_loop_outlasts_a_long_outage(shop, agent, board):
    shop.settings(pause_seconds=HOUR)
    shop.configure(poll=24 * HOUR)
    agent.follows(developer=[OUTAGE] * 5)
    shop.work("next", "--loop")

    assert board.stage("T-1") == "in-review"
