"""What an agent or a command leaves in the worktree does not turn Clawban against its owner."""

import pytest

from tests.work.git.test_hooks import install
from tests.work.shop import ONE_PASS, python

TASK = ("task", "Keep carts")


@pytest.mark.parametrize("name", ["action.json", "whole.diff", ".gitignore"])
def test_a_link_among_the_state_files_is_not_followed(shop, agent, name):
    mine = shop.folder / "README.md"
    agent.follows(developer=[{"run": [["ln", "-sf", str(mine), f".agent-state/{name}"]]}])
    shop.work(*TASK)

    assert mine.read_text() == "A shop.\n"
    assert not any(path.is_symlink() for path in (shop.worktree() / ".agent-state").iterdir())


def test_a_link_in_place_of_the_state_folder_is_not_followed(shop, agent, tmp_path):
    mine = tmp_path / "mine"
    mine.mkdir()
    (mine / "data.json").write_text("{}")
    swap = [["rm", "-r", ".agent-state"], ["ln", "-s", str(mine), ".agent-state"]]
    agent.follows(developer=[{"run": swap}])
    shop.work(*TASK)

    assert [path.name for path in mine.iterdir()] == ["data.json"]


def test_a_check_may_clean_the_worktree(shop, agent):
    shop.work(*TASK, "--check", "git clean -fdxq")

    assert agent.roles() == ONE_PASS


def test_with_no_sandbox_a_hook_sees_no_token(shop, agent, remote, tmp_path):
    seen = tmp_path / "seen"
    shop.settings(sandbox=False)
    shop.git("config", "core.hooksPath", ".githooks")
    shop.env["GH_TOKEN"] = "secret"
    hooks = ["post-index-change", "reference-transaction", "pre-commit", "pre-push"]
    script = f'#!/bin/sh\necho "$(basename $0)[$GH_TOKEN]" >> {seen}\n'
    install(shop.folder / ".githooks", dict.fromkeys(hooks, script))
    for command in (
        ["add", ".githooks"],
        ["commit", "-m", "Add hooks"],
        ["push", "origin", "main"],
    ):
        shop.git("-c", "core.hooksPath=/dev/null", *command)
    shop.ok("work", *TASK, "--agent-command", agent.command, "--push-only")

    assert seen.read_text().split() == ["pre-commit[]", "pre-push[]"] * 2  # First rehearsed.


def test_what_init_leaves_for_git_to_commit_stops_the_run(shop, agent):
    shop.settings(init=python("open('.env.local', 'w').write('SECRET=1')"))
    assert ".env.local" in shop.stops(*TASK)
    assert agent.roles() == []

    (shop.folder / ".git" / "info" / "exclude").write_text(".env.local")
    shop.work(*TASK)
    assert shop.changed_files() == ["change-1.txt"]


def test_half_a_surrogate_pair_is_replaced(shop, agent):
    agent.follows(
        developer=[{"result": {"summary": "Done \ud83d"}}],
        reviewer=[{"result": {"question": "Why \ud83d"}}],
    )

    assert "Why ?" in shop.stops(*TASK, code="needs_answer")
