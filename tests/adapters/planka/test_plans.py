from datetime import date

import pytest

from clawban.core.errors import ClawbanError
from clawban.core.tickets import Relative, Stage
from tests.adapters.large_board import typed_plan
from tests.adapters.planka.test_reading import other_board
from tests.contract.steps import next_id, show


def add(board, platform, titles):
    return list(board.cards([platform.add_ticket(title) for title in titles]))


def relative(card):
    return Relative(card.id, card.uid, closed=False)


def order(board):
    return "".join(card.title for card in board.queue().backlog)


def test_relations_count_from_either_end_and_every_read_agrees(board, platform):
    a, b, c, parent, child = add(board, platform, "ABCPK")
    platform.add_task(a.id, "blocked  BY", linkedCardId=b.id)
    platform.add_task(b.id, "Blocks", linkedCardId=a.id)
    platform.add_task(c.id, "Blocks", linkedCardId=a.id)
    platform.add_task(child.id, "Parent", linkedCardId=a.id)
    platform.close(c.id)
    board.thread(a.id)

    board.set_parent(a, parent)
    card = board.move(a, Stage.IN_PROGRESS)

    assert card.blockers == (relative(b), Relative(c.id, c.uid, closed=True))
    assert (card.parent, card.children) == (relative(parent), (relative(child),))
    assert [card] == board.cards([a.id, platform.unknown_id()]) == board.queue().in_progress
    assert card == board.ticket(a.id).card == next(board.threads([card])).card
    assert card in board.changes(None).cards


def test_removing_takes_both_ends_and_no_other_task(board, platform):
    a, b, c, old, new = add(board, platform, "ABCON")
    for holder, name, other in (
        *((a, "Blocked by", b), (a, "Blocked by", c), (b, "Blocks", a), (b, "Blocks", c)),
        *((a, "Chores", b), (a, "Parent", old), (old, "Child", a), (old, "Child", c)),
    ):
        platform.add_task(holder.id, name, linkedCardId=other.id)
    platform.add_task(a.id, "Blocked by", name="The lawyers")
    a = board.thread(a.id).card

    board.remove_blocker(a, relative(b))
    board.set_parent(a, new)

    assert platform.tasks(a.id) == [
        ("Blocked by", ["C", "The lawyers"]),
        ("Chores", ["B"]),
        ("Parent", ["N"]),
    ]
    assert platform.tasks(b.id) + platform.tasks(old.id) == [("Blocks", ["C"]), ("Child", ["C"])]
    board.set_parent(a, None)
    assert platform.parent(a.id) is None


@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_link_or_unlink_takes_effect_once(board, platform, fake, stored):
    a, b = add(board, platform, "AB")
    for call in ("POST cards/*/task-lists", "POST task-lists/*/tasks", "DELETE tasks/*"):
        fake.fail(call, stored=stored)

    board.add_blocker(a, b)
    assert platform.tasks(a.id) == [("Blocked by", ["B"])]
    board.remove_blocker(a, relative(b))
    assert platform.tasks(a.id) == [("Blocked by", [])]


def test_a_blocker_on_a_board_that_the_user_cannot_see_goes_by_its_task(board, platform):
    ticket, blocker = (platform.add_ticket(title) for title in "AB")
    platform.block(ticket, blocker)
    platform.move_away(blocker)
    url = f"{platform.url}/cards/{blocker}"
    assert board.thread(ticket).card.blockers == (Relative(url, blocker, closed=False),)

    done = platform.add_list("Done", "closed", board=platform.card(blocker)["boardId"])
    platform.call("PATCH", f"cards/{blocker}", listId=done, position=1)

    assert board.thread(ticket).card.blockers == (Relative(url, blocker, closed=True),)


@pytest.mark.parametrize("end", ["closed", "archive", "trash"])
def test_a_blocker_on_another_board_ends_as_one_on_this_board_does(clawban, platform, end):
    elsewhere, list_id = other_board(platform)
    platform.add_list("Done", "closed", board=elsewhere)
    lists = platform.call("GET", f"boards/{elsewhere}")["included"]["lists"]
    [target] = (each["id"] for each in lists if each["type"] == end)
    blocker = platform.post(f"lists/{list_id}/cards", type="project", name="Hooks", position=1)
    ticket = platform.add_ticket("Keep carts")
    platform.block(ticket, blocker)
    assert next_id(clawban) is None

    platform.call("PATCH", f"cards/{blocker}", listId=target, position=1)

    assert next_id(clawban) == ticket


@pytest.mark.parametrize("relation", ["Blocked by", "Parent", "Blocks", "Child"])
@pytest.mark.parametrize("has_list", [False, True], ids=["label", "list"])
def test_a_cancelled_card_still_stalls_from_the_archive(clawban, platform, has_list, relation):
    if has_list:
        platform.add_list("Canceled", "closed")
    dropped, ticket = map(platform.add_ticket, "AB")
    holder, linked = (dropped, ticket) if relation in ("Blocks", "Child") else (ticket, dropped)
    platform.add_task(holder, relation, linkedCardId=linked)
    clawban.ok("close", dropped, "--cancel")

    platform.move(dropped, "archive")

    assert (show(clawban, dropped)["close_reason"], next_id(clawban)) == ("cancelled", None)
    clawban.ok("close", dropped)
    platform.move(dropped, "archive")
    assert (show(clawban, dropped)["close_reason"], next_id(clawban)) == ("done", ticket)


def test_leaving_an_archived_cancelled_parent_frees_a_card_however_long_ago(clawban, platform):
    dropped, ticket = map(platform.add_ticket, "AB")
    platform.nest(ticket, dropped)
    platform.cancel(dropped)
    platform.move(dropped, "archive")
    for number in range(50):
        platform.add_ticket(f"Old {number}", stage="archive")
    assert next_id(clawban) is None

    clawban.ok("edit", ticket, "--no-parent")

    assert (next_id(clawban), platform.tasks(dropped)) == (ticket, [("Child", [])])


def test_another_boards_parent_is_named_but_not_read(board, platform):
    _, list_id = other_board(platform)
    parent = platform.post(f"lists/{list_id}/cards", type="project", name="Epic", position=1)
    ticket = platform.add_ticket("A")
    platform.add_task(ticket, "Parent", linkedCardId=parent)

    [card] = board.cards([ticket, parent])

    assert board.ticket(card.parent.id).card.title == "Epic"


def test_an_archived_trashed_or_deleted_blocker_holds_nothing_up(board, platform):
    ticket, archived, trashed, deleted = (platform.add_ticket(title) for title in "ABCD")
    for blocker in (archived, trashed, deleted):
        platform.block(ticket, blocker)
    platform.move(archived, "archive")
    platform.move(trashed, "trash")
    platform.delete(deleted)

    [card] = board.queue().backlog

    assert [(each.uid, each.closed) for each in card.blockers] == [(archived, True)]
    assert board.cards([archived, trashed, ticket])[1:] == [card]


def test_relatives_on_the_board_cost_no_call(board, platform, fake):
    a, b, c = add(board, platform, "ABC")
    platform.block(a.id, b.id)
    platform.nest(a.id, c.id)
    fake.calls.clear()

    assert len(board.cards([a.id, b.id, c.id])) == 3
    assert fake.calls == ["GET boards/*"]


def test_the_order_holds_when_the_gaps_run_out(board, platform):
    a, b, c = add(board, platform, "ABC")
    for card, position in ((a, 1), (b, 2), (c, 3)):
        platform.call("PATCH", f"cards/{card.id}", position=position)

    for _ in range(4):
        board.reorder(c, a, b)
        assert order(board) == "ACB"
        board.reorder(b, a, c)
        assert order(board) == "ABC"
    for _ in range(3):
        board.reorder(b, None, a)
        assert order(board) == "BAC"
        board.reorder(a, None, b)
        assert order(board) == "ABC"
    board.reorder(a, c, None)
    assert order(board) == "BCA"


def test_a_reorder_after_cards_have_left_the_backlog(board, platform):
    a, b, c, d, e = add(board, platform, "ABCDE")
    platform.move(b.id, "in-progress")

    board.reorder(e, b, c)
    assert order(board) == "AECD"

    with pytest.raises(ClawbanError, match="not in the backlog list"):
        board.reorder(b, None, a)
    platform.close(c.id)
    with pytest.raises(ClawbanError, match="have left the backlog"):
        board.reorder(d, b, c)
    assert (order(board), platform.stage(b.id)) == ("AED", "in-progress")


def test_the_due_date_that_is_set_is_read(board, platform):
    [card] = add(board, platform, "A")

    board.set_due(card, date(2027, 1, 1))
    assert platform.card(card.id)["dueDate"] == "2027-01-01T11:00:00.000Z"
    for due in (date(100, 1, 1), date.max, None):
        card = board.set_due(card, due)
        assert card.due == board.thread(card.id).card.due == due
    with pytest.raises(ClawbanError, match="another century"):
        board.set_due(card, date(27, 1, 31))


def test_closed_cards_include_the_50_last_archived_but_not_the_trash(board, platform):
    done, trashed, _ = (platform.add_ticket(title) for title in "ABC")
    archived = [platform.add_ticket(f"Old {number}", stage="archive") for number in range(52)]
    platform.move(trashed, "trash")
    platform.close(done)
    platform.rename(archived[2], "Touched")

    assert [card.id for card in board.closed_cards()] == [archived[2], done, *archived[:2:-1]]


def test_fields_hold_task_lists_custom_fields_and_the_stopwatch(board, platform):
    ticket, blocker = (platform.add_ticket(title) for title in "AB")
    platform.block(ticket, blocker)
    platform.add_task(ticket, "Blocked by", name="The lawyers")
    platform.add_task(ticket, "Steps", name="Draft", isCompleted=True)
    platform.add_task(ticket, "Steps", linkedCardId=blocker)
    own = platform.post(f"boards/{platform.board}/custom-field-groups", name="Own", position=1)
    base = platform.post(f"projects/{platform.project}/base-custom-field-groups", name="Shared")
    shared = platform.post(
        f"cards/{ticket}/custom-field-groups", baseCustomFieldGroupId=base, position=1
    )
    for home, group, content in (
        (f"custom-field-groups/{own}", own, "High"),
        (f"base-custom-field-groups/{base}", shared, "P1"),
    ):
        field = platform.post(f"{home}/custom-fields", name="Priority", position=1)
        value = f"customFieldGroupId:{group}:customFieldId:{field}"
        platform.call("PATCH", f"cards/{ticket}/custom-field-values/{value}", content=content)
    platform.call("PATCH", f"cards/{ticket}", stopwatch={"startedAt": None, "total": 90})

    assert dict(board.ticket(ticket).fields) == {
        "Blocked by": ["[ ] The lawyers"],
        "Steps": ["[x] Draft", "[ ] B"],
        "Priority": "High",
        "Priority (2)": "P1",
        "Stopwatch": {"seconds": 90, "running": False},
    }
    assert board.ticket(blocker).fields == ()


def test_the_calls_of_a_typed_plan(clawban, platform, fake):
    assert len(typed_plan(clawban, platform, fake.calls)) == 404
