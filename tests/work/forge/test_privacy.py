"""What a command printed reaches prompts and `work logs`, and nothing that leaves the machine."""

import json

import pytest

from clawban.core.errors import ClawbanError, Code
from clawban.work.pipeline import steps
from clawban.work.privacy import LEFT_OUT, PrivateOutput, masked
from tests.support.phone import ringing
from tests.work.shop import CRASH, asks, plan

NIGHT = ("next", "--until-empty")
PASSWORD = "hunter2"
OUTPUT = f"The ledger of Ada Quill is not at postgres://shop:{PASSWORD}@db.internal/shop"
FAIL = f"echo '{OUTPUT}' >&2; exit 3"


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def commit_script(shop, text):
    script(shop.folder / "verify", text)
    shop.git("add", "verify")
    shop.git("commit", "-m", "Add a script")
    shop.git("push", "--quiet", "origin", "main")


def night(shop):
    """The notifications of one loop."""
    with ringing(shop) as phone:
        shop.run("work", *NIGHT, *shop.flags)
    assert phone.got
    return phone.got


def assert_private(*published):
    text = json.dumps(published)
    assert [word for word in (PASSWORD, "Ada Quill", "db.internal") if word in text] == []


def failing_check(shop):
    commit_script(shop, FAIL)
    return {"checks": [["./verify"]]}, "`./verify` ended with exit code 3"


def failing_init(shop):
    commit_script(shop, f"test -e change-1.txt || exit 0; {FAIL}")
    return {"init": ["./verify"], "checks": [["true"]]}, "`./verify` ended with exit code 3"


def hook(name, told):
    def arrange(shop):
        script(shop.folder / ".git" / "hooks" / name, FAIL)
        return {}, told

    return arrange


def refusing_remote(shop):
    script(shop.folder.with_name("remote.git") / "hooks" / "pre-receive", FAIL)
    return {}, "`git push` ended with exit code 1"


def printing_agent(step, told):
    def arrange(shop):
        shop.agent.follows(developer=[step])
        return {}, told

    return arrange


SOURCES = {
    "check": failing_check,
    "init": failing_init,
    "pre-commit": hook("pre-commit", "pre-commit hook ended with exit code 3"),
    "commit-msg": hook("commit-msg", "it ended with exit code 3"),
    "pre-push": hook("pre-push", "pre-push hook ended with exit code 3"),
    "remote": refusing_remote,
    "stderr": printing_agent(CRASH | {"stderr": OUTPUT}, "exit code 1"),
    "stdout": printing_agent({"stdout": OUTPUT}, "gave no result"),
    "JSON log": printing_agent({"stdout": json.dumps({"msg": OUTPUT})}, "does not fit"),
}


@pytest.mark.parametrize("arrange", SOURCES.values(), ids=SOURCES)
def test_output_stays_on_this_machine(shop, board, push_only, arrange):
    settings, told = arrange(shop)
    shop.settings(tries=1, **settings)
    notifications = night(shop)

    question = board.comments("T-1")[-1]
    assert board.stage("T-1") == "blocked"
    assert (told in question, "`clawban work logs T-1`" in question) == (True, True)
    assert_private(board.comments("T-1"), notifications, shop.ok("work", "report"))
    assert "Ada Quill" in shop.run("work", "logs", "T-1").stdout


def test_the_output_of_a_fault_stays_on_this_machine(shop, board, push_only):
    commit_script(shop, FAIL)
    shop.settings(init=["./verify"])
    notifications = night(shop)

    assert "`./verify` ended with exit code 3" in json.dumps(notifications)
    assert_private(board.comments("T-1"), notifications, shop.ok("work", "report"))


def test_an_agents_quotes_are_not_published(shop, agent, board, github, remote):
    commit_script(shop, f"test -e change-2.txt && exit; {FAIL}")
    shop.settings(checks=[["./verify"]])
    quote = f"It says “ledger of Ada Quill\nis not at”, with the password {PASSWORD}."
    own_commit = [["git", "add", "."], ["git", "commit", "-m", quote]]
    agent.follows(
        plan_creator=[plan(f"Mend: {OUTPUT}"), asks(quote), plan("Mend it")],
        developer=[{"result": {"summary": quote}}, {"run": own_commit}],
        pr_creator=[{"result": {"title": quote, "body": quote}}],
    )
    notifications = night(shop)
    board.let_time_pass()
    board.comment("T-1", "Go on.")
    notifications += night(shop)

    [pull] = github.pulls
    assert f"It says “{LEFT_OUT}”" in pull.body
    assert OUTPUT in agent.prompts("plan_creator")[-1]
    assert "change-2.txt" in remote("ls-tree", "--name-only", pull.head_ref_name)
    commits = remote("log", "--format=%B", pull.head_ref_name)
    assert_private(board.comments("T-1"), notifications, pull.title, pull.body, commits)


def test_a_passed_value_is_masked_in_all_that_is_posted(shop, agent, board, github, remote):
    value = "plain-words-only"
    shop.env |= {"LICENCE": value}
    shop.settings(sandbox={"checks": {"env": ["LICENCE"]}})
    said = f"It takes {value}."
    agent.follows(
        plan_creator=[asks(said), plan(said)],
        developer=[{"result": {"summary": said}}],
        pr_creator=[{"result": {"title": said, "body": said}}],
        comment_handler=[{"reply": said}],
    )
    notifications = night(shop)
    board.let_time_pass()
    board.comment("T-1", "Go on.")
    shop.work("next")
    [pull] = github.pulls
    opened = [pull.title, pull.body]
    pull.add_comment("Why?")
    shop.work("review", "T-1")

    commits = remote("log", "--format=%B", pull.head_ref_name)
    for posted in (board.comments("T-1"), notifications, *opened, pull.comments[1].body, commits):
        assert ("It takes ***." in str(posted), value in str(posted)) == (True, False)


def test_masking_spares_the_branchs_name_that_other_machines_read(shop, board, push_only):
    shop.env["DATABASE"] = "keep-carts"
    shop.settings(sandbox={"checks": {"env": ["DATABASE"]}})
    shop.work("next")

    assert "`clawban/T-1-keep-carts`" in board.comments("T-1")[-1]


def test_without_a_board_a_refused_push_shows_its_output(shop, push_only):
    script(shop.folder / ".git" / "hooks" / "pre-push", FAIL)

    assert OUTPUT in shop.stops("task", "Keep carts")
    [work] = shop.ok("work", "status")["work"]
    assert OUTPUT in shop.run("work", "logs", work["key"]).stdout


def test_a_reviewers_quote_reaches_the_developer_and_not_the_ticket(shop, agent, board, remote):
    commit_script(shop, FAIL)
    shop.settings(checks=[["./verify"]], tries=2)
    problem = "The ledger of Ada Quill is not at hand."
    agent.follows(reviewer=[{"result": {"approved": False, "problems": [problem]}}] * 2)
    shop.stops("next")

    assert problem in agent.prompts("developer")[1]
    assert f"{LEFT_OUT} hand." in board.comments("T-1")[-1]


def test_a_hooks_echo_of_the_message_does_not_spoil_its_repair(shop, agent):
    lint = """grep -q '^feat: ' "$1" || { cat "$1"; exit 1; }"""
    script(shop.folder / ".git" / "hooks" / "commit-msg", lint)
    agent.follows(developer=[{}, {"result": {"commit_message": "feat: Store the cart"}}])
    shop.work("task", "Keep carts")

    assert shop.commits() == ["feat: Store the cart"]


@pytest.mark.parametrize(
    ("value", "text", "public"),
    [
        ("s3cret/value", "Xs3cret/valueX, s3cret%2Fvalue", "X***X, ***"),
        ("mysql://me:p%40ss@db", "It is p@ss.", "It is ***."),
        ("first line\nsecond line", "Only the second line.", "Only the ***."),
        ("shop", "The shop has shoppers.", "The *** has shoppers."),
        ("1", "Task 1 of T-1", "Task 1 of T-1"),
        ("", "See redis://:p@ss@db:1/0", "See redis://:***@db:1/0"),
    ],
)
def test_a_value_is_masked_in_each_form(value, text, public):
    assert masked(text, [value]) == public


@pytest.mark.parametrize(
    "quote",
    [
        "KeyError: customer Ada",
        "ledger of Ada Quill",
        "no route to db",
        f"postgres://shop:{PASSWORD}@db.internal/shop",
        PASSWORD,
    ],
)
def test_a_part_of_the_output_is_a_quote(quote):
    printed = PrivateOutput()
    printed.add(f"E   KeyError: customer Ada\n{OUTPUT}\n  no route to db\n", "")

    assert printed.without_quotes(f"I got `{quote}`.") == f"I got `{LEFT_OUT}`."


def test_the_error_that_ends_a_loop_is_notified_by_its_code(shop, board, monkeypatch):
    def fail(job):
        raise ClawbanError(Code.NOT_AUTHENTICATED, OUTPUT, "Sign in.")

    monkeypatch.setattr(steps, "build", fail)
    with ringing(shop) as phone:
        result = shop.run("work", *NIGHT, *shop.flags)

    assert (result.exit_code, OUTPUT in result.stderr) == (6, True)
    assert "not_authenticated" in phone.got[-1][1]
    assert_private(board.comments("T-1"), phone.got)


def test_a_files_name_and_the_tickets_words_are_no_quote():
    printed = PrivateOutput()
    printed.add(
        "src/shop/cart.py\nKeep carts for a week\n", "Keep carts for a week src/shop/cart.py"
    )
    text = "Keep carts for a week in src/shop/cart.py"

    assert printed.without_quotes(text) == text
