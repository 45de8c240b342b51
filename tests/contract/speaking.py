"""What only the person may do, and what an agent leaves intact."""

import pytest

from tests.contract.steps import blocked_ticket, rendered, said, show
from tests.support import todo

CLAIMED, PERSON_ONLY = (5, "claimed"), (5, "person_only")


def all_comments(clawban, ticket):
    return clawban.ok("show", ticket, "--all")["ticket"]["comments"]


class Speaking:
    @pytest.fixture
    def held(self, clawban, platform):
        platform.use_real_time()
        ticket = platform.add_ticket("Keep carts")
        clawban.ok("start", ticket, "--as", "a1")
        return ticket

    def test_a_ticket_tells_its_author(self, clawban):
        ticket = clawban.ok("create", "Keep carts")["ticket"]["id"]
        clawban.ok("comment", ticket, "--text", "Soon")

        shown = show(clawban, ticket)

        assert (shown["author"], shown["member"]) == (shown["comments"][0]["author"], True)

    def test_an_agent_neither_answers_nor_closes_what_waits(self, clawban, platform):
        asked, done, idle = blocked_ticket(clawban, platform), *map(platform.add_ticket, "AB")
        clawban.ok("complete", done, "--summary", "Done", "--as", "a1")

        assert clawban.fails("comment", asked, "--text", "Redis", "--as", "a1") == PERSON_ONLY
        for ticket in (asked, done):
            assert clawban.fails("close", ticket, "--as", "a1") == PERSON_ONLY
            assert len(platform.comments(ticket)) == 1

        assert (platform.stage(asked), platform.stage(done)) == ("blocked", "in-review")
        assert clawban.ok("close", idle, "--as", "a1")["ticket"]["closed"]
        assert clawban.ok("close", done)["ticket"]["closed"]

    def test_a_live_claim_holds_against_others(self, clawban, platform, held):
        before = show(clawban, held)

        for call in (("edit", "--title", "Mine"), ("move", "--top"), ("close",), ("release",)):
            assert clawban.fails(*call, held, "--as", "a2") == CLAIMED, call
        for call in (("start",), ("ask", "--text", "Why?"), ("complete", "--summary", "Done")):
            assert clawban.fails(*call, held) == CLAIMED, call

        assert show(clawban, held) == before

    def test_the_holder_and_the_person_get_past_a_claim(self, clawban, platform, held):
        assert clawban.ok("edit", held, "--title", "By a1", "--as", "a1")["changed"]
        assert clawban.ok("edit", held, "--title", "By me")["ticket"]["claim"]["agent"] == "a1"
        assert clawban.ok("close", held)["ticket"]["closed"]

    def test_a_stale_claim_holds_nobody_off(self, clawban, platform, held):
        clawban.configure(claim_minutes=1e-9)

        assert clawban.ok("edit", held, "--title", "By a2", "--as", "a2")["changed"]
        assert clawban.ok("complete", held, "--summary", "Done")["changed"]

    def test_a_description_that_an_agent_replaces_can_be_read(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", body="Never drop a **paid** cart")
        clawban.ok("ask", ticket, "--text", "Redis?")
        clawban.ok("sync")

        for _ in range(2):
            clawban.ok("edit", ticket, "--body", "Drop carts", "--as", "a1")
        clawban.ok("sync")

        saved, _ = all_comments(clawban, ticket)
        assert rendered(saved["body"]).endswith(rendered("Never drop a **paid** cart"))
        assert (saved["agent"], saved["human"]) == ("a1", False)
        shown = show(clawban, ticket)
        assert (shown["body"], shown["stage"], len(said(shown))) == (
            "Drop carts",
            "stage:blocked",
            1,
        )
        assert f"clawban show {ticket} --all" in todo.entry(clawban.todo, ticket)

    def test_a_description_is_saved_only_where_an_agent_would_lose_it(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        clawban.ok("edit", ticket, "--body", "First", "--as", "a1")
        clawban.ok("edit", ticket, "--body", "First\n\nSecond", "--as", "a1")
        clawban.ok("edit", ticket, "--body", "By the person")

        assert platform.comments(ticket) == []

    def test_a_description_too_long_for_one_comment_is_saved_whole(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", body="z" * 65_450)

        clawban.ok("edit", ticket, "--body", "Short", "--as", "a1")

        texts = (each["body"].rpartition("\n")[2] for each in all_comments(clawban, ticket))
        assert "".join(texts) == "z" * 65_450
