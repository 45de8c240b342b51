"""What goes wrong, and what lies outside the board."""

import pytest

from tests.contract.steps import blocked_ticket, next_id, show
from tests.fakes.plane.platform import FakePlatform
from tests.fakes.plane.server import Fault
from tests.fakes.plane.world import GUEST, where

DOUBTFUL = [Fault(status, stored=stored) for status in (500, None) for stored in (True, False)]


@pytest.mark.parametrize("fault", DOUBTFUL)
def test_a_doubtful_write_is_stored_once(clawban, platform, fake, fault):
    fake.fail("POST", "work-items/", fault)
    fake.fail("POST", "comments/", fault)
    fake.fail("PATCH", "/", fault)

    ticket = clawban.ok("create", "--title", "Keep carts")["ticket"]["id"]
    clawban.ok("ask", ticket, "--text", "Which?")

    assert platform.titles() == ["Keep carts"]
    assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 1)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Fault(None), (6, "unreachable")),
        (Fault(502), (6, "platform_error")),
        (Fault(200, {"results": []}), (6, "platform_error")),
        (Fault(409, {"error": "Same external id"}), (6, "platform_error")),
        (Fault(400, {"comment_html": ["Bad"]}), (6, "platform_error")),
        (Fault(403, {"detail": "No permission"}), (6, "forbidden")),
        (Fault(413, {"error": "REQUEST_BODY_TOO_LARGE"}), (2, "usage")),
    ],
)
def test_a_comment_that_was_not_stored_is_an_error(clawban, platform, fake, fault, expected):
    ticket = platform.add_ticket("Keep carts")
    fake.fail("POST", "comments/", *[fault] * 3)

    assert clawban.fails("ask", ticket, "--text", "Which?") == expected
    assert platform.stage(ticket) == "backlog"


@pytest.mark.parametrize("key", [None, "revoked"])
def test_a_missing_or_wrong_key_is_not_mistaken_for_a_missing_ticket(clawban, key):
    clawban.env["PLANE_API_KEY"] = key

    assert clawban.fails("show", "SHOP-1") == (6, "not_authenticated")


def test_a_reply_in_another_shape_is_an_error(clawban, fake):
    fake.fail("GET", "SHOP-1/", Fault(200, "<html>Sign in</html>"))

    assert clawban.fails("show", "SHOP-1") == (6, "platform_error")


def test_a_move_or_an_assignee_that_plane_drops_is_an_error(clawban, platform, fake):
    ticket = platform.add_ticket("Keep carts")
    unchanged = platform.item(ticket)
    fake.fail("PATCH", "/", Fault(200, unchanged))
    fake.fail("POST", "work-items/", Fault(201, unchanged))

    assert clawban.fails("start", ticket) == (6, "platform_error")
    assert clawban.fails("create", "--title", "Dark mode") == (6, "forbidden")


def test_a_long_title_or_a_deleted_state_sends_nothing(clawban, platform, fake):
    ticket = platform.add_ticket("Keep carts")
    fake.world.states.remove(*where(fake.world.states, name="In Progress"))

    assert clawban.fails("create", "--title", "x" * 256) == (2, "usage")
    assert clawban.fails("start", ticket) == (3, "invalid_config")
    assert {method for method, _ in fake.calls} == {"GET"}


def test_a_guest_cannot_move_a_ticket(clawban, platform, fake):
    ticket = platform.add_ticket("Keep carts")
    fake.world.roles[platform.project, platform.users["me"]["id"]] = GUEST

    assert clawban.fails("start", ticket) == (6, "forbidden")


def test_another_project_can_be_shown_but_not_written_to(clawban, platform, fake):
    other = FakePlatform(fake, "OPS")
    ticket = other.add_ticket("Rotate keys")

    assert (show(clawban, ticket)["title"], show(clawban, ticket)["stage"]) == ("Rotate keys", None)
    assert clawban.fails("update", ticket, "--text", "Halfway") == (4, "not_found")
    assert clawban.fails("show", "NONE-1") == (4, "not_found")


def test_a_name_of_no_known_form_makes_no_call(clawban, fake):
    for name in ("SHOP-x", "../SHOP-1", "https://other.example.com/acme/browse/SHOP-1/"):
        assert clawban.fails("show", name) == (4, "not_found")

    assert fake.calls == []


def test_show_survives_links_that_it_cannot_read(clawban, platform, fake):
    other = FakePlatform(fake, "OPS")
    secret = other.item(other.add_ticket("Secret"))["id"]
    del fake.world.roles[other.project, platform.users["me"]["id"]]
    ticket, archived, plain = map(platform.add_ticket, ("Keep carts", "Archived", "Plain"))
    platform.archive(archived)
    platform.relate(ticket, "duplicate", secret)
    for related in (plain, archived):
        platform.relate(ticket, "relates_to", platform.uids[related])
    assert [link["title"] for link in show(clawban, ticket)["links"]] == [None, "Archived", "Plain"]

    fake.world.has_bare_relations = True
    assert [link["title"] for link in show(clawban, ticket)["links"]] == [None, "Archived", "Plain"]

    fake.world.has_relations = False
    assert show(clawban, ticket)["links"] == []


def test_an_attachment_gets_a_url_and_is_not_fetched(clawban, platform, fake):
    uid, upload = platform.item(platform.add_ticket("Keep carts"))["id"], fake.world.new_id()
    fake.world.uploads[uid] = [{"id": upload, "attributes": {"name": "log.txt"}}]

    url = f"{platform.web_url}/api/assets/v2/{platform.path}issues/{uid}/attachments/{upload}/"
    assert show(clawban, uid)["attachments"] == [{"filename": "log.txt", "url": url}]
    assert not any(upload in path for _, path in fake.calls)


def test_an_outsiders_mark_does_not_count(clawban, platform, fake):
    ticket = blocked_ticket(clawban, platform)
    [question] = fake.world.comments
    pair = {key: question[key] for key in ("external_source", "external_id")}

    platform.comment(ticket, "Postgres", by="outsider").update(pair)
    clawban.configure(reopen_by="anyone")

    assert next_id(clawban) == ticket
