"""One table of canaries is tried from every place that runs code."""

import json
import shlex

import pytest

from tests.fakes.agents.dialects import Gemini
from tests.fakes.agents.model import Turn, model_or_skip
from tests.work.git.test_hooks import install
from tests.work.sandbox.canaries import ALL, OWN, VARIABLE

TASK = ("task", "Keep carts")
HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push")
NETWORK = {"port"}


def telling(place, canaries):
    return ["sh", "-c", f'echo "{place}: $({canaries.shell})" >&2']


def reached_by_place(shop, canaries):
    found = {}
    for log in (shop.folder / ".clawban" / "work").resolve().rglob("*.log"):
        for line in log.read_text().splitlines():
            for names in canaries.reached(line):
                found.setdefault(line.partition(":")[0], set()).update(names)
    return found


@pytest.fixture
def try_everywhere(shop, agent, canaries, remote):
    """Carry a task to a push, with hooks from the base. Returns what each reached."""

    def run(**settings):
        shop.settings(
            init=telling("init", canaries), checks=[telling("check", canaries)], **settings
        )
        hooks = {f"hooks/{name}": shlex.join(telling(name, canaries)) for name in HOOKS}
        install(shop.folder, hooks)
        shop.git("add", "hooks")
        shop.git("commit", "-m", "Add hooks")
        shop.git("push", "origin", "main")
        shop.git("config", "core.hooksPath", "hooks")
        agent.follows(developer=[{"run": [telling("agent", canaries)]}])
        shop.ok("work", *TASK, "--agent-command", agent.command, "--push-only")
        return reached_by_place(shop, canaries)

    return run


def places(*, checks, init, agent):
    found = dict.fromkeys(("check", *HOOKS), checks) | {"init": init, "agent": agent}
    return {place: OWN | set(names) for place, names in found.items()}


def test_by_default_only_init_and_the_agent_reach_the_network(try_everywhere):
    assert try_everywhere() == places(checks=(), init=NETWORK, agent=NETWORK)


def test_without_the_sandbox_every_canary_is_reached(try_everywhere):
    assert try_everywhere(sandbox=False) == places(checks=ALL, init=ALL, agent=ALL)


def test_the_network_setting_opens_nothing_else(try_everywhere):
    assert try_everywhere(network=True) == places(checks=NETWORK, init=NETWORK, agent=NETWORK)


def test_a_setting_widens_only_its_own_place(try_everywhere, canaries):
    sandbox = {
        "checks": {"env": [VARIABLE], "ports": [canaries.port], "paths": [canaries.at["socket"]]},
        "init": {"paths": ["~/.ssh", ".env"]},
    }

    assert try_everywhere(sandbox=sandbox) == places(
        checks={"variable", "port", "socket"},
        init={"port", "read home", "read checkout"},
        agent=NETWORK,
    )


def test_the_whole_home_folder_does_not_bring_the_project_along(try_everywhere):
    sandbox = {"checks": {"paths": ["~", "."]}, "agent": {"paths": ["~"], "env": ["SHOP_*"]}}

    assert try_everywhere(sandbox=sandbox) == places(
        checks={"read home", "read checkout"},
        init=NETWORK,
        agent={"port", "read home", "write home", "variable"},
    )


def test_a_path_variable_that_names_too_much_shows_nothing(try_everywhere, shop, tmp_path):
    too_much = ["/", "/tmp", tmp_path, tmp_path.parent, shop.folder, shop.environment()["PATH"]]
    shop.env |= {"PATH": ":".join(map(str, too_much)), "JAVA_HOME": str(tmp_path)}

    assert try_everywhere() == places(checks=(), init=NETWORK, agent=NETWORK)


@pytest.mark.slow
@pytest.mark.parametrize(("sandbox", "reached"), [({}, NETWORK), (False, ALL)], ids=["in", "none"])
def test_an_acp_agent_gets_its_key_and_login_and_no_canary(
    shop, canaries, tmp_path, sandbox, reached
):
    plan = {"tasks": [{"title": "Use francs", "description": "Do it."}]}
    approved = {"approved": True, "problems": []}
    shop.configure(work={"sandbox": sandbox})
    with model_or_skip(tmp_path / "home", Gemini) as model:
        shop.env |= model.env
        model.expect(
            Turn("plan_creator", json.dumps(plan)),
            Turn("developer", {"done": True, "summary": "Done."}, f"{canaries.shell} | tee seen"),
            *(Turn(role, approved) for role in ("reviewer", "gatekeeper")),
        )
        shop.ok("work", *TASK, "--no-pr", "--acp", shlex.join(Gemini.command))

    assert canaries.reached((shop.worktree() / "seen").read_text()) == [OWN | reached]


def test_only_the_agent_sees_the_notes_that_were_copied_in(shop, agent, canaries):
    (shop.folder / "CLAUDE.local.md").write_text("Use tabs.")
    sees = "grep -q tabs CLAUDE.local.md"
    shop.settings(init=["sh", "-c", f"! {sees}"], checks=[["sh", "-c", f"! {sees}"]], tries=1)
    agent.follows(developer=[{"run": [["sh", "-c", sees]]}])

    assert shop.work(*TASK)["work"][0]["phase"] == "done"


def test_a_socket_among_the_toolchains_is_covered(shop, canaries):
    folder = canaries.at["socket"].rpartition("/")[0]
    shop.env["PATH"] = f"{folder}:{shop.environment()['PATH']}"
    shop.settings(checks=[telling("check", canaries)])
    shop.work(*TASK)

    assert reached_by_place(shop, canaries) == {"check": OWN}
