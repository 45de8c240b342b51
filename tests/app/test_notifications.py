import sys
from pathlib import Path

import pytest

from clawban.work.sandbox import variables
from tests.support.phone import SECRET, ringing
from tests.support.processes import running, wait_until
from tests.support.todo import answer

pytest.importorskip("apprise")


@pytest.fixture
def phone(clawban):
    with ringing(clawban) as server:
        yield server


def test_each_question_and_finish_is_sent_once(clawban, phone):
    clawban.ok("ask", "T-1", "--text", "Redis?")
    clawban.ok("sync", "--dry-run")
    assert phone.got == []
    clawban.ok("sync")
    clawban.ok("sync")
    stale = clawban.todo.read_text()
    answer(clawban.todo, "T-1", "No")
    clawban.ok("sync")
    clawban.ok("complete", "T-1", "--summary", "Done.")
    for process in [clawban.spawn("sync") for _ in range(2)]:
        # On a busy machine a pass tells its progress.
        assert [line for line in process.communicate()[1].splitlines() if line[-1:] != "…"] == []
    clawban.todo.write_text(stale)
    clawban.ok("sync")
    assert phone.got == [
        ("[project] T-1 asks: Keep carts", "Redis?"),
        (
            "[project] T-1 is ready for review: Keep carts",
            "Completed: Done. Tick to accept, or say what to change.",
        ),
    ]


def test_only_the_target_that_failed_is_tried_again(clawban, phone):
    clawban.env["CLAWBAN_NOTIFY"] = f"{phone.url}/a, {phone.url}/b nonsense://{SECRET}"
    phone.down.add("/a")
    clawban.ok("ask", "T-1", "--text", "Redis?")
    result = clawban.run("sync", "--json")
    assert (result.exit_code, len(phone.got)) == (0, 1)
    assert sorted(warning[:8] for warning in result.json["warnings"]) == ["Target 1", "Target 3"]
    phone.down.clear()
    clawban.ok("sync")
    assert len(phone.got) == 2
    stored = filter(Path.is_file, (clawban.folder / ".clawban").rglob("*"))
    state = b"".join(map(Path.read_bytes, stored))
    assert SECRET not in result.stdout + result.stderr + state.decode("latin-1")


def test_an_idle_watcher_tries_again_and_warns_once(clawban, phone):
    phone.down.add("/a")
    clawban.ok("ask", "T-1", "--text", "Redis?")
    with running(clawban.spawn("watch", "--poll", "0.05")) as process:
        wait_until(lambda: len(phone.refused) > 2, process)
        phone.down.clear()
        wait_until(lambda: phone.got, process)
        process.terminate()
        assert process.stderr.read().count("Warning") == 1
        process.wait()
    assert len(phone.got) == 1


def test_many_make_one_message_and_lost_state_repeats_none(clawban, phone):
    for number in range(2, 8):
        clawban.ok("create", "--title", "More")
        clawban.ok("ask", number, "--text", "Why?")
    clawban.ok("sync")
    for database in ("state.db", "cache.db"):
        (clawban.folder / ".clawban" / database).unlink()
    clawban.ok("ask", "T-1", "--text", "Redis?")
    clawban.ok("sync")
    assert [title for title, _ in phone.got] == [
        "[project] 6 tickets wait for you",
        "[project] T-1 asks: Keep carts",
    ]


def test_text_stays_text(clawban, phone):
    clawban.env["CLAWBAN_NOTIFY"] += "?format=html"
    clawban.ok("ask", "T-1", "--text", "<script>\x1b")
    clawban.ok("sync")
    assert phone.got[0][1] == "&lt;script&gt;\\x1b"


def test_a_damaged_database_is_only_a_warning(clawban, phone):
    (clawban.folder / ".clawban" / "notified.db").write_text("not a database" * 20)
    [warning] = clawban.ok("sync")["warnings"]
    assert "notified.db" in warning


def test_a_missing_extra_is_one_warning(clawban, phone, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    [warning] = clawban.ok("sync")["warnings"]
    assert "clawban[notify]" in warning


def test_agents_do_not_get_the_targets(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAWBAN_NOTIFY", SECRET)
    assert SECRET not in variables.all_but_tokens(tmp_path).values()
    assert SECRET not in (variables.allowed() | variables.named(["CLAWBAN_*"])).values()
