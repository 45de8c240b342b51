"""Auto-reopen. Unless a test says otherwise, the agent and the person share one login."""

from textwrap import indent

import pytest

from tests.contract.steps import (
    blocked_ticket,
    forget_local_state,
    next_id,
    rendered,
    said,
    set_up,
    show,
)


class Reopening:
    @pytest.mark.parametrize("command", ["next", "sync"])
    def test_a_reply_reopens_silently(self, clawban, platform, command):
        blocked, in_review = blocked_ticket(clawban, platform), platform.add_ticket("Dark mode")
        clawban.ok("complete", in_review, "--summary", "Follows the system")
        clawban.ok(command)
        assert (platform.stage(blocked), platform.stage(in_review)) == ("blocked", "in-review")

        platform.comment(blocked, "Postgres")
        platform.comment(in_review, "Add a switch")
        clawban.ok(command)

        for ticket in (blocked, in_review):
            assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", 2)

    def test_the_comment_command_reopens(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)

        clawban.ok("comment", ticket, "--text", "Postgres")

        offered = clawban.ok("next")["ticket"]
        assert (offered["id"], said(offered)[0]) == (ticket, rendered("Postgres"))

    @pytest.mark.parametrize(
        ("reopen_by", "ignored"),
        [("anyone", {"bot"}), ("members", {"bot", "outsider", "deleted"})],
    )
    def test_who_can_reopen(self, clawban, platform, reopen_by, ignored):
        set_up(clawban, platform, "--reopen-by", reopen_by)
        tickets = {author: blocked_ticket(clawban, platform) for author in platform.authors}
        for author, ticket in tickets.items():
            platform.comment(ticket, "Postgres", by=author)

        clawban.ok("next")

        assert {author: platform.stage(ticket) for author, ticket in tickets.items()} == {
            author: "blocked" if author in ignored else "backlog" for author in tickets
        }

    def test_an_update_neither_reopens_nor_hides_a_reply(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("update", ticket, "--text", "Still waiting")
        assert next_id(clawban) is None

        platform.comment(ticket, "Postgres")
        platform.let_time_pass()
        clawban.ok("update", ticket, "--text", "Tidied up meanwhile")

        assert next_id(clawban) == ticket

    def test_a_reply_is_found_behind_a_page_of_chatter(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        for number in range(105):
            platform.comment(ticket, f"Note {number}")
        clawban.ok("ask", ticket, "--text", "Redis or Postgres?")
        assert next_id(clawban) is None

        platform.comment(ticket, "Postgres")
        for bot in {"bot"} & set(platform.authors):
            for number in range(105):
                platform.comment(ticket, f"Build {number} passed", by=bot)

        assert next_id(clawban) == ticket

    def test_a_quoted_mark_or_an_outsiders_copy_is_a_persons_comment(self, clawban, platform):
        copies = {"me": lambda stored: indent(stored, "> ", lambda _: True) + "\n\nPostgres"}
        if "outsider" in platform.authors:
            copies["outsider"] = lambda stored: stored

        set_up(clawban, platform, "--reopen-by", "anyone")

        for author, copy in copies.items():
            ticket = blocked_ticket(clawban, platform)
            platform.comment(ticket, copy(platform.comments(ticket)[0]), by=author)
            clawban.ok("next")
            assert platform.stage(ticket) == "backlog", author
            assert show(clawban, ticket)["comments"][0]["human"] is True

    def test_an_old_reply_does_not_undo_a_new_question(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        platform.comment(ticket, "Postgres")
        assert next_id(clawban) == ticket

        clawban.ok("ask", ticket, "--text", "Which version?")
        assert next_id(clawban) is None

        platform.comment(ticket, "The newest")
        assert next_id(clawban) == ticket

    def test_an_old_reply_does_not_undo_a_drag_back_to_blocked(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        platform.comment(ticket, "Postgres")
        assert next_id(clawban) == ticket

        platform.let_time_pass()
        platform.move(ticket, "blocked")
        assert next_id(clawban) is None
        forget_local_state(clawban)
        assert next_id(clawban) is None

        platform.comment(ticket, "Go on now")
        assert next_id(clawban) == ticket

    def test_with_no_question_a_reply_counts_from_the_drag(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        platform.comment(ticket, "Wait for the lawyers")
        platform.let_time_pass()
        platform.move(ticket, "in-review")
        assert next_id(clawban) is None

        platform.comment(ticket, "They agree")

        assert next_id(clawban) == ticket

    def test_a_colleagues_ticket_reopens_only_if_an_agent_took_part(self, clawban, platform):
        own_review = platform.add_ticket("Theirs", stage="in-review", assignee="colleague")
        asked = blocked_ticket(clawban, platform, assignee="colleague")
        platform.let_time_pass()
        for ticket in (own_review, asked):
            platform.comment(ticket, "Looks wrong")

        assert next_id(clawban) is None

        assert (platform.stage(own_review), platform.stage(asked)) == ("in-review", "backlog")

    def test_a_reply_leaves_a_ticket_that_no_longer_waits(self, clawban, platform):
        closed, resumed, unstaged = (blocked_ticket(clawban, platform) for _ in range(3))
        clawban.ok("sync")
        for ticket in (closed, resumed, unstaged):
            platform.comment(ticket, "Postgres")
        platform.close(closed)
        platform.move(resumed, "in-progress")
        platform.move(unstaged, None)

        clawban.ok("sync")

        stages = [platform.stage(ticket) for ticket in (closed, resumed, unstaged)]
        assert stages == [None, "in-progress", None]

    def test_a_second_machine_reaches_the_same_decision(self, clawban, platform):
        waiting, answered = (blocked_ticket(clawban, platform) for _ in range(2))
        for ticket in (waiting, answered):
            platform.comment(ticket, "Postgres")
        clawban.ok("ask", waiting, "--text", "Which version?")

        forget_local_state(clawban)
        clawban.todo.unlink(missing_ok=True)

        assert next_id(clawban) == answered
        assert platform.stage(waiting) == "blocked"
