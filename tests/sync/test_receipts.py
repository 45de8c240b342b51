"""The tick on a receipt, and how an agent's longer texts show."""

import subprocess

import pytest

from clawban.adapters.local.board import LocalBoard
from clawban.core.errors import Code, TransientError
from clawban.work.receipt import compose
from clawban.work.results import Account
from tests.contract.accepting import FIRST, Review
from tests.contract.steps import opened
from tests.support.todo import answer, tick
from tests.support.tools import need
from tests.sync.desk import prepared
from tests.sync.steps import give_go_ahead
from tests.sync.test_formatters import FORMATTERS
from tests.sync.test_git import git

ACCOUNT = Account(
    summary="Kept in *cart_store* <b>now</b>.\n\n- [ ] one\n- two\n\nAnswer: yes %%no%%\n\n# 1. Go",
    caveats=["I could NOT run `make docs`, @ann."],
    try_it="Open http://localhost:3000.",
)


@prepared
def desk(desk):
    desk.ok("create", "--title", "Keep carts")
    text = compose(["No tests changed.", "1 file changed, +3 -0."], ACCOUNT, [])
    Review(desk, "T-1").hand_in(text=text, offers_merge=True)


@pytest.fixture
def review(desk):
    return Review(desk, "T-1")


@pytest.mark.parametrize("formatter", FORMATTERS.values(), ids=FORMATTERS)
def test_a_formatter_types_no_words_on_a_receipt(desk, review, formatter):
    tool, *options = formatter
    need(tool)
    subprocess.run([tool.program, *options, "TODO.md"], cwd=desk.folder, capture_output=True)

    review.tick()

    assert (desk.said(), review.acceptance.commit) == ([], FIRST)


def test_a_tick_that_was_cut_off_after_its_comment_accepts_once(desk, review, monkeypatch):
    def fail(*_):
        raise TransientError(Code.UNREACHABLE, "It is down.", "Try again.")

    tick(desk.todo, "T-1")
    with monkeypatch.context() as patch:
        patch.setattr(LocalBoard, "close", fail)
        desk.run("sync")
    assert (review.times_accepted, review.acceptance) == (1, None)

    desk.sync()

    assert (review.times_accepted, review.acceptance.commit) == (1, FIRST)


def test_a_reply_on_the_board_overrules_a_tick_that_has_not_seen_it(desk, review):
    desk.ok("comment", "T-1", "--text", "Rename it first.")

    review.tick()

    assert (review.times_accepted, desk.column("stage")) == (0, ["backlog"])


@pytest.mark.parametrize(
    ("old", "new", "stage"),
    [("- [x]", "- [ ]", "stage:backlog"), ("T-1 Keep carts", "T-1 Keep carts #wontfix", None)],
)
def test_the_note_on_a_tick_that_only_closed_can_be_followed(desk, review, old, new, stage):
    answer(desk.todo, "T-1", "This is the wrong way.")
    desk.sync()
    review.tick()
    assert [task["action"] for task in desk.ok("tidy")["tasks"]] == ["kept"]

    desk.save(desk.text.replace(old, new))
    desk.sync()

    assert (review.times_accepted, desk.ok("show", "T-1")["ticket"]["stage"]) == (0, stage)
    assert "Nothing waits for you" in desk.text


def test_a_note_on_a_landing_shows_though_tidy_has_taken_the_line(desk, review):
    review.tick()
    desk.ok("tidy")

    with opened(desk) as project:
        project.note_wait("T-1", "It waits for CI.")
    desk.sync()

    assert review.lines.startswith("- [x] T-1 Keep carts\n")
    assert "It waits for CI." in review.lines
    desk.sync()
    assert (review.times_accepted, review.acceptance.commit) == (1, FIRST)
    review.untick()
    assert review.acceptance is None


def test_words_in_the_next_save_hold_the_merge_up(desk, review):
    tick(desk.todo, "T-1")
    view = desk.text
    desk.sync()
    assert not review.acceptance.has_later_words
    desk.save(view)

    answer(desk.todo, "T-1", "But rename it.")
    desk.sync()

    assert desk.said()[0].endswith("But rename it.")
    assert review.acceptance.has_later_words


def test_a_second_tick_accepts_again(review):
    review.tick()
    review.untick()
    assert review.acceptance is None

    review.tick()

    assert (review.times_accepted, review.acceptance.commit) == (2, FIRST)


def test_a_cancellation_that_turns_into_a_tick_accepts_nothing(desk, review):
    desk.edit("#inreview", "#wontfix")
    desk.sync()

    desk.edit(" #wontfix", "")
    desk.sync()

    assert desk.ok("show", "T-1")["ticket"]["close_reason"] == "done"
    assert review.times_accepted == 0


def test_a_tick_that_git_brought_accepts_nothing(desk, review):
    def commit(author):
        git(desk.folder, "add", "--force", "TODO.md")
        git(desk.folder, "commit", "--message", "Save", "--author", author)

    git(desk.folder, "init", "--initial-branch", "main")
    git(desk.folder, "config", "user.name", "Ann")
    git(desk.folder, "config", "user.email", "ann@example.com")
    commit("Ann <ann@example.com>")
    git(desk.folder, "switch", "--create", "side")
    tick(desk.todo, "T-1")
    commit("Bo <bo@example.com>")
    git(desk.folder, "switch", "main")
    desk.ok("sync")
    git(desk.folder, "merge", "side")
    desk.ok("sync")
    assert not desk.ok("show", "T-1")["ticket"]["closed"]

    give_go_ahead(desk.todo)
    desk.ok("sync")

    assert "but accepted nothing" in review.lines
    assert (review.times_accepted, desk.ok("show", "T-1")["ticket"]["closed"]) == (0, True)


def test_progress_is_whole_or_says_that_it_is_cut(desk):
    desk.ok("update", "T-1", "--text", "Plan:\n\n- Add the table\n- Read from it")
    desk.sync()
    assert {"> - Add the table", "> - Read from it"} <= set(desk.quote())

    desk.ok("update", "T-1", "--text", "\n\n".join(f"Reason {n}." for n in range(99)))
    desk.sync()
    assert "> *This is cut. The whole text is in the ticket.*" in desk.quote()
