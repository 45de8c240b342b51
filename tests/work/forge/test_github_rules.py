"""Workflows that have not run, the `workflow` scope, and a remote that is a fork."""

from pathlib import Path

import pytest

from clawban.forges.github.triggers import Change, sure_events
from tests.support import todo
from tests.work.forge.others import add_workflow

PULL, PUSH = {"pull_request"}, {"push"}
REFUSING_HOOK = """#!/bin/sh
echo 'refusing to allow an OAuth App to create or update workflow `.github/workflows/own.yml`' \\
  'without `workflow` scope' >&2
exit 1
"""


@pytest.mark.parametrize(
    ("on", "events"),
    [
        ("pull_request", PULL),
        ("[push, pull_request]", PULL | PUSH),
        ("\n  pull_request:\n  push:\n    branches: [main]", PULL),
        ("{schedule: [{cron: '0 0 * * *'}], workflow_dispatch: }", set()),
        ("{pull_request: {branches: [main]}}", set()),
        ("{pull_request: {branches: 'release/v[0-9]+'}}", PULL),
        ("{pull_request: {branches: ['*']}}", set()),
        ("{pull_request: {branches: ['release/**', '!release/v12']}}", set()),
        ("{pull_request: {branches-ignore: ['release/*']}}", set()),
        ("{pull_request: {types: [labeled]}}", set()),
        ("{pull_request: {paths: ['**.py']}}", PULL),
        ("{pull_request: {paths: ['**/README.md']}}", PULL),
        ("{pull_request: {paths: ['docs/**']}}", set()),
        ("{pull_request: {paths-ignore: ['*.md']}}", PULL),
        ("{pull_request: {paths-ignore: ['*.md', 'src/**']}}", set()),
        ("{push: {tags: ['v*']}}", set()),
        ("{push: {tags: ['v*'], branches: ['clawban/*']}}", PUSH),
        ("{push: {paths: ['**']}}", set()),
        ("[", set()),
        ("{pull_request: nonsense}", set()),
    ],
)
def test_which_events_start_a_workflow(on, events):
    change = Change("clawban/T-1", "release/v12", ["README.md", "src/cart.py"])

    assert sure_events(f"on: {on}", change) == events


def test_ci_that_has_not_run_is_not_green(shop, board, github):
    add_workflow(shop, "on: pull_request")
    shop.work("next")
    github.let_time_pass()
    [pull] = github.pulls

    loop = shop.run("work", "next", "--until-empty", *shop.flags)
    assert f"CI has not run on {pull.url}" in loop.stdout + loop.stderr
    assert "CI has not run" in shop.run("work", "report").stdout
    landing = shop.run("work", "land", "T-1")
    assert "close and reopen" in landing.stdout + landing.stderr
    assert pull.state == "OPEN"

    pull.add_check("tests", "SUCCESS")
    shop.ok("work", "land")
    assert pull.state == "MERGED"


def test_a_workflow_for_other_files_is_not_waited_for(shop, board, github):
    add_workflow(shop, "on: {pull_request: {paths: ['docs/**']}}")
    shop.work("next")
    github.let_time_pass()

    shop.ok("work", "land", "T-1")

    assert github.pulls[0].state == "MERGED"


def test_a_push_that_lacks_the_workflow_scope_goes_on_once_it_has_it(shop, agent, board, github):
    hook = Path(github.repository.git_folder, "hooks", "pre-receive")
    hook.write_text(REFUSING_HOOK)
    hook.chmod(0o755)

    shop.stops("next")

    assert "gh auth refresh -s workflow" in board.comments("T-1")[-1]
    assert "own.yml" not in board.comments("T-1")[-1]
    hook.unlink()
    todo.answer(shop.todo, "T-1", "Done.")
    shop.work("next")
    assert (board.stage("T-1"), len(github.pulls)) == ("in-review", 1)


def test_a_fork_of_the_boards_repository_is_named(shop, remote, github):
    fork = github.add_repository("me/shop")
    fork.parent, fork.git_folder = github.repository, github.repository.git_folder
    shop.env["GH_REPO"] = "me/shop"
    shop.todo.unlink(missing_ok=True)
    shop.ok("setup", "--force", *github.setup_args)
    github.add_ticket("Carts")

    result = shop.run("work", "next", *shop.flags)

    assert "me/shop is a fork of the board's repository" in result.stdout + result.stderr
    assert fork.pulls[0].body.count("Closes acme/shop#1") == 1
