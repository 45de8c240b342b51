"""The Codex runner, with the real CLI and a scripted model."""

import json
import subprocess

import pytest

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError
from clawban.work.agents.base import AgentUnavailableError, Reply
from tests.fakes.agents.calls import PIXEL, agent_with, call_in, refuse_namespaces, run_until_heard
from tests.fakes.agents.model import Turn, model_or_skip


@pytest.fixture
def model(tmp_path):
    with model_or_skip(tmp_path / "home") as model:
        subprocess.run(["git", "init", "-q", tmp_path / "worktree"], check=True)
        yield model


def run(folder, network=False, **changes):
    return agent_with("codex", None, network=network).run(call_in(folder, **changes))


def test_a_developer_writes_only_in_the_worktree_and_sees_no_key(model, tmp_path):
    shell = 'touch inside ../outside; touch "$TMPDIR/t" && echo "key=[$FAKE_MODEL_KEY]"'
    model.expect(Turn("developer", {"done": True}, shell))

    assert run(tmp_path, role=Role.DEVELOPER) == Reply({"done": True}, tokens=30)
    assert (tmp_path / "worktree" / "inside").exists()
    assert not (tmp_path / "outside").exists()
    assert "key=[]" in model.tool_output()


@pytest.mark.parametrize("network", [False, True])
def test_the_developer_can_fetch_a_package_only_with_the_network(model, tmp_path, network):
    shell = f"curl -sS --create-dirs -o ~/.npm/left-pad {model.url}/left-pad"
    model.expect(Turn("developer", {}, f"{shell} && echo fetched"))
    run(tmp_path, network, role=Role.DEVELOPER)

    assert model.downloads == ["/left-pad"] * network
    assert ("fetched" in model.tool_output()) is network
    assert not (tmp_path / "home" / ".npm").exists()


def test_in_a_wrap_with_the_network_it_has_a_cache_and_the_toolchains(model, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", "/opt/java")
    fetch = f'curl -sS --create-dirs -o "$npm_config_cache/left-pad" {model.url}/left-pad'
    model.expect(Turn("developer", {}, f'{fetch} && echo "$JAVA_HOME [$FAKE_MODEL_KEY]"'))
    agent_with("codex", network=True, wrap=["env"]).run(call_in(tmp_path, Role.DEVELOPER))

    assert model.downloads == ["/left-pad"]
    assert "/opt/java []" in model.tool_output()


def test_a_reply_is_heard_while_it_streams(model, tmp_path):
    model.expect(Turn("reviewer", "A long reply", hangs=True))
    run_until_heard(agent_with("codex", None), call_in(tmp_path), "agentMessage/delta")


def test_the_check_calls_no_model_and_finds_a_sandbox_that_cannot_start(
    model, tmp_path, monkeypatch
):
    agent_with("codex", None).check(tmp_path / "worktree")
    refuse_namespaces(tmp_path, monkeypatch)
    with pytest.raises(ClawbanError, match=r"no sandbox.*new namespace"):
        agent_with("codex", wrap=["env"]).check(tmp_path / "worktree")
    agent_with("codex", sandbox=False).check(tmp_path / "worktree")
    assert model.posts == 0


def test_a_reviewer_cannot_write(model, tmp_path):
    model.expect(Turn("reviewer", {"approved": True}, "touch inside"))

    assert run(tmp_path) == Reply({"approved": True}, tokens=30)
    assert "inside" in model.tool_output()
    assert not (tmp_path / "worktree" / "inside").exists()


def test_the_model_gets_the_prompt_the_schema_and_the_sketch(model, tmp_path):
    image = tmp_path / "sketch, v2.png"
    image.write_bytes(PIXEL)
    model.expect(Turn("reviewer", {}))
    run(tmp_path, image=image, model="chosen")

    (request,), call = model.requests, call_in(tmp_path)
    assert model.prompts("reviewer") == [call.prompt]
    assert (request["model"], request["text"]["format"]["schema"]) == ("chosen", call.schema)
    assert "data:image/png" in json.dumps(request["input"])


def test_prose_is_a_problem_even_if_it_sounds_like_an_outage(model, tmp_path):
    model.expect(Turn("reviewer", "The quota check is fine."))
    assert "not JSON" in run(tmp_path).problem


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (429, "rate_limited"),
        (401, "not_authenticated"),
        (500, "unreachable"),
        (None, "unreachable"),
    ],
)
def test_an_outage_is_no_fault_of_the_ticket(model, tmp_path, status, code):
    model.expect(Turn("reviewer", status=status))
    with pytest.raises(AgentUnavailableError) as caught:
        run(tmp_path)
    assert caught.value.code == code


def test_a_missing_key_is_a_sign_in_error(model, tmp_path, monkeypatch):
    monkeypatch.delenv("FAKE_MODEL_KEY")
    with pytest.raises(AgentUnavailableError) as caught:
        run(tmp_path)
    assert caught.value.code == "not_authenticated"
