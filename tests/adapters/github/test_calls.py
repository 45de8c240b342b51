"""What each command costs."""

from clawban.core import verbs
from tests.adapters.large_board import fill, first_mirror, idle_poll, record_calls
from tests.fakes.github.world import Issue


def open_issues(platform, count, by="me"):
    for _ in range(count):
        Issue(platform.repository, platform.people[by], "Another")


def test_the_calls_on_a_board_of_a_thousand(clawban, platform, github, lasting_roles):
    backlog, waiting = fill(clawban, platform)
    first, calls = backlog[0], record_calls(clawban, github.requests)

    assert calls("sync") == ["Issues"]
    role = "/repos/acme/shop/collaborators/colleague/permission"
    assert calls("next") == ["Issues", "QueueAndProject", "Ticket", role]
    assert calls("show", first) == ["Ticket"]

    for changed, reads in ((1, 1), (25, 1), (50, 2)):
        for ticket in waiting[:changed]:
            platform.comment(ticket, "Build passed", by="bot")
        platform.let_time_pass()
        assert calls("sync") == ["Issues"] * reads + ["Threads"] * reads, changed
        assert calls("sync") == ["Issues"]

    platform.comment(waiting[0], "Postgres")
    assert calls("sync") == ["Issues", "Threads", "History", "Thread", "Move"]
    assert platform.stage(waiting[0]) == "backlog"

    assert calls("start", first) == ["Thread", "Move"]
    assert calls("update", first, "--text", "Halfway") == ["Thread", "AddComment"]
    assert calls("ask", first, "--text", "Which?") == ["Thread", "AddComment", "Move"]
    assert calls("complete", first, "--summary", "Done") == ["Thread", "AddComment", "Move"]
    assert calls("create", "--title", "Dark mode") == ["Access", "Create"]
    assert calls("create", "--title", "Tags", "--key", "tags") == ["Issues", "Issues", "Create"]
    assert calls("create", "--title", "Tax", "--key", "tax") == ["Issues", "Create"]
    assert calls("create", "--title", "Tags", "--key", "tags") == ["Issues"]


def test_the_users_issues_are_listed_once_for_all_keys(clawban, platform, github):
    calls = record_calls(clawban, github.requests)

    def create(key):
        return calls("create", "--title", key, "--key", key)

    create("old")
    open_issues(platform, 250)
    assert create("first") == [*["Issues"] * 4, "Create"]
    assert create("second") == ["Issues", "Create"]
    assert create("old") == ["Issues", "Card"]

    open_issues(platform, 500, by="colleague")
    assert create("second") == ["Issues", "Issues", "Card"]

    (clawban.folder / ".clawban" / "cache.db").unlink()
    assert create("old") == [*["Issues"] * 4, "Card"]


def test_a_key_from_another_machine_is_found_behind_newer_issues(clawban, board, platform):
    open_issues(platform, 150)
    verbs.create(board, "Carts", key="carts")
    theirs = clawban.ok("create", "--title", "Tax", "--key", "tax")["ticket"]["id"]
    open_issues(platform, 250)

    card, changed, _ = verbs.create(board, "Tax", key="tax")

    assert (card.id, changed) == (theirs, False)


def test_the_index_does_not_vouch_for_a_deleted_or_rewritten_issue(board, platform):
    deleted, rewritten = (platform.issue(verbs.create(board, k, key=k).card.id) for k in "ab")
    open_issues(platform, 150)
    assert not any(verbs.create(board, key, key=key).changed for key in "ab")

    deleted.delete()
    rewritten.body = "In other words"

    assert all(verbs.create(board, key, key=key).changed for key in "ab")


def test_a_first_mirror_reads_no_comments_of_the_backlog(clawban, platform, github):
    # More tickets than one call can read.
    assert first_mirror(clawban, platform, github.requests, backlog=30).count("Threads") == 1


def test_conversations_add_nothing_to_an_idle_poll(clawban, platform, github):
    assert idle_poll(clawban, platform, github.requests) == ["Issues"]


def test_next_reads_the_parents_of_all_its_candidates_in_one_call(clawban, platform, github):
    gate = platform.add_ticket("Design", stage="in-review")
    for stage in ("backlog", "blocked", None) * 3:
        children = [platform.add_ticket("Part") for _ in range(3)]
        parent = platform.add_ticket("Whole", stage=stage)
        platform.block(parent, gate)
        for child in children:
            platform.nest(child, parent)
    ready = platform.add_ticket("Dark mode")
    platform.let_time_pass()
    assert clawban.ok("next")["ticket"]["id"] == ready

    calls = record_calls(clawban, github.requests)("next")

    assert [call for call in calls if call != "Cards"] == ["Issues", "QueueAndProject", "Ticket"]
    assert calls.count("Cards") <= 1


def test_the_brief_costs_one_call_at_its_largest(clawban, platform, github, lasting_roles):
    ticket, *ancestors = map(platform.add_ticket, "ABCDEFG")
    calls = record_calls(clawban, github.requests)
    clawban.ok("show", ticket)  # It asks for the author's role, which is then kept.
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
