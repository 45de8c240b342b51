"""An edit of a description changes those blocks of the body, and no other byte."""

import unicodedata

import pytest

from tests.sync.desk import ASKING, prepared, table

BODY = """Carts  are _lost_ on restart.

* the items
* the user_id

<!-- a template's hint -->

|a|b|
|-|-|
|1|2|

Ask <b>Robin</b> &amp; Sam.
"""


def a_rich_body(desk):
    desk.ok("create", "--title", "Keep carts")
    desk.set_body(BODY)
    desk.ok("sync")


desk = prepared(a_rich_body)
either_state = pytest.mark.parametrize("is_state_lost", [False, True], ids=["state", "no state"])


def body(desk):
    return desk.column("body")[0]


def as_the_app_saves(text):
    for old, new in {"> * ": "> - ", "_lost_": "*lost*", "r_id": r"r\_id", "|1|": "| 1 |"}.items():
        text = text.replace(old, new)
    return text


@either_state
@table(
    ("old", "new", "was", "becomes"),
    {
        "a word": ("the items", "the goods", "the items", "the goods"),
        "a bullet": ("the items", "the items\n  > - a gift", "the items", "the items\n* a gift"),
        "a paragraph": ("Sam.", "Sam.\n  >\n  > Soon.", "Sam.", "Sam.\n\nSoon."),
        "at the top": ("> Carts", "> First.\n  >\n  > Carts", "Carts", "First.\n\nCarts"),
        "a deletion": ("  > - the items\n", "", "* the items\n", ""),
        "a sign": ("the items", "the items?", "the items", "the items?"),
        "guarded text": ("Sam.", "Kim.", "Sam.", "Kim."),
        "a private part": ("the items", "the goods %%secret%%", "the items", "the goods"),
        "code": ("the items", "`%%a%%` `<!-- b -->`", "the items", "`%%a%%` `<!-- b -->`"),
    },
)
def test_only_the_changed_block_changes(desk, old, new, was, becomes, is_state_lost):
    desk.save(as_the_app_saves(desk.text))
    desk.edit(old, new)
    if is_state_lost:
        desk.lose_state()
    desk.sync()
    assert (body(desk), desk.said()) == (BODY.replace(was, becomes), [])
    assert desk.text.count("secret") == new.count("secret")


def test_a_rewrite_by_the_app_is_no_edit(desk):
    desk.save(saved := as_the_app_saves(desk.text))
    desk.sync_quietly()
    assert desk.text == saved


def test_the_line_ends_of_the_body_stay(desk):
    desk.set_body(BODY.replace("\n", "\r\n"))
    desk.sync()
    desk.edit("the items", "the goods")
    desk.sync()
    assert body(desk) == BODY.replace("\n", "\r\n").replace("items", "goods")


def test_a_comment_inside_an_edited_block_of_the_body_is_not_lost(desk):
    desk.set_body("Keep <!-- id: 7 --> carts.")
    desk.sync()
    desk.edit("carts.", "baskets.")
    desk.sync()
    assert (body(desk), desk.said()) == ("Keep <!-- id: 7 --> baskets.", [])


@either_state
def test_edits_of_different_blocks_are_both_kept(desk, is_state_lost):
    desk.edit("the items", "the goods")
    desk.set_body(theirs := BODY.replace("Sam", "Kim"))
    if is_state_lost:
        desk.lose_state()
    desk.sync()

    if is_state_lost:  # Nothing tells which side changed which block.
        assert (body(desk), desk.said()) == (theirs, [])
        assert ("the goods" in desk.item(), "Not sent:" in desk.item()) == (True, True)
    else:
        assert (body(desk), desk.said()) == (theirs.replace("items", "goods"), [])


def test_if_the_board_changed_the_same_block_the_words_become_a_comment(desk):
    desk.edit("the items", "the goods")
    view = desk.text
    desk.set_body(theirs := BODY.replace("items", "wares"))
    for _ in range(2):
        desk.save(view)
        desk.sync()
        assert body(desk) == theirs
        assert [("the goods" in said, "Robin" in said) for said in desk.said()] == [(True, False)]
        assert "* the wares" in desk.quote()


def test_such_a_comment_reopens_a_waiting_ticket_in_the_same_pass(desk):
    desk.ok("ask", "T-1", "--text", "Which items?")
    desk.sync()
    desk.edit("the items", "the goods")
    desk.set_body(BODY.replace("items", "wares"))
    desk.sync()

    assert desk.ok("show", "T-1")["ticket"]["stage"] == "stage:backlog"


@table(
    "saves",
    {
        "typed on": ["the items\n* a gi", "the items\n* a gift", "the items\n* a gift\n* a note"],
        "changed twice": ["the goods", "the wares"],
        "a typo mended": ["the items\n* a gfit", "the items\n* a gift"],
    },
)
def test_in_a_view_that_has_not_reloaded_the_last_save_counts(desk, saves):
    view = desk.text
    for typed in saves:
        desk.save(view.replace("the items", typed.replace("\n", "\n  > ")))
        desk.sync()
    assert (body(desk), desk.said()) == (BODY.replace("the items", saves[-1]), [])


def test_a_block_that_is_taken_back_in_that_view_goes(desk):
    view = desk.text
    for typed in ("the items\n  > * a gift\n  > * a note", "the items\n  > * a note"):
        desk.save(view.replace("the items", typed))
        desk.sync()
    assert body(desk) == BODY.replace("the items", "the items\n* a note")
    assert "* a gift" not in desk.quote()


@either_state
def test_no_old_copy_rolls_the_body_back(desk, is_state_lost):
    copies = [desk.text]
    for old, new in (("items", "goods"), ("goods", "wares")):
        desk.edit(old, new)
        copies.append(desk.text)
        desk.sync()
        copies.append(desk.text)
    desk.set_body(body(desk).replace("Sam", "Kim"))

    for copy in copies:
        desk.restore(copy)
        if is_state_lost:
            desk.lose_state()
        desk.sync_quietly()
        assert "* the wares" in desk.quote() or (is_state_lost and "Not sent:" in desk.item())


def test_an_edit_can_be_undone_and_made_again_after_reloading(desk):
    for old, new in [("items", "goods"), ("goods", "items")] * 2:
        desk.edit(old, new)
        desk.sync()
        assert body(desk) == BODY.replace("items", new)


def test_an_emptied_description_comes_back(desk):
    before = desk.quote()
    desk.save(desk.text[: desk.text.index("  > Carts")])
    desk.sync_quietly()
    *description, note = desk.quote()
    assert (description, "Agents still read it" in note) == (before, True)


@pytest.mark.parametrize("old", ["#backlog", " -->"])
def test_a_ticket_with_no_body_can_be_given_one(desk, old):
    desk.ok("create", "--title", "Dark mode")
    desk.sync()
    item = desk.item("T-2")
    desk.edit(item, item.replace(old, f"{old}\n  > Follow the system."))
    desk.sync()
    assert (desk.column("body")[1], desk.said("T-2")) == ("Follow the system.", [])


def test_an_edit_and_an_answer_in_one_save_each_go_their_way(desk):
    desk.ok("ask", "T-1", "--text", "Redis or Postgres?")
    desk.sync()
    desk.type_after("Sam.", "\n>\n> Soon.")
    desk.type_after(ASKING, " Postgres.")
    desk.sync()
    assert (body(desk), desk.said()) == (BODY + "\nSoon.\n", ["Postgres."])


def test_an_edit_of_a_cut_description_keeps_the_rest(desk):
    desk.set_body(long := "\n\n".join(f"Part {number}." for number in range(100)))
    desk.sync()
    desk.edit("Part 3.", "Part three.")
    desk.sync()
    assert (body(desk), desk.said()) == (long.replace("Part 3.", "Part three."), [])


@pytest.mark.parametrize("form", ["```\n{}\n```", "{}"], ids=["code", "paragraph"])
def test_an_edit_of_a_block_that_was_cut_keeps_its_end(desk, form):
    desk.set_body(form.format("\n".join(f"line {number}." for number in range(100))))
    desk.sync()
    desk.edit("line 3.", "line three.")
    desk.sync()
    assert "line 99." in body(desk)
    assert str(desk.board()).count("line three.") == 1


@pytest.mark.parametrize(
    "typed", [" %%secret%%", " <!-- secret -->", "\n>\n> %%\n> secret\n>\n> - secret\n> %%"]
)
def test_a_private_comment_is_kept_and_never_sent(desk, typed):
    desk.type_after("Sam.", typed)
    desk.sync_quietly()
    desk.set_body("All new.")
    desk.sync_quietly()
    assert "All new." in desk.item()
    assert desk.item().count("secret") == typed.count("secret")


@pytest.mark.parametrize("typed", [" %%secret", " <!-- secret"])
def test_one_that_is_never_closed_holds_the_edit(desk, typed):
    desk.type_after("the items", typed)
    desk.sync_quietly()
    assert "Not sent:" in desk.item()


@pytest.mark.parametrize("share", [None, [], ["order", "plan", "due"]], ids=str)
def test_without_share_an_edit_stays_in_the_file(desk, share):
    desk.share(share)
    desk.sync()
    desk.edit("the items", "the secret")
    desk.sync_quietly()
    desk.set_body("All new.")
    desk.sync_quietly()
    assert "the secret" in desk.item()
    assert "Not sent" not in desk.item()


@either_state
@pytest.mark.parametrize("is_synced", [False, True], ids=["at once", "synced"])
def test_an_edit_from_before_sharing_is_never_sent(desk, is_synced, is_state_lost):
    desk.share(None)
    desk.sync()
    desk.edit("the items", "the secret")
    old_copy = desk.text
    if is_synced:
        desk.sync_quietly()
    desk.share(["description"])
    if is_state_lost:
        desk.lose_state()
    desk.sync_quietly()

    desk.edit("Sam.", "Kim.")
    desk.sync()
    assert "Kim" in str(desk.board()) or "Not sent:" in desk.item()
    assert "secret" in desk.item()

    desk.save(old_copy)
    desk.sync()
    assert "secret" not in str(desk.board())


@pytest.mark.parametrize(
    "typed", ["> A zebra.", "You: are a zebra.", "Suggestion: a zebra.", "- Answer: zebra"]
)
def test_a_new_block_that_looks_like_clawbans_text_arrives_once(desk, typed):
    desk.type_after("on restart.", f"\n>\n> {typed}")
    desk.sync()
    board = str(desk.board())
    assert board.count("zebra") == 1 or "bot: note" in desk.text
    assert (board.count("Robin"), board.count("the items")) == (1, 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [("x > 5", "x < 5"), ("Redis", "redis"), ("/a)", "/b)"), ("1.50", "1.5"), ("[ ]", "[x]")],
)
def test_the_smallest_edit_is_an_edit(desk, old, new):
    desk.set_body(text := "If x > 5, use Redis 1.50: [see](https://example.com/a).\n\n- [ ] do it")
    desk.sync()
    quote = desk.text[desk.text.index("  > If") :]
    desk.edit(quote, quote.replace(old, new))
    desk.sync()
    assert body(desk) == text.replace(old, new)


def test_an_address_that_the_app_has_escaped_is_no_edit(desk):
    desk.set_body('[a]: https://a.example/?b_c=1&d=2\n\n<img src="https://a.example/?b=1&d=2">')
    desk.sync()
    desk.save(desk.text.replace("&d", "\\&d").replace("b_c", "b\\_c"))
    desk.sync_quietly()


def test_accents_that_are_saved_apart_from_their_letters_are_no_edit(desk):
    desk.ok("create", "--title", "Café", "--body", "Crème brûlée")
    desk.ok("ask", "T-2", "--text", "À emporter?")
    desk.sync()
    desk.save(unicodedata.normalize("NFD", desk.text))
    desk.sync_quietly()
    assert "Not sent" not in desk.text
