"""A fault of the machine or the repository costs no call, is told once, and blocks no ticket."""

import shutil
import socket
import subprocess
import tempfile

import pytest

from clawban.work.preflight import recheck
from tests.support.processes import wait_until
from tests.support.tools import GPG, SSH_KEYGEN, need
from tests.work.preflight.conftest import commit, write_script
from tests.work.shop import SHORT_PASS, asks, python

NIGHT = ("next", "--until-empty")


def sh(script):
    return ["sh", "-c", script]


@pytest.fixture
def fault(shop, agent, board):
    """The terminal's text of a night with two tickets, which has to leave both as they were."""
    board.add_ticket("Round totals")

    def run():
        result = shop.run("work", *NIGHT, "--jobs", "2", *shop.flags)
        assert result.exit_code in (5, 6), result
        assert (board.stage("T-1"), board.stage("T-2")) == ("backlog", "backlog")
        assert (agent.roles(), shop.branches(), shop.ok("work", "status")["work"]) == ([], [], [])
        assert "T-1" not in shop.git("worktree", "list")
        return result.stderr

    return run


def sign_with(shop, **settings):
    for name, value in {"commit.gpgSign": "true", **settings}.items():
        shop.git("config", name, str(value))


@pytest.fixture
def ssh_key(shop, tmp_path):
    """Sign with an ssh key, and return the function that changes its passphrase."""
    need(SSH_KEYGEN)
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    shop.env["SSH_AUTH_SOCK"] = None
    sign_with(shop, **{"gpg.format": "ssh", "user.signingKey": key})
    return lambda old, new: subprocess.run(
        ["ssh-keygen", "-q", "-p", "-P", old, "-N", new, "-f", key], check=True
    )


def test_a_locked_ssh_key(ssh_key, fault):
    ssh_key("", "made-up")
    told = fault()

    assert (told.count("Git cannot sign a commit."), "`ssh-add`" in told) == (1, True)


def test_a_locked_gpg_key(shop, fault):
    need(GPG)
    with tempfile.TemporaryDirectory() as home:  # A socket's path must be short.
        shop.env |= {"GNUPGHOME": home, "DISPLAY": None, "DBUS_SESSION_BUS_ADDRESS": None}
        with open(f"{home}/gpg-agent.conf", "w") as config:
            config.write("s2k-count 65536\ndefault-cache-ttl 0\n")
        make = ("--batch", "--passphrase", "made-up", "--quick-gen-key", "me <me@example.com>")
        try:
            subprocess.run(["gpg", *make, "ed25519"], env=shop.environment(), check=True)
            sign_with(shop)
            assert fault().count("Git cannot sign a commit.") == 1
        finally:
            subprocess.run(["gpgconf", "--kill", "gpg-agent"], env=shop.environment(), check=True)


def test_a_prompt_that_nobody_answers(shop, stand_in, fault, monkeypatch):
    monkeypatch.setattr(recheck, "SIGNING_SECONDS", 0.2)
    sign_with(shop, **{"gpg.program": stand_in("asking-gpg", "exec sleep 600")})

    assert "no answer came" in fault()


def test_a_key_that_locks_again_stops_the_run_and_loses_no_work(shop, agent, board, ssh_key):
    agent.follows(developer=[{"gate": "locking"}])
    with shop.spawn("work", *NIGHT, *shop.flags) as run:
        wait_until(lambda: agent.has_reached("locking"), run)
        ssh_key("", "made-up")
        agent.open("locking")
        assert "Git cannot sign a commit." in run.communicate()[1]
    assert "cannot sign" in shop.stops(*NIGHT)
    assert (board.stage("T-1"), agent.roles()) == ("in-progress", ["developer"])

    ssh_key("made-up", "")
    shop.work(*NIGHT)

    assert (board.stage("T-1"), agent.roles()) == ("in-review", SHORT_PASS)


def test_a_disk_that_fills_stops_the_run_and_costs_no_try(shop, agent, board, monkeypatch):
    shop.settings(checks=[sh("test ! -e change-1.txt -o -e change-2.txt")], tries=2)
    roomy = shutil.disk_usage(shop.folder)
    with monkeypatch.context() as patch:
        full = roomy._replace(free=0)
        patch.setattr(shutil, "disk_usage", lambda _: full if agent.roles() else roomy)
        for _ in range(2):
            assert "The disk is full." in shop.stops(*NIGHT)
    assert (board.stage("T-1"), agent.roles()) == ("in-progress", ["developer"])

    shop.work(*NIGHT)

    assert board.stage("T-1") == "in-review"


def test_a_filter_that_cannot_run(shop, fault):
    commit(shop, {".gitattributes": "README.md filter=vault\n"})
    shop.git("config", "filter.vault.smudge", "no-such-vault")
    shop.git("config", "filter.vault.required", "true")

    assert "no-such-vault" in fault()


def test_a_branch_in_the_way_of_ours(shop, board):
    shop.git("branch", "clawban")

    assert "refs/heads/clawban" in shop.stops(*NIGHT)
    assert (board.stage("T-1"), shop.branches()) == ("backlog", ["clawban"])


def test_an_init_that_fails_is_tried_on_the_mended_base(shop, board, fault):
    shop.settings(init=["cat", "lockfile"])
    assert fault().count("the init command failed") == 1

    commit(shop, {"lockfile": ""})
    shop.work("next")

    assert board.stage("T-1") == "in-review"


@pytest.mark.parametrize(
    "check",
    [
        sh("no-such-runner"),
        sh("./README.md"),
        python("print('make: *** [Makefile:2: test] Error 127'); raise SystemExit(2)"),
        [*python("")[:-2], "-m", "no_such_runner"],
    ],
    ids=["not found", "not executable", "make", "python -m"],
)
def test_a_check_that_cannot_run(shop, fault, check):
    shop.settings(checks=[check])

    assert fault().count("A check cannot run on the base.") == 1


def test_a_check_that_the_branch_breaks_is_the_tickets_fault(shop, agent, board):
    commit(shop, {"check.sh": "true"})
    shop.settings(checks=[["sh", "check.sh"]], tries=1)
    agent.follows(developer=[{"write": {"check.sh": "no-such-runner"}}])
    shop.stops("next")

    assert board.stage("T-1") == "blocked"


def test_a_program_that_goes_missing_meanwhile_blocks_nothing(shop, agent, board, stand_in):
    shop.settings(checks=[sh("runner")], tries=1)
    agent.follows(developer=[{"run": [["rm", str(stand_in("runner", "true"))]]}])

    assert shop.fails("work", *NIGHT, *shop.flags) == (6, "cli_missing")
    assert board.stage("T-1") == "in-progress"


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg", "pre-push"])
def test_a_hook_that_cannot_run(shop, remote, fault, name):
    shop.flags = ("--agent-command", shop.agent.command, "--push-only")
    write_script(shop.folder / ".git" / "hooks" / name, "no-such-linter")

    assert fault().count(f"cannot run on the base: the {name} hook") == 1


def test_hooks_that_refuse_only_the_rehearsal_are_no_fault(shop, board):
    hooks = shop.folder / ".git" / "hooks"
    write_script(hooks / "pre-commit", "test -e change-1.txt || { touch litter; exit 1; }")
    write_script(hooks / "commit-msg", '! grep -q "Try the hooks" "$1"')
    told = shop.run("work", "next", *shop.flags).stderr

    assert (board.stage("T-1"), shop.changed_files()) == ("in-review", ["change-1.txt"])
    assert ("the pre-commit hook" in told, "commit-msg" in told) == (True, False)


def test_a_rehearsal_that_is_killed_leaves_nothing_to_commit(shop, board, tmp_path):
    hook = write_script(shop.folder / ".git" / "hooks" / "pre-commit", "touch litter; sleep 600")
    with shop.spawn("work", "next", *shop.flags) as run:
        wait_until(lambda: any(tmp_path.glob(".local/state/clawban/worktrees/*/T-1/litter")), run)
        run.kill()
    hook.unlink()
    shop.work("next")

    assert (board.stage("T-1"), shop.changed_files()) == ("in-review", ["change-1.txt"])


def test_nothing_is_run_for_the_rehearsal_alone(shop, agent, board):
    shop.settings(init=["echo"], checks=[["true"]])
    agent.follows(developer=[asks("Which file?")])
    first = shop.run("work", "next", *shop.flags).stderr
    idle = shop.run("work", "next", *shop.flags).stderr

    # `init` is needed in the ticket's worktree, and in the clean checkout.
    assert (first.count("running echo"), first.count("running true")) == (2, 1)
    assert "running" not in idle


def test_a_spec_that_is_not_pushed_is_named_before_the_first_call(shop, board, remote):
    commit(shop, {"docs/spec.md": "Carts last a week.\n"})
    told = shop.run("work", "next", *shop.flags).stderr

    assert told.index("will not see your changes to docs/spec.md") < told.index("developer")


def test_a_spec_that_is_not_committed_is_named_too(shop):
    (shop.folder / "spec.md").write_text("Carts last a week.\n")
    told = shop.run("work", "task", "Do spec.md, in README.md and new.py.", *shop.flags).stderr

    assert told.index("names spec.md, which you have") < told.index("developer")


@pytest.mark.parametrize("settings", [{}, {"network": True}, {"sandbox": False}], ids=str)
def test_three_jobs_share_a_fixed_port(shop, board, settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    serve = f"import socket, time; s = socket.create_server({address}); time.sleep(0.2)"
    shop.settings(checks=[python(serve)], tries=1, **settings)
    board.add_ticket("Round totals")
    board.add_ticket("Expire carts")
    shop.work(*NIGHT, "--jobs", "3")

    assert [board.stage(f"T-{number}") for number in (1, 2, 3)] == ["in-review"] * 3
