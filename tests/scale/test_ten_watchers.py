"""Ten watchers on one account, under the platform's rate limit, for a quarter of an hour.

Each poll finds a change, and each watcher reads the whole board once, as in docs/scale.md.
The board is small, to be quick: the adapters' tests count the calls on a large one.
Calls go to the fakes without a process in between, since there are hundreds.
"""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from clawban.adapters import process
from clawban.bridge.catalog import FULL_READ_SECONDS
from tests.contract.steps import blocked_ticket, set_up
from tests.fakes.github import limits as github_limits
from tests.fakes.github.platform import GitHubPlatform
from tests.fakes.linear import limits as linear_limits
from tests.fakes.linear.platform import FakePlatform as LinearPlatform
from tests.fakes.linear.server import running_linear
from tests.fakes.plane.platform import FakePlatform as PlanePlatform
from tests.fakes.plane.server import CALLS_PER_MINUTE, running_plane
from tests.support.cli import Clawban
from tests.support.github import github_or_skip
from tests.support.todo import answer
from tests.support.watchers import POLL, Watchers

WATCHERS = 10
HOUR = 3600
SECONDS_APART = (FULL_READ_SECONDS + POLL) / WATCHERS
"""From the start of one watcher to the next. It spreads both their polls and their full reads."""


# Each gives the platform, its CLI as a function, and the share used so far of each hourly limit.
@pytest.fixture
def github():
    def run(command, stdin):
        status, body, headers = fake.respond(f"/{command[3]}", "me", stdin)
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return int("errors" in body), f"HTTP/2.0 {status}\n{head}\r\n{json.dumps(body)}", ""

    with github_or_skip() as fake:
        yield GitHubPlatform(fake), run, lambda: [sum(fake.points) / github_limits.HOURLY]


@pytest.fixture
def linear():
    def run(command, stdin):
        return fake.run(Path(command[0]).name, command[1:], stdin, fake.folder)

    def shares():
        used = {"requests": len(fake.requests), "complexity": fake.world.limits.points_used}
        return [used[kind] / size for kind, size in linear_limits.HOURLY.items()]

    with running_linear() as fake:
        yield LinearPlatform(fake), run, shares


@pytest.fixture
def plane():
    def run(command, stdin):
        return fake.run_cli(command[1:], "me")

    with running_plane() as fake:
        yield PlanePlatform(fake), run, lambda: [len(fake.calls) / (60 * CALLS_PER_MINUTE)]


@pytest.mark.parametrize(
    ("name", "longest_poll"), [("github", POLL), ("linear", POLL), ("plane", 2 * POLL)]
)
def test_ten_watchers_share_one_account(name, longest_poll, request, monkeypatch, tmp_path, pauses):
    platform, run, shares = request.getfixturevalue(name)
    for variable, value in platform.env.items():
        if value is None:
            monkeypatch.delenv(variable, raising=False)
        else:
            monkeypatch.setenv(variable, value)
    machines = [Clawban(tmp_path / str(number)) for number in range(WATCHERS)]
    first = machines[0]
    first.folder.mkdir()
    set_up(first, platform, "--mirror", "waiting")  # A short file, for the same calls.
    monkeypatch.setattr(
        process, "run", lambda argv, stdin="", **_: process.Output(*run(argv, stdin))
    )
    typed, replied = (blocked_ticket(first, platform) for _ in range(2))
    backlog = [platform.add_ticket(f"Ticket {number}") for number in range(40)]
    for _ in range(18):
        platform.comment(platform.add_ticket("Wait", stage="blocked"), "Not yet", by="bot")
    platform.let_time_pass()
    first.ok("sync")
    for other in machines[1:]:
        shutil.copytree(first.folder, other.folder)

    world, watchers = platform.fake.world, Watchers(monkeypatch)
    for cache in ("github.roles", "plane.people"):
        monkeypatch.setattr(f"clawban.adapters.{cache}.time", watchers)
    began = world.now
    platform.enforce_rate_limit(lambda: began.timestamp() + watchers.now)

    watchers.now = FULL_READ_SECONDS  # So that each begins with a full read.

    def keep_changing(seconds):
        for _ in range(seconds // POLL):
            world.now = max(world.now, began + timedelta(seconds=watchers.now))
            platform.comment(backlog.pop(), "Some day", by="colleague")
            watchers.let_pass(POLL)

    def story():
        watchers.let_pass(WATCHERS * SECONDS_APART)
        watchers.passes.clear()
        before = shares()
        keep_changing(FULL_READ_SECONDS)
        used = max(now - then for then, now in zip(before, shares(), strict=True))
        assert used < FULL_READ_SECONDS / HOUR
        assert len(watchers.passes) >= WATCHERS * FULL_READ_SECONDS / longest_poll
        assert (platform.refused_calls, watchers.told("error"), pauses) == (0, [], [])

        # On Plane, these two changes on top of the usual ones meet the limit for a moment.
        answer(first.todo, typed, "Postgres")
        watchers.wake(first)
        assert platform.stage(typed) == "backlog"
        platform.comment(replied, "Redis")
        keep_changing(longest_poll)
        assert platform.stage(replied) == "backlog"

    watchers.run(machines, story, SECONDS_APART)

    assert [len(platform.comments(ticket)) for ticket in (typed, replied)] == [2, 2]
