"""Title lines and boxes, as the person's tools leave them."""

from datetime import date

import pytest

from mdbridge.document import Link
from tests.document.readers import answers_of, parse
from tests.document.test_editing import edit

DUE = date(2027, 1, 15)
HIDDEN = "\n  <!-- bot: b v=2 t=1 -->"


def head(line):
    return parse(f"- [ ] {line}\n").tasks[0].head


@pytest.mark.parametrize(
    ("added", "tags", "due"),
    [
        (
            "#Agent:later #v1.2 #🏠home #a/b #日本",
            ("agent:later", "v1.2", "🏠home", "a/b", "日本"),
            None,
        ),
        ("⏫ 📅 2027-01-15 ✅ 2027-01-02", (), DUE),
        ("🔁 every week on Monday, Friday due:2027-01-15 🏁 delete", (), DUE),
        ("⏬\ufe0f 🆔 a\\_1 ⛔ b1, c2 ⏳ 2027-01-01 📅 2027-13-01", (), None),
        ("[due:: 2027-01-15] (who:: Ann (QA))", (), DUE),
        (r"\[due:: 2027-01-15] \[see:: \[\[A note]] #x]", (), DUE),
        ("@@{10:00} @{2027-01-15}", (), DUE),
        ("📅 2020-01-01 due:2027-01-15", (), DUE),
        ("^a1b2c3 @done(2027-01-01)", (), None),
        ("%%ask #legal%% <!-- #agent due:2027-01-15 --> #a", ("a",), None),
        ("#a %% ask\n  legal #b", ("a",), None),
        ("%% ask\n  legal %% #b \\<!-- unclosed", ("b",), None),
    ],
)
def test_what_tools_add_is_no_part_of_the_title_and_outlasts_a_new_one(added, tags, due):
    found = head(f"[T-1](u) Fix *it* {added}")
    assert (found.title, found.markdown) == ("T-1 Fix *it*", "[T-1](u) Fix *it*")
    assert (found.tags, found.due, found.link) == (tags, due, Link("T-1", "u"))
    after = edit(f"- [ ] [T-1](u) Fix *it* {added}", "set_title", "New", "T-1", "u")
    assert after.rstrip() == "- [ ] [T-1](u) New " + added.replace("\n  ", " ")


@pytest.mark.parametrize(
    "line",
    ["~~T-1~~ {}", "~~T-1 {}~~", "🔥 T-1 {}", "⛔ ~T-1~ {}", "#a 👩‍💻T-1 {}", "~~T-1 {} #a~~"],
)
@pytest.mark.parametrize("label", ["T-1", "[T-1](u)"])
def test_an_id_may_be_struck_or_follow_an_emoji(line, label):
    line = line.replace("T-1", label)
    assert head(line.format("Old")).markdown == f"{label} Old"
    after = edit(f"- [ ] {line.format('Old')}", "set_title", "New", "T-1", "u" * ("(" in label))
    assert after == f"- [ ] {line.format('New')}"


def test_an_id_may_be_a_number_and_struck_inside_its_link():
    assert head("🔥 [~~1938063148321867120~~](u) a").link == Link("1938063148321867120", "u")


@pytest.mark.parametrize(
    "title", ["🚀 Launch", "2 ^3 is 8", "Use (std::map) in C#", "HEAD@{1} #12", "✅ or ❌", "100%"]
)
def test_what_only_resembles_an_addition(title):
    assert head(title).title == title


def test_punctuation_after_a_tag_and_comments_in_code_are_words():
    assert (head("Do `%%` #agent.").title, head("Do #agent, now").tags) == ("Do `%%`.", ("agent",))


@pytest.mark.parametrize(
    ("before", "call", "after"),
    [
        ("- [ ] a #b:c #b ^d", ("replace_tags", ["b"], "e"), "- [ ] a #b:c #e ^d"),
        ("- [ ] a %%#b%% ^d", ("replace_tags", ["b"], "e"), "- [ ] a %%#b%% #e ^d"),
        ("- [ ] a ⏫", ("set_due", DUE), "- [ ] a due:2027-01-15 ⏫"),
        ("- [ ] a 📅 2027-01-15", ("set_due", DUE), "- [ ] a 📅 2027-01-15"),
        ("- [ ] T-1 a ⏫", ("set_title", "a ⏫", "T-1"), "- [ ] T-1 a ⏫\u2060"),
        ("- [ ] 🔥 UTF-8", ("set_label", "T-1"), "- [ ] 🔥 T-1 UTF-8"),
        ("- [/] a", ("set_checked", False), "- [/] a"),
        ("- \\[-] a", ("set_checked", True), "- [x] a"),
        (f"- [x ] a{HIDDEN}", ("set_checked", False), f"- [ ] a{HIDDEN}"),
        ("1. a #agent", ("set_label", "T-1"), "1. [ ] T-1 a #agent"),
        ("- #agent a", ("replace_tags", ["agent"], None), "- a"),
        ("- a #agent\n", ("set_hidden", "b", {}), "- a #agent\n  <!-- bot: b -->\n"),
    ],
)
def test_an_edit_keeps_additions_and_odd_boxes(before, call, after):
    assert edit(before, *call) == after


@pytest.mark.parametrize("box", ["[]", "[x ]", "[ X]", "[?]", r"\[>]", r"\[\*]", "[  ]", "[✔]"])
def test_any_box_makes_a_ticket_or_an_agent_task(box):
    assert parse(f"- {box} a\n  - b\n  {HIDDEN.replace('<', '  <')}").tasks == ()
    for rest in (HIDDEN, " #agent"):
        [task] = parse(f"- {box} a{rest}").tasks
        assert (task.head.title, task.is_loose, task.checked) == ("a", True, "x" in box.lower())


@pytest.mark.parametrize(
    "item",
    ["a #agent:later", "a `#agent`", "a %% #agent %%", "a\n\n  #agent", "2027-01-01T09:15Z #agent"],
)
def test_a_plain_bullet_needs_exactly_the_tag(item):
    assert parse(f"- {item}").tasks == ()


@pytest.mark.parametrize("indent", ["", "  "])
def test_a_loose_task_takes_no_line_from_a_format_1_answer(indent):
    answer = f"{indent}Answer: a\n{indent}- b #agent\n{indent}- [/] c\n"
    [task] = parse(f"- [ ] T\n  <!-- bot: b ticket=1 -->\n{answer}").tasks
    assert answers_of(task)[0].text == "a\n- b #agent\n- [/] c"
