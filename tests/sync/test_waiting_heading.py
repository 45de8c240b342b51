"""The heading at the top of the file says what waits for the person."""

import re

import pytest

from mdbridge.document import Editor, parse
from tests.sync.desk import ASKING, a_question, prepared, table

desk = prepared(a_question)
WORDS = "Waiting for you: answer T-1 “Keep carts”"
H = f"## {WORDS}"
NOT_SENT = " — not sent, type it under its task:"


def heading(desk):
    [found] = re.findall(r"(?m)^## (?:Waiting for you|Nothing waits).*", desk.text)
    return found.replace("\u2060", "")


def test_questions_come_before_reviews_and_it_is_rewritten_in_place(desk):
    assert desk.text.startswith(f"# To do\n\n{H}\n\n## Tickets\n\n- [ ] T-1")
    desk.ok("complete", "T-1", "--summary", "Done.")
    desk.ok("ask", "T-2", "--text", "Which grey?")
    desk.sync()
    assert heading(desk) == (
        "## Waiting for you: answer T-2 “Dark mode”; review T-1 “Keep carts” (tick to accept)"
    )

    desk.edit("[ ] T-1", "[x] T-1")
    desk.edit("[ ] T-2", "[x] T-2")
    desk.sync()
    assert desk.text.startswith("# To do\n\n## Nothing waits for you\n\n## Tickets\n")


def test_it_has_as_many_titles_as_fit(desk):
    for number in range(3, 9):
        desk.ok("create", "--title", f"Move the orders of shop {number} to the new database")
        desk.ok("ask", f"T-{number}", "--text", "When?")
    desk.sync()
    assert heading(desk) == (
        "## Waiting for you: answer T-1 “Keep carts”, T-3 “Move the orders of shop 3 to the new…”, "
        "T-4, T-5, T-6 and 2 more"
    )


def test_it_names_a_note_that_holds_something_even_under_a_ticked_row(desk):
    desk.edit("[ ] T-2 Dark mode #backlog", "[x] T-2 Dark mode #backlog")
    desk.type_after("Follow the system.", " Put <!-- this --> first.")
    desk.sync()
    assert heading(desk) == f"{H}; see the note on T-2 “Dark mode”"

    desk.edit(" Put <!-- this --> first.", "")
    desk.sync()
    assert heading(desk) == H


@pytest.mark.parametrize(
    "title", ["Tag it #agent %%now", "*A* [b](c) <!-- d", "“Hi” www.a.org due:2027-01-01 #"]
)
def test_a_title_in_it_stays_text(desk, title):
    desk.ok("create", "--title", title)
    desk.ok("ask", "T-3", "--text", "When?")
    desk.edit("## Tickets", "- [ ] Mine\n\n## Tickets")
    desk.sync_quietly()
    assert not re.search(r"#\w|%%|<!--|www\.|due:|(?<!\\)[*\[]", desk.text.splitlines()[2])
    shown = re.sub("[“”]", '"', title)
    assert heading(desk).replace("\\", "") == f"{H}, T-3 “{shown}”"


@pytest.mark.parametrize("typed", [" My own words", ", my own words", "\nMy own words."])
def test_words_beside_it_are_kept(desk, typed):
    desk.save(desk.text.replace(H, H + typed))
    desk.type_after(ASKING, " Postgres.")
    desk.sync()
    note = "" if typed.startswith("\n") else NOT_SENT
    assert desk.text.startswith(f"# To do\n\n## Nothing waits for you{note}{typed}\n")
    assert desk.said() == ["Postgres."]


@pytest.mark.parametrize("has_state", [True, False])
@table(
    ("old", "new", "kept"),
    {
        "in a title": ("carts”", "carts, use Redis”", " T-1 “Keep carts, use Redis”"),
        "as a title": ("carts”", "carts”, “use Redis”", " “use Redis”"),
        "like an id": ("carts”", "carts”, redis7", " redis7"),
        "after the id": ("T-1 “", "T-1 Redis “", " Redis “Keep carts”"),
    },
)
def test_words_inside_it_are_kept_with_a_note(desk, old, new, kept, has_state):
    desk.save(desk.text.replace(H, H.replace(old, new)))
    if not has_state:
        desk.lose_state()
    desk.sync_quietly()
    assert heading(desk) == f"{H}{NOT_SENT}{kept}"

    desk.save(desk.text.replace(NOT_SENT + kept, NOT_SENT))
    desk.sync_quietly()
    assert heading(desk) == H


def test_an_old_title_is_not_taken_for_typing_without_the_state(desk):
    desk.ok("edit", "T-1", "--title", "Keep baskets")
    desk.lose_state()
    desk.sync()
    assert heading(desk) == H.replace("carts", "baskets")


def test_it_names_a_stalled_ticket_until_that_is_freed(desk):
    desk.ok("create", "--title", "Announce", "--after", "T-2")
    desk.sync()
    desk.edit("[ ] T-2", "[-] T-2")
    desk.sync()
    desk.sync()
    assert heading(desk) == f"{H}; see the note on T-3 “Announce”"

    desk.edit(" after:T-2", "")
    desk.sync()
    assert heading(desk) == H


def test_it_names_a_step_of_the_persons_own_when_its_turn_has_come(desk):
    plan = "1. [ ] Build #agent\n2. [ ] Publish #me\n3. [ ] Announce #agent\n\n- [ ] Nap #me\n"
    desk.edit("## Tickets", f"{plan}\n## Tickets")
    desk.sync()
    assert heading(desk) == H

    desk.ok("close", "T-3")
    desk.sync()
    assert heading(desk) == f"{H}; do “Publish”"

    desk.edit("[ ] Publish", "[x] Publish")
    desk.sync()
    assert heading(desk) == H


@pytest.mark.parametrize(
    "line", ["Waiting for you: T-1, T-9 and 2 more.", "Nothing waits for you."]
)
def test_the_released_line_gives_way_to_it(desk, line):
    tickets = desk.text.partition("## Tickets\n\n")[2]
    desk.save(f"# Shop\n\n## Tickets\n\n{line} Mine.\n\n{tickets}")
    desk.sync_quietly()
    pointer = "The heading at the top says what waits for you."
    assert desk.text == f"# Shop\n\n{H}\n\n## Tickets\n\n{pointer} Mine.\n\n{tickets}"


@table(
    ("before", "after"),
    {
        "empty": ("", "@\n"),
        "no title": ("- [ ] a\n", "@\n\n- [ ] a\n"),
        "a title": ("# A\n- [ ] a\n", "# A\n\n@\n\n- [ ] a\n"),
        "an underlined title": ("A\n=\n\nText\n", "A\n=\n\n@\n\nText\n"),
        "a title's quote": ("# A\n\n> Why\n\n- [ ] a\n", "# A\n\n> Why\n\n@\n\n- [ ] a\n"),
        "front matter": ("---\na: b\n---\n# A", "---\na: b\n---\n# A\n\n@\n"),
        "Kanban": ("---\n\nk: board\n\n---\n\n## A\n", "---\n\nk: board\n\n---\n\n@\n\n## A\n"),
        "Logseq": ("title:: A\ntags:: b\n\n- c\n", "title:: A\ntags:: b\n\n@\n\n- c\n"),
        "a mode line": ("<!-- -*- gfm -*- -->\n# A\n", "<!-- -*- gfm -*- -->\n# A\n\n@\n"),
        "a byte order mark": ("\ufeffText\n", "\ufeff@\n\nText\n"),
        "moved": ("## A\n\n### Nothing waits for you\n", "## A\n\n#@\n"),
        "given a bullet": ("- a\n- ## Nothing waits for you\n", "- a\n- @\n"),
        "the person's own": ("## Waiting for you: Bo\n", "@\n\n## Waiting for you: Bo\n"),
        "in code": ("```\n## Nothing waits for you\n", "@\n\n```\n## Nothing waits for you\n"),
    },
)
def test_its_place(before, after):
    editor = Editor(parse(before))
    editor.set_waiting_heading(WORDS, create=True)
    assert editor.render() == after.replace("@", H)


def test_it_opens_no_section():
    editor = Editor(parse(f"# Work\n\n{H}\n\n- [ ] a\n"))
    editor.add_item("Work", ["[ ] b"])
    assert editor.render() == f"# Work\n\n{H}\n\n- [ ] a\n- [ ] b\n"
