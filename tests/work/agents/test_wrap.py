"""`work.wrap`, with bubblewrap as a container that sees only the system and the worktree."""

import json
import shutil

import pytest

from clawban.core.errors import ClawbanError
from tests.fakes.agents.calls import agent_with, call_in, sandbox_with
from tests.support.tools import BUBBLEWRAP, need


@pytest.fixture
def container(tmp_path):
    """In which the program `boxed` is installed."""
    need(BUBBLEWRAP)
    boxed = tmp_path / "boxed"
    boxed.write_text('#!/bin/sh\nexec sh -c "$1"\n')
    boxed.chmod(0o755)
    system = (("--ro-bind-try", path, path) for path in ("/usr", "/bin", "/lib", "/lib64"))
    return [
        *("bwrap", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin:/opt"),
        *(word for mount in system for word in mount),
        *("--ro-bind", str(boxed), "/opt/boxed"),
        *("--bind", "{worktree}", "{worktree}", "--chdir", "{worktree}"),
    ]


def test_an_agent_in_a_container_gets_its_prompt_role_and_sketch(container, tmp_path):
    image = tmp_path / "sketch.png"
    image.write_text("drawn")
    call = call_in(tmp_path, image=image)
    (call.folder / ".agent-state").mkdir()
    script = """printf '["%s", "%s", "%s"]' "$(head -1)" "$CLAWBAN_ROLE" "$(cat $CLAWBAN_IMAGE)" """
    agent = agent_with("claude", ["boxed", script], wrap=container)
    agent.check(call.folder)

    assert agent.run(call).result == ["Role: reviewer", "reviewer", "drawn"]
    assert not list((call.folder / ".agent-state").iterdir())


def test_a_program_is_looked_for_inside_the_container(container, tmp_path):
    outside = shutil.copy(tmp_path / "boxed", tmp_path / "outside")
    folder = call_in(tmp_path).folder

    assert sandbox_with(wrap=container).is_installed("boxed", folder)
    assert not sandbox_with().is_installed("boxed", folder)
    with pytest.raises(ClawbanError, match=r"not found inside `work\.wrap`"):
        agent_with("claude", [str(outside)], wrap=container).check(folder)


@pytest.mark.parametrize("wrap", [["no-such-engine"], ["sh", "-c", "echo No image >&2; exit 125"]])
def test_a_wrap_that_does_not_work_is_named(tmp_path, wrap):
    with pytest.raises(ClawbanError, match=f"`{wrap[0]}` could not"):
        agent_with("claude", ["true"], wrap=wrap).check(tmp_path)


def test_the_agent_init_and_checks_all_run_in_it(shop, container):
    results = {
        "plan_creator": {"tasks": [{"title": "Use francs", "description": "Do it."}]},
        "developer": {"done": True, "summary": "Done."},
        "*": {"approved": True},
    }
    cases = "".join(f"{role}) echo '{json.dumps(said)}';; " for role, said in results.items())
    (shop.folder / "agent.sh").write_text(
        f"test $CLAWBAN_ROLE = developer && echo CHF > CURRENCY\ncase $CLAWBAN_ROLE in {cases}esac"
    )
    shop.git("add", "agent.sh")
    shop.git("commit", "-m", "Add an agent")
    shop.settings(wrap=container, init=["boxed", "true"], checks=[["boxed", "test -f CURRENCY"]])
    shop.ok("work", "task", "Use francs", "--no-pr", "--agent-command", "boxed 'sh agent.sh'")

    assert shop.changed_files() == ["CURRENCY"]
