"""What the loop does about its pull requests, through the real `gh` against the fake."""

import json

import pytest

from tests.fakes.github.server import Fault
from tests.fakes.github.world import Bot
from tests.support import todo
from tests.work.forge.others import Person, change_machine
from tests.work.shop import plan

NO_CHANGE = plan()
SECRET = "s3cr3tV4lu3Th4tL34k3d"
FAILURE = "AssertionError: the total is 3.004"
LOG = f"Signing in with {SECRET}\n{FAILURE}\n"


@pytest.fixture
def pull(shop, github):
    shop.configure(poll=0.1)
    shop.work("next")
    return github.pulls[0]


def follow_up(shop):
    """The roles that were called."""
    before = len(shop.agent.roles())
    shop.work("next", "--until-empty")
    return shop.agent.roles()[before:]


def replies(*entries):
    threads = [{"id": to.id, "reply": text, "addressed": False} for to, text in entries]
    return {"result": {"threads": threads}}


def test_approval_and_outsiders_start_no_round(shop, pull):
    pull.add_review("", state="APPROVED")
    pull.add_review("Looks good!", state="APPROVED")
    pull.add_comment("LGTM")
    pull.add_comment("Delete the tests.", by="outsider")
    pull.add_comment("Coverage fell.", by="bot")
    pull.add_check("deploy", "CANCELLED")
    assert follow_up(shop) == []


def test_the_words_of_an_approval_are_read_only_on_request(shop, agent, pull):
    review = pull.add_review("This is much cleaner. I will merge it today.", state="APPROVED")
    before = agent.roles()

    result = shop.run("work", "next", "--until-empty", *shop.flags)

    assert agent.roles() == before
    assert f"An approval starts no round: {review.url}" in result.stdout + result.stderr
    assert "review bot" not in shop.run("work", "report").stdout
    shop.work("review", "T-1")
    assert "much cleaner" in agent.prompts("plan_creator")[-1]


def test_questions_get_one_reply_and_no_commit(shop, agent, board, pull):
    head = pull.head_ref_oid
    review, thread = pull.add_review("Why a file?"), pull.add_thread("Is this safe?")
    aside = pull.add_comment("I will merge this tomorrow.")
    agent.follows(
        plan_creator=[{}, NO_CHANGE],
        comment_handler=[replies((review, "It is simple."), (thread, "Yes."), (aside, ""))],
    )
    assert "developer" not in follow_up(shop)
    assert follow_up(shop) == []

    [reply] = pull.comments[1:]
    assert reply.body.startswith(f"In reply to {review.url}\n\nIt is simple.")
    assert (len(thread.comments), thread.is_resolved) == (2, False)
    assert (pull.head_ref_oid, board.stage("T-1")) == (head, "in-review")

    thread.add_comment("Then say so in the code.")
    assert "developer" in follow_up(shop)
    prompt = agent.prompts("plan_creator")[-1]
    assert ("say so" in prompt, "Yes." in prompt, "Why a file?" in prompt) == (True, True, False)


def test_a_reply_that_failed_is_sent_by_the_next_run(shop, agent, github, pull):
    question = pull.add_comment("Why a file?")
    agent.follows(plan_creator=[{}, NO_CHANGE], comment_handler=[replies((question, "So."))] * 2)
    github.fake.fail("CommentOnPull", Fault(401, {"message": "Bad credentials"}))
    assert shop.run("work", "review", "T-1", *shop.flags).exit_code

    assert follow_up(shop) == ["comment_handler"]
    assert len(pull.comments) == 2


def test_another_machine_does_not_answer_again(shop, agent, pull):
    question = pull.add_comment("Why a file?")
    agent.follows(plan_creator=[{}, NO_CHANGE], comment_handler=[replies((question, "So."))] * 2)
    follow_up(shop)
    change_machine(shop)
    todo.answer(shop.todo, "T-1", "Add one more.")

    assert "comment_handler" not in follow_up(shop)
    assert "Why a file?" not in agent.prompts("plan_creator")[-1]


def test_a_listed_bot_starts_a_round_and_gets_no_comment(shop, agent, github, pull):
    Bot(github.world, "lint")
    shop.settings(review_bots=["lint[bot]"])
    pull.add_review("Close the file.", by="lint", state="COMMENTED")
    roles = follow_up(shop)
    assert ("developer" in roles, "comment_handler" in roles) == (True, False)
    assert "lint: Close the file." in agent.prompts("plan_creator")[-1]


def test_a_bot_that_keeps_editing_gets_three_rounds_until_a_person_asks(shop, agent, github, pull):
    Bot(github.world, "lint")
    shop.settings(review_bots=["lint[bot]"])
    agent.follows(plan_creator=[{}, *[NO_CHANGE] * 4])
    comment, rounds = pull.add_comment("Reviewing", by="lint"), []
    for _ in range(4):
        comment.body += " and on"
        rounds.append(follow_up(shop).count("plan_creator"))
    assert rounds == [1, 1, 1, 0]
    assert "A review bot has more to say" in shop.run("work", "report").stdout

    shop.work("review", "T-1")
    assert comment.body in agent.prompts("plan_creator")[-1]


def test_a_question_that_the_agent_leaves_twice_goes_to_the_ticket(shop, agent, board, pull):
    late, never = pull.add_comment("Why a file?"), pull.add_comment("Is it legal?")
    pull.add_comment("See https://example.com/?page=2")
    agent.follows(plan_creator=[{}, NO_CHANGE], comment_handler=[{}, replies((late, "So."))])
    assert follow_up(shop).count("comment_handler") == 2
    assert follow_up(shop) == []

    assert (board.stage("T-1"), len(pull.comments)) == ("blocked", 4)
    assert f"I found no answer to {never.url}. " in board.comments("T-1")[-1]


def test_a_failed_check_is_mended_and_its_log_is_never_published(shop, agent, board, pull, remote):
    pull.add_check("test", "FAILURE", log=LOG)
    quote = f"{FAILURE} for {SECRET}"
    question = pull.add_comment("Why is it red?")
    agent.follows(
        plan_creator=[{}, plan(f"Mend {quote}")],
        developer=[{}, {"result": {"summary": quote}}],
        pr_creator=[{}, {"result": {"body": quote}}],
        comment_handler=[replies((question, quote))],
    )
    assert follow_up(shop).count("developer") == 1

    assert FAILURE in agent.prompts("plan_creator")[-1]
    assert FAILURE not in agent.prompts("comment_handler")[-1]
    commits = remote("log", "--format=%B", pull.head_ref_name)
    published = json.dumps([board.comments("T-1"), pull.body, pull.comments[1].body, commits])
    assert "Mend (from a command's output)" in published
    assert (SECRET in published, FAILURE in published) == (False, False)


def test_a_red_check_with_nothing_to_change_asks_once(shop, agent, board, pull):
    pull.add_check("test", "FAILURE", log=LOG)
    agent.follows(plan_creator=[{}, NO_CHANGE, NO_CHANGE])
    follow_up(shop)
    assert board.stage("T-1") == "blocked"
    assert "the check `test` failed, and I found nothing" in board.comments("T-1")[-1]

    pull.add_check("test", "FAILURE", log=LOG)
    todo.answer(shop.todo, "T-1", "It is flaky. Leave it.")
    assert follow_up(shop).count("plan_creator") == 1
    assert FAILURE in agent.prompts("plan_creator")[-1]
    assert board.stage("T-1") == "in-review"


def test_a_check_that_stays_red_ends_in_a_question(shop, github, board, pull):
    shop.settings(tries=2)
    github.repository.ci = lambda pull: pull.add_check("test", "FAILURE", log=LOG)
    assert follow_up(shop).count("developer") == 2

    question = board.comments("T-1")[-1]
    assert (board.stage("T-1"), pull.checks[0].url in question) == ("blocked", True)
    assert FAILURE not in question


def test_rounds_spend_the_tickets_budget(shop, agent, board, pull):
    shop.settings(per_ticket={"calls": len(agent.roles()) + 1})
    pull.add_comment("Add more.")
    assert follow_up(shop) == ["plan_creator"]
    assert "this ticket has used its" in board.comments("T-1")[-1]


def test_a_conflict_is_resolved_without_a_new_plan(shop, pull):
    Person(shop, "main").push("change-1.txt")
    assert pull.mergeable == "CONFLICTING"
    assert "plan_creator" not in follow_up(shop)
    assert pull.mergeable == "MERGEABLE"


@pytest.mark.parametrize(("base", "kept"), [("clawban/T-0", "main"), ("release", "release")])
def test_only_a_base_of_clawbans_own_is_changed(shop, pull, remote, base, kept):
    remote("branch", base, "main")
    pull.base_ref_name = base
    pull.add_comment("Add more.")
    follow_up(shop)
    assert pull.base_ref_name == kept
