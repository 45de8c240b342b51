from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from mdbridge.document import Editor, Link, flatten, plain, spelling
from mdbridge.document.format1 import title_of
from mdbridge.errors import FileError
from tests.document.readers import answers_of, parse

SYNTAX = [
    *"\\`*_[]()<>&#!~-+=|:.?…1a \n\r\t\xa0\u2060\u2028\x00",
    *["-->", "<!--", "<!-- bot: question: q -->", "Answer:", "**answer**\uff1a", "- [ ] ", "```"],
    *["#agent", "due:2026-01-01", "@done(1)", "&amp;", "https://x.io/", "www.x.io", "\x1b[31m"],
    *["<pre>", "<div>", "1. ", "---", "  > ", "<<<<<<< ", "some longer words " * 3],
    *["%%", "%", "#🏠", "#v1.2", "⏫", "📅 2027-01-15", "🔁 every day", "🆔", "\ufe0f", "🔥", "~~"],
    *["[a:: b]", "(due:: 2027-01-15)", "@{2027-01-15}", "@@{1}", "{", "}", "@", " ^a1", "T-1"],
]
texts = st.lists(st.sampled_from(SYNTAX) | st.characters(), max_size=14).map("".join)
words = texts.filter(plain)

LINES = [
    *["- [ ] T", "- [x] T #old @done(1)", "", "MINE", "- MINE", "```", "# MINE", "<!-- MINE"],
    *["Answer: SAID", "Answer:", "<!-- bot: question: q -->", "<!-- bot: Archived: x -->"],
    *["<!-- bot: question: q --> MINE Answer: SAID", "<!-- bot: suggested --> MINE", "<div>"],
]
PREFIXES = ["", "  ", "  ", "  > ", "  > ", "  > ", "    > ", "> ", "\t"]
lines = st.tuples(st.sampled_from(PREFIXES), st.sampled_from(LINES)).map("".join)
files = st.builds(
    lambda body, end, last: end.join(["- [ ] T", "  <!-- bot: b id=1 -->", *body]) + end * last,
    st.lists(lines, max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)


@given(texts | files)
def test_any_text_is_refused_or_comes_back_unchanged(text):
    try:
        document = parse(text)
    except FileError:
        assert "<<<<<<<" in text
        return
    editor = Editor(document)
    for task in document.tasks:
        editor.replace_tags(task, [], None)
    assert editor.render() == text


def assert_reads_back(task, title):
    assert task.head.title == f"L-1 {plain(title)}".strip()
    assert title_of(task) == task.head.title
    assert (task.head.link, task.head.tags) == (Link("L-1", "https://x.io/(1)"), ("new",))
    assert (task.head.due, task.hidden("b")) == (date(2027, 1, 2), {"id": plain(title)})
    assert answers_of(task) == ()


@given(files, texts, texts)
def test_a_new_task_reads_back_in_any_file(text, title, entry):
    document = parse(text)
    editor = Editor(document)
    head = f"[ ] {spelling.title(title, 'L-1', 'https://x.io/(1)')} #new due:2027-01-02"
    editor.add_item("Tickets", [head, spelling.hidden("b", {"id": plain(title)})])
    editor.log(entry)
    after = parse(editor.render())
    assert after.text.startswith(text)
    assert len(after.tasks) == len(document.tasks) + 1
    assert_reads_back(after.tasks[-1], title)


@given(texts, words, words, words)
def test_edits_read_back(title, suggestion, question, note):
    document = parse("- [ ] T #old\n  - [ ] Child\n")
    task = document.tasks[0]
    editor = Editor(document)
    editor.set_note(task, "b", note)
    editor.ask(task, question)
    editor.suggest(task, suggestion)
    editor.set_hidden(task, "b", {"id": plain(title)})
    editor.set_due(task, date(2027, 1, 2))
    editor.replace_tags(task, ["old"], "new")
    editor.set_title(task, title, "L-1", "https://x.io/(1)")
    task, child = parse(editor.render()).tasks
    assert_reads_back(task, title)
    assert [(marker.kind, marker.text) for marker in task.markers if marker.kind != "note"] == [
        ("suggested", flatten(suggestion)),
        ("question", flatten(question)),
    ]
    assert [marker.text for marker in task.markers if marker.bot] == [flatten(note)]
    assert (child.head.title, child.depth) == ("Child", 1)


ADDITIONS = ["#a:b", "#🏠", "⏫", "🛫 2027-01-01", r"\[k:: v]", "@@{10:00}", "%%p%%", "<!-- p -->"]


@given(
    words,
    st.sampled_from(["L-1 T", "🔥 L-1 T", "~~L-1~~ T", "~~L-1 T~~", "T"]),
    st.lists(st.sampled_from(ADDITIONS), max_size=4).map(" ".join),
    st.sampled_from(["", "^a1", "%% unclosed"]),
    st.sampled_from(["L-1", None]),
)
def test_a_title_reads_back_among_any_additions(title, start, added, last, label):
    label = label or ("L-1" if "L-1" in start else None)
    document = parse(f"- [ ] {start} {added} {last}\n")
    editor = Editor(document)
    editor.set_title(document.tasks[0], title, label)
    editor.replace_tags(document.tasks[0], [], "new")
    editor.set_due(document.tasks[0], date(2027, 1, 2))
    after = parse(editor.render())
    head = after.tasks[0].head
    assert (head.title, head.due) == (f"{label or ''} {plain(title)}".strip(), date(2027, 1, 2))
    assert set(head.tags) == {"new", *document.tasks[0].head.tags}
    assert all(word in after.text for word in added.split())
    assert after.text.endswith(f"{last}\n")


@given(files)
def test_adding_to_tasks_leaves_their_answers_as_they_are(text):
    document = parse(text)
    editor = Editor(document)
    for task in document.tasks:
        editor.set_hidden(task, "b", {"id": "2"})
        editor.set_note(task, "b", "n")
        editor.suggest(task, "s")
        editor.ask(task, "New?")
    after = parse(editor.render())
    assert after.text.count("MINE") == text.count("MINE")
    for old, new in zip(document.tasks, after.tasks, strict=True):
        assert (new.head.title, new.hidden("b")) == (old.head.title, {"id": "2"})
        assert "New?" in [marker.text for marker in new.markers]
        said = [[answer.text.count("SAID") for answer in answers_of(task)] for task in (old, new)]
        assert said[0] == said[1]


@given(files)
def test_retiring_takes_away_the_answers_and_nothing_else(text):
    document = parse(text)
    editor = Editor(document)
    taken = ""
    for task in document.tasks:
        for answer in answers_of(task):
            editor.retire(task, answer, "Archived: done")
            taken += answer.text
    after = parse(editor.render())
    for word in ("MINE", "SAID"):
        assert after.text.count(word) + taken.count(word) == text.count(word)
    assert after.text.count("\n") == text.count("\n")
    assert [(task.head.title, task.depth) for task in after.tasks] == [
        (task.head.title, task.depth) for task in document.tasks
    ]
