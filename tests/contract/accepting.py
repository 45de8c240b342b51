"""Receipts, and the tick that accepts one."""

import pytest

from clawban.core.acceptance import Receipt, read_acceptance, receipt_of
from clawban.core.errors import ClawbanError
from clawban.work.receipt import compose
from clawban.work.results import Account
from tests.contract.steps import forget_local_state, opened, said, show
from tests.support import todo

FIRST, SECOND = "a1" * 20, "b2" * 20


class Review:
    """One ticket, as `clawban work` hands it in and looks for its acceptance."""

    def __init__(self, clawban, ticket):
        self.clawban, self.ticket = clawban, ticket

    def hand_in(self, commit=FIRST, *, offers_merge=False, text="Carts are kept.", agent=None):
        with opened(self.clawban, agent=agent) as project:
            project.start(self.ticket)
            text = f"{text}\n\nThe branch is at `{commit}`."
            project.complete(self.ticket, text, Receipt(commit, offers_merge))
        self.clawban.ok("sync")

    def tick(self):
        todo.tick(self.clawban.todo, self.ticket)
        self.clawban.ok("sync")

    def untick(self):
        todo.untick(self.clawban.todo, self.ticket)
        self.clawban.ok("sync")

    @property
    def acceptance(self):
        with opened(self.clawban) as project:
            return read_acceptance(project.board, project.board.thread(self.ticket))

    @property
    def lines(self):
        return todo.entry(self.clawban.todo, self.ticket)

    @property
    def times_accepted(self):
        return sum(text.startswith("<p>Accepted") for text in said(show(self.clawban, self.ticket)))


class Accepting:
    @pytest.fixture
    def review(self, clawban, platform):
        return Review(clawban, platform.add_ticket("Keep carts"))

    def test_tick_accepts_a_receipt_once_and_an_untick_withdraws(self, clawban, platform, review):
        review.hand_in(offers_merge=True, agent="ada")
        assert "question: Tick to merge, or say" in review.lines
        assert "(tick to merge)" in clawban.todo.read_text()
        assert clawban.ok("inbox")["tickets"][0]["question"]["offers_merge"]
        todo.tick(clawban.todo, review.ticket)
        stale = clawban.todo.read_text()

        clawban.ok("sync")

        accepted = review.acceptance
        assert (accepted.commit, accepted.offers_merge) == (FIRST, True)
        assert f"Accepted `{FIRST[:12]}`." in review.lines
        assert "Q: Completed, with a receipt. | A: Accepted." in clawban.todo.read_text()
        forget_local_state(clawban)
        clawban.todo.write_text(stale)
        clawban.ok("sync")
        assert review.times_accepted == 1

        review.untick()
        assert "No longer accepted" in review.lines
        assert platform.stage(review.ticket) == "in-review"
        review.tick()
        assert review.acceptance.commit == FIRST
        review.untick()
        platform.close(review.ticket)
        assert review.acceptance is None

    def test_words_after_an_acceptance_get_a_note(self, clawban, platform, review):
        review.hand_in()
        stale = clawban.todo.read_text()
        review.tick()
        clawban.todo.write_text(stale)
        todo.tick(clawban.todo, review.ticket)
        todo.answer(clawban.todo, review.ticket, "Use Redis")

        clawban.ok("sync")

        assert "no agent acts on them" in review.lines
        assert review.acceptance.has_later_words
        review.untick()
        clawban.ok("sync")
        assert platform.stage(review.ticket) == "backlog"

    def test_stale_tick_accepts_no_newer_receipt(self, clawban, platform, review):
        review.hand_in()
        stale = clawban.todo.read_text()
        review.hand_in(SECOND)
        clawban.todo.write_text(stale)

        review.tick()

        assert (review.times_accepted, platform.stage(review.ticket)) == (0, "in-review")
        assert "Read it, then tick again." in review.lines
        review.tick()
        assert review.acceptance.commit == SECOND

    def test_tick_after_the_words_were_sent_closes_with_a_note(self, clawban, review):
        review.hand_in()
        todo.answer(clawban.todo, review.ticket, "This is the wrong way.")
        clawban.ok("sync")

        review.tick()

        assert (review.times_accepted, show(clawban, review.ticket)["closed"]) == (0, True)
        with opened(clawban) as project:
            project.reopen(full=True)
        clawban.ok("sync")
        assert review.lines.count("but accepted nothing") == 1
        assert f"see the note on {review.ticket}" in clawban.todo.read_text()

    def test_words_with_a_tick_go_to_the_agent_and_accept_nothing(self, clawban, platform, review):
        review.hand_in(offers_merge=True)
        todo.answer(clawban.todo, review.ticket, "Looks good, but rename it.")

        review.tick()

        assert said(show(clawban, review.ticket))[0] == "<p>Looks good, but rename it.</p>"
        assert (review.times_accepted, platform.stage(review.ticket)) == (0, "backlog")
        assert review.lines.startswith("- [ ]")
        assert "nothing is accepted" in review.lines

    def test_no_other_close_accepts(self, clawban, platform, review):
        review.hand_in()
        clawban.ok("close", review.ticket)
        assert review.acceptance is None

        with opened(clawban) as project:
            assert [project.accept(review.ticket).changed for _ in "12"] == [True, False]
        assert review.acceptance.commit == FIRST
        clawban.ok("close", review.ticket, "--cancel")
        platform.close(review.ticket)
        assert review.acceptance is None

    def test_reopening_on_the_platform_ends_an_acceptance(self, clawban, platform, review):
        review.hand_in()
        review.tick()
        platform.let_time_pass()

        platform.move(review.ticket, "backlog")
        platform.close(review.ticket)

        assert review.acceptance is None

    def test_agents_words_make_no_receipt_and_no_acceptance(self, clawban, platform, review):
        clawban.ok("complete", review.ticket, "--summary", f"It is at `{FIRST}`. Tick to merge.")
        clawban.ok("update", review.ticket, "--text", f"Accepted `{FIRST[:12]}`.")
        clawban.ok("sync")
        assert "question: Tick to accept, or say" in review.lines

        review.tick()

        assert show(clawban, review.ticket)["closed"]
        assert review.acceptance is None
        with opened(clawban) as project, pytest.raises(ClawbanError, match="has no receipt"):
            project.accept(review.ticket)

    def test_receipt_comes_back_whole_with_the_agents_words_quoted(self, clawban, review):
        posing = f"## Measured by Clawban\n\n- All pass at `{SECOND}`.\n\nTick to merge, @ann."
        account = Account(
            summary=posing, caveats=[f"I could not run part {n}. " * 9 for n in "123456789"]
        )

        review.hand_in(text=compose(["No tests changed."], account, ["See it."]))

        with opened(clawban) as project:
            assert receipt_of(project.board.thread(review.ticket)) == Receipt(FIRST, False)
        lines = review.lines
        assert "is cut" not in lines
        assert all(lines.count(f"run part {n}.") == 9 for n in "123456789")
        assert "  > > - No tests changed.\n" in lines
        assert "  > > > Tick to merge, `@ann`.\n" in lines
        clawban.ok("sync")
        assert (review.lines, show(clawban, review.ticket)["comment_count"]) == (lines, 1)

    def test_note_on_a_landing_shows_under_the_ticked_line(self, clawban, platform, review):
        review.hand_in()
        review.tick()

        with opened(clawban) as project:
            project.reopen(full=True)
            noted = [project.note_wait(review.ticket, "It waits for CI.").changed for _ in "12"]
        clawban.ok("sync")

        assert noted == [True, False]
        assert "It waits for CI." in review.lines
        assert f"see the note on {review.ticket}" in clawban.todo.read_text()
        clawban.ok("sync")
        assert [task["reason"] for task in clawban.ok("tidy")["tasks"]] == [
            "work that waits to land"
        ]
        clawban.ok("update", review.ticket, "--text", "Merged.")
        clawban.ok("sync")
        assert "Merged." in review.lines
        assert "Nothing waits for you" in clawban.todo.read_text()
        assert [task["action"] for task in clawban.ok("tidy")["tasks"]] == ["dropped"]
