import json
import signal
import time
from contextlib import contextmanager

import pytest

from tests.support.processes import running, wait_until
from tests.support.todo import answer, entry
from tests.sync.steps import replies, ticket


@contextmanager
def watching(clawban, *flags):
    """A watcher that would not poll again for an hour."""
    process = clawban.spawn("watch", "--json", "--settle", "0.2", "--poll", "3600", *flags)
    with running(process):
        assert json.loads(process.stdout.readline())["event"] == "watching"
        yield process


def save_by_rename(path, text):
    draft = path.with_suffix(".swap")
    draft.write_text(text)
    draft.replace(path)


def save_by_recreating(path, text):
    path.unlink()
    path.write_text(text)


def save_by_truncating(path, text):
    path.write_text(text)


@pytest.mark.parametrize("save", [save_by_rename, save_by_recreating, save_by_truncating])
def test_it_follows_every_kind_of_save_and_every_verb(clawban, save):
    with watching(clawban) as process:
        for question in ("First?", "Second?"):
            clawban.ok("ask", "T-1", "--text", question)
            wait_until(lambda q=question: q in entry(clawban.todo, "T-1"), process)
            line = f"{question} --> Answer:"
            save(clawban.todo, clawban.todo.read_text().replace(line, f"{line} yes"))
            wait_until(lambda: "#backlog" in entry(clawban.todo, "T-1"), process)
    assert replies(clawban) == ["yes", "yes"]


def test_it_reads_nothing_until_the_file_has_settled(clawban):
    answer(clawban.todo, "T-1", "Use")
    with watching(clawban, "--settle", "3600"):
        clawban.ok("update", "T-1", "--text", "This wakes the watcher.")
    assert replies(clawban) == []


def test_it_notes_each_save_and_not_only_the_settled_one(clawban):
    saves = [clawban.todo.read_text()]
    for old, new in (("Keep carts", "Keep baskets"), ("[ ]", "[x]")):
        saves.append(saves[-1].replace(old, new))
        clawban.todo.write_text(saves[-1])
        clawban.ok("sync")
    with watching(clawban, "--settle", "1") as process:
        clawban.ok("create", "--title", "Export")
        wait_until(lambda: "Export" in clawban.todo.read_text(), process)
        for text in saves[1::-1]:  # Together, they would look like a backup.
            save_by_rename(clawban.todo, text)
            time.sleep(0.3)
        wait_until(lambda: ticket(clawban)["title"] == "Keep carts", process)
    assert ticket(clawban)["closed"] is False


def test_it_logs_a_question_once_though_each_save_of_a_view_wipes_it_out(clawban):
    view = clawban.todo.read_text()
    with watching(clawban) as process:
        clawban.ok("ask", "T-1", "--text", "Which port?")
        wait_until(lambda: "Which port?" in clawban.todo.read_text(), process)
        for title in ("Keep baskets", "Keep bags", "Keep baskets"):
            save_by_rename(clawban.todo, view.replace("Keep carts", title))
            wait_until(lambda: "Which port?" in clawban.todo.read_text(), process)
        process.send_signal(signal.SIGINT)
        events = [json.loads(line) for line in process.stdout]
    assert [each["text"] for each in events if each["event"] == "asked"].count("Which port?") == 1
    assert [each["event"] for each in events].count("renamed") == 3


def test_a_second_watcher_is_refused(clawban):
    with watching(clawban):
        assert clawban.fails("watch") == (5, "already_watching")


def test_sigint_is_a_clean_stop(clawban):
    with watching(clawban) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def test_it_outlives_a_broken_file_and_says_so_once(clawban):
    answer(clawban.todo, "T-1", "Postgres")
    whole = clawban.todo.read_bytes()
    clawban.todo.write_bytes(b"\xff\xfe" + whole)
    with watching(clawban, "--poll", "0.01") as process:
        assert json.loads(process.stdout.readline())["code"] == "unreadable_file"
        clawban.todo.write_bytes(whole)
        events = [json.loads(process.stdout.readline())["event"] for _ in range(2)]
    assert events == ["recovered", "posted"]


def test_it_sees_a_save_that_raises_no_event(clawban, tmp_path_factory):
    # A write through a hard link elsewhere is as silent as one on the other side of a mount.
    outside = tmp_path_factory.mktemp("host") / "TODO.md"
    clawban.ok("create", "--title", "Export orders")
    with watching(clawban) as watcher:
        wait_until(lambda: entry(clawban.todo, "T-2"), watcher)
        outside.hardlink_to(clawban.todo)
        answer(outside, "T-1", "Postgres")
        wait_until(lambda: replies(clawban), watcher)
    assert replies(clawban) == ["Postgres"]
