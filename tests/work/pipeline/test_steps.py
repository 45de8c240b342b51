"""From a plan to a validated branch, with agents that cannot be taken at their word."""

import pytest

from tests.work.shop import CRASH, ONE_PASS, REJECT, plan, python

TASK = ("task", "Keep carts")


def test_each_task_is_committed_and_reviewed_on_its_own(shop, agent):
    agent.follows(plan_creator=[plan("Store it", "Load it")])
    shop.work(*TASK)

    assert agent.roles() == ["plan_creator", *["developer", "reviewer"] * 2, "gatekeeper"]
    first, second = shop.commits()
    assert ("Store it" in first, "Load it" in second) == (True, True)
    assert "b/change-1.txt" not in agent.prompts("reviewer")[1]
    assert "b/change-1.txt" in agent.prompts("gatekeeper")[0]


def test_after_a_rejection_the_reviewer_sees_the_whole_task(shop, agent):
    agent.follows(reviewer=[REJECT])
    shop.work(*TASK)

    assert "The total is never rounded." in agent.prompts("developer")[1]
    assert "b/change-1.txt" in agent.prompts("reviewer")[1]
    assert "b/change-2.txt" in agent.prompts("reviewer")[1]


def test_a_task_that_cannot_be_done_is_planned_again(shop, agent):
    agent.follows(developer=[{"write": {}, "result": {"done": False, "summary": "No such API."}}])
    shop.work(*TASK)

    assert agent.roles() == ["plan_creator", "developer", *ONE_PASS]
    assert "No such API." in agent.prompts("plan_creator")[1]


def test_the_gatekeepers_refusal_replans(shop, agent):
    agent.follows(gatekeeper=[REJECT])
    shop.work(*TASK)

    assert agent.roles() == ONE_PASS * 2
    assert "The total is never rounded." in agent.prompts("plan_creator")[1]
    assert not (shop.worktree() / ".agent-state" / "validator-review-feedback.json").exists()


def test_a_failed_check_outranks_every_approval(shop, agent):
    shop.settings(checks=[python("open('change-2.txt')")])
    shop.work(*TASK)

    assert "FileNotFoundError" in agent.prompts("plan_creator")[1]
    assert shop.changed_files() == ["change-1.txt", "change-2.txt"]


def test_a_claim_of_success_without_a_change_is_not_believed(shop, agent):
    agent.follows(developer=[{"write": {}}])
    shop.work(*TASK)

    assert agent.roles() == ["plan_creator", "developer", *ONE_PASS[1:]]
    assert shop.changed_files() == ["change-2.txt"]


@pytest.mark.parametrize("role", ONE_PASS)
@pytest.mark.parametrize("failure", [CRASH, {"stdout": "All done!"}, {"stdout": '{"ok": true}'}])
def test_a_call_without_a_valid_result_is_tried_again(shop, agent, role, failure):
    agent.follows(**{role: [failure]})
    shop.work(*TASK)

    assert sorted(agent.roles()) == sorted([*ONE_PASS, role])


@pytest.mark.parametrize("role", ["plan_creator", "reviewer", "gatekeeper"])
@pytest.mark.parametrize("commands", [[], [["git", "commit", "-am", "Sneak"]]])
def test_a_read_only_roles_edit_is_undone_and_voids_its_result(shop, agent, role, commands):
    agent.follows(**{role: [{"write": {"README.md": "Mine.", "new.txt": ""}, "run": commands}]})
    shop.work(*TASK)

    assert agent.roles().count(role) == 2
    assert (shop.changed_files(), len(shop.commits())) == (["change-1.txt"], 1)
    assert shop.git("-C", shop.worktree(), "status", "--porcelain") == ""


def test_the_init_command_runs_once_in_the_worktree(shop):
    shop.settings(init=python("import os; print(os.getcwd())"))
    shop.work(*TASK)
    [work] = shop.work(*TASK)["work"]

    log = shop.folder / ".clawban/work" / work["key"] / "commands.log"
    assert log.read_text().splitlines() == [str(shop.worktree())]


def test_the_persons_checkout_and_todo_file_are_left_alone(shop, agent, board):
    shop.ok("sync")
    shop.admit_agent(shop.flags)
    shop.git("add", ".")
    shop.git("add", "--force", "TODO.md")
    shop.git("commit", "-m", "Add the board")
    shop.todo.write_text(f"My own notes.\n\n{shop.todo.read_text()}")
    (shop.folder / "README.md").write_text("Half a thought")
    (shop.folder / "CLAUDE.local.md").write_text("Use tabs.")
    shop.git("add", "README.md")
    written = {"TODO.md": "Gone.", "TODO.archive.md": "Mine.", "README.md": "A better shop."}
    agent.follows(developer=[{"write": written}])

    def checkout():
        return shop.git("status", "--porcelain=2", "--branch"), shop.todo.read_bytes()

    before = checkout()
    shop.work(*TASK)

    assert checkout() == before
    assert (shop.folder / "README.md").read_text() == "Half a thought"
    assert (shop.worktree() / "CLAUDE.local.md").read_text() == "Use tabs."
    assert shop.changed_files() == ["README.md"]


def test_a_check_named_later_is_run_and_holds_for_later_rounds(shop, agent):
    shop.work(*TASK)
    shop.work(*TASK, "--check", "test -e change-2.txt")
    assert shop.changed_files() == ["change-1.txt", "change-2.txt"]

    shop.work(*TASK, "--answer", "One more thing.")
    assert "passed: test -e change-2.txt" in agent.prompts("gatekeeper")[-1]
    assert "One more thing." in agent.prompts("gatekeeper")[-1]


@pytest.mark.parametrize("check", ["true && false", "false | cat", "true ; false"])
def test_a_check_that_counts_on_a_shell_is_refused(shop, check):
    assert shop.fails("work", *TASK, *shop.flags, "--check", check) == (2, "usage")


def test_a_huge_file_does_not_hide_the_code_from_the_reviewer(shop, agent):
    lock = "".join(f"package {number}\n" for number in range(20_000))
    agent.follows(developer=[{"write": {"a.lock": lock, "cart.py": "TOTAL = 0\n"}}])
    shop.work(*TASK)

    for role in ("reviewer", "gatekeeper"):
        assert "+TOTAL = 0" in agent.prompts(role)[0]
        assert ".agent-state/whole.diff" in agent.prompts(role)[0]
    assert "+package 19999" in (shop.worktree() / ".agent-state" / "whole.diff").read_text()


def test_a_ticket_that_needs_no_change_asks_at_once_and_can_go_on(shop, agent, board):
    nothing = {"result": {"tasks": [], "explanation": "Carts are kept already."}}
    agent.follows(plan_creator=[nothing])

    shop.stops("next", code="needs_answer")

    assert agent.roles() == ["plan_creator"]
    assert "Carts are kept already." in board.comments("T-1")[-1]
    board.comment("T-1", "Not those of guests.")
    [work] = shop.work("next")["work"]
    assert work["phase"] == "done"
