"""The file's bytes, its names and its drive."""

import os
import shutil

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mdbridge import encoding, exchange, file
from tests.support.processes import running, wait_until
from tests.support.todo import answer, entry
from tests.sync.steps import append, on_board, replies, ticket


@given(st.binary())
@example("\U0010ffe9".encode() + b"\xe9")
def test_any_bytes_come_back_from_their_text(data):
    assert encoding.encode(encoding.decode(data)) == data


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-16"])
@pytest.mark.parametrize("line", ["Postgres\r\n", "はい\r\n"])
def test_a_line_in_utf_16_is_named_and_nothing_is_posted(clawban, codec, line):
    before = clawban.todo.read_bytes()
    clawban.todo.write_bytes(before + line.encode(codec))

    clawban.ok("next")
    assert clawban.fails("sync")[1] == "unreadable_file"
    message = clawban.run("sync").stderr
    assert f"Line {len(before.splitlines()) + 1} of {clawban.todo} is in UTF-16" in message
    assert replies(clawban) == []


def test_a_stray_byte_in_a_private_note_is_kept(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    clawban.todo.write_bytes(b"Caf\xe9 at ten.\n\n" + clawban.todo.read_bytes())

    assert clawban.ok("sync")["changed"]
    assert b"Caf\xe9 at ten.\n" in clawban.todo.read_bytes()
    assert replies(clawban) == ["Postgres"]


@pytest.mark.parametrize(
    "type_it",
    [
        lambda todo: answer(todo, "T-1", "CafX"),
        lambda todo: append(todo, "\n- [ ] Book the CafX #agent\n"),
        lambda todo: append(todo, "\n- [ ] Book it #agent\n  > The CafX.\n"),
        lambda todo: todo.write_text(todo.read_text().replace("Keep carts", "Keep CafX")),
        lambda todo: todo.write_text(todo.read_text().replace("-->\n", "-->\n  > CafX\n  >\n", 1)),
    ],
)
def test_a_stray_byte_for_the_board_is_held_until_it_is_mended(clawban, type_it):
    def board():
        return ticket(clawban), replies(clawban), on_board(clawban, "SELECT * FROM tickets")

    before = board()
    type_it(clawban.todo)
    clawban.todo.write_bytes(clawban.todo.read_bytes().replace(b"CafX", b"Caf\xe9"))

    clawban.ok("next")
    assert len(clawban.ok("sync")["held"]) == 1
    assert board() == before
    assert b"is not saved as UTF-8" in clawban.todo.read_bytes()

    clawban.todo.write_bytes(clawban.todo.read_bytes().replace(b"Caf\xe9", "Café".encode()))
    assert clawban.ok("sync")["held"] == []
    assert board() != before


@pytest.mark.parametrize("name", ["TODO 2.md", "TODO-LAPTOP.md", "TODO (1).md"])
def test_any_sibling_with_the_boards_lines_is_a_conflict_copy(clawban, monkeypatch, name):
    copy = shutil.copy(clawban.todo, clawban.todo.with_name(name))
    answer(copy, "T-1", "Postgres")

    clawban.ok("next")
    assert replies(clawban) == ["Postgres"]
    assert f"{name} is a conflict copy" in clawban.ok("sync")["warnings"][0]
    assert replies(clawban) == ["Postgres"]

    monkeypatch.setattr(file, "read", lambda path: pytest.fail(f"{path} was read again"))
    clawban.ok("next")


def test_the_archive_and_other_notes_are_no_conflict_copies(clawban):
    answer(shutil.copy(clawban.todo, clawban.todo.with_name("TODO.archive.md")), "T-1", "Redis")
    clawban.todo.with_name("TODO-home.md").write_text("- [ ] Ask about clawban\n")
    assert (clawban.ok("sync")["warnings"], replies(clawban)) == ([], [])


def test_a_file_whose_drive_is_away_is_waited_for(clawban, tmp_path_factory):
    drive = tmp_path_factory.mktemp("drive")
    clawban.todo.symlink_to(shutil.move(clawban.todo, drive))
    clawban.ok("sync")
    away = drive.rename(drive.with_suffix(".away"))
    clawban.ok("create", "--title", "Export orders")

    assert clawban.fails("sync")[1] == "unreadable_file"
    clawban.ok("next")
    assert not drive.exists()

    away.rename(drive)
    clawban.ok("sync")
    assert entry(drive / "TODO.md", "T-2")


def test_a_second_hard_link_holds(clawban):
    link = clawban.todo.with_name("linked.md")
    link.hardlink_to(clawban.todo)
    answer(link, "T-1", "Postgres")

    assert clawban.ok("sync")["changed"]
    assert link.samefile(clawban.todo)


def save_by_rename(path, text):
    path.with_suffix(".swap").write_text(text)
    os.replace(path.with_suffix(".swap"), path)


@pytest.mark.parametrize("save", [save_by_rename, lambda path, text: path.write_text(text)])
@pytest.mark.parametrize("texts", [["Saved"], ["Saved", "Saved again"]])
def test_a_save_after_the_last_look_is_kept(tmp_path, monkeypatch, save, texts):
    def after_a_save(*paths):
        if text := next(saves, None):
            save(path, text)
        return really_exchange(*paths)

    path = tmp_path / "race" / "TODO.md"
    path.parent.mkdir()
    path.write_text("Old")
    saves, really_exchange = iter(texts), exchange.exchange
    monkeypatch.setattr(exchange, "exchange", after_a_save)

    assert file.replace(path, file.read(path), "The bot's text") is None
    assert (path.read_text(), os.listdir(path.parent)) == (texts[-1], ["TODO.md"])


def test_a_watcher_waits_for_the_drive_and_catches_up(clawban, tmp_path_factory):
    drive = tmp_path_factory.mktemp("drive")
    clawban.todo.symlink_to(shutil.move(clawban.todo, drive))
    clawban.ok("sync")
    answer(clawban.todo, "T-1", "Postgres")
    away = drive.rename(drive.with_suffix(".away"))

    with running(clawban.spawn("watch", "--json", "--settle", "0.1", "--poll", "0.1")) as watcher:
        assert "watching" in watcher.stdout.readline()
        assert "seems to be away" in watcher.stdout.readline()
        assert not drive.exists()
        away.rename(drive)
        wait_until(lambda: replies(clawban), watcher)
    assert replies(clawban) == ["Postgres"]
