"""The todo file and its archive stay out of git, and can be got back once git has taken them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import Clawban
from tests.support.todo import tick

MINE = "- [ ] Call the dentist\n  Before Friday.\n"


def git(clawban, *arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    done = subprocess.run(command, cwd=clawban.folder, capture_output=True, text=True, check=True)
    return done.stdout


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    clawban = Clawban(tmp_path)
    git(clawban, "init")
    return clawban


def set_up(clawban, *flags):
    clawban.ok("setup", "--adapter", "local", *flags)
    clawban.configure(settle=0)
    git(clawban, "add", "--all")
    git(clawban, "commit", "--message", "Set up")


def archive_a_ticket(clawban):
    clawban.ok("create", "--title", "Keep carts", "--body", "They are lost.")
    clawban.ok("sync")
    tick(clawban.todo, "T-1")
    clawban.ok("tidy")


def kept_in(warning):
    return Path(re.search(r"is kept in (.*)\. To get it back, copy that over", warning)[1])


@pytest.mark.parametrize("name", ["TODO.md", "my notes/[a] *.md"])
def test_setup_creates_a_file_that_git_ignores(repo, name):
    set_up(repo, "--file", name)
    assert (repo.folder / name).read_text() == "# To do\n"
    assert git(repo, "ls-files") == "config/clawban.json\n"


def test_setup_does_not_fill_the_place_of_a_tracked_file(repo):
    repo.todo.write_text(MINE)
    set_up(repo)
    repo.todo.unlink()
    repo.ok("setup", "--adapter", "local", "--force")
    assert not repo.todo.exists()


@pytest.mark.parametrize("is_tracked", [False, True])
def test_the_archive_stays_out_of_git_unless_the_file_is_tracked(repo, is_tracked):
    if is_tracked:
        repo.todo.write_text(MINE)
    set_up(repo)
    archive_a_ticket(repo)
    changes = " M TODO.md\n?? TODO.archive.md\n" if is_tracked else ""
    assert git(repo, "status", "--porcelain") == changes


def test_both_files_can_be_got_back_long_after_a_clean(repo):
    set_up(repo)
    repo.todo.write_text(MINE)
    archive_a_ticket(repo)
    files = [repo.todo, repo.folder / "TODO.archive.md"]
    texts = [path.read_text() for path in files]

    git(repo, "clean", "-ffdx")
    warnings = repo.ok("sync")["warnings"]
    for number in range(8):
        repo.ok("create", "--title", f"Job {number}")
        assert repo.ok("sync")["warnings"] == []

    assert [kept_in(each).read_text() for each in warnings] == texts
    assert len(list(kept_in(warnings[0]).parents[1].glob("*.md"))) == 6


def test_a_replaced_file_is_told_from_an_edited_one_even_outside_git(tmp_path):
    clawban = Clawban(tmp_path)
    clawban.ok("setup", "--adapter", "local")
    clawban.todo.write_text(MINE)
    clawban.ok("sync")
    clawban.todo.write_text(edited := MINE.replace("Friday", "Monday"))
    assert clawban.ok("sync")["warnings"] == []

    clawban.todo.write_text("- [ ] Someone else's list\n")
    [warning] = clawban.ok("sync")["warnings"]

    assert "was replaced" in warning
    shutil.copy(kept_in(warning), clawban.todo)
    assert clawban.ok("sync")["warnings"] == []
    assert clawban.todo.read_text() == edited
