from datetime import date

import pytest

from mdbridge.document import Editor
from mdbridge.document.format1 import summary_of
from tests.document.readers import answers_of, parse

Q = "<!-- bot: question: Which? -->"
DONE = "<!-- bot: Archived: done -->"


def edit(text, method, *arguments):
    document = parse(text)
    editor = Editor(document)
    getattr(editor, method)(document.tasks[0], *arguments)
    return editor.render()


@pytest.mark.parametrize(
    ("before", "call", "after"),
    [
        ("* [X] a @done(2026-01-01) #b", ("set_checked", False), "* [ ] a #b"),
        ("* [X] a", ("set_checked", True), "* [X] a"),
        (f"- [ ] a #b c {Q}", ("set_title", "d", "L", "u"), f"- [ ] [L](u) d #b {Q}"),
        ("- [ ] a\n  b #c\n", ("set_title", "d"), "- [ ] d #c\n\n"),
        ("- [ ] *a*  b", ("set_label", "T-1", None), "- [ ] T-1 *a*  b"),
        ("- [ ] a #X #k #y", ("replace_tags", ["x", "y"], "z"), "- [ ] a #z #k"),
        ("- [x] a @done(1)  ", ("replace_tags", [], "z"), "- [x] a #z @done(1)  "),
        ("- [ ] a due:2026-01-01 b", ("set_due", date(2027, 2, 3)), "- [ ] a due:2027-02-03 b"),
        ("- [ ] a due:2026-01-01", ("set_due", None), "- [ ] a"),
        (
            "1.\t[ ] a\r\n",
            ("set_hidden", "b", {"k": "v"}),
            "1.\t[ ] a\r\n  \t<!-- bot: b k=v -->\r\n",
        ),
        ("- [ ] a\n  - [ ] b", ("ask", "Which?"), f"- [ ] a\n  > {Q}\n  - [ ] b"),
        (f"- [ ] a\n  > {DONE}\n  >\n", ("ask", "Which?"), f"- [ ] a\n  > {Q}\n  >\n"),
        (f"- [ ] a\n  > {DONE} b", ("ask", "Which?"), f"- [ ] a\n  > {DONE} b\n  >\n  > {Q}\n"),
        ("- [ ] a\n  > ```\n", ("ask", "Which?"), f"- [ ] a\n  > ```\n  > ```\n  >\n  > {Q}\n"),
        (
            f"- [ ] a\n  > Answer: b\n  > {Q}\n",
            ("suggest", "c"),
            f"- [ ] a\n  > <!-- bot: suggested --> c\n  >\n  > Answer: b\n  > {Q}\n",
        ),
    ],
)
def test_an_edit_changes_only_what_it_is_about(before, call, after):
    assert edit(before, *call) == after


@pytest.mark.parametrize("question", ["Which?", "Which of these? " * 9])
@pytest.mark.parametrize("typed", [" my words", "mine", " Answer: this", " Answer:"])
def test_retiring_a_question_keeps_what_was_typed_after_it(question, typed):
    text = edit("- [ ] a\n", "ask", question).rstrip("\n") + typed
    document = parse(text)
    editor = Editor(document)
    editor.retire(document.tasks[0], document.tasks[0].question, "Archived: done")
    assert editor.render() == f"- [ ] a\n  > {DONE}{typed}"


def test_a_question_reuses_the_line_archived_with_it():
    document = parse("- [ ] a\n  > <!-- bot: question: Old? --> Answer: b\n  > c\n")
    [task] = document.tasks
    editor = Editor(document)
    editor.ask(task, "Which?")
    editor.retire(task, answers_of(task)[0], "Archived: done")
    assert editor.render() == f"- [ ] a\n  > {Q}\n  >\n"


def test_a_note_comes_and_goes_in_one_line_and_leaves_other_notes():
    noted = edit(f"- [ ] a\n  > <!-- bot: note: theirs -->\n  > {Q}\n", "set_note", "b", "Held?")
    assert [marker.text for marker in parse(noted).tasks[0].markers] == [
        "theirs",
        "Held?",
        "Which?",
    ]
    assert edit(noted, "set_note", "b", "Held?") == noted
    cleared = edit(noted, "set_note", "b", None)
    assert cleared == noted.replace(" <!-- bot: note: Held? (via b) -->", "")
    assert edit(cleared, "set_note", "b", "Held?") == noted


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "## Work\n\n- [ ] t\n\n## Bot Log\n\n- e\n"),
        (
            "```\r\na",
            "```\r\na\r\n```\r\n\r\n## Work\r\n\r\n- [ ] t\r\n\r\n## Bot Log\r\n\r\n- e\r\n",
        ),
        ("## Bot Log\n<!-- a\n", "## Work\n\n- [ ] t\n\n## Bot Log\n<!-- a\n-->\n\n- e\n"),
        ("# work\n* a\n\n# B\n", "# work\n* a\n* [ ] t\n\n# B\n\n## Bot Log\n\n- e\n"),
    ],
)
def test_tasks_and_log_entries_go_to_the_end_of_their_sections(before, after):
    editor = Editor(parse(before))
    editor.log("e")
    editor.add_item("Work", ["[ ] t"])
    assert editor.render() == after


def retire_answers(text):
    document = parse(text)
    editor = Editor(document)
    for task in document.tasks:
        for answer in answers_of(task):
            editor.retire(task, answer, "Archived: done")
    return parse(editor.render())


@pytest.mark.parametrize("answer", ["Answer: a", "Answer: a\nb", "> Answer: a"])
@pytest.mark.parametrize("mine", ["  > Mine", "  - [ ] Mine", "    Mine", "  Answer: Mine"])
def test_retiring_an_unindented_answer_pulls_nothing_into_the_task(answer, mine):
    after = retire_answers(f"- [ ] T\n  > {Q}\n{answer}\n\n{mine}\n")
    assert (after.tasks[0].end, after.tasks[0].question) == (2, None)
    assert after.text.endswith(f"\n{mine}\n")


def test_retiring_a_quoted_answer_leaves_the_quoted_task_after_it():
    after = retire_answers(f"- [ ] T\n  > {Q}\n> Answer: a\n  > - [ ] Mine\n")
    assert [task.head.title for task in after.tasks] == ["T", "Mine"]


@pytest.mark.parametrize("answer", ["\n  Answer: a", "  > Answer: a"])
def test_a_question_under_a_child_leaves_the_parent_its_answer(answer):
    document = parse(f"- [ ] P\n  - [ ] C\n{answer}\n")
    editor = Editor(document)
    editor.ask(document.tasks[1], "Which?")
    parent, child = parse(editor.render()).tasks
    assert ([each.text for each in answers_of(parent)], answers_of(child)) == (["a"], ())
    assert child.question.text == "Which?"


@pytest.mark.parametrize(
    "above", [["<div>", Q], ["<div>", "Answer: a", "b", DONE], ["Answer: a", "<div>", DONE]]
)
def test_a_fence_inside_raw_html_hides_no_new_question(above):
    document = parse("\n  > ".join(["- [ ] T", *above, "```"]))
    [task] = document.tasks
    editor = Editor(document)
    for answer in answers_of(task):
        editor.retire(task, answer, "Archived: done")
    editor.suggest(task, "s")
    editor.ask(task, "New?")
    assert parse(editor.render()).tasks[0].question.text == "New?"


def test_a_retired_answer_does_not_join_an_unclosed_fence():
    [task] = retire_answers("- [ ] T\n  > ```\n  Answer: a\n").tasks
    assert [marker.kind for marker in task.markers] == ["archived"]


@pytest.mark.parametrize("between", ["\n", Q])
def test_a_new_title_keeps_the_answer_that_ran_on_from_a_wrapped_one(between):
    [task] = parse(edit(f"- [ ] P\nwrapped{between}Answer: a\n  > b", "set_title", "N")).tasks
    assert (task.head.title, answers_of(task)[0].text, summary_of(task)) == ("N", "a", "b")


def test_whole_lines_are_replaced_and_inserted_with_the_files_line_ends():
    document = parse("- [ ] a\r\n  > b")
    editor = Editor(document)
    editor.replace_lines(1, 2, ["  > c", "  > d"])
    editor.replace_lines(1, 1, ["  > e"])
    editor.set_hidden(document.tasks[0], "b", {})
    assert editor.render() == "- [ ] a\r\n  <!-- bot: b -->\r\n  > e\r\n  > c\r\n  > d"
    with pytest.raises(ValueError, match="never removes"):
        editor.replace_lines(0, 2, ["a"])


@pytest.mark.parametrize("tail", ["%% kanban:settings\n```\n{}\n```\n%%", "<!-- vim: tw=80 -->\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_tools_settings_stay_last(tail, gap):
    editor = Editor(parse(f"## Work\n\n- [ ] a\n{gap}{tail}"))
    editor.add_item("Work", ["[ ] t"])
    editor.log("e")
    assert editor.render() == f"## Work\n\n- [ ] a\n- [ ] t\n\n## Bot Log\n\n- e\n\n{tail}"
