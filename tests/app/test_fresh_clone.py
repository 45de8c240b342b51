"""A colleague's clone of a project with a committed config and todo file, and a local board."""

import pytest

from tests.support.cli import Clawban
from tests.work.shop import Shop

SET_UP = ("setup", "--adapter", "local")


@pytest.fixture
def owner(tmp_path):
    owner = Shop(tmp_path)
    owner.ok(*SET_UP)
    owner.configure(settle=0, pick="any")
    return owner


def clone_of(owner, *titles):
    for title in titles:
        owner.ok("create", "--title", title)
    owner.ok("sync")
    owner.git("add", "--force", "config", "TODO.md")
    owner.git("commit", "-m", "Share the board")
    owner.git("clone", "-q", ".", folder := owner.folder.with_name("colleague"))
    return Clawban(folder, owner.env)


def add_task(path, title):
    path.write_text(f"{path.read_text()}\n- [ ] {title} #agent\n")


@pytest.mark.parametrize(("titles", "first"), [((), "T-1"), (("Keep carts", "Add tax"), "T-3")])
def test_the_hint_gives_a_board_that_changes_nothing_shared(owner, titles, first):
    colleague = clone_of(owner, *titles)
    assert "`clawban setup --adapter local`" in colleague.run("sync", "--json").json["hint"]

    [warning] = colleague.ok(*SET_UP)["warnings"]
    add_task(own := colleague.folder / "TODO.local.md", "Mine")

    assert "type your tasks in TODO.local.md" in warning
    assert colleague.ok("sync")["warnings"] == []
    assert f"{first} Mine" in own.read_text()
    assert owner.git("-C", colleague.folder, "status", "--porcelain") == ""
    assert colleague.fails(*SET_UP) == (3, "config_exists")


def test_force_leaves_the_shared_file_and_what_was_typed_in_it_too(owner):
    colleague = clone_of(owner, "Keep carts")
    add_task(colleague.todo, "For the owner")
    typed = colleague.todo.read_text()
    for _ in range(2):
        colleague.ok(*SET_UP, "--force")
        colleague.ok("create", "--title", "Mine")
        colleague.ok("sync")
    colleague.folder = colleague.folder.rename(colleague.folder.with_name("moved"))
    colleague.ok("create", "--title", "Later")
    colleague.ok("sync")

    assert (colleague.folder / "TODO.md").read_text() == typed
    assert "T-4 Later" in (colleague.folder / "TODO.local.md").read_text()


def test_a_board_that_takes_the_file_over_doubles_no_id(owner):
    heir = clone_of(owner, "Keep carts")
    [warning] = heir.ok(*SET_UP)["warnings"]
    heir.ok(*warning.split("`")[1].split()[1:])
    add_task(heir.todo, "Mine")
    heir.ok("sync")

    assert [heir.todo.read_text().count(ticket) for ticket in ("T-1", "T-2 Mine")] == [1, 1]


def test_options_are_not_ignored_for_the_config_that_is_there(owner):
    assert clone_of(owner).fails(*SET_UP, "--pick", "mine") == (3, "config_exists")
