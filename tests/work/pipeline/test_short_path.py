"""The default path: the developer goes first, then the checks, then one judge."""

import re

import pytest

from tests.support import todo
from tests.work.pipeline.test_moving_base import (
    RESOLVED,
    assert_resolved,
    commit_to_main,
    conflicting,
    move_main,
)
from tests.work.pipeline.test_resuming import assert_done_once, hanging, kill_at
from tests.work.shop import REJECT, SHORT_PASS, asks, plan, python

pytestmark = pytest.mark.usefixtures("short_path")

TASK = ("task", "Keep carts")


def says(**result):
    return {"result": result}


def changes_nothing(**result):
    return {"write": {}, "result": result}


def test_a_small_ticket_takes_two_calls(shop, agent, board):
    shop.settings(checks=[["true"]])
    agent.follows(developer=[says(caveats=["I could not run the docs build."])])
    [work] = shop.work("next")["work"]

    assert agent.roles() == SHORT_PASS
    assert (board.stage("T-1"), shop.commits()) == ("in-review", ["Keep carts"])
    assert (work["tasks_done"], work["tasks"]) == (1, 1)
    assert not any("Plan:" in comment for comment in board.comments("T-1"))
    [judged] = agent.prompts("gatekeeper")
    for part in (
        "passed: true",
        "- I could not run the docs build.",
        "## Proof, as Clawban measured it",
    ):
        assert part in judged
    for prompt in (*agent.prompts("developer"), judged):
        assert "branch clawban/T-1-keep-carts. Its base is main." in prompt
        assert "leaves it in this repository, unpushed" in prompt


@pytest.mark.parametrize("result", [{"needs_plan": True}, {"done": False}, {}])
def test_a_plan_is_made_on_demand_and_judged_once(shop, agent, result):
    shop.settings(replans=1)
    agent.follows(
        developer=[changes_nothing(summary="It spans two layers.", **result)],
        plan_creator=[plan("Store it", "Load it")],
    )
    shop.work(*TASK)

    assert agent.roles() == ["developer", "plan_creator", "developer", *SHORT_PASS]
    assert "It spans two layers." in agent.prompts("plan_creator")[0]
    assert shop.commits() == ["Store it", "Load it"]


def test_a_rejection_goes_to_the_developer_and_leaves_no_commit(shop, agent):
    agent.follows(developer=[{}, says(summary="Fixed as asked.")], gatekeeper=[REJECT])
    shop.work(*TASK)

    assert agent.roles() == SHORT_PASS * 2
    assert "The total is never rounded." in agent.prompts("developer")[1]
    assert shop.changed_files() == ["change-1.txt", "change-2.txt"]
    assert shop.git("log", "--format=%B", f"main..{shop.branches()[0]}") == (
        "Keep carts\n\nStored it.\n\n"
    )


def test_a_failed_check_goes_to_the_developer_and_reaches_no_judge(shop, agent):
    shop.settings(checks=[python("open('change-2.txt')")])
    shop.work(*TASK)

    assert agent.roles() == ["developer", *SHORT_PASS]
    assert "exit code 1" in agent.prompts("developer")[1].partition("## Failed validation")[2]
    assert shop.commits() == ["Keep carts"]


def test_a_rejected_plan_is_mended_without_the_planner(shop, agent):
    agent.follows(
        developer=[changes_nothing(needs_plan=True), {}, {}, {}, says(commit_subject="Round it")],
        plan_creator=[plan("Store it", "Load it")],
        gatekeeper=[REJECT] * 2,
    )
    shop.work(*TASK)

    assert agent.roles().count("plan_creator") == 1
    assert shop.commits() == ["Store it", "Load it", "Round it"]


def test_unchanged_files_are_judged_again_only_after_a_persons_word(shop, agent):
    stubborn = changes_nothing(summary="It is rounded.")
    agent.follows(developer=[{}, *[stubborn] * 3], gatekeeper=[REJECT])
    question = shop.stops(*TASK)

    assert agent.roles() == [*SHORT_PASS, "developer", "developer"]
    assert ("never rounded" in question, "It is rounded." in question) == (True, True)
    shop.work(*TASK, "--answer", "Leave the rounding.")
    assert agent.roles()[4:] == SHORT_PASS


def test_a_ticket_that_needs_no_change_costs_one_call(shop, agent, board):
    agent.follows(developer=[changes_nothing(explanation="Its children did it all.")])
    shop.stops("next", code="needs_answer")

    [comment] = board.comments("T-1")
    assert "I found nothing to change: Its children did it all." in comment
    assert agent.roles() == ["developer"]
    board.comment("T-1", "Not for guests.")
    shop.work("next")
    assert agent.roles()[1:] == SHORT_PASS


def test_the_caveats_of_a_round_that_changed_nothing_reach_the_person(shop, agent, board):
    def unchanged(caveat):
        return changes_nothing(explanation="It is there.", caveats=[caveat])

    agent.follows(
        developer=[unchanged("No Redis here."), {}, unchanged("I could NOT run the docs build.")],
        gatekeeper=[says(caveats=["Nobody tried Safari."])],
    )
    shop.stops("next", code="needs_answer")
    assert "Caveat: No Redis here." in todo.entry(shop.todo, "T-1")

    for words in ("Not for guests.", "Do the docs build?"):
        todo.answer(shop.todo, "T-1", words)
        shop.work("next")

    receipt = todo.entry(shop.todo, "T-1").rpartition("Measured by Clawban")[2]
    assert agent.roles() == ["developer", *SHORT_PASS, "developer"]
    assert "Caveat: I could NOT run the docs build." in receipt
    assert "Caveat: Nobody tried Safari." in receipt


def test_a_reply_is_one_call_unless_it_needs_a_change(shop, agent, board):
    agent.follows(developer=[{}, changes_nothing(explanation="In cart.json.")])
    shop.work("next")
    todo.answer(shop.todo, "T-1", "Where are they kept?")
    shop.work("next")

    assert (agent.roles()[2:], shop.commits()) == (["developer"], ["Keep carts"])
    assert sum("In cart.json." in comment for comment in board.comments("T-1")) == 1
    delivered = shop.git("rev-parse", *shop.branches())

    todo.answer(shop.todo, "T-1", "Keep them for a week.")
    shop.work("next")
    assert agent.roles()[3:] == SHORT_PASS
    assert shop.git("rev-parse", f"{shop.branches()[0]}~") == delivered


@pytest.mark.parametrize(
    ("role", "rest", "next_role"),
    [
        ("developer", {"summary": "Found cart.py.", "caveats": ["No Redis here."]}, "developer"),
        ("gatekeeper", {"problems": ["The total is never rounded."]}, "developer"),
        ("plan_creator", {"notes": ["Use tabs."], **plan("Split the cart")["result"]}, None),
    ],
)
def test_a_question_keeps_the_rest_of_its_result(shop, agent, role, rest, next_role):
    asking = changes_nothing(question="Redis or Postgres?", **rest)
    agent.follows(
        **{"developer": [] if next_role else [changes_nothing(done=False)], role: [asking]}
    )
    shop.stops(*TASK, code="needs_answer")
    shop.work(*TASK, "--answer", "Redis.")

    prompt = agent.prompts(next_role or role)[1]
    for value in rest.values():
        first = value[0] if isinstance(value, list) else value
        assert (first["title"] if isinstance(first, dict) else first) in prompt
    for caveat in rest.get("caveats", []):
        assert f"- {caveat}" in agent.prompts("gatekeeper")[-1]


def test_a_persons_commit_in_the_worktree_is_not_folded_away(shop, agent):
    agent.follows(gatekeeper=[asks("Is this wanted?")])
    shop.stops(*TASK, code="needs_answer")
    shop.git("-C", shop.worktree(), "commit", "--allow-empty", "-m", "Mine")
    shop.work(*TASK, "--answer", "Add more.")

    assert shop.commits() == ["Keep carts", "Mine", "Follow up on: Keep carts"]


def test_a_try_that_another_branch_builds_on_is_not_rewritten(shop, agent):
    agent.follows(gatekeeper=[asks("Is this wanted?")])
    shop.stops(*TASK, code="needs_answer")
    [branch] = shop.branches()
    shop.git("branch", "stacked", branch)
    shop.work(*TASK, "--answer", "Add more.")

    assert shop.git("rev-parse", f"{branch}~") == shop.git("rev-parse", "stacked")


def test_a_message_is_fit_for_the_log(shop, agent):
    link = f"https://example.com/{'a' * 70}"
    body = f"{'Carts were lost. ' * 9}\n\n- {'One more thing. ' * 6}\n\n{link}"
    subject = "Keep the carts " * 9
    agent.follows(developer=[says(summary="I did it!", commit_subject=subject, commit_body=body)])
    shop.work(*TASK)

    first, *rest = shop.git("log", "-1", "--format=%B", *shop.branches()).splitlines()
    assert first == f"{'Keep the carts ' * 4}Keep the…"
    assert " ".join(rest).split() == body.split()
    assert [line for line in rest if len(line) > 72] == [link]


@pytest.mark.parametrize(("given", "used"), [("Store carts.", "Store carts"), (" ", "Keep carts")])
def test_the_developer_knows_the_form_that_its_subject_goes_into(shop, agent, given, used):
    shop.settings(commit_message="feat: {title}")
    agent.follows(developer=[says(commit_subject=given)])
    shop.work(*TASK)

    assert "`feat: <commit_subject>`" in agent.prompts("developer")[0]
    assert shop.commits() == [f"feat: {used}"]


def test_a_hooks_refusal_of_a_repair_loses_no_work(shop, agent):
    hook = shop.folder / ".git" / "hooks" / "pre-commit"
    hook.write_text("#!/bin/sh\ntest ! -e change-2.txt || test -e change-3.txt\n")
    hook.chmod(0o755)
    agent.follows(gatekeeper=[REJECT])
    shop.work(*TASK)

    assert agent.roles() == [*SHORT_PASS, "developer", *SHORT_PASS]
    assert shop.changed_files() == ["change-1.txt", "change-2.txt", "change-3.txt"]
    assert shop.commits() == ["Keep carts"]


def test_a_clean_merge_reruns_the_checks_and_calls_nobody(shop, agent, board):
    shop.settings(checks=[python("import os; print(os.path.exists('new.txt'))")])
    agent.follows(developer=[{"run": commit_to_main(shop, "new.txt")}])
    shop.work("next")

    assert agent.roles() == SHORT_PASS
    assert shop.git("rev-list", f"{shop.branches()[0]}..main") == ""
    assert "True" in (shop.folder / ".clawban/work/T-1/commands.log").read_text().split()


def test_a_check_that_a_merge_breaks_is_mended_and_judged(shop, agent, board):
    is_broken = "has('new.txt') and has('change-1.txt') and not has('change-2.txt')"
    shop.settings(
        checks=[python(f"from os.path import exists as has; raise SystemExit({is_broken})")]
    )
    agent.follows(developer=[{"run": commit_to_main(shop, "new.txt")}])
    shop.work("next")

    assert agent.roles() == SHORT_PASS * 2
    assert shop.git("rev-list", f"{shop.branches()[0]}..main") == ""


def test_a_conflict_is_resolved_and_judged(shop, agent, board):
    agent.follows(developer=[conflicting(shop), RESOLVED])
    shop.work("next")

    assert_resolved(shop, board)
    assert agent.roles() == SHORT_PASS * 2
    for prompt in (*agent.prompts("developer"), *agent.prompts("gatekeeper")):
        cited = re.findall(r"section ([A-Z]\w+)", prompt)
        assert cited
        assert all(f"\n## {name}" in prompt for name in cited)


def test_a_rejected_try_leaves_no_commit_under_a_merge_either(shop, agent, board):
    shop.settings(tries=1)
    agent.follows(gatekeeper=[REJECT])
    shop.stops("next")
    move_main(shop, "new.txt")
    todo.answer(shop.todo, "T-1", "Round it, then.")
    shop.work("next")

    assert shop.git("rev-parse", f"{shop.branches()[0]}~") == shop.git("rev-parse", "main")
    assert shop.commits() == ["Keep carts"]
    assert shop.changed_files() == ["change-1.txt", "change-2.txt"]


@pytest.mark.parametrize(
    ("point", "count"),
    [
        ("before plan.json", 1),
        ("before last-try.json", 1),
        ("before plan.json", 2),
        ("before plan.json", 3),
        ("before task.json", 4),
        ("before last-try.json", 2),
        ("before plan.json", 4),
        ("before deleting last-try.json", 1),
    ],
)
def test_a_kill_around_a_rejection_leaves_one_commit(shop, agent, board, point, count):
    agent.follows(gatekeeper=[REJECT])
    kill_at(shop, point, count)
    shop.work("next")

    assert_done_once(shop, board)
    assert agent.roles().count("gatekeeper") == 2
    assert agent.roles().count("developer") == 2 + (point == "before task.json")


@pytest.mark.parametrize("role", SHORT_PASS)
def test_a_kill_in_a_call_repeats_only_that_call(shop, agent, board, role):
    with hanging(shop, role):
        pass
    shop.work("next")

    assert_done_once(shop, board)
    assert sorted(agent.roles()) == sorted([*SHORT_PASS, role])


def test_planned_work_that_was_cut_off_goes_on(shop, agent, board):
    shop.thorough = True
    with hanging(shop, "reviewer"):
        pass
    shop.thorough = False
    shop.work("next")

    assert_done_once(shop, board)
    assert agent.roles() == ["plan_creator", "developer", "reviewer", "gatekeeper"]


def test_a_new_check_is_run_but_nothing_is_judged_twice(shop, agent):
    shop.work(*TASK)
    shop.work(*TASK, "--check", "test -e change-1.txt")
    assert agent.roles() == SHORT_PASS

    shop.work(*TASK, "--check", "test -e change-2.txt")
    assert agent.roles() == SHORT_PASS * 2
    assert shop.commits() == ["Keep carts", "Fix: Keep carts"]


def test_a_projects_own_prompt_still_finds_its_task(shop, agent):
    prompts = shop.folder / "config" / "prompts"
    prompts.mkdir(parents=True)
    (prompts / "developer.md").write_text("Do the section Task, in French.")
    shop.work(*TASK)

    [prompt] = agent.prompts("developer")
    for part in ("in French.", "## Task\n", "set `needs_plan` to true"):
        assert part in prompt
