"""A project that the first release wrote goes on, with nothing lost and nothing repeated."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

import pytest

from mdbridge.database import Database
from tests.app.released import v0_1_0
from tests.support.cli import Clawban
from tests.support.local import LocalPlatform
from tests.support.processes import PATIENCE, holding_as_first_release, running, wait_until
from tests.support.serving import serving

DATABASES = ["board.db", "cache.db", "state.db"]
CARRIED = {
    "sync.db": ["answers"],
    "journal.db": ["edits", "attempts", "bases", "creations"],
    "notified.db": ["targets", "told"],
}
TITLES = [
    "Keep carts",
    "Send receipts",
    "Speed up search",
    "Drop the old API",
    "Show prices",
    "Export orders",
]

# What is just after one lasting change is just before the next, or before the return.
DOOMED = """
import itertools, os, signal, sqlite3, sys
from clawban.app import upgrade
from clawban.cli import root

fatal, points, connect, run = int(sys.argv[1]), itertools.count(), sqlite3.connect, upgrade.upgrade

def reach(point):
    if next(points) == fatal:
        print(point, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*args, **options):
    database = connect(*args, **options)
    lasting = ("CREATE TABLE IF", "COMMIT", "PRAGMA user_version =")
    database.set_trace_callback(lambda sql: sql.startswith(lasting) and reach(sql))
    return database

def audit(event, args):
    if event == "os.remove" and str(args[0]).endswith(".db"):
        reach(os.path.basename(args[0]))

def doomed(layout):
    sqlite3.connect = traced
    sys.addaudithook(audit)
    run(layout)
    reach("end")
    os._exit(0)

upgrade.upgrade = doomed
root(["sync"])
"""


class Released(Clawban):
    def __init__(self, folder, notify_url=None):
        super().__init__(folder, {"CLAWBAN_NOTIFY": notify_url, "no_proxy": "127.0.0.1"})
        v0_1_0.unpack(folder, notify_url)
        self.state = folder / ".clawban"
        self.board = LocalPlatform()
        self.board.attach(folder)

    def databases(self):
        return sorted(path.name for path in self.state.glob("*.db"))

    def sql(self, name, statement):
        with closing(sqlite3.connect(self.state / name)) as database, database:
            return database.execute(statement).fetchall()

    def rows(self, name=None):
        """Those that have to be carried over: in the old databases, or in the one named."""
        columns = {"answers": "key, ref, question, text, done"}  # It has gained one since.
        return {
            table: self.sql(
                name or old, f"SELECT {columns.get(table, '*')} FROM {table} ORDER BY rowid"
            )
            for old, tables in CARRIED.items()
            for table in tables
        }

    def answers(self):
        return self.board.sql("SELECT body FROM comments WHERE mark LIKE 'v1:answer:%' ORDER BY id")

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.got.append((sent["title"], sent["message"]))
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def project(tmp_path):
    return Released(tmp_path / "project")


@pytest.fixture
def phone():
    pytest.importorskip("apprise")
    with serving(HTTPServer(("127.0.0.1", 0), Receiver)) as server:
        server.got = []
        server.url = f"json://127.0.0.1:{server.server_port}"
        yield server


@pytest.mark.parametrize("first", ["sync", "next", "inbox", "board", "tidy", "sync --dry-run"])
def test_the_first_command_leaves_three_databases_and_the_answer_is_posted_once(project, first):
    assert project.ok(*first.split()).get("warnings", []) == []
    assert project.databases() == DATABASES
    assert ("Plain text" in project.answers()) == (first in ("sync", "next", "tidy"))

    project.ok("sync")

    assert project.ok("sync")["steps"] == []
    assert project.answers() == ["Postgres", "Plain text"]
    assert [project.board.stage(ticket) for ticket in ("T-2", "T-5")] == ["backlog", "blocked"]
    assert project.board.titles() == TITLES


def test_a_dry_run_foresees_the_kept_answer_and_keeps_every_row(project):
    rows, text = project.rows(), project.todo.read_bytes()

    foreseen = project.ok("sync", "--dry-run")["steps"]

    assert all(rows.values())
    assert (project.rows("state.db"), project.todo.read_bytes()) == (rows, text)
    assert {"event": "posted", "ticket": "T-2", "text": "Plain text"} in foreseen
    assert project.ok("sync")["steps"] == foreseen


def test_doctor_sees_the_kept_answer_and_changes_nothing(project):
    before = project.files()

    checks = project.run("doctor", "--json").json["checks"]

    [problem] = [check for check in checks if check["status"] == "problem"]
    assert problem["message"].endswith("is kept, but not delivered: Plain text")
    assert project.files() == before


def test_what_the_person_wrote_stays_in_the_file_and_off_the_board(project):
    project.ok("sync")

    shown = "".join(project.run("show", f"T-{number}").stdout for number in range(1, 7))
    for private in ("Call the bank", "Ask for Robin.", "My own note.", "I doubt that it matters."):
        assert project.todo.read_text().count(private) == 1
        assert private not in shown


def test_an_old_copy_replays_nothing(project):
    # With the comment gone and the title as it was, the board cannot tell. Only the old state can.
    project.board.sql("DELETE FROM comments WHERE body = 'Postgres'")
    project.board.move("T-4", "backlog")
    shutil.copy(v0_1_0.OLD_COPY, project.todo)

    project.ok("sync")

    assert project.answers() == ["Plain text"]
    assert project.board.titles() == TITLES
    assert project.board.stage("T-4") == "backlog"


def test_only_the_notification_that_was_due_is_sent(tmp_path, phone):
    project = Released(tmp_path, phone.url)
    project.sql("sync.db", "DELETE FROM answers WHERE NOT done")  # So that T-2 still waits.

    project.ok("sync")
    project.ok("sync")

    assert phone.got == [("T-5 asks: Show prices", "Which currency?")]


def test_files_that_an_old_command_makes_anew_are_merged(project, tmp_path):
    project.ok("sync")
    rows = project.rows("state.db")
    for name in CARRIED:
        shutil.copy(Released(tmp_path / name).state / name, project.state)

    project.ok("sync", "--dry-run")

    assert (project.databases(), project.rows("state.db")) == (DATABASES, rows)


def kill_at_each_point(projects):
    """Yields each project with the point at which its upgrade was killed."""
    for number, project in enumerate(projects):
        command = [sys.executable, "-c", DOOMED, str(number)]
        ended = subprocess.run(
            command, cwd=project.folder, capture_output=True, text=True, timeout=PATIENCE
        )
        if ended.returncode == 0:
            return
        assert ended.returncode == -signal.SIGKILL, ended.stderr
        yield project, ended.stdout.strip()


def test_a_kill_at_any_point_loses_nothing(project, tmp_path):
    rows, points = project.rows(), []

    for killed, point in kill_at_each_point(Released(tmp_path / str(n)) for n in count()):
        points.append(point)
        killed.ok("sync", "--dry-run")
        assert (killed.databases(), killed.rows("state.db")) == (DATABASES, rows), points
        killed.ok("sync")
        assert killed.answers() == ["Postgres", "Plain text"], points

    assert {*project.databases(), "COMMIT", "end"} - {"board.db"} <= set(points)


def test_a_damaged_outbox_is_named_and_kept(project):
    (project.state / "sync.db").write_bytes(b"damaged" * 100)

    result = project.run("sync", "--json")

    assert (result.exit_code, result.json["code"]) == (6, "platform_error")
    assert str(project.state / "sync.db") in result.json["message"]
    assert (project.state / "sync.db").read_bytes() == b"damaged" * 100


@pytest.mark.parametrize("name", ["journal.db", "notified.db"])
def test_other_damaged_state_is_dropped_with_a_warning(project, name):
    (project.state / name).write_bytes(b"damaged" * 100)

    [warning] = project.ok("sync")["warnings"]

    assert f"{name} was damaged" in warning
    assert (project.databases(), project.answers()) == (DATABASES, ["Postgres", "Plain text"])


def test_damage_in_the_new_state_is_not_blamed_on_an_old_database(project, tmp_path):
    project.ok("inbox")
    [(page,)] = project.sql("state.db", "SELECT rootpage FROM sqlite_master WHERE name = 'bases'")
    [(size,)] = project.sql("state.db", "PRAGMA page_size")
    with (project.state / "state.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    shutil.copy(Released(tmp_path / "other").state / "journal.db", project.state)

    assert str(project.state / "state.db") in project.run("sync", "--json").json["message"]
    assert "journal.db" in project.databases()


def assert_fenced(project):
    for name in CARRIED:
        # As the first release opened it, with its one migration.
        with pytest.raises(sqlite3.DatabaseError, match="a newer release wrote this file"):
            Database(project.state / name, [()])


def test_an_old_watcher_is_fenced_off_until_a_new_one_takes_over(tmp_path, phone):
    project = Released(tmp_path, phone.url)
    with holding_as_first_release(project.state / "watch.lock"):
        for _ in range(2):
            [warning] = project.ok("sync")["warnings"]
            assert "watcher of an older Clawban" in warning
            assert_fenced(project)
        assert "watcher of an older Clawban" in project.run("doctor").stdout
        assert "Stop it, and start" in project.run("watch").stderr

    with running(project.spawn("watch")) as watcher:
        project.ok("ask", "T-6", "--text", "Which columns?")
        wait_until(lambda: len(phone.got) > 1, watcher)
        assert project.ok("sync")["warnings"] == []

    assert project.databases() == DATABASES
    assert project.answers() == ["Postgres", "Plain text"]
    assert [text for _, text in phone.got] == ["Which currency?", "Which columns?"]


def test_an_old_watcher_cannot_begin_a_ledger_for_its_first_notification(project):
    (project.state / "notified.db").unlink()

    with holding_as_first_release(project.state / "watch.lock"):
        project.ok("sync")

    assert_fenced(project)


def test_a_kill_never_leaves_an_old_watcher_to_run_without_its_state(project, tmp_path):
    rows, points = project.rows(), []

    def watched_projects():
        for number in count():
            watched = Released(tmp_path / str(number))
            with holding_as_first_release(watched.state / "watch.lock"):
                yield watched

    with closing(watched_projects()) as projects:
        for killed, point in kill_at_each_point(projects):
            points.append(point)
            assert killed.rows() == rows, points
            killed.ok("sync", "--dry-run")
            assert killed.rows("state.db") == rows, points
            assert_fenced(killed)

    assert any(point.startswith("PRAGMA") for point in points)


def test_a_new_watcher_is_not_taken_for_an_old_one(project):
    with running(project.spawn("watch")) as watcher:
        wait_until(lambda: "Plain text" in project.answers(), watcher)

    assert project.databases() == DATABASES
