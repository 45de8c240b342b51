"""The brief, the rules and the news, where no platform makes a difference."""

import subprocess

import pytest

from tests.support import todo
from tests.support.cli import Clawban


def rules_file(clawban):
    return clawban.folder / "config" / "rules.md"


def context(clawban, ticket="T-1"):
    return clawban.ok("show", ticket)["ticket"]["context"]


def test_words_in_the_file_stop_a_completion_with_no_watcher(clawban):
    clawban.configure(settle=0)
    clawban.ok("ask", "T-1", "--text", "Which?")
    clawban.ok("sync")
    clawban.ok("start", "T-1")
    todo.answer(clawban.todo, "T-1", "STOP, use Postgres")

    refused = clawban.run("complete", "T-1", "--summary", "Done")

    assert refused.exit_code == 5
    assert "me wrote:\n  STOP, use Postgres" in refused.stderr


@pytest.mark.parametrize(
    ("answer", "rules"),
    [
        ("Yes.\nAlways: test\nalways: lint <!-- Bob won't -->", "- test (T-1)\n- lint (T-1)\n"),
        ("%%\nAlways: hidden\n%%\nAlways: use `%%a%%`", "- use `%%a%%` (T-1)\n"),
        ("```\nAlways: code\n```\n> Always: quoted\n\nNot always: so\nAlways:", ""),
    ],
)
def test_which_lines_become_rules(clawban, answer, rules):
    rules_file(clawban).touch()

    for _ in range(2):
        clawban.ok("comment", "T-1", "--text", answer)

    assert rules_file(clawban).read_text() == rules


def test_a_worktree_gets_the_main_rules_and_records_its_own_branch(clawban, tmp_path_factory):
    linked = Clawban(tmp_path_factory.mktemp("linked") / "carts", clawban.env)
    rules_file(clawban).write_text("Use tabs.")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for step in (
        ["init"],
        ["add", "config"],
        ["commit", "-mA"],
        ["worktree", "add", linked.folder],
    ):
        subprocess.run([*git, *step], cwd=clawban.folder, check=True, capture_output=True)
    rules_file(linked).write_text("Anything goes.")

    linked.ok("complete", "T-1", "--summary", "Done")

    assert context(linked)["rules"] == "Use tabs."
    assert "Branch `carts`" in clawban.run("show", "T-1").stdout


@pytest.mark.parametrize("rules", [0, 15_500, 40_000])
def test_the_brief_keeps_to_its_limit(clawban, rules):
    rules_file(clawban).write_text("r" * rules)
    for number in range(2, 8):
        clawban.ok("create", "Step", "--parent", "T-1")
        clawban.ok("ask", f"T-{number}", "--text", "q" * 3_000)
        clawban.ok("comment", f"T-{number}", "--text", "a" * 3_000)
        clawban.ok("complete", f"T-{number}", "--summary", "c" * 3_000)

    brief = context(clawban)

    texts = [brief["rules"]]
    for each in brief["relatives"]:
        texts += [each["completion"], *(a["question"] + a["text"] for a in each["answers"])]
    assert 15_000 < sum(len(text or "") for text in texts) <= brief["limit"]
    assert ("T-7" in brief["cut"], "T-2" in brief["cut"]) == (True, rules > 0)
    assert ("rules" in brief["cut"]) == (rules > brief["limit"])
    assert len(brief["relatives"]) == 6
