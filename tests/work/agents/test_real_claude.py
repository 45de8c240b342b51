"""The real Claude Code, with an empty home and a scripted model."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError
from clawban.work.agents.base import AgentUnavailableError
from clawban.work.agents.claude import cost_in
from tests.fakes.agents.calls import (
    agent_with,
    call_in,
    refuse_namespaces,
    run_until_heard,
    wait_for,
)
from tests.fakes.agents.dialects import Claude
from tests.fakes.agents.model import Turn, model_or_skip
from tests.support.processes import PATIENCE, wait_until
from tests.support.tools import BUBBLEWRAP, need

APPROVED = {"question": None, "repository_notes": [], "approved": True, "problems": []}
PLAN = Turn("plan_creator", {"tasks": [{"title": "Use francs", "description": "Do."}], "notes": []})
DONE = {"done": True, "summary": "Done."}


@pytest.fixture
def tmp_path(tmp_path_outside_dev):
    return tmp_path_outside_dev


@pytest.fixture
def model(tmp_path):
    with model_or_skip(tmp_path / "home", Claude) as model:
        subprocess.run(["git", "init", "-q", tmp_path / "worktree"], check=True)
        yield model


@pytest.fixture
def no_bubblewrap(model, tmp_path, monkeypatch):
    need(BUBBLEWRAP)  # Where there is none to hide, Claude has another sandbox.
    (tmp_path / "bin").mkdir()
    for name in ("sh", "bash", "git", "socat", "touch", "env"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def claude(**settings):
    return agent_with("claude", None, **settings)


@pytest.mark.usefixtures("short_path")
def test_each_rejection_reaches_the_developer_in_its_conversation(shop, board, model):
    shop.env |= model.env
    rejected = Turn("gatekeeper", {"approved": False, "problems": ["Name the franc."]})
    model.expect(
        Turn("developer", DONE, "echo EUR > CURRENCY"),
        rejected,
        Turn("developer", DONE, "echo USD > CURRENCY"),
        rejected,
        Turn("developer", DONE, "echo CHF > CURRENCY"),
        Turn("gatekeeper", APPROVED),
    )
    shop.ok("work", "next", "--no-pr")

    *_, developer, judge = map(json.dumps, model.requests)
    assert (developer.count("## Ticket"), developer.count("Name the franc.")) == (1, 2)
    assert (judge.count("Role: gatekeeper"), judge.count("Role: developer")) == (1, 0)
    assert shop.commits() == ["Keep carts"]
    assert shop.git("show", f"{shop.branches()[0]}:CURRENCY") == "CHF\n"


def test_it_carries_a_ticket_to_a_validated_branch(shop, board, model):
    shop.env |= model.env
    model.expect(
        PLAN,
        Turn("developer", DONE, "echo CHF > CURRENCY"),
        Turn("reviewer", APPROVED),
        Turn("gatekeeper", APPROVED),
    )
    [work] = shop.ok("work", "next", "--no-pr", "--check", "grep CHF CURRENCY")["work"]

    assert not model.turns
    assert "Keep carts" in model.prompts("plan_creator")[0]
    assert "+CHF" in model.prompts("reviewer")[0]
    assert (shop.commits(), shop.changed_files()) == (["Use francs"], ["CURRENCY"])
    assert work["phase"] == "done"
    assert work["spent"]["dollars"] > 0


def test_when_clawban_is_killed_it_tidies_up_and_tells_its_cost(shop, board, model):
    shop.env |= model.env
    model.expect(PLAN, Turn("developer", DONE, "echo CHF > CURRENCY; sleep 600"))
    with shop.spawn("work", "next", "--no-pr") as clawban:
        wait_until(lambda: model.posts > 1 and (shop.worktree() / "CURRENCY").exists(), clawban)
        assert (shop.worktree() / ".bashrc").exists()
        clawban.kill()
    [transcript] = shop.folder.glob(".clawban/work/T-1/transcripts/*developer.log")
    wait_for(lambda: cost_in(transcript))
    assert not (shop.folder / ".git" / "config.lock").exists()

    model.turns.clear()
    model.expect(Turn("developer", DONE), Turn("reviewer", APPROVED), Turn("gatekeeper", APPROVED))
    [work] = shop.ok("work", "next", "--no-pr")["work"]
    assert shop.changed_files() == ["CURRENCY"]
    costs = [cost_in(path) for path in transcript.parent.glob("*.log")]
    assert (len(costs), work["spent"]["dollars"]) == (5, pytest.approx(sum(costs)))
    assert list(Path(model.env["HOME"], ".claude").rglob("*.jsonl")) == []


def test_what_its_sandbox_leaves_when_it_is_killed_is_not_committed(shop, board, model, tmp_path):
    shop.env |= model.env
    shop.settings(wrap=["sh", "-c", 'echo $$ > "$0"; exec "$@"', str(tmp_path / "pid")])
    model.expect(PLAN, Turn("developer", DONE, "echo CHF > CURRENCY; sleep 600"))
    with shop.spawn("work", "next", "--no-pr") as clawban:
        wait_until(lambda: model.posts > 1 and (shop.worktree() / "CURRENCY").exists(), clawban)
        assert (shop.worktree() / ".bashrc").exists()
        model.turns[0] = Turn("developer", DONE)
        model.expect(Turn("reviewer", APPROVED), Turn("gatekeeper", APPROVED))
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        _, progress = clawban.communicate(timeout=PATIENCE)

    assert (clawban.returncode, "exit code -9" in progress) == (0, True), progress
    assert shop.changed_files() == ["CURRENCY"]
    assert not (shop.folder / ".git" / "config.lock").exists()


def test_a_developer_s_commands_write_only_in_the_worktree(model, tmp_path):
    model.expect(Turn("developer", APPROVED, "touch inside ../outside"))

    assert claude().run(call_in(tmp_path, Role.DEVELOPER)).result == APPROVED
    assert (tmp_path / "worktree" / "inside").exists()
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(
    ("role", "name", "is_written"),
    [
        (Role.DEVELOPER, "worktree/new", True),
        (Role.DEVELOPER, "outside", False),
        (Role.REVIEWER, "worktree/new", False),
    ],
)
def test_only_the_developer_edits_and_only_the_worktree(model, tmp_path, role, name, is_written):
    model.expect(Turn(role, APPROVED, writes=tmp_path / name))

    assert claude().run(call_in(tmp_path, role)).result == APPROVED
    assert (tmp_path / name).exists() is is_written


@pytest.mark.parametrize("network", [False, True])
def test_the_developer_can_fetch_a_package_only_with_the_network(model, tmp_path, network):
    # Through the sandbox's proxy, as for any host but loopback.
    shell = f"curl -fsS --noproxy '' {model.url}/left-pad && npm cache verify && echo cached"
    model.expect(Turn("developer", APPROVED, shell))
    claude(network=network).run(call_in(tmp_path, Role.DEVELOPER))

    assert model.downloads == ["/left-pad"] * network
    assert ("cached" in model.tool_output()) is network


@pytest.mark.usefixtures("no_bubblewrap")
def test_without_bubblewrap_it_runs_nothing(model, tmp_path):
    model.expect(Turn("developer", APPROVED, "touch ../outside"))
    with pytest.raises(ClawbanError, match=r"no sandbox.*bubblewrap") as caught:
        claude(wrap=["env"]).run(call_in(tmp_path, Role.DEVELOPER))

    assert (caught.value.code, model.posts) == ("cli_missing", 0)
    assert "failIfUnavailable" not in caught.value.message


@pytest.mark.usefixtures("no_bubblewrap")
def test_without_bubblewrap_the_ticket_stays_in_the_backlog(shop, board, model):
    shop.env |= model.env
    failure = shop.run("work", "next", "--no-pr", "--json").json

    assert (failure["code"], model.posts) == ("cli_missing", 0)
    assert "bubblewrap" in failure["hint"]
    assert board.stage("T-1") == "backlog"


def test_the_check_calls_no_model_and_finds_what_is_wrong(model, tmp_path, monkeypatch):
    folder = tmp_path / "worktree"
    claude().check(folder)

    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(AgentUnavailableError, match="not signed in"):
        claude().check(folder)

    refuse_namespaces(tmp_path, monkeypatch)
    with pytest.raises(ClawbanError, match=r"no sandbox.*new namespace"):
        claude(wrap=["env"]).check(folder)
    assert (model.posts, os.listdir(folder)) == (0, [".git"])


def test_a_reply_is_heard_while_it_streams_and_an_interrupted_call_is_charged(model, tmp_path):
    model.expect(Turn("developer", "A long reply", "true", hangs=True))
    costs = []
    call = call_in(tmp_path, Role.DEVELOPER, on_cost=costs.append)
    run_until_heard(claude(), call, '"text_delta"')

    assert costs[-1] > 0


@pytest.mark.parametrize(
    ("text", "result", "problem"),
    [
        ('Fine.\n```json\n{"approved": true}\n```', {"approved": True}, None),
        ("I cannot: the disk is full.", None, "I cannot: the disk is full."),
    ],
)
def test_an_answer_in_words(model, tmp_path, text, result, problem):
    model.expect(*[Turn("reviewer", text)] * 2)  # It asks once more for the structured form.
    reply = claude().run(call_in(tmp_path))

    assert reply.result == result
    assert reply.problem == (problem and f"The agent's answer is not JSON: {problem}")


@pytest.mark.parametrize(
    ("status", "code"), [(429, "rate_limited"), (401, "not_authenticated"), (500, "unreachable")]
)
def test_an_outage_is_no_fault_of_the_ticket(model, tmp_path, status, code):
    model.expect(*[Turn("reviewer", status=status)] * 3)
    with pytest.raises(AgentUnavailableError) as caught:
        claude().run(call_in(tmp_path))
    assert caught.value.code == code


@pytest.mark.usefixtures("short_path")
def test_it_works_in_a_monorepos_package_under_its_instructions(shop, model):
    (package := shop.folder / "packages" / "web").mkdir(parents=True)
    (package / "CLAUDE.md").write_text("Prices are in francs.")
    shop.git("add", ".")
    shop.git("commit", "-m", "Add a package")
    shop.folder = package
    shop.settings()
    shop.env |= model.env
    writes = "echo CHF > CURRENCY; echo web > ../../LOCK; git add --all"
    model.expect(Turn("developer", DONE, writes), Turn("gatekeeper", APPROVED))
    shop.ok("work", "task", "Use francs", "--no-pr")

    assert "Prices are in francs." in json.dumps(model.requests[-1])
    assert shop.changed_files() == ["LOCK", "packages/web/CURRENCY"]
