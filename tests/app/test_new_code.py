"""What is cached is dropped when Clawban's code changes."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import clawban
import mdbridge
from tests.sync.desk import prepared, two_tickets

desk = prepared(two_tickets)


@pytest.fixture
def code(tmp_path_factory):
    """A copy of both packages, which a test can change."""
    folder = tmp_path_factory.mktemp("code")
    for package in (clawban, mdbridge):
        shutil.copytree(Path(package.__file__).parent, folder / package.__name__)
    return folder


def sync_with(code, desk):
    command = [sys.executable, "-m", "clawban", "sync"]
    subprocess.run(command, cwd=desk.folder, env={"PYTHONPATH": str(code)}, check=True)


def change(path):
    path.write_text(path.read_text() + "# A later release.\n")


def on_cache(desk, query):
    with closing(sqlite3.connect(desk.folder / ".clawban" / "cache.db")) as cache, cache:
        return cache.execute(query).fetchall()


def test_a_card_that_other_code_cached_is_read_anew(desk, code):
    sync_with(code, desk)
    on_cache(desk, "UPDATE threads SET card = json_set(card, '$.former_field', 1)")
    change(code / "clawban/core/tickets.py")
    sync_with(code, desk)
    assert "former_field" not in repr(on_cache(desk, "SELECT card FROM threads"))


def test_a_description_still_merges_with_one_that_changed_before_the_upgrade(desk, code):
    sync_with(code, desk)
    desk.ok("edit", "T-1", "--body", "Carts are lost on restart.\n\nOnly in Safari.")
    desk.edit("Carts are lost on restart.", "Carts are lost on each restart.")
    change(code / "clawban/core/tickets.py")
    sync_with(code, desk)
    assert desk.column("body")[0] == "Carts are lost on each restart.\n\nOnly in Safari."


def test_a_change_in_a_subfolder_ends_the_skipping_of_items(desk, code):
    sync_with(code, desk)
    before = on_cache(desk, "SELECT scope FROM resting_scope")
    sync_with(code, desk)
    assert on_cache(desk, "SELECT scope FROM resting_scope") == before
    change(code / "mdbridge/sync/render/page.py")
    sync_with(code, desk)
    assert on_cache(desk, "SELECT scope FROM resting_scope") != before
