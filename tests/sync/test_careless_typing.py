"""A file as people type it gives what a clean one gives, or a message that names the slip."""

import re

import pytest

from tests.sync.desk import ASKING, GUARD, QUESTION, a_question, prepared, table
from tests.sync.test_plans import links, order

empty = prepared(lambda desk: None)
asked = prepared(a_question)


def made(desk):
    return list(zip(desk.column("title"), desk.column("body"), strict=True))


def told_once(desk):
    """The one warning of a sync that changes nothing. A dry run does not use it up."""
    saved, foreseen = desk.text, desk.ok("sync", "--dry-run")["warnings"]
    (warning,) = desk.sync_quietly()["warnings"]
    assert (desk.text, foreseen) == (saved, [warning])
    desk.save(f"# Mine\n\n{saved}")
    assert desk.sync_quietly()["warnings"] == []
    return warning


@table(
    ("typed", "titles"),
    {
        "alone": ("-[ ] A #agent\n", "A"),
        "a private task": ("- [ ] A #agent\n-[ ] secret\n*[x] secret\n", "A"),
        "a second task": ("- [ ] A #agent\n-[]B #agent\n", "AB"),
        "under a private task": ("- [ ] secret\n  -[ ] A #agent\n", "A"),
        "after a private step": ("1.[ ] secret\n2.[ ] A #agent\n", "A"),
        "a plan": ("\ufeff-[ ] A #agent\r\n  1.[ ] B #agent\r\n  2. [ ] C #agent\r\n", "ABC"),
    },
)
def test_a_box_needs_no_space_before_it(empty, typed, titles):
    empty.save(typed)
    report = empty.sync()
    assert made(empty) == [(title, "") for title in titles]
    assert (report["held"], report["warnings"]) == ([], [])
    assert empty.text.startswith("\ufeff") == typed.startswith("\ufeff")


def test_nor_does_a_tick(asked):
    asked.edit("- [ ] T-2", "-[x] T-2")
    assert asked.sync()["warnings"] == []
    assert (asked.column("closed"), asked.said()) == ([0, 1], [])
    assert asked.text.count("Dark mode") == 1


def test_such_a_private_task_is_no_answer(asked):
    asked.edit(ASKING, f"{ASKING}\n-[ ] secret")
    asked.sync_quietly()


def test_code_and_lists_of_ones_own_keep_their_spelling(empty):
    own = "```diff\n- a #agent\n-[ ] b\n```\n\n# Mine\n\n-[ ] c\n\n# Work\n\n"
    empty.save(f"{own}- [ ] A #agent\n  ```\n  -[ ] d\n  ```\n  -[x](link)\n")
    empty.sync()
    assert empty.text.startswith(own)
    assert made(empty) == [("A", "```\n-[ ] d\n```\n-[x](link)")]


@table(
    ("typed", "line"),
    {
        "below the tag": ("- [ ] A #agent\nsecret\n", "secret"),
        "below the body": ("- [ ] A #agent\n  - more\nsecret\n", "secret"),
        "below a quote": ("- [ ] A #agent\n  > more\nsecret\n", "secret"),
        "nested": ("- [ ] Mine\n  - [ ] A #agent\n  secret\n", "secret"),
        "with the tag": ("- [ ] secret\nA #agent\n", "A #agent"),
    },
)
def test_an_unindented_line_holds_the_task(empty, typed, line):
    empty.save(typed)
    (held,) = empty.sync_quietly()["held"]
    assert f'"{line}" is not indented' in held["reason"]

    empty.save(re.sub(rf"(?m)^( *){line}$", rf"\1- [ ] {line}", empty.text))
    empty.sync()
    assert empty.column("title") == ["A"]
    assert "secret" not in str(made(empty))
    assert "Not sent" not in empty.text


def test_once_it_is_indented_it_is_the_body(empty):
    empty.save("- [ ] A #agent\nmore\n")
    empty.sync_quietly()
    empty.edit("\nmore", "\n  more")
    empty.sync()
    assert made(empty) == [("A", "more")]


def test_an_unindented_line_holds_a_description(empty):
    empty.save("- [ ] A #agent\n  more\n")
    empty.sync()
    empty.save(f"{empty.text}secret\n")
    assert '"secret" is not indented' in empty.sync_quietly()["held"][0]["reason"]

    empty.edit("\nsecret", "\n- [ ] secret")
    assert empty.sync_quietly()["held"] == []
    assert "Not sent" not in empty.text


def test_the_line_that_is_no_list_item_is_named(empty):
    empty.save("- [ ] A #agent\n  2. [ ] B #agent\n")
    assert '"2. [ ] B #agent" is no list item' in empty.sync_quietly()["held"][0]["reason"]


@pytest.mark.parametrize("body", ["", "  Pay.\n\n"])
def test_an_item_of_a_checklist_can_still_become_a_ticket(empty, body):
    empty.save(f"- [ ] Checkout #agent\n{body}  - [ ] Table\n  - [ ] API #agent\n")
    assert empty.sync()["warnings"] == []

    empty.edit("Table", "Table #agent")
    assert "without its >" in empty.sync_quietly()["held"][0]["reason"]

    empty.edit(f"> - {GUARD}[ ] Table", f"- {GUARD}[ ] Table")
    assert empty.sync()["held"] == []
    assert empty.column("title") == ["Checkout", "API", "Table"]
    assert (links(empty, "T-1", "child"), order(empty, "--ready")) == (["T-2", "T-3"], [3, 2])
    assert ("Not sent" in empty.text) == ("Agents still read it" in empty.text) == (not body)
    assert empty.column("body")[0] == (body.strip() or "- [ ] Table")


def test_a_tagged_item_in_the_boards_text_holds_nothing(asked):
    asked.set_body("Type:\n\n- [ ] Title #agent")
    asked.sync()
    asked.edit("Type:", "Type this:")
    asked.sync()
    assert made(asked)[0] == ("Keep carts", "Type this:\n\n- [ ] Title #agent")


@pytest.mark.parametrize("gap", ["\n", "\n  >\n"])
def test_a_pasted_question_line_answers(asked, gap):
    asked.edit(ASKING, f"{ASKING}{gap}  > {ASKING} Postgres")
    asked.sync()
    assert asked.said() == ["Postgres"]
    assert QUESTION not in asked.text


def test_one_that_is_pasted_outside_the_quote_is_held(asked):
    asked.edit(ASKING, f"{ASKING}\n  {ASKING} Postgres")
    assert "twice" in asked.sync_quietly()["held"][0]["reason"]

    asked.edit(f"\n  {ASKING}", "")
    asked.sync()
    assert asked.said() == ["Postgres"]


@pytest.mark.parametrize("typed", ["\nPostgres", f"\n> {ASKING} Postgres", f"{ASKING} Postgres"])
def test_what_may_be_an_answer_outside_the_ticket_is_pointed_out(asked, typed):
    asked.edit(ASKING, f"{ASKING}\n{typed}")
    assert "T-1 still waits" in told_once(asked)


def test_a_ticked_copy_of_a_tickets_line_is_pointed_out(asked):
    asked.save(f"- [x] T-1 Keep carts #blocked\n\n{asked.text}")
    assert told_once(asked).startswith("Line 1: a copy of T-1 changes nothing")


@pytest.mark.parametrize(
    "line",
    [
        *(f"- [ ] Search{tag}" for tag in ("#agent", " # agent", " #agents", " @agent")),
        "Search #agent",
        "-Search #agent",
    ],
)
def test_a_near_miss_of_the_tag_is_pointed_out(asked, line):
    asked.save(f"{line}\n\n{asked.text}")
    assert told_once(asked).startswith("Line 1: this makes no ticket")


def test_other_mentions_of_agents_are_not(asked):
    lines = (
        "#agent:later",
        "`#agent`",
        "%%#agent%%",
        "http://a.example/#agent",
        "me@agent.example",
    )
    asked.save(
        "# Agents\n\n%%\n- [ ] A #agent\n%%\n\n"
        + "".join(f"- [ ] See {e}\n" for e in lines)
        + f"\n{asked.text}"
    )
    assert asked.sync_quietly()["warnings"] == []


def test_a_full_stop_may_follow_the_tag(empty):
    empty.save("- [ ] Dark mode #agent.\n")
    empty.sync()
    assert empty.column("title") == ["Dark mode."]


def test_a_tab_before_the_next_number_nests_nothing(empty):
    empty.save("- [ ] A #agent\n  1. [ ] B #agent\n\t2. [ ] C #agent\n  3. [ ] D #agent\n")
    empty.sync()
    assert links(empty, "T-1", "child") == ["T-2", "T-3", "T-4"]
    assert [links(empty, name, "blocked-by") for name in ("T-3", "T-4")] == [["T-2"], ["T-3"]]
