"""The plugin in the real Claude Code, and the MCP server in the real Codex."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from clawban import __version__
from tests.fakes.agents.dialects import Claude, Codex, Use
from tests.fakes.agents.model import Turn, model_or_skip
from tests.support.processes import PATIENCE

ROOT = Path(__file__).parents[2]
PROMPT = "Role: developer\nGo on."


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    pytest.importorskip("mcp")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def run(dialect, folder, *args):
    done = subprocess.run(
        [dialect.program, *args],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done


def test_the_plugin_has_this_release_s_version():
    manifest = json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())

    assert manifest["version"] == __version__  # Claude Code updates it only when that changes.


def test_the_plugin_brings_the_skill_the_reminder_and_the_tools(clawban, tmp_path_factory):
    clawban.ok("start", "T-1")
    tool = "mcp__plugin_clawban_clawban__update"
    uses = [Use("Skill", {"skill": "clawban:clawban"}), Use(tool, {"id": "T-1", "text": "Half."})]
    with model_or_skip(tmp_path_factory.mktemp("claude") / "home", Claude) as model:
        run(Claude, ROOT, "plugin", "validate", "--strict", ".")
        run(Claude, ROOT, "plugin", "validate", "plugin")
        run(Claude, ROOT, "plugin", "marketplace", "add", "./")
        run(Claude, ROOT, "plugin", "install", "clawban@clawban")
        model.expect(Turn("developer", "Done.", uses=uses))
        allowed = ("--permission-mode", "dontAsk", "--allowedTools", f"Skill,{tool}")
        run(Claude, clawban.folder, "--print", PROMPT, *allowed)

    [request] = map(json.dumps, model.requests)
    assert "T-1 was begun here" in request
    assert "# Working a Clawban board" in request
    assert "Half." in clawban.ok("show", "T-1")["ticket"]["comments"][0]["body"]
    [installed] = Path(model.env["HOME"]).glob(".claude/plugins/cache/*/*/*/skills/clawban")
    assert {file.name: file.read_bytes() for file in installed.iterdir()} == {
        file.name: file.read_bytes() for file in ROOT.glob("SKILL*.md")
    }


@pytest.mark.parametrize("approves_edit", [False, True])
def test_codex_exec_writes_and_needs_leave_only_to_edit(clawban, tmp_path_factory, approves_edit):
    calls = {
        "start": {},
        "edit": {"title": "Renamed"},
        "complete": {"summary": "Done."},
    }
    uses = [Use(name, {"id": "T-1", **rest}, "mcp__clawban") for name, rest in calls.items()]
    settings = ['command="clawban"', 'args=["mcp"]', "required=true"]
    settings += ['tools.edit.approval_mode="approve"'] * approves_edit
    with model_or_skip(tmp_path_factory.mktemp("codex") / "home", Codex) as model:
        model.expect(Turn("developer", "Done.", uses=uses))
        options = (f"--config=mcp_servers.clawban.{setting}" for setting in settings)
        run(Codex, clawban.folder, "exec", "--skip-git-repo-check", *options, PROMPT)

    ticket = clawban.ok("show", "T-1")["ticket"]
    assert ticket["stage"] == "stage:in-review", Codex.outputs(model.requests[-1])
    assert (ticket["title"] == "Renamed") is approves_edit
