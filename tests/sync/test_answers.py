"""Each word of an answer reaches the board once, or a note says why not."""

import re

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.core.errors import ClawbanError, Code
from tests.sync.desk import ARCHIVED, ASKING, QUESTION, a_question, indented, prepared, table
from tests.sync.steps import on_board

desk = prepared(a_question)

FENCE = "Run:\n\n```sql\nselect 1;\n\nselect 2;\n```"
SHAPES = {
    "one line": "Postgres.",
    "wrapped": "Postgres, because we\nalready run it.",
    "paragraphs": "Postgres.\n\nIndex by user.",
    "bullets": "both\n- Redis for guests\n- Postgres for members",
    "numbers": "In turn:\n\n1. Redis\n2. Postgres\n   - with an index",
    "fence": FENCE,
    "tildes": "Run:\n~~~\nAnswer: 42\n- [ ] no task #agent\n~~~\nand see.",
    "table": "See:\n\n| a | b |\n|---|---|\n| 1 | 2 |",
    "comments in code": "Use `%%a%%` and `<!-- b -->`.",
    "an arrow": "Redis --> Postgres",
    "a sign": "+1",
    "only punctuation": "?",
    "an emoji": "👍",
    "our own words": "Redis or Postgres?",
    "a word of the question": "Redis",
}


@pytest.mark.parametrize("margin", ["", "> "], ids=["bare", "quoted"])
@table("text", SHAPES)
def test_an_answer_is_one_comment_with_the_whole_text(desk, text, margin):
    desk.type_after(ASKING, " " + text.replace("\n", "\n" + margin))
    desk.sync()

    assert desk.said() == [text]
    assert desk.column("stage") == ["backlog", "backlog"]
    assert f"{ARCHIVED} You: {text.splitlines()[0]}" in desk.item()

    desk.ok("update", "T-1", "--text", "On it.")
    desk.sync_quietly()
    assert desk.item().count("**You, ") == 1


@pytest.mark.parametrize(
    "typed",
    [
        "Postgres",
        "\n> Postgres",
        "\n>Postgres",
        "\n>\n> Postgres",
        "\nPostgres",
        "\n\nPostgres",
        "\n\n> Postgres",
        " Answer: Postgres",
        " answer:Postgres",
        "\n> Answer: Postgres",
        "\n> **Answer:** Postgres",
        "\nANSWER: Postgres",
        "\n- Answer: Postgres",
        " Postgres %%secret%%",
        " %%secret%% Postgres",
        " Postgres <!-- secret -->",
        " Postgres\n> %%\n> secret\n>\n> Answer: secret\n> %%",
        " Postgres\n<!-- secret\nsecret -->",
        " Postgres\n- [ ] a secret sub-task\n  > secret",
        " Postgres\n<!-- bot: digest -->\nsecret",
    ],
)
def test_spellings_of_one_answer(desk, typed):
    desk.type_after(ASKING, typed)
    desk.sync()
    assert desk.said() == ["Postgres"]

    desk.ok("ask", "T-1", "--text", "Which port?")
    desk.sync_quietly()
    assert desk.item().count("secret") == typed.count("secret")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ASKING, f"{QUESTION} Postgres"),
        (ASKING, f"{QUESTION} Postgres Answer:"),
        (ASKING, f"{ASKING}\n  A: Postgres"),
        (ASKING, f"{ASKING}\nPostgres"),
        (ASKING, f"Postgres {ASKING}"),
        (ASKING, f"Postgres\n  >\n  > {ASKING}"),
        (ASKING, "Answer: Postgres"),
        ("work. Redis or Postgres?", "work. Redis or Postgres? Answer: Postgres"),
        ("work. Redis or Postgres?", "work. Redis or Postgres? Postgres"),
        ("work. Redis or Postgres?", "work. Redis or Postgres?\n  > > Postgres"),
        ("work. Redis or Postgres?", "work. Redis or Postgres?\n  > Postgres"),
    ],
)
def test_an_answer_counts_anywhere_in_the_conversation(desk, old, new):
    desk.edit(old, new)
    desk.sync()

    assert desk.said() in (["Postgres"], ["A: Postgres"])
    assert desk.column("stage")[0] == "backlog"


@pytest.mark.parametrize(
    "typed", ["", "  ", " Answer:", "\n> Answer:", " %%secret%%", "\n> <!-- secret -->", "\n>\n>"]
)
def test_an_empty_answer_is_none(desk, typed):
    desk.type_after(ASKING, typed)
    saved = desk.text
    desk.sync_quietly()
    assert desk.text == saved


@pytest.mark.parametrize(
    "typed",
    [" Index it.", "\n> Index it.", "\n>\n> Index it.", "\n> Answer: Index it."],
)
def test_typing_on_after_a_sent_answer_is_a_further_comment(desk, typed):
    desk.type_after(ASKING, " Postgres.")
    desk.sync()
    desk.type_after("You: Postgres.", typed)
    desk.sync()
    assert desk.said() == ["Postgres.", "Index it."]


def test_a_bare_line_below_a_sent_answer_is_held_until_it_is_quoted(desk):
    desk.type_after(ASKING, " Postgres.")
    desk.sync()
    desk.type_after("You: Postgres.", "\nIndex it.")
    desk.sync_quietly()
    assert "Not sent:" in desk.item()

    desk.edit("  Index it.", "  > Index it.")
    desk.sync()
    assert desk.said() == ["Postgres.", "Index it."]


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("Postgres.", "Redis.", "Redis"),
        ("Use it.", "Do not use it.", "not"),
        ("Do not use it.", "Do use it.", "Do use it"),
        ("x > 5", "x < 5", "<"),
        ("Use C", "Use C++", "++"),
        ("Offset 5", "Offset -5", "-5"),
    ],
)
def test_a_corrected_answer_is_a_further_comment(desk, first, second, word):
    desk.type_after(ASKING, f" {first}")
    desk.sync()
    desk.edit(f"You: {first}", f"You: {second}")
    desk.sync()
    assert [word in said for said in desk.said()] == [False, True]


def test_in_a_view_that_has_not_reloaded_the_rest_follows(desk):
    view = desk.text
    for text in ("Postgres,", "Postgres, with an index."):
        desk.save(view.replace(ASKING, f"{ASKING} {text}"))
        desk.sync()
    assert desk.said() == ["Postgres,", "with an index."]


@pytest.mark.parametrize("is_stale", [False, True], ids=["reloaded", "stale"])
@table(
    ("typed", "old", "new"),
    {
        "blank before a fence": (
            " Run:\n> ```\n> ls\n> ```",
            "Run:\n  > ```",
            "Run:\n  >\n  > ```",
        ),
        "tildes": (" Run:\n> ~~~\n> ls\n> ~~~", "~~~", "```"),
        "prompt": (" Run:\n> ```sh\n> $ ls\n> ```", "$ ls", "ls"),
        "code": (" Run:\n> ```js\n> f('a')\n> ```", "f('a')", 'f("a");'),
        "bullets": (" Both\n> * one\n> * two", "> * ", "> - "),
        "numbers": (" Both\n> 1. one\n> 1. two", "1. two", "2. two"),
        "emphasis": (" It is\n> *so*", "*so*", "_so_"),
        "escapes": (" By\n> user_id", "user_id", r"user\_id"),
        "link": (
            " See\n> https://example.com/a",
            "https://example.com/a",
            "<https://example.com/a>",
        ),
        "wrapping": (" See\n> one two", "one two", "one\n  > two"),
    },
)
def test_a_formatters_rewrite_is_the_same_answer(desk, typed, old, new, is_stale):
    desk.type_after(ASKING, typed)
    view = desk.text
    desk.sync()
    assert len(desk.said()) == 1

    text = view if is_stale else desk.text
    assert old in text
    desk.save(text.replace(old, new))
    desk.sync_quietly()


@pytest.mark.parametrize(
    ("typed", "opener", "closer"),
    [
        (" Run:\n> ```sh\n> ls", "```sh", "\n  > ```"),
        (" Run:\n```sh\nls", "```sh", "\n  ```"),
        (" Run:\n~~~\nls", "~~~", "\n  ~~~"),
        (" Run <!-- secret ls", "<!-- secret", " -->"),
        (" Run\n<!-- secret ls", "<!-- secret", " -->"),
        (" Run %%secret ls", "%%secret", "%%"),
    ],
)
def test_what_is_never_closed_is_held_and_a_note_cites_it(desk, typed, opener, closer):
    desk.type_after(ASKING, typed)
    desk.sync_quietly()

    assert desk.text.count("Dark mode") == 1
    heading, cited = re.search(r'note: (.*) Ref .* Not sent: "(.*)" opens', desk.item()).groups()
    assert heading == "Held until you check it."
    assert re.sub(r"[\\\u2060]", "", cited).startswith(opener)

    desk.save(re.sub(r"(?m)^(?!.*Not sent).*\bls$", lambda found: found[0] + closer, desk.text))
    desk.sync()
    [said] = desk.said()
    assert said.startswith("Run")
    assert "secret" not in said
    assert "Not sent" not in desk.text


@pytest.mark.parametrize("opener", ["```", "~~~", "<!-- hm"])
def test_an_opener_at_the_margin_does_not_double_the_tickets_below(desk, opener):
    desk.edit(ASKING, f"{ASKING} Run:\n{opener}\nls")
    desk.sync_quietly()
    assert (desk.text.count("Dark mode"), desk.text.count("nothing closes it")) == (1, 1)


@pytest.mark.parametrize("typed", ["\n- Redis\n- Postgres", "\n\n- Redis\n- Postgres"])
def test_bullets_at_the_margin_are_unclear_so_nothing_is_sent(desk, typed):
    desk.edit(ASKING, f"{ASKING} both:{typed}")
    desk.sync_quietly()
    assert "Not sent:" in desk.item()


@table("typed", {"refused": " Redis", "unclear": " Run %%it"})
def test_an_answer_that_is_deleted_from_above_its_note_is_withdrawn(desk, typed, monkeypatch):
    def refuse(*_):
        raise ClawbanError(Code.PLATFORM_ERROR, "The ticket is locked.", "Unlock it.")

    add_comment = LocalBoard.add_comment
    monkeypatch.setattr(LocalBoard, "add_comment", refuse)
    desk.type_after(ASKING, typed)
    desk.sync_quietly()
    monkeypatch.setattr(LocalBoard, "add_comment", add_comment)
    assert desk.item().count("Not sent:") == 1

    desk.edit(ASKING + typed, ASKING)
    desk.sync_quietly()
    assert "Not sent" not in desk.text

    desk.type_after(ASKING, " Postgres")
    desk.sync()
    assert desk.said() == ["Postgres"]


@pytest.mark.parametrize(
    "theirs",
    [
        "\n>\n> <!-- bot: question: Is it urgent? --> Answer: secret",
        "\n>\n> <!-- bot: Question: Is it urgent? -->\n> Answer: secret",
        "\n>\n> <!-- bot: question --> Is it urgent? Answer: secret",
        "\n>\n> <!-- bot: question: Is it urgent? --> Answer: secret\nand secret",
        "\n<!-- bot: question: Is it urgent? --> Answer: secret",
        "\n<!-- bot: question: Is it urgent? -->\nAnswer: secret",
        "\n>\n> <!-- bot: question: Redis or Valkey? --> Answer: secret",
    ],
)
def test_an_answer_to_another_bots_question_is_left_alone(desk, theirs):
    desk.type_after(ASKING, theirs)
    desk.sync_quietly()

    desk.type_after(ASKING, " Postgres")
    desk.sync()
    assert desk.said() == ["Postgres"]
    assert indented(theirs) in desk.item()


def test_another_bots_question_above_ours(desk):
    theirs = "<!-- bot: question: Is it urgent? --> Answer: secret"
    desk.edit(ASKING, f"{theirs}\n  >\n  > {ASKING} Postgres")
    desk.sync()
    assert (desk.said(), theirs in desk.item()) == (["Postgres"], True)


@pytest.mark.parametrize(
    "notes", ["\nsecret", "\n\nsecret", "\n- secret\n- secret", "\n\n```\nsecret\n```"]
)
@pytest.mark.parametrize("is_synced", [False, True], ids=["at once", "synced"])
def test_notes_that_stood_there_before_the_question_stay_private(desk, notes, is_synced):
    desk.type_after("> a {}\n  > ```", notes)
    if is_synced:
        desk.sync_quietly()
    for question, answer in (("Which colours?", "Grey."), ("Which font?", "Serif.")):
        desk.ok("ask", "T-2", "--text", question)
        desk.sync_quietly()
        desk.type_after(f"{question} --> Answer:", f" {answer}")
        desk.sync()

    assert desk.said("T-2") == ["Grey.", "Serif."]
    assert desk.item("T-2").count("secret") == notes.count("secret")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Postgres? --> Answer:", "Postgres? \N{EM DASH}> Answer: zebra"),
        ("Postgres? --> Answer:", "Postgres? \N{EN DASH}> Answer: zebra"),
        ("Postgres? --> Answer:", "Postgres? \N{RIGHTWARDS ARROW} Answer: zebra"),
        ("Postgres? --> Answer:", "Postgres? zebra --> Answer:"),
        ("Postgres? --> Answer:", "Postgres? Answer: zebra --> Answer:"),
        ("question: Redis", "question: zebra Redis"),
        ("would work.", "would zebra work."),
        ("**Agent asked", "zebra **Agent asked"),
        ("**Agent asked", "**Agent zebra asked"),
        ("after 30 days.", "after 30 days. zebra"),
        ("after 30 days.", "after zebra 30 days."),
        ("after 30 days.", "after 30 days.\n  > zebra"),
        ("bot: suggested -->", "bot: suggested zebra -->"),
        ("bot: suggested -->", "bot: suggested --> zebra"),
        (" -->\n  > Carts", " zebra -->\n  > Carts"),
        (" -->\n  > Carts", " Answer: zebra -->\n  > Carts"),
        (" -->\n  > Carts", " --> Answer: zebra\n  > Carts"),
        ("carts #blocked", "carts #blocked Answer: zebra"),
    ],
)
def test_words_typed_into_clawbans_text_are_sent_or_get_a_note(desk, old, new):
    desk.ok("suggest", "T-1", "--text", "Expire carts after 30 days.")
    desk.sync()
    desk.edit(old, new)
    desk.sync()

    times = str(desk.board()).count("zebra")
    assert times == 1 or (times == 0 and "Not sent:" in desk.item() and "zebra" in desk.item())
    assert "bot:" not in "".join(desk.said())

    desk.ok("ask", "T-1", "--text", "Which port?")
    desk.sync_quietly()
    assert times or "zebra" in desk.item()


def test_words_in_the_middle_of_an_entry_come_under_a_quotation_of_that_line(desk):
    desk.edit("would work.", "would (I doubt it) work.")
    desk.sync()
    [said] = desk.said()
    assert re.fullmatch(r"> .*Two ways would.*\n\n.*I doubt it.*", said)


@pytest.mark.parametrize("typed", [" zebra", "\n> zebra"])
def test_words_typed_after_a_note_are_kept(desk, typed):
    desk.type_after(ASKING, " Run %%it")
    desk.sync_quietly()
    desk.type_after(re.search("Not sent:.*", desk.text)[0], typed)
    desk.edit("Answer: Run %%it", "Answer: Run it")
    desk.sync()

    assert [str(desk.board()).count(text) for text in ("Run it", "zebra", "Not sent")] == [1, 1, 0]


@pytest.mark.parametrize("is_state_lost", [False, True], ids=["state", "no state"])
@pytest.mark.parametrize("new", ["Redis or SQLite?", "Nothing.", ""])
def test_a_comment_that_was_edited_on_the_board_is_not_the_persons(desk, new, is_state_lost):
    desk.ok("comment", "T-2", "--text", "Try Redis or Postgres?")
    desk.ok("suggest", "T-2", "--text", "Ask: Redis or Postgres?")
    desk.sync()
    on_board(desk, "UPDATE comments SET body = replace(body, 'Redis or Postgres?', ?)", new)
    if is_state_lost:
        desk.lose_state()
    desk.sync_quietly()

    assert "Redis or Postgres?" not in desk.text
    desk.type_after("--> Answer:", " Neither")
    desk.sync()
    assert desk.said() == ["Neither"]


def test_nor_is_a_comment_that_was_deleted(desk):
    desk.ok("comment", "T-2", "--text", "Try grey.")
    desk.sync()
    on_board(desk, "DELETE FROM comments WHERE ticket = 2")
    desk.sync_quietly()
    assert desk.said("T-2") == []


@pytest.mark.parametrize("is_state_lost", [False, True], ids=["state", "no state"])
def test_no_old_copy_is_sent_or_logged_again(desk, is_state_lost):
    copies = []
    for old, typed, question in (
        (ASKING, " Postgres.", None),
        ("You: Postgres.", " Index it.", "Which port?"),
        ("port? --> Answer:", " 5432.", None),
    ):
        desk.type_after(old, typed)
        copies.append(desk.text)
        desk.sync()
        copies.append(desk.text)
        if question:
            desk.ok("ask", "T-1", "--text", question)
            desk.sync()
    assert desk.said() == ["Postgres.", "Index it.", "5432."]

    for copy in copies:
        desk.save(copy)
        if is_state_lost:
            desk.lose_state()
        desk.sync_quietly()
        log = desk.text.partition("## Bot Log")[2]
        assert max(map(log.count, ("A: Postgres.", "Index it.", "5432."))) == 1, log


def test_the_same_words_answer_the_same_question_asked_again(desk):
    for _ in range(2):
        desk.type_after(ASKING, " Yes.")
        desk.sync()
        desk.ok("ask", "T-1", "--text", "Redis or Postgres?")
        desk.sync()
    assert desk.said() == ["Yes.", "Yes."]


def test_an_answer_to_a_replaced_question_does_not_answer_the_new_one(desk):
    desk.type_after(ASKING, " Postgres.")
    desk.ok("ask", "T-1", "--text", "Which port?")
    desk.sync()

    [said] = desk.said()
    assert said.endswith("> Two ways would work. Redis or Postgres?\n\nPostgres.")
    assert desk.column("stage")[0] == "blocked"
    assert desk.quote()[-1] == "<!-- bot: question: Which port? --> Answer:"


@table(
    ("old", "new"),
    {"tick": ("- [ ] T-3", "- [x] T-3"), "answer": ("day? --> Answer:", "day? --> Answer: Monday")},
)
def test_after_a_restore_an_old_line_does_not_hit_the_ticket_that_took_its_id(desk, old, new):
    path = desk.folder / ".clawban" / "board.db"
    backup = path.read_bytes()
    desk.ok("create", "--title", "Lost")
    desk.ok("ask", "T-3", "--text", "Which day?")
    desk.sync()
    path.write_bytes(backup)
    assert desk.ok("create", "--title", "Newcomer")["ticket"]["id"] == "T-3"

    desk.edit(old, new)
    desk.sync_quietly()

    assert new in desk.text
    assert "T-3 Newcomer" in desk.text
    assert "bot: note:" in desk.item("T-3 Lost")


def test_a_second_line_typed_in_a_view_that_has_not_reloaded_is_sent(desk):
    view = desk.text
    for text in ("Postgres, because we", "Postgres, because we\n  already run it."):
        desk.save(view.replace(ASKING, f"{ASKING} {text}"))
        desk.sync()
    assert desk.said() == ["Postgres, because we", "already run it."]


@pytest.mark.parametrize("reply", ["No", "Yes", "Not yet."])
def test_a_reply_on_the_board_is_shown_though_the_answer_holds_its_words(desk, reply):
    desk.type_after(ASKING, f" {reply} is my answer.")
    desk.sync()
    desk.ok("comment", "T-1", "--text", reply)
    desk.sync_quietly()
    assert desk.quote()[-1] == f"> **You:** {reply}"


@pytest.mark.parametrize(
    "typed", ["\n>\n> Answer: Yes.", "\n>\n> Yes.", " Yes.", "\n\nAnswer: Yes."]
)
def test_words_that_were_said_before_can_be_said_again(desk, typed):
    desk.type_after(ASKING, " Yes.")
    desk.sync()
    desk.ok("update", "T-1", "--text", "Shall go on.")
    desk.sync()
    desk.type_after("Shall go on.", typed)
    desk.sync()
    assert desk.said() == ["Yes.", "Yes."]


@pytest.mark.parametrize(
    "text",
    [
        "Suggestion: try SQLite.",
        "Neither.\n\nSuggestion: try SQLite.",
        "Neither.\n\nNot sent: the SQLite mail.",
        "Neither.\n\n> **Robin, 2026-12-24:** SQLite is enough.",
        "> Redis or Postgres?\n\nSQLite.",
        "Neither.\n\n## SQLite\n\nIt is enough.",
        "Neither.\n\n    SQLite",
        "Neither.\n\n- [ ] try SQLite",
    ],
)
def test_an_answer_that_looks_like_clawbans_text_is_sent_whole_or_held(desk, text):
    desk.type_after(ASKING, f"\n\n{text}".replace("\n", "\n> "))
    desk.sync()
    assert desk.said() == [text] or (desk.said() == [] and "bot: note:" in desk.item())


def test_an_answer_above_a_suggestion_is_whole(desk):
    desk.ok("suggest", "T-1", "--text", "Expire carts.")
    desk.sync()
    desk.type_after(ASKING, " Postgres, because we\nalready run it.\n\nIndex by user.")
    desk.sync()
    assert desk.said() == ["Postgres, because we\nalready run it.\n\nIndex by user."]
    assert desk.text.count("Expire carts.") == 1


def test_a_note_that_is_saved_while_the_agent_asks_stays_private(desk):
    view = desk.text
    desk.ok("ask", "T-2", "--text", "Which colours?")
    desk.sync()
    desk.save(view + "  secret\n")
    desk.sync_quietly()
    desk.type_after("colours? --> Answer:", " Grey.")
    desk.sync()
    assert desk.said("T-2") == ["Grey."]


@pytest.mark.parametrize("notes", ["\nsecret", "\n\nsecret", "\n- secret"])
def test_notes_under_a_ticket_with_no_quote_stay_private(desk, notes):
    desk.ok("create", "--title", "Bare")
    desk.sync()
    desk.edit(desk.item("T-3"), desk.item("T-3").rstrip() + indented(notes) + "\n")
    desk.ok("ask", "T-3", "--text", "Which day?")
    desk.sync_quietly()
    desk.type_after("day? --> Answer:", " Monday.")
    desk.sync()
    assert (desk.said("T-3"), desk.text.count("secret")) == (["Monday."], 1)


@pytest.mark.parametrize("old", ["> > **Agent asked", ASKING])
def test_deleting_clawbans_text_sends_nothing(desk, old):
    if old.startswith(">"):
        old = re.search(rf"  {re.escape(old)}.*\n", desk.text)[0]
    desk.edit(old, "")
    desk.sync_quietly()
    assert ASKING in desk.item()


def test_a_tick_and_an_answer_in_one_save_both_count(desk):
    desk.type_after(ASKING, " Never mind.")
    desk.edit("[ ] T-1", "[x] T-1")
    desk.sync()
    assert (desk.said(), desk.column("closed")) == (["Never mind."], [1, 0])


def test_an_answer_right_below_the_title_survives_a_new_title_from_the_board(desk):
    desk.type_after("Keep carts #blocked", "\nAnswer: Postgres.")
    on_board(desk, "UPDATE tickets SET title = 'Keep baskets' WHERE id = 1")
    desk.sync()
    assert desk.said() == ["Postgres."]
    assert "T-1 Keep baskets" in desk.text
    assert "Answer:" not in desk.text


def test_the_divider_can_be_copied_from_the_note(desk):
    desk.edit(ASKING, f"{ASKING} Postgres\n- my secret plan")
    desk.sync_quietly()
    divider = desk.text.partition("put the line ")[2].partition(" above it")[0]
    desk.edit("- my secret", f"{divider}\n- my secret")
    desk.sync()
    assert desk.said() == ["Postgres"]
