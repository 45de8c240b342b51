import pytest

from mdbridge.document import MAX_CHARACTERS, MAX_LINES, MAX_NESTING, Editor, summarise
from mdbridge.document.format1 import summary_of
from mdbridge.errors import FileError
from tests.document.readers import answers_of, parse

Q = "<!-- bot: question: Which? -->"
CLEAN = f"- [x] Ship it #now\n  <!-- bot: b id=1 -->\n  > Soon.\n  >\n  > {Q} Answer: This one\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("- [x]", "* [X]"),
        CLEAN.replace("- [x]", "1) [x]").replace("\n  ", "\n   "),
        CLEAN.replace("- [x]", "-\t[x]").replace("\n  ", "\n\t"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("Answer: ", "ANSWER\uff1a"),
        "---\n- [ ] Not a task\n---\n" + CLEAN,
        "A\u2028line\x0cof text\n\n" + CLEAN,
        "".join(f"> {line}\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    [task] = parse(text).tasks
    [answer] = answers_of(task)
    assert (task.checked, task.head.title, task.head.tags) == (True, "Ship it", ("now",))
    assert (task.hidden("b"), summary_of(task)) == ({"id": "1"}, "Soon.")
    assert (answer.question.text, answer.fingerprint) == ("Which?", "This one")


@pytest.mark.parametrize(
    ("body", "text", "asked"),
    [
        (f"\n  > {Q}\n  > Answer: a\n  > b", "a\nb", True),
        (f"\n  > {Q}\n  Answer: a\n  b", "a\nb", True),
        (f"\n  > {Q}\nAnswer: a\nb\n\nMine", "a\nb", True),
        (f"\n  > {Q}\n\nAnswer: a\n- [ ] Mine", "a", True),
        (f"\n  > {Q}\n> Answer: a", "a", True),
        (f"\n  > {Q} **Answer**: a", "a", True),
        (f"\n  > {Q}\n  > **Answer: a**", "a", True),
        (f"\n  > {Q} Answer:\n  > a", "a", True),
        (f"\n  > {Q} Answer: a\n  > Answer: b", "a\nb", True),
        (f"\n  > {Q} Answer: a\n  > ```\n  > {Q}\n  > ```", f"a\n```\n{Q}\n```", True),
        (f"\n  > {Q} Answer: a\n  > <!-- bot: note: n -->\n  > b", "a\n\nb", True),
        (f"\n  > {Q} Answer: a\n  <!-- bot: note: n -->\n  > Mine", "a", True),
        (f"\n  > {Q} Answer: a\n  > - [ ] b", "a\n- [ ] b", True),
        (f"\n  > Answer: a {Q}", "a", True),
        (f"\n  > Answer: a\n  >\n  > <!-- bot: suggested -->\n  >\n  > {Q}", "a", True),
        ("\n  > <!-- bot: question: Which? Answer: a -->", "a", True),
        ("\n  > <!-- bot: question: Which\n  > one? --> Answer: a", "a", True),
        (f" {Q} Answer: a @done(2026-01-01)", "a", True),
        ("\nAnswer: a", "a", False),
        ("\n  <!-- bot: b id=1 -->\n  Answer: a\n  - [ ] Mine", "a", False),
        ("\n  > Soon.\nAnswer: a", "a", False),
        ("\n  > <!-- bot: Archived: x --> Answer: a", "a", False),
        ("\n  > <!-- bot: suggested --> Mine Answer: a", "a", False),
    ],
)
def test_an_answer_is_found_and_retired_in_every_form(body, text, asked):
    document = parse(f"- [ ] T{body}\n")
    task = document.tasks[0]
    [answer] = answers_of(task)
    assert (task.head.title, answer.text, answer.question is not None) == ("T", text, asked)
    editor = Editor(document)
    editor.retire(task, answer, "Archived: done")
    after = parse(editor.render())
    assert (after.tasks[0].head.title, answers_of(after.tasks[0]), after.tasks[0].question) == (
        "T",
        (),
        None,
    )
    assert [each.text for each in after.tasks[0].markers if each.kind == "archived"] == ["done"]
    assert after.text.count("\n") == document.text.count("\n")
    assert after.text.count("Mine") == body.count("Mine")


@pytest.mark.parametrize(
    "body",
    [
        " Fix the answer: field",
        f"\n  > {Q} Answer: ",
        "\n  > The answer: is not here",
        "\n  > ```\n  > Answer: a\n  > ```",
        "\n\n      Answer: a",
        "\n  <!--\n  Answer: a\n  -->",
        "\n  - [ ] Child\n    > Answer: a",
        "\n\n# Notes\nAnswer: a",
        "\n  <!-- bot: b id=1 -->\n  <!-- bot: b id=2 -->\n  > Answer: for a deleted title",
    ],
)
def test_what_is_no_answer(body):
    assert answers_of(parse(f"- [ ] T{body}\n").tasks[0]) == ()


def test_an_outdented_answer_belongs_to_the_question_above_it():
    parent, child = parse(f"- [ ] P\n  - [ ] C\n    > {Q}\n  Answer: a\n").tasks
    assert (len(answers_of(parent)), len(answers_of(child)), parent.end, child.end) == (0, 1, 4, 4)


def fingerprint(answer):
    return answers_of(parse(f"- [ ] T\n  > Answer: {answer}").tasks[0])[0].fingerprint


@pytest.mark.parametrize(
    ("typed", "rewritten"),
    [
        ("a_b 2 * 3 [x] a&b", r"a\_b 2 \* 3 \[x] a\&b"),
        ("_a_ __b__ &eacute;", "*a* **b** é"),
        ("https://x.io/_a_/%20b. me@x.io", "<https://x.io/_a_/%20b>. <me@x.io>"),
        ("www.x.io", "[www.x.io](http://www.x.io)"),
        ("a\n  > * b\n  > 1) c", "a\n  >\n  > - b\n  >\n  > 1. c"),
    ],
)
def test_rewriting_keeps_the_fingerprint(typed, rewritten):
    assert fingerprint(typed) == fingerprint(rewritten)


@pytest.mark.parametrize(
    ("one", "other"),
    [("a < b", "a > b"), ("[a](x)", "[a](y)"), ("2*3*4", "234"), ("<b>", "<i>"), ("👍", "👎")],
)
def test_another_meaning_is_another_fingerprint(one, other):
    assert fingerprint(one) != fingerprint(other)


def test_tags_and_dates_are_only_words_of_their_own():
    [task] = parse(r"- [ ] C# #12 `a #b` [c #d](e) #In\_Review #日本 due:2026-13-01").tasks
    assert (task.head.tags, task.head.due) == (("in_review", "日本"), None)
    assert task.head.title == "C# #12 `a #b` [c #d](e) due:2026-13-01"


@pytest.mark.parametrize("text", ["-", "    - [ ] a", "```\n- [ ] a", "<div>\n- [ ] a", "- [ ]a"])
def test_what_is_no_task(text):
    assert parse(text).tasks == ()


def test_a_summary_is_the_first_words_of_a_body():
    assert (
        summarise("<!-- form -->\n## Bug\n\nIt <b>*breaks*</b>\nhere.\n\nMore") == "It breaks here."
    )
    assert len(summarise("word " * 100)) <= 160


def test_a_conflict_is_refused_outside_code():
    conflict = "<<<<<<< HEAD\n- [ ] a\n=======\n- [x] a\n>>>>>>> other\n"
    assert parse(f"```\n{conflict}```\n").tasks == ()
    with pytest.raises(FileError, match="line 1") as refusal:
        parse(conflict)
    assert refusal.value.code == "file_conflict"


def nested(depth):
    return "".join(f"{'  ' * level}- [ ] a\n" for level in range(depth))


def test_the_deepest_nesting_loses_no_task():
    assert len(parse(nested(MAX_NESTING // 2 - 1)).tasks) == MAX_NESTING // 2 - 1


@pytest.mark.parametrize(
    ("unit", "count"),
    [("a", MAX_CHARACTERS + 1), ("\n", MAX_LINES + 1), (">", 5000), (nested(MAX_NESTING), 1)],
    ids=["characters", "lines", "quotes", "lists"],
)
def test_past_a_limit_is_too_large(unit, count):
    with pytest.raises(FileError) as refusal:
        parse(unit * count)
    assert refusal.value.code == "too_large"
