"""Whose work items and comments count as a member's."""

import pytest

from clawban.app.project import open_project
from tests.contract.steps import show
from tests.fakes.plane.world import ADMIN


@pytest.fixture
def accounts(fake, platform):
    """Plane puts its own accounts on a project's member list."""
    world = fake.world
    emails = {"intake": "{}-intake@plane.so", "bot": "bot_user_{}@plane.so"}
    for name, email in emails.items():
        id_ = world.new_id()
        world.users[name] = {"id": id_, "display_name": name, "email": email.format(id_)}
        world.roles[platform.project, id_] = ADMIN
    return {name: user["id"] for name, user in world.users.items()} | {"deleted": None}


@pytest.mark.parametrize(
    ("creator", "source", "by_member"),
    [
        ("me", None, True),
        ("colleague", None, True),
        ("colleague", "clawban", True),
        ("me", "github", False),
        ("outsider", None, False),
        ("outsider", "clawban", False),
        ("intake", None, False),
        ("bot", None, False),
        ("deleted", None, False),
    ],
)
def test_a_tickets_author(clawban, platform, accounts, monkeypatch, creator, source, by_member):
    ticket = platform.add_ticket("Keep carts")
    platform.stored(ticket).update(created_by=accounts[creator], external_source=source)
    for name, value in platform.env.items():
        monkeypatch.setenv(name, value)

    with open_project(clawban.folder) as project:
        assert project.board.thread(ticket).card.by_member is by_member


def test_a_comment_through_intake_is_an_outsiders(clawban, platform, accounts):
    ticket = platform.add_ticket("Keep carts")
    platform.comment(ticket, "Any news?", by="intake")

    [comment] = show(clawban, ticket)["comments"]

    assert (comment["human"], comment["member"]) == (True, False)
