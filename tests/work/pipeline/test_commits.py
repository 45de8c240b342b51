"""A repository whose hook wants its own form of commit message."""

import pytest

from tests.work.shop import ONE_PASS, plan

TASK = ("task", "Keep carts")
HOOK = """#!/bin/sh
head -1 "$1" | grep -q '^feat: ' || { echo 'Begin with "feat: ".'; exit 1; }
"""


def repair(message):
    return {"write": {}, "result": {"commit_message": message}}


@pytest.fixture(autouse=True)
def hook(shop):
    path = shop.folder / ".git" / "hooks" / "commit-msg"
    path.write_text(HOOK)
    path.chmod(0o755)
    return path


def test_the_developer_repairs_a_refused_message_and_then_gives_one_at_once(shop, agent):
    shop.settings(tries=1)
    agent.follows(
        plan_creator=[plan("Store it", "Load it")],
        developer=[{}, repair("feat: store it"), {"result": {"commit_message": "feat: load it"}}],
    )
    shop.work(*TASK)

    _, repairing, second_task = agent.prompts("developer")
    assert 'Begin with "feat: ".' in repairing
    assert "Store it\n\nStored it." in repairing
    assert "feat: store it" in second_task
    assert shop.commits() == ["feat: store it", "feat: load it"]


def test_there_is_one_repair_and_then_a_question_that_names_the_setting(shop, agent):
    agent.follows(developer=[{}, repair("Please take it")])
    question = shop.stops(*TASK)

    assert ('Begin with "feat: ".' in question, "work.commit_message" in question) == (True, True)
    assert agent.roles() == ["plan_creator", "developer", "developer"]

    shop.settings(commit_message="feat: {title}")
    agent.follows(developer=[{}, {}, {"write": {}}])
    shop.work(*TASK, "--answer", "It is set now.")
    assert (shop.commits(), shop.changed_files()) == (["feat: Store the cart"], ["change-1.txt"])


def test_the_configured_message_outranks_the_developers(shop, agent):
    shop.settings(commit_message="feat: {title}")
    agent.follows(developer=[{"result": {"commit_message": "feat: mine"}}])
    shop.work(*TASK)

    assert (agent.roles(), shop.commits()) == (ONE_PASS, ["feat: Store the cart"])


def test_another_hooks_refusal_is_about_the_files(shop, agent, hook):
    hook.write_text("#!/bin/sh\ntest -e change-2.txt || { echo 'A file is missing.'; exit 1; }\n")
    hook.rename(hook.with_name("pre-commit"))
    shop.work(*TASK)

    assert (
        "pre-commit hook ended with exit code 1.\nA file is missing."
        in agent.prompts("developer")[1]
    )
    assert "Refused message" not in agent.prompts("developer")[1]
