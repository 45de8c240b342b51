"""The fake keeps Plane's limit of 60 calls in a sliding minute."""

import pytest

from clawban.adapters.sessions import Sessions
from clawban.app.project import open_project
from clawban.core.errors import Code, TransientError
from tests.contract.steps import next_id
from tests.fakes.plane.server import CALLS_PER_MINUTE, Fault
from tests.fakes.plane.world import MEMBER


@pytest.fixture(autouse=True)
def _limited(clawban, platform, fake, waits, monkeypatch):
    platform.enforce_rate_limit(lambda: fake.world.now.timestamp())
    for name, value in platform.env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def poll(clawban, fake):
    """Lists what has changed as a watcher does, and gives the cards, the calls and the board."""
    cursor = None

    def once():
        nonlocal cursor
        fake.calls.clear()
        with open_project(clawban.folder, sessions=sessions) as project:
            changes = project.board.changes(cursor)
            cursor = changes.cursor
            return changes.cards, len(fake.calls), project.board

    with Sessions() as sessions:
        yield once


def use_up(fake, calls=CALLS_PER_MINUTE):
    for _ in range(calls):
        fake.run_cli(["request", "GET", "users/me/"], "me")


def test_a_first_next_on_170_items_waits_and_is_never_refused(clawban, platform, fake, waits):
    for number in range(169):
        platform.add_ticket(f"Item {number}", stage="in-review" if number < 70 else None)
    ready = platform.add_ticket("Keep carts")

    assert next_id(clawban) == ready
    assert (platform.refused_calls, round(sum(waits))) == (0, 60)


def test_a_write_waits_for_a_key_that_others_have_used_up(clawban, platform, fake, waits):
    ticket = platform.add_ticket("Keep carts")
    fake.fail("POST", "comments/", Fault(429, {"error_code": 5900}, {"retry-after": "58"}))
    use_up(fake)

    clawban.ok("ask", ticket, "--text", "Which?")

    assert waits == [60, 58]
    assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 1)


def test_a_limit_that_never_lifts_is_reported(clawban, platform, fake, waits):
    ticket = platform.add_ticket("Keep carts")
    fake.fail("GET", "comments/", *[Fault(429, {"error_code": 5900}, {"retry-after": "58"})] * 3)

    reply = clawban.run("show", ticket, "--json").json

    assert (reply["code"], waits) == ("rate_limited", [58, 58])
    assert "58 seconds" in reply["hint"]


def test_a_poll_hears_of_the_limit_at_once(fake, poll, waits):
    use_up(fake)

    with pytest.raises(TransientError) as raised:
        poll()

    assert (raised.value.code, raised.value.retry_after, waits) == (Code.RATE_LIMITED, 60, [])


def test_a_loop_waits_within_a_long_read_of_blockers(platform, poll, waits):
    for number in range(65):
        platform.add_ticket(f"Item {number}")
    cards, _, board = poll()

    assert len(list(board.cards([card.uid for card in cards]))) == 65
    assert (platform.refused_calls, round(sum(waits))) == (0, 60)


def test_a_later_poll_takes_one_call_and_tells_what_is_left(platform, fake, poll):
    for creator in ("me", "colleague", "outsider"):
        ticket = platform.add_ticket(creator, assignee="me")
        platform.stored(ticket)["created_by"] = fake.world.users[creator]["id"]
    _, first, _ = poll()

    cards, later, board = poll()

    assert (first, later, board.allowances()) == (3, 1, [(56, 60, 60)])
    assert [card.title for card in cards if not card.by_member] == ["outsider"]


def test_a_poll_knows_someone_who_has_just_joined(platform, fake, poll):
    def add_ticket_by(user):
        platform.stored(platform.add_ticket(user))["created_by"] = fake.world.users[user]["id"]

    add_ticket_by("colleague")
    poll()
    fake.world.roles[platform.project, fake.world.users["outsider"]["id"]] = MEMBER
    add_ticket_by("outsider")

    assert [card.by_member for card in poll()[0]] == [True, True]
