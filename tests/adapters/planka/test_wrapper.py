"""The wrapper on the real plankapy."""

import json
import subprocess

import pytest

from clawban.adapters.planka.connection import WRAPPER
from clawban.core.errors import ClawbanError
from tests.contract.steps import blocked_ticket, next_id, show
from tests.fakes.planka.server import HANG_UP
from tests.support.todo import answer


@pytest.fixture
def cli(plankapy_cli):
    return plankapy_cli


def test_the_whole_loop(clawban, platform):
    clawban.configure(settle=0)
    ticket = clawban.ok("create", "--title", "Größe 🎉")["ticket"]["id"]
    clawban.ok("ask", ticket, "--text", "Redis or Postgres?")
    clawban.ok("sync")
    answer(clawban.todo, ticket, "Postgres")

    offered = clawban.ok("next")["ticket"]

    assert (offered["title"], offered["comments"][0]["body"]) == ("Größe 🎉", "Postgres")


def test_it_says_who_is_signed_in_keeps_to_the_api_and_signs_out(platform, fake):
    requests = [
        json.dumps({"method": "GET", "path": path, "params": {}, "body": None})
        for path in ("/api/cards/1", f"{fake.url}/api/users/me")
    ]
    tokens = set(fake.tokens)

    done = subprocess.run(
        [platform.cli.with_name("python"), "-I", WRAPPER],
        input="\n".join(requests),
        env={name: value for name, value in platform.env.items() if value},
        capture_output=True,
        text=True,
        check=True,
    )

    whoami, missing, refused = map(json.loads, done.stdout.splitlines())
    assert whoami == {"url": fake.url, "user_id": platform.me.id}
    assert (missing["status"], refused["failure"]) == (404, "refused")
    assert set(fake.tokens) == tokens


def test_it_needs_no_sighup(platform, fake):
    as_on_windows = (
        "import enum, runpy, signal, sys; del signal.SIGHUP; "
        "signal.Signals = enum.IntEnum('Signals', {'SIGINT': 2, 'SIGTERM': 15}); "
        "runpy.run_path(sys.argv[1], run_name='__main__')"
    )

    printed = subprocess.check_output(
        [platform.cli.with_name("python"), "-I", "-c", as_on_windows, WRAPPER],
        input=b"",
        env={name: value for name, value in platform.env.items() if value},
    )

    assert json.loads(printed)["url"] == fake.url


def test_the_interpreter_is_found_in_pips_launcher_for_windows(clawban, platform, tmp_path):
    (python := platform.cli.with_name("python.exe")).symlink_to(platform.cli.with_name("python"))
    (launcher := tmp_path / "planka-cli.exe").write_bytes(
        b'MZ#!\0%s#!"%s"\nPK\x03\x04' % (bytes(100_000), bytes(python))
    )
    launcher.chmod(0o755)
    clawban.env["CLAWBAN_PLANKA"] = str(launcher)

    assert clawban.ok("create", "Carts")["ticket"]["title"] == "Carts"


def test_each_refused_sign_in_has_its_remedy(clawban, platform, tmp_path):
    platform.add_user("newcomer")
    for change, remedy in (
        ({"PLANKA_PASSWORD": "wrong"}, "password is wrong"),
        ({"PLANKA_USERNAME": "no name"}, "name or the password"),
        ({"PLANKA_USERNAME": platform.email("newcomer")}, "accept the terms"),
        ({"PLANKA_PASSWORD": None, "PLANKATOKENS": str(tmp_path)}, "planka-cli login"),
    ):
        clawban.env = platform.env | change
        reply = clawban.run("next", "--json").json
        assert (reply["code"], remedy in reply["hint"]) == ("not_authenticated", True)


def test_a_server_in_trouble_is_not_a_wrong_password(clawban, fake):
    for status, code in ((503, "platform_error"), (HANG_UP, "unreachable")):
        fake.fail("POST access-tokens", status, times=3)
        assert clawban.fails("show", "1") == (6, code)


def test_a_short_rate_limit_is_waited_out(clawban, fake, pauses):
    fake.fail("GET boards/*", 429, headers={"Retry-After": "7"})
    assert (next_id(clawban), pauses) == (None, [7])


@pytest.mark.parametrize("call", ["POST access-tokens", "GET users/me", "GET boards/*"])
@pytest.mark.parametrize(("headers", "seconds"), [({}, 60), ({"Retry-After": "600"}, 600)])
def test_a_long_or_unstated_rate_limit_is_not_tried_again(clawban, fake, call, headers, seconds):
    fake.fail(call, 429, headers=headers)

    reply = clawban.run("show", "1", "--json").json

    assert (reply["code"], reply["hint"]) == ("rate_limited", f"Try again in {seconds} seconds.")


def test_a_page_that_is_not_plankas_is_no_missing_ticket(clawban, fake):
    for status in (200, 302, 404):
        fake.fail("GET boards/*", status)
        assert clawban.fails("show", "1") == (6, "platform_error")


def test_a_failed_sign_out_does_not_hide_a_write(clawban, platform, fake):
    fake.fail("DELETE access-tokens/me", HANG_UP)

    assert platform.stage(blocked_ticket(clawban, platform)) == "blocked"


def test_a_revoked_token_leads_to_a_new_sign_in(board, platform, fake):
    ticket, known = platform.add_ticket("Keep carts"), set(fake.tokens)
    before = board.thread(ticket)
    [token] = fake.tokens.keys() - known
    del fake.tokens[token]

    assert board.thread(ticket) == before


def test_a_wrapper_that_hangs_is_ended_and_replaced(board, platform, fake, monkeypatch):
    ticket = platform.add_ticket("Keep carts")
    before = board.thread(ticket)

    with fake.lock, monkeypatch.context() as patch:
        patch.setattr("clawban.adapters.process.TIMEOUT_SECONDS", 0.05)
        with pytest.raises(ClawbanError, match="no answer within"):
            board.thread(ticket)

    assert board.thread(ticket) == before


def test_a_wrapper_that_crashes_is_quoted(clawban, tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho 'Out of memory' >&2\n")
    python.chmod(0o755)
    clawban.env["CLAWBAN_PLANKA_PYTHON"] = str(python)

    assert "Out of memory" in clawban.run("next", "--json").json["message"]


def test_a_projects_own_scripts_package_is_not_imported(clawban, platform):
    (clawban.folder / "scripts").mkdir()
    (clawban.folder / "scripts" / "__init__.py").write_text("raise RuntimeError")
    clawban.env["PYTHONPATH"] = str(clawban.folder)

    assert show(clawban, platform.add_ticket("Keep carts"))["title"] == "Keep carts"
