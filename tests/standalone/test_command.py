import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from mdbridge import FileError, TaskError, TodoFile, file
from mdbridge.standalone.cli import main

TEXT = """\
- [ ] Buy milk due:2027-01-15
- [ ] Buy milk powder
- [ ] Choose
  > <!-- bot: question: Which? --> Answer: Use
- [ ] T-1 Synced
  <!-- bot: clawban ticket=local:a#1 -->
  > Answer: for the board
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "TODO.md"
    path.write_text(TEXT)
    return path


def run(command, path, *rest, stdin=None):
    return CliRunner().invoke(main, [command, str(path), *rest], stdin, catch_exceptions=False)


def call(*arguments, **options):
    result = run(*arguments, "--json", **options)
    return result.exit_code, json.loads(result.stdout)


def save_before_each_write(monkeypatch, path, texts):
    saves, replace = iter(texts), file.replace

    def overtaken(*arguments):
        if text := next(saves, None):
            path.write_text(text)
        return replace(*arguments)

    monkeypatch.setattr(file, "replace", overtaken)


def test_list_gives_each_task(path):
    first, _, asked, synced = call("list", path)[1]["tasks"]
    assert (first["line"], first["title"], first["due"]) == (1, "Buy milk", "2027-01-15")
    assert (asked["questions"], asked["answers"][0]["text"]) == (["Which?"], "Use")
    assert synced["synced_by"] == "clawban"


@pytest.mark.parametrize(("name", "index"), [("2", 1), ("POWDER", 1), ("buy milk", 0)])
@pytest.mark.parametrize("command", ["ask", "suggest"])
def test_the_named_task_gets_the_text_once(path, command, name, index):
    results = [call(command, path, name, "--text", "-", stdin="Oat\nmilk?") for _ in range(2)]
    assert [(code, result["changed"]) for code, result in results] == [(0, True), (0, False)]
    task = TodoFile(path).tasks()[index]
    assert task.questions + task.suggestions == ("Oat milk?",)


@pytest.mark.parametrize(
    ("arguments", "exit_code", "code"),
    [
        (["ask", "milk", "--text", "q"], 2, "usage"),
        (["ask", "", "--text", "q"], 2, "usage"),
        (["ask", "1", "--text", " "], 2, "usage"),
        (["ask", "1", "--text", "\udcff"], 2, "usage"),
        (["ask", "1"], 2, "usage"),
        (["ask", "4", "--text", "q"], 4, "not_found"),
        (["clear", "bread"], 4, "not_found"),
        (["ask", "Choose", "--text", "q"], 5, "inconsistent_state"),
        (["clear", "Synced"], 5, "inconsistent_state"),
        (["clear", "Choose", "--answer", ""], 5, "inconsistent_state"),
    ],
)
def test_a_refusal_changes_nothing(path, arguments, exit_code, code):
    status, result = call(arguments[0], path, *arguments[1:])
    assert (status, result["code"], path.read_text()) == (exit_code, code, TEXT)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (None, "unreadable_file"),
        (b"\xff\xfe", "unreadable_file"),
        (b"<<<<<<< a\n", "file_conflict"),
    ],
)
def test_an_unusable_file_is_exit_7(tmp_path, content, code):
    if content:
        (tmp_path / "a.md").write_bytes(content)
    status, result = call("ask", tmp_path / "a.md", "1", "--text", "q")
    assert (status, result["code"]) == (7, code)


@pytest.mark.parametrize(
    ("command", "marker"),
    [("archive", "Archived: moved to Bot Log"), ("clear", "Cleared question")],
)
def test_an_answer_is_retired_in_place_once(path, command, marker):
    [answer] = call("answers", path)[1]["answers"]
    arguments = (command, path, "Choose", "--answer", answer["id"])
    assert call(*arguments)[1]["answers"] == [answer]
    assert call(*arguments)[1]["changed"] is False
    tasks, _, log = path.read_text().partition("\n## Bot Log\n")
    assert tasks == TEXT.replace("question: Which? --> Answer: Use", f"{marker} (answered) -->")
    assert log.endswith("Choose | Q: Which? | A: Use\n") == (command == "archive")


def test_an_answer_edited_during_the_write_is_not_erased(path, monkeypatch):
    todo, edited = TodoFile(path), TEXT.replace("Use", "Use Postgres")
    [answer] = todo.answers()
    save_before_each_write(monkeypatch, path, [edited])
    with pytest.raises(TaskError, match="edited"):
        todo.clear("Choose", answer.id)
    assert path.read_text() == edited


def test_a_second_try_follows_the_task_and_keeps_the_save(path, monkeypatch):
    save_before_each_write(monkeypatch, path, [f"- [ ] New\n{TEXT}"])
    TodoFile(path).ask(1, "Oat?")
    new, milk, *_ = TodoFile(path).tasks()
    assert (new.title, new.questions, milk.questions) == ("New", (), ("Oat?",))


def test_a_file_that_keeps_changing_is_not_written(path, monkeypatch):
    save_before_each_write(monkeypatch, path, (TEXT + "\n" * n for n in range(1, 99)))
    with pytest.raises(FileError, match="kept changing"):
        TodoFile(path).ask(1, "Oat?")
    assert path.read_text().strip() == TEXT.strip()


def test_terminal_escapes_stay_text(path):
    path.write_text("- [ ] a\n  > Answer: \x1b]0;title\x07 b\x9b\n", encoding="utf-8")
    for command in ("list", "answers"):
        assert r"\x1b]0;title\x07 b\x9b" in run(command, path).stdout


@pytest.mark.parametrize("question", ["Which?", "Is *a_b* [ok] | A: at https://x.io/_a?"])
def test_an_archived_question_is_asked_again_only_by_force(path, question):
    path.write_text("- [ ] Choose\n- [ ] Other\n")
    ask = ("ask", path, "Choose", "--text", question)
    call(*ask)
    path.write_text(path.read_text().replace("-->", "--> Answer: a"))
    call("archive", path, "Choose")
    assert call(*ask)[1]["changed"] is False
    assert TodoFile(path).ask("Other", question)
    assert [call(*ask, "--force")[1]["changed"] for _ in range(2)] == [True, False]


def test_text_that_would_make_the_file_unreadable_is_refused(path, monkeypatch):
    monkeypatch.setattr(file, "MAX_BYTES", len(TEXT) + 10)
    status, result = call("suggest", path, "1", "--text", "Oat milk.")
    assert (status, result["code"], path.read_text()) == (7, "too_large", TEXT)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full. To fix: run on Linux")
@pytest.mark.parametrize(
    ("line", "exit_code", "words"),
    [
        ("ask TODO.md 1 --text - </dev/zero", 2, "more than 32 MiB"),
        ("ask TODO.md 1 --text - <&-", 2, "stdin is closed"),
        ("ask TODO.md 1 --text - 0>/dev/null", 2, "stdin cannot be read"),
        ("list /dev/stdin </dev/zero", 7, "larger than 32 MiB"),
        ("list TODO.md >/dev/full", 1, "could not be written"),
        ("list missing.md --json >/dev/full", 1, "could not be written"),
        ("--help >/dev/full", 1, "could not be written"),
        ("clear TODO.md Choose >/dev/full", 1, "A: Use"),
    ],
)
def test_a_broken_stream_is_a_clear_error(path, line, exit_code, words):
    command = ["sh", "-c", f'"$0" -m mdbridge {line}', sys.executable]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr[:7]) == (exit_code, "Error: ")
    assert words in result.stderr
