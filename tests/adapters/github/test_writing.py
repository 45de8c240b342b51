from itertools import combinations

import pytest

from clawban.core import verbs
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import Kind
from clawban.core.tickets import Stage
from tests.contract.steps import blocked_ticket
from tests.fakes.github.server import Fault
from tests.fakes.github.world import Issue
from tests.support.todo import retype


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    list(combinations(("blocked", "in-review", "in-progress", "backlog"), 2)),
)
def test_of_two_stage_labels_one_counts_and_a_move_leaves_one(board, platform, stronger, weaker):
    ticket = platform.add_ticket("Carts", stage=weaker)
    platform.issue(ticket).add_label(platform.label(stronger))
    card = board.thread(ticket).card

    assert card.stage.word == stronger
    board.move(card, card.stage)
    assert platform.stage(ticket) == stronger


def test_a_move_keeps_other_labels_and_ignores_case(board, platform):
    ticket = platform.add_ticket("Carts")
    platform.label("backlog").name = "Stage:Backlog"
    platform.repository.add_label("bug")
    card = board.thread(ticket).card
    platform.issue(ticket).add_label(platform.repository.known_labels["bug"])

    assert card.stage is Stage.BACKLOG
    assert board.move(card, Stage.BLOCKED).labels == ("bug", "stage:blocked")


def test_each_move_shows_once_in_the_history(board, platform, github):
    ticket = platform.add_ticket("Carts")
    card = board.move(board.thread(ticket).card, Stage.BLOCKED)
    platform.issue(ticket).add_label(platform.label("in-review"))
    board.move(card, Stage.IN_PROGRESS)
    platform.close(ticket)
    platform.let_time_pass()
    card = board.move(board.thread(ticket).card, Stage.BACKLOG)
    github.page_size = 3

    moves = board.moves(card)

    assert (card.closed, card.stage) == (False, Stage.BACKLOG)
    words = [move.stage and move.stage.word for move in moves]
    assert words == ["backlog", "blocked", "in-progress", None, "backlog"]
    assert moves[-2].at < moves[-1].at == platform.world.now


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        (["show", "1"], ["Ticket", "Ticket"]),  # The first asks for the fields of the Project.
        (["start", "1"], ["Thread", "Move"]),
        (["update", "1", "--text", "Halfway."], ["Thread", "AddComment"]),
        (["ask", "1", "--text", "Which?"], ["Thread", "AddComment", "Move"]),
        (["create", "--title", "Tax"], ["Access", "Create"]),
        (["create", "--title", "Tax", "--key", "tax"], ["Issues", "Create"]),
    ],
)
def test_verbs_make_few_calls_and_need_no_project_scope(clawban, platform, github, command, calls):
    platform.issue(platform.add_ticket("Carts")).author = platform.people["me"]
    platform.people["me"].scopes = {"repo"}

    clawban.ok(*command)

    assert github.requests == calls


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_write_ends_up_stored_once(clawban, platform, github, status, stored):
    for operation in ("Create", "AddComment", "Move"):
        github.fail(operation, Fault(status, stored=stored))

    ticket = clawban.ok("create", "--title", "Carts")["ticket"]["id"]
    clawban.ok("ask", ticket, "--text", "Which database?")

    assert platform.titles() == ["Carts"]
    assert len(platform.comments(ticket)) == 1
    assert platform.stage(ticket) == "blocked"


def test_a_key_is_found_behind_newer_issues(board, platform, github):
    for key in ("a", "b", "c"):
        verbs.create(board, key, key=key)
    platform.close("GH-1")
    github.page_size = 2

    card, changed, _ = verbs.create(board, "a", key="a")

    assert (card.id, changed) == ("GH-1", False)


@pytest.mark.parametrize(("author", "counts"), [("colleague", True), ("outsider", False)])
def test_only_a_members_issue_can_hold_a_key(board, platform, author, counts):
    original = platform.issue(verbs.create(board, "Carts", key="k").card.id)
    original.delete()
    Issue(platform.repository, platform.people[author], "Copy", original.body)

    assert verbs.create(board, "Carts", key="k").changed is not counts


def test_the_mark_is_a_first_line_that_github_hides(board, platform):
    ticket = platform.add_ticket("Carts")
    text = '@file {"query": "$x"} \\ \N{SHOPPING TROLLEY}\r\n\r\n\ttabbed'

    verbs.post(board, ticket, Kind.UPDATE, text)

    assert platform.comments(ticket)[0].startswith("<!-- clawban:v1:update:")
    assert board.thread(ticket).comments[0].body == text


@pytest.mark.parametrize(
    "command",
    [
        ["ask", "1", "--text", "x" * 65_500],
        ["create", "--title", "x" * 257],
        ["create", "--title", "Tax", "--body", "x" * 65_536],
    ],
    ids=["comment", "title", "body"],
)
def test_oversized_text_is_refused_before_it_is_sent(clawban, platform, github, command):
    platform.add_ticket("Carts")

    assert clawban.fails(*command) == (2, "usage")
    assert github.writes == []


def test_text_that_gh_alters_is_written_once(clawban, platform):
    text = "\x1b[31mRed\x1b[0m, or \\u001b?"
    for _ in range(2):
        clawban.ok("create", "--title", text, "--body", text, "--key", text)
        clawban.ok("update", "1", "--text", text, "--key", text)
        clawban.ok("ask", "1", "--text", text)

    assert (len(platform.titles()), len(platform.comments("GH-1"))) == (1, 2)


@pytest.mark.parametrize(
    ("body", "is_editable"),
    [("Strip \\u001b", False), ("\x1b[31mFAILED", False), ("Match ^[a-z] and 2^N", True)],
)
def test_a_body_that_gh_has_altered_is_not_offered_for_editing(board, platform, body, is_editable):
    card = board.thread(platform.add_ticket("Carts", body=body)).card

    assert board.can_set_body(card) is is_editable


def test_a_description_that_gh_alters_is_stored_as_typed_and_once(clawban, platform, github):
    ticket = blocked_ticket(clawban, platform, body="Strip colours.")
    clawban.ok("sync")
    retype(clawban.todo, ticket, "colours", "`\\u001b`")

    for _ in range(2):
        clawban.ok("sync")

    assert (platform.issue(ticket).body, github.writes.count("SetBody")) == ("Strip `\\u001b`.", 1)


def test_no_control_character_makes_a_reply_unreadable(board, platform):
    codes = [*range(0x20), *range(0x7F, 0xA0)]
    ticket = platform.add_ticket("Carts")
    for code in codes:
        platform.comment(ticket, f"{chr(code)} \\{chr(code)} \\u{code:04x}")

    assert len(board.thread(ticket).comments) == len(codes)


def test_lost_write_access_is_reported(clawban, platform):
    ticket = platform.add_ticket("Carts")
    platform.repository.permissions[platform.people["me"]] = "READ"

    assert clawban.fails("start", ticket) == (6, "forbidden")
    assert clawban.fails("create", "--title", "Tax") == (6, "forbidden")


def test_the_longest_body_is_stored_exactly_and_a_longer_one_takes_no_call(board, github):
    card = verbs.create(board, "Keep carts").card
    longest = "\n* a  \r\n".ljust(65_536 - 43, "é")
    assert board.set_body(card, longest).body == longest
    github.requests.clear()

    with pytest.raises(ClawbanError, match="has room for 65,493") as raised:
        board.set_body(card, f"{longest}!")

    assert (raised.value.code, github.requests) == (Code.USAGE, [])


def test_an_agents_body_that_is_too_long_writes_nothing(clawban, platform):
    ticket = platform.add_ticket("Keep carts", body="Old words")

    assert clawban.fails("edit", ticket, "--body", "z" * 66_000, "--as", "a1") == (2, "usage")
    assert platform.comments(ticket) == []
