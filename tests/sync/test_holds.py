"""More than ten closes or creates in one pass wait for a go-ahead."""

import pytest

from tests.support.todo import answer, entry, retype, tick, untick
from tests.sync.steps import append, asked_word, give_go_ahead, on_board, replies


def tick_many(clawban, count):
    names = [clawban.ok("create", "--title", f"Job {n}")["ticket"]["id"] for n in range(count)]
    clawban.ok("sync")
    for name in names:
        tick(clawban.todo, name)


def tag_many(clawban, count):
    append(clawban.todo, "".join(f"- [ ] Job {n} #agent\n" for n in range(count)))


def done(clawban, many):
    """How many of the steps have reached the board."""
    query = "SELECT id FROM tickets WHERE title LIKE 'Job%' AND closed = ?"
    return len(on_board(clawban, query, many is tick_many))


both_kinds = pytest.mark.parametrize("many", [tick_many, tag_many])


@both_kinds
def test_ten_go_ahead(clawban, many):
    many(clawban, 10)
    assert (clawban.ok("sync")["held"], done(clawban, many)) == ([], 10)


@both_kinds
def test_eleven_wait_for_yes_and_hold_up_nothing_else(clawban, many):
    many(clawban, 11)
    answer(clawban.todo, "T-1", "Postgres")
    retype(clawban.todo, "T-1", "Keep carts", "Keep baskets")

    assert len(clawban.ok("sync")["held"]) == 11
    again = clawban.ok("sync")
    assert (len(again["held"]), again["changed"]) == (11, False)
    assert "--yes" in clawban.run("sync").stdout
    clawban.ok("next")
    clawban.ok("sync", "--yes", "--dry-run")

    assert done(clawban, many) == 0
    assert clawban.todo.read_text().count("bot: note:") == 1
    assert replies(clawban) == ["Postgres"]
    assert clawban.ok("show", "T-1")["ticket"]["title"] == "Keep baskets"

    assert (clawban.ok("sync", "--yes")["held"], done(clawban, many)) == ([], 11)
    assert "--yes" not in clawban.todo.read_text()
    assert on_board(clawban, "SELECT id FROM tickets WHERE body LIKE '%--yes%'") == []


@both_kinds
def test_the_go_ahead_can_be_typed_in_the_file(clawban, many):
    many(clawban, 11)
    clawban.ok("sync")
    give_go_ahead(clawban.todo)

    assert (clawban.ok("sync")["held"], done(clawban, many)) == ([], 11)
    assert "confirm-" not in clawban.todo.read_text()
    assert on_board(clawban, "SELECT id FROM tickets WHERE title || body LIKE '%confirm%'") == []


@pytest.mark.parametrize("typed", ['"{}"', "“{}”", "{}"])
def test_a_go_ahead_is_no_part_of_the_answer_that_it_is_typed_in(clawban, typed):
    tag_many(clawban, 11)
    clawban.ok("sync")
    answer(clawban.todo, "T-1", f"Postgres {typed.format(asked_word(clawban.todo).capitalize())}")
    clawban.ok("sync")

    assert (replies(clawban), done(clawban, tag_many)) == (["Postgres"], 11)


def test_a_go_ahead_covers_only_what_its_note_counted(clawban):
    tag_many(clawban, 11)
    clawban.ok("sync")
    give_go_ahead(clawban.todo)
    append(clawban.todo, "- [ ] Job of a later paste #agent\n")

    assert (len(clawban.ok("sync")["held"]), done(clawban, tag_many)) == (12, 0)


def test_a_held_tick_can_be_taken_back(clawban):
    tick_many(clawban, 11)
    clawban.ok("sync")
    for number in range(2, 13):
        untick(clawban.todo, f"T-{number}")

    assert (clawban.ok("sync", "--yes")["held"], done(clawban, tick_many)) == ([], 0)
    assert "#backlog" in entry(clawban.todo, "T-2")
    assert "--yes" not in clawban.todo.read_text()
