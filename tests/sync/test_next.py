"""With no watcher, `next` acts on the todo file before it picks."""

import os
import time

import pytest

from tests.sync.desk import prepared


def two_tickets(desk):
    desk.save("- [ ] Build #agent\n- [ ] Announce #agent\n")
    desk.sync()


desk = prepared(two_tickets)
FIRST, SECOND = "[ ] T-1 Build #backlog", "[ ] T-2 Announce #backlog"


def offered(desk, *options):
    return (desk.ok("next", *options).get("ticket") or {}).get("id")


@pytest.mark.parametrize(
    "line",
    [
        "[x] T-1 Build #backlog",
        "[-] T-1 Build #backlog",
        f"{FIRST} #wontfix",
        f"{FIRST} #later",
        f"{FIRST} start:2999-01-01",
        f"{FIRST} after:T-2",
    ],
)
def test_an_edit_counts(desk, line):
    desk.edit(FIRST, line)
    assert offered(desk, "--claim", "--as", "ann") == "T-2"


def test_a_new_task_at_the_top_comes_first(desk):
    desk.edit(f"- {FIRST}", f"- [ ] Urgent #agent\n- {FIRST}")
    assert offered(desk) == "T-3"


def test_an_edit_counts_after_a_command_that_sent_only_answers(desk):
    desk.ok("start", "T-2")
    desk.edit(FIRST, f"{FIRST} #later")
    desk.ok("complete", "T-2", "--summary", "Done.")
    assert offered(desk) is None


def test_an_unchanged_file_is_not_written(desk):
    desk.sync()
    before = desk.text
    desk.ok("create", "--title", "Third")
    assert (offered(desk), desk.text) == ("T-1", before)


def test_a_task_added_under_a_tagged_heading_gets_its_minute(desk):
    desk.save(f"## Launch #agent\n\n- [ ] Pack\n\n## Rest\n\n{desk.text}")
    desk.sync()
    desk.edit("\n## Rest", "- [ ] Call Bo\n\n## Rest")
    for age, is_sent in ((10, False), (70, True)):
        os.utime(desk.todo, (time.time() - age,) * 2)
        offered(desk)
        assert ("Call Bo" in str(desk.ok("list"))) is is_sent
