"""`--stack`. Each ticket rewrites its blocker's line, so a wrong merge base shows as a conflict."""

import pytest

from tests.support import todo
from tests.work.forge.others import Person, add_workflow, change_machine
from tests.work.shop import asks

FIRST, SECOND, THIRD = "clawban/T-1-keep-carts", "clawban/T-2-second", "clawban/T-3-third"


@pytest.fixture(autouse=True)
def _chain(shop, agent, board):
    shop.ok("create", "Second", "--after", "T-1")
    agent.follows(developer=[{"write": {"cart.txt": f"{n}\n"}} for n in (1, 2, 3)])


def night(shop):
    """The roles that it called."""
    before = len(shop.agent.roles())
    shop.work("next", "--stack", "--until-empty")
    return shop.agent.roles()[before:]


def commit_on(shop, branch, name):
    shop.git("switch", branch)
    shop.git("mv", "README.md", name)
    shop.git("commit", "-m", name)
    shop.git("switch", "main")


def test_a_chain_follows_each_squashed_blocker_with_no_forced_push(shop, board, github, remote):
    shop.ok("create", "Third", "--after", "T-2")
    remote("config", "receive.denyNonFastForwards", "true")
    night(shop)
    first, second, third = github.pulls
    assert [pull.base_ref_name for pull in github.pulls] == ["main", FIRST, SECOND]
    assert "-2\n+3" in shop.agent.prompts("gatekeeper")[-1]

    first.merge(squash=True, delete_branch=True)
    assert "developer" not in night(shop)
    assert [(p.base_ref_name, p.mergeable) for p in (second, third)] == [
        ("main", "MERGEABLE"),
        (SECOND, "MERGEABLE"),
    ]
    assert remote("rev-list", f"{THIRD}..{SECOND}") == []

    second.merge(squash=True)
    assert "developer" not in night(shop)
    assert (third.base_ref_name, third.mergeable) == ("main", "MERGEABLE")
    assert remote("diff", f"main...{THIRD}")[-2:] == ["-2", "+3"]
    assert night(shop) == []


def run_ci_for_main(github):
    github.repository.ci = lambda pull: pull.add_check("tests", "SUCCESS")
    github.repository.ci_branches = ["main"]


def test_ci_runs_for_the_new_base(shop, board, github):
    run_ci_for_main(github)
    night(shop)
    first, second = github.pulls
    assert second.checks == []

    first.merge(squash=True)
    night(shop)

    assert (second.base_ref_name, len(second.checks)) == ("main", 1)


def test_a_pull_request_that_lost_its_base_is_replaced(shop, board, github, remote):
    run_ci_for_main(github)
    night(shop)
    first, second = github.pulls
    second.title, second.body = "My title", f"My words\n\n{second.body}"
    first.merge(squash=True)
    first.delete_branch_by_api()
    assert "opens a new one" in shop.run("work", "report").stdout

    assert "developer" not in night(shop)

    [new] = github.pulls[2:]
    assert (new.head_ref_name, new.base_ref_name, new.mergeable) == (SECOND, "main", "MERGEABLE")
    assert (new.title, new.body[:8], len(new.checks)) == ("My title", "My words", 1)
    assert board.stage("T-2") == "in-review"
    assert new.url in board.comments("T-2")[-1]
    assert night(shop) == []


def test_landing_replaces_a_pull_request_that_lost_its_base(shop, board, github, remote):
    night(shop)
    github.pulls[0].merge(squash=True)
    github.pulls[0].delete_branch_by_api()

    shop.ok("work", "land", "T-2")

    assert [pull.state for pull in github.pulls] == ["MERGED", "CLOSED", "MERGED"]
    assert remote("show", "main:cart.txt") == ["2"]


def test_landing_starts_the_ci_of_the_new_base(shop, board, github, remote):
    add_workflow(shop, "on: {pull_request: {branches: [main]}}")
    run_ci_for_main(github)
    shop.work("next")
    shop.work("next", "--stack")
    github.let_time_pass()

    shop.ok("work", "land", "T-1", "T-2")

    assert [(pull.state, len(pull.checks)) for pull in github.pulls] == [("MERGED", 1)] * 2


def test_one_that_a_person_closed_before_it_lost_its_base_is_asked_about(shop, board, github):
    night(shop)
    first, second = github.pulls
    second.close()
    github.let_time_pass()
    first.merge(squash=True)
    first.delete_branch_by_api()
    night(shop)

    assert (len(github.pulls), board.stage("T-2")) == (2, "blocked")


def test_a_blocker_that_was_merged_into_its_own_blocker_is_built_on(shop, board, github, remote):
    night(shop)
    github.pulls[1].merge(squash=True)
    shop.ok("create", "Third", "--after", "T-2")
    night(shop)

    assert github.pulls[2].base_ref_name == FIRST
    assert remote("diff", f"{FIRST}...{THIRD}")[-2:] == ["-2", "+3"]


def test_a_ticket_follows_its_blocker_to_another_base(shop, board, github, remote):
    remote("branch", "release", "main")
    shop.work("next", "--base", "release")
    night(shop)
    github.pulls[0].merge(squash=True)
    night(shop)

    assert github.pulls[1].base_ref_name == "release"
    assert remote("diff", f"release...{SECOND}")[-2:] == ["-1", "+2"]


def test_a_blocker_may_begin_a_round_as_the_ticket_is_picked(shop, board):
    shop.work("next")
    board.move("T-1", "blocked")
    shop.work("ticket", "T-2", "--stack")

    assert shop.git("diff", f"{FIRST}...{SECOND}").endswith("-1\n+2\n")


@pytest.mark.parametrize("delivery", ["github", "push_only"])
def test_machines_take_turns(shop, agent, board, remote, request, delivery):
    request.getfixturevalue(delivery)
    steps = [{"write": {"cart.txt": "1\n"}}, {"write": {"cart.txt": "2\n"}}]
    agent.follows(developer=steps, gatekeeper=[{}, asks("Is this wanted?")])
    shop.work("next")
    change_machine(shop)
    shop.stops("next", "--stack", code="needs_answer")

    change_machine(shop)
    person = Person(shop, "main")
    person.git("merge", "--squash", f"origin/{FIRST}")
    person.git("commit", "-m", "Squashed")
    person.git("push", "origin", "main", f":{FIRST}")
    board.close("T-1")
    todo.answer(shop.todo, "T-2", "Yes.")
    shop.work("next")

    assert remote("diff", f"main...{SECOND}", "--", "cart.txt")[-2:] == ["-1", "+2"]
    assert not any("in conflict" in prompt for prompt in agent.prompts("developer"))


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_local_branches_follow_a_change_and_a_merge(shop, agent, board, how):
    night(shop)
    assert f"It builds on `{FIRST}`" in board.comments("T-2")[-1]
    commit_on(shop, FIRST, "RENAMED.md")
    assert night(shop) == ["gatekeeper"]
    assert shop.git("rev-list", f"{SECOND}..{FIRST}") == ""
    assert "RENAMED.md" not in agent.prompts("gatekeeper")[-1]

    shop.git("merge", how, "--no-commit", FIRST)
    shop.git("commit", "-m", "Merged")
    assert "developer" not in night(shop)
    assert shop.git("diff", f"main...{SECOND}").endswith("-1\n+2\n")
    assert night(shop) == []


def test_a_blocker_that_is_rewritten_leaves_nothing_behind(shop, agent, board, push_only):
    agent.follows()
    night(shop)
    person = Person(shop, FIRST)
    person.git("mv", "change-1.txt", "better.txt")
    person.git("commit", "--amend", "-m", "Better")
    person.git("push", "--force")
    night(shop)

    assert push_only("diff", "--name-only", FIRST, SECOND) == ["change-2.txt"]


def test_the_work_of_a_deleted_blocker_is_kept_and_named(shop, agent, board, push_only):
    agent.follows()
    night(shop)
    push_only("branch", "-D", FIRST)
    night(shop)

    assert push_only("diff", "--name-only", "main", SECOND) == ["change-1.txt", "change-2.txt"]
    assert sum(f"`{FIRST}` is gone" in comment for comment in board.comments("T-2")) == 1
    assert night(shop) == []


def test_a_chain_that_is_merged_at_once_needs_no_round(shop, board):
    night(shop)
    shop.git("merge", SECOND)

    assert night(shop) == []


def test_only_a_single_blocker_in_review_with_a_branch_is_built_on(shop, agent, board):
    by_hand = board.add_ticket("By hand", stage="in-review")
    shop.ok("create", "Two blockers", "--after", "T-1", "--after", by_hand)
    shop.ok("create", "No branch", "--after", by_hand)
    board.nest("T-2", board.add_ticket("Parent"))
    shop.work("next", "--until-empty")
    assert shop.branches() == [FIRST]

    night(shop)
    assert shop.branches() == [FIRST, SECOND]


def test_a_stack_that_was_kept_here_is_not_pushed_by_a_later_night(shop, remote, request):
    night(shop)
    request.getfixturevalue("push_only")
    night(shop)

    assert remote("branch", "--format=%(refname:short)") == ["main"]
