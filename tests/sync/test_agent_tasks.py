"""A task that the person tags `#agent` becomes one ticket, with all that is written under it."""

import pytest

from tests.sync.desk import indented, prepared, table, two_tickets
from tests.sync.steps import on_board

desk = prepared(two_tickets)

TASK = "- [ ] Add search #agent"


def write(desk, typed, view=None):
    desk.save(f"{typed}\n\n{view or desk.text}")


def made(desk):
    return list(zip(desk.column("title"), desk.column("body"), strict=True))[2:]


@pytest.mark.parametrize("margin", ["", "> "], ids=["bare", "quoted"])
@table(
    "body",
    {
        "bullets": "- titles only\n- no fuzzy match",
        "numbers": "1. titles\n   - and tags\n2. bodies",
        "paragraphs": "\nTitles only.\n\nNo fuzzy match.",
        "fence": "```sh\nfind . # all\n```",
        "checklist": "- [ ] titles\n- [x] tags",
        "an answer": "\nThe question is open.\nAnswer: 42",
        "only an answer": "\nAnswer: 42",
        "our openers": "\nYou: one\n\nSuggestion: two\n\nNot sent: three",
    },
)
def test_all_that_is_under_it_is_the_body(desk, body, margin):
    write(desk, indented(f"{TASK}\n{body}".replace("\n", "\n" + margin)))
    desk.sync()
    assert (made(desk), desk.said("T-3")) == ([("Add search", body.strip())], [])

    desk.ok("ask", "T-3", "--text", "Which fields?")
    desk.sync_quietly()
    desk.type_after("fields? --> Answer:", " All.")
    desk.sync()
    assert (made(desk), desk.said("T-3")) == ([("Add search", body.strip())], ["All."])


@pytest.mark.parametrize(
    "line",
    [
        "- Add search #agent",
        "* Add search #agent",
        "1. Add search #agent",
        "- [ ] #agent Add search",
        "- [] Add search #agent",
        "- [ ] Add search #agent %%secret%% #secret:x [secret:: 1] ⏫ ^secret",
        "- [ ] Add search #agent\n  %%secret%%",
        "- [ ] Add search #agent\n  > <!-- secret -->",
        "- [ ] Add search #agent\n\n  %%\n  secret\n\n  - secret\n  %%",
        "- [ ] A secret project\n  - [ ] Add search #agent\n  - secret",
    ],
)
def test_spellings_of_one_task(desk, line):
    write(desk, line)
    desk.sync()
    assert made(desk) == [("Add search", "")]
    assert desk.text.count("Add search") == 1
    assert desk.text.count("secret") == line.count("secret")


@pytest.mark.parametrize(
    "typed",
    [
        *(f"- [ ] Tidy up #agent{end}" for end in (":later", "/later", ".v2", "s", "-x", "_x")),
        "- [ ] Tidy up `#agent`",
        "- [ ] Tidy up %%#agent%%",
        "- [ ] Tidy up <!-- #agent -->",
        "- [ ] Read https://example.com/#agent",
        "%%\n- [ ] Tidy up #agent\n%%",
        "%%\n\n- [ ] Tidy up #agent\n\n%%",
        "<!--\n- [ ] Tidy up #agent\n-->",
        "```\n- [ ] Tidy up #agent\n```",
        "- [ ] Tidy up\n  > Answer: mine",
    ],
)
def test_anything_else_is_private(desk, typed):
    write(desk, typed)
    saved = desk.text
    desk.sync_quietly()
    assert desk.text == saved


def test_a_nested_agent_task_is_a_ticket_and_no_part_of_the_body(desk):
    write(desk, f"{TASK}\n  - titles only\n  - [ ] Add an index #agent\n    - on title\n  - fast")
    desk.sync()
    assert made(desk) == [("Add search", "- titles only\n- fast"), ("Add an index", "- on title")]


@table(
    ("saves", "title", "body"),
    {
        "details": ([TASK, f"{TASK}\n  - titles only"], "Add search", "- titles only"),
        "quoted details": ([TASK, f"{TASK}\n  > Titles only."], "Add search", "Titles only."),
        "autosaves": (
            [TASK, f"{TASK}\n  - tit", f"{TASK}\n  - titles", f"{TASK}\n  - titles\n  - tags"],
            "Add search",
            "- titles\n- tags",
        ),
        "a changed detail": (
            [f"{TASK}\n  - titles\n  - tags", f"{TASK}\n  - titles\n  - bodies"],
            "Add search",
            "- titles\n- bodies",
        ),
        "an undo": ([TASK, f"{TASK}\n  - titles", TASK], "Add search", ""),
        "a typo": (["- [ ] Add saerch #agent", TASK], "Add search", ""),
        "a rename and its undo": (
            ["- [ ] Add saerch #agent", TASK, "- [ ] Add saerch #agent"],
            "Add saerch",
            "",
        ),
        "typed further": (["- [ ] #agent Add se", "- [ ] #agent Add search"], "Add search", ""),
    },
)
def test_in_a_view_that_has_not_reloaded_it_is_the_same_ticket(desk, saves, title, body):
    view = desk.text
    for typed in saves:
        write(desk, typed, view)
        desk.sync()
    assert (made(desk), desk.said("T-3")) == ([(title, body)], [])


@pytest.mark.parametrize("end", ["", " @done(2027-01-02)"])
def test_a_tick_in_that_view_closes_it(desk, end):
    view = desk.text
    for typed in (TASK, f"- [x] Add search #agent{end}"):
        write(desk, typed, view)
        desk.sync()
    assert desk.column("closed") == [0, 0, 1]


def test_a_title_that_could_be_either_of_two_tasks_is_held(desk):
    view = desk.text
    write(desk, "- [ ] Add search A #agent\n- [ ] Add search B #agent", view)
    desk.sync()
    write(desk, "- [ ] Add search C #agent", view)
    desk.sync_quietly()
    assert "Not sent:" in desk.text


def test_a_similar_task_after_a_reload_is_another_ticket(desk):
    for title in ("Add search A", "Add search B"):
        write(desk, f"- [ ] {title} #agent")
        desk.sync()
    assert made(desk) == [("Add search A", ""), ("Add search B", "")]


def test_details_that_are_added_after_a_reload_reach_the_body(desk):
    write(desk, f"{TASK}\n  > Titles only.")
    desk.sync()
    desk.type_after("Titles only.", "\n>\n> No fuzzy match.")
    desk.sync()
    assert made(desk) == [("Add search", "Titles only.\n\nNo fuzzy match.")]


def test_a_private_comment_that_is_never_closed_holds_it(desk):
    write(desk, f"{TASK}\n  > Titles %%secret")
    desk.sync_quietly()
    assert "Not sent:" in desk.text


@pytest.mark.parametrize("share", [None, ["description"]], ids=str)
def test_late_details_are_part_of_the_task_whatever_is_shared(desk, share):
    desk.share(share)
    view = desk.text
    for typed in (TASK, f"{TASK}\n  - titles only"):
        write(desk, typed, view)
        desk.sync()
    assert made(desk) == [("Add search", "- titles only")]
    assert "titles only" in desk.text


def test_a_private_comment_under_it_outlasts_a_change_of_the_body(desk):
    write(desk, f"{TASK}\n  - titles %%secret%%\n  - tags")
    desk.sync()
    assert made(desk) == [("Add search", "- titles\n- tags")]
    on_board(desk, "UPDATE tickets SET body = 'All new.'")
    desk.sync_quietly()
    assert desk.text.count("%%secret%%") == 1
