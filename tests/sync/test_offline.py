"""The platform is down, rate-limits, forgets the sign-in or refuses: the real `gh` on the fake."""

import json
import time
from contextlib import contextmanager

import pytest

from mdbridge import file
from mdbridge.watch import PassResult, Watcher
from tests.contract.steps import blocked_ticket, set_up
from tests.fakes.github.platform import GitHubPlatform
from tests.fakes.github.server import Fault
from tests.support.cli import Clawban
from tests.support.github import github_or_skip
from tests.support.processes import PATIENCE, running, wait_until
from tests.support.todo import answer, bot_log, entry, retype, tick
from tests.sync.steps import append

WRITES = ("AddComment", "Close", "Rename", "Move", "Create")
RATE_LIMIT = Fault(403, {"message": "You have exceeded a secondary rate limit."})
REFUSAL = Fault(200, {"errors": [{"type": "FORBIDDEN", "message": "The issue is locked."}]})


@pytest.fixture
def platform():
    with github_or_skip() as fake:
        yield GitHubPlatform(fake)


@pytest.fixture
def clawban(platform, tmp_path):
    """The file holds an answer, a tick, a new title, a new stage and an `#agent` task."""
    clawban = Clawban(tmp_path, platform.env)
    set_up(clawban, platform)
    blocked_ticket(clawban, platform)
    platform.add_ticket("Footer")
    platform.add_ticket("Tax")
    clawban.ok("sync")
    answer(clawban.todo, "GH-1", "Postgres")
    tick(clawban.todo, "GH-2")
    retype(clawban.todo, "GH-3", "Tax #backlog", "Duty #inprogress")
    append(clawban.todo, "- [ ] Plan the sale #agent\n")
    return clawban


def assert_caught_up(clawban, platform):
    assert platform.titles() == ["Keep carts", "Footer", "Duty", "Plan the sale"]
    stages = [platform.stage(f"GH-{number}") for number in (1, 2, 3, 4)]
    assert stages == ["backlog", None, "in-progress", "backlog"]
    assert len(platform.comments("GH-1")) == 2
    assert bot_log(clawban.todo).count("A: Postgres") == 1
    assert "Plan the sale #backlog" in entry(clawban.todo, "GH-4")
    assert "bot: note:" not in clawban.todo.read_text()
    assert clawban.ok("sync")["changed"] is False


def assert_still_typed(clawban):
    for typed in ("Answer: Postgres", "- [x] [GH-2]", "Duty #inprogress", "Plan the sale #agent"):
        assert typed in clawban.todo.read_text()


@contextmanager
def offline(platform):
    socket = platform.fake.home / "socket"
    unplugged = socket.rename(socket.with_name("unplugged"))
    yield
    unplugged.rename(socket)


@contextmanager
def signed_out(platform):
    me = platform.world.users.pop("me")
    yield
    platform.world.users["me"] = me


@pytest.mark.parametrize("status", [502, None])
def test_writes_that_are_stored_and_then_fail_happen_once(clawban, platform, status):
    for operation in WRITES:
        platform.fake.fail(operation, Fault(status, stored=True))

    clawban.ok("sync")

    assert_caught_up(clawban, platform)


def test_writes_that_are_stored_but_end_the_pass_are_not_repeated(clawban, platform):
    for operation in WRITES:
        platform.fake.fail(operation, RATE_LIMIT._replace(stored=True))

    for _ in WRITES:
        clawban.run("sync")
    clawban.ok("sync")

    assert_caught_up(clawban, platform)
    assert [platform.fake.writes.count(name) for name in ("Create", "Close", "Rename")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("ticket", "old", "new"),
    [("GH-3", "[ ] [GH-3", "[x] [GH-3"), ("GH-2", "Footer", "Foot"), ("GH-1", "Postgres", "No")],
    ids=["tick", "title", "answer"],
)
def test_an_undo_waits_with_a_note_and_what_was_sent_gets_none(clawban, platform, ticket, old, new):
    view = clawban.todo.read_text().replace("- [ ] Plan the sale #agent\n", "")
    for text in (view, view.replace(old, new)):
        clawban.todo.write_text(text)
        clawban.ok("sync")
    clawban.todo.write_text(view)
    with offline(platform):
        assert clawban.fails("sync") == (6, "unreachable")
    assert "Not sent: waiting" in entry(clawban.todo, ticket)
    assert clawban.todo.read_text().count("Not sent") == 1
    clawban.ok("sync")
    assert "Not sent" not in clawban.todo.read_text()


def test_edits_wait_while_offline(clawban, platform):
    with offline(platform):
        assert clawban.fails("sync") == (6, "unreachable")
    assert_still_typed(clawban)
    assert clawban.todo.read_text().count("Not sent: waiting") == 4

    clawban.ok("sync")
    assert_caught_up(clawban, platform)


def test_an_answer_seen_while_offline_outlives_the_file(clawban, platform):
    with offline(platform):
        clawban.fails("sync")
    clawban.todo.unlink()

    clawban.ok("sync")

    assert platform.comments("GH-1")[-1].endswith("Postgres")


def test_a_rate_limit_ends_the_pass_at_once(clawban, platform):
    platform.fake.fail("AddComment", RATE_LIMIT)

    assert clawban.fails("sync") == (6, "rate_limited")
    assert platform.fake.requests[-1] == "AddComment"
    assert "Answer: Postgres" in entry(clawban.todo, "GH-1")

    clawban.ok("sync")
    assert_caught_up(clawban, platform)


def test_steps_that_wait_for_a_sign_in_say_so_under_their_tasks(clawban, platform):
    with signed_out(platform):
        for _ in range(2):
            assert clawban.fails("sync") == (6, "not_authenticated")
    assert_still_typed(clawban)
    for name in ("GH-1", "GH-2", "GH-3"):
        assert entry(clawban.todo, name).count("bot: note:") == 1

    clawban.ok("sync")
    assert_caught_up(clawban, platform)
    assert platform.comments("GH-1")[-1].endswith("\nPostgres")


@pytest.mark.parametrize(
    ("operation", "task"),
    [("AddComment", "Keep carts"), ("Close", "Footer"), ("Rename", "Duty"), ("Create", "Plan")],
)
def test_a_refused_step_gets_a_note_and_holds_up_nothing_else(clawban, platform, operation, task):
    platform.fake.writes.clear()
    platform.fake.fail(operation, REFUSAL)

    clawban.ok("sync")

    joins_project = [] if operation == "Create" else ["AddItems"]
    assert set(platform.fake.writes) == {*WRITES, *joins_project}
    [noted] = [item for item in clawban.todo.read_text().split("\n- ") if "bot: note:" in item]
    assert task in noted.splitlines()[0]
    assert "locked" in noted

    clawban.ok("sync")
    assert_caught_up(clawban, platform)


def test_the_watcher_stays_up_says_so_once_and_catches_up(clawban, platform, tmp_path_factory):
    log = tmp_path_factory.mktemp("watcher") / "events"
    requests = platform.fake.requests
    with log.open("w") as stream:
        watcher = clawban.spawn("watch", "--json", "--poll", "0.05", stdout=stream)
    with running(watcher):
        with signed_out(platform):
            requests.clear()
            wait_until(lambda: len(requests) >= 4, watcher)
        wait_until(lambda: "recovered" in log.read_text(), watcher)

    events = [json.loads(line)["event"] for line in log.read_text().splitlines()]
    assert [events.count(name) for name in ("error", "recovered", "posted")] == [1, 1, 1]
    assert_caught_up(clawban, platform)


@pytest.fixture
def watch_passes(clawban, monkeypatch):
    """Run `watch` with `script` in place of its timers. Each call of `one_pass` gives a pause."""

    def watch_passes(script, poll="30"):
        def run(_watcher, run_pass, _has_news):
            script(lambda: run_pass(file.stamp(clawban.todo)).pause)

        monkeypatch.setattr("signal.signal", lambda *_: None)
        monkeypatch.setattr(Watcher, "run", run)
        assert clawban.run("watch", "--poll", poll).exit_code == 0

    return watch_passes


def test_the_watcher_backs_off_while_offline(clawban, platform, watch_passes):
    asked = []

    def script(one_pass):
        with offline(platform):
            asked.extend(one_pass() for _ in range(4))
        asked.append(one_pass())

    watch_passes(script)

    assert asked == [60, 120, 240, 240, 30]
    assert_caught_up(clawban, platform)


@pytest.mark.parametrize(("limit", "pause"), [(45, 45), (20, 30)])
def test_a_rate_limit_does_not_cost_a_whole_long_poll(
    clawban, platform, watch_passes, limit, pause
):
    platform.fake.fail("AddComment", RATE_LIMIT._replace(headers={"Retry-After": str(limit)}))
    asked = []

    watch_passes(lambda one_pass: asked.extend([one_pass(), one_pass()]), poll="3600")

    assert asked[0] == pause
    assert 30 <= asked[1] <= pause  # As after a save while the limit lasts.


def test_a_pause_can_be_shorter_than_the_poll(tmp_path):
    watcher = Watcher(tmp_path / "TODO.md", tmp_path / "wake", settle=0, poll=3600, poll_file=True)
    passes, deadline = [], time.monotonic() + PATIENCE

    def run_pass(settled):
        passes.append(settled)
        return PassResult(pause=0.01)

    def has_news():
        if len(passes) > 1 or time.monotonic() > deadline:
            watcher.stop()
        return False

    watcher.run(run_pass, has_news)

    assert len(passes) > 1


def test_a_save_does_not_make_the_watcher_break_a_rate_limit(clawban, platform, watch_passes):
    platform.fake.fail("AddComment", RATE_LIMIT._replace(headers={"Retry-After": "3600"}))

    def script(one_pass):
        assert one_pass() == 3600
        platform.fake.requests.clear()
        retype(clawban.todo, "GH-1", "Answer: Postgres", "Answer: SQLite")
        assert one_pass() > 0

    watch_passes(script)

    assert platform.fake.requests == []
    clawban.todo.unlink()
    clawban.ok("sync")
    assert platform.comments("GH-1")[-1].endswith("SQLite")
