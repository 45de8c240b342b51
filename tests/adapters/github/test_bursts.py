"""Many writes at once: their number, their pace, and what a failure among them leaves."""

from itertools import pairwise

import pytest

from clawban.adapters.github import gh
from clawban.core import verbs
from clawban.core.errors import ClawbanError
from tests.adapters.large_board import assert_is_plan, type_plan, typed_plan
from tests.fakes.github.limits import WriteLimit
from tests.fakes.github.server import Fault
from tests.fakes.github.world import Issue

SECONDARY_LIMIT = Fault(403, {"message": "You have exceeded a secondary rate limit."})
SMALL_PLAN = ["Checkout", "Step 1", "Step 2", "Step 3"]


class KilledError(BaseException):
    pass


def test_a_plan_of_31_tasks_takes_far_fewer_than_100_calls(clawban, platform, github):
    assert len(typed_plan(clawban, platform, github.requests)) == 48


def test_so_does_one_that_is_typed_above_a_backlog(clawban, platform, github):
    for _ in range(120):
        Issue(platform.repository, platform.people["me"], "Not on the board")
    old = [platform.add_ticket(title) for title in ("Tax", "Footer")]

    assert len(typed_plan(clawban, platform, github.requests)) <= 60

    titles = [issue.title for issue in platform.project.contents]
    assert titles == ["Checkout", *(f"Step {n}" for n in range(1, 31)), "Tax", "Footer"]
    assert [platform.stage(ticket) for ticket in old] == ["backlog"] * 2


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("write", "before"), [("Create", 2), ("RelateAll", 0), ("MoveAll", 0), ("LineUp", 0)]
)
@pytest.mark.parametrize("failure", ["killed", "no reply"])
def test_a_plan_is_written_once_whatever_fails(
    clawban, platform, github, monkeypatch, write, before, is_stored, failure
):
    platform.add_ticket("Tax")
    type_plan(clawban, 3)
    mutate, struck = gh.mutate, []

    def failing(document, *args, **options):
        is_due = document.startswith(f"mutation {write}(") and github.writes.count(write) == before
        if is_due and not struck:
            struck.append(write)
            github.fail(write, Fault(502, stored=is_stored))
            if failure == "killed":
                with pytest.raises(ClawbanError):
                    mutate(document, *args, **options)
                raise KilledError
        return mutate(document, *args, **options)

    monkeypatch.setattr(gh, "mutate", failing)
    if failure == "killed":
        with pytest.raises(KilledError):
            clawban.ok("sync", "--yes")
    clawban.ok("sync", "--yes")

    assert struck
    assert platform.titles() == ["Tax", *SMALL_PLAN]
    assert_is_plan(platform, "GH-2", "GH-3", "GH-4", "GH-5")
    assert [issue.title for issue in platform.project.contents] == [*SMALL_PLAN, "Tax"]


def test_a_refused_relation_holds_only_its_own_task(clawban, platform, monkeypatch):
    monkeypatch.setattr("tests.fakes.github.planning.MOST_SUB_ISSUES", 2)
    type_plan(clawban, 3)

    clawban.run("sync", "--yes")

    assert [platform.stage(f"GH-{n}") for n in (2, 3, 4)] == ["backlog", "backlog", "blocked"]
    assert clawban.todo.read_text().count("Refused") == 1


def test_a_burst_notices_what_another_machine_creates_meanwhile(clawban, board, platform):
    with board.batch():
        verbs.create(board, "Carts", key="carts")
        clawban.ok("create", "--title", "Tags", "--key", "tags")
        verbs.create(board, "Tax", key="tax")

        assert not verbs.create(board, "Tags", key="tags").changed


def test_a_burst_goes_at_a_write_a_second(board, platform, github, write_clock):
    github.write_limit = limit = WriteLimit(lambda: write_clock.now)
    card = board.thread(platform.add_ticket("Carts")).card

    for number in range(85):
        board.rename(card, str(number))

    assert [later - at for at, later in pairwise(limit.times)] == [0] * 9 + [1] * 75


def test_a_verb_never_waits(clawban, platform, write_clock):
    parent, first, second = map(platform.add_ticket, "ABC")
    began = write_clock.now

    clawban.ok("create", "D", "--parent", parent, "--after", first, "--after", second, "--top")

    assert write_clock.now == began


def test_the_wait_doubles_while_github_goes_on_refusing(board, github, write_clock):
    def wait():
        github.fail("Issues", SECONDARY_LIMIT)
        with pytest.raises(ClawbanError) as refusal:
            board.changes(None)
        write_clock.now += refusal.value.retry_after
        return refusal.value.retry_after

    assert [wait() for _ in range(6)] == [60, 120, 240, 480, 960, 960]
    write_clock.now += 1_000
    assert wait() == 60


def test_the_race_with_a_projects_own_workflow_is_no_failure(clawban, platform):
    platform.add_ticket("Tax")
    new = platform.issue(clawban.ok("create", "Carts")["ticket"]["id"])
    platform.project.auto_added.append(new)

    clawban.ok("move", "GH-2", "--top")

    assert [issue.title for issue in platform.project.contents] == ["Carts", "Tax"]
