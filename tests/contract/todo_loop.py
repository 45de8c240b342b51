"""The main job: ask, answer in the todo file, reopen."""

import re

import pytest

from clawban.bridge.catalog import FULL_READ_SECONDS
from tests.contract.steps import blocked_ticket, forget_local_state, next_id, rendered, said, show
from tests.support.processes import running, wait_until
from tests.support.todo import answer, bot_log, entry, retype

ARCHIVED = "<!-- bot: Archived: moved to Bot Log (answered) -->"
PRIVATE = "(a private reply)"
OWN_NOTES = "# Shop\n\n- [ ] Renew the domain #admin\n  > Answer: a private note\n"


def conversation(clawban, ticket):
    """Who said what, by the first line of each entry."""
    lines = entry(clawban.todo, ticket).replace("\\_", "_")
    return re.findall(r"> > \*\*(.+), \d{4}-\d\d-\d\d:\*\* (.*)", lines)


class TodoLoop:
    def test_the_loop_with_sync(self, clawban, platform):
        clawban.todo.write_text(OWN_NOTES)
        ticket = platform.add_ticket("Keep carts", body="Carts are lost on restart.")
        assert next_id(clawban) == ticket

        for posted, verb, flag, text, tag, reply in (
            (2, "ask", "--text", "Redis or Postgres?", "#blocked", "Postgres, we run it"),
            (4, "complete", "--summary", "Carts are kept", "#inreview", "Expire them too"),
        ):
            clawban.ok("start", ticket)
            clawban.ok(verb, ticket, flag, text)
            clawban.ok("sync")
            assert tag in entry(clawban.todo, ticket)
            assert text in entry(clawban.todo, ticket)

            answer(clawban.todo, ticket, reply)
            clawban.ok("sync")

            assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", posted)
            assert "#backlog" in entry(clawban.todo, ticket)
            assert ARCHIVED in entry(clawban.todo, ticket)
            log = bot_log(clawban.todo)
            assert text in log
            assert f"| A: {reply}" in log
            offered = clawban.ok("next")["ticket"]
            assert (offered["id"], said(offered)[0]) == (ticket, rendered(reply))
            assert offered["comments"][0]["human"] is True

        text = clawban.todo.read_text(encoding="utf-8")
        assert text.replace("## Nothing waits for you\n\n", "").startswith(OWN_NOTES)
        assert platform.titles() == ["Keep carts"]

    def test_next_alone_posts_a_waiting_answer(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        answer(clawban.todo, ticket, "Postgres")

        offered = clawban.ok("next")["ticket"]

        assert (offered["id"], said(offered)[0]) == (ticket, rendered("Postgres"))
        clawban.ok("sync")
        assert len(platform.comments(ticket)) == 2
        assert ARCHIVED in entry(clawban.todo, ticket)

    def test_a_wrapped_answer_is_one_comment(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")

        answer(clawban.todo, ticket, "Postgres, because we\n  run it.\n\n  - Index by user")
        clawban.ok("sync")

        whole = rendered("Postgres, because we run it.\n\n- Index by user")
        assert said(show(clawban, ticket))[0].replace("<br /> ", " ") == whole
        assert clawban.ok("sync")["changed"] is False
        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", 2)

    def test_someone_elses_reply_has_their_name(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")

        platform.comment(ticket, "Postgres", by="colleague")
        platform.let_time_pass()
        platform.comment(ticket, "Agreed")
        clawban.ok("sync")

        mine, theirs, _ = show(clawban, ticket)["comments"]
        assert conversation(clawban, ticket) == [
            ("Agent asked", "Redis or Postgres?"),
            (theirs["author"], PRIVATE if theirs["internal"] else "Postgres"),
            ("You", PRIVATE if mine["internal"] else "Agreed"),
        ]
        assert clawban.ok("sync")["changed"] is False
        assert len(platform.comments(ticket)) == 3

    def test_words_at_a_suggestion_leave_the_question_open(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("suggest", ticket, "--text", "Expire carts.")
        clawban.ok("sync")

        retype(clawban.todo, ticket, "Expire carts.", "Expire carts. Yes, do it.")
        clawban.ok("sync")

        shown = show(clawban, ticket)
        assert re.search("Expire carts.*Yes, do it", said(shown)[0], re.DOTALL)
        assert (shown["last_exchange"]["replies"], platform.stage(ticket)) == ([], "blocked")
        assert clawban.ok("next")["ticket"] is None
        assert ticket in str(clawban.ok("inbox"))
        assert clawban.ok("sync")["changed"] is False

        answer(clawban.todo, ticket, "Postgres")
        clawban.ok("sync")
        [reply] = show(clawban, ticket)["last_exchange"]["replies"]
        assert ("Postgres" in reply["body"], platform.stage(ticket)) == (True, "backlog")

    def test_an_edited_question_is_followed_and_an_answer_quotes_what_was_seen(
        self, clawban, platform, put_clock_off
    ):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        stale = clawban.todo.read_bytes()

        platform.let_time_pass()
        platform.edit_comment(ticket, "Redis", "SQLite")
        put_clock_off(FULL_READ_SECONDS + 1)  # Not every platform reports an edited comment.
        clawban.ok("sync")
        assert entry(clawban.todo, ticket).count("SQLite or Postgres?") == 2
        assert "Redis" not in entry(clawban.todo, ticket)

        clawban.todo.write_bytes(stale)
        answer(clawban.todo, ticket, "The first.")
        clawban.ok("sync")
        assert re.search("Redis or Postgres.*The first", said(show(clawban, ticket))[0], re.DOTALL)
        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", 2)
        assert clawban.ok("sync")["changed"] is False

    def test_progress_is_one_entry_that_is_replaced_in_place(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")
        clawban.ok("start", ticket)
        clawban.ok("sync")
        lengths = set()

        for news in ("Halfway", "Nearly there"):
            clawban.ok("update", ticket, "--text", f"{news}\n\nThe details")
            clawban.ok("sync")
            assert conversation(clawban, ticket) == [("Progress", news)]
            lengths.add(clawban.todo.read_text().count("\n"))

        assert len(lengths) == 1
        assert clawban.todo.read_text().count("The details") == 1
        assert len(platform.comments(ticket)) == 2

    def test_the_hidden_line_is_at_most_90_characters(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform, body="Carts are lost on restart.")
        clawban.ok("suggest", ticket, "--text", "Expire them.")
        clawban.ok("sync")
        asking = entry(clawban.todo, ticket)
        answer(clawban.todo, ticket, "Postgres")
        clawban.ok("sync")

        for lines in (asking, entry(clawban.todo, ticket)):
            hidden = lines.splitlines()[1]
            assert hidden.startswith("  <!-- bot: clawban v=2 ")
            assert len(hidden) <= 90

    def test_the_loop_with_a_live_watcher(self, clawban, platform):
        ticket = platform.add_ticket("Keep carts")

        def shows(text):
            return lambda: text in entry(clawban.todo, ticket)

        # No poll comes during the test, so each change has to wake the watcher.
        with running(clawban.spawn("watch", "--settle", "0.2", "--poll", "3600")) as watcher:
            wait_until(shows("#backlog"), watcher)
            clawban.ok("start", next_id(clawban))
            clawban.ok("ask", ticket, "--text", "Redis or Postgres?")
            wait_until(shows("question: Redis or Postgres?"), watcher)

            answer(clawban.todo, ticket, "Postgres")
            wait_until(shows(ARCHIVED), watcher)
            wait_until(shows("#backlog"), watcher)

        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("backlog", 2)
        assert said(clawban.ok("next")["ticket"])[0] == rendered("Postgres")

    @pytest.mark.parametrize("state", ["kept", "lost"])
    def test_a_stale_save_does_not_post_an_answer_again(self, clawban, platform, state):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        answer(clawban.todo, ticket, "Use *pg_pool* & a < b")
        stale = clawban.todo.read_bytes()
        clawban.ok("sync")
        clawban.ok("ask", ticket, "--text", "Which version?")

        if state == "lost":
            forget_local_state(clawban)
        clawban.todo.write_bytes(stale)
        clawban.ok("sync")

        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 3)
        assert "Which version?" in entry(clawban.todo, ticket)

    def test_an_answer_to_an_older_question_is_posted_but_does_not_reopen(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        stale = clawban.todo.read_bytes()
        clawban.ok("ask", ticket, "--text", "Which version?")

        clawban.todo.write_bytes(stale)
        answer(clawban.todo, ticket, "Postgres")
        clawban.ok("sync")

        assert said(show(clawban, ticket))[0].endswith(rendered("Postgres"))
        assert platform.stage(ticket) == "blocked"
        assert "Which version?" in entry(clawban.todo, ticket)

    def test_a_reply_on_the_platform_archives_the_question(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")

        platform.comment(ticket, "Postgres")
        clawban.ok("sync")

        assert ARCHIVED in entry(clawban.todo, ticket)
        assert "Q: Redis or Postgres?" in clawban.todo.read_text(encoding="utf-8")
        assert len(platform.comments(ticket)) == 2

    def test_the_file_follows_the_board(self, clawban, platform):
        renamed, closed, unstaged, long_closed = (platform.add_ticket(t) for t in "ABCD")
        platform.close(long_closed)
        clawban.ok("sync")

        platform.rename(renamed, "Dark mode")
        platform.move(renamed, "in-progress")
        platform.close(closed)
        platform.move(unstaged, None)
        added = platform.add_ticket("Keep carts")
        clawban.ok("sync")

        assert "Dark mode #inprogress" in entry(clawban.todo, renamed)
        assert entry(clawban.todo, closed).startswith("- [x]")
        assert "bot: note:" in entry(clawban.todo, unstaged)
        assert "#backlog" not in entry(clawban.todo, closed) + entry(clawban.todo, unstaged)
        assert "Keep carts #backlog" in entry(clawban.todo, added)
        assert entry(clawban.todo, long_closed) == ""

    def test_a_dry_run_changes_nothing(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        answer(clawban.todo, ticket, "Postgres")
        before = clawban.todo.read_bytes()

        clawban.ok("sync", "--dry-run")

        assert clawban.todo.read_bytes() == before
        assert (platform.stage(ticket), len(platform.comments(ticket))) == ("blocked", 1)
