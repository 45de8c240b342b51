"""What would fail every ticket is found before one is taken."""

import shutil

import pytest

from tests.work.preflight.conftest import commit
from tests.work.shop import asks, python

SCRIPT = "#!/bin/sh\n"


@pytest.fixture
def refusal(shop, agent, board):
    """The code and the message of a run that has to leave the board as it was."""

    def run(*args):
        result = shop.run("work", *(args or ["next"]), *shop.flags, "--json")
        assert result.json["status"] == "error", result
        assert (board.stage("T-1"), agent.roles()) == ("backlog", [])
        return result.json["code"], result.json["message"]

    return run


def commit_script(shop, mode):
    path = shop.folder / "bin" / "check"
    path.parent.mkdir()
    path.write_text(SCRIPT)
    path.chmod(mode)
    shop.git("add", "bin")
    shop.git("commit", "-m", "Add a check")


@pytest.mark.parametrize("command", [["next"], ["next", "--loop"], ["ticket", "T-1"]], ids=" ".join)
def test_a_missing_check(shop, refusal, command):
    shop.settings(checks=[["true"], ["no-such-linter", "."]])

    assert refusal(*command) == (
        "cli_missing",
        "`no-such-linter .` cannot run: `no-such-linter` was not found.",
    )
    assert shop.branches() == []


def test_a_missing_init_command(shop, refusal):
    shop.settings(init=["no-such-installer"])

    assert "`no-such-installer` was not found" in refusal()[1]


def test_a_program_that_is_missing_inside_the_wrap(shop, refusal):
    shop.settings(wrap=["env", "PATH=/usr/bin:/bin"], checks=[["clawban", "--version"]])

    assert "not found inside `work.wrap`" in refusal()[1]


def test_a_script_that_is_not_committed(shop, refusal):
    (shop.folder / "check").write_text(SCRIPT)
    (shop.folder / "check").chmod(0o755)
    shop.settings(checks=[["./check"]])

    assert "`./check` is not on the base `main`" in refusal()[1]


def test_a_script_that_is_not_executable(shop, refusal):
    commit_script(shop, 0o644)
    shop.settings(checks=[["bin/check"]])

    assert "is not executable" in refusal()[1]


def test_a_script_of_the_base_passes_though_the_checkout_lacks_it(shop, board):
    commit_script(shop, 0o755)
    (shop.folder / "bin" / "check").unlink()
    shop.work("next", "--check", "./bin/check")

    assert board.stage("T-1") == "in-review"


def test_a_program_that_init_makes_passes(shop, board):
    (shop.folder / ".git" / "info" / "exclude").write_text("made")
    make = f"import os; open('made', 'w').write({SCRIPT!r}); os.chmod('made', 0o755)"
    shop.settings(init=python(make), checks=[["./made"]])
    shop.work("next")

    assert board.stage("T-1") == "in-review"


def test_a_program_that_init_fails_to_make(shop, refusal):
    shop.settings(init=["true"], checks=[[".venv/bin/pytest"]])

    assert refusal()[0] == "cli_missing"


def test_a_remote_that_is_gone(shop, refusal, tmp_path):
    shop.git("remote", "add", "origin", tmp_path / "gone.git")

    assert refusal()[0] == "unreachable"


def test_a_remote_that_takes_no_push(shop, remote, refusal, tmp_path):
    shop.git("remote", "set-url", "--push", "origin", tmp_path / "gone.git")
    shop.flags = ("--agent-command", shop.agent.command, "--push-only")

    assert "takes no push" in refusal()[1]


def test_a_missing_gh(shop, remote, refusal):
    shop.env["GH_REPO"] = "acme/shop"
    shop.flags = ("--agent-command", shop.agent.command)

    assert refusal()[0] == "cli_missing"


def test_a_remote_that_is_not_github(shop, remote):
    result = shop.run("work", "task", "Keep carts", "--agent-command", shop.agent.command)

    assert "--push-only" in result.stderr


@pytest.mark.parametrize("version", ["2.37.1 (Apple Git-137.1)", "1.99.0"])
def test_a_git_that_is_too_old(stand_in, refusal, version):
    old = f'case "$*" in *" version") echo "git version {version}"; exit;; esac'
    stand_in("git", f'{old}; exec {shutil.which("git")} "$@"')

    assert refusal() == (
        "cli_missing",
        f"`clawban work` needs git 2.38 or newer, and this is git version {version}.",
    )


@pytest.mark.parametrize("file", [".gitattributes", "art/.gitattributes"])
def test_git_lfs_is_not_installed(shop, stand_in, refusal, file):
    commit(shop, {file: "*.png filter=lfs diff=lfs merge=lfs -text\n"})
    without = 'case "$*" in *" lfs "*) exit 1;; esac'
    stand_in("git", f'{without}; exec {shutil.which("git")} "$@"')

    assert refusal() == ("cli_missing", "The repository uses Git LFS, which is not installed.")


def test_no_name_to_commit_in(shop, refusal):
    shop.git("config", "user.name", "")

    assert refusal() == ("usage", "Git does not know in whose name to commit.")


def test_a_kept_check_that_has_gone_is_found_before_the_work_resumes(shop, agent, tmp_path):
    check = tmp_path / "check"
    check.write_text(SCRIPT)
    check.chmod(0o755)
    agent.follows(developer=[asks("Redis or Postgres?")])
    shop.stops("task", "Keep carts", "--check", str(check), code="needs_answer")
    check.unlink()

    resume = ("work", "task", "Keep carts", "--answer", "Redis", *shop.flags)
    assert shop.fails(*resume) == (6, "cli_missing")
    assert agent.roles() == ["developer"]


def test_a_resumed_ticket_needs_no_base_again(shop, agent):
    shop.git("switch", "--detach")
    agent.follows(developer=[asks("Which file?")])
    shop.stops("task", "Keep carts", "--base", "main", code="needs_answer")

    [work] = shop.work("task", "Keep carts", "--answer", "carts.json")["work"]

    assert work["phase"] == "done"
    assert shop.fails("work", "task", "Show totals", *shop.flags) == (2, "usage")
