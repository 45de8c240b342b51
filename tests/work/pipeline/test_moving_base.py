"""The base moves while a ticket is worked on. With no remote, it is the local `main`."""

import pytest

from tests.support import todo
from tests.support.processes import wait_until
from tests.work.pipeline.test_resuming import kill_at
from tests.work.shop import ONE_PASS, asks, plan, python

BRANCH = "clawban/T-1-keep-carts"
RESOLVED = {"write": {"README.md": "Ours and theirs.\n"}}


def commit_to_main(shop, name, text="Theirs.\n"):
    """As commands for an agent's step, which so moves the base in the middle of a run."""
    git = ["git", "-C", str(shop.folder)]
    return [
        python(f"open({str(shop.folder / name)!r}, 'w').write({text!r})"),
        [*git, "add", "--force", name],
        [*git, "commit", "-m", name],
    ]


def move_main(shop, name, text="Theirs.\n"):
    (shop.folder / name).write_text(text)
    shop.git("add", name)
    shop.git("commit", "-m", name)


def conflicting(shop):
    return {"write": {"README.md": "Ours.\n"}, "run": commit_to_main(shop, "README.md")}


def assert_resolved(shop, board):
    assert board.stage("T-1") == "in-review"
    assert shop.git("show", f"{BRANCH}:README.md") == "Ours and theirs.\n"
    assert shop.git("rev-list", f"{BRANCH}..main") == ""
    assert shop.changed_files() == ["README.md"]


def test_the_base_is_merged_and_init_and_the_checks_run_again(shop, agent, board):
    def noting(word):
        return python(f"import os; print({word!r}, os.path.exists('new.txt'))")

    log = shop.folder / ".clawban/work/T-1/commands.log"
    shop.settings(init=noting("init"), checks=[noting("check")])
    agent.follows(developer=[{"run": commit_to_main(shop, "new.txt")}])
    shop.work("next")

    in_worktree, in_clean_checkout = ["init True"], ["init True", "check True"]
    assert log.read_text().splitlines()[-4:] == ["check False", *in_worktree, *in_clean_checkout]
    assert shop.git("rev-list", f"{BRANCH}..main") == ""
    assert agent.roles() == [*ONE_PASS, "gatekeeper"]
    assert "Theirs." not in agent.prompts("gatekeeper")[-1]


def test_a_check_that_the_merge_breaks_is_repaired(shop, agent, board):
    is_broken = "has('new.txt') and has('change-1.txt') and not has('change-2.txt')"
    shop.settings(
        checks=[python(f"from os.path import exists as has; raise SystemExit({is_broken})")]
    )
    agent.follows(developer=[{"run": commit_to_main(shop, "new.txt")}])
    shop.work("next")

    review = agent.prompts("reviewer")[-1]
    assert ("b/change-2.txt" in review, "Theirs." in review) == (True, False)


def test_a_base_that_moves_in_the_middle_of_a_task_stays_out_of_its_review(shop, agent, board):
    agent.follows(reviewer=[asks("Is this wanted?")])
    shop.stops("next", code="needs_answer")
    move_main(shop, "new.txt")
    todo.answer(shop.todo, "T-1", "Yes.")
    shop.work("next")

    assert not any("Theirs." in prompt for prompt in agent.prompts("reviewer"))
    assert shop.git("rev-list", f"{BRANCH}..main") == ""


def test_a_branch_with_no_commit_of_its_own_just_moves_up(shop, agent, board):
    agent.follows(plan_creator=[asks("Which?")])
    shop.stops("next", code="needs_answer")
    move_main(shop, "new.txt")
    todo.answer(shop.todo, "T-1", "That one.")
    shop.work("next")

    assert shop.commits() == ["Store the cart"]
    assert shop.git("rev-list", f"{BRANCH}..main") == ""


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        ({"write": {}}, "markers are left in README.md"),
        ({"write": {"README.md": "Ours.\n=======\nTheirs.\n"}}, "markers are left in README.md"),
        ({"write": {}, "run": [["git", "commit", "-am", "Done"]]}, "markers are left in README.md"),
        ({"write": {}, "result": {"done": False, "summary": "Too hard."}}, "Too hard."),
        ({"write": {}, "run": [["git", "merge", "--abort"]]}, "README.md"),
    ],
)
def test_a_conflict_goes_back_to_the_developer_until_it_is_resolved(
    shop, agent, board, attempt, complaint
):
    agent.follows(developer=[conflicting(shop), attempt, RESOLVED])
    shop.work("next")

    assert_resolved(shop, board)
    assert complaint in agent.prompts("developer")[2]


def test_a_heading_that_looks_like_a_marker_is_none(shop, agent, board):
    move_main(shop, "README.md", "Baskets\n=======\n\nOld.\n")
    theirs = commit_to_main(shop, "README.md", "Baskets\n=======\n\nTheirs.\n")
    ours, both = ({"README.md": f"Baskets\n=======\n\n{text}\n"} for text in ("Ours.", "Both."))
    agent.follows(developer=[{"write": ours, "run": theirs}, {"write": both}])
    shop.work("next")

    assert shop.git("show", f"{BRANCH}:README.md") == both["README.md"]


def test_a_conflict_that_stays_becomes_a_question_and_goes_on_with_the_answer(shop, agent, board):
    agent.follows(
        developer=[conflicting(shop), *[{"write": {}}] * 3, RESOLVED], plan_creator=[{}, plan()]
    )
    assert "markers are left in README.md" in shop.stops("next")
    todo.answer(shop.todo, "T-1", "Keep both words.")
    shop.work("next")

    assert_resolved(shop, board)
    assert "Keep both words." in agent.prompts("developer")[-1]


def test_a_person_may_finish_the_merge(shop, agent, board):
    agent.follows(developer=[conflicting(shop), asks("Whose?")], plan_creator=[{}, plan()])
    shop.stops("next", code="needs_answer")
    (shop.worktree() / "README.md").write_text("Ours and theirs.\n")
    shop.git("-C", shop.worktree(), "commit", "-am", "By hand")
    todo.answer(shop.todo, "T-1", "I did it.")
    shop.work("next")

    assert_resolved(shop, board)
    assert agent.roles().count("developer") == 2


def test_a_kill_in_the_middle_of_a_merge_resumes_it(shop, agent, board):
    agent.follows(developer=[conflicting(shop), {"write": {}, "hang": True}, RESOLVED])
    with shop.spawn("work", "next", *shop.flags) as run:
        try:
            wait_until(agent.is_hanging, run)
        finally:
            run.kill()
    shop.work("next")

    assert_resolved(shop, board)


def test_a_kill_after_the_merges_commit_does_not_repeat_it(shop, agent, board):
    agent.follows(developer=[conflicting(shop), RESOLVED])
    kill_at(shop, "before plan.json", 3)
    shop.work("next")

    assert_resolved(shop, board)
    assert agent.roles().count("developer") == 2


def test_the_merge_keeps_a_todo_file_that_the_base_commits(shop, agent, board):
    git = ["git", "-C", str(shop.folder)]
    commit = [[*git, "add", "--force", shop.todo.name], [*git, "commit", "-m", "Notes"]]
    agent.follows(developer=[{"run": commit}])
    shop.work("next")

    assert shop.git("diff", "--name-only", "main", BRANCH).split() == ["change-1.txt"]


def test_a_reply_that_needs_no_change_merges_only_a_base_that_conflicts(shop, agent, board):
    ours = {"write": {"README.md": "Ours.\n"}}
    agent.follows(plan_creator=[{}, plan(), plan()], developer=[ours, RESOLVED])
    shop.work("next")
    move_main(shop, "new.txt")
    todo.answer(shop.todo, "T-1", "Fine by me.")
    shop.work("next")
    assert shop.commits() == ["Store the cart"]

    move_main(shop, "README.md")
    todo.answer(shop.todo, "T-1", "Still fine.")
    shop.work("next")
    assert_resolved(shop, board)


def test_a_commit_that_was_dropped_from_the_base_stays_away(shop, agent, board):
    move_main(shop, "dropped.txt")
    git = ["git", "-C", str(shop.folder)]
    rewrite = [[*git, "reset", "--keep", "HEAD~"], *commit_to_main(shop, "new.txt")]
    agent.follows(developer=[{"run": rewrite}])
    shop.work("next")

    assert shop.changed_files() == ["change-1.txt"]
