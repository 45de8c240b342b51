"""A command that waits for another's pass says for whom, and does not wait for ever."""

import json
import subprocess
import sys

import pytest

from tests.support.cli import Result
from tests.support.processes import PATIENCE, holding, holding_without_a_name, running, wait_until
from tests.support.projects import clawban, fresh
from tests.support.todo import answer, entry

__all__ = ["clawban", "fresh"]

HANGING = """
from clawban.cli import root
from clawban.app import sync
sync.run_pass = lambda *_: input("held\\n")
root()
"""
IMPATIENT = """
from clawban import __main__, lock
lock.SILENT_SECONDS, lock.PATIENCE_SECONDS = 0, {}
__main__.main()
"""


@pytest.fixture
def answered(clawban):
    """T-1 has an answer in the file, and T-2 is ready."""
    clawban.ok("create", "--title", "Send receipts")
    clawban.ok("ask", "T-1", "--text", "Redis?")
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "No")
    return clawban


def hanging_pass(clawban):
    return holding(HANGING, "tidy", "--dry-run", cwd=clawban.folder)


def start(clawban, *args, patience=0):
    command = [sys.executable, "-c", IMPATIENT.format(patience), *args, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, cwd=clawban.folder, **pipes)


def finish(process):
    with process:
        try:
            output = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    return Result(process.returncode, *output)


def test_sync_names_the_holder_and_gives_up(answered):
    before = answered.todo.read_bytes()
    with hanging_pass(answered) as holder:
        result = finish(start(answered, "sync"))

    name = f"`clawban tidy` (process {holder.pid}, since "
    assert result.stderr.startswith(f"Waiting up to 0 seconds for {name}")
    assert (result.exit_code, result.json["code"]) == (7, "file_conflict")
    assert name in result.json["message"]
    assert "pass.lock" in result.json["message"]
    assert answered.todo.read_bytes() == before


def test_sync_goes_on_once_the_holder_has_been_killed(answered):
    with hanging_pass(answered) as holder:
        waiter = start(answered, "sync", patience=PATIENCE)
        notice = waiter.stderr.readline()
    result = finish(waiter)

    assert f"process {holder.pid}" in notice
    assert result.exit_code == 0
    assert {"event": "posted", "ticket": "T-1", "text": "No"} in result.json["steps"]


def test_a_free_lock_is_taken_in_silence(answered):
    result = finish(start(answered, "sync"))

    assert (result.exit_code, result.stderr) == (0, "")


def test_next_warns_and_answers_without_the_file(answered):
    with hanging_pass(answered) as holder:
        result = finish(start(answered, "next"))

    assert (result.exit_code, result.json["ticket"]["id"]) == (0, "T-2")
    [warning] = [line for line in result.stderr.splitlines() if "todo file was not read" in line]
    assert f"process {holder.pid}" in warning
    assert answered.ok("next")["ticket"]["id"] == "T-1"


def test_a_watcher_reports_the_holder_and_outlasts_it(answered):
    with (
        hanging_pass(answered) as holder,
        running(start(answered, "watch", "--poll", "0.05")) as watcher,
    ):
        _, failure = (json.loads(watcher.stdout.readline()) for _ in range(2))
        holder.kill()
        wait_until(lambda: "#backlog" in entry(answered.todo, "T-1"), watcher)

    assert (failure["event"], failure["code"]) == ("error", "file_conflict")
    assert f"process {holder.pid}" in failure["message"]


def test_a_holder_with_no_name_is_not_mistaken_for_the_last_that_left_a_name(answered):
    with holding_without_a_name(answered.folder / ".clawban" / "pass.lock"):
        result = finish(start(answered, "sync"))

    assert "for another process, which holds pass.lock" in result.stderr
    assert result.exit_code == 7
