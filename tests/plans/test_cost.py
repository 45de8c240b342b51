"""Checking a plan takes work in proportion to its size. The work is counted in function calls."""

import sys
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from clawban.core.errors import ClawbanError
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Card, Stage

BLANK = Card("", "", "", "", Stage.BACKLOG, "open", False, None, datetime.now(UTC))


def tickets(count):
    return [BLANK._replace(id=f"T-{n}", uid=str(n)) for n in range(count)]


def plan_of(cards):
    """It has every ticket at hand and writes nothing, so it needs no board."""
    return Plan(None).dry_run(*cards)


def calls_made_by(function, size):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        function(size)
    finally:
        sys.setprofile(None)
    return calls


def steps_in_order(size):
    plan = plan_of(cards := tickets(size))
    for before, step in pairwise(cards):
        assert plan.add_blocker(step, before)
    return plan, cards


def steps_backwards(size):
    plan = plan_of(cards := tickets(size))
    for step, before in pairwise(cards):
        assert plan.add_blocker(step, before)


def steps_under_a_parent(size):
    plan = plan_of(cards := tickets(size))
    for before, step in pairwise(cards[1:]):
        assert plan.add_blocker(step, before)
        assert plan.set_parent(step, cards[0])


def readiness_in_deep_nesting(size):
    blocker, top, *rest = tickets(size)
    line = [top._replace(blockers=(blocker.as_relative(),))]
    for card in rest:
        line.append(card._replace(parent=line[-1].as_relative()))
    plan = plan_of([blocker, *line])
    assert all(plan.waits_for(card) == [blocker.as_relative()] for card in reversed(line))
    assert plan.cycle_behind(line) == []


@pytest.mark.parametrize(
    "work", [steps_in_order, steps_backwards, steps_under_a_parent, readiness_in_deep_nesting]
)
def test_four_times_the_tickets_take_four_times_the_work(work):
    assert calls_made_by(work, 400) < 4.3 * calls_made_by(work, 100)


def test_a_cycle_longer_than_the_recursion_limit_is_named_whole():
    plan, cards = steps_in_order(sys.getrecursionlimit() + 100)

    with pytest.raises(ClawbanError) as refusal:
        plan.add_blocker(cards[0], cards[-1])

    assert " → ".join(card.id for card in (cards[0], *reversed(cards))) in refusal.value.message
    assert plan.waits_for(cards[0]) == []
