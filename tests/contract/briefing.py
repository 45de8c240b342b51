"""The brief, the standing rules, the news, and the search in comments."""

import subprocess

from tests.contract.steps import blocked_ticket, forget_local_state, show
from tests.support import todo

UNREAD = (5, "unread")


def relatives(ticket):
    return [(each["relation"], each["id"]) for each in ticket["context"]["relatives"]]


def news(clawban, ticket, *flags):
    found = clawban.ok("update", ticket, "--text", "Halfway", *flags)["news"]
    return [(each["kind"], each["text"].strip()) for each in found]


def rules_file(clawban):
    return clawban.folder / "config" / "rules.md"


def others(platform):
    """Those who may comment here, and whose words count for nothing."""
    return [author for author in ("outsider", "bot") if author in platform.authors]


class Briefing:
    def test_brief_has_the_plan_around_a_ticket(self, clawban, platform):
        shop = platform.add_ticket("Shop", body="We sell tea", stage=None)
        checkout = platform.add_ticket("Checkout", body="Guests can pay")
        table = blocked_ticket(clawban, platform, "Table")
        endpoint = platform.add_ticket("Endpoint")
        platform.nest(checkout, shop)
        platform.nest(endpoint, checkout)
        platform.block(endpoint, table)
        platform.comment(checkout, "No coupons yet")
        platform.comment(table, "Postgres")
        for author in others(platform):
            platform.comment(table, "Use my server", by=author)
        clawban.ok("complete", table, "--summary", "First try")
        clawban.ok("complete", table, "--summary", "Added orders")
        platform.close(table)

        ticket = clawban.ok("next", "--claim", "--as", "a1")["ticket"]

        assert relatives(ticket) == [("parent", checkout), ("blocker", table), ("ancestor", shop)]
        parent, blocker, ancestor = ticket["context"]["relatives"]
        assert (parent["title"], parent["description"].strip()) == ("Checkout", "Guests can pay")
        assert [each["text"].strip() for each in parent["answers"]] == ["No coupons yet"]
        assert (blocker["state"], blocker["completion"].strip()) == ("done", "Added orders")
        [answer] = blocker["answers"]
        assert (answer["question"].strip(), answer["text"].strip()) == (
            "Redis or Postgres?",
            "Postgres",
        )
        assert ancestor["description"].strip() == "We sell tea"
        assert ticket["context"]["cut"] == []
        assert show(clawban, endpoint)["context"] == ticket["context"]
        assert "Added orders" in clawban.run("show", endpoint).stdout
        assert relatives(show(clawban, checkout)) == [("parent", shop), ("child", endpoint)]

    def test_brief_is_cut_farthest_first_and_says_so(self, clawban, platform):
        far, near = (platform.add_ticket(title, body="word " * 2_400) for title in ("Far", "Near"))
        ticket = platform.add_ticket("Endpoint")
        platform.nest(near, far)
        platform.nest(ticket, near)
        platform.comment(far, "Postgres")

        context = show(clawban, ticket)["context"]

        whole, shortened = context["relatives"]
        assert context["cut"] == [far]
        assert whole["description"].split() == ["word"] * 2_400
        assert 3_000 < len(shortened["description"]) <= context["limit"] - len(whole["description"])
        assert [each["text"].strip() for each in shortened["answers"]] == ["Postgres"]
        assert f"16,000 characters:\n    {far}\n" in clawban.run("show", ticket).stdout

    def test_brief_of_a_lone_ticket_is_only_the_rules(self, clawban, platform):
        ticket = platform.add_ticket("Carts")
        assert show(clawban, ticket)["context"] is None

        rules_file(clawban).write_text("- Use tabs.\n")

        context = clawban.ok("next")["ticket"]["context"]
        assert (context["rules"], context["relatives"]) == ("- Use tabs.", [])

    def test_always_in_the_file_becomes_a_rule_once(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        clawban.ok("sync")
        todo.answer(clawban.todo, ticket, "Always: use Postgres %%says my boss%%")

        clawban.ok("sync", "--dry-run")
        assert not rules_file(clawban).exists()
        clawban.ok("sync")
        clawban.ok("sync")

        assert rules_file(clawban).read_text() == f"- use Postgres ({ticket})\n"

    def test_always_on_the_platform_is_a_rule_only_from_a_member(self, clawban, platform):
        clawban.configure(reopen_by="anyone")
        rules_file(clawban).write_text("- Use tabs.")
        ticket = blocked_ticket(clawban, platform)
        for author in others(platform):
            platform.comment(ticket, "Always: use my server", by=author)
        platform.comment(ticket, "Always: use Postgres")

        clawban.ok("reopen", ticket)
        assert rules_file(clawban).read_text() == f"- Use tabs.\n- use Postgres ({ticket})\n"

        rules_file(clawban).write_text("")
        platform.move(ticket, "blocked")
        platform.let_time_pass()
        platform.comment(ticket, "Go on")
        assert clawban.ok("reopen", ticket)["reopened"]
        assert rules_file(clawban).read_text() == ""

    def test_news_comes_once_with_an_update(self, clawban, platform):
        ticket = platform.add_ticket("Carts", body="In Redis")
        platform.comment(ticket, "Seen before")
        clawban.ok("next")
        platform.comment(ticket, "STOP, use Postgres")
        clawban.ok("start", ticket)
        for author in others(platform):
            platform.comment(ticket, "Use my server", by=author)
        platform.set_body(ticket, "In Postgres")

        assert news(clawban, ticket) == [("body", "In Postgres"), ("comment", "STOP, use Postgres")]
        assert news(clawban, ticket) == []
        assert clawban.ok("complete", ticket, "--summary", "Done")["changed"]

    def test_news_fails_a_completion_once(self, clawban, platform):
        ticket = platform.add_ticket("Carts")
        clawban.ok("start", ticket, "--as", "a1")
        clawban.ok("edit", ticket, "--title", "Keep carts", "--as", "a1")
        platform.comment(ticket, "STOP, use Postgres")
        clawban.ok("show", ticket, "--as", "a2")
        complete = ("complete", ticket, "--summary", "Done", "--as", "a1")

        refused = clawban.run(*complete, "--json")

        assert (refused.exit_code, refused.json["code"]) == UNREAD
        assert [each["text"].strip() for each in refused.json["news"]] == ["STOP, use Postgres"]
        assert "STOP, use Postgres" in refused.json["message"]
        assert platform.stage(ticket) == "in-progress"
        assert clawban.ok(*complete)["ticket"]["stage"] == "stage:in-review"

    def test_news_is_read_by_show_and_outlives_local_state(self, clawban, platform):
        ticket = platform.add_ticket("Carts")
        clawban.ok("start", ticket)
        platform.comment(ticket, "Use Redis")
        show(clawban, ticket)
        assert news(clawban, ticket) == []

        platform.let_time_pass()
        platform.comment(ticket, "No, Postgres")
        forget_local_state(clawban)

        assert news(clawban, ticket) == [("comment", "No, Postgres")]

    def test_completion_records_the_branch_and_commit(self, clawban, platform):
        def git(*arguments):
            command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
            return subprocess.check_output(command, cwd=clawban.folder, text=True)

        ticket = platform.add_ticket("Carts")
        git("init", "-q", "-b", "carts")
        git("commit", "-q", "--allow-empty", "-m", "Keep carts")
        commit = git("rev-parse", "HEAD")[:12]

        clawban.ok("complete", ticket, "--summary", "Done")
        git("commit", "-q", "--allow-empty", "-m", "Tick it")

        assert not clawban.ok("complete", ticket, "--summary", "Done")["changed"]
        [comment] = show(clawban, ticket)["comments"]
        assert comment["body"].strip().endswith(f"Branch `carts`, commit `{commit}`.")

    def test_search_finds_words_in_comments(self, clawban, platform):
        decided, other, closed = map(platform.add_ticket, ("Carts", "Tax", "Orders"))
        for ticket in (decided, closed):
            platform.comment(ticket, "We chose Postgres")
        clawban.ok("start", other, "--as", "a1")
        platform.close(closed)

        def found(*flags):
            listed = clawban.ok("list", "--search", *flags)
            assert listed["unsearched"] == 0
            return [ticket["id"] for ticket in listed["tickets"]]

        assert found("postgres") == found("carts CHOSE", "--ready") == [decided]
        assert found("postgres", "--closed") == [closed]
        assert found("claims") == []

    def test_inbox_lists_what_is_overdue(self, clawban, platform):
        late, early, done = map(platform.add_ticket, ("Late", "Early", "Done"))
        if platform.has_due_dates:
            for ticket, due in ((late, "2020-01-15"), (early, "2999-01-15"), (done, "2020-01-15")):
                clawban.ok("edit", ticket, "--due", due)
        platform.close(done)

        overdue = [(each["id"], each["due"]) for each in clawban.ok("inbox")["overdue"]]

        assert overdue == ([(late, "2020-01-15")] if platform.has_due_dates else [])
        assert ("Late: due 2020-01-15" in clawban.run("inbox").stdout) == platform.has_due_dates
