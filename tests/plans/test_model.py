"""Random plans on the local board, against the rules written out by brute force."""

import random
from contextlib import nullcontext
from functools import partial
from itertools import pairwise

import pytest

from clawban.app.project import open_project
from clawban.core import selection
from clawban.core.errors import ClawbanError
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Pick
from clawban.core.vetting import find_unvetted

IDS = [f"T-{n}" for n in range(1, 8)]


class Model:
    def __init__(self, parents, blocks, closed):
        self.parents, self.blocks, self.closed = parents, blocks, closed

    def ancestors(self, ticket):
        return {ticket := self.parents.get(ticket) for _ in IDS} - {None}

    def waits_for(self, ticket):
        line = {ticket} | self.ancestors(ticket)
        blockers = {blocker for blocked, blocker in self.blocks if blocked in line}
        return (blockers | {c for c, p in self.parents.items() if p == ticket}) - self.closed

    def behind(self, ticket):
        found = self.waits_for(ticket)
        for _ in IDS:
            found = found.union(*map(self.waits_for, found))
        return found

    def in_cycles(self):
        return {ticket for ticket in IDS if ticket in self.behind(ticket)}

    def is_cycle(self, ids):
        return ids[0] == ids[-1] and all(b in self.waits_for(a) for a, b in pairwise(ids))


@pytest.fixture
def board(clawban, platform):
    for title in IDS:
        platform.add_ticket(title)
    with open_project(clawban.folder) as project:
        yield project.board


def lay_out(platform, parents, blocks, closed):
    platform.sql("DELETE FROM blockers")
    platform.sql("UPDATE tickets SET parent = NULL, closed = 0, stage = 'backlog'")
    for write, pairs in ((platform.nest, parents.items()), (platform.block, blocks)):
        for pair in pairs:
            write(*pair)
    for ticket in closed:
        platform.close(ticket)
    return Model(parents, blocks, closed)


def pairs(rng, most):
    return [(rng.choice(IDS), rng.choice(IDS)) for _ in range(rng.randint(0, most))]


def test_readiness_and_cycles_in_any_plan_that_people_may_set(board, platform):
    rng = random.Random(1)
    for _ in range(100):
        model = lay_out(platform, dict(pairs(rng, 4)), set(pairs(rng, 8)), set(rng.sample(IDS, 2)))
        plan = Plan(board)

        for card in board.cards(IDS):
            assert {each.id for each in plan.waits_for(card)} == model.waits_for(card.id)
            cycle = plan.cycle_behind([card])
            assert model.is_cycle(cycle) if model.behind(card.id) & model.in_cycles() else not cycle

        ready = [each for each in IDS if each not in model.closed and not model.waits_for(each)]
        unvetted = partial(find_unvetted, board)
        candidates = selection.Candidates(board, Pick.ANY, board.queue(), unvetted, pytest.fail)
        assert [ticket.card.id for ticket in candidates] == ready
        cycle = candidates.no_work().cycle
        assert model.is_cycle(cycle) if model.in_cycles() else not cycle


def test_an_edit_is_refused_exactly_when_it_would_make_a_cycle(board, platform):
    rng = random.Random(2)
    for _ in range(30):
        model, plan = lay_out(platform, {}, set(), set(rng.sample(IDS, 2))), Plan(board)
        with board.batch():
            for a, b in pairs(rng, 30):
                if model.blocks and rng.random() < 0.2:
                    a, b = rng.choice(sorted(model.blocks))
                    card, blocker = board.cards([a, b])
                    assert plan.remove_blocker(card, blocker.uid)
                    model = Model(model.parents, model.blocks - {(a, b)}, model.closed)
                    continue
                if rng.random() < 0.5:
                    edit, wanted = plan.add_blocker, (model.parents, model.blocks | {(a, b)})
                else:
                    edit, wanted = plan.set_parent, (model.parents | {a: b}, model.blocks)
                after = Model(*wanted, model.closed)
                is_sound = a != b and a not in after.ancestors(a) and not after.in_cycles()

                with nullcontext() if is_sound else pytest.raises(ClawbanError, match="cycle"):
                    edit(*board.cards([a, b]))
                    model = after

        assert {(a, b) for a in IDS for b in platform.blockers(a)} == model.blocks
        assert all(platform.parent(ticket) == model.parents.get(ticket) for ticket in IDS)
