from datetime import date

import pytest

from clawban.core.tickets import Stage
from tests.contract.steps import blocked_ticket, next_id, show
from tests.fakes.linear.platform import MAPPINGS
from tests.fakes.linear.world import stamp
from tests.support.todo import entry


@pytest.mark.parametrize("page_size", [250, 1])
def test_show_gives_relations_both_ways_and_attachments(clawban, platform, linear, page_size):
    upload = "https://uploads.linear.app/1a/2b"
    ticket = platform.add_ticket("Keep carts", body=f"See [log.txt]({upload})")
    issue = platform.issue(ticket)
    others = [platform.issue(platform.add_ticket(title)) for title in "ABCDEFG"]
    issue.update(parent=others[0], children=[others[1]], labels=[{"name": "b"}, {"name": "a"}])
    issue["attachments"].append({"title": "Design", "url": "https://example.com/design"})
    for kind, outward, inward in (("blocks", *others[2:4]), ("duplicate", *others[4:6])):
        platform.world.relate(issue, kind, outward)
        platform.world.relate(inward, kind, issue)
    platform.world.relate(others[6], "similar", issue)
    linear.page_size = page_size

    shown = show(clawban, ticket)

    assert {link["title"]: link["relation"] for link in shown["links"]} == {
        "A": "parent",
        "B": "child",
        "C": "blocks",
        "D": "blocked-by",
        "E": "duplicate-of",
        "F": "duplicated-by",
        "G": "related",
    }
    assert shown["attachments"] == [
        {"filename": "Design", "url": "https://example.com/design"},
        {"filename": "log.txt", "url": upload},
    ]
    assert shown["labels"] == ["a", "b"]


def test_a_threaded_reply_names_its_parent_and_reopens(clawban, platform, board):
    ticket = blocked_ticket(clawban, platform)
    [question] = board.thread(ticket).comments

    reply = {"issueId": ticket, "body": "Postgres", "parentId": question.id}
    platform.world.add_comment(reply, user=platform.world.viewer)

    assert [comment.reply_to for comment in board.thread(ticket).comments] == [None, question.id]
    assert next_id(clawban) == ticket


@pytest.mark.parametrize("author", ["app", "automation", "nobody"])
def test_an_integration_does_not_reopen(clawban, platform, author):
    platform.comment(blocked_ticket(clawban, platform), "Build passed", by=author)

    assert next_id(clawban) is None


@pytest.mark.parametrize(
    ("creator", "origin", "by_member"),
    [
        ({"isMe": True}, {}, True),
        ({}, {}, True),
        ({"isMe": True, "app": True}, {"botActor": {"type": "oauthClient"}}, True),
        ({"active": False}, {}, False),
        ({"app": True}, {}, False),
        (None, {}, False),
        (None, {"externalUserCreator": {"name": "Eve"}, "integrationSourceType": "email"}, False),
        ({}, {"externalUserCreator": {"name": "Eve"}}, False),
        ({}, {"asksExternalUserRequester": {"name": "Eve"}}, False),
        ({"isMe": True}, {"botActor": {"type": "github"}}, False),
        ({"isMe": True}, {"integrationSourceType": "zendesk"}, False),
    ],
)
def test_who_counts_as_a_tickets_author(platform, board, creator, origin, by_member):
    ticket = platform.add_ticket("Keep carts")
    user = None if creator is None else platform.world.add_user("ann", **creator)
    platform.issue(ticket).update(origin, creator=user)

    assert board.thread(ticket).card.by_member is by_member


def test_another_teams_issue_can_be_shown_but_not_written(clawban, platform):
    foreign = platform.world.add_issue({"teamId": platform.other_team["id"], "title": "Theirs"})

    assert show(clawban, "OPS-1")["stage"] is None
    assert clawban.fails("update", "OPS-1", "--text", "Halfway") == (4, "not_found")
    assert clawban.fails("show", "1") == (4, "not_found")
    assert clawban.fails("show", foreign["url"].replace("acme", "other")) == (4, "not_found")
    assert foreign["comments"] == []


@pytest.mark.parametrize("name", ["Done", "Canceled", "Duplicate"])
def test_each_closed_type_of_state_is_closed(clawban, platform, name):
    ticket = platform.add_ticket("Keep carts")
    platform.issue(ticket)["state"] = next(s for s in platform.team["states"] if s["name"] == name)

    assert clawban.fails("start", ticket) == (5, "ticket_closed")


def test_issues_outside_the_view_follow_by_last_update(clawban, platform, linear):
    old, new, second, first = (platform.add_ticket(title) for title in "ABCD")
    platform.view["filter"] = {"id": {"in": [platform.issue(t)["id"] for t in (first, second)]}}
    platform.put_first(first)
    platform.rename(second, "Touched later")
    platform.rename(new, "Touched last")
    linear.page_size = 1

    for expected in (first, second, new, old):
        assert next_id(clawban) == expected
        platform.close(expected)


@pytest.mark.parametrize("reason", ["chosen", "view gone"])
def test_without_a_view_the_last_update_decides(clawban, platform, reason):
    _, newer = (platform.add_ticket(title) for title in "AB")
    if reason == "chosen":
        clawban.ok("setup", "--force", *platform.scope_args, "--order", "updated", *MAPPINGS)
    else:
        platform.world.forget("CustomView", platform.view)

    assert next_id(clawban) == newer


@pytest.mark.parametrize("fate", ["deleted", "archived", "moved"])
def test_a_poll_notices_a_ticket_that_left(clawban, platform, fate):
    ticket = platform.add_ticket("Keep carts")
    clawban.ok("sync")
    assert "#backlog" in entry(clawban.todo, ticket)

    if fate == "moved":
        platform.world.file_under(platform.issue(ticket), platform.other_team)
    else:
        platform.world.archive(platform.issue(ticket), trashed=fate == "deleted")
    platform.let_time_pass()
    clawban.ok("sync")

    assert "#backlog" not in clawban.todo.read_text()
    assert next_id(clawban) is None


def test_a_poll_notices_a_comment_that_shows_up_after_a_later_write(clawban, platform):
    ticket = blocked_ticket(clawban, platform)
    platform.world.tick(10)
    written_at = stamp(platform.world.now)
    platform.add_ticket("Dark mode")
    clawban.ok("sync")

    platform.comment(ticket, "Postgres")
    platform.world.comments[-1].update(createdAt=written_at, updatedAt=written_at)
    clawban.ok("sync")

    assert platform.stage(ticket) == "backlog"


def test_every_read_gives_the_same_card(platform, board):
    ticket = platform.add_ticket("Keep carts", assignee="me")
    platform.comment(ticket, "Urgent")
    platform.issue(ticket)["dueDate"] = "2026-04-01"

    card = board.ticket(ticket).card

    assert card.due == date(2026, 4, 1)
    assert [card] == board.changes(None).cards == list(board.queue().backlog)
    assert [board.thread(card.uid)] == list(board.threads([card]))
    assert board.thread(card.uid).card == card


def test_closing_renaming_and_reopening_an_archived_issue(platform, board):
    ticket = platform.add_ticket("Keep carts")

    card = board.close(board.rename(board.thread(ticket).card, "Dark mode"))
    assert (card.title, card.state, card.closed, card.stage) == ("Dark mode", "Done", True, None)

    platform.world.archive(platform.issue(ticket))
    card = board.move(board.thread(ticket).card, Stage.BLOCKED)
    assert (card.closed, card.stage) == (False, Stage.BLOCKED)
    assert [move.stage for move in board.moves(card)] == [Stage.BACKLOG, None, Stage.BLOCKED]


@pytest.mark.parametrize(
    ("body", "can_be_set"),
    [
        ("Write to mia@example.com about `@cache`", True),
        ("![plan](https://uploads.linear.app/1a/2b)", True),
        ("[log.txt](https://uploads.linear.app/1a/2b)", False),
        ("Ask @mia", False),
    ],
)
def test_a_mention_or_a_file_keeps_a_body_from_being_set(board, platform, body, can_be_set):
    card = board.thread(platform.add_ticket("Keep carts", body=body)).card

    assert board.can_set_body(card) is can_be_set


def test_an_inline_comment_keeps_a_body_from_being_set(board, platform):
    ticket = platform.add_ticket("Keep carts", body="All carts")
    for text in ("All?", "Soon, please"):
        platform.comment(ticket, text)
    assert board.can_set_body(board.thread(ticket).card)

    platform.issue(ticket)["comments"][0]["documentContent"] = {"id": "description"}

    assert not board.can_set_body(board.thread(ticket).card)


def test_a_cursor_that_is_only_a_time_is_taken_up(platform, board):
    platform.add_ticket("Keep carts")
    cursor = platform.world.tick(300)
    ticket = platform.add_ticket("Dark mode")

    assert [card.id for card in board.changes(cursor).cards] == [ticket]


def test_a_poll_reads_all_of_a_long_thread_and_of_many_changes(platform, board, linear):
    cursor = board.changes(None).cursor
    tickets = [platform.add_ticket(title) for title in "ABCDEFG"]
    for number in range(25):
        platform.comment(tickets[-1], f"Note {number}")
    linear.page_size = 4

    changes = board.changes(cursor)

    assert [card.id for card in changes.cards] == tickets[::-1]
    assert [len(each.comments) for each in board.threads(changes.cards[:1])] == [25]
    assert board.changes(changes.cursor).cards == []


def test_an_automations_move_does_not_vet_an_outsiders_issue(clawban, platform):
    ticket = platform.add_outsiders_ticket("Add my tracker", stage=None)
    platform.world.automate(platform.team, "start", "Todo")
    platform.let_time_pass()

    platform.world.hear_of_pull_request(platform.issue(ticket), "start")

    assert clawban.ok("next")["unvetted"] == [ticket]
    assert clawban.ok("show", ticket)["ticket"]["author"] == "outsider"
