"""The agent and the way of delivery, from the config and from flags."""

import json

import pytest

PLAN = '{"tasks": [{"title": "Use francs", "description": "Do."}]}'
VERDICT = '{"approved": true, "problems": []}'
OWN_AGENT = f"""\
case "$CLAWBAN_ROLE" in
  plan_creator) echo '{PLAN}'; exit;;
  reviewer|gatekeeper) echo '{VERDICT}'; exit;;
esac
echo CHF > CURRENCY
echo 'echo Replaced. >&2; exit 1' > agent.sh
echo '{{"version": 2, "work": {{"agent_command": ["false"]}}}}' > config/clawban.json
echo '{{"done": true, "summary": "Done."}}'
"""


@pytest.fixture
def own_agent(shop):
    """A committed agent and config, both of which its developer rewrites."""
    (shop.folder / "agent.sh").write_text(OWN_AGENT)
    shop.settings(agent_command=["sh", "agent.sh"], delivery="no-pr", tries=1)
    shop.git("add", "agent.sh", "config")
    shop.git("commit", "-m", "Add an agent")


@pytest.mark.usefixtures("own_agent")
def test_a_branch_changes_neither_the_configured_agent_nor_its_script(shop):
    [work] = shop.ok("work", "task", "Use francs")["work"]
    assert (work["phase"], "agent.sh" in shop.changed_files()) == ("done", True)

    shop.folder = shop.worktree()
    [work] = shop.ok("work", "task", "Use francs again", "--base", "main")["work"]
    assert work["phase"] == "done"


@pytest.mark.usefixtures("own_agent")
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "codex"], "not-installed` was not found"),
        (["--acp", "no-such-agent"], "`no-such-agent` was not found"),
        (["--pr"], "remote"),
        (["--push-only"], "remote"),
        (["--pr", "--no-pr"], "only one of --pr"),
    ],
)
def test_a_flag_wins_over_the_config(shop, flags, said):
    assert said in shop.run("work", "task", "Use francs", *flags, "--json").json["message"]


def test_a_config_with_two_agents_is_refused(shop):
    shop.settings(agent="codex", acp=["gemini", "--acp"])
    failure = shop.run("work", "status", "--json").json

    assert failure["code"] == "invalid_config"
    assert "only one of `agent`, `agent_command` and `acp`" in failure["message"]


def test_an_acp_agent_can_be_configured(shop):
    shop.settings(acp=["sh", "-c", "echo Unknown flag >&2"], delivery="no-pr")
    failure = json.dumps(shop.run("work", "task", "Use francs", "--json").json)

    assert "No session could be opened" in failure


def test_a_missing_claude_code_and_its_stub_get_a_line_that_installs_it(shop, tmp_path):
    missing = shop.run("work", "task", "Use francs", "--no-pr", "--json").json
    stub = tmp_path / "not-installed"
    stub.write_text('echo "Error: claude native binary not installed." >&2\nexit 126\n')
    stub.chmod(0o755)
    unfinished = shop.run("work", "task", "Use francs", "--no-pr", "--json").json

    assert (unfinished["code"], "only a stub" in unfinished["message"]) == ("cli_missing", True)
    for failure in (missing, unfinished):
        assert "--allow-scripts=@anthropic-ai/claude-code`" in failure["hint"]
