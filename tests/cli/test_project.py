"""Setup, the config, and how commands find them."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.cli import Clawban

LOCAL = ("setup", "--adapter", "local")


def config(clawban):
    return clawban.folder / "config" / "clawban.json"


@pytest.mark.parametrize(
    "flags",
    [
        ("--file", "notes.txt"),
        ("--pick", "all"),
        ("--github-repo", "acme/shop"),
        ("--map-backlog", "Same", "--map-blocked", "same"),
        ("--adapter", "github", "--github-repo", "acme/shop", "--order", "updated"),
    ],
)
def test_a_refused_setup_leaves_the_config(clawban, flags):
    before = config(clawban).read_bytes()

    assert clawban.fails(*LOCAL, "--force", *flags) == (2, "usage")
    assert config(clawban).read_bytes() == before


def test_setup_again_keeps_the_board(clawban):
    assert "by position" in clawban.run(*LOCAL, "--force").stdout
    assert clawban.ok("show", "T-1")["ticket"]["title"] == "Keep carts"


def backups(clawban):
    return sorted(config(clawban).parent.glob("*.bak"))


def test_setup_again_keeps_each_setting_that_has_no_flag(clawban):
    typed = {"answered": "clear", "settle": 2, "poll": 7.5, "work": {"tries": 9}, "$schema": "s"}
    clawban.configure(**typed, pick="any")

    assert clawban.ok(*LOCAL, "--force", "--pick", "mine")["warnings"] == []
    assert json.loads(config(clawban).read_text()).items() >= (typed | {"pick": "mine"}).items()
    assert backups(clawban) == []


def test_each_unparsable_config_gets_a_backup_of_its_own(clawban):
    contents = [b'{"work": {"tries": 9},}', b"\xff\xfe\xff", b'["settle"]']

    for content in contents:
        config(clawban).write_bytes(content)
        warning = clawban.run(*LOCAL, "--force").stderr
        assert f"kept as {backups(clawban)[-1]}. None of its settings" in warning

    assert [backup.read_bytes() for backup in backups(clawban)] == contents
    assert clawban.ok("next")["ticket"]["id"] == "T-1"


@pytest.mark.parametrize(
    ("fault", "is_named"),
    [
        ({"settle": -1}, True),
        ({"setle": 1}, True),
        ({"work": {"tries": "many"}}, True),
        ({"board": {"note": "Ask Ann"}}, False),
        ({"version": 2}, False),
    ],
)
def test_a_config_with_a_fault_is_backed_up_and_the_rest_carried_over(clawban, fault, is_named):
    clawban.configure(poll=7, **fault)
    before = config(clawban).read_bytes()

    [warning] = clawban.ok(*LOCAL, "--force")["warnings"]

    [backup], [key] = backups(clawban), fault
    assert (backup.read_bytes(), str(backup) in warning) == (before, True)
    assert (f"Not carried over: {key}." in warning) is is_named
    assert json.loads(config(clawban).read_text())["poll"] == 7
    assert clawban.ok("next")["ticket"]["id"] == "T-1"


def test_a_file_outside_the_project_stays_out_of_the_config(clawban, tmp_path):
    clawban.ok(*LOCAL, "--force", "--file", tmp_path / "synced.md")
    clawban.ok("sync")

    assert "Keep carts" in (tmp_path / "synced.md").read_text()
    assert "synced" not in config(clawban).read_text()


@pytest.mark.parametrize("command", [("next",), ("show", "T-1"), ("sync",), ("watch",)])
def test_without_a_config_nothing_is_written(fresh, command):
    assert fresh.fails(*command) == (3, "not_configured")
    assert list(fresh.folder.iterdir()) == []


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"{}", b"\xff\xfe\xff"])
def test_a_broken_config(clawban, content):
    config(clawban).write_bytes(content)

    assert clawban.fails("next") == (3, "invalid_config")
    clawban.ok(*LOCAL, "--force")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("adapter", "jira"),
        ("pik", "mine"),
        ("settle", -1),
        ("file", "../a.md"),
        ("file", "/a.md"),
        ("board", {"executable": "gh"}),
    ],
)
def test_a_wrong_value_is_named(clawban, key, value):
    clawban.configure(**{key: value})

    result = clawban.run("show", "T-1", "--json")

    assert (result.exit_code, result.json["code"]) == (3, "invalid_config")
    assert f"invalid: {key}" in result.json["message"]


def test_a_config_as_windows_saves_it(clawban):
    text = json.dumps(json.loads(config(clawban).read_text()), indent=2)
    config(clawban).write_text(text, encoding="utf-8-sig", newline="\r\n")

    assert clawban.ok("next")["ticket"]["id"] == "T-1"


def test_commands_walk_up_to_the_config(clawban):
    below = Clawban(clawban.folder / "src" / "shop")
    below.folder.mkdir(parents=True)

    below.ok("sync")

    assert "Keep carts" in clawban.todo.read_text()
    assert list(below.folder.iterdir()) == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_worktrees_share_the_board_and_the_file(clawban, tmp_path):
    def git(*args):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        command = ["git", *identity, *args]
        return subprocess.check_output(command, cwd=clawban.folder, env=env, text=True)

    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add the config")
    git("worktree", "add", "-q", tmp_path / "linked")
    linked = Clawban(tmp_path / "linked")

    linked.ok("start", "T-1")
    linked.ok("sync")

    assert git("ls-files").split() == ["config/clawban.json"]
    assert clawban.fails("next") == (5, "already_in_progress")
    assert "#inprogress" in clawban.todo.read_text()
    assert {path.name for path in linked.folder.iterdir()} == {".git", "config"}
