"""Plane answers for what is archived as if it were deleted. These can run on a real server."""

import pytest

from tests.contract.steps import blocked_ticket, next_id, show
from tests.support.todo import answer, entry, retype


@pytest.fixture
def platform(real_or_fake):
    return real_or_fake


def test_an_item_that_was_closed_and_archived_between_passes_is_ticked(clawban, platform):
    archived, deleted = (platform.add_ticket(title) for title in ("Keep carts", "Dark mode"))
    clawban.ok("sync")
    platform.let_the_worker_finish(archived)

    platform.archive(archived)
    platform.archive(deleted)
    platform.delete(deleted)
    clawban.ok("sync")

    assert entry(clawban.todo, archived).startswith("- [x]")
    assert "deleted" not in entry(clawban.todo, archived)
    assert "deleted" in entry(clawban.todo, deleted)


def test_an_archived_item_is_shown_as_closed_and_stays_so(clawban, platform):
    parent = platform.add_ticket("Checkout")
    ticket = platform.add_ticket("Keep carts", body="For a week", assignee="colleague")
    platform.nest(ticket, parent)
    platform.let_the_worker_finish(ticket)
    before = show(clawban, ticket)
    platform.archive(ticket)
    clawban.ok("sync")

    after = show(clawban, platform.uids[ticket])

    kept = ("id", "title", "body", "assignees", "links")
    assert [after[key] for key in kept] == [before[key] for key in kept]
    assert (after["closed"], after["stage"], after["state"]) == (True, None, "Archived")
    assert clawban.fails("start", platform.uids[ticket])[1] == "ticket_closed"


@pytest.mark.parametrize("relation", ["block", "nest"])
def test_a_cancelled_item_still_stalls_from_the_archive(clawban, platform, relation):
    dropped, ticket = map(platform.add_ticket, "AB")
    getattr(platform, relation)(ticket, dropped)
    platform.let_the_worker_finish(dropped)

    platform.archive(dropped, "Cancelled")

    assert clawban.ok("next")["waiting"][0]["stalled_by"] == [dropped]
    clawban.ok("close", platform.uids[dropped])
    assert next_id(clawban) == ticket


def test_unticking_an_archived_item_is_refused(clawban, platform):
    ticket = platform.add_ticket("Keep carts")
    clawban.ok("sync")
    platform.let_the_worker_finish(ticket)
    platform.archive(ticket)
    clawban.ok("sync")

    retype(clawban.todo, ticket, "- [x]", "- [ ]")
    clawban.run("sync")

    assert "is archived" in entry(clawban.todo, ticket)
    platform.edit(ticket, archived_at=None)
    assert platform.item(ticket)["state"] == platform.states["Done"]


def test_an_archived_project_is_an_error_and_an_answer_waits_for_it(clawban, platform):
    ticket = blocked_ticket(clawban, platform)
    clawban.ok("sync")
    answer(clawban.todo, ticket, "The one that we run")
    platform.archive_project()

    reads = (("next",), ("list",), ("sync",), ("show", ticket), ("show", platform.uids[ticket]))
    for command in (*reads, ("create", "--title", "Dark mode")):
        result = clawban.run(*command, "--json")
        assert (result.exit_code > 0, "is archived" in result.json["message"]) == (True, True)
    assert "deleted" not in entry(clawban.todo, ticket)

    platform.restore_project()
    clawban.ok("sync")
    assert platform.comments(ticket)[1:] == ["<p>The one that we run</p>"]
