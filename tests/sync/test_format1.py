"""Files that the first release wrote become format 2, with nothing published and nothing lost."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.app.released import v0_1_0
from tests.sync.desk import ASKING, Desk, prepared, table

FORMAT_1 = Path(__file__).parent / "format1"
TEXT = (FORMAT_1 / "TODO.md").read_text(encoding="utf-8")
QUESTION, SUGGESTION, ARCHIVED = (
    next(line for line in TEXT.splitlines() if f"<!-- bot: {kind}" in line)
    for kind in ("question", "suggested", "Archived")
)
SUMMARY = TEXT.splitlines()[4]


def the_first_releases_board(desk):
    """With today's config, which shares descriptions."""
    (path := desk.folder / ".clawban" / "board.db").unlink()
    with closing(sqlite3.connect(path)) as database:
        database.executescript((FORMAT_1 / "board.sql").read_text(encoding="utf-8"))
    desk.lose_state()
    desk.save(TEXT)
    desk.ok("show", "T-1")


desk = prepared(the_first_releases_board)


def test_an_untouched_file_is_rewritten_and_sends_nothing(desk):
    for _ in range(2):
        desk.save(TEXT)
        assert desk.sync_quietly()["warnings"] == []
        assert desk.text.count("clawban v=2") == 3
        assert desk.quote()[:3] == ["Carts are *lost*:", "- items", "- user_id"]
        assert desk.quote()[-2] == ASKING
        assert desk.text.count("Expire carts") == 1
        assert desk.text.partition("## Bot Log")[2] == TEXT.partition("## Bot Log")[2]


@table(
    ("old", "typed", "said"),
    {
        "on the line": (QUESTION, " Answer: Postgres", "Postgres"),
        "below it": (QUESTION, "\n> Answer: Postgres", "Postgres"),
        "quoted lines": (QUESTION, " Answer: Both\n>\n> - one\n> - two", "Both\n\n- one\n- two"),
        "outside the quote": (QUESTION, "\n\nAnswer: Postgres", "Postgres"),
        "a private part": (QUESTION, " Answer: Postgres %%secret%%", "Postgres"),
    },
)
def test_an_unsent_answer_is_sent_once(desk, old, typed, said):
    desk.type_after(old, typed)
    copy = desk.text
    for _ in range(2):
        desk.save(copy)
        desk.sync()
        assert (desk.said(), desk.column("stage")[0]) == ([said], "backlog")
        assert desk.text.count("clawban v=2") == 3
        assert desk.item().count("secret") == typed.count("secret")


@pytest.mark.parametrize("shares_later", [False, True], ids=["shared", "shared later"])
@table(
    ("old", "typed"),
    {
        "an edited summary": (SUMMARY, " secret"),
        "a line below it": (SUMMARY, "\n> secret"),
        "a paragraph": (SUMMARY, "\n>\n> You: secret\n>\n> - secret"),
        "code and half a comment": (SUMMARY, "\n> ```\n> secret\n> ```\n> 100%% secret"),
        "a comment": (SUMMARY, " <!-- secret -->"),
        "after the question": (QUESTION, "\n>\n> secret"),
        "after a suggestion": (SUGGESTION, " secret"),
        "below a suggestion": (SUGGESTION, "\n>\n> secret"),
        "outside the quote": (QUESTION, "\n\nsecret\n- secret"),
        "below a completion": ("to change. -->", "\n\nsecret"),
        "after a tombstone": (ARCHIVED, " secret"),
        "below a tombstone": (ARCHIVED, "\n> secret"),
        "wrapped below a tombstone": (ARCHIVED, "\nsecret"),
        "a sub-task": (ARCHIVED, "\n- [ ] secret\n  > secret"),
    },
)
def test_what_was_private_is_kept_and_never_sent(desk, old, typed, shares_later):
    desk.share(None if shares_later else ["description"])
    desk.type_after(old, typed)
    copy = desk.text
    desk.sync_quietly()
    desk.share(["description"])
    desk.lose_state()
    desk.sync_quietly()

    for name in ("T-1", "T-2", "T-3"):
        desk.ok("ask", name, "--text", f"Is {name} due?")
    desk.set_body("All new.")
    desk.sync_quietly()
    desk.save(desk.text.replace("due? --> Answer:", "due? --> Answer: Yes."))
    desk.sync()
    assert [desk.said(name)[-1:] for name in ("T-1", "T-2", "T-3")] == [["Yes."]] * 3
    assert desk.text.count("secret") == typed.count("secret")

    desk.save(copy)
    desk.sync_quietly()
    assert "secret" not in str(desk.board())


def test_an_edit_of_a_description_that_was_private_does_not_publish_it(desk):
    desk.type_after(SUMMARY, "\n> secret")
    desk.sync_quietly()
    desk.type_after("secret", " zebra")
    desk.sync_quietly()
    assert "Not sent:" in desk.item()


def test_an_upgraded_description_can_be_edited(desk):
    desk.sync_quietly()
    desk.edit("- items", "- goods")
    desk.sync()
    assert desk.column("body")[0] == "Carts are *lost*:\n\n- goods\n- user_id"


def test_a_program_that_appends_an_answer_keeps_working(desk):
    desk.sync_quietly()
    desk.type_after(ASKING, " Answer: Postgres")
    desk.sync()
    assert desk.said() == ["Postgres"]


def test_an_answer_in_both_formats_is_sent_once(desk):
    desk.sync_quietly()
    desk.type_after(ASKING, " Postgres")
    desk.sync()
    desk.save(TEXT.replace(QUESTION, f"{QUESTION} Answer: Postgres"))
    desk.lose_state()
    desk.sync_quietly()
    assert desk.said() == ["Postgres"]


@pytest.mark.parametrize("share", [None, ["description"]], ids=str)
@pytest.mark.parametrize("is_state_lost", [False, True], ids=["state", "no state"])
def test_an_old_copy_comes_back_after_the_upgrade(tmp_path, share, is_state_lost):
    v0_1_0.unpack(tmp_path)
    desk = Desk(tmp_path)
    if share:
        desk.share(share)
    desk.sync()
    if is_state_lost:
        desk.lose_state()
    desk.save(v0_1_0.OLD_COPY.read_text(encoding="utf-8"))
    desk.sync()

    assert [desk.said(f"T-{n}") for n in (1, 2, 3, 6)] == [["Postgres"], ["Plain text"], [], []]
    assert desk.column("body") == [
        *("Carts are lost on restart.", "", "It takes two seconds.", "", "", "As CSV.")
    ]
    for private in ("My own note.", "Privately: I doubt", "Ask for Robin."):
        assert desk.text.count(private) == 1
    assert desk.text.count("clawban v=2") == 6
