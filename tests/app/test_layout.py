"""How commands find the project."""

import os
import subprocess

from tests.support.cli import Clawban


def test_commands_walk_up_to_the_config(clawban):
    below = Clawban(clawban.folder / "src" / "shop")
    below.folder.mkdir(parents=True)

    below.ok("sync")

    assert "Keep carts" in clawban.todo.read_text()
    assert list(below.folder.iterdir()) == []


def test_worktrees_share_the_board_and_the_file(clawban, tmp_path):
    def git(*args):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        command = ["git", *identity, *args]
        return subprocess.check_output(command, cwd=clawban.folder, env=env, text=True)

    clawban.todo.unlink()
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
