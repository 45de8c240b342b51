"""The board on which calls are counted."""

from tests.contract.steps import blocked_ticket
from tests.support.todo import answer, retype


def fill(clawban, platform):
    """The ids of 950 tickets in the backlog and of 50 that wait, after a first sync."""
    backlog = [platform.add_ticket(f"Ticket {number}") for number in range(950)]
    waiting = [platform.add_ticket(f"Wait {number}", stage="blocked") for number in range(50)]
    for ticket in waiting:
        platform.comment(ticket, "Waiting for the lawyers", by="bot")
    platform.let_time_pass()
    clawban.ok("sync")
    return backlog, waiting


def record_calls(clawban, requests):
    """A function that runs a command and returns what it added to the fake's `requests`."""

    def calls(*command):
        requests.clear()
        clawban.ok(*command)
        return list(requests)

    return calls


def first_mirror(clawban, platform, requests, backlog=3):
    """The calls that it takes, where all tickets have comments and two have left the backlog."""
    blocked_ticket(clawban, platform)
    clawban.ok("update", platform.add_ticket("Tax", stage="in-progress"), "--text", "Halfway")
    for _ in range(backlog):
        platform.comment(platform.add_ticket("Footer"), "Some day")
    platform.let_time_pass()
    calls = record_calls(clawban, requests)("sync")
    text = clawban.todo.read_text()
    assert ("Postgres?" in text, "Halfway" in text, text.count("Footer")) == (True, True, backlog)
    return calls


def idle_poll(clawban, platform, requests):
    """The calls that it takes, once the file has each part of a quote."""
    answered = blocked_ticket(clawban, platform, body="Carts are lost.")
    clawban.ok("suggest", blocked_ticket(clawban, platform), "--text", "Expire them.")
    clawban.ok("update", platform.add_ticket("Tax", stage="in-progress"), "--text", "Halfway")
    clawban.ok("sync")
    answer(clawban.todo, answered, "Postgres")
    retype(clawban.todo, answered, "are lost", "vanish")
    assert {"posted", "described"} <= {step["event"] for step in clawban.ok("sync")["steps"]}
    platform.let_time_pass()
    clawban.ok("sync")
    return record_calls(clawban, requests)("sync")


def type_plan(clawban, steps):
    """Put a task with so many numbered steps above all else in the todo file."""
    clawban.ok("sync")
    lines = "".join(f"  {number}. [ ] Step {number}\n" for number in range(1, steps + 1))
    clawban.todo.write_text(f"- [ ] Checkout #agent\n{lines}\n{clawban.todo.read_text()}")


def typed_plan(clawban, platform, requests):
    """The calls that it takes to make tickets of a task and its 30 steps."""
    type_plan(clawban, 30)
    requests.clear()
    made = clawban.ok("sync", "--yes")["steps"]
    calls = list(requests)
    assert_is_plan(platform, *(step["ticket"] for step in made if step["event"] == "created"))
    assert sum(step["event"] == "created" for step in made) == 31
    return calls


def assert_is_plan(platform, parent, *tickets):
    assert [platform.parent(ticket) for ticket in tickets] == [parent] * len(tickets)
    assert [platform.blockers(ticket) for ticket in tickets[1:]] == [[e] for e in tickets[:-1]]
    assert {platform.stage(ticket) for ticket in (parent, *tickets)} == {"backlog"}
