"""Where a quote stands in the file, which lines outside it are an answer, and how it is written."""

import pytest

from mdbridge.document import Editor, parse
from mdbridge.quote.parts import Quote
from mdbridge.quote.place import QuoteInFile

BOT = "clawban"
TITLE = "- [ ] T-1 One\n"
HIDDEN = "<!-- bot: clawban v=2 t=x -->"
TICKET = f"{TITLE}  {HIDDEN}\n"
QUESTION = "<!-- bot: question: Which? -->"
ASKED = f"{TICKET}  > {QUESTION} Answer:"
OTHER_QUESTION = "<!-- bot: question: Lunch? -->"
SUGGESTION = "<!-- bot: suggested --> Suggestion: Cache it."
NOTE = "<!-- bot: note: Gone. (via clawban) -->"
FATE = "Cleared question (answered)"
SENT = f"{TICKET}  > <!-- bot: {FATE} --> You:"
END = "<!-- bot: end of answer -->"


def place_in(text):
    """The place of the first task's quote. The bot is asking wherever its question stands."""
    document = parse(f"{text}\n")
    return QuoteInFile(document, document.tasks[0], BOT, is_asking=QUESTION in text)


def written(text, edit, **options):
    """The file with the edited quote, or None if `write` says that nothing changes."""
    editor = Editor(parse(f"{text}\n"))
    place = QuoteInFile(editor.document, editor.document.tasks[0], BOT, is_asking=QUESTION in text)
    is_changed = place.write(editor, edit(place), **options)
    assert is_changed == (editor.render() != f"{text}\n")
    return editor.render().removesuffix("\n") if is_changed else None


# The file, and the quote's first line and its lines.
PLACES = {
    "a new one goes below the title": ("- [ ] One", 1, []),
    "and below the hidden line": (f"{TICKET}  Mine.", 2, []),
    "it loses one >": (f"{TICKET}  > A\n  > > b", 2, ["A", "> b"]),
    "a blank line does not end it": (f"{TICKET}  > A\n\n  > b", 2, ["A", "", "b"]),
    "other text does": (f"{TICKET}  > A\n\n  Mine.\n\n  > b", 2, ["A"]),
    "a sub-task's quote is not the task's": (f"{TICKET}  - [ ] Two\n    > A", 2, []),
    "the end of an answer is no note": (f"{TICKET}  > A\n  {END}", 2, ["A"]),
}


@pytest.mark.parametrize(("text", "start", "texts"), PLACES.values(), ids=PLACES)
def test_where_the_quote_stands(text, start, texts):
    place = place_in(text)
    assert (place.start, place.end) == (start, start + len(texts))
    assert place.quote_alone.texts == texts


ANSWERS = {
    "it runs on without >": (f"{ASKED} A\n  b\n\n  c", "A\nb\n\nc"),
    "it needs no label below an open question": (f"{ASKED}\n\n  A", "A"),
    "it stops at a sub-task": (f"{ASKED} A\n  - [ ] Two\n\n  b", "A"),
    "it stops at a marker": (f"{ASKED} A\n  {END}\n\n  Mine.", "A"),
    "it stops at an empty comment": (f"{ASKED} A\n  <!-- -->\n  Mine.", "A"),
    "below that, a label starts one": (f"{ASKED}\n  {END}\n  Mine.\n\n  Answer: A", "A"),
    "a label starts one with no question": (f"{TICKET}  > One.\n\n  Answer: A", "A"),
    "and above the quote": (f"{TICKET}  Answer: A\n  > {QUESTION}", "A"),
    "and below a suggestion": (f"{ASKED}\n  > {SUGGESTION}\n\n  Answer: A", "A"),
    "it may part the quote": (f"{ASKED}\n\n  A\n\n  > {SUGGESTION}\n  >\n  > Answer: b", "A\n\nb"),
    "a label in code starts none": (f"{TICKET}  ```\n  Answer: A\n  ```", ""),
    "nor does a private one": (f"{TICKET}  %%\n  Answer: A\n  %%", ""),
    "notes below a description are none": (f"{TICKET}  > One.\n\n  Mine.", ""),
    "nor are notes below a sent answer": (f"{SENT} A\n\n  Mine.", "A"),
    "another bot's answer is none": (f"{TICKET}  > {OTHER_QUESTION}\n\n  Answer: A", ""),
    "also outside the quote": (f"{TICKET}  {OTHER_QUESTION}\n  Answer: A", ""),
}


@pytest.mark.parametrize(("text", "typed"), ANSWERS.values(), ids=ANSWERS)
def test_an_answer_outside_the_quote(text, typed):
    place = place_in(text)
    assert (place.quote.typed, place.why_unclear()) == (typed, None)


UNCLOSED = "opens a code block or a comment, and nothing closes it."
HELD = {
    "an open fence": (f"{ASKED}\n  > ```py", f'"```py" {UNCLOSED}'),
    "an open private span": (f"{ASKED} A %%b", f'"%%b" {UNCLOSED}'),
    "with its note": (f"{TICKET}  > {NOTE}\n  >\n  > %%b", f'"%%b" {UNCLOSED}'),
    "one outside the quote": (f"{ASKED}\n  {END}\n  Answer: %%b", f'"%%b" {UNCLOSED}'),
    "a fence that takes in a task": (f"{ASKED}\n```\n- [ ] Two\n```", f'"```" {UNCLOSED}'),
    "a note that was typed over": (f"{TICKET}  > Not sent: Redis.", "note was typed over"),
    "a quoted hidden line": (f"{TITLE}  > {HIDDEN}", "below the title must stand alone"),
    "an answer on the hidden line": (f"{TITLE}  {HIDDEN} Answer: A", "must stand alone"),
    "a copy of the question": (f"{ASKED}\n\n  {QUESTION} Answer: A", "question stands here twice"),
    "text below a suggestion": (f"{ASKED}\n  > {SUGGESTION}\n\n  A", "Start its lines with >"),
    "text below an answer to no question": (f"{TICKET}  > Answer: A\n\n  b", "lines with >"),
    "text right below a sent answer": (f"{SENT} A\n  b", "Start its lines with >"),
    "a second paragraph among notes": (f"{TICKET}  Answer: A\n\n  b", "Start its lines with >"),
    "a bullet beside the ticket": (f"{TICKET}  > Answer: A\n- b", "Indent it"),
    "a list that a colon leads to": (f"{TICKET}  > Answer: These:\n\n- b", "Indent it"),
}


@pytest.mark.parametrize(("text", "reason"), HELD.values(), ids=HELD)
def test_why_an_answer_is_held(text, reason):
    assert reason in place_in(text).why_unclear()


# The file, the lines of the new quote, and the new file.
WRITES = {
    "the same quote changes nothing": (f"{TICKET}  >A", ["A"], None),
    "a new quote is indented under its task": (
        "10. [ ] One",
        ["A", ""],
        "10. [ ] One\n    > A\n    >",
    ),
    "unchanged lines keep their bytes": (
        f"{TICKET}  > A\n  >b",
        ["C", "b"],
        f"{TICKET}  > C\n  >b",
    ),
    "a blank line in it gets its >": (
        f"{TICKET}  > A\n\n  > b",
        ["A", "", "C"],
        f"{TICKET}  > A\n  >\n  > C",
    ),
    "no line is removed": (f"{TICKET}  > A\n  > b", ["C"], f"{TICKET}  > C\n  >"),
    "an unindented line gets no >": (
        f"{TICKET}  > A\nb",
        ["A", "b", "c"],
        f"{TICKET}  > A\nb\n  > c",
    ),
    "notes below it are marked off": (
        f"{TICKET}\n  Mine.",
        ["A"],
        f"{TICKET}  > A\n  {END}\n\n  Mine.",
    ),
    "but only once": (f"{TICKET}  {END}\n  Mine.", ["A"], f"{TICKET}  > A\n  {END}\n  Mine."),
    "the next task is no note": (f"{TICKET}- [ ] Two", ["A"], f"{TICKET}  > A\n- [ ] Two"),
    "nor is a heading": (f"{TICKET}# Two", ["A"], f"{TICKET}  > A\n# Two"),
    "a bullet may be one": (f"{TICKET}- Mine.", ["A"], f"{TICKET}  > A\n  {END}\n- Mine."),
    "another bot's answer is not marked off": (
        f"{TICKET}\n  No.",
        [OTHER_QUESTION],
        f"{TICKET}  > {OTHER_QUESTION}\n\n  No.",
    ),
    "a note that a sub-task has cut off is cleared": (
        f"{TICKET}  > A\n  - [ ] Two\n\n  > {NOTE}",
        ["A"],
        f"{TICKET}  > A\n  - [ ] Two\n\n  >",
    ),
}


@pytest.mark.parametrize(("before", "texts", "after"), WRITES.values(), ids=WRITES)
def test_writing_a_quote(before, texts, after):
    assert written(before, lambda _: Quote(texts, BOT)) == after


SENT_ANSWERS = {
    "its lines get their >": (f"{ASKED} A\n\n  b", f"{SENT} A\n  >\n  > b"),
    "from among notes it moves up": (
        f"{TICKET}  > {QUESTION}\n  {END}\n  Mine.\n\n  Answer: A",
        f"{SENT.removesuffix(' You:')}\n  >\n  > You: A\n  {END}\n  Mine.\n\n",
    ),
}


@pytest.mark.parametrize(("before", "after"), SENT_ANSWERS.values(), ids=SENT_ANSWERS)
def test_a_sent_answer_joins_the_quote(before, after):
    assert (
        written(
            before, lambda place: place.quote.with_question_archived(FATE), takes_in_answer=True
        )
        == after
    )


@pytest.mark.parametrize(("is_upgrade", "end"), [(False, ""), (True, f"  {END}\n")])
def test_only_an_upgrade_marks_off_the_text_below_an_open_question(is_upgrade, end):
    text = written(
        f"{ASKED}\n\n  A", lambda place: place.quote_alone.with_note("Gone."), is_upgrade=is_upgrade
    )
    assert text == f"{ASKED}\n  >\n  > {NOTE}\n{end}\n  A"
