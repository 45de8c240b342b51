"""Which outsiders' issues are ready, and what finding out costs."""

import pytest

from clawban.bridge import verdicts
from tests.adapters.large_board import record_calls
from tests.contract.outsiders import unvetted
from tests.contract.steps import next_id


@pytest.mark.parametrize(
    ("labeller", "is_ready"),
    [("colleague", True), ("outsider", False), ("bot", False), ("deleted", False)],
)
def test_whose_stage_label_counts(clawban, platform, labeller, is_ready):
    ticket = platform.add_outsiders_ticket("Add my tracker", stage=None)
    platform.issue(ticket).add_label(platform.label("backlog"), platform.people[labeller])

    assert next_id(clawban) == (ticket if is_ready else None)


def test_a_members_other_label_does_not_count(clawban, platform):
    ticket = platform.add_outsiders_ticket("Add my tracker")
    platform.repository.add_label("spam")
    platform.issue(ticket).add_label(
        platform.repository.known_labels["spam"], platform.people["me"]
    )

    assert next_id(clawban) is None


@pytest.mark.parametrize("is_private", [False, True])
@pytest.mark.parametrize(("role", "is_ready"), [("READ", False), ("TRIAGE", True)])
def test_the_authors_role_decides_whatever_a_listing_says(
    clawban, platform, role, is_ready, is_private
):
    ann = platform.add_person("ann", role)
    platform.repository.private_members |= {ann} if is_private else set()
    ticket = platform.add_outsiders_ticket("Keep carts", by="ann")

    offered = clawban.ok("next")["ticket"]

    assert (offered and (offered["author"], offered["member"])) == (
        ("ann", True) if is_ready else None
    )
    assert unvetted(clawban) == ([] if is_ready else [ticket])


def test_many_issues_take_few_calls_and_then_none(clawban, platform, github, monkeypatch):
    for number in range(60):
        platform.add_outsiders_ticket(f"Spam {number}")
    ticket = platform.add_ticket("Keep carts")
    platform.let_time_pass()
    calls = record_calls(clawban, github.requests)

    first, second = calls("next"), calls("next")
    monkeypatch.setattr(verdicts, "FULL_READ_SECONDS", 0)

    assert (first.count("Labelings"), first.count("Ticket")) == (7, 1)
    assert second == ["Issues", "QueueAndProject", "Ticket"]
    assert calls("next").count("Labelings") == 7
    assert next_id(clawban) == ticket
