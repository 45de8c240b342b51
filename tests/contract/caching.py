"""What a sync has remembered must never make the guard, the order or a reopening wrong."""

import time

import pytest

from clawban.bridge.catalog import FULL_READ_SECONDS
from tests.contract.steps import blocked_ticket, next_id, rendered, said, show
from tests.support.todo import answer, entry

REMOVALS = {
    "deleted": lambda platform, ticket: platform.delete(ticket),
    "moved away": lambda platform, ticket: platform.move_away(ticket),
    "off the board": lambda platform, ticket: platform.move(ticket, None),
}


def sync_a_quiet_board(clawban, platform):
    """So that no later poll finds a ticket merely because it overlaps with this one."""
    platform.let_time_pass()
    clawban.ok("sync")
    platform.let_time_pass()


class Caching:
    @pytest.fixture(params=REMOVALS)
    def remove(self, request, platform):
        return lambda ticket: REMOVALS[request.param](platform, ticket)

    @pytest.fixture
    def put_clock_off(self, monkeypatch):
        """Takes the seconds by which this machine is ahead of the platform."""
        right_time = time.time
        return lambda seconds: monkeypatch.setattr(time, "time", lambda: right_time() + seconds)

    def test_a_reordering_after_a_sync_counts_at_once(self, clawban, platform):
        tickets = [platform.add_ticket(title) for title in "ABC"]
        sync_a_quiet_board(clawban, platform)

        for ticket in reversed(tickets):
            platform.put_first(ticket)
            assert next_id(clawban) == ticket

    def test_a_drag_after_a_sync_sets_and_lifts_the_guard(self, clawban, platform):
        first, second = (platform.add_ticket(title) for title in "AB")
        sync_a_quiet_board(clawban, platform)

        platform.move(second, "in-progress")
        assert clawban.fails("next") == (5, "already_in_progress")

        sync_a_quiet_board(clawban, platform)
        platform.move(second, "in-review")
        assert next_id(clawban) == first

    def test_a_ticket_removed_after_a_sync_is_not_offered(self, clawban, platform, remove):
        first, second = (platform.add_ticket(title) for title in "AB")
        sync_a_quiet_board(clawban, platform)

        remove(first)

        assert next_id(clawban) == second
        clawban.ok("sync")
        assert "#backlog" not in entry(clawban.todo, first)

    def test_a_ticket_removed_after_a_sync_lifts_the_guard(self, clawban, platform, remove):
        started, other = platform.add_ticket("A", stage="in-progress"), platform.add_ticket("B")
        sync_a_quiet_board(clawban, platform)
        assert clawban.fails("next") == (5, "already_in_progress")

        remove(started)

        assert next_id(clawban) == other

    def test_a_ticket_removed_after_a_sync_is_not_reopened(self, clawban, platform, remove):
        removed, kept = (blocked_ticket(clawban, platform) for _ in range(2))
        sync_a_quiet_board(clawban, platform)
        platform.comment(removed, "Postgres")

        remove(removed)

        assert next_id(clawban) is None
        platform.comment(kept, "Redis")
        assert next_id(clawban) == kept
        clawban.ok("sync")
        assert not any(tag in entry(clawban.todo, removed) for tag in ("#blocked", "#backlog"))

    def test_an_answer_to_a_ticket_deleted_after_a_sync_is_kept(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        sync_a_quiet_board(clawban, platform)
        answer(clawban.todo, ticket, "The one that we run")

        platform.delete(ticket)

        assert next_id(clawban) is None
        clawban.run("sync")
        assert "Answer: The one that we run" in entry(clawban.todo, ticket)

    def test_a_comment_edited_after_a_sync_is_seen(self, clawban, platform, put_clock_off):
        ticket = blocked_ticket(clawban, platform)
        sync_a_quiet_board(clawban, platform)

        platform.edit_comment(ticket, "Postgres", "SQLite")

        assert said(show(clawban, ticket))[0].endswith(rendered("Redis or SQLite?"))
        put_clock_off(FULL_READ_SECONDS)
        clawban.ok("sync")
        assert "Redis or SQLite?" in entry(clawban.todo, ticket)
        assert next_id(clawban) is None

    @pytest.mark.parametrize("hours", [(5, -5), (-5, 5)], ids=["ahead first", "behind first"])
    def test_a_wrong_clock_after_a_sync_hides_nothing(
        self, clawban, platform, put_clock_off, hours
    ):
        waiting = [blocked_ticket(clawban, platform) for _ in hours]
        sync_a_quiet_board(clawban, platform)

        for ticket, off_by in zip(waiting, hours, strict=True):
            put_clock_off(off_by * 3600)
            sync_a_quiet_board(clawban, platform)
            assert next_id(clawban) is None

            platform.comment(ticket, "Postgres")
            assert next_id(clawban) == ticket

            platform.move(ticket, "in-progress")
            assert clawban.fails("next") == (5, "already_in_progress")

            clawban.ok("ask", ticket, "--text", "Which version?")
            assert next_id(clawban) is None
