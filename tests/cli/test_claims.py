"""What claims do alike on every board, tested on the local one."""

import re
import sqlite3
from contextlib import closing

import pytest

from clawban.app.project import open_project
from clawban.core.agent_names import signed
from clawban.core.claim_history import ClaimAction, ClaimEntry
from tests.contract.claiming import CLAIMED, claim_next, holder
from tests.contract.steps import next_id, show


@pytest.mark.parametrize("name", ["", "two words", "a`b", "a\n", "-a", "x" * 65])
def test_a_bad_name_is_a_usage_error(clawban, name):
    assert clawban.fails("start", "T-1", f"--as={name}") == (2, "usage")


def test_a_claim_needs_a_name_which_the_environment_can_give(clawban):
    assert clawban.fails("next", "--claim") == (2, "usage")

    clawban.env["CLAWBAN_AGENT"] = "a1"

    assert clawban.ok("next", "--claim")["ticket"]["claim"]["agent"] == "a1"
    assert "Claim: a1 since " in clawban.run("show", "T-1").stdout


@pytest.mark.parametrize(
    ("command", "hinted"),
    [
        ("next", "start T-1"),
        ("show T-1", "start T-1"),
        ("next --claim", "complete T-1"),
        ("update T-1 --text Begun.", "start T-1"),
        ("ask T-1 --text Which?", "next --claim"),
        ("complete T-1 --summary Done.", "next --claim"),
    ],
)
def test_a_hint_keeps_the_name(clawban, command, hinted):
    printed = clawban.run(*command.split(), "--as", "a1").stdout

    assert f"`clawban {hinted} --as a1" in printed.splitlines()[-1]


def test_a_text_that_looks_like_a_name_stays_text(clawban):
    clawban.ok("update", "T-1", "--text", text := "Agent `a2`\n\n  Hello.")
    clawban.ok("update", "T-1", "--text", text, "--as", "a1")

    comments = show(clawban, "T-1")["comments"]
    assert [(c["agent"], c["body"]) for c in comments] == [("a1", text), (None, text)]


def test_only_the_holder_or_a_person_releases(clawban):
    clawban.ok("start", "T-1", "--as", "a1")

    assert clawban.fails("release", "T-1", "--as", "a2") == CLAIMED
    assert [clawban.ok("release", "T-1", "--as", "a1")["changed"] for _ in "12"] == [True, False]
    assert next_id(clawban) == "T-1"


def test_work_under_no_name_is_never_taken_over(clawban):
    clawban.configure(claim_minutes=1e-9)
    clawban.ok("start", "T-1")

    assert claim_next(clawban, "a1") is None
    assert clawban.fails("next") == (5, "already_in_progress")


def test_an_update_renews_a_stale_claim(clawban):
    clawban.ok("start", "T-1", "--as", "a1")
    with closing(sqlite3.connect(clawban.folder / ".clawban" / "board.db")) as db, db:
        db.execute("UPDATE comments SET created_at = '2020-01-01T00:00:00Z'")
    assert show(clawban, "T-1")["claim"]["stale"]

    clawban.ok("update", "T-1", "--text", "Still here.", "--as", "a1")

    assert claim_next(clawban, "a2") is None


def test_a_claim_that_was_cut_off_holds_until_it_is_stale(clawban):
    with open_project(clawban.folder) as project:
        card = project.board.thread("T-1").card
        project.board.add_comment(
            card, *signed("Mine.", ClaimEntry(ClaimAction.CLAIM, 1, 1).mark, "a1")
        )
    assert (next_id(clawban), claim_next(clawban, "a2")) == (None, None)

    clawban.configure(claim_minutes=1e-9)

    assert claim_next(clawban, "a2") == "T-1"
    assert holder(clawban, "T-1") == "a2"


def test_the_file_names_the_holder_and_shows_no_claim(clawban):
    clawban.ok("start", "T-1", "--as", "a1")
    clawban.ok("update", "T-1", "--text", "Half done.", "--as", "a1")

    clawban.ok("sync")

    text = clawban.todo.read_text()
    assert re.search(r"\*\*Progress by a1, [\d-]+:\*\* Half done\.", text)
    assert "Claims" not in text
