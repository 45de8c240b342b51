"""`board.db` is restored from a backup, lost, or left by the first release."""

import re
import shutil
from contextlib import closing

import pytest

from clawban.adapters.local.schema import MIGRATIONS
from clawban.app.project import open_project
from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import Kind, Mark, random_key
from mdbridge.database import Database
from tests.contract.steps import blocked_ticket, said, set_up, show
from tests.support import todo
from tests.support.local import LocalPlatform


@pytest.fixture
def platform(tmp_path):
    platform = LocalPlatform()
    platform.attach(tmp_path)
    return platform


@pytest.fixture
def database(clawban):
    return clawban.folder / ".clawban" / "board.db"


def go_back_to_the_first_release(database):
    database.unlink()
    with closing(Database(database, MIGRATIONS[:1])):
        pass


def uids(clawban):
    with open_project(clawban.folder) as project:
        return [card.uid for card in project.board.changes(None).cards]


def test_a_released_board_opens_whole_and_keeps_its_uids(clawban, platform, database):
    go_back_to_the_first_release(database)
    old = platform.add_ticket("Keep carts", body="All of them", stage="blocked")
    platform.comment(old, "Postgres")
    [revision] = platform.sql("SELECT revision FROM board")

    shown = show(clawban, old)
    platform.add_ticket("By SQL")
    clawban.ok("create", "--title", "By a verb")

    assert (shown["body"], shown["stage"]) == ("All of them", "stage:blocked")
    assert said(shown) == ["<p>Postgres</p>"]
    assert re.fullmatch("1 2~[a-z0-9]{4} 3~[a-z0-9]{4}", " ".join(sorted(uids(clawban))))
    with open_project(clawban.folder) as project:
        assert project.board.changes(str(revision)).complete


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("edit", [todo.tick, lambda *at: todo.answer(*at, "Postgres")])
def test_a_lost_tickets_line_does_not_reach_its_successor(
    clawban, platform, database, is_released, edit
):
    if is_released:
        go_back_to_the_first_release(database)
    backup = database.read_bytes()
    ticket = blocked_ticket(clawban, platform)
    clawban.ok("sync")
    database.write_bytes(backup)
    uids(clawban)
    assert blocked_ticket(clawban, platform, "Dark mode") == ticket

    edit(clawban.todo, ticket)
    clawban.ok("sync")

    assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 1)
    assert platform.titles() == ["Dark mode"]
    assert "Dark mode" in clawban.todo.read_text()


def test_a_lost_tickets_card_reads_and_writes_nothing(clawban, platform, database):
    backup = database.read_bytes()
    with open_project(clawban.folder) as project:
        lost = project.create("Keep carts").card
    database.write_bytes(backup)
    platform.add_ticket("Dark mode")

    with open_project(clawban.folder) as project:
        board = project.board
        assert list(board.threads([lost])) == []
        for attempt in (
            lambda: board.thread(lost.uid),
            lambda: board.moves(lost),
            lambda: board.set_body(lost, "Words"),
            lambda: board.add_comment(lost, "Words", Mark(Kind.COMMENT, random_key())),
        ):
            with pytest.raises(ClawbanError, match="another has its number") as raised:
                attempt()
            assert raised.value.code is Code.NOT_FOUND


def test_a_restore_is_noticed_after_the_revision_has_caught_up(clawban, platform, database):
    first, second = platform.add_ticket("Keep carts"), platform.add_ticket("Dark mode")
    backup = database.read_bytes()
    platform.rename(first, "Lost title")
    clawban.ok("sync")
    database.write_bytes(backup)
    for title in ("Light mode", "Any mode"):
        platform.rename(second, title)

    clawban.ok("sync")

    assert "Keep carts" in todo.entry(clawban.todo, first)


def test_a_poll_lists_only_what_changed(clawban, platform):
    platform.add_ticket("Keep carts")
    with open_project(clawban.folder) as project:
        cursor = project.board.changes(None).cursor
        platform.add_ticket("Dark mode")

        changes = project.board.changes(cursor)

    assert ([card.title for card in changes.cards], changes.complete) == (["Dark mode"], False)


@pytest.mark.parametrize(
    "lose",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["deleted", "emptied", "a fresh clone"],
)
def test_only_setup_replaces_a_missing_board(clawban, platform, database, lose):
    lose(database)

    for command in (("next",), ("sync",), ("create", "--title", "Dark mode"), ("doctor",)):
        reply = clawban.run(*command, "--json").json
        assert reply["code"] == "invalid_config", command
        assert str(database) in reply["message"]
        assert "`clawban setup --adapter local`" in reply["hint"]

    set_up(clawban, platform)
    assert clawban.ok("create", "--title", "Dark mode")["ticket"]["id"] == "T-1"
