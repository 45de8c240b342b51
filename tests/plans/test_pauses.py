"""What the contract leaves to one board of cancelling, parking and gates."""

from datetime import date

import pytest

from clawban.app.project import open_project
from mdbridge.sync.tracker import Parking
from tests.contract.planning import USAGE
from tests.contract.setting_aside import FAR
from tests.contract.steps import next_id, show

PERSON_ONLY = (5, "person_only")
AS_AGENT = ("--as", "ada")


@pytest.fixture(autouse=True)
def _ticket(clawban, platform):
    platform.add_ticket("Carts")


@pytest.fixture
def tracker(clawban):
    with open_project(clawban.folder) as project:
        tracker = project.sync.tracker()
        tracker.refresh()
        yield tracker


@pytest.fixture
def its_day_has_come(clawban, monkeypatch):
    clawban.ok("park", "T-1", "--until", FAR)
    clawban.ok("sync")
    for module in ("clawban.core.pauses", "clawban.bridge.catalog"):
        monkeypatch.setattr(f"{module}.today", lambda: date.fromisoformat(FAR))


@pytest.mark.parametrize(
    "call",
    [("close", "--reason", "No"), ("park", "--until", "soon"), ("park", "--until", "2020-01-01")],
)
def test_a_wrong_call_writes_nothing(clawban, platform, call):
    assert clawban.fails(*call, "T-1") == USAGE
    assert (platform.stage("T-1"), platform.comments("T-1")) == ("backlog", [])


def test_an_agent_may_park_but_not_undo_or_end_a_parking(clawban):
    assert [clawban.ok("park", "T-1", *AS_AGENT)["changed"] for _ in "12"] == [True, False]

    for call in [("unpark",), ("park", "--until", FAR), ("close", "--cancel")]:
        assert clawban.fails(*call, "T-1", *AS_AGENT) == PERSON_ONLY


def test_an_agent_signs_its_reason_and_cannot_call_a_cancelled_ticket_done(clawban):
    clawban.ok("close", "T-1", "--cancel", "--reason", "A duplicate.", *AS_AGENT)

    assert clawban.ok("close", "T-1", *AS_AGENT)["ticket"]["close_reason"] == "cancelled"
    assert [(c["agent"], c["human"]) for c in show(clawban, "T-1")["comments"]] == [("ada", False)]
    assert clawban.fails("park", "T-1") == (5, "ticket_closed")


@pytest.mark.usefixtures("its_day_has_come")
def test_a_sync_returns_a_ticket_whose_day_has_come(clawban, platform):
    clawban.ok("sync")

    assert platform.stage("T-1") == "backlog"
    assert "#backlog" in clawban.todo.read_text()


def test_a_question_that_is_repeated_after_a_parking_is_asked_anew(clawban, platform):
    clawban.ok("ask", "T-1", "--text", "Redis?")
    clawban.ok("park", "T-1")
    platform.move("T-1", "backlog")

    clawban.ok("ask", "T-1", "--text", "Redis?")

    assert [each["id"] for each in clawban.ok("inbox")["tickets"]] == ["T-1"]


def test_gates_leave_a_started_ticket_alone(clawban, platform, tracker):
    clawban.ok("start", "T-1")

    tracker.set_gates(*tracker.revisions(), ["a1"])

    assert (platform.stage("T-1"), platform.comments("T-1")) == ("in-progress", [])


def test_release_leaves_gated_and_parked_drafts_blocked(clawban, tracker):
    with tracker.batch():
        gated, parent, child = (tracker.create(k, k, "", as_draft=True)[0].ref for k in "abc")
        tracker.nest(child, parent)
        tracker.set_gates(gated, ["a1"])
        tracker.park(parent, None)
        for ref in (gated, parent, child):
            tracker.release(ref)

    found = tracker.tickets([gated, parent, child]).values()
    assert {each.state for each in found} == {"blocked"}
    assert [each.parking for each in found] == [None, Parking(), Parking()]


def test_a_rehearsal_shows_each_write_and_makes_none(clawban, platform, tracker):
    (ref,), rehearsal = tracker.revisions(), tracker.rehearsal()

    def after(write, *values):
        with rehearsal.batch():
            write(ref, *values)
        return rehearsal.tickets([ref])[ref]

    assert after(rehearsal.park, date.max).parking == Parking(date.max)
    assert after(rehearsal.unpark).state == "backlog"
    assert after(rehearsal.set_gates, ["a1"]).gates == ("a1",)
    assert after(rehearsal.cancel, "No need.").is_cancelled
    assert (next_id(clawban), platform.comments("T-1")) == ("T-1", [])
