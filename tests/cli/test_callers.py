"""Who counts as an agent, and so may not do what only the person may."""

import json
import os
import subprocess

import pytest

from tests.cli.test_mcp import converse
from tests.support import todo

PERSON_ONLY = (5, "person_only")
COMMENT = ("comment", "T-1", "--text", "Postgres")


@pytest.fixture
def terminal():
    pty = pytest.importorskip("pty")
    ends = pty.openpty()
    yield ends[1]
    for end in ends:
        os.close(end)


@pytest.mark.parametrize("variable", ["CLAWBAN_AGENT", "CLAWBAN_ROLE"])
def test_a_name_or_a_role_in_the_environment_makes_an_agent(clawban, variable):
    clawban.ok("complete", "T-1", "--summary", "Done")
    clawban.ok("create", "Dark mode")
    clawban.ok("start", "T-2", "--as", "a1")
    clawban.env[variable] = "developer"

    assert clawban.fails(*COMMENT) == clawban.fails("close", "T-1") == PERSON_ONLY
    for call in (("release",), ("close",), ("edit", "--body", "Mine")):
        assert clawban.fails(*call, "T-2") == (5, "claimed")

    clawban.env[variable] = ""
    assert clawban.ok(*COMMENT)["changed"]


@pytest.mark.parametrize(
    ("env", "flags", "streams", "exit_code"),
    [
        ({"CLAWBAN_AGENT": "a1"}, (), ("stdin", "stdout", "stderr"), 0),
        ({"CLAWBAN_AGENT": "a1"}, (), ("stdout", "stderr"), 0),
        ({"CLAWBAN_AGENT": "a1"}, (), ("stdin", "stderr"), 0),
        ({"CLAWBAN_AGENT": "a1"}, (), ("stdin",), 5),
        ({"CLAWBAN_ROLE": "developer"}, (), ("stdin", "stdout", "stderr"), 5),
        ({}, ("--as", "a1"), ("stdin", "stdout", "stderr"), 5),
    ],
)
def test_at_a_terminal_only_an_exported_name_does_not_count(
    clawban, terminal, env, flags, streams, exit_code
):
    clawban.env |= env
    options = {"stdin": subprocess.DEVNULL} | dict.fromkeys(streams, terminal)

    with clawban.spawn(*COMMENT, *flags, **options) as process:
        process.communicate()

    assert process.returncode == exit_code
    assert clawban.ok("show", "T-1")["ticket"]["comment_count"] == (exit_code == 0)


def test_at_a_terminal_an_exported_name_claims_and_the_person_releases(clawban, terminal):
    def run(name, command):
        clawban.env["CLAWBAN_AGENT"] = name
        with clawban.spawn(command, "T-1", "--json", stdin=terminal, stderr=terminal) as process:
            return json.loads(process.communicate()[0])["ticket"]

    assert run("a1", "start")["claim"]["agent"] == "a1"
    assert run("a2", "release")["stage"] == "stage:backlog"


def test_only_the_person_confirms_held_edits(clawban):
    clawban.todo.write_text("".join(f"- [ ] Task {number} #agent\n" for number in range(11)))
    clawban.env["CLAWBAN_AGENT"] = "a1"

    assert clawban.fails("sync", "--yes") == PERSON_ONLY
    assert clawban.ok("sync")["held"]
    assert clawban.ok("list")["total"] == 1


def test_a_call_through_mcp_is_an_agents_even_with_no_name(clawban):
    clawban.ok("complete", "T-1", "--summary", "Done")
    clawban.ok("create", "Dark mode")
    clawban.ok("start", "T-2", "--as", "a1")
    clawban.ok("create", "Tax", "--body", "Ask the lawyers first")
    on_claimed = {"release": {}, "close": {}, "edit": {"title": "Mine"}, "move": {"top": True}}

    _, [*refused, _, shown] = converse(
        clawban.folder,
        [
            ("close", {"id": "T-1"}),
            *((tool, {"id": "T-2", **arguments}) for tool, arguments in on_claimed.items()),
            ("edit", {"id": "T-3", "body": ""}),
            ("show", {"id": "T-3", "all": True}),
        ],
    )

    assert [each["code"] for each in refused] == ["person_only", *["claimed"] * 4]
    assert shown["ticket"]["comments"][0]["body"].endswith("Ask the lawyers first")


def test_the_persons_tick_wins_over_a_claim_whoever_syncs(clawban):
    clawban.ok("start", "T-1", "--as", "a1")
    clawban.ok("sync")
    todo.tick(clawban.todo, "T-1")
    clawban.env["CLAWBAN_AGENT"] = "a2"

    clawban.ok("sync")

    assert clawban.ok("show", "T-1")["ticket"]["closed"]


@pytest.mark.parametrize("name", ["You", "Agent asked"])
def test_nobody_passes_for_the_person_or_the_agent_in_the_file(clawban, name):
    clawban.env["CLAWBAN_USER"] = name
    clawban.ok(*COMMENT)
    clawban.env["CLAWBAN_USER"] = None

    clawban.ok("sync")

    assert f"**Someone named {name}, " in todo.entry(clawban.todo, "T-1")
