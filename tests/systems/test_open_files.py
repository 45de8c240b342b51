"""On Windows, a file that another program has open cannot be renamed over, or even opened."""

import errno
import sys
from pathlib import Path

import pytest

from mdbridge import exchange, file, sharing
from tests.support.todo import answer
from tests.sync.steps import append


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    monkeypatch.setattr(sharing, "OPEN_FILES_ARE_BARRED", True)
    monkeypatch.setattr(sharing, "sleep", lambda _: None)
    monkeypatch.setattr(exchange, "exchange", lambda *_: False)


@pytest.fixture
def bar(monkeypatch):
    """Has a method of `Path` fail so many times, if it is called with this argument."""

    def bar(method, argument, times=sys.maxsize):
        real, tries = getattr(Path, method), iter(range(times))

        def barred(path, *arguments, **options):
            if argument in arguments and next(tries, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, method, barred)

    return bar


@pytest.fixture
def path(tmp_path):
    (tmp_path / "TODO.md").write_text("- [ ] Buy milk\n")
    return tmp_path / "TODO.md"


@pytest.mark.parametrize(("times", "is_in_place"), [(2, False), (sys.maxsize, True)])
def test_a_short_use_is_waited_for_and_a_long_one_is_written_past(path, bar, times, is_in_place):
    bar("open", "rb", 2)
    snapshot = file.read(path)
    bar("replace", path, times)

    written = file.replace(path, snapshot, "- [ ] Go\n")

    assert file.read(path) == ("- [ ] Go\n", written)
    assert (written.inode == snapshot.stamp.inode) == is_in_place
    assert list(path.parent.iterdir()) == [path]


def test_a_save_during_the_wait_is_kept(path, bar, monkeypatch):
    bar("replace", path, 1)
    monkeypatch.setattr(sharing, "sleep", lambda _: append(path, "- [ ] Mine\n"))

    assert file.replace(path, file.read(path), "- [x] Buy milk\n") is None
    assert path.read_text() == "- [ ] Buy milk\n- [ ] Mine\n"


def test_a_locked_file_stays_as_typed_and_its_answer_is_posted_once(clawban, bar, monkeypatch):
    ticket = clawban.ok("create", "Carts")["ticket"]["id"]
    clawban.ok("ask", ticket, "--text", "Which?")
    clawban.ok("sync")
    answer(clawban.todo, ticket, "Postgres")
    typed, real_open = clawban.todo.read_bytes(), Path.open
    bar("replace", clawban.todo)
    bar("open", "r+b")

    assert "program that locks it" in clawban.run("sync", "--json").json["hint"]
    assert clawban.todo.read_bytes() == typed

    monkeypatch.setattr(Path, "open", real_open)
    clawban.ok("sync")
    comments = clawban.ok("show", ticket)["ticket"]["comments"]
    assert [each["body"] for each in comments].count("Postgres") == 1
