"""A project that release 0.1.0 wrote goes on, with nothing lost and nothing repeated."""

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

from tests.app.released import v0_1_0
from tests.support.cli import Clawban
from tests.support.local import LocalPlatform
from tests.support.processes import PATIENCE, running, wait_until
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
from clawban.app.project import Project
from clawban.cli import root

fatal, points = int(sys.argv[1]), itertools.count()
connect, upgrade = sqlite3.connect, Project._upgrade_databases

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

def doomed(project):
    sqlite3.connect = traced
    sys.addaudithook(audit)
    upgrade(project)
    reach("end")
    os._exit(0)

Project._upgrade_databases = doomed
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

    assert phone.got == [(f"[{project.folder.name}] T-5 asks: Show prices", "Which currency?")]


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


def test_databases_that_0_2_0_copied_but_left_are_deleted_unread(project, tmp_path):
    project.ok("sync")
    project.sql("state.db", "DELETE FROM answers")
    rows = project.rows("state.db")
    for name in CARRIED:
        shutil.copy(Released(tmp_path / name).state / name, project.state)
        project.sql(name, "PRAGMA user_version = 1000")

    project.ok("sync", "--dry-run")

    assert (project.databases(), project.rows("state.db")) == (DATABASES, rows)


def test_a_watcher_upgrades_the_project_too(project):
    with running(project.spawn("watch")) as watcher:
        wait_until(lambda: "Plain text" in project.answers(), watcher)

    assert project.databases() == DATABASES
