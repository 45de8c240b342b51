"""The Claude Code runner, against a strict stand-in that can end in any way."""

import json
import os
import shlex
import sys

import pytest

from clawban.app.config.work import Role
from clawban.work.agents.base import AgentUnavailableError, Reply
from tests.fakes.agents import claude as stand_in
from tests.fakes.agents.calls import agent_with, call_in

SUCCESS = {"type": "result", "subtype": "success", "is_error": False, "total_cost_usd": 0.25}


class StandIn:
    def __init__(self, folder):
        self.folder = folder

    def run(self, result=None, **changes):
        """The reply, and what the CLI was given."""
        (self.folder / "result.json").write_text(json.dumps(SUCCESS | (result or {})))
        reply = agent_with("claude", None).run(call_in(self.folder, **changes))
        return reply, json.loads((self.folder / "seen.json").read_text())


@pytest.fixture
def claude(tmp_path, monkeypatch):
    executable = tmp_path / "stand-in"
    command = shlex.join([sys.executable, stand_in.__file__])
    executable.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    executable.chmod(0o755)
    monkeypatch.setenv("CLAWBAN_CLAUDE", str(executable))
    monkeypatch.setenv("STAND_IN_FOLDER", str(tmp_path))
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    return StandIn(tmp_path)


def test_a_reviewer_can_only_read_and_returns_its_result_and_cost(claude, tmp_path):
    verdict = {"approved": False, "problems": ["one\u2028line"]}
    reply, seen = claude.run({"structured_output": verdict})

    call = call_in(tmp_path)
    assert reply == Reply(verdict, dollars=0.25)
    assert (seen["prompt"], seen["json_schema"]) == (call.prompt, call.schema)
    assert (seen["cwd"], seen["max_budget_usd"]) == (str(call.folder), 2.5)
    assert seen["tools"] == ["Read", "Grep", "Glob"]
    assert seen["settings"]["permissions"] == {"allow": []}
    assert '"init"' in call.transcript.read_text()


@pytest.mark.parametrize(
    ("role", "configured", "used"),
    [
        (Role.PR_CREATOR, None, "haiku"),
        (Role.COMMENT_HANDLER, None, "haiku"),
        (Role.TICKET_CREATOR, None, "sonnet"),
        (Role.PR_CREATOR, "opus", "opus"),
    ],
)
def test_the_model_of_a_role(claude, role, configured, used):
    assert claude.run(role=role, model=configured)[1]["model"] == used


def test_the_last_fraction_of_a_cent_is_still_a_valid_budget(claude):
    assert claude.run(dollars_left=0.001)[1]["max_budget_usd"] == 0.01


def test_a_sketch_is_shown_without_its_neighbours(claude, tmp_path):
    image = tmp_path / "sketch.png"
    image.write_bytes(b"\x89PNG")
    _, seen = claude.run(image=image)

    files = {os.path.basename(path): path for path in seen["added"]}
    assert files.keys() == {"sketch.png", "CLAUDE.md"}
    assert files["sketch.png"] in seen["prompt"]


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"env": [], "apiKeyHelper": 1, "permissions": {"deny": [1, "\\u0000"]}}']
)
def test_settings_that_are_broken_are_left_out(claude, tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    settings = claude.run()[1]["settings"]

    assert (settings["env"], "apiKeyHelper" in settings) == ({}, False)
    assert settings["sandbox"]["enabled"]


@pytest.mark.parametrize(
    ("result", "problem"),
    [
        ({"result": "I added the rate limit."}, "I added the rate limit."),
        ({"subtype": "error_max_budget_usd", "is_error": True}, "error_max_budget_usd"),
        ({"is_error": True, "result": "Prompt is too long", "api_error_status": 400}, "too long"),
    ],
)
def test_a_failed_run_is_a_problem_that_still_costs(claude, result, problem):
    reply, _ = claude.run(result)

    assert (reply.result, reply.dollars) == (None, 0.25)
    assert problem in reply.problem


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        ("You've hit your limit · resets 3pm", None, "rate_limited"),
        ("Request rejected", 429, "rate_limited"),
        ("Not logged in · Please run /login", None, "not_authenticated"),
        ("API Error: Connection error.", None, "unreachable"),
        ("Try later", 529, "unreachable"),
    ],
)
def test_an_outage_is_no_fault_of_the_ticket(claude, text, status, code):
    with pytest.raises(AgentUnavailableError) as caught:
        claude.run({"is_error": True, "result": text, "api_error_status": status})
    assert caught.value.code == code
