"""Git's writes to a file are told from a person's saves, with real git."""

import os
import subprocess
import time

import pytest

from clawban.app.git import GitFile

OPEN, TICKED, OTHER = "- [ ] Ship\n", "- [x] Ship\n", "- [ ] Ship it\n"


def let_the_clock_tick():
    time.sleep(0.03)  # File times are only as fine as the kernel's tick.


def git(todo, command):
    let_the_clock_tick()
    identity = ["-c", "user.name=Me", "-c", "user.email=me@example.com"]
    subprocess.run(
        ["git", *identity, *command.split()], cwd=todo.parent, check=True, capture_output=True
    )
    let_the_clock_tick()


def save_in_place(todo, text):
    todo.write_text(text)


def save_by_rename(todo, text):
    todo.with_suffix(".swap").write_text(text)
    os.replace(todo.with_suffix(".swap"), todo)


@pytest.fixture
def todo(tmp_path):
    todo = tmp_path / "TODO.md"
    git(todo, "init -b main")
    todo.write_text(OPEN)
    git(todo, "add TODO.md")
    git(todo, "commit -m first")
    git(todo, "switch -c other")
    todo.write_text(OTHER)
    git(todo, "commit -am second")
    git(todo, "switch main")
    return todo


@pytest.mark.parametrize(
    "commands",
    [
        ["restore TODO.md"],
        ["checkout -- TODO.md"],
        ["checkout other -- TODO.md"],
        ["reset --hard", "status"],
        ["switch -f other", "status"],
        ["restore TODO.md", "pull . other", "status"],
        ["stash", "status"],
        ["stash", "stash pop", "status"],
        ["stash", "stash apply", "status"],
    ],
    ids=", ".join,
)
def test_git_wrote_it(todo, commands):
    todo.write_text(TICKED)
    for command in commands:
        git(todo, command)
    assert GitFile(todo).was_written_by_git()


@pytest.mark.parametrize("save", [save_in_place, save_by_rename])
@pytest.mark.parametrize("text", [OPEN, OTHER, "- [ ] New\n"])
@pytest.mark.parametrize("command", ["version", "status", "commit --allow-empty -am third"])
def test_the_person_saved_it(todo, save, text, command):
    save(todo, TICKED)
    save(todo, text)
    git(todo, command)
    assert not GitFile(todo).was_written_by_git()


def test_git_writes_no_file_outside_a_repository(tmp_path):
    (tmp_path / "TODO.md").write_text(OPEN)
    assert not GitFile(tmp_path / "TODO.md").was_written_by_git()
