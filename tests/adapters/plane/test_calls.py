"""Plane allows 60 calls a minute."""

from datetime import timedelta
from itertools import pairwise

from tests.adapters.large_board import first_mirror, idle_poll, typed_plan
from tests.contract.steps import blocked_ticket
from tests.support.todo import entry


def count_calls(fake, clawban, *command):
    fake.calls.clear()
    clawban.ok(*command)
    return len(fake.calls)


def test_the_calls_of_each_verb(clawban, platform, fake):
    ticket = platform.add_ticket("Keep carts", assignee="me")
    expected = {
        ("show", ticket): 6,
        ("next",): 7,
        ("sync",): 2,
        ("start", ticket): 5,
        ("update", ticket, "--text", "Halfway"): 4,
        ("ask", ticket, "--text", "Which?"): 6,
        ("complete", ticket, "--summary", "Done"): 6,
        ("create", "--title", "Dark mode"): 3,
        ("create", "--title", "Tags", "--key", "tags"): 4,
    }

    assert {command: count_calls(fake, clawban, *command) for command in expected} == expected


def test_colleagues_tickets_cost_one_call_between_them(clawban, platform, fake):
    tickets = [platform.add_ticket(title, assignee="me") for title in "ABC"]
    clawban.ok("sync")
    own = count_calls(fake, clawban, "sync")

    for ticket in tickets:
        platform.stored(ticket)["created_by"] = platform.users["colleague"]["id"]
    clawban.ok("sync")

    assert count_calls(fake, clawban, "sync") == own + 1


def test_watching_30_waiting_tickets(clawban, platform, fake, monkeypatch):
    tickets = [platform.add_ticket(f"Wait {n}", stage="blocked", assignee="me") for n in range(30)]
    for ticket in tickets:
        platform.comment(ticket, "Waiting for the lawyers", by="bot")
    monkeypatch.setattr("clawban.bridge.catalog.time.time", lambda: fake.world.now.timestamp())
    clawban.ok("sync")

    def passes(count):
        for _ in range(count):
            fake.world.now += timedelta(seconds=30)
            yield count_calls(fake, clawban, "sync")

    calls = list(passes(3))
    just_read = next(t for t in tickets if fake.calls[-1][1].startswith(platform.item_path(t)))
    fake.world.worker_runs = False
    platform.comment(just_read, "They agree", by="colleague")
    calls += passes(6)

    assert platform.stage(just_read) == "backlog"
    calls += passes(23)  # Past the full read that comes every 15 minutes.
    assert max(map(sum, pairwise(calls))) < 30


def test_a_large_board_is_polled_in_one_call_and_nothing_is_missed(clawban, platform, fake):
    fake.world.page_size = 100
    tickets = [platform.add_ticket(f"Old {number}") for number in range(210)]
    fake.world.now += timedelta(hours=1)
    clawban.ok("sync")
    assert count_calls(fake, clawban, "sync") == 2  # The other asks who is signed in.

    platform.delete(tickets[0])
    added = platform.add_ticket("New")
    clawban.ok("sync")
    assert "#backlog" not in entry(clawban.todo, tickets[0])
    assert "#backlog" in entry(clawban.todo, added)

    platform.archive(tickets[1])
    clawban.ok("sync")
    assert "#backlog" not in entry(clawban.todo, tickets[1])

    for ticket in tickets[2:110]:
        platform.close(ticket)
    clawban.ok("sync")
    assert clawban.todo.read_text().count("- [x]") == 109


def test_a_move_that_the_worker_has_not_logged_still_counts(clawban, platform, fake):
    ticket = blocked_ticket(clawban, platform)
    platform.comment(ticket, "Postgres")
    clawban.ok("sync")
    fake.world.worker_runs = False

    platform.move(ticket, "blocked")
    clawban.ok("sync")
    assert platform.stage(ticket) == "blocked"

    platform.comment(ticket, "Go on")
    platform.stored(ticket)["labels"] = ["look again"]
    clawban.ok("sync")
    assert platform.stage(ticket) == "backlog"


def test_a_first_mirror_reads_no_comments_of_the_backlog(clawban, platform, fake):
    calls = first_mirror(clawban, platform, fake.calls)

    assert len({path for _, path in calls if "/comments/" in path}) == 2


def test_conversations_add_nothing_to_an_idle_poll(clawban, platform, fake, monkeypatch):
    # The reads by turns depend on the clock, and are counted above.
    monkeypatch.setattr("clawban.bridge.catalog.Catalog._rotate", lambda _: None)

    assert len(idle_poll(clawban, platform, fake.calls)) == 2


def test_board_and_inbox_check_only_the_head_of_the_backlog(clawban, platform, fake):
    tickets = [platform.add_ticket(f"Idea {number}") for number in range(40)]
    platform.put_first(tickets[20])
    platform.block(tickets[20], tickets[30])
    clawban.ok("sync")

    inbox = clawban.ok("inbox")

    assert [(t["id"], t["waits_for"]) for t in inbox["not_ready"]] == [(tickets[20], [tickets[30]])]
    assert inbox["unchecked"] == 30
    assert count_calls(fake, clawban, "inbox") < 20
    assert count_calls(fake, clawban, "board", "--limit", 40) < 20


def test_a_search_says_whose_comments_it_left_unread(clawban, platform):
    tickets = [platform.add_ticket("Step") for _ in range(22)]
    platform.comment(tickets[0], "Postgres")

    assert clawban.ok("list", "--search", "postgres")["unsearched"] == 2
    assert "comments of 2 older tickets were not" in clawban.run("list", "--search", "x").stdout


def test_the_calls_of_a_typed_plan(clawban, platform, call_log):
    assert len(typed_plan(clawban, platform, call_log)) == 310
