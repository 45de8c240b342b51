"""A project that release 0.2.0 wrote goes on, with nothing lost and nothing repeated."""

import shutil

import pytest

from mdbridge.sync import untouched
from tests.app.released import v0_2_0
from tests.support.cli import Clawban
from tests.support.local import LocalPlatform
from tests.work.shop import Shop

TICKET_FIELDS = ("title", "body", "stage", "closed", "assignee", "parent", "due")


class Released(Clawban):
    def __init__(self, folder):
        super().__init__(folder, {"CLAWBAN_USER": "me"})
        v0_2_0.unpack(folder)
        self.board = LocalPlatform()
        self.board.attach(folder)

    def facts(self):
        """All that the board holds but its order, as sentences."""
        queries = [
            *(
                f"SELECT 'T-' || id || ' {field}: ' || {field} FROM tickets WHERE {field} NOT NULL"
                for field in TICKET_FIELDS
            ),
            "SELECT 'T-' || ticket || ' after: T-' || blocker FROM blockers",
            "SELECT 'T-' || ticket || ' comment: ' || body FROM comments",
        ]
        return sorted(fact for query in queries for fact in self.board.sql(query))

    def backlog(self):
        statement = (
            "SELECT id FROM tickets WHERE stage = 'backlog' AND NOT closed ORDER BY position"
        )
        return self.board.sql(statement)


TYPED = [
    "T-11 assignee: me",
    "T-11 body: As CSV.",
    "T-11 closed: 0",
    "T-11 stage: backlog",
    "T-11 title: Export orders",
    "T-2 comment: Plain text",
    "T-2 stage: backlog",
    "T-3 comment: Euros.",
    "T-3 stage: backlog",
    "T-4 body: It takes five seconds.",
    "T-5 title: Add a round logo",
    "T-6 due: 2027-03-01",
    "T-7 after: T-6",
    "T-8 closed: 1",
]
REPLACED = {
    "T-2 stage: blocked",
    "T-3 stage: blocked",
    "T-4 body: It takes two seconds.",
    "T-5 title: Add a logo",
    "T-8 closed: 0",
    "T-8 stage: backlog",
}


@pytest.fixture
def project(tmp_path):
    return Released(tmp_path)


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """A large file is first searched for the items that nobody has touched."""
    if request.param == "large":
        monkeypatch.setattr(untouched, "FEWEST_ITEMS", 0)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("first", ["sync", "next --as a2", "inbox", "tidy", "sync --dry-run"])
def test_each_typed_thing_arrives_once_and_nothing_else_is_sent(project, first):
    kept = [fact for fact in project.facts() if fact not in REPLACED]

    assert project.ok(*first.split()).get("warnings", []) == []
    assert project.ok("sync")["warnings"] == []

    assert project.ok("sync")["steps"] == []
    assert project.facts() == sorted([*kept, *TYPED])
    assert [number for number in project.backlog() if 4 <= number <= 10] == [4, 10, 5, 6, 7]
    assert "Not sent" not in project.todo.read_text()


@pytest.mark.usefixtures("any_size")
def test_a_ticket_that_nobody_touched_is_no_news_and_takes_the_new_rules(project):
    steps = project.ok("sync")["steps"]
    project.todo.write_text(project.todo.read_text().replace("the footer #", "the *footer* #"))
    project.ok("sync")

    assert "T-9" not in [step["ticket"] for step in steps]
    assert "T-9 title: Fix the *footer*" in project.facts()


def test_a_dry_run_foresees_the_sync_and_changes_nothing(project):
    before = project.facts(), project.backlog(), project.todo.read_bytes()

    foreseen = project.ok("sync", "--dry-run")["steps"]

    assert (project.facts(), project.backlog(), project.todo.read_bytes()) == before
    done = project.ok("sync")["steps"]
    assert [step["event"] for step in foreseen] == [step["event"] for step in done] != []


def test_private_notes_and_the_bot_log_stay_in_the_file(project):
    project.ok("sync")

    for words in ("Call the bank", "Ask for Robin.", "%%Ask the bank.%%", "A: On names."):
        assert project.todo.read_text().count(words) == 1


@pytest.mark.usefixtures("any_size")
def test_the_file_as_0_2_0_left_it_replays_nothing_when_it_is_saved_again(project):
    project.ok("sync")
    project.ok("edit", "T-5", "--title", "Add a square logo")
    before = project.facts(), project.backlog()
    shutil.copy(v0_2_0.HERE / "TODO.md", project.todo)

    project.ok("sync")

    assert (project.facts(), project.backlog()) == before


def test_claims_still_hold(project):
    for ticket in ("T-1", "T-9"):
        assert project.fails("start", ticket, "--as", "a2") == (5, "claimed")

    project.ok("complete", "T-9", "--summary", "It is level.", "--as", "a1")

    assert project.board.stage("T-9") == "in-review"


@pytest.mark.parametrize(
    "roles", [["developer", "gatekeeper"], ["developer", "reviewer", "gatekeeper"]]
)
def test_unfinished_work_goes_on_from_the_call_that_was_killed(tmp_path, roles):
    shop, board = Shop(tmp_path), LocalPlatform()
    shop.thorough = "reviewer" in roles
    shop.env["CLAWBAN_USER"] = "me"
    v0_2_0.unpack_with_work(shop)
    board.attach(shop.folder)
    board.sql("UPDATE tickets SET closed = 1, stage = NULL WHERE id > 1")  # No other work.
    shop.todo.unlink()
    worktree = shop.worktree()
    shop.agent.follows(developer=[{"write": {"rest.txt": "The rest.\n"}}])
    [before] = shop.ok("work", "status")["work"]

    shop.work("next", "--until-empty")

    [after] = shop.ok("work", "status")["work"]
    assert (before["phase"], before["tasks_done"], before["tasks"]) == ("interrupted", 1, 2)
    assert (after["phase"], after["spent"]["calls"]) == ("done", 4 + len(roles))
    assert shop.agent.roles() == roles
    assert (shop.worktree(), shop.commits()) == (worktree, ["Store the cart", "Load the cart"])
    assert shop.changed_files() == ["change-1.txt", "half.txt", "rest.txt"]
    assert board.stage("T-1") == "in-review"
    assert sum("Plan:" in comment for comment in board.comments("T-1")) == 1
