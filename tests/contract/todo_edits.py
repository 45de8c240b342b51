"""Running the board from the todo file: ticks, tags, titles and `#agent`."""

import re

from tests.contract.steps import blocked_ticket, forget_local_state, next_id, rendered, said, show
from tests.support.todo import add_lines, answer, bot_log, entry, restore, retype, tick, untick

AGENT_TASK = "- [ ] Plan the sale #agent #shop\n  > Start with the coupons.\n\n"
PLAN = "- [ ] Checkout #agent\n  1. [ ] Table #agent\n  2. [ ] Endpoint #agent\n- [ ] Dark #agent\n"
PRIVATE = (
    "- [x] Renew the domain #blocked\n  > Answer: a private note\n\n"
    "```md\n- [ ] Only an example #agent\n```\n\n"
)


def type_at_top(clawban, text):
    clawban.todo.write_bytes(text.encode() + clawban.todo.read_bytes())


def is_settled(clawban):
    return clawban.ok("sync")["changed"] is False


def backlog(clawban):
    return [each["id"] for each in clawban.ok("list", "--ready")["tickets"]]


def in_file_order(clawban, tickets):
    text = clawban.todo.read_text()
    return sorted(tickets, key=lambda each: text.index(entry(clawban.todo, each)))


def drag_above(clawban, ticket, other):
    text, (lines, below) = (
        clawban.todo.read_text(),
        (entry(clawban.todo, e) for e in (ticket, other)),
    )
    clawban.todo.write_text(text.replace(lines, "").replace(below, lines + below))


class TodoEdits:
    def test_a_title_arrives_as_typed_and_a_long_one_is_cut(self, clawban, platform):
        title = "Use #ff0000 in pkg/__init__.py for `List<T>` &amp; *.md"
        long = "Fix the cart. " + "It loses items. " * 112 + "End."
        clawban.todo.write_text(f"- [ ] {title} #agent\n- [ ] {long} #agent\n")
        clawban.ok("sync")

        assert platform.titles() == [title, "Fix the cart."]
        assert long in clawban.todo.read_text()
        assert is_settled(clawban)

    def test_ticks_tags_and_titles_reach_the_board(self, clawban, platform):
        done, moved = platform.add_ticket("Carts"), platform.add_ticket("Tax")
        platform.move(done, "in-review")
        clawban.ok("sync")

        retype(clawban.todo, done, "Carts", "Carts @done(2026-12-24)")
        tick(clawban.todo, done)
        retype(clawban.todo, moved, "Tax #backlog", "Tax & duty: 5 < 7 #inprogress #shop")
        clawban.ok("sync")

        assert show(clawban, done)["closed"] is True
        assert "#inreview" not in entry(clawban.todo, done)
        assert platform.stage(moved) == "in-progress"
        assert platform.titles() == ["Carts", "Tax & duty: 5 < 7"]
        assert "#shop" in entry(clawban.todo, moved)

        untick(clawban.todo, done)
        clawban.ok("sync")

        assert (platform.stage(done), show(clawban, done)["closed"]) == ("backlog", False)
        assert entry(clawban.todo, done).startswith("- [ ]")
        assert "#backlog" in entry(clawban.todo, done)
        assert platform.comments(done) + platform.comments(moved) == []
        assert is_settled(clawban)

    def test_a_dry_run_lists_the_steps_that_the_pass_then_takes(self, clawban, platform):
        answered, replied = (blocked_ticket(clawban, platform) for _ in range(2))
        done, renamed = platform.add_ticket("Footer"), platform.add_ticket("Tax")
        clawban.ok("sync")
        answer(clawban.todo, answered, "Postgres")
        tick(clawban.todo, done)
        retype(clawban.todo, renamed, "Tax", "Duty")
        platform.comment(replied, "Redis")
        type_at_top(clawban, AGENT_TASK)

        foreseen, taken = clawban.ok("sync", "--dry-run")["steps"], clawban.ok("sync")["steps"]

        events = {"posted", "closed", "renamed", "created", "reopened", "updated", "archived"}
        assert {step["event"] for step in taken} == events
        assert foreseen == [
            s | {"ticket": "(new)"} if s["event"] == "created" else s for s in taken
        ]

    def test_an_agent_task_becomes_one_ticket(self, clawban, platform):
        clawban.todo.write_text(AGENT_TASK)
        clawban.ok("sync")

        created = clawban.ok("next")["ticket"]
        assert (created["title"], created["stage"]) == ("Plan the sale", "stage:backlog")
        assert rendered(created["body"]) == rendered("Start with the coupons.")
        line = entry(clawban.todo, created["id"])
        assert clawban.todo.read_text().startswith(line)
        assert ("#backlog" in line, "#shop" in line, "#agent" in line) == (True, True, False)
        assert line.count("Start with the coupons.") == 1

        forget_local_state(clawban)
        clawban.todo.write_text(AGENT_TASK.replace("coupons.", "coupons.\n  > Then the mail."))
        clawban.ok("sync")

        assert platform.titles() == ["Plan the sale"]
        assert "Then the mail." in entry(clawban.todo, created["id"])

    def test_a_typed_plan_becomes_the_platforms_own_relations(self, clawban, platform):
        clawban.todo.write_text(PLAN)
        clawban.ok("sync")

        ids = {each["title"]: each["id"] for each in clawban.ok("list")["tickets"]}
        checkout, table, endpoint, dark = map(ids.get, ("Checkout", "Table", "Endpoint", "Dark"))
        assert [platform.parent(each) for each in (table, endpoint)] == [checkout, checkout]
        assert platform.blockers(endpoint) == [table]
        assert {each["id"] for each in clawban.ok("list", "--ready")["tickets"]} == {table, dark}
        assert f"Endpoint after:{table} #backlog" in clawban.todo.read_text()
        assert is_settled(clawban)

        forget_local_state(clawban)
        clawban.todo.write_text(PLAN)
        clawban.ok("sync")
        assert (len(platform.titles()), bot_log(clawban.todo)) == (4, "")

        platform.let_time_pass()
        platform.close(table)
        clawban.ok("sync")
        assert "Endpoint #backlog" in clawban.todo.read_text()

    def test_a_drag_a_blocker_and_a_due_date_reach_the_board(self, clawban, platform):
        tickets = list(map(platform.add_ticket, ("One", "Two", "Three")))
        clawban.ok("sync")
        shown = clawban.todo.read_text()
        carts, tax, mail = sorted(tickets, key=lambda t: shown.index(entry(clawban.todo, t)))
        clawban.ok("move", mail, "--bottom")
        retype(clawban.todo, tax, "#backlog", f"after:{carts.lower()} #backlog due:2027-01-15")
        text = clawban.todo.read_text()
        first, last = entry(clawban.todo, carts), entry(clawban.todo, mail)
        clawban.todo.write_text(old := text.replace(last, "").replace(first, last + first))

        assert clawban.ok("sync")["held"] == []

        assert next_id(clawban) == mail
        assert platform.blockers(tax) == [carts]
        assert show(clawban, tax)["due"] == ("2027-01-15" if platform.has_due_dates else None)
        assert "due:2027-01-15" in entry(clawban.todo, tax)
        assert is_settled(clawban)

        clawban.ok("move", mail, "--bottom")
        clawban.todo.write_text(old)
        clawban.ok("sync")
        assert next_id(clawban) == carts

    def test_the_file_starts_in_the_backlogs_order_and_a_task_above_goes_first(
        self, clawban, platform
    ):
        tickets = list(map(platform.add_ticket, "ABC"))
        for each in (tickets[2], tickets[0], tickets[1]):
            platform.put_first(each)
        clawban.ok("sync")
        assert in_file_order(clawban, tickets) == [tickets[1], tickets[0], tickets[2]]

        type_at_top(clawban, "- [ ] URGENT #agent\n\n")
        clawban.ok("sync")
        assert clawban.ok("next")["ticket"]["title"] == "URGENT"

    def test_tasks_that_are_typed_at_the_end_keep_their_order(self, clawban, platform):
        platform.put_first(platform.add_ticket("Old"))
        clawban.ok("sync")
        for typed in ("- [ ] A #agent\n- [ ] B #agent\n", "- [ ] C #agent\n"):
            platform.let_time_pass()
            clawban.todo.write_text(clawban.todo.read_text() + typed)
            clawban.ok("sync")

        ready = clawban.ok("list", "--ready")["tickets"]
        assert [each["title"] for each in ready] == ["Old", "A", "B", "C"]

    def test_a_ticket_that_was_blocked_during_a_drag_returns_to_its_lines_place(
        self, clawban, platform
    ):
        tickets = list(map(platform.add_ticket, "ABC"))
        clawban.ok("sync")
        first, second, third = in_file_order(clawban, tickets)
        clawban.ok("ask", first, "--text", "Which?")
        clawban.ok("ask", third, "--text", "Which?")
        clawban.ok("sync")
        drag_above(clawban, second, first)
        clawban.ok("sync")
        drag_above(clawban, third, second)
        clawban.ok("sync")

        for each in (third, first):
            answer(clawban.todo, each, "That one.")
        clawban.ok("sync")

        assert backlog(clawban) == [third, second, first]
        assert is_settled(clawban)

    def test_a_cancelled_line_stalls_what_comes_after_it(self, clawban, platform):
        dropped, later = platform.add_ticket("Carts"), platform.add_ticket("Tax")
        clawban.ok("sync")
        retype(clawban.todo, later, "#backlog", f"after:{dropped} #backlog")
        retype(clawban.todo, dropped, "#backlog", "#backlog #wontfix Too costly.")
        clawban.ok("sync")

        assert (show(clawban, dropped)["close_reason"], backlog(clawban)) == ("cancelled", [])
        assert "Too costly." in platform.comments(dropped)[0]
        assert re.match(r"- \[x\] .* Carts #wontfix\n", entry(clawban.todo, dropped))
        assert f"since {dropped} was cancelled" in entry(clawban.todo, later)
        assert is_settled(clawban)

        retype(clawban.todo, later, f" after:{dropped}", "")
        clawban.ok("sync")
        is_free = platform.can_remove_blockers
        assert backlog(clawban) == ([later] if is_free else [])
        assert ("Not sent" not in entry(clawban.todo, later)) == is_free

    def test_a_line_and_a_new_task_are_parked_until_that_is_taken_back(self, clawban, platform):
        ticket = platform.add_ticket("Carts")
        clawban.ok("sync")
        view = clawban.todo.read_text()
        retype(clawban.todo, ticket, "#backlog", "#backlog start:2999-01-01")
        clawban.ok("sync")
        assert (platform.stage(ticket), backlog(clawban)) == ("blocked", [])
        assert "Carts #later start:2999-01-01" in entry(clawban.todo, ticket)

        clawban.todo.write_text(view)
        clawban.ok("sync")
        type_at_top(clawban, "- [ ] Fly #someday #agent\n\n")
        clawban.ok("sync")
        assert (platform.titles(), backlog(clawban)) == (["Carts", "Fly"], [ticket])
        assert clawban.todo.read_text().partition("\n")[0].endswith(" Fly #someday")
        assert is_settled(clawban)

    def test_a_description_edit_changes_only_its_block(self, clawban, platform):
        body = "Carts are **lost**.\n\n- the items\n- the coupon\n\nKeep them.\n\n```\nload()\n```"
        ticket = platform.add_ticket("Carts", body=body)
        before = show(clawban, ticket)["body"]
        clawban.ok("sync")

        retype(clawban.todo, ticket, "Keep them.", "Keep them for a month.")
        steps = clawban.ok("sync")["steps"]

        assert steps[0]["event"] == "described"
        assert show(clawban, ticket)["body"] == before.replace("them", "them for a month")
        assert platform.comments(ticket) == []
        assert entry(clawban.todo, ticket).count("Keep them for a month.") == 1
        again = clawban.ok("sync")
        assert (again["steps"], again["changed"]) == ([], False)

    def test_unshared_edits_stay_in_the_file(self, clawban, platform):
        clawban.configure(share=[])
        noted = platform.add_ticket("Carts", body="Lost on restart.")
        deleted = platform.add_ticket("Tax")
        clawban.ok("sync")

        retype(clawban.todo, noted, "Lost on restart.", "My own words.")
        retype(clawban.todo, noted, "#backlog", "#backlog #shop")
        dragged = entry(clawban.todo, noted)
        for ticket in (noted, deleted):
            retype(clawban.todo, ticket, entry(clawban.todo, ticket), "")
        nested = "".join(f"  {line}" for line in dragged.splitlines(keepends=True))
        mine = f"{PRIVATE}## Mine\n\n- [ ] This week\n{nested}\n"
        type_at_top(clawban, mine)
        clawban.ok("sync")

        assert clawban.todo.read_text().startswith(mine)
        assert "Tax #backlog" in entry(clawban.todo, deleted)
        assert platform.titles() == ["Carts", "Tax"]
        assert rendered(show(clawban, noted)["body"]) == rendered("Lost on restart.")
        assert [platform.stage(noted), platform.stage(deleted)] == ["backlog", "backlog"]
        assert platform.comments(noted) + platform.comments(deleted) == []

    def test_edits_on_both_sides_merge_or_let_the_board_win(self, clawban, platform):
        clash, merge = platform.add_ticket("Carts"), platform.add_ticket("Tax")
        clawban.ok("sync")

        retype(clawban.todo, clash, "Carts #backlog", "My carts #inreview")
        platform.rename(clash, "Their carts")
        platform.move(clash, "in-progress")
        retype(clawban.todo, merge, "Tax", "My tax")
        platform.move(merge, "blocked")
        clawban.ok("sync")

        assert platform.titles() == ["Their carts", "My tax"]
        assert [platform.stage(clash), platform.stage(merge)] == ["in-progress", "blocked"]
        assert "Their carts #inprogress" in entry(clawban.todo, clash)
        assert "My tax #blocked" in entry(clawban.todo, merge)
        assert "My carts" in bot_log(clawban.todo)
        assert "inreview" in bot_log(clawban.todo)
        assert "My tax" not in bot_log(clawban.todo)
        assert is_settled(clawban)

    def test_a_view_that_never_reloads_undoes_each_edit(self, clawban, platform):
        ticket = platform.add_ticket("Carts", body="Keep them.")
        clawban.ok("sync")
        view = clawban.todo.read_text()

        def save(text):
            clawban.todo.write_text(text)
            assert clawban.ok("sync")["held"] == []
            shown = show(clawban, ticket)
            return shown["title"], shown["body"].strip(), shown["stage"]

        before = save(view)
        for old, new in (("[ ]", "[x]"), ("Carts #", "Bags #"), ("them.", "them. Drop the table.")):
            assert save(view.replace(old, new)) != before
            assert save(view) == before
        assert "Not sent" not in clawban.todo.read_text()

    def test_a_view_that_never_reloads_drags_back_and_forth(self, clawban, platform):
        tickets = []
        for title in "AB":
            tickets.append(platform.add_ticket(title))
            clawban.ok("sync")
        view = clawban.todo.read_text()
        first, second = (entry(clawban.todo, each) for each in tickets)
        assert first + second in view
        for text, top in [(view.replace(first + second, second + first), 1), (view, 0)] * 2:
            clawban.todo.write_text(text)
            clawban.ok("sync")
            assert next_id(clawban) == tickets[top]

    def test_a_chore_comes_round_again(self, clawban, platform):
        clawban.todo.write_text("# To do\n")
        for week in ("Week 1.", "Week 2."):
            type_at_top(clawban, f"- [ ] Water the plants #agent\n  > {week}\n\n")
            clawban.ok("sync")
            ticket = next_id(clawban)
            assert show(clawban, ticket)["body"].strip() == week
            tick(clawban.todo, ticket)
            clawban.ok("tidy")
        assert platform.titles() == ["Water the plants"] * 2

    def test_an_old_copy_rolls_nothing_back(self, clawban, platform):
        edited, closed = platform.add_ticket("Carts"), platform.add_ticket("Tax")
        clawban.ok("sync")
        untouched = clawban.todo.read_bytes()
        platform.let_time_pass()
        retype(clawban.todo, edited, "Carts #backlog", "My carts #inprogress")
        tick(clawban.todo, closed)
        already_sent = clawban.todo.read_bytes()
        clawban.ok("sync")

        restore(clawban.todo, untouched)
        clawban.ok("sync")
        assert [platform.stage(edited), platform.stage(closed)] == ["in-progress", None]
        assert platform.titles() == ["My carts", "Tax"]

        # The board is back where the old copy started from, so its edits look new.
        platform.let_time_pass()
        platform.move(edited, "backlog")
        platform.move(closed, "backlog")
        platform.rename(edited, "Their carts")
        clawban.ok("sync")
        for lose_state in (False, True):
            if lose_state:
                forget_local_state(clawban)
            restore(clawban.todo, already_sent)
            clawban.ok("sync")

            assert [platform.stage(edited), platform.stage(closed)] == ["backlog", "backlog"]
            assert platform.titles() == ["Their carts", "Tax"]
            assert "Their carts #backlog" in entry(clawban.todo, edited)

    def test_a_suggestion_and_an_unasked_answer(self, clawban, platform):
        waiting, idle = blocked_ticket(clawban, platform), platform.add_ticket("Tax")
        clawban.ok("suggest", waiting, "--text", "Add a column for the rate.")
        clawban.ok("sync")

        assert platform.stage(waiting) == "blocked"
        assert show(clawban, waiting)["comments"][0]["human"] is False
        lines = entry(clawban.todo, waiting).splitlines()
        assert [line for line in lines[2:] if "<!--" in line] == [
            "  > <!-- bot: question: Redis or Postgres? --> Answer:",
            "  > <!-- bot: suggested --> Suggestion: Add a column for the rate.",
        ]

        add_lines(clawban.todo, idle, "  > Answer: Start with VAT.\n")
        clawban.ok("sync")
        forget_local_state(clawban)

        assert is_settled(clawban)
        assert said(show(clawban, idle)) == [rendered("Start with VAT.")]
        assert len(platform.comments(waiting)) == 2
