"""Commands that are run from a folder which no longer exists."""

import json

import pytest
from click.testing import CliRunner

from clawban.cli import root


@pytest.fixture
def run(tmp_path, monkeypatch):
    folder = tmp_path / "gone"
    folder.mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    runner = CliRunner(env={"HOME": str(tmp_path)})
    return lambda command: runner.invoke(root, command, catch_exceptions=False)


@pytest.mark.parametrize(
    "command",
    [
        *("doctor", "wait T-1", "watch", "setup --adapter local", "next", "create --title Tax"),
        *("sync", "reopen", "board", "inbox", "tidy", "service systemd", "work clean"),
    ],
)
def test_the_error_names_the_cause_and_the_next_step(run, command):
    result = run(f"{command} --json")

    error = json.loads(result.stdout)
    assert (result.exit_code, error["code"]) == (2, "usage")
    assert error["message"] == "The current folder has been deleted."
    assert "`cd`" in error["hint"]


@pytest.mark.parametrize("command", ["--version", "next --help"])
def test_what_needs_no_folder_still_runs(run, command):
    assert run(command).exit_code == 0


def test_another_error_keeps_its_own_message(run):
    assert "Missing argument" in run("show").stderr
