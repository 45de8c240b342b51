"""Other programs write the file too, and sometimes nobody can."""

import errno
import os
import resource

import pytest

from clawban.adapters.local.board import LocalBoard
from mdbridge.document import MAX_LINES, MAX_NESTING
from mdbridge.file import MAX_BYTES
from tests.contract.steps import forget_local_state
from tests.support.processes import PATIENCE, running, wait_until
from tests.support.todo import answer, bot_log, entry
from tests.sync.steps import append, on_board, replies, ticket

OWN_TASK = "- [ ] Buy milk\n"


def test_a_save_during_a_slow_pass_survives(clawban, monkeypatch):
    answer(clawban.todo, "T-1", "Postgres")
    add_comment = LocalBoard.add_comment

    def while_the_person_saves(*args):
        append(clawban.todo, OWN_TASK)
        add_comment(*args)

    monkeypatch.setattr(LocalBoard, "add_comment", while_the_person_saves)
    clawban.ok("sync")

    assert clawban.todo.read_text().count(OWN_TASK) == 1
    assert replies(clawban) == ["Postgres"]
    assert "A: Postgres" in bot_log(clawban.todo)


def test_merge_conflict_markers_stop_every_write(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    append(clawban.todo, "<<<<<<< HEAD\n- [ ] Mine #agent\n=======\n- [ ] Theirs\n>>>>>>> main\n")
    before = clawban.todo.read_bytes()

    assert clawban.fails("sync") == (7, "file_conflict")
    assert clawban.todo.read_bytes() == before
    assert (replies(clawban), clawban.fails("show", "T-2")) == ([], (4, "not_found"))


@pytest.mark.parametrize(
    "name",
    [
        "TODO (laptop's conflicted copy 2026-12-24).md",
        "TODO (conflicted copy 2026-12-24 091500).md",
        "TODO.sync-conflict-20261224-091500-ABCDEFG.md",
    ],
)
def test_a_conflict_copy_gives_up_its_answers_once(clawban, name):
    copy = clawban.folder / name
    copy.write_bytes(clawban.todo.read_bytes())
    answer(copy, "T-1", "Postgres")
    before = copy.read_bytes()

    for _ in range(2):
        assert name in " ".join(clawban.ok("sync")["warnings"])
        forget_local_state(clawban)

    assert (replies(clawban), ticket(clawban)["stage"]) == (["Postgres"], "stage:backlog")
    assert copy.read_bytes() == before


def test_a_file_that_is_empty_during_a_save_is_waited_for(clawban, monkeypatch):
    answer(clawban.todo, "T-1", "Postgres")
    saved = clawban.todo.read_text() + OWN_TASK

    with clawban.todo.open("w") as editor:
        monkeypatch.setattr("mdbridge.file.time.sleep", lambda _: finish(editor, saved))
        clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]
    assert OWN_TASK in clawban.todo.read_text()


def finish(editor, text):
    if not editor.closed:
        editor.write(text)
        editor.close()


def test_a_file_that_is_missing_during_a_save_loses_nothing(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    append(clawban.todo, OWN_TASK)
    aside = clawban.todo.rename(clawban.folder / "TODO.md~")
    clawban.ok("sync")
    aside.replace(clawban.todo)
    clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]
    assert OWN_TASK in clawban.todo.read_text()


def assert_refused_then_recovers(clawban, reason, repair):
    before, neighbours = clawban.todo.read_bytes(), set(clawban.folder.iterdir())
    result = clawban.run("sync")
    assert (result.exit_code, reason in result.stderr) == (7, True), result
    assert (clawban.todo.read_bytes(), set(clawban.folder.iterdir())) == (before, neighbours)

    repair()
    clawban.ok("sync")
    assert replies(clawban) == ["Postgres"]
    assert bot_log(clawban.todo).count("A: Postgres") == 1


def test_a_full_disk_leaves_the_file_whole(clawban, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    answer(clawban.todo, "T-1", "Postgres")
    monkeypatch.setattr("os.fsync", full)
    assert_refused_then_recovers(clawban, "No space left", monkeypatch.undo)


def test_a_disk_too_full_for_the_local_state_is_a_clear_error(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    before = clawban.todo.read_bytes()

    process = clawban.spawn(
        "sync", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    _, stderr = process.communicate(timeout=PATIENCE)

    assert (process.returncode > 1, "Traceback" in stderr) == (True, False), stderr
    assert clawban.todo.read_bytes() == before
    clawban.ok("sync")
    assert replies(clawban) == ["Postgres"]


def test_a_read_only_file_is_not_replaced(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    clawban.todo.chmod(0o444)
    assert_refused_then_recovers(clawban, "read-only", lambda: clawban.todo.chmod(0o644))


def test_a_watcher_syncs_and_verbs_at_once_act_as_one_after_another(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    append(clawban.todo, "- [ ] Plan the sale #agent\n" + OWN_TASK)
    commands = [["sync"], ["next"], ["sync"], ["create", "--title", "Export"]]

    with running(clawban.spawn("watch", "--settle", "0", "--poll", "0.05")) as watcher:
        processes = [clawban.spawn(*command) for command in commands]
        outputs = [process.communicate(timeout=PATIENCE) for process in processes]
        assert [process.returncode for process in processes] == [0] * len(commands), outputs
        wait_until(lambda: entry(clawban.todo, "T-2") and entry(clawban.todo, "T-3"), watcher)

    assert on_board(clawban, "SELECT title, stage FROM tickets ORDER BY title") == [
        (title, "backlog") for title in ("Export", "Keep carts", "Plan the sale")
    ]
    assert replies(clawban) == ["Postgres"]
    assert bot_log(clawban.todo).count("A: Postgres") == 1
    assert clawban.todo.read_text().count(OWN_TASK) == 1
    assert clawban.ok("sync")["changed"] is False


@pytest.mark.parametrize(
    ("piece", "times"),
    [("x", MAX_BYTES), ("x\n", MAX_LINES), ("> ", MAX_NESTING + 1)],
    ids=["bytes", "lines", "nesting"],
)
def test_a_file_past_a_limit_is_refused_and_left_alone(clawban, piece, times):
    append(clawban.todo, f"\n{piece * times}x\n")
    before = clawban.todo.read_bytes()

    assert clawban.fails("sync") == (7, "too_large")
    assert clawban.todo.read_bytes() == before


@pytest.mark.slow
def test_ten_thousand_tickets_fit(clawban):
    on_board(
        clawban,
        """WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
        INSERT INTO tickets (title, body, stage, position)
        SELECT 'Ticket ' || i, 'A summary.', 'backlog', i FROM n""",
    )
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "Postgres")
    clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]
    assert clawban.todo.read_text().count("#backlog") == 10_000
