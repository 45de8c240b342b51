"""Linear's own relations, order and fields."""

from datetime import date

import pytest

from clawban.adapters.linear import queries
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import Kind, Mark
from clawban.core.plan_graph import backlog_order, put_at
from clawban.core.tickets import Stage
from tests.contract.steps import next_id
from tests.fakes.linear.platform import MAPPINGS
from tests.fakes.linear.server import Fault


def ids(cards):
    return [card.id for card in cards]


def add(platform, count):
    return [platform.add_ticket(f"Ticket {number}") for number in range(count)]


def test_every_read_gives_the_same_relatives(platform, board):
    ticket, parent, child, blocker, done, deleted = add(platform, 6)
    platform.nest(ticket, parent)
    platform.nest(child, ticket)
    for each in (done, deleted, blocker):
        platform.block(ticket, each)
    platform.close(done)
    platform.delete(deleted)

    [card] = board.cards([ticket])

    assert (card.parent.id, ids(card.children)) == (parent, [child])
    assert [(each.id, each.closed) for each in card.blockers] == [(blocker, False), (done, True)]
    assert card == board.ticket(ticket).card == board.thread(ticket).card
    assert card in board.changes(None).cards
    assert card in board.queue().backlog


def test_many_relatives_are_unknown_in_a_listing_and_whole_when_asked_for(platform, board, linear):
    ticket, *others = add(platform, 11)
    for child, blocker in zip(others[:5], others[5:], strict=True):
        platform.nest(child, ticket)
        platform.block(ticket, blocker)

    listed = next(iter(board.queue().backlog))
    linear.page_size = 3
    [whole] = board.cards([listed.uid])

    assert (listed.children, listed.blockers) == (None, None)
    assert ids(whole.children + whole.blockers) == others
    assert board.ticket(ticket).card == whole


def test_more_labels_than_a_card_carries(platform, board):
    [ticket] = add(platform, 1)
    platform.issue(ticket)["labels"] = [{"name": letter} for letter in "abcdefghijkl"]

    assert board.thread(ticket).card.labels == tuple("abcdefghijkl")


def test_the_blocker_of_a_parent_in_another_team_counts(clawban, platform):
    [ticket] = add(platform, 1)
    for title in ("Epic", "Contract"):
        platform.world.add_issue({"teamId": platform.other_team["id"], "title": title})
    platform.nest(ticket, "OPS-1")
    platform.block("OPS-1", "OPS-2")
    assert next_id(clawban) is None

    platform.world.archive(platform.issue("OPS-2"))

    assert next_id(clawban) == ticket


def test_a_poll_sees_a_new_blocker_once(platform, board, linear):
    ticket, blocker = add(platform, 2)
    platform.let_time_pass()
    cursor = board.changes(None).cursor
    platform.block(ticket, blocker)

    changes = board.changes(cursor)
    linear.requests.clear()

    assert [(card.id, ids(card.blockers)) for card in changes.cards] == [(ticket, [blocker])]
    assert (board.changes(changes.cursor).cards, linear.requests) == ([], ["Changes"])


@pytest.mark.parametrize("stored", [True, False])
def test_a_doubtful_change_of_a_blocker_takes_effect_once(platform, board, linear, stored):
    card, blocker = board.cards(add(platform, 2))
    platform.world.relate(platform.issue(blocker.id), "duplicate", platform.issue(card.id))
    for operation in ("Relate", "Unrelate"):
        linear.fail(operation, Fault(502, "Bad Gateway", stored=stored))

    board.add_blocker(card, blocker)
    assert platform.blockers(card.id) == [blocker.id]

    board.remove_blocker(card, *board.thread(card.uid).card.blockers)
    assert [link.relation for link in board.ticket(card.uid).links] == ["duplicated-by"]


def test_a_parent_and_a_due_date_are_set_and_cleared(platform, board):
    card, parent = board.cards(add(platform, 2))

    for above, due in ((parent, date(2026, 4, 1)), (None, None)):
        board.set_parent(card, above)
        assert board.set_due(card, due).due == due
        assert platform.parent(card.id) == (above and above.id)


def test_closed_cards_are_the_closed_and_the_archived(platform, board):
    archived, done, deleted, _ = add(platform, 4)
    platform.close(done)
    platform.world.archive(platform.issue(archived))
    platform.delete(deleted)

    assert ids(board.closed_cards()) == [done, archived]


def test_a_long_view_is_read_as_it_is_reached(platform, board, linear):
    tickets = add(platform, 100 + queries.CARDS_PER_CALL)
    linear.requests.clear()

    backlog = iter(board.queue().backlog)
    assert (next(backlog).id, linear.requests) == (tickets[0], ["Queue", "Cards"])

    unread = tickets.pop(queries.CARDS_PER_CALL)
    platform.close(unread)
    assert ids(backlog) == tickets[1:]


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("positions", [(-5, 0, 7, 9), (0, 0, 0, 0), (4e9, 4e9, 5e9, 4e9 + 1)])
def test_a_move_makes_room_where_there_is_none(platform, board, place, positions):
    for ticket, position in zip(add(platform, 4), positions, strict=True):
        platform.issue(ticket)["sortOrder"] = position
    backlog = backlog_order(board)

    put_at(board, backlog, backlog[2], place)

    backlog.insert(place, backlog.pop(2))
    assert ids(backlog_order(board)) == ids(backlog)


@pytest.mark.parametrize("reason", ["it is outside", "its neighbour is outside", "view gone"])
def test_a_move_that_the_view_would_not_show_is_refused(platform, board, linear, reason):
    inside, outside = board.cards(add(platform, 2))
    platform.view["filter"] = {"id": {"eq": inside.uid}}
    if reason == "view gone":
        platform.world.forget("CustomView", platform.view)
    move = (outside, None, inside) if reason == "it is outside" else (inside, outside, None)

    with pytest.raises(ClawbanError) as raised:
        board.reorder(*move)

    assert raised.value.code is (Code.INVALID_CONFIG if reason == "view gone" else Code.USAGE)
    assert "Update" not in linear.requests


def test_a_new_issue_keeps_its_place_on_its_way_to_the_backlog(platform, board):
    platform.team["setIssueSortOrderOnStateChange"] = "first"
    [old] = add(platform, 1)

    card = board.create("Endpoint", "", Mark(Kind.CREATE, "0" * 14), Stage.BLOCKED)
    assert platform.stage(card.id) == "blocked"
    board.move(card, Stage.BACKLOG)

    assert ids(backlog_order(board)) == [old, card.id]


def test_a_ticket_has_the_fields_that_are_set(platform, board):
    plain, planned = add(platform, 2)
    platform.issue(planned).update(
        priority=2,
        priorityLabel="High",
        estimate=0,
        cycle={"number": 5},
        project=platform.project,
        projectMilestone={"name": "Beta"},
        delegate=platform.world.add_user("triager", app=True),
        slaBreachesAt="2026-04-01T09:00:00.000Z",
    )

    assert board.ticket(plain).fields == ()
    assert dict(board.ticket(planned).fields) == {
        "priority": "High",
        "estimate": 0,
        "cycle": "Cycle 5",
        "project": "Shop",
        "milestone": "Beta",
        "delegate": "triager",
        "sla": "2026-04-01T09:00:00.000Z",
    }


def test_nothing_is_moved_where_the_last_update_decides(clawban, platform):
    [ticket] = add(platform, 1)
    clawban.ok("setup", "--force", *platform.scope_args, "--order", "updated", *MAPPINGS)

    reply = clawban.run("move", ticket, "--top", "--json").json

    assert (reply["code"], "--order updated" in reply["message"]) == ("usage", True)
