"""Pull requests on the default path, where the developer and the judge write every text."""

import pytest

from tests.work.forge.others import Person
from tests.work.forge.test_follow_up import follow_up
from tests.work.shop import REJECT, SHORT_PASS

pytestmark = pytest.mark.usefixtures("short_path")


@pytest.fixture
def pull(shop, github):
    shop.configure(poll=0.1)
    shop.work("next")
    return github.pulls[0]


def test_the_judge_writes_the_pull_request_and_the_account(shop, agent, board, github):
    texts = {"title": "Make carts last", "body": "See the file lock.", "summary": "They last now."}
    agent.follows(
        developer=[{"result": {"caveats": ["The docs were not built."], "threads": None}}],
        gatekeeper=[{"result": texts | {"caveats": ["Not on Windows."], "try_it": "make cart"}}],
    )
    shop.work("next")

    [pull] = github.pulls
    assert (agent.roles(), pull.title) == (SHORT_PASS, "Make carts last")
    assert "See the file lock." in pull.body
    for part in ("They last now.", "The docs were not built.", "Not on Windows.", "make cart"):
        assert part in board.comments("T-1")[-1]


def test_a_judge_that_only_approves_costs_no_further_call(agent, pull):
    assert (agent.roles(), pull.title) == (SHORT_PASS, "Keep carts")
    assert "Stored it." in pull.body


@pytest.mark.parametrize("role", [*SHORT_PASS, "comment_handler"])
def test_the_reply_comes_from_whichever_call_gives_it(shop, agent, pull, remote, role):
    thread, pushed = pull.add_thread("Round it."), pull.head_ref_oid
    agent.follows(**{role: [{}] * agent.roles().count(role) + [{"reply": "It is rounded."}]})

    assert follow_up(shop) == list(dict.fromkeys([*SHORT_PASS, role]))
    assert (len(thread.comments), thread.is_resolved) == (2, True)
    assert remote("rev-parse", f"{pull.head_ref_oid}~") == [pushed]
    assert follow_up(shop) == []


def test_a_rejected_trys_reply_and_commit_are_dropped(shop, agent, pull):
    thread = pull.add_thread("Round it.")
    agent.follows(
        developer=[{}, {"reply": "Too early."}, {"reply": "Rounded."}], gatekeeper=[{}, REJECT]
    )

    assert follow_up(shop) == SHORT_PASS * 2
    assert [comment.body.split("\n")[0] for comment in thread.comments[1:]] == ["Rounded."]
    assert shop.commits() == ["Keep carts", "Address the review of: Keep carts"]


def test_a_question_costs_one_call_and_resolves_nothing(shop, agent, board, pull):
    thread, head = pull.add_thread("Is this safe?"), pull.head_ref_oid
    agent.follows(developer=[{}, {"write": {}, "reply": "Yes."}])

    assert follow_up(shop) == ["developer"]
    assert (len(thread.comments), thread.is_resolved) == (2, False)
    assert (pull.head_ref_oid, board.stage("T-1")) == (head, "in-review")
    assert follow_up(shop) == []


def test_a_conflict_is_the_developer_and_the_judge(shop, pull):
    Person(shop, "main").push("change-1.txt")

    assert follow_up(shop) == SHORT_PASS
    assert pull.mergeable == "MERGEABLE"


def test_a_stack_follows_a_squashed_blocker_with_no_call(shop, agent, github):
    shop.ok("create", "Second", "--after", "T-1")
    agent.follows(developer=[{"write": {"cart.txt": f"{n}\n"}} for n in (1, 2)])
    shop.work("next", "--stack", "--until-empty")
    first, second = github.pulls
    first.merge(squash=True, delete_branch=True)
    shop.work("next", "--stack", "--until-empty")

    assert agent.roles() == SHORT_PASS * 2
    assert (second.base_ref_name, second.mergeable) == ("main", "MERGEABLE")
    assert "It builds on clawban/T-1-keep-carts" in agent.prompts("developer")[1]
