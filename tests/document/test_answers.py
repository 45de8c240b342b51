"""How far an answer runs, under a task that is no format 1 ticket."""

import pytest

from mdbridge.document.spelling import END_OF_ANSWER
from tests.document.readers import answers_of, parse
from tests.document.test_editing import DONE, Q, edit, retire_answers

FORMAT_1 = "<!-- bot: b ticket=1 -->"
FORMAT_2 = "<!-- bot: b v=2 t=1 -->"


def answers(text):
    return [answer.text for task in parse(text).tasks for answer in answers_of(task)]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (" Answer: a, because we\n  already do.", "a, because we\nalready do."),
        (" Answer: a\n\n  b\n  > c", "a\n\nb\nc"),
        (" Answer: both\n  - a\n  - b\n  - [ ] Mine\n\n  Mine", "both\n- a\n- b"),
        (" Answer:\n  ```\n  %%a%%\n\n  ```\n  <!-- bot: note: n -->\n  Mine", "```\n%%a%%\n\n```"),
        ("\n  > a", "a"),
        ("\n\n  A: a", "A: a"),
        (" a\n  b", "a\nb"),
        ("\n  > a\n  Answer: b", "a\nb"),
        (" Answer: **Answer:** a", "a"),
        (" Answer:\n  >\n  > answer: a\n  > b", "a\nb"),
        (" Answer: a\nb\n\nMine", "a\nb"),
        (" Answer: a\nb\n\n  Mine", "a\nb"),
        ("\na\n```\n- b\n\n```\n- Mine", "a\n```\n- b\n\n```"),
        ("\na\n# Mine", "a"),
        (" Answer: a\nMine\n===", "a"),
        (" Answer: a\n```\n- [ ] Mine", "a"),
        (" Answer: a\n%% kanban:settings Mine\n%%", "a"),
        (" Answer: a %%Mine%% b <!-- Mine -->, `%%c%%`", "a b, `%%c%%`"),
        (" Answer: a %%Mine\n\n  Answer: Mine\n  %% b\n  <!--\n  Mine\n  -->", "a\n\n b"),
        ("\n  > %%Mine\n  > Mine%% a %% Mine\n  > Mine", " a"),
        (f" Answer: a\n  {END_OF_ANSWER}\n  Mine", "a"),
        (f"\n  {END_OF_ANSWER}\n  Answer: a\n\n  Mine", "a"),
    ],
)
def test_an_answer_is_read_whole_and_retired_alone(typed, text):
    before = f"- [ ] T\n  > 100%%\n  > {Q}{typed}\n"
    [answer] = answers_of(parse(before).tasks[0])
    assert (answer.text, answer.question.text) == (text, "Which?")
    after = retire_answers(before)
    assert answers(after.text) == []
    assert after.text.count("\n") == before.count("\n")
    assert after.text.count("Mine") == before.count("Mine")
    assert not set(text.split()) & set(after.text.split()) - {"-", "```"}
    assert answers(edit(after.text, "ask", "Next?")) == []


@pytest.mark.parametrize(
    "body",
    [
        f"> {Q} Answer: %%a%%\n  <!-- b -->",
        f"> {Q}\n\nMine",
        f"> {Q}\n- Mine",
        f"> {Q}\n---",
        f"> {DONE}\n  > Mine",
        "> <!-- bot: question -->\n  > Which?",
        "> %%\n  > Answer: a\n  > %%",
        f"{FORMAT_1}\n  > {Q}\n  > Mine",
        f"{FORMAT_2}\n  > Answer:\n  >\n  > Suggestion: a\n  > b\n  >\n  > {Q}",
        f"{FORMAT_2}\n  > {Q} Answer:\n  >\n  > Not sent: a",
        f"{FORMAT_2}\n  > {DONE} You: my answer: a",
    ],
)
def test_what_is_no_answer(body):
    assert answers(f"- [ ] T\n  {body}\n") == []


def test_an_answer_keeps_its_fingerprint_with_a_label_a_comment_or_another_bullet():
    forms = ["Answer:\n  > - a", "\n  * a", "\n\n  - a %%b%%", "Answer: Answer:\n\n  + a"]
    found = [answers_of(parse(f"- [ ] T\n  > {Q} {form}").tasks[0])[0] for form in forms]
    assert {answer.fingerprint for answer in found} == {"- a"}


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] T\n\n  Mine\n",
        "- [ ] T\n  > d\n  - Mine\n",
        "- [ ] T\n  > d\n\n  > Mine\n",
        "- [ ] T\n  <!-- bot: b id=1 -->\nMine\n",
    ],
)
def test_what_stood_there_before_the_question_is_no_part_of_its_answer(text):
    asked = edit(text, "ask", "Which?")
    assert f"{Q}\n  {END_OF_ANSWER}\n" in asked
    answered = asked.replace(Q, f"{Q} Answer: a")
    assert (answers(asked), answers(answered)) == ([], ["a"])
    assert edit(retire_answers(answered).text, "ask", "Which?") == asked


@pytest.mark.parametrize(
    ("last", "is_stray"),
    [
        (f"{Q} Answer:", True),
        (f"{Q} Answer:\n  >\n  > <!-- bot: suggested --> Suggestion: s", True),
        (f"{DONE} You: a", True),
        (f"{Q} Answer:\n  {END_OF_ANSWER}", False),
        ("<!-- bot: suggested --> Suggestion: s", False),
    ],
)
def test_a_line_that_adjoins_a_tickets_exchange_is_its_row(last, is_stray):
    [task] = parse(f"- [ ] T\n  {FORMAT_2}\n  > {last}\nb\n").tasks
    assert [row.content for row in task.rows if row.is_stray] == ["b"] * is_stray


def test_a_suggestion_does_not_part_a_private_comment():
    text = "- [ ] T\n  > %%\n  > Answer: a\n  > %%\n"
    assert edit(text, "suggest", "s").startswith(text)


def test_a_format_1_ticket_reads_as_it_did():
    text = (
        f"- [ ] T\n  {FORMAT_1}\n  > {Q} Answer: Answer: a %%b%%\n  c\n  - [ ] C\n    > {Q}\n  d\n"
    )
    assert answers(text) == ["Answer: a %%b%%"]
    assert parse(text).tasks[0].rows[-1].content == "d"
