"""Cancelled, parked and gated tickets."""

from contextlib import contextmanager
from datetime import date, timedelta

from clawban.app.project import open_project
from mdbridge.sync.tracker import Answer, Parking
from tests.contract.steps import blocked_ticket, forget_local_state, next_id, rendered, said, show

FAR = "2999-01-15"


@contextmanager
def tracked(clawban, monkeypatch, platform, ticket):
    """Yield one pass's tracker, and the ticket's ref."""
    for name, value in platform.env.items():
        if value is None:
            monkeypatch.delenv(name, raising=False)
        else:
            monkeypatch.setenv(name, value)
    with open_project(clawban.folder) as project:
        tracker = project.sync.tracker()
        tracker.refresh()
        ref = next(each.ref for each in tracker.headings() if each.label == ticket)
        yield tracker, ref


class SettingAside:
    def test_cancel_closes_as_not_planned_and_posts_the_reason_once(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)
        assert show(clawban, ticket)["close_reason"] is None

        first, again = (
            clawban.ok("close", ticket, "--cancel", "--reason", "No need.") for _ in "12"
        )

        assert (first["changed"], again["changed"]) == (True, False)
        assert (first["ticket"]["closed"], first["ticket"]["close_reason"]) == (True, "cancelled")
        assert platform.is_cancelled(ticket)
        shown = show(clawban, ticket)
        assert (shown["close_reason"], shown["comment_count"]) == ("cancelled", 2)
        assert said(shown)[0] == rendered("No need.")
        assert shown["last_exchange"]["replies"] == []

    def test_cancelled_and_done_turn_into_each_other(self, clawban, platform):
        ticket = platform.add_ticket("Carts")

        for flags, reason in [((), "done"), (("--cancel",), "cancelled"), ((), "done")]:
            assert clawban.ok("close", ticket, *flags)["ticket"]["close_reason"] == reason
            assert platform.is_cancelled(ticket) == (reason == "cancelled")
        platform.cancel(ticket)
        assert show(clawban, ticket)["close_reason"] == "cancelled"
        platform.move(ticket, "backlog")
        assert show(clawban, ticket)["close_reason"] is None
        assert clawban.ok("close", ticket)["ticket"]["close_reason"] == "done"

    def test_cancelled_blocker_stalls_a_ticket_until_it_is_removed(self, clawban, platform):
        table, endpoint = map(platform.add_ticket, "AB")
        platform.block(endpoint, table)
        assert next_id(clawban) == table
        platform.cancel(table)

        reply = clawban.ok("next")

        assert reply["waiting"] == [{"id": endpoint, "waits_for": [table], "stalled_by": [table]}]
        assert f"{endpoint} for {table} (cancelled)" in reply["message"]
        assert clawban.ok("list", "--ready")["tickets"] == []
        (listed,) = clawban.ok("inbox")["not_ready"]
        assert (listed["id"], listed["stalled_by"]) == (endpoint, [table])
        if platform.can_remove_blockers:
            clawban.ok("edit", endpoint, "--not-after", table)
        else:
            clawban.ok("close", table)
        assert next_id(clawban) == endpoint

    def test_cancelled_ancestor_stalls_a_ticket_but_a_cancelled_child_does_not(
        self, clawban, platform, monkeypatch
    ):
        top, middle, leaf, dropped = map(platform.add_ticket, "ABCD")
        for child, parent in [(middle, top), (leaf, middle), (dropped, leaf)]:
            platform.nest(child, parent)
        platform.cancel(dropped)
        assert next_id(clawban) == leaf
        with tracked(clawban, monkeypatch, platform, leaf) as (tracker, ref):
            before = tracker.tickets([ref])[ref]

        clawban.ok("close", top, "--cancel")

        waiting = {each["id"]: each["stalled_by"] for each in clawban.ok("next")["waiting"]}
        assert waiting == {middle: [top], leaf: [top]}
        with tracked(clawban, monkeypatch, platform, leaf) as (tracker, ref):
            after = tracker.tickets([ref])[ref]
        assert (before.stalled_by, after.stalled_by) == ((), (top,))
        assert before.revision != after.revision
        clawban.ok("edit", leaf, "--no-parent")
        assert next_id(clawban) == leaf

    def test_parked_ticket_is_blocked_and_asks_nothing(self, clawban, platform):
        ticket = blocked_ticket(clawban, platform)

        changed = [clawban.ok("park", ticket, "--until", FAR)["changed"] for _ in "12"]

        assert (changed, platform.stage(ticket)) == ([True, False], "blocked")
        assert len(platform.comments(ticket)) == 2
        forget_local_state(clawban)
        assert show(clawban, ticket)["parked"] == {"until": FAR}
        assert (next_id(clawban), clawban.ok("inbox")["tickets"]) == (None, [])
        assert [clawban.ok("unpark", ticket)["changed"] for _ in "12"] == [True, False]
        assert next_id(clawban) == ticket
        platform.move(ticket, "blocked")
        assert show(clawban, ticket)["parked"] is None

    def test_parked_ticket_returns_on_its_date(self, clawban, platform, monkeypatch):
        ticket = platform.add_ticket("Carts")
        clawban.ok("park", ticket, "--until", FAR)

        for days_left, expected in [(1, None), (0, ticket)]:
            day = date.fromisoformat(FAR) - timedelta(days_left)
            for module in ("clawban.core.pauses", "clawban.bridge.catalog"):
                monkeypatch.setattr(f"{module}.today", lambda day=day: day)
            assert next_id(clawban) == expected

    def test_parked_parent_takes_its_backlog_along_and_a_comment_brings_it_back(
        self, clawban, platform
    ):
        parent, child, grandchild, apart = tickets = list(map(platform.add_ticket, "ABCD"))
        for below, above in [(child, parent), (grandchild, child), (apart, parent)]:
            platform.nest(below, above)
        clawban.ok("park", apart)

        clawban.ok("park", parent)
        tickets.append(clawban.ok("create", "E", "--parent", parent)["ticket"]["id"])

        assert set(map(platform.stage, tickets)) == {"blocked"}
        platform.let_time_pass()
        platform.comment(parent, "Go on.")
        assert next_id(clawban) in (grandchild, tickets[-1])
        assert [each for each in tickets if platform.stage(each) != "backlog"] == [apart]

    def test_parked_ticket_stays_for_an_outsider_and_for_words_from_the_file(
        self, clawban, platform, monkeypatch
    ):
        ticket = platform.add_ticket("Carts")
        clawban.ok("park", ticket)
        platform.let_time_pass()
        if "outsider" in platform.authors:
            platform.comment(ticket, "Please!", by="outsider")

        with tracked(clawban, monkeypatch, platform, ticket) as (tracker, ref):
            assert tracker.tickets([ref])[ref].parking == Parking(None)
            tracker.post(Answer(ref=ref, key="one", question=None, text="For later: use Redis."))
            assert not tracker.reopen(ref)

        assert (next_id(clawban), platform.stage(ticket)) == (None, "blocked")

    def test_gates_block_a_ticket_until_the_last_is_gone(self, clawban, platform, monkeypatch):
        ticket = platform.add_ticket("Deploy")

        def gate(*keys):
            with tracked(clawban, monkeypatch, platform, ticket) as (tracker, ref):
                with tracker.batch():
                    tracker.set_gates(ref, keys)
                found = tracker.tickets([ref])[ref]
            assert (set(found.gates), found.open_question) == (set(keys), None)
            return platform.stage(ticket), len(platform.comments(ticket))

        assert gate("a1", "b_2") == gate("b_2", "a1") == ("blocked", 1)
        clawban.ok("park", ticket)
        clawban.ok("unpark", ticket)
        platform.let_time_pass()
        platform.comment(ticket, "Use the new key.")
        assert (next_id(clawban), clawban.ok("inbox")["tickets"]) == (None, [])
        assert gate("a1") == ("blocked", 5)
        assert gate() == gate() == ("backlog", 6)
        assert next_id(clawban) == ticket
