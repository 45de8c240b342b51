"""The board on which calls are counted."""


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
