"""A title reaches the board character for character, and no formatter or upgrade changes it."""

import random
import subprocess

import pytest

from mdbridge.sync import fields
from mdbridge.sync.hidden_line import digest, key_of
from mdbridge.sync.read.agent_tasks import AgentTask
from tests.support.tools import MARKDOWNLINT, PRETTIER, need
from tests.sync.desk import a_question, prepared
from tests.sync.steps import on_board

desk = prepared(a_question)

WORDS = (
    *("#ff0000", "#12", "C#", "pkg/__init__.py", "_a_", "*b*", "**c**", "2 * 3", "*.md", "a_b"),
    *("~/bin", "~d~", "~~e~~", "100%", "`f_g`", "`` h ``", "List<T>", "&amp;", "&", "[WIP]"),
    *(r"C:\Users\me", r"\d+\.\d+", r"\\server", "[a](https://a.example/b_c?d&e#f)", "a|b", "$x"),
)
DEFINITION = "\n[s]: https://example.com/spec\n[t]: https://example.com/private\n"


def titles(seed, verb):
    choose = random.Random(seed)
    return [f"{verb} {n} {' '.join(choose.sample(WORDS, 3))}" for n in range(8)]


def reformat(desk, tool=PRETTIER, options=("--no-config", "--write")):
    need(tool)
    subprocess.run([tool.program, *options, desk.todo.name], cwd=desk.folder, check=False)


@pytest.mark.parametrize("seed", range(4))
def test_any_title_arrives_whole_and_outlasts_a_formatter(desk, seed):
    typed, theirs, renamed = titles(seed, "Type"), titles(seed + 10, "Get"), titles(seed, "Call")[0]
    for title in theirs:
        desk.ok("create", "--title", title)
    desk.save("".join(f"- [ ] {title} #agent #mine\n" for title in typed) + f"\n{desk.text}")
    desk.edit("Dark mode", renamed)
    desk.sync()
    assert desk.column("title") == ["Keep carts", renamed, *theirs, *typed]

    reformat(desk)
    desk.sync()
    assert desk.column("title") == ["Keep carts", renamed, *theirs, *typed]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("#agent Paint it #ff0000", "Paint it #ff0000"),
        ("Paint #agent #mine it", "Paint it"),
        ("🔥 UTF-8 only #agent", "🔥 UTF-8 only"),
        ("Fix _it_ #agent\n  and more", "Fix _it_"),
        (r"1\. Read \[a\_b] at <https://a.example> #agent", "1. Read [a_b] at https://a.example"),
    ],
)
def test_where_the_title_ends(desk, line, title):
    desk.save(f"- [ ] {line}\n\n{desk.text}")
    desk.sync()
    assert desk.column("title")[2:] == [title]


@pytest.mark.parametrize(
    "title", ["**Bug** in cart", "Fix __init__, *it* and _a_", "~~A~~ &amp; b"]
)
def test_markup_stays_as_it_was_typed(desk, title):
    desk.save(f"- [ ] {title} #agent\n\n{desk.text}")
    desk.edit("Dark mode", f"{title} too")
    desk.sync()
    desk.sync_quietly()
    assert f"T-3 {title} #backlog" in desk.text
    assert f"T-2 {title} too #backlog" in desk.text


def test_markup_stays_beside_a_tag_that_is_part_of_the_title(desk):
    desk.save(f"- [ ] **Bug** in #ff0000 `cart` #agent\n\n{desk.text}")
    desk.sync()
    desk.sync_quietly()
    assert "T-3 **Bug** in #\u2060ff0000 `cart` #backlog" in desk.text


def test_a_rename_may_change_only_the_markup(desk):
    for old, new in (("Dark mode", "**init**"), ("**init**", "__init__"), ("__init__", "init")):
        desk.edit(f"T-2 {old}", f"T-2 {new}")
        desk.sync()
        assert desk.column("title")[1] == new


def test_own_tags_stay_out_of_the_title_of_a_reopened_ticket(desk):
    desk.edit("Dark mode #backlog", "Dark #ff0000 #backlog #mine")
    desk.sync()
    for old, new in (("[ ] T-2", "[x] T-2"), ("[x] T-2", "[ ] T-2")):
        desk.edit(old, new)
        desk.sync()
    assert desk.column("title")[1] == "Dark #ff0000"
    assert "#backlog #mine" in desk.item("T-2")


@pytest.mark.parametrize(
    ("old", "new"),
    [("Dark mode", "Fix __init__"), ("- [ ] T-2", "- [ ] Fix __init__ #agent\n- [ ] T-2")],
)
def test_a_formatter_in_a_view_that_has_not_reloaded_changes_nothing(desk, old, new):
    desk.edit(old, new)
    view = desk.text
    desk.sync()
    desk.save(view.replace("__init__", "**init**"))
    desk.sync_quietly()
    assert desk.column("title")[-1] == "Fix __init__"


def test_a_line_of_an_older_release_keeps_its_tags_and_markup_to_itself(desk, monkeypatch):
    with monkeypatch.context() as release:
        release.setattr(fields, "title_digest", digest)
        desk.sync()
    desk.edit("Dark mode", "Dark *mode* #mine")
    desk.sync_quietly()
    assert "Dark *mode* #mine #backlog" in desk.text

    on_board(desk, "UPDATE tickets SET title = 'Night' WHERE id = 2")
    desk.sync_quietly()
    assert "T-2 Night #backlog #mine" in desk.text


def test_a_task_finds_the_ticket_that_an_older_release_made_of_it(desk, monkeypatch):
    before = desk.text
    with monkeypatch.context() as release:
        release.setattr(AgentTask, "keys", [key_of("fix it")])
        desk.save(f"- [ ] Fix it #agent\n\n{before}")
        desk.sync()
    desk.save(f"- [ ] Fix *it* #mine #agent\n\n{before}")
    desk.sync_quietly()
    assert "T-3 Fix it #backlog #mine" in desk.text


def test_a_long_task_gives_its_first_sentence_and_opens_the_description(desk):
    long = "Fix the cart, e.g. its total. " + "It loses items. " * 112 + "End."
    desk.save(f"- [ ] {long} #agent\n  > More.\n\n{desk.text}")
    desk.sync()
    assert desk.column("title")[2] == "Fix the cart, e.g. its total."
    assert desk.column("body")[2] == f"{long}\n\nMore."


def test_a_reference_link_takes_its_address_along(desk):
    desk.save(f"- [ ] See [spec][s]. #agent\n  > Or [S], not `[t]`.\n\n{desk.text}{DEFINITION}")
    desk.type_after("Follow the system.", " See [it][s].")
    desk.type_after("Answer:", " As in [s][].")
    desk.sync()
    url = "https://example.com/spec"
    assert desk.column("body")[2] == f"See [spec]({url}).\n\nOr [S]({url}), not `[t]`."
    assert f"See [it]({url})." in desk.column("body")[1]
    assert desk.said() == [f"As in [s][].\n\n[s]: {url}"]
    assert desk.text.count("As in") == 2  # The answer, and its line in the Bot Log.


def test_an_answer_that_loses_an_unused_definition_is_not_sent_again(desk):
    desk.type_after("Answer:", " Redis.\n>\n> [u]: https://example.com/u")
    desk.sync()
    reformat(desk, MARKDOWNLINT, ["--fix"])
    assert "[u]:" not in desk.item()
    desk.sync_quietly()
