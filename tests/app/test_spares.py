"""`git clean` and `git stash --all` lose no ticket, and no answer that Clawban has seen."""

import errno
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest
from filelock import FileLock

from clawban.adapters.local.schema import MIGRATIONS
from clawban.app import demo
from clawban.app.layout import keep_records
from clawban.app.project import open_project
from clawban.app.spares import Spares
from mdbridge.database import Database
from mdbridge.file import Settling, write_atomically
from mdbridge.sync.state import State
from tests.app.released import v0_1_0
from tests.support.cli import Clawban
from tests.support.processes import PATIENCE, running, wait_until
from tests.support.todo import answer, entry

CLEAN, CLEAN_ALL, STASH = ("clean", "-fdx"), ("clean", "-ffdx"), ("stash", "--all")
each_sweep = pytest.mark.parametrize("sweep", [CLEAN, CLEAN_ALL, STASH], ids=" ".join)

# Dies just before its Nth change to the state folder or the git folder.
DOOMED = """
import itertools, os, signal, sys
from pathlib import Path
from clawban.app.layout import Layout

fatal, points = int(sys.argv[1]), itertools.count()

def audit(event, args):
    writes = event == "open" and args[2] & os.O_CREAT
    if (writes or event in ("os.link", "os.rename", "os.remove")) and next(points) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sys.dont_write_bytecode = True
sys.addaudithook(audit)
Layout.at(Path.cwd()).prepare_state_dir()
"""


@pytest.fixture(autouse=True)
def _plain_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout


def init(folder, *tracked):
    folder.mkdir(exist_ok=True)
    git(folder, "init")
    git(folder, "add", *tracked)
    git(folder, "commit", "--allow-empty", "--message", "Begin")


def new_project(folder, title, *options):
    folder.mkdir(parents=True, exist_ok=True)
    project = Clawban(folder)
    project.ok("setup", "--adapter", "local", *options)
    project.configure(settle=0)
    project.ok("create", "--title", title)
    git(folder, "add", "config")
    git(folder, "commit", "--message", "Set up")
    return project


def sql(project, statement):
    with closing(sqlite3.connect(project.folder / ".clawban" / "board.db")) as board:
        return [row[0] for row in board.execute(statement)]


def titles(project):
    """After any command, the documented path reaches the board."""
    project.ok("show", "T-1")
    return sql(project, "SELECT title FROM tickets ORDER BY id")


def answers(project):
    return sql(project, "SELECT body FROM comments WHERE mark LIKE 'v1:answer:%' ORDER BY id")


def leave_an_answer_unsent(shop):
    shop.ok("ask", "T-1", "--text", "Redis or Postgres?")
    shop.ok("sync")
    answer(shop.todo, "T-1", "Postgres")
    with open_project(shop.folder) as project:
        project.sync.keep_answers(Settling(0))
    assert answers(shop) == []


def notices(project):
    checks = project.ok("doctor")["checks"]
    return [c["message"] for c in checks if (c["name"], c["status"]) == ("state", "notice")]


@pytest.fixture
def top(tmp_path):
    init(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def shop(top):
    """A local board that holds T-1. Git tracks its config, but not its todo file."""
    return new_project(top, "Keep carts")


@each_sweep
def test_the_board_and_an_unsent_answer_outlive_the_todo_file(shop, sweep):
    leave_an_answer_unsent(shop)

    git(shop.folder, *sweep)

    assert not shop.todo.exists()
    assert shop.ok("next")["ticket"]["title"] == "Keep carts"
    shop.ok("sync")
    assert answers(shop) == ["Postgres"]
    assert shop.todo.exists() == (sweep != STASH)


@pytest.mark.parametrize("sweep", [CLEAN, STASH, ("clean", "-fdX")], ids=" ".join)
def test_short_of_two_forces_git_leaves_the_folder_alone(shop, sweep):
    before = sorted((shop.folder / ".clawban").iterdir())

    git(shop.folder, *sweep)

    assert sorted((shop.folder / ".clawban").iterdir()) == before
    assert git(shop.folder, "status", "--porcelain") == ""


@pytest.mark.parametrize("is_ignored", [False, True])
@pytest.mark.parametrize("stashes", [1, 2])
def test_a_stash_pops_and_brings_back_no_old_board(shop, is_ignored, stashes):
    if is_ignored:
        (shop.folder / ".gitignore").write_text("TODO.md\n")
    shop.todo.write_text("My own note\n")
    shop.ok("sync")
    for number in range(stashes):
        (shop.folder / f"{number}.txt").touch()
        git(shop.folder, *STASH)
    shop.ok("create", "--title", "Dark mode")

    assert "neither popped nor dropped" in shop.ok("sync")["warnings"][0]
    for _ in range(stashes):
        git(shop.folder, "stash", "pop")
    shop.ok("sync")

    assert titles(shop) == ["Keep carts", "Dark mode"]
    assert "My own note" in shop.todo.read_text()
    assert "Dark mode" in entry(shop.todo, "T-2")


def test_only_a_stash_that_has_the_todo_file_holds_it_back(shop):
    shop.todo.unlink()
    (shop.folder / "scratch.txt").touch()
    git(shop.folder, *STASH)
    shop.ok("sync")
    assert shop.todo.exists()

    git(shop.folder, *STASH)
    git(shop.folder, "stash", "drop")
    shop.ok("sync")
    assert "Keep carts" in entry(shop.todo, "T-1")


@each_sweep
def test_a_config_that_goes_too_leaves_the_board_for_the_next_setup(top, sweep):
    project = Clawban(top)
    project.ok("setup", "--adapter", "local")
    project.ok("create", "--title", "Keep carts")

    git(top, *sweep)

    assert "has kept its state" in project.run("next", "--json").json["hint"]
    if sweep == STASH:
        git(top, "stash", "pop")
    else:
        project.ok("setup", "--adapter", "local")
    assert titles(project) == ["Keep carts"]


def test_setup_alone_protects_the_board_and_the_path_of_an_outside_todo_file(top, tmp_path):
    project, outside = Clawban(top), tmp_path / "notes.md"
    project.ok("setup", "--adapter", "local", "--file", outside)
    with closing(sqlite3.connect(top / ".clawban" / "board.db")) as board, board:
        board.execute("INSERT INTO tickets (title, stage, position) VALUES ('SQL', 'backlog', 1)")
    git(top, "add", "config")

    git(top, *CLEAN_ALL)

    assert str(outside) in json.dumps(project.ok("doctor"))
    project.ok("sync")
    assert "SQL" in entry(outside, "T-1")
    project.ok("setup", "--adapter", "local", "--force")
    git(top, *CLEAN_ALL)
    project.ok("sync")
    assert "SQL" in entry(project.todo, "T-1")


@each_sweep
def test_the_records_of_work_are_kept(shop, sweep):
    state = shop.folder / ".clawban"
    records = state / "work" / "T-1"
    records.mkdir(parents=True)
    (state / "worker.json").write_text("a name")
    (records / "history.jsonl").write_text("a history")
    (records / "ledger.json").write_text("an old budget")
    shop.ok("board")
    write_atomically(records / "ledger.json", b"a budget")
    keep_records(records)

    git(shop.folder, *sweep)
    shop.ok("board")

    kept = (state / "worker.json", records / "history.jsonl", records / "ledger.json")
    assert [path.read_text() for path in kept] == ["a name", "a history", "a budget"]


@pytest.mark.parametrize("sweep", [CLEAN, CLEAN_ALL], ids=" ".join)
def test_a_running_watcher_keeps_its_lock_and_goes_on(shop, sweep):
    def shows(ticket):
        return shop.todo.exists() and ticket in shop.todo.read_text()

    with running(shop.spawn("watch", "--settle", "0.1", "--poll", "3600")) as watcher:
        wait_until(lambda: shows("T-1"), watcher)
        # The watcher may put the folder back before git has finished, which git then reports.
        subprocess.run(["git", *sweep], cwd=shop.folder, capture_output=True)
        wait_until(lambda: shows("T-1"), watcher)

        assert "A watcher is already running" in shop.run("watch", "--json").json["message"]
        shop.ok("create", "--title", "Dark mode")
        wait_until(lambda: shows("T-2"), watcher)


def test_a_held_lock_stays_held(shop):
    lock = shop.folder / ".clawban" / "watch.lock"
    with FileLock(lock):
        shop.ok("board")
        git(shop.folder, *CLEAN_ALL)

        assert shop.fails("watch") == (5, "already_watching")


@pytest.mark.parametrize("restore", [shutil.copy, os.replace])
@pytest.mark.parametrize("is_after_a_clean", [False, True])
def test_a_backup_that_is_restored_stays_restored(shop, tmp_path, restore, is_after_a_clean):
    board = shop.folder / ".clawban" / "board.db"
    backup = shutil.copy(board, tmp_path)
    shop.ok("create", "--title", "Dark mode")
    if is_after_a_clean:
        git(shop.folder, *CLEAN_ALL)
        board.parent.mkdir()

    restore(backup, board)

    assert titles(shop) == ["Keep carts"]
    git(shop.folder, *CLEAN_ALL)
    assert titles(shop) == ["Keep carts"]


def test_a_clean_that_is_half_done_loses_nothing(shop):
    (shop.folder / ".clawban" / "board.db").unlink()

    assert titles(shop) == ["Keep carts"]


@pytest.mark.parametrize("name", ["board.db", "state.db"])
@pytest.mark.parametrize("has_tables", [False, True])
def test_a_blank_database_that_is_begun_during_a_clean_gives_way(shop, name, has_tables):
    leave_an_answer_unsent(shop)
    shop.todo.unlink()
    (path := shop.folder / ".clawban" / name).unlink()
    if not has_tables:
        path.touch()
    elif name == "board.db":
        Database(path, MIGRATIONS).close()
    else:
        State(path).close()

    shop.ok("sync")

    assert answers(shop) == ["Postgres"]


def test_a_damaged_database_can_be_deleted(shop):
    state = shop.folder / ".clawban" / "state.db"
    state.write_text("damaged " * 100)
    assert shop.fails("sync")[1] == "platform_error"

    state.unlink()

    shop.ok("sync")
    assert "Keep carts" in entry(shop.todo, "T-1")


def test_an_emptied_board_can_be_started_anew(shop):
    (shop.folder / ".clawban" / "board.db").write_bytes(b"")
    shop.ok("setup", "--adapter", "local", "--force")
    shop.ok("create", "--title", "Dark mode")
    git(shop.folder, *CLEAN_ALL)

    assert titles(shop) == ["Dark mode"]


def test_the_doctor_examines_the_spares_and_leaves_them_there(shop):
    assert notices(shop) == []
    git(shop.folder, *CLEAN_ALL)

    [notice] = notices(shop)

    assert "their spares" in notice
    assert not (shop.folder / ".clawban").exists()


@each_sweep
def test_a_project_that_gets_git_later_is_protected_by_its_next_command(clawban, sweep):
    init(clawban.folder, "--all")
    assert "would delete" in notices(clawban)[0]
    clawban.ok("show", "T-1")

    git(clawban.folder, *sweep)

    assert git(clawban.folder, "ls-files").split() == ["TODO.md", "config/clawban.json"]
    assert titles(clawban) == ["Keep carts"]


@each_sweep
def test_the_board_outlives_the_git_folder(shop, sweep):
    shutil.rmtree(shop.folder / ".git")
    assert titles(shop) == ["Keep carts"]

    init(shop.folder, "--all")
    assert git(shop.folder, "ls-files").split() == ["TODO.md", "config/clawban.json"]
    shop.ok("board")
    git(shop.folder, *sweep)

    assert titles(shop) == ["Keep carts"]
    assert git(shop.folder, "status", "--porcelain") == ""


@each_sweep
def test_the_projects_of_one_repository_each_keep_their_own(top, sweep):
    places = [".", "web", "apps/the [mobile] one"]
    projects = [new_project(top / place, place) for place in places]

    git(top, *sweep)

    assert [titles(project) for project in projects] == [[place] for place in places]
    assert git(top, "status", "--porcelain") == ""


def test_a_linked_worktree_puts_back_the_main_ones_board(shop, tmp_path):
    git(shop.folder, "worktree", "add", tmp_path / "linked")
    for folder in (shop.folder, tmp_path / "linked"):
        git(folder, *CLEAN_ALL)

    Clawban(tmp_path / "linked").ok("create", "--title", "Dark mode")

    assert titles(shop) == ["Keep carts", "Dark mode"]


@each_sweep
def test_a_submodule_keeps_its_board(top, tmp_path, sweep):
    init(tmp_path / "library")
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library")
    project = new_project(top / "library", "Keep carts")

    git(project.folder, *sweep)

    assert titles(project) == ["Keep carts"]
    assert git(project.folder, "status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["shop.git", ".bare"])
def test_a_worktree_of_a_bare_repository_keeps_its_board(top, tmp_path, name):
    git(tmp_path, "clone", "--bare", top, f"bare/{name}")
    git(tmp_path / "bare" / name, "worktree", "add", tmp_path / "bare" / "linked")
    project = new_project(tmp_path / "bare" / "linked", "Keep carts")

    git(project.folder, *CLEAN_ALL)

    assert project.ok("show", "T-1")["ticket"]["title"] == "Keep carts"


@each_sweep
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("is_whole_repository", [False, True])
def test_a_project_that_is_moved_or_copied_has_a_board_of_its_own(
    top, carry, is_whole_repository, sweep
):
    old = new_project(top / "web", "Keep carts")
    if is_whole_repository:
        new = Clawban(carry(top, top.with_name("store")) / "web")
    else:
        new = Clawban(carry(old.folder, top / "store"))
        git(top, "add", "--all")
        git(top, "commit", "--message", "Carry it")
    new.ok("create", "--title", "Dark mode")

    git(new.folder.parent, *sweep)

    if carry is shutil.copytree:
        assert titles(old) == ["Keep carts"]
    elif not is_whole_repository:
        assert titles(new_project(old.folder, "Another")) == ["Another"]
    assert titles(new) == ["Keep carts", "Dark mode"]


def test_a_folder_that_is_moved_aside_stays_as_it_was(shop, tmp_path):
    aside = (shop.folder / ".clawban").rename(tmp_path / "aside") / "board.db"
    before = aside.read_bytes()

    shop.ok("create", "--title", "Dark mode")

    assert titles(shop) == ["Keep carts", "Dark mode"]
    assert aside.read_bytes() == before


def test_a_gitignore_that_admits_every_folder_leaves_git_add_working(top):
    (top / ".gitignore").write_text("*\n!*/\n!*.json\n")
    project = new_project(top, "Keep carts")

    git(top, "add", "--all")
    assert git(top, "ls-files").split() == ["config/clawban.json"]
    assert "`git stash --all`" in notices(project)[0]
    git(top, *CLEAN)
    assert titles(project) == ["Keep carts"]


@pytest.mark.parametrize("sweep", [CLEAN, STASH], ids=" ".join)
def test_a_disk_without_hard_links_is_safe_from_all_but_two_forces(top, monkeypatch, sweep):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    project = new_project(top, "Keep carts")

    git(top, *sweep)

    assert titles(project) == ["Keep carts"]
    assert "would delete" in notices(project)[0]


@each_sweep
@pytest.mark.parametrize("is_upgraded", [False, True], ids=["0.1.0", "0.2.0"])
def test_a_released_project_is_protected_by_its_first_command(tmp_path, sweep, is_upgraded):
    project = Clawban(tmp_path / "project")
    v0_1_0.unpack(project.folder)
    if is_upgraded:  # Outside git, the folder is left as 0.2.0 left it.
        project.ok("sync", "--dry-run")
    init(project.folder, "config", "TODO.md")
    before = titles(project)

    for _ in range(2):
        git(project.folder, *sweep)
        project.ok("sync")

    assert titles(project) == before
    assert answers(project) == ["Postgres", "Plain text"]


def test_a_worktree_of_the_first_release_stays_where_it_is(shop):
    worktree = shop.folder / ".clawban" / "worktrees" / "T-1"
    git(shop.folder, "worktree", "add", worktree)
    (worktree / "half.txt").write_text("Half done")

    for sweep in (CLEAN, STASH):
        git(shop.folder, *sweep)

    assert git(worktree, "status", "--porcelain") == "?? half.txt\n"
    assert Clawban(worktree).ok("show", "T-1") == shop.ok("show", "T-1")


@pytest.mark.slow
@pytest.mark.parametrize("is_cleaned", [False, True], ids=["protecting", "putting back"])
def test_a_kill_at_any_point_loses_nothing(clawban, tmp_path, is_cleaned):
    clawban.todo.unlink()
    init(clawban.folder, "config")
    if is_cleaned:
        clawban.ok("sync")
        clawban.ok("board")
        git(clawban.folder, *CLEAN_ALL)

    for fatal in count():
        project = Clawban(shutil.copytree(clawban.folder, tmp_path / str(fatal)))
        done = subprocess.run([sys.executable, "-c", DOOMED, str(fatal)], cwd=project.folder)
        assert titles(project) == ["Keep carts"]
        assert git(project.folder, "status", "--porcelain") == ""
        git(project.folder, *CLEAN_ALL)
        assert titles(project) == ["Keep carts"]
        if done.returncode != -signal.SIGKILL:
            break

    assert (done.returncode, fatal > 3) == (0, True)


@pytest.mark.parametrize("is_cleaned", [False, True], ids=["protecting", "putting back"])
def test_commands_that_race_end_up_on_one_board(clawban, is_cleaned):
    init(clawban.folder, "config")
    if is_cleaned:
        clawban.ok("board")
        git(clawban.folder, *CLEAN_ALL)

    for racer in [clawban.spawn("create", "--title", title) for title in "ABCD"]:
        _, stderr = racer.communicate(timeout=PATIENCE)
        assert racer.returncode == 0, stderr
    git(clawban.folder, *CLEAN_ALL)

    assert sorted(titles(clawban)) == [*"ABCD", "Keep carts"]


def test_a_verb_starts_no_git_and_renews_nothing(shop, monkeypatch):
    def forbidden(*arguments, **_):
        pytest.fail(f"Called with {arguments}")

    monkeypatch.setattr(subprocess, "run", forbidden)
    monkeypatch.setattr(Spares, "renew", forbidden)

    assert titles(shop) == ["Keep carts"]


def test_a_demo_in_a_repository_outlives_a_clean_and_starts_over_once_deleted(top):
    folder = top / "demo"
    answer(demo.prepare(folder).todo_file, "T-1", "Postgres")
    assert not demo.prepare(folder).is_asking

    git(top, *CLEAN)
    assert not demo.prepare(folder).is_asking

    shutil.rmtree(folder)
    assert demo.prepare(folder).is_asking
    assert len(titles(Clawban(folder))) == 3
