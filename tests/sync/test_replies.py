"""Replies to suggestions, corrections of the conversation, and conversations that grow long."""

import pytest

from tests.sync.desk import ARCHIVED, ASKING, prepared, table, two_tickets
from tests.sync.steps import on_board

QUESTION = "I set x = 15 for staging. Redis or Postgres?"


def a_question_and_a_suggestion(desk):
    two_tickets(desk)
    desk.ok("ask", "T-1", "--text", QUESTION)
    desk.ok("suggest", "T-1", "--text", "Expire carts.")
    desk.ok("sync")


desk = prepared(a_question_and_a_suggestion)


@pytest.mark.parametrize("gap", [" ", "\n> ", "\n>\n> "])
def test_a_reply_to_a_suggestion_is_sent_once_and_apart_from_the_answer(desk, gap):
    desk.type_after("Expire carts.", f"{gap}Yes.")
    view = desk.text
    desk.sync()
    reply = "In reply to the suggestion:\n\n> Expire carts.\n\nYes."
    assert (desk.said(), desk.column("stage")[0]) == ([reply], "blocked")
    assert desk.quote()[-2:] == [ASKING, "<!-- bot: suggested --> Suggestion: Expire carts."]

    desk.save(view.replace(ASKING, f"{ASKING} Yes."))
    desk.sync()
    assert (desk.said(), desk.column("stage")[0]) == ([reply, "Yes."], "backlog")


@table("new", {"a sign": "x != 15", "a number": "x = 16", "a deletion": "x"})
def test_a_correction_of_the_question_goes_with_the_answer(desk, new):
    desk.edit("x = 15", new)
    desk.type_after(ASKING, " Yes, as corrected.")
    desk.sync()
    change = f"I changed:\n\n> {QUESTION}\n\nto:\n\n> {QUESTION.replace('x = 15', new)}"
    assert desk.said() == [f"{change}\n\nYes, as corrected."]
    assert desk.item().count("Yes, as corrected.") == 1


def test_a_correction_alone_leaves_the_question_open(desk):
    desk.edit("x = 15", "x != 15")
    desk.sync()
    assert (["x != 15" in each for each in desk.said()], ASKING in desk.text) == ([True], True)


def test_an_addition_that_joins_a_word_sends_the_whole_answer(desk):
    desk.type_after(ASKING, " Use C")
    desk.sync()
    desk.type_after("You: Use C", "++")
    desk.sync()
    assert desk.said() == ["Use C", "Use C++"]


def test_an_answer_changed_without_a_reload_is_shown_last(desk):
    view = desk.text
    for text in ("Blue.", "Green, sorry."):
        desk.save(view.replace(ASKING, f"{ASKING} {text}"))
        desk.sync()
    assert desk.quote()[2:4] == ["> **You:** Blue.", f"{ARCHIVED} You: Green, sorry."]


def test_a_sent_answer_follows_its_comment(desk):
    desk.type_after(ASKING, " Blue.")
    desk.sync()
    on_board(desk, "UPDATE comments SET body = replace(body, 'Blue', 'Green')")
    desk.sync_quietly()
    assert ("Blue" in desk.item(), "> **You:** Green." in desk.quote()) == (False, True)


def test_a_long_conversation_keeps_its_newest_entries_and_says_so(desk):
    for number in range(6):
        desk.ok("comment", "T-1", "--text", f"Reply {number}. " + "It is long. " * 40)
        desk.sync()
    assert desk.quote()[1] == "> **Earlier comments:** They are in the ticket."
    assert ["Reply 0" in desk.item(), "Reply 5" in desk.item()] == [False, True]
