import pytest

from clawban.adapters.planka.board import LARGEST_BODY
from clawban.core import verbs
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Stage
from tests.contract.steps import blocked_ticket, next_id, show
from tests.fakes.planka.server import HANG_UP

CREATE = ("create", "--title", "Dark mode", "--key", "dark")
ASSIGN = "POST cards/*/card-memberships"
LONGEST_BODY = "* a  ".ljust(LARGEST_BODY - len('""'), "x")


def test_a_moved_card_goes_to_the_bottom(board, platform):
    first, second = (platform.add_ticket(title, stage="blocked") for title in "AB")
    waiting = platform.add_ticket("Waiting")

    for card in [board.thread(ticket).card for ticket in (second, first)]:
        board.move(card, Stage.BACKLOG)

    assert [card.id for card in board.queue().backlog] == [waiting, second, first]


def test_an_answered_or_released_card_returns_at_the_top(clawban, platform):
    platform.add_ticket("Not begun")
    answered, released = blocked_ticket(clawban, platform), platform.add_ticket("Tax")
    platform.comment(answered, "Postgres")
    assert next_id(clawban) == answered

    clawban.ok("start", released)
    clawban.ok("release", released)

    assert next_id(clawban) == released


def test_close_rename_and_reopen(board, platform):
    ticket = platform.add_ticket("Keep carts", assignee="me")

    closed = board.close(board.rename(board.thread(ticket).card, "Carts"))

    assert (closed.title, closed.closed, closed.state) == ("Carts", True, "Done")
    assert board.moves(closed)[-1].stage is None
    platform.move(ticket, "archive")
    reopened = board.move(board.thread(ticket).card, Stage.BLOCKED)
    assert (reopened.closed, reopened.mine, platform.stage(ticket)) == (False, True, "blocked")


def test_closing_needs_a_closed_list(board, platform):
    platform.call("PATCH", f"lists/{platform.lists['done']}", type="active")
    card = board.thread(platform.add_ticket("Keep carts")).card

    with pytest.raises(ClawbanError, match="no closed list"):
        board.close(card)


@pytest.mark.parametrize("place", ["archive", "trash"])
def test_a_create_key_is_found_off_the_board(clawban, platform, place):
    ticket = clawban.ok(*CREATE)["ticket"]["id"]
    platform.move(ticket, place)
    for number in range(51):
        platform.add_ticket(f"Later {number}", stage=place)

    again = clawban.ok(*CREATE)

    assert (again["changed"], again["ticket"]["id"], platform.titles()) == (False, ticket, [])


def test_a_rerun_leaves_a_card_that_a_person_unassigned(clawban, platform):
    ticket = clawban.ok(*CREATE)["ticket"]["id"]
    platform.call("DELETE", f"cards/{ticket}/card-memberships/userId:{platform.me.id}")

    assert clawban.ok(*CREATE)["changed"] is False
    assert show(clawban, ticket)["assignees"] == []


def test_a_rerun_finishes_a_create_that_was_cut_off(clawban, platform, fake):
    fake.fail(ASSIGN, times=3)
    assert "was created, but not assigned" in clawban.run(*CREATE, "--json").json["message"]

    again = clawban.ok(*CREATE)

    assert (again["changed"], platform.titles()) == (True, ["Dark mode"])
    assert show(clawban, again["ticket"]["id"])["assignees"] != []


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("status", [502, HANG_UP])
def test_a_failed_write_takes_effect_once(clawban, platform, fake, status, stored):
    for call in ("POST lists/*/cards", ASSIGN, "POST cards/*/comments", "PATCH cards/*"):
        fake.fail(call, status, stored=stored)

    ticket = clawban.ok("create", "--title", "Dark mode")["ticket"]["id"]
    clawban.ok("ask", ticket, "--text", "Which?")

    shown = show(clawban, ticket)
    assert (platform.titles(), shown["stage"]) == (["Dark mode"], "stage:blocked")
    assert (len(shown["assignees"]), len(shown["comments"])) == (1, 1)


def test_too_much_text_is_a_usage_error(clawban, platform):
    ticket = platform.add_ticket("Keep carts")

    assert clawban.fails("create", "--title", "x" * 1025) == (2, "usage")
    assert clawban.fails("update", ticket, "--text", "-", stdin="é" * 600_000) == (2, "usage")
    assert (platform.titles(), platform.comments(ticket)) == (["Keep carts"], [])


def test_a_viewer_cannot_write(clawban, platform):
    ticket = platform.add_ticket("Keep carts")
    platform.call("PATCH", f"board-memberships/{platform.me.seat}", role="viewer")

    assert clawban.fails("start", ticket) == (6, "forbidden")


def test_the_longest_body_is_stored_exactly(board):
    card = verbs.create(board, "Keep carts").card

    board.set_body(card, LONGEST_BODY)

    assert board.thread(card.id).card.body == LONGEST_BODY


def test_a_longer_body_takes_no_call(board, fake):
    card = verbs.create(board, "Keep carts").card
    fake.calls.clear()

    with pytest.raises(ClawbanError, match="has room for") as raised:
        board.set_body(card, f"{LONGEST_BODY}!")

    assert (raised.value.code, fake.calls) == (Code.USAGE, [])


def test_a_closed_list_named_cancelled_takes_the_place_of_the_label(board, platform):
    platform.add_list("Canceled", "closed")
    card = board.thread(platform.add_ticket("Carts")).card

    cancelled = board.cancel(card)

    assert (cancelled.state, cancelled.labels, cancelled.cancelled) == ("Canceled", (), True)
    assert board.close(cancelled).close_reason == "done"
