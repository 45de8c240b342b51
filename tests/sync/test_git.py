"""A todo file that git tracks: operations that are under way, and linked worktrees."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.app.project import open_project
from tests.contract.steps import forget_local_state
from tests.support.clock import Clock
from tests.support.processes import running, wait_until
from tests.support.todo import answer, entry, retype, tick
from tests.sync.steps import append, asked_word, give_go_ahead, on_board, replies, ticket


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done
    return done.stdout


def commit(folder, text):
    (folder / "code.txt").write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", text)


@pytest.fixture
def repo(clawban, monkeypatch):
    """`main` and `side` clash in code.txt. The first commit has no todo file."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    folder = clawban.folder
    git(folder, "init", "--initial-branch", "main")
    git(folder, "config", "user.name", "Ann")
    git(folder, "config", "user.email", "ann@example.com")
    git(folder, "add", "config")
    git(folder, "commit", "--message", "Set up")
    git(folder, "tag", "first")
    commit(folder, "base")
    git(folder, "checkout", "-b", "side")
    commit(folder, "side")
    git(folder, "format-patch", "-1", "--output", ".git/side.patch")
    git(folder, "checkout", "main")
    commit(folder, "main")
    return folder


@pytest.fixture
def linked(repo, tmp_path_factory):
    """The todo file's copy in a linked worktree."""
    top = tmp_path_factory.mktemp("linked")
    git(repo, "worktree", "add", top, "side")
    return top / "TODO.md"


def watching(clawban):
    """A watcher that would not poll again for an hour."""
    return running(clawban.spawn("watch", "--json", "--settle", "0.1", "--poll", "3600"))


def events_until(watcher, kind):
    events = [json.loads(watcher.stdout.readline())]
    while events[-1]["event"] != kind:
        events.append(json.loads(watcher.stdout.readline()))
    return events


@pytest.mark.parametrize(
    ("begin", "end", "name"),
    [
        ("rebase side", "rebase --abort", "a rebase"),
        ("rebase --apply side", "rebase --abort", "a rebase"),
        ("merge side", "merge --abort", "a merge"),
        ("cherry-pick side", "cherry-pick --abort", "a cherry-pick"),
        ("revert side", "revert --abort", "a revert"),
        ("am .git/side.patch", "am --abort", "`git am`"),
        ("bisect start main first", "bisect reset", "a bisect"),
    ],
)
def test_nothing_writes_the_file_until_git_is_done(clawban, repo, begin, end, name):
    git(repo, *begin.split(), check=False)
    clawban.ok("create", "--title", "Export orders")
    before = clawban.todo.read_bytes()

    [warning] = clawban.ok("sync")["warnings"]
    assert f"in the middle of {name}," in warning
    assert clawban.fails("tidy") == (7, "file_conflict")
    with open_project(repo) as project:
        assert project.sync.run_once_settled().warnings == [warning]
    assert clawban.todo.read_bytes() == before

    git(repo, *end.split())
    assert clawban.ok("sync")["warnings"] == []
    assert entry(clawban.todo, "T-2")


def test_a_watcher_says_so_once_and_catches_up_by_itself(clawban, repo):
    with watching(clawban) as watcher:
        git(repo, "rebase", "side", check=False)
        clawban.ok("create", "--title", "Export orders")
        assert "a rebase" in events_until(watcher, "warning")[-1]["message"]
        clawban.ok("comment", "T-1", "--text", "Postgres")
        assert len(events_until(watcher, "reopened")) == 1

        git(repo, "add", "code.txt")
        git(repo, "-c", "core.editor=true", "rebase", "--continue")

        assert "warning" not in (event["event"] for event in events_until(watcher, "added"))
    assert entry(clawban.todo, "T-2")


def test_a_rebase_that_begins_during_a_pass_is_not_disturbed(clawban, repo, monkeypatch):
    def while_git_begins(*arguments):
        monkeypatch.setattr(LocalBoard, "changes", changes)
        git(repo, "rebase", "side", check=False)
        return changes(*arguments)

    changes = LocalBoard.changes
    clawban.ok("create", "--title", "Export orders")
    monkeypatch.setattr(LocalBoard, "changes", while_git_begins)

    assert "a rebase" in clawban.ok("sync")["warnings"][0]
    assert git(repo, "status", "--porcelain", "TODO.md") == ""


def test_a_file_that_a_bisect_has_left_behind_is_not_made_anew(clawban, repo):
    git(repo, "bisect", "start")
    git(repo, "checkout", "first")

    clawban.ok("sync")

    assert not clawban.todo.exists()


def test_a_file_that_git_does_not_track_is_synced_as_ever(clawban, repo):
    clawban.configure(file="OWN.md")
    git(repo, "merge", "side", check=False)

    assert clawban.ok("sync")["warnings"] == []
    assert entry(repo / "OWN.md", "T-1")


def test_a_version_that_git_passes_through_says_nothing(clawban, repo):
    answer(clawban.todo, "T-1", "Redis")
    tick(clawban.todo, "T-1")
    commit(repo, "second thoughts follow")
    git(repo, "revert", "--no-edit", "HEAD")
    git(repo, "bisect", "start", "HEAD", "HEAD~2")
    assert "Answer: Redis" in clawban.todo.read_text()

    clawban.ok("sync")
    clawban.ok("next")

    assert (replies(clawban), ticket(clawban)["stage"]) == ([], "stage:blocked")


@pytest.mark.parametrize("command", ["sync", "next"])
def test_an_answer_typed_during_a_rebase_outlives_its_abort(clawban, repo, command):
    git(repo, "rebase", "side", check=False)
    answer(clawban.todo, "T-1", "Postgres")
    before = clawban.todo.read_bytes()

    clawban.ok(command)
    assert (clawban.todo.read_bytes(), ticket(clawban)["stage"]) == (before, "stage:backlog")
    git(repo, "rebase", "--abort")
    clawban.ok("sync")

    assert replies(clawban) == ["Postgres"]


@pytest.mark.parametrize("command", ["sync", "next"])
def test_a_linked_worktrees_answer_waits_for_the_go_ahead_and_goes_once(clawban, linked, command):
    clawban.ok(command)
    answer(linked, "T-1", "Postgres")
    tick(linked, "T-1")
    before = linked.read_bytes()
    for each in (["sync", "--dry-run"], ["next"], ["sync", "--yes"], ["sync"]):
        clawban.ok(*each)
    assert replies(clawban) == []
    assert f'the answer "Postgres" comes from the copy {linked}.' in clawban.todo.read_text()

    give_go_ahead(clawban.todo)
    for _ in range(2):
        clawban.ok(command)
        assert (replies(clawban), ticket(clawban)["stage"]) == (["Postgres"], "stage:backlog")
        forget_local_state(clawban)
    clawban.ok("sync")
    assert "confirm-" not in clawban.todo.read_text()
    assert linked.read_bytes() == before


def test_a_go_ahead_in_a_copy_confirms_nothing(clawban, linked):
    answer(linked, "T-1", "Postgres")
    clawban.ok("sync")
    retype(linked, "T-1", "#blocked", f"#blocked {asked_word(clawban.todo)}")
    clawban.ok("sync")
    assert replies(clawban) == []

    retype(linked, "T-1", "Postgres", "")
    clawban.ok("sync")
    assert "confirm-" not in clawban.todo.read_text()


def test_a_watcher_sees_a_save_in_a_worktree_that_is_younger_than_it(clawban, repo, request):
    clawban.ok("create", "--title", "Export orders")
    with watching(clawban) as watcher:
        events_until(watcher, "added")
        answer(request.getfixturevalue("linked"), "T-1", "Postgres")
        wait_until(lambda: "confirm-" in clawban.todo.read_text(), watcher)
        give_go_ahead(clawban.todo)
        wait_until(lambda: replies(clawban), watcher)
    assert replies(clawban) == ["Postgres"]


BOB = "Bob <bob@example.com>"
EDITS = {
    "answer": lambda todo: answer(todo, "T-1", "Drop user_data."),
    "tick": lambda todo: tick(todo, "T-1"),
    "move": lambda todo: retype(todo, "T-1", "#blocked", "#backlog"),
    "rename": lambda todo: retype(todo, "T-1", "Keep carts", "Drop carts"),
    "due": lambda todo: retype(todo, "T-1", "#blocked", "#blocked due:2031-01-02"),
    "description": lambda todo: retype(todo, "T-1", "-->\n", "-->\n  > Drop it all.\n  >\n"),
    "task": lambda todo: append(todo, "\n- [ ] Mail the keys #agent\n  > To me.\n"),
}


def board(clawban):
    return ticket(clawban), replies(clawban), on_board(clawban, "SELECT id FROM tickets")


def prepare_branch(clawban, edit, author=BOB):
    """Commit an edit on the branch `theirs`, and come back."""
    git(clawban.folder, "switch", "--create", "theirs")
    edit(clawban.todo)
    git(clawban.folder, "commit", "--all", "--message", "Edit", "--author", author)
    git(clawban.folder, "switch", "main")
    clawban.ok("sync")


@pytest.mark.parametrize("kind", EDITS)
def test_another_authors_edit_waits_for_the_go_ahead(clawban, repo, kind):
    prepare_branch(clawban, EDITS[kind])
    before = board(clawban)
    git(repo, "pull", ".", "theirs")
    append(clawban.todo, "\nA note of my own.\n")

    for command in (["next"], ["sync"], ["sync", "--yes"]):
        clawban.ok(*command)
    assert board(clawban) == before
    assert "comes from a commit by Bob." in clawban.todo.read_text()

    give_go_ahead(clawban.todo)
    assert clawban.ok("sync")["held"] == []
    assert board(clawban) != before
    assert "confirm-" not in clawban.todo.read_text() + repr(board(clawban))


@pytest.mark.parametrize(
    ("command", "author", "is_held"),
    [
        ("switch theirs", "Ann <ann@example.com>", True),
        ("pull . theirs", "Ann at home <Ann@example.com>", False),
        ("merge --no-ff --no-edit theirs", BOB, True),
        ("merge --no-ff --no-commit theirs", BOB, True),
        ("merge --squash theirs", BOB, True),
        ("rebase theirs", BOB, True),
        ("cherry-pick theirs", BOB, True),
        ("reset --hard theirs", BOB, True),
        ("restore --source theirs --staged --worktree TODO.md", BOB, True),
    ],
)
def test_how_an_answer_came_decides(clawban, repo, command, author, is_held):
    prepare_branch(clawban, EDITS["answer"], author)
    git(repo, *command.split())
    clawban.ok("next")
    clawban.ok("sync")
    assert replies(clawban) == ([] if is_held else ["Drop user_data."])


def test_a_hold_outlives_a_formatter_and_lost_state_but_not_the_persons_own_answer(clawban, repo):
    prepare_branch(clawban, EDITS["answer"])
    git(repo, "pull", ".", "theirs")
    clawban.ok("sync")
    retype(clawban.todo, "T-1", "Answer: Drop user_data.", "Answer: Drop user\\_data. Now.")
    clawban.ok("sync")
    forget_local_state(clawban)
    clawban.ok("sync")
    assert replies(clawban) == []

    retype(clawban.todo, "T-1", "Answer: Drop user\\_data. Now.", "Answer: Keep it.")
    assert (clawban.ok("sync")["held"], replies(clawban)) == ([], ["Keep it."])


def test_a_go_ahead_that_git_brings_confirms_nothing(clawban, repo):
    prepare_branch(clawban, EDITS["answer"])
    git(repo, "pull", ".", "theirs")
    clawban.ok("sync")
    git(repo, "commit", "--all", "--message", "Note")
    git(repo, "switch", "--create", "again")
    give_go_ahead(clawban.todo)
    git(repo, "commit", "--all", "--message", "Approve", "--author", BOB)
    git(repo, "switch", "main")
    git(repo, "pull", ".", "again")
    append(clawban.todo, "\nA note of my own.\n")

    for _ in range(2):
        clawban.ok("sync")
    assert replies(clawban) == []

    give_go_ahead(clawban.todo)
    clawban.ok("sync")
    assert replies(clawban) == ["Drop user_data."]


def test_a_tracked_sibling_is_no_conflict_copy(clawban, repo):
    sibling = repo / "TODO-old.md"
    sibling.write_text(clawban.todo.read_text())
    answer(sibling, "T-1", "Redis")
    git(repo, "add", sibling)
    assert (clawban.ok("sync")["warnings"], replies(clawban)) == ([], [])


@pytest.mark.parametrize("project", [".", "another"])
def test_an_agents_worktree_does_not_speak_for_the_person(clawban, repo, project):
    top = repo / project / ".clawban" / "worktrees" / "T-1"
    git(repo, "worktree", "add", top, "side")
    answer(top / "TODO.md", "T-1", "I approve of myself")

    clawban.ok("sync")
    clawban.ok("next")

    assert replies(clawban) == []


def test_a_checkout_costs_next_no_wait_and_then_no_work(clawban, repo, request, monkeypatch):
    def forbidden(*arguments, **_):
        pytest.fail(f"Called with {arguments}")

    clawban.ok("sync")
    clawban.configure(settle=3600)
    request.getfixturevalue("linked")
    monkeypatch.setattr("clawban.app.sync.time", SimpleNamespace(sleep=forbidden))
    assert clawban.run("next").stderr == ""

    monkeypatch.setattr("subprocess.Popen", forbidden)
    monkeypatch.setattr("mdbridge.file.read", forbidden)
    assert clawban.run("next").stderr == ""


def test_a_broken_copy_is_told_of_once(clawban, linked):
    append(linked, "<<<<<<< HEAD\n=======\n>>>>>>> main\n")

    assert [str(linked) in "".join(clawban.ok("sync")["warnings"]) for _ in "12"] == [True, False]


def test_a_copy_that_is_being_typed_in_is_left_for_later(clawban, linked, monkeypatch):
    def type_on():
        retype(linked, "T-1", "Postgres", "Postgres, and")

    clawban.ok("sync")
    clawban.configure(settle=60)
    answer(linked, "T-1", "Postgres")
    clock = Clock(monkeypatch)
    clock.saves(linked, dict.fromkeys(range(0, 600, 30), type_on))

    assert f"{linked} is still being edited" in clawban.run("next").stderr
    assert replies(clawban) == []


def test_a_todo_file_that_sync_creates_is_kept_out_of_git(clawban, repo):
    clawban.configure(file="Plan.md")
    clawban.ok("create", "--title", "Keep carts")
    clawban.ok("sync")
    assert "Keep carts" in (repo / "Plan.md").read_text()
    assert "Plan.md" not in git(repo, "status", "--porcelain")


def test_a_todo_file_that_the_person_creates_is_left_to_git(clawban, repo):
    clawban.configure(file="Plan.md")
    (repo / "Plan.md").write_text("- [ ] Keep carts #agent\n")
    clawban.ok("sync")
    assert "?? Plan.md" in git(repo, "status", "--porcelain")
