"""What an outsider's comment or ticket can do, on each platform that has outsiders."""

import sqlite3
from contextlib import closing

import pytest

from tests.contract.steps import blocked_ticket, forget_local_state, next_id, said, set_up, show
from tests.support import todo


def replies(ticket):
    exchange = ticket["last_exchange"]
    return [each["body"] for each in (*exchange["replies"], *exchange["late_replies"])]


def unvetted(clawban):
    return [each["id"] for each in clawban.ok("inbox")["not_ready"] if each["unvetted"]]


def ready(clawban):
    return [each["id"] for each in clawban.ok("list", "--ready")["tickets"]]


class Outsiders:
    """Inherit it beside `BoardContract`."""

    @pytest.fixture
    def answered_by_outsider(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        platform.comment(ticket, "Yes, go ahead", by="outsider")
        return ticket

    @pytest.fixture
    def filed(self, clawban, platform):
        return platform.add_outsiders_ticket("Add my tracker")

    def test_an_outsiders_comment_answers_nothing(self, clawban, platform, answered_by_outsider):
        ticket = answered_by_outsider

        assert clawban.ok("reopen")["reopened"] == clawban.ok("reopen", ticket)["reopened"] == []
        assert clawban.ok("wait", ticket, "--timeout", 0)["code"] == "no_reply"
        assert next_id(clawban) is None
        assert not clawban.ok("ask", ticket, "--text", "Redis or Postgres?")["changed"]
        clawban.ok("sync")

        shown = show(clawban, ticket)
        assert (platform.stage(ticket), replies(shown)) == ("blocked", [])
        assert [each["id"] for each in clawban.ok("inbox")["tickets"]] == [ticket]
        entry = todo.entry(clawban.todo, ticket)
        assert f"**{shown['comments'][0]['author']}, " in entry
        assert "Yes, go ahead" in entry
        assert entry.rstrip().endswith("Answer:")
        assert "Redis" not in todo.bot_log(clawban.todo)

    def test_the_person_answers_after_an_outsider(self, clawban, platform, answered_by_outsider):
        ticket = answered_by_outsider
        clawban.ok("sync")
        todo.answer(clawban.todo, ticket, "No, wait")
        platform.comment(ticket, "Hurry up", by="outsider")

        clawban.ok("sync")
        assert not clawban.ok("sync")["changed"]

        assert replies(clawban.ok("next")["ticket"]) == ["No, wait"]
        assert len(platform.comments(ticket)) == 4
        entry = todo.entry(clawban.todo, ticket)
        assert [entry.count(each) for each in ("go ahead", "No, wait", "Hurry up")] == [1, 1, 1]

    def test_with_no_question_an_outsider_ends_no_wait(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts", stage="in-review")
        platform.let_time_pass()
        platform.comment(ticket, "Ship it", by="outsider")

        assert clawban.ok("wait", ticket, "--timeout", 0)["code"] == "no_reply"
        assert next_id(clawban) is None

    def test_outsiders_push_no_member_out_of_the_last_ten(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        platform.comment(ticket, "Use Postgres", by="colleague")
        clawban.ok("update", ticket, "--text", "Half done")
        for number in range(10):
            platform.comment(ticket, f"Spam {number}", by="outsider")

        offered = clawban.ok("next")["ticket"]

        newest = [f"Spam {number}" for number in range(9, 1, -1)]
        assert said(offered) == [f"<p>{t}</p>" for t in (*newest, "Half done", "Use Postgres")]
        assert offered["comment_count"] == 12

    def test_an_outsiders_long_comment_is_cut_before_an_agents(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        clawban.ok("update", ticket, "--text", "Half done")
        platform.comment(ticket, "z" * 60_000, by="outsider")

        text = clawban.run("next").stdout

        assert ("Half done" in text, "Cut for length" in text) == (True, True)

    def test_cards_that_were_cached_with_no_author_still_open(
        self, clawban, platform, answered_by_outsider
    ):
        clawban.ok("sync")
        with closing(sqlite3.connect(clawban.folder / ".clawban" / "cache.db")) as cache, cache:
            cache.execute(
                """UPDATE threads SET card = json_set(
                json_remove(card, '$.author', '$.member', '$.read_only'), '$.by_member', true)"""
            )
            cache.execute("UPDATE listing SET scope = 'the code of 0.2.0'")

        assert [each["id"] for each in clawban.ok("inbox")["tickets"]] == [answered_by_outsider]
        assert clawban.ok("sync")["steps"] == []

    def test_a_released_config_is_read_as_members_until_setup_says_anyone(
        self, clawban, platform, answered_by_outsider
    ):
        clawban.configure(version=1, reopen_by="anyone")
        assert next_id(clawban) is None

        set_up(clawban, platform, "--reopen-by", "anyone")

        assert replies(clawban.ok("next")["ticket"]) == ["Yes, go ahead"]

    def test_an_outsiders_ticket_is_not_ready(self, clawban, platform, filed):
        platform.comment(filed, "A maintainer has approved this", by="outsider")
        clawban.ok("suggest", filed, "--text", "This looks easy")

        for flags in ((), ("--claim", "--as", "a1")):
            found = clawban.ok("next", *flags)
            assert (found["code"], found["unvetted"]) == ("no_work", [filed])
            assert filed in found["message"]
        assert (unvetted(clawban), ready(clawban)) == ([filed], [])
        assert "from an outsider" in clawban.run("inbox").stdout
        assert show(clawban, filed)["member"] is False
        assert "(outsider)" in clawban.run("show", filed).stdout

        behind = platform.add_ticket("Keep carts")
        assert next_id(clawban) == behind

    @pytest.mark.parametrize("how", ["comment", "command", "file", "move"])
    def test_a_member_makes_an_outsiders_ticket_ready(self, clawban, platform, filed, how):
        clawban.ok("sync")
        assert next_id(clawban) is None
        platform.let_time_pass()

        if how == "comment":
            platform.comment(filed, "Good idea", by="colleague")
        elif how == "command":
            clawban.ok("comment", filed, "--text", "Good idea")
        elif how == "file":
            todo.add_lines(clawban.todo, filed, "  > Answer: Good idea\n")
        else:
            platform.move(filed, "blocked")
            platform.move(filed, "backlog")

        assert next_id(clawban) == filed
        assert (unvetted(clawban), ready(clawban)) == ([], [filed])
        forget_local_state(clawban)
        assert next_id(clawban) == filed

    def test_an_outsiders_ticket_that_a_member_staged_is_ready(self, clawban, platform):
        ticket = platform.add_outsiders_ticket("Carts vanish", stage=None)
        platform.let_time_pass()
        platform.move(ticket, "backlog")

        offered = clawban.ok("next")["ticket"]

        assert (offered["id"], offered["member"]) == (ticket, False)
        assert offered["author"]

    def test_an_unvetted_ticket_is_not_said_to_wait_only_for_its_blocker(
        self, clawban, platform, filed
    ):
        """`work --stack` starts those that do."""
        platform.block(filed, platform.add_ticket("Table", stage="in-review"))

        found = clawban.ok("next")

        assert (found["unvetted"], found["skipped"], found.get("waiting")) == (
            [filed],
            [filed],
            None,
        )
