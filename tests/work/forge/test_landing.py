"""`work land` and `--land`, in each way of delivery."""

import json
import sys
from datetime import timedelta
from subprocess import run

import pytest

from clawban.work.commands import land as landing
from clawban.work.pipeline import checks
from tests.fakes.github.server import Fault
from tests.support import todo
from tests.work.commands.test_report import report, standing
from tests.work.forge.others import Person, change_machine

FIRST = "clawban/T-1-keep-carts"
NOT_BOTH = ["sh", "-c", "! test -e a -a -e b"]

pytestmark = pytest.mark.usefixtures("short_path")


@pytest.fixture(params=["github", "push_only", "no_remote"])
def base(request, shop, board):
    """Runs git where the work lands."""
    if request.param == "no_remote":
        return lambda *args: shop.git(*args).splitlines()
    request.getfixturevalue(request.param)
    return request.getfixturevalue("remote")


def land(shop, *keys):
    return [(each["key"], each["outcome"]) for each in shop.ok("work", "land", *keys)["landings"]]


def tick(shop, *tickets):
    for ticket in tickets:
        todo.tick(shop.todo, ticket)
    shop.ok("sync")


def files(git):
    return [name for name in git("ls-tree", "--name-only", "main") if name != "README.md"]


def local_files(shop):
    return files(lambda *args: shop.git(*args).splitlines())


def write(shop, *changes):
    shop.agent.follows(developer=[{"write": each} for each in changes])


def night(shop, *flags):
    shop.work("next", "--until-empty", *flags)


def commit_by_hand(shop, folder, name, text="By hand.\n"):
    (folder / name).write_text(text)
    shop.git("-C", folder, "add", name)
    shop.git("-C", folder, "commit", "-m", name)


def test_a_tick_accepts_and_only_land_merges(shop, agent, board, base):
    night(shop)
    assert land(shop) == []
    tick(shop, "T-1")
    night(shop)
    assert (standing(shop)[0], files(base)) == ("accepted", [])
    assert "Measured by Clawban" in shop.run("work", "report").stdout

    calls = agent.roles()
    assert land(shop) == [("T-1", "merged")]
    assert (standing(shop)[0], files(base), agent.roles()) == ("merged", ["change-1.txt"], calls)
    assert not shop.ok("work", "land", "T-1")["changed"]
    assert shop.ok("work", "clean")["removed"] == ["T-1"]
    assert standing(shop)[0] == "merged"
    assert sum("Merged into `main`" in each for each in board.comments("T-1")) == 1


def test_the_note_on_a_tick_that_accepted_nothing_names_the_way_to_land(shop, board):
    night(shop)
    todo.answer(shop.todo, "T-1", "Thanks.")
    shop.ok("sync")
    tick(shop, "T-1")
    assert "`clawban work land T-1`" in todo.entry(shop.todo, "T-1").rpartition("Thanks.")[2]
    assert land(shop) == []

    assert land(shop, "T-1") == [("T-1", "merged")]
    assert "Nothing waits for you" in shop.todo.read_text()


def test_an_agent_may_not_land_and_a_plain_close_accepts_nothing(shop, board):
    night(shop)
    shop.env["CLAWBAN_ROLE"] = "developer"
    for command in (("land", "T-1"), ("next", "--loop", "--land")):
        result = shop.run("work", *command, "--json")
        assert (result.exit_code, result.json["code"]) == (5, "person_only")
    shop.env["CLAWBAN_ROLE"] = None
    board.close("T-1")

    assert (land(shop), local_files(shop)) == ([], [])


def test_a_stack_waits_for_what_it_contains(shop, board, base, request):
    if "github" in request.fixturenames:
        request.getfixturevalue("github").repository.merge_commit_allowed = False
    shop.ok("create", "Second", "--after", "T-1")
    write(shop, {"cart": "1\n"}, {"cart": "2\n"})
    night(shop, "--stack")

    assert (land(shop, "T-2"), land(shop)) == ([("T-2", "waiting")],) * 2
    assert sum("contains commits of T-1" in each for each in board.comments("T-2")) == 1
    assert "contains commits of T-1" in todo.entry(shop.todo, "T-2")
    assert files(base) == []

    tick(shop, "T-1")
    assert land(shop, "T-2") == [("T-1", "merged"), ("T-2", "merged")]
    assert base("show", "main:cart") == ["2"]


def test_a_later_commit_does_not_land(shop, board, push_only):
    night(shop)
    tick(shop, "T-1")
    Person(shop, FIRST).push("later")
    commit_by_hand(shop, shop.worktree("T-1"), "local")

    assert (land(shop), files(push_only)) == ([("T-1", "merged")], ["change-1.txt"])
    assert shop.ok("work", "clean")["removed"] == []


def test_a_pull_request_with_a_later_commit_waits(shop, board, github, remote):
    night(shop)
    Person(shop, FIRST).push("later")

    assert (land(shop, "T-1"), files(remote)) == ([("T-1", "waiting")], [])
    assert "has changed since" in standing(shop)[1]
    assert github.pulls[0].is_draft


@pytest.mark.parametrize("clash", [{"a": "2\n"}, {"b": "2\n"}], ids=["conflict", "checks"])
def test_work_that_needs_a_change_goes_back_to_review(shop, agent, board, base, clash):
    shop.settings(checks=[NOT_BOTH])
    shop.ok("create", "Second")
    mend = {"run": [["rm", "b"]], "write": {"c": "2\n"}} if "b" in clash else {}
    agent.follows(developer=[{"write": {"a": "1\n"}}, {"write": clash}, mend])
    night(shop)
    tick(shop, "T-1", "T-2")

    assert land(shop) == [("T-1", "merged"), ("T-2", "sent_back")]
    assert (files(base), board.stage("T-2"), land(shop)) == (["a"], "in-review", [])
    assert todo.entry(shop.todo, "T-2").startswith("- [ ]")

    night(shop)
    assert land(shop) == []
    assert land(shop, "T-2") == [("T-2", "merged")]
    assert base("show", "main:c" if mend else "main:a") == (["2"] if mend else ["2", "1"])


def test_a_red_base_is_no_fault_of_the_ticket(shop, board):
    shop.settings(checks=[["test", "!", "-e", "broken"]])
    night(shop)
    commit_by_hand(shop, shop.folder, "broken")

    assert land(shop, "T-1") == [("T-1", "waiting")]
    assert standing(shop) == ("accepted", "The checks fail on `main`, also without this work.")


def test_uncommitted_work_stays_as_it_is(shop, board):
    write(shop, {"README.md": "A better shop.\n"})
    night(shop)
    shop.git("config", "merge.autoStash", "true")
    (readme := shop.folder / "README.md").write_text("Mine.\n")
    (shop.folder / "staged").write_text("Mine too.\n")
    shop.git("add", "staged")

    assert land(shop, "T-1") == [("T-1", "waiting")]
    assert (readme.read_text(), shop.git("stash", "list")) == ("Mine.\n", "")

    shop.git("checkout", "README.md")
    assert land(shop) == [("T-1", "merged")]
    assert readme.read_text() == "A better shop.\n"
    assert shop.git("status", "--porcelain", "--untracked-files=no") == "A  staged\n"


def test_work_on_no_board_lands_on_a_base_that_is_not_checked_out(shop):
    [work] = shop.work("task", "Keep carts")["work"]
    commit_by_hand(shop, shop.folder, "news")
    shop.git("switch", "-c", "mine")

    assert land(shop, work["key"]) == [(work["key"], "merged")]
    assert local_files(shop) == ["change-1.txt", "news"]
    assert not (shop.folder / "change-1.txt").exists()


def test_work_that_was_kept_here_lands_here_and_is_built_on(shop, board, remote):
    shop.ok("create", "Second", "--after", "T-1")
    write(shop, {"cart": "1\n"}, {"cart": "2\n"})
    night(shop)
    commit_by_hand(shop, shop.folder, "unpushed")
    land(shop, "T-1")
    shop.ok("work", "clean")
    night(shop)

    assert land(shop, "T-2") == [("T-2", "merged")]
    assert (local_files(shop), files(remote)) == (["cart", "unpushed"], [])
    assert (shop.folder / "cart").read_text() == "2\n"


def test_a_refused_push_is_noted_without_its_output(shop, board, push_only):
    night(shop)
    hook = shop.folder.with_name("remote.git") / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho hunter2; exit 1\n")
    hook.chmod(0o755)

    assert land(shop, "T-1") == [("T-1", "waiting")]
    assert "was refused" in board.comments("T-1")[-1]
    assert "hunter2" not in str(board.comments("T-1"))
    assert "hunter2" in shop.run("work", "logs", "T-1").stdout


def test_work_from_an_earlier_release_lands_as_it_was_delivered(shop, board, push_only):
    night(shop)
    path = shop.folder / ".clawban" / "work" / "T-1" / "ledger.json"
    ledger = json.loads(path.read_text())
    for field in ("delivered_by", "receipt", "began_at", "foundations"):
        del ledger[field]
    path.write_text(json.dumps(ledger))
    board.sql("DELETE FROM comments")

    assert land(shop, "T-1") == [("T-1", "merged")]
    assert (files(push_only), local_files(shop), board.stage("T-1")) == (["change-1.txt"], [], None)


@pytest.mark.parametrize("delivery", ["github", "push_only"])
def test_another_machine_builds_on_accepted_work_and_lands_it(
    shop, board, remote, request, delivery
):
    request.getfixturevalue(delivery)
    shop.ok("create", "Second", "--after", "T-1")
    write(shop, {"cart": "1\n"}, {"cart": "2\n"})
    night(shop)
    tick(shop, "T-1")
    change_machine(shop)
    night(shop)
    tick(shop, "T-2")
    todo.untick(shop.todo, "T-1")
    change_machine(shop)

    assert (land(shop), files(remote)) == ([("T-2", "waiting")], [])
    assert land(shop, "T-1", "T-2") == [("T-1", "merged"), ("T-2", "merged")]
    assert remote("show", "main:cart") == ["2"]


def test_a_pull_request_waits_for_the_rules_though_the_user_could_pass_them(shop, board, github):
    repository, rules = github.repository, github.repository.protection
    repository.permissions[repository.world.users["me"]] = "ADMIN"
    rules.required_checks, rules.requires_review = ["tests"], True
    rules.requires_up_to_date = rules.requires_linear_history = True
    rules.ruleset_methods = ["MERGE", "REBASE"]
    night(shop)
    [pull] = github.pulls
    Person(shop, "main").push("news")

    def reason():
        assert land(shop, "T-1") == [("T-1", "waiting")]
        return board.comments("T-1")[-1]

    assert "needs an approving review" in reason()
    assert not pull.is_draft
    assert repository.read(head := pull.head_ref_oid, "news")
    pull.add_review("LGTM", state="APPROVED")
    assert "A rule of the repository" in reason()
    check = pull.add_check("tests", None)
    assert "have not finished" in reason()
    check.conclusion = "FAILURE"
    assert "has failed" in reason()
    check.conclusion = "SUCCESS"

    assert land(shop) == [("T-1", "merged")]
    assert (pull.merge_method, pull.head_ref_oid, pull.has_bypassed_rules) == (
        "REBASE",
        head,
        False,
    )


def test_a_merge_whose_reply_is_lost_counts(shop, board, github):
    night(shop)
    github.fake.fail("MergePull", Fault(502, stored=True))

    assert (land(shop, "T-1"), github.pulls[0].state) == ([("T-1", "merged")], "MERGED")


def test_a_merge_queue_is_joined(shop, board, github):
    github.repository.protection.has_merge_queue = True
    night(shop)
    [pull] = github.pulls

    assert (land(shop, "T-1"), pull.is_in_merge_queue) == ([("T-1", "waiting")], True)
    pull.merge()
    assert land(shop) == [("T-1", "merged")]


def test_the_loop_lands_a_minute_after_a_tick_that_offered_it(shop, board, monkeypatch):
    shop.ok("create", "Second")
    shop.settings(command_seconds=0.001)  # So that the loop waits for no minute.
    shop.work("next")
    night(shop, "--land")
    assert "Tick to merge" in todo.entry(shop.todo, "T-2")
    tick(shop, "T-1", "T-2")

    night(shop, "--land")
    assert local_files(shop) == []
    monkeypatch.setattr(landing, "TIME_TO_UNTICK", timedelta())
    night(shop)
    assert local_files(shop) == []
    shop.work("next", "--land")
    assert local_files(shop) == ["change-2.txt"]


def test_an_untick_during_the_checks_stops_the_merge(shop, board, monkeypatch):
    night(shop)
    tick(shop, "T-1")
    monkeypatch.setattr(checks, "pass_on", lambda *_: todo.untick(shop.todo, "T-1") or True)

    assert (land(shop), local_files(shop)) == ([("T-1", "waiting")], [])
    assert "No longer accepted" in board.comments("T-1")[-1]


def test_a_kill_at_each_write_of_the_ledger_loses_nothing(shop, board, push_only):
    night(shop)
    Person(shop, "main").push("news")
    for count in range(1, 9):
        doomed = [sys.executable, "-m", "tests.work.doomed", "before ledger.json", str(count)]
        env = shop.environment() | {"PYTHONPATH": ":".join(sys.path)}
        if run([*doomed, "work", "land", "T-1"], cwd=shop.folder, env=env).returncode == 0:
            break

    assert (count > 2, standing(shop)[0]) == (True, "merged")
    assert push_only("log", "--merges", "--format=%s", "main") == ["Merge T-1: Keep carts"]
    for word in ("Accepted", "Merged into"):
        assert sum(word in each for each in board.comments("T-1")) == 1


def test_a_parent_builds_on_several_children_of_which_one_is_merged(shop, agent, board, base):
    for title in ("Second", "Third", "Parent"):
        shop.ok("create", title)
    for child in ("T-1", "T-2", "T-3"):
        board.nest(child, "T-4")
    write(shop, {"a": "1\n"}, {"b": "1\n"}, {"c": "1\n"}, {"a": "2\n"})
    night(shop)
    tick(shop, "T-1", "T-2")
    land(shop, "T-3")
    night(shop)

    assert all((shop.worktree("T-4") / name).exists() for name in "abc")
    assert "-1\n+2" in agent.prompts("gatekeeper")[-1]
    assert "b/b" not in agent.prompts("gatekeeper")[-1]
    assert land(shop, "T-4") == [("T-1", "merged"), ("T-2", "merged"), ("T-4", "merged")]
    assert (files(base), base("show", "main:a")) == (["a", "b", "c"], ["2"])


def test_a_blocker_that_was_only_closed_is_asked_about(shop, agent, board):
    shop.ok("create", "Second", "--after", "T-1")
    night(shop)
    board.close("T-1")

    assert "neither accepted nor merged" in shop.stops("next", code="needs_answer")
    assert agent.roles("T-2") == []
    todo.answer(shop.todo, "T-2", "Go on without it.")
    shop.work("next")
    assert not (shop.worktree("T-2") / "change-1.txt").exists()


@pytest.mark.parametrize("delivery", ["push_only", "no_remote"])
def test_a_squash_and_a_conflict_are_noticed(shop, agent, board, request, delivery):
    if delivery == "push_only":
        request.getfixturevalue(delivery)
    shop.ok("create", "Second")
    write(shop, {"cart": "1\n"}, {"cart": "2\n"})
    night(shop)
    shop.git("merge", "--squash", FIRST)
    shop.git("commit", "-m", "Squashed")
    if delivery == "push_only":
        shop.git("push", "origin", "main")

    def outcomes():
        return [each["outcome"] for each in report(shop)["tickets"]]

    assert outcomes() == ["merged", "unfinished"]
    assert shop.ok("work", "clean")["removed"] == ["T-1"]
    night(shop)
    assert (outcomes(), board.stage("T-1")) == (["merged", "finished"], None)
    assert (shop.worktree("T-2") / "cart").read_text() == "2\n1\n"
