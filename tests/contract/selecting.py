"""`next`: the guard, `pick` and the order."""

from tests.contract.steps import next_id, set_up, show


class Selecting:
    def test_an_empty_backlog_is_no_work(self, clawban, platform):
        assert next_id(clawban) is None
        for stage in ("blocked", "in-review", None):
            platform.add_ticket("Not for now", stage=stage)
        for stage in ("backlog", "in-progress"):
            platform.close(platform.add_ticket("Closed", stage=stage))

        reply = clawban.ok("next")

        assert (reply["status"], reply["code"], reply["ticket"]) == ("info", "no_work", None)
        assert "1 open ticket" in reply["message"] + reply.get("hint", "")

    def test_next_gives_what_show_gives_and_changes_nothing(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", body="They are lost on restart.")
        platform.comment(ticket, "Urgent")

        reply = clawban.ok("next")

        assert (reply["status"], reply["ticket"]) == ("ok", show(clawban, ticket))
        assert next_id(clawban) == ticket
        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", 1)

    def test_next_follows_the_order_that_people_set(self, clawban, platform):
        first, second, third = (platform.add_ticket(title) for title in ("A", "B", "C"))
        platform.let_time_pass()
        platform.comment(second, "A later update does not jump the queue")
        assert next_id(clawban) == first

        platform.put_first(third)
        assert next_id(clawban) == third

        platform.close(third)
        platform.move(first, "blocked")
        assert next_id(clawban) == second

    def test_a_created_ticket_is_offered_but_does_not_jump_the_queue(self, clawban, platform):
        first = platform.add_ticket("Keep carts")
        platform.let_time_pass()
        created = clawban.ok("create", "--title", "Dark mode")["ticket"]["id"]
        assert next_id(clawban) == first

        platform.close(first)
        assert next_id(clawban) == created

    def test_next_looks_past_a_page_of_other_peoples_tickets(self, clawban, platform):
        for number in range(105):
            platform.add_ticket(f"Theirs {number}", assignee="colleague")
        mine = platform.add_ticket("Mine", assignee="me")

        assert next_id(clawban) == mine

    def test_the_guard_names_the_tickets_in_progress(self, clawban, platform):
        platform.add_ticket("Waiting")
        started = []

        for code in ("already_in_progress", "inconsistent_state"):
            started.append(platform.add_ticket("Started", stage="in-progress"))
            result = clawban.run("next", "--json")
            assert (result.exit_code, result.json["code"]) == (5, code)
            assert all(ticket in result.json["message"] for ticket in started)

        assert "person" in result.json["hint"]

    def test_pick_decides_the_pool(self, clawban, platform):
        theirs = platform.add_ticket("Theirs", assignee="colleague")
        unassigned = platform.add_ticket("Unassigned")
        mine = platform.add_ticket("Mine", assignee="me")
        assert next_id(clawban) == unassigned

        for pick, expected in (("any", theirs), ("mine", mine)):
            set_up(clawban, platform, "--pick", pick)
            assert next_id(clawban) == expected, pick

    def test_pick_decides_the_guard(self, clawban, platform):
        mine = platform.add_ticket("Mine", assignee="me")
        platform.add_ticket("Theirs", stage="in-progress", assignee="colleague")
        assert next_id(clawban) == mine

        platform.add_ticket("Unassigned", stage="in-progress")
        assert clawban.fails("next") == (5, "already_in_progress")

        set_up(clawban, platform, "--pick", "any")
        assert clawban.fails("next") == (5, "inconsistent_state")

        set_up(clawban, platform, "--pick", "mine")
        assert next_id(clawban) == mine
