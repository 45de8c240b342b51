import errno
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from watchdog.observers import Observer

from tests.support.cli import Clawban
from tests.support.processes import running, wait_until
from tests.support.todo import answer, entry
from tests.support.tools import SYSTEMD_ANALYZE, need

AWKWARD = 'my "shop" 100%n $HOME & café\'s'


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / AWKWARD).mkdir()
    (folder / "secrets").write_text("CLAWBAN_NOTIFY='nonsense://s3cret?a=1&b=2'\n")
    (folder / "click.py").write_text("raise SystemExit('The project shadowed a module.')")
    shop = Clawban(folder, {"CLAWBAN_NOTIFY": "nonsense://s3cret", "PATH": f"/bin:{folder}"})
    shop.ok("setup", "--adapter", "local")
    return shop


@pytest.mark.parametrize("python", ["python 100%", "$python's"])
def test_systemd_accepts_the_unit(shop, tmp_path, monkeypatch, python):
    need(SYSTEMD_ANALYZE)
    (tmp_path / python).symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(tmp_path / python))
    result = shop.run("service", "systemd", "--env-file", "secrets")
    (unit := tmp_path / "clawban.service").write_text(result.stdout)

    check = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)

    assert (check.returncode, check.stderr) == (0, "")
    folder = str(shop.folder).replace("%", "%%")
    assert f"\nWorkingDirectory={folder}\n" in result.stdout
    assert f"\nEnvironmentFile={folder}/secrets\n" in result.stdout
    assert "s3cret" not in result.stdout
    assert "systemctl --user enable" in result.stderr


def test_the_launchd_job_runs_a_watcher_with_the_environment_file(shop):
    text = shop.ok("service", "launchd", "--env-file", "secrets", "--poll-file")["unit"]
    job = plistlib.loads(text.encode())
    assert "s3cret" not in text
    assert job["ProgramArguments"][-1] == "--poll-file"
    process = subprocess.Popen(
        job["ProgramArguments"],
        cwd=job["WorkingDirectory"],
        env={"HOME": str(Path.home()), **job["EnvironmentVariables"]},  # As launchd does.
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    with running(process):
        assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d Watching ", process.stdout.readline())
        assert "CLAWBAN_NOTIFY" in process.stderr.readline()


@pytest.mark.parametrize(
    ("project", "todo", "guarded"),
    [
        ("code/shop", "code/shop/TODO.md", None),
        ("Documents/shop", "Documents/shop/TODO.md", "Documents"),
        ("code/shop", "Library/Mobile Documents/TODO.md", "Library/Mobile Documents"),
    ],
)
def test_launchd_logs_where_it_may_and_a_needed_grant_is_named(tmp_path, project, todo, guarded):
    for folder in (tmp_path / project, (tmp_path / todo).parent):
        folder.mkdir(parents=True, exist_ok=True)
    shop = Clawban(tmp_path / project, {"HOME": str(tmp_path)})
    shop.ok("setup", "--adapter", "local", "--file", tmp_path / todo)

    result = shop.run("service", "launchd")

    job = plistlib.loads(result.stdout.encode())
    log = str(tmp_path / "Library" / "Logs" / f"{job['Label']}.log")
    assert (job["StandardOutPath"], job["StandardErrorPath"]) == (log, log)
    named = re.findall("out of (.+), where .* Full Disk Access", result.stderr)
    assert named == ([str(tmp_path / guarded)] if guarded else [])


def test_what_a_unit_cannot_hold_is_refused(shop):
    assert shop.fails("service", "systemd", "--env-file", "missing") == (2, "usage")
    shop.env["PATH"] = "/bin\nRestart=no"
    assert shop.fails("service", "systemd") == (2, "usage")


def test_polling_sees_verbs_and_saves(clawban):
    with running(clawban.spawn("watch", "--poll-file", "--poll", "3600")) as process:
        wait_until(lambda: clawban.todo.exists() and "T-1" in clawban.todo.read_text(), process)
        clawban.ok("ask", "T-1", "--text", "Redis?")
        wait_until(lambda: "Redis?" in entry(clawban.todo, "T-1"), process)
        answer(clawban.todo, "T-1", "No")
        wait_until(lambda: "#backlog" in entry(clawban.todo, "T-1"), process)
    assert clawban.ok("show", "T-1")["ticket"]["comments"][0]["body"] == "No"


def test_without_file_events_the_error_names_the_flag(clawban, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(Observer, "start", refuse)
    result = clawban.run("watch")
    assert result.exit_code == 6
    assert re.search("limit reached.*--poll-file", result.stderr, re.S)
