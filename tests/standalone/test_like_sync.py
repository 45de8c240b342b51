"""The standalone command reads a task as sync reads it, and hands out no private text."""

import json
import random

import pytest

from mdbridge import TodoFile
from tests.standalone.test_command import call, run
from tests.support.cli import Clawban
from tests.sync.steps import replies

Q = "<!-- bot: question: Which? -->"
WORDS = ["Rent", "*flat*", "C#", r"a\_b", "`%%code%%`", "[spec](https://x.io/a)", "日本", "2 * 3"]
PRIVATE = ["%%SECRET%%", "%% SECRET #SECRET due:2030-01-01 %%", "Yes. <!-- SECRET --> Go"]
ADDITIONS = [
    *["#home", "#v1.2", "⏫", "[who:: Ann]", "🛫 2027-01-01", "🔁 every day"],
    *["due:2027-03-01", "📅 2027-02-01", "[due:: 2027-04-01]", "@{2027-05-01}"],
]
AFTER_MARKER = [" Answer: {}", " {} Answer:", " {}", " **Answer:** {}", " Answer: Answer: {}"]
BELOW = [
    *["> {}", ">\n  > {}", "> - {}", "> Answer: {}", "{}", "\n  {}", "Answer: {}"],
    *["> ```\n  > %%code%%\n  > ```", "> %%\n  > SECRET\n  > %%\n  > {}", "> Suggestion: a {}"],
]
TASKS = 25


def phrase(chance, extras):
    rest = chance.choices([*WORDS, *extras], k=chance.randrange(4))
    return " ".join([chance.choice(WORDS), *rest])


def typing(chance):
    """What a person leaves after a question's marker, down to the end of the task."""
    below = chance.choices(BELOW, k=chance.randrange(3))
    first = chance.choice([*AFTER_MARKER, *[" Answer:"] * bool(below)])
    return "\n  ".join(form.format(phrase(chance, PRIVATE)) for form in [first, *below])


@pytest.fixture
def clawban(tmp_path):
    clawban = Clawban(tmp_path)
    clawban.ok("setup", "--adapter", "local")
    clawban.configure(settle=0)
    return clawban


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return TodoFile(path)


@pytest.mark.parametrize("seed", range(2))
def test_both_read_the_same_title_due_date_and_answer(clawban, seed):
    chance = random.Random(seed)
    titles = [f"No{n} {phrase(chance, [*PRIVATE, *ADDITIONS])}" for n in range(TASKS)]
    typed = [typing(chance) for _ in titles]
    own = "".join(f"- [ ] {a} #agent\n  > {Q}{b}\n" for a, b in zip(titles, typed, strict=True))
    tasks = saved(clawban.folder / "own.md", own).tasks()

    saved(clawban.todo, "".join(f"- [ ] {title} #agent\n" for title in titles))
    clawban.ok("sync", "--yes")
    ids = [f"T-{number + 1}" for number in range(TASKS)]
    for id_ in ids:
        clawban.ok("ask", id_, "--text", "Which?")
    clawban.ok("sync")
    first, *rest = clawban.todo.read_text(encoding="utf-8").split(f"{Q} Answer:")
    saved(clawban.todo, first + "".join(Q + a + b for a, b in zip(typed, rest, strict=True)))
    clawban.ok("sync")

    for id_, task in zip(ids, tasks, strict=True):
        ticket = clawban.ok("show", id_)["ticket"]
        assert (task.title, task.due and str(task.due)) == (ticket["title"], ticket["due"])
        assert [answer.text for answer in task.answers] == replies(clawban, id_) != []
    assert "SECRET" not in repr(tasks).upper()


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] T %% SECRET\n  > d",
        "- [ ] T %% a\n  > SECRET %%",
        "- [ ] T\n  > a %%SECRET%% b\n  > <!--\n  > SECRET\n  > -->",
        "- [ ] T\n  > a %% SECRET\n  > SECRET",
        f"- [ ] T\n  > 100%%\n  > {Q} Answer: a %%SECRET%%",
        f"- [ ] T\n  > %% a\n  > {Q} Answer: a %%SECRET%%",
        f"- [ ] T\n  > {Q} Answer: a <!-- SECRET\n  > <!-- bot: note: n -->\n  > SECRET",
        "- [ ] T\n  > %%\n  > <!-- bot: question: SECRET? --> Answer: SECRET\n  > %%",
        "- [ ] T\n  > <!-- bot: question: Which? %%SECRET%% --> Answer: a",
        "- [ ] T\n  > <!-- bot: question: Which? Answer: a %%SECRET%% -->",
        "- [ ] T\n  > <!-- bot: question --> Which %%SECRET%% one? Answer: a",
        "- [ ] T\n  > <!-- bot: suggested --> s %%SECRET%% t %% SECRET",
        "- [ ] T\n  > <!-- bot: suggested --> s %% Answer: SECRET %%",
        f"- [ ] T {Q} Answer: a %%SECRET%%",
        "- [ ] T\n  > Answer: a\n\n  SECRET",
        "- [ ] T\n  Answer: a\n\n  SECRET",
        f"- [ ] T\n  <!-- bot: b ticket=1 -->\n  > {Q} Answer: a %%SECRET%%\n  > %% SECRET",
        "- [ ] T\n  <!-- bot: b ticket=1 -->\n  > %%\n  > Answer: SECRET\n  > %%",
        f"- [ ] T\n  <!-- bot: b v=2 t=1 -->\n  > %%SECRET%%\n  > {Q} Answer: a %%SECRET%%",
        "- [ ] T %% a\n\n%%\n- [ ] SECRET %%b%%\n- [ ] SECRET\n%%",
        "- [ ] T\n  %%\n  - [ ] SECRET\n  %%",
    ],
)
def test_no_field_holds_private_text_and_archiving_keeps_it(tmp_path, text):
    todo = saved(tmp_path / "TODO.md", text)
    [task] = call("list", todo.path)[1]["tasks"]
    archived = call("archive", todo.path, "1")[1]
    assert (task["title"], "SECRET" in json.dumps([task, archived])) == ("T", False)
    assert todo.path.read_text().count("SECRET") == text.count("SECRET")
    assert todo.answers() == []


def test_words_before_the_label_are_the_answer(tmp_path):
    todo = saved(tmp_path / "TODO.md", f"- [ ] T\n  > {Q} Use Redis Answer:\n")
    assert [answer.text for answer in todo.archive("T")] == ["Use Redis"]
    assert todo.path.read_text().count("Redis") == 1


@pytest.mark.parametrize("rest", ["- b", "\n  b"])
def test_an_answer_whose_end_is_unclear_says_so_and_its_rest_stays(tmp_path, rest):
    todo = saved(tmp_path / "TODO.md", f"- [ ] T\n  > Answer: a\n{rest}\n")
    assert "A (may go on in the file): a\n" in run("answers", todo.path).stdout
    assert [(answer.text, answer.is_cut_short) for answer in todo.clear("T")] == [("a", True)]
    assert todo.path.read_text().endswith(f"\n{rest}\n")


@pytest.mark.parametrize("text", ["Use %%time?", "Use %%time or %%capture? " * 5 + "Say."])
def test_a_bots_own_percent_signs_hide_nothing(tmp_path, text):
    todo = saved(tmp_path / "TODO.md", "- [ ] T\n")
    assert (todo.suggest("T", text), todo.ask("T", text)) == (True, True)
    saved(todo.path, todo.path.read_text(encoding="utf-8").rstrip("\n") + " Answer: a\n")
    [task] = todo.tasks()
    assert (task.suggestions, task.questions, task.answers[0].text) == ((text,), (text,), "a")


def test_a_marker_in_a_fence_that_is_never_closed_is_part_of_the_answer(tmp_path):
    todo = saved(tmp_path / "TODO.md", f"- [ ] T\n  > {Q}\n  > ```\n  > {Q} Answer: a\n")
    assert [answer.text for answer in todo.clear("T")] == [f"```\n{Q} Answer: a"]
    assert todo.answers() == []


def test_a_log_entry_under_the_title_with_its_additions_still_counts(tmp_path):
    log = "## Bot Log\n\n- 2027-01-01T09:15Z Rent ⏫ | Q: Which? | A: a\n"
    assert not saved(tmp_path / "TODO.md", f"- [ ] Rent ⏫\n\n{log}").ask("Rent", "Which?")
