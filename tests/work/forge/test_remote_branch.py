"""A branch that people and other machines push to. Pull requests go through the real `gh`."""

import pytest

from clawban.work.forge import remote_branch
from tests.support import todo
from tests.work.forge.others import Person, change_machine
from tests.work.shop import asks, plan, python


def first_round(shop):
    [work] = shop.work("next")["work"]
    return work["branch"]


def test_a_branch_of_an_earlier_board_is_left_alone(shop, board, github, remote):
    person, namesake = Person(shop, "main"), "clawban/T-1-keep-carts"
    person.git("switch", "-c", namesake)
    person.push("old")

    assert first_round(shop) == f"{namesake}-2"
    assert remote("log", "--format=%s", f"main..{namesake}") == ["old"]


def test_a_commit_that_a_person_dropped_stays_away(shop, agent, github, remote):
    agent.follows(plan_creator=[plan("Keep", "Drop"), plan("More")])
    branch = first_round(shop)
    person = Person(shop, branch)
    person.git("push", "--force", "origin", f"HEAD~:{branch}")
    github.pulls[0].add_comment("Add more.")
    shop.work("review", "T-1")

    assert remote("log", "--format=%s", f"main..{branch}") == ["More", "Keep"]


def test_what_people_pushed_is_not_taken_for_the_developers_work(shop, agent, github, remote):
    agent.follows(developer=[{}, asks("Which schema?")])
    branch = first_round(shop)
    person = Person(shop, branch)
    person.push("first.txt")
    github.pulls[0].add_comment("Add more.")
    shop.stops("review", "T-1", code="needs_answer")

    person.git("switch", "main")
    person.push("on-main.txt")
    person.git("switch", branch)
    person.git("merge", "--no-edit", "main")
    person.push("schema.txt")
    todo.answer(shop.todo, "T-1", "The one that I pushed.")
    shop.work("next")

    review, validation = agent.prompts("reviewer")[-1], agent.prompts("gatekeeper")[-1]
    assert "b/change-3.txt" in review
    assert "By hand." not in review
    assert ("b/schema.txt" in validation, "on-main.txt" in validation) == (True, False)
    assert {"first.txt", "change-3.txt"} < set(remote("ls-tree", "--name-only", branch))


def test_another_machine_goes_on_with_the_same_pull_request(shop, agent, board, github, remote):
    branch = first_round(shop)
    change_machine(shop)
    github.pulls[0].add_comment("Name it better.")
    todo.retype(shop.todo, "T-1", "Keep carts", "Store baskets")
    todo.answer(shop.todo, "T-1", "See the review.")
    shop.work("next")

    assert "Name it better." in agent.prompts("plan_creator")[1]
    assert (len(github.pulls), shop.branches()) == (1, [branch])
    assert remote("diff", "--name-only", "main", branch) == ["change-1.txt", "change-2.txt"]


def test_a_refused_push_becomes_a_question(shop, agent, board, github):
    hook = shop.folder / ".git" / "hooks" / "pre-push"
    hook.write_text("#!/bin/sh\necho 'The lint failed.'; exit 1\n")
    hook.chmod(0o755)
    shop.stops("next")
    assert board.stage("T-1") == "blocked"
    assert "clawban work logs T-1" in todo.entry(shop.todo, "T-1")
    assert "The lint failed." in shop.run("work", "logs", "T-1").stdout

    hook.unlink()
    todo.answer(shop.todo, "T-1", "Try again.")
    shop.work("next")
    assert (board.stage("T-1"), len(github.pulls)) == ("in-review", 1)


def test_a_remote_that_is_out_of_reach_blocks_nothing(shop, board, github, monkeypatch):
    folder, push = shop.folder.with_name("remote.git"), remote_branch.push
    monkeypatch.setattr(
        remote_branch, "push", lambda *args: (folder.rename(f"{folder}.away"), push(*args))
    )

    assert shop.fails("work", "next", *shop.flags) == (6, "unreachable")
    assert board.stage("T-1") == "in-progress"


def test_push_only_pushes_without_gh_and_takes_in_what_people_add(shop, agent, board, push_only):
    branch = first_round(shop)
    assert f"pushed to the branch `{branch}`" in board.comments("T-1")[-1]
    assert "pr_creator" not in agent.roles()

    Person(shop, branch).push("mine.txt")
    change_machine(shop)
    todo.answer(shop.todo, "T-1", "Add more.")
    shop.work("next")
    files = push_only("diff", "--name-only", "main", branch)
    assert files == ["change-1.txt", "change-2.txt", "mine.txt"]


def test_another_machine_goes_on_after_a_question_with_the_approved_tasks(
    shop, agent, board, github, remote
):
    agent.follows(plan_creator=[plan("First", "Second")], reviewer=[{}, asks("Is this wanted?")])
    shop.stops("next", code="needs_answer")
    [branch] = shop.branches()
    assert (remote("log", "--format=%s", f"main..{branch}"), github.pulls) == (["First"], [])

    change_machine(shop)
    todo.retype(shop.todo, "T-1", "Keep carts", "Store baskets")
    todo.answer(shop.todo, "T-1", "No.")
    shop.work("next")
    assert "b/change-1.txt" in agent.prompts("plan_creator")[1]
    assert remote("diff", "--name-only", "main", branch) == ["change-1.txt", "change-3.txt"]
    assert len(github.pulls) == 1


def test_the_first_machine_takes_over_again(shop, agent, board, push_only):
    agent.follows(plan_creator=[asks("Which?")])
    shop.stops("next", code="needs_answer")
    assert push_only("branch", "--list", "clawban/*") == []
    # What another machine would leave, after a change of the title.
    other, branch = Person(shop, "main"), "clawban/T-1-store-baskets"
    other.git("switch", "--create", branch)
    other.push("theirs.txt")
    todo.answer(shop.todo, "T-1", "That one.")
    shop.ok("next")
    shop.ok("complete", "T-1", "--summary", f"The work is pushed to the branch `{branch}`.")
    shop.work("ticket", "T-1")

    assert shop.branches() == [branch]
    assert push_only("diff", "--name-only", "main", branch) == ["change-1.txt", "theirs.txt"]


def test_a_task_that_was_done_again_elsewhere_is_set_aside(shop, agent, board, push_only):
    unfinished = {"write": {"second.txt": "Half.\n"}, "result": {"question": "Which?"}}
    agent.follows(plan_creator=[plan("First", "Second")], developer=[{}, unfinished])
    shop.stops("next", code="needs_answer")
    [branch] = shop.branches()
    Person(shop, branch).push("second.txt", "Whole.\n")
    todo.answer(shop.todo, "T-1", "That one.")
    shop.ok("next")
    shop.ok("complete", "T-1", "--summary", f"The work is pushed to the branch `{branch}`.")
    progress = shop.run("work", "ticket", "T-1", *shop.flags).stderr

    [patch] = (shop.folder / ".clawban" / "work" / "T-1").glob("*.patch")
    assert patch.name in progress
    assert "+Half." in patch.read_text()
    assert push_only("show", f"{branch}:second.txt") == ["Whole."]
    assert "b/change-3.txt" in agent.prompts("reviewer")[-1]
    assert "b/second.txt" not in agent.prompts("reviewer")[-1]


def test_work_that_failed_a_check_is_not_pushed(shop, agent, board, push_only):
    scanner = python("import os; raise SystemExit(os.path.exists('change-1.txt'))")
    shop.settings(checks=[scanner], tries=1)
    shop.stops("next")

    assert push_only("branch", "--list", "clawban/*") == []
    assert "pushed" not in board.comments("T-1")[-1]


@pytest.mark.parametrize("asker", ["developer", "reviewer"])
@pytest.mark.parametrize("refused", ["change-1.txt", "change-2.txt"])
def test_a_question_pushes_the_approved_tasks_only_if_they_pass(
    shop, agent, board, push_only, asker, refused
):
    shop.settings(checks=[["test", "!", "-e", refused]])
    agent.follows(plan_creator=[plan("First", "Second")], **{asker: [{}, asks("Which?")]})
    shop.stops("next", code="needs_answer")

    [branch] = shop.branches()
    assert list(shop.worktree().parent.glob("T-1*")) == [shop.worktree()]
    if refused == "change-1.txt":
        assert push_only("branch", "--list", "clawban/*") == []
        assert "pushed" not in board.comments("T-1")[-1]
    else:
        assert push_only("log", "--format=%s", f"main..{branch}") == ["First"]


def test_a_question_is_asked_even_if_its_branch_cannot_be_pushed(shop, agent, board, push_only):
    hook = shop.folder / ".git" / "hooks" / "pre-push"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    agent.follows(gatekeeper=[asks("Is this wanted?")])

    assert "only on this machine" in shop.run("work", "next", *shop.flags).stderr
    assert board.comments("T-1")[-1].endswith("Is this wanted?")


def test_a_base_that_a_person_chose_is_kept(shop, agent, github, remote):
    person = Person(shop, "main")
    person.git("push", "origin", "main:release")
    branch = first_round(shop)
    person.push("on-main.txt")
    person.git("switch", "release")
    person.push("on-release.txt")
    github.pulls[0].base_ref_name = "release"
    github.pulls[0].add_comment("Add more.")
    shop.work("review", "T-1")

    assert github.pulls[0].base_ref_name == "release"
    assert remote("diff", "--name-only", "release", branch) == ["change-1.txt", "change-2.txt"]


def test_a_remote_at_a_relative_path_is_pushed_to(shop, board, push_only):
    shop.git("remote", "set-url", "origin", "../remote.git")

    assert push_only("log", "--format=%s", f"main..{first_round(shop)}") == ["Store the cart"]
