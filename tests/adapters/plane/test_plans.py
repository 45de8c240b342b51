"""Plans in Plane's own fields, with what its API lacks."""

import pytest

from clawban.adapters.plane import recent
from clawban.app.project import open_project
from tests.adapters.plane.test_calls import count_calls
from tests.contract.steps import next_id, show
from tests.fakes.plane.platform import FakePlatform
from tests.fakes.plane.server import Fault


def listed(clawban, *flags):
    return [ticket["id"] for ticket in clawban.ok("list", *flags)["tickets"]]


def refusal(clawban, *command):
    result = clawban.run(*command, "--json")
    assert (result.exit_code, result.json["code"]) == (2, "usage")
    return f"{result.json['message']} {result.json['hint']}"


class TestOnAnyServer:
    @pytest.fixture
    def platform(self, real_or_fake):
        return real_or_fake

    def test_fields_holds_only_what_is_set(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        assert show(clawban, ticket)["fields"] == {}

        platform.edit(ticket, priority="high", start_date="2027-01-04")
        assert show(clawban, ticket)["fields"] == {"priority": "high", "start_date": "2027-01-04"}

    def test_removing_a_blocker_says_where_to_do_it(self, clawban, platform):
        ticket, blocker = map(platform.add_ticket, "AB")
        platform.block(ticket, blocker)

        said = refusal(clawban, "edit", ticket, "--not-after", blocker, "--title", "Other")

        assert f"/browse/{ticket}/" in said
        assert (platform.blockers(ticket), platform.titles()) == ([blocker], ["A", "B"])

    def test_a_blocker_that_plane_skips_is_refused(self, clawban, platform):
        ticket, other = map(platform.add_ticket, "AB")
        platform.relate(ticket, "relates_to", platform.uids[other])

        assert "in another way" in refusal(clawban, "edit", ticket, "--after", other)
        assert platform.blockers(ticket) == []

    def test_a_move_between_equal_positions_makes_room(self, clawban, platform):
        a, b, c, d, e = map(platform.add_ticket, "ABCDE")
        for ticket in (b, c):
            platform.edit(ticket, sort_order=platform.item(a)["sort_order"])
        assert listed(clawban) == [c, b, a, d, e]  # Of equals, Plane shows the newest first.
        untouched = platform.item(d)["sort_order"]

        clawban.ok("move", e, "--before", b)

        assert listed(clawban) == [c, e, b, a, d]
        assert platform.item(d)["sort_order"] == untouched

    def test_a_ticket_created_with_relations_goes_last(self, clawban, platform):
        tickets = list(map(platform.add_ticket, "ABC"))

        created = clawban.ok("create", "D", "--after", tickets[0])["ticket"]["id"]

        assert listed(clawban) == [*tickets, created]


def test_fields_gives_an_estimate_by_its_value(clawban, platform, fake):
    ticket = platform.add_ticket("Keep carts")
    point = fake.world.add(fake.world.estimate_points, value="XL")
    platform.stored(ticket)["estimate_point"] = point["id"]

    assert clawban.ok("next")["ticket"]["fields"] == {"estimate": "XL"}


def test_a_server_without_relations_keeps_parents_and_refuses_blockers(clawban, platform, fake):
    fake.world.has_relations = False
    parent, child, other = map(platform.add_ticket, "ABC")
    clawban.ok("edit", child, "--parent", parent)

    assert next_id(clawban) == child
    assert "1.3.0" in refusal(clawban, "edit", child, "--after", other)


def test_a_blocker_counts_in_another_project_but_not_once_archived(clawban, platform, fake):
    other = FakePlatform(fake, "OPS")
    ticket, blocker = platform.add_ticket("Keep carts"), other.add_ticket("Add a server")
    platform.relate(ticket, "blocked_by", other.uids[blocker])
    assert clawban.ok("next")["waiting"] == [{"id": ticket, "waits_for": [blocker]}]

    other.archive(blocker)
    assert next_id(clawban) == ticket


@pytest.mark.parametrize("stored", [True, False])
def test_a_doubtful_blocker_is_stored_once(clawban, platform, fake, stored):
    ticket, blocker = map(platform.add_ticket, "AB")
    fake.fail("POST", "relations/", Fault(500, stored=stored))

    clawban.ok("edit", ticket, "--after", blocker)

    assert platform.blockers(ticket) == [blocker]


def test_the_calls_that_relations_add(clawban, platform, fake):
    parent, *children = map(platform.add_ticket, "ABCD")
    for child in children:
        platform.nest(child, parent)
    platform.block(children[1], children[0])
    platform.put_first(children[0])
    clawban.ok("sync")
    # A brief reads each relative's comments. For `show` it also lists the project's texts.
    show_calls, next_calls = 6 + 1 + len(children), 8 + 1
    expected = {
        ("show", parent): show_calls,
        ("next",): next_calls,
        ("sync",): 2,
        ("list", "--ready"): 6,
    }

    assert {command: count_calls(fake, clawban, *command) for command in expected} == expected


def test_a_process_that_lives_on_does_not_trust_old_reads(clawban, platform, monkeypatch):
    ticket, blocker = map(platform.add_ticket, "AB")
    for name, value in platform.env.items():
        monkeypatch.setenv(name, value)

    with open_project(clawban.folder) as project:
        assert project.board.ticket(ticket).card.blockers == ()
        platform.block(ticket, blocker)
        monkeypatch.setattr(recent, "LIFETIME_SECONDS", -1)

        assert [each.id for each in project.board.ticket(ticket).card.blockers] == [blocker]
