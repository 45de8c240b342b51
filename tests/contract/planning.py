"""Blockers, parents, the order and due dates, and the commands that change and list them."""

from tests.contract.steps import next_id, rendered, show

USAGE = (2, "usage")


def create(clawban, *args):
    return clawban.ok("create", *args)["ticket"]["id"]


def listed(clawban, *flags):
    return [ticket["id"] for ticket in clawban.ok("list", *flags)["tickets"]]


def links(clawban, ticket):
    return {(link["relation"], link["id"]) for link in show(clawban, ticket)["links"]}


class Planning:
    def test_plan_set_by_people_decides_what_is_ready(self, clawban, platform):
        checkout, endpoint, table, design = map(platform.add_ticket, "ABCD")
        platform.nest(endpoint, checkout)
        platform.nest(table, checkout)
        platform.block(endpoint, table)
        platform.block(checkout, design)
        assert links(clawban, endpoint) >= {("parent", checkout), ("blocked-by", table)}
        assert ("child", table) in links(clawban, checkout)
        assert listed(clawban, "--ready") == [design]

        for ticket in (design, table, endpoint, checkout):
            assert next_id(clawban) == ticket
            platform.close(ticket)

    def test_plan_with_nothing_ready_says_what_waits(self, clawban, platform):
        carts = platform.add_ticket("Carts")
        webhooks = platform.add_ticket("Webhooks", stage="in-review")
        platform.block(carts, webhooks)

        reply = clawban.ok("next")

        assert (reply["code"], reply["skipped"]) == ("no_work", [carts])
        assert f"1 ticket waits: {carts} for {webhooks}." in reply["message"]
        assert ("blocks", carts) in links(clawban, webhooks)
        platform.delete(webhooks)
        assert next_id(clawban) == carts

    def test_plan_is_created_in_the_platforms_own_relations(self, clawban, platform):
        checkout, table = map(platform.add_ticket, ("Checkout", "Table"))
        command = ("Endpoint", "--parent", checkout, "--after", table, "--top", "--key", "e")

        endpoint = create(clawban, *command)

        assert (platform.parent(endpoint), platform.blockers(endpoint)) == (checkout, [table])
        assert listed(clawban, "--stage", "backlog") == [endpoint, checkout, table]
        assert next_id(clawban) == table

        platform.let_time_pass()
        platform.move(endpoint, "blocked")
        assert not clawban.ok("create", *command)["changed"]
        assert platform.stage(endpoint) == "blocked"

    def test_plan_that_cannot_be_is_refused_before_any_write(self, clawban, platform):
        first, second, third = map(platform.add_ticket, "ABC")
        platform.block(second, first)

        cycle = clawban.run("edit", first, "--after", third, "--after", second, "--json").json

        assert f"{first} → {second} → {first}" in cycle["message"]
        assert clawban.fails("create", "D", "--parent", first, "--after", second) == USAGE
        assert clawban.fails("create", "D", "--after", platform.unknown_id()) == (4, "not_found")
        assert (platform.titles(), platform.blockers(first)) == (["A", "B", "C"], [])

    def test_plan_edits_change_the_text_and_the_relations(self, clawban, platform):
        ticket, blocker, old, new = map(platform.add_ticket, "ABCD")
        command = ("edit", ticket, "--title", "Carts", "--after", blocker, "--parent", old)

        assert clawban.ok(*command, "--body", "Keep **all**.")["changed"]
        assert not clawban.ok(*command)["changed"]
        shown = show(clawban, ticket)
        assert (shown["title"], rendered(shown["body"])) == ("Carts", rendered("Keep **all**."))
        assert (platform.parent(ticket), platform.blockers(ticket)) == (old, [blocker])

        clawban.ok("edit", ticket, "--parent", new)
        assert (platform.parent(ticket), links(clawban, old)) == (new, set())
        clawban.ok("edit", ticket, "--no-parent")
        assert platform.parent(ticket) is None

        removal = clawban.run("edit", ticket, "--not-after", blocker, "--json").json
        expected = ("ok", []) if platform.can_remove_blockers else ("error", [blocker])
        assert (removal["status"], platform.blockers(ticket)) == expected

    def test_plan_has_due_dates_where_the_platform_does(self, clawban, platform):
        if not platform.has_due_dates:
            assert clawban.fails("create", "Carts", "--due", "2027-01-15") == USAGE
            assert platform.titles() == []
            return
        ticket = create(clawban, "Carts", "--due", "2027-01-15")
        assert (show(clawban, ticket)["due"], platform.stage(ticket)) == ("2027-01-15", "backlog")

        clawban.ok("edit", ticket, "--due", "none")
        assert show(clawban, ticket)["due"] is None

    def test_plan_order_is_changed_by_move(self, clawban, platform):
        a, b, c = map(platform.add_ticket, "ABC")

        for command, order in (
            ((c, "--top"), [c, a, b]),
            ((b, "--before", a), [c, b, a]),
            ((c, "--bottom"), [b, a, c]),
        ):
            assert clawban.ok("move", *command)["changed"]
            assert listed(clawban, "--stage", "backlog") == order

        assert not clawban.ok("move", a, "--before", c)["changed"]

    def test_plan_is_listed_searched_and_closed(self, clawban, platform):
        review = platform.add_ticket("Tax", stage="in-review")
        carts = platform.add_ticket("Keep carts")
        dark = platform.add_ticket("Dark mode", body="Also for the Cart page.")
        assert listed(clawban) == [carts, dark, review]

        found = clawban.ok("list", "--search", "cart", "--limit", 1)
        assert ([ticket["id"] for ticket in found["tickets"]], found["total"]) == ([carts], 2)

        assert [clawban.ok("close", dark)["changed"] for _ in range(2)] == [True, False]
        assert listed(clawban, "--closed", "--search", "page") == [dark]
        assert listed(clawban) == [carts, review]
