"""What each command costs."""

from tests.contract.steps import blocked_ticket, next_id


def test_the_calls_of_each_verb_on_a_board_of_a_thousand(clawban, platform, linear):
    first = platform.add_ticket("Keep carts")
    for number in range(999):
        platform.add_ticket(f"Ticket {number}")
    platform.let_time_pass()
    clawban.ok("sync")

    for command, calls in (
        (["sync"], ["Changes"]),
        (["next"], ["Changes", "Queue", *["InView"] * 4, "Ticket"]),
        (["show", first], ["Ticket"]),
        (["show", "1"], ["Ticket"]),
        (["start", first], ["Thread", "Update"]),
        (["update", first, "--text", "Halfway"], ["Thread", "AddComment"]),
        (["ask", first, "--text", "Which?"], ["Thread", "AddComment", "Update"]),
        (["complete", first, "--summary", "Done"], ["Thread", "AddComment", "Update"]),
        (["create", "--title", "Dark mode"], ["Viewer", "Create"]),
        (["create", "--title", "Tags", "--key", "tags"], ["Created", "Viewer", "Create"]),
    ):
        linear.requests.clear()
        clawban.ok(*command)
        assert linear.requests == calls, command


def test_an_idle_poll_is_one_call_however_many_tickets_wait(clawban, platform, linear):
    tickets = [blocked_ticket(clawban, platform) for _ in range(25)]
    clawban.ok("sync")
    linear.requests.clear()

    clawban.ok("sync")
    assert linear.requests == ["Changes"]

    platform.comment(tickets[3], "Postgres")
    platform.let_time_pass()
    assert next_id(clawban) == tickets[3]
