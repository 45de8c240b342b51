"""What each command costs."""

from tests.adapters.large_board import fill, first_mirror, idle_poll, record_calls, typed_plan
from tests.contract.steps import blocked_ticket
from tests.fakes.linear.limits import HOURLY


def test_the_calls_on_a_board_of_a_thousand(clawban, platform, linear):
    backlog, waiting = fill(clawban, platform)
    first, calls = backlog[0], record_calls(clawban, linear.requests)

    assert calls("sync") == ["Changes"]
    # The first of 950 in the view may be on any of its four pages.
    assert calls("next") == ["Changes", "Queue", *["Places"] * 3, "Cards", "Ticket"]
    assert calls("show", first) == calls("show", "1") == ["Ticket"]

    more = {3: [], 23: ["Cards", "Threads"], 50: ["Cards", *["Threads"] * 3]}
    for changed, reads in more.items():
        for ticket in waiting[:changed]:
            platform.comment(ticket, "Build passed", by="bot")
        platform.let_time_pass()
        assert calls("sync") == ["Changes", *reads], changed
        assert calls("sync") == ["Changes"]

    platform.comment(waiting[0], "Postgres")
    platform.let_time_pass()
    assert calls("sync") == ["Changes", "History", "Thread", "Update"]
    assert platform.stage(waiting[0]) == "backlog"

    assert calls("start", first) == ["Thread", "Update"]
    assert calls("update", first, "--text", "Halfway") == ["Thread", "AddComment"]
    assert calls("ask", first, "--text", "Which?") == ["Thread", "AddComment", "Update"]
    assert calls("complete", first, "--summary", "Done") == ["Thread", "AddComment", "Update"]
    assert calls("create", "--title", "Dark mode") == ["Viewer", "Create"]
    assert calls("create", "--title", "Tags", "--key", "tags") == ["Created", "Viewer", "Create"]
    assert calls("create", "--title", "Tags", "--key", "tags") == ["Created"]


def test_a_first_mirror_reads_no_comments_of_the_backlog(clawban, platform, linear):
    # More tickets than one call can read.
    assert first_mirror(clawban, platform, linear.requests, backlog=30).count("Threads") == 1


def test_conversations_add_nothing_to_an_idle_poll(clawban, platform, linear):
    assert idle_poll(clawban, platform, linear.requests) == ["Changes"]


def test_what_watching_and_working_take_of_each_limit(clawban, platform, board, linear):
    """By the method of docs/scale.md, for a watcher's hour and for an agent's ticket."""
    backlog, waiting = fill(clawban, platform)
    limits = platform.world.limits

    def cost(read):
        linear.requests.clear()
        before = limits.points_used
        read()
        return len(linear.requests), limits.points_used - before

    def read_everything():
        cards = board.changes(None).cards
        assert len(list(board.threads([card for card in cards if card.id in waiting]))) == 50

    for ticket in waiting[:6]:  # By then, the overlap holds as many changes as it ever will.
        platform.world.tick(30)
        platform.comment(ticket, "Build passed", by="bot")
        poll = cost(lambda: clawban.ok("sync"))
    calls, points = (120 * a + b for a, b in zip(poll, cost(read_everything), strict=True))

    assert calls == 132 < HOURLY["requests"] / 10
    assert 220_000 < points < 230_000 < HOURLY["complexity"] / 10

    def finish_a_ticket():
        for verb, flag in (("ask", "--text"), ("complete", "--summary")):
            clawban.ok("next")
            clawban.ok("start", backlog[0])
            clawban.ok("update", backlog[0], "--text", f"About to {verb}")
            clawban.ok(verb, backlog[0], flag, "Postgres")

    calls, points = cost(finish_a_ticket)
    assert (calls, round(points, -2)) == (28, 52_400)


def test_a_thread_that_came_with_a_poll_is_not_used_once_it_is_old(clawban, platform, board):
    ticket = blocked_ticket(clawban, platform)
    cursor = board.changes(None).cursor
    platform.comment(ticket, "Postgres")
    board.changes(cursor)
    platform.comment(ticket, "No, SQLite")

    [thread] = board.threads([board.thread(ticket).card])

    assert thread.comments[-1].body == "No, SQLite"


def test_each_read_tells_what_is_left_of_both_limits(platform, board):
    ticket = platform.add_ticket("Keep carts")
    platform.enforce_rate_limit(lambda: 0)
    platform.world.limits.left["requests"] = 626
    spent = platform.world.limits.points_used

    board.thread(ticket)

    requests, points = board.allowances()
    assert requests == (625, 2_500, 45 * 60)
    assert points.left == 3_000_000 - (platform.world.limits.points_used - spent)


def test_the_brief_costs_one_call_at_its_largest(clawban, platform, linear):
    ticket, *ancestors = map(platform.add_ticket, "ABCDEFG")
    calls = record_calls(clawban, linear.requests)
    assert calls("show", ticket) == ["Ticket"]
    for child, parent in zip([ticket, *ancestors], ancestors, strict=False):
        platform.nest(child, parent)
    blockers = [platform.add_ticket("Step") for _ in range(16)]
    for blocker in blockers:
        platform.block(ticket, blocker)
        platform.comment(blocker, "Postgres")

    assert calls("show", ticket) == ["Ticket", "Relatives"]
    context = clawban.ok("show", ticket)["ticket"]["context"]
    assert (len(context["relatives"]), context["cut"]) == (20, [blockers[-1], ancestors[-1]])


def test_the_calls_of_a_typed_plan(clawban, platform, call_log):
    assert len(typed_plan(clawban, platform, call_log)) == 190
