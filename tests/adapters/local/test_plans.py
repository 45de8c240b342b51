"""Relations and the order on a board that the first release made."""

import pytest

from clawban.app.project import open_project
from tests.app.released import v0_1_0
from tests.contract.planning import create, links, listed
from tests.support.cli import Clawban
from tests.support.local import LocalPlatform


@pytest.fixture
def clawban(tmp_path):
    v0_1_0.unpack(tmp_path)
    return Clawban(tmp_path)


@pytest.fixture
def platform(clawban):
    platform = LocalPlatform()
    platform.attach(clawban.folder)
    return platform


def test_the_released_board_keeps_its_tickets_and_takes_relations(clawban, platform):
    query = "SELECT json_array(id, title, body, stage, position, updated_at) FROM tickets"
    before = platform.sql(query)
    assert links(clawban, "T-1") == set()
    assert platform.sql(query) == before

    child = create(clawban, "Table", "--parent", "T-1", "--after", "T-2")

    assert links(clawban, child) == {("parent", "T-1"), ("blocked-by", "T-2")}


def test_every_ticket_that_reads_differently_is_reported(clawban, platform):
    a, b, c = (create(clawban, title) for title in "ABC")
    with open_project(clawban.folder) as project:
        board = project.board
        for change, *tickets in (
            (platform.block, a, b),
            (platform.nest, b, c),
            (platform.close, b),
            (platform.close, c),
            (platform.nest, b, "T-1"),
            (platform.delete, b),
        ):
            cursor, before = board.changes(None).cursor, set(board.cards([a, b, c, "T-1"]))

            change(*tickets)

            differing = set(board.cards([a, b, c, "T-1"])) - before
            assert set(board.changes(cursor).cards) == differing != set()


def test_there_is_always_room_between_two_tickets(clawban, platform):
    platform.sql("UPDATE tickets SET stage = NULL")
    first, second, third = (create(clawban, title) for title in "ABC")
    platform.sql("UPDATE tickets SET position = 1e15")

    for _ in range(60):
        clawban.ok("move", third, "--before", second)
        second, third = third, second
        assert listed(clawban) == [first, second, third]
