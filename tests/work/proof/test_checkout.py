"""One clean checkout serves every ticket, and nothing in it outlasts a run but what `init` made."""

import json
import shutil

import pytest

from clawban.work.sandbox.home import CLEAN_CHECKOUT
from tests.work.git.test_hooks import install
from tests.work.proof.projects import (
    BASE_FAILS,
    NO_TEST_FAILS,
    NO_TESTS,
    changing,
    commands_run,
    commit,
    proof_of,
    work_on,
)

CHECK = ["sh", "tests/test.sh"]
PASSES = {"tests/test.sh": "true\n", ".gitignore": "node_modules\nbuilt\n"}
CODE_AND_TEST = {"code": "new\n", "tests/more": "1\n"}


def sh(script):
    return ["sh", "-c", script]


@pytest.fixture
def npm(shop, tmp_path):
    """An `npm ci` that installs one package at once."""
    install(tmp_path, {"bin/npm": "#!/bin/sh\nmkdir node_modules; echo good > node_modules/a\n"})
    shop.env["PATH"] = f"{tmp_path / 'bin'}:{shop.environment()['PATH']}"
    return ["npm", "ci"]


@pytest.mark.parametrize(
    ("files", "runs"),
    [({"code": "new\n"}, 2), ({"tests/more": "1\n"}, 2), (CODE_AND_TEST, 4)],
    ids=["code", "tests", "both"],
)
def test_a_mixture_that_equals_the_base_or_the_branch_is_not_run(shop, board, files, runs):
    commit(shop, PASSES)
    shop.settings(checks=[CHECK])
    work_on(shop, files)

    assert commands_run(shop, "sh") == runs


def test_a_base_that_fails_already_proves_nothing(shop, board):
    commit(shop, {"tests/test.sh": "false\n"})
    shop.settings(checks=[CHECK])
    work_on(shop, {"code": "new\n", "tests/test.sh": "test -e code\n"})
    proof = proof_of(shop)

    assert proof.confirmations == []
    assert "proves nothing" in proof.findings[0]
    assert not {BASE_FAILS, NO_TEST_FAILS} & set(proof.findings)


@pytest.mark.parametrize(("changed", "runs"), [("code", 1), ("package-lock.json", 3)])
def test_an_installer_is_repeated_only_for_other_manifests(shop, board, npm, changed, runs):
    commit(shop, PASSES | {"tests/test.sh": "grep good node_modules/a\n"})
    shop.settings(init=npm, checks=[CHECK])
    assert work_on(shop, {changed: "{}", "tests/more": "1\n"}).exit_code == 0

    in_the_worktree, for_the_second_mixture = 1, changed != "code"
    assert commands_run(shop, "npm") == in_the_worktree + runs + for_the_second_mixture


def test_what_init_builds_is_built_from_each_mixture(shop, board):
    commit(shop, PASSES | {"code": "old\n", "tests/test.sh": "grep old built\n"})
    shop.settings(init=["cp", "code", "built"], checks=[["./tests/test.sh"]])
    work_on(shop, {"code": "new\n", "tests/test.sh": "#!/bin/sh\ngrep new built\n"})

    assert BASE_FAILS in proof_of(shop).findings


@pytest.mark.parametrize(
    "place",
    ["left", "README.md", "node_modules/a", "node_modules/b", "~/left", "~/.npm/left"],
)
def test_what_a_check_writes_is_gone_for_the_next(shop, board, npm, place):
    commit(shop, PASSES)
    script = f"! grep -s evil {place} && grep good node_modules/a && echo evil > {place}"
    shop.settings(init=npm, checks=[sh(f"{script} && mkdir -p locked/in && chmod 0 locked")])
    result = work_on(shop, {"code": "new\n"})

    assert (result.exit_code, "fails on the base" in result.stderr) == (0, False)


@pytest.mark.parametrize(("touched", "downloads"), [("~/counter", 2), ("~/.npm/a", 3)])
def test_a_cache_outlasts_a_repeated_init_unless_a_check_has_changed_it(
    shop, board, touched, downloads
):
    init = "echo 1 > ~/counter; test -e ~/.npm/a || { touch ~/.npm/a; echo down''loading; }"
    shop.settings(init=sh(init), checks=[sh(f"echo 2 >> {touched}")])
    assert work_on(shop, {"code": "new\n"}).exit_code == 0

    [log] = (shop.folder / ".clawban" / "work").glob("*/commands.log")
    assert log.read_text().count("downloading") == downloads


@pytest.mark.parametrize(("network", "told"), [(False, "1"), (True, "")])
def test_uv_is_told_that_a_check_has_no_network(shop, board, network, told):
    check = sh(f'test "$UV_OFFLINE" = "{told}"')
    shop.settings(init=sh('test -z "$UV_OFFLINE"'), checks=[check], network=network, tries=1)

    assert work_on(shop, {"code": "new\n"}).exit_code == 0


def test_what_the_developer_writes_to_a_cache_reaches_no_check(shop, agent, board):
    shop.settings(checks=[sh("test ! -e ~/.npm/left")], tries=1)
    agent.follows(developer=[{"run": [sh("touch ~/.npm/left")]}])

    assert shop.work("next")["work"][0]["phase"] == "done"


def test_jobs_take_turns_and_each_sees_only_its_own_commit(shop, agent, board):
    board.add_ticket("Round totals")
    board.add_ticket("Expire carts")
    keys = ("T-1", "T-2", "T-3")
    shop.settings(checks=[sh("mkdir busy && sleep 0.2 && test $(ls | grep -c T-) -le 1")], tries=1)
    agent.follows(tickets={key: {"developer": [changing({key: key})]} for key in keys})
    shop.work("next", "--until-empty", "--jobs", "3")

    assert [board.stage(key) for key in keys] == ["in-review"] * 3
    assert shop.git("worktree", "list").count("+checks") == 1
    assert len(shop.branches()) == len(keys)


@pytest.mark.parametrize("damage", ["locks", "no folder", "no record", "no link"])
def test_what_a_kill_leaves_is_mended_and_clean_leaves_nothing(shop, board, npm, damage):
    board.add_ticket("Round totals")
    commit(shop, PASSES)
    shop.settings(init=npm, checks=[CHECK])
    work_on(shop, {"one": "1"})
    folder = shop.worktree().with_name(CLEAN_CHECKOUT)
    record = shop.git("-C", folder, "rev-parse", "--absolute-git-dir").strip()
    if damage == "locks":
        install(shop.folder / record, {"index.lock": "", "HEAD.lock": ""})
    elif damage == "no link":
        (folder / ".git").unlink()
    else:
        shutil.rmtree(folder if damage == "no folder" else record)
    assert work_on(shop, {"two": "2"}, "T-2").exit_code == 0

    shop.ok("work", "clean")
    assert CLEAN_CHECKOUT not in shop.git("worktree", "list")
    assert not list(folder.parent.rglob(CLEAN_CHECKOUT))


def test_the_branchs_attributes_change_neither_the_checkout_nor_the_diff(shop, agent, board):
    shop.settings(checks=[sh("! grep -q \"$(printf '\\r')\" README.md")], tries=1)
    hidden = {".gitattributes": "* -diff eol=crlf\n", "a.js": "evil() // \0\n"}
    agent.follows(developer=[{"write": hidden}])
    shop.work("next")

    assert "+evil() // ␀" in agent.prompts("gatekeeper")[0]
    assert (proof_of(shop).files, proof_of(shop).added) == (2, 2)


def test_a_setting_says_where_the_tests_are(shop, board):
    shop.settings(checks=[["true"]], tests=["qa/", "!spec/"])
    board.add_ticket("Round totals")
    work_on(shop, {"qa/cases": "1"})
    work_on(shop, {"spec/api.json": json.dumps({})}, "T-2")

    assert proof_of(shop).findings == [NO_TEST_FAILS]
    assert proof_of(shop, "T-2").findings == [NO_TESTS]
