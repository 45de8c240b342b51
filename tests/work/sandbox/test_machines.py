"""Machines with no sandbox, with a wrap, or with a loopback that all share."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from clawban.work.sandbox import Place, runner, seatbelt
from tests.fakes.agents.calls import refuse_namespaces, sandbox_with
from tests.support.processes import PATIENCE
from tests.work.git.test_hooks import install

TASK = ("task", "Keep carts")


def refusal(shop):
    shop.ok("create", "Keep carts")
    result = shop.run("work", "next", *shop.flags, "--json").json
    assert (shop.agent.roles(), shop.ok("show", "T-1")["ticket"]["stage"]) == ([], "stage:backlog")
    return f"{result['message']} {result['hint']}"


def test_a_kernel_that_refuses_is_found_before_any_call(shop, tmp_path, monkeypatch):
    refuse_namespaces(tmp_path, monkeypatch)
    said = refusal(shop)

    assert "No permissions to create new namespace" in said
    assert "apparmor_restrict_unprivileged_userns" in said
    shop.settings(sandbox=False)
    assert shop.work("next")["work"][0]["phase"] == "done"


def test_so_is_a_missing_bubblewrap(shop, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("git", "true"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    shop.env["PATH"] = str(tmp_path / "bin")

    assert "Install `bubblewrap`" in refusal(shop)


@pytest.mark.parametrize(
    "sandbox", [{"check": {}}, {"checks": {"ports": [80]}}, {"init": {"env": ["A=1"]}}, "none"]
)
def test_a_mistyped_setting_is_named(shop, sandbox):
    shop.configure(work={"sandbox": sandbox})
    result = shop.run("work", "status", "--json").json

    assert result["code"] == "invalid_config"
    assert "work.sandbox" in result["message"]
    assert "Settings" not in result["message"]


def test_a_wrap_covers_hooks_too(shop):
    install(shop.folder / ".git" / "hooks", {"commit-msg": 'echo "$WRAPPED" > "$1"'})
    shop.settings(wrap=["env", "WRAPPED=In the wrap"])
    shop.work(*TASK)

    assert shop.commits() == ["In the wrap"]


def test_in_a_wrap_the_worktree_gets_its_git_folder_back(shop, agent):
    shop.settings(wrap=["env"])
    agent.follows(developer=[{"run": [["rm", ".git"], ["git", "init", "-q"]]}])
    shop.work(*TASK)

    assert shop.changed_files() == ["change-1.txt"]


@pytest.mark.parametrize(
    "settings",
    [
        {"sandbox": False},
        {"network": True},
        {"wrap": ["env"]},
        {"sandbox": {"checks": {"ports": [5432]}}},
    ],
    ids=str,
)
def test_checks_that_could_meet_run_one_at_a_time(tmp_path, settings):
    sandbox, check = sandbox_with(**settings), "mkdir busy && sleep 0.2 && rmdir busy"
    (folder := tmp_path / "worktree").mkdir()

    def run(_):
        limits = {"log": tmp_path / "log", "timeout_seconds": PATIENCE}
        return sandbox.run(Place.CHECKS, ["sh", "-c", check], folder=folder, **limits).exit_code

    with ThreadPoolExecutor(3) as jobs:
        assert list(jobs.map(run, range(3))) == [0, 0, 0]


def test_on_macos_the_profile_names_no_path_and_git_is_private_too(
    shop, agent, tmp_path, monkeypatch
):
    """With a stand-in for `sandbox-exec`, which enforces nothing."""
    stand_in = f"""#!/bin/sh
        printf '%s\\n' "$2" > {tmp_path}/profile; shift 2
        while [ "$1" != -- ]; do echo "$1"; shift; done > {tmp_path}/parameters; shift; exec "$@"
    """
    install(tmp_path, {"bin/sandbox-exec": stand_in})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setattr(runner, "system", seatbelt)
    agent.follows(developer=[{"run": [["git", "tag", "mine"]]}])
    shop.work(*TASK)

    profile = (tmp_path / "profile").read_text()
    assert profile.count("(") == profile.count(")")
    assert str(tmp_path) not in profile
    assert f"={shop.worktree()}\n" in (tmp_path / "parameters").read_text()
    assert (shop.git("tag"), shop.changed_files()) == ("", ["change-1.txt"])
