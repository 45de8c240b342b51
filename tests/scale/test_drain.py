"""Sixteen named agents, in separate clones on one login, work through a plan.

CLAWBAN_TEST_DRAIN sets the number of tickets, such as 200.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

from tests.fakes.github.world import Issue

TICKETS = int(os.environ.get("CLAWBAN_TEST_DRAIN", "20"))
AGENTS = 16


class Agent:
    def __init__(self, name, origin):
        self.name = name
        folder = origin.folder.with_name(name)
        shutil.copytree(origin.folder / "config", folder / "config")
        env = os.environ | origin.env | {"CLAWBAN_AGENT": name}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.scale.claimer", folder],
            cwd=Path(__file__).parents[2],
            env={key: value for key, value in env.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *args):
        print(json.dumps(args), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["ticket"]

    def claim(self):
        ticket = self.run("next", "--claim")
        return ticket and ticket["id"]

    def work(self):
        if ticket := self.claim():
            self.run("complete", ticket, "--summary", "Done.")
        return ticket


@pytest.fixture
def awaited(platform):
    """By ticket, those that must close first. Of each five, the last is the others' parent."""
    platform.use_real_time()
    tickets = [platform.add_ticket(f"Step {number}") for number in range(TICKETS)]
    awaited = {ticket: [] for ticket in tickets}
    for start in range(0, TICKETS - 4, 5):
        *children, parent = tickets[start : start + 5]
        for child in children:
            platform.nest(child, parent)
        platform.block(children[3], children[0])
        awaited |= {parent: children, children[3]: [children[0]]}
    return awaited


@pytest.fixture
def early_starts(platform, awaited, monkeypatch):
    """Noted by the platform, at the moment of each move."""
    early, add_label = [], Issue.add_label

    def watched(issue, label, actor=None):
        ticket = f"GH-{issue.number}"
        if label is platform.label("in-progress"):
            early.extend((ticket, e) for e in awaited[ticket] if not platform.issue(e).closed)
        add_label(issue, label, actor)

    monkeypatch.setattr(Issue, "add_label", watched)
    return early


def drain(platform, agents, after_first):
    """Who did which ticket. A person accepts each, and an idle agent then looks again."""
    done, idle = [], []
    with ThreadPoolExecutor(len(agents)) as pool:
        busy = {pool.submit(agent.work): agent for agent in agents}
        while busy:
            for turn in wait(busy, return_when=FIRST_COMPLETED).done:
                idle.append(agent := busy.pop(turn))
                if ticket := turn.result():
                    done.append((ticket, agent.name))
                    platform.use_real_time()
                    platform.close(ticket)
                    if len(done) == 1:
                        after_first()
                    woken, idle = idle[-2:], idle[:-2]
                    busy |= {pool.submit(each.work): each for each in woken}
    return done


def test_a_team_drains_a_plan(platform, machine, awaited, early_starts):
    origin = machine("me")
    with ExitStack() as running:
        victim, *others = agents = [Agent(f"a{number}", origin) for number in range(AGENTS)]
        for agent in agents:
            running.enter_context(agent.process)
        abandoned = victim.claim()
        victim.process.kill()

        def let_the_claim_age():
            platform.issue(abandoned).comments[0].created_at -= timedelta(hours=3)

        done = drain(platform, others, let_the_claim_age)

    assert sorted(ticket for ticket, _ in done) == sorted(awaited)
    assert early_starts == []
    for ticket, name in done:
        holders = [victim.name, name] if ticket == abandoned else [name]
        claims = [text for text in platform.comments(ticket) if "Claims this ticket" in text]
        assert [text.split("`")[1] for text in claims] == holders


@pytest.mark.parametrize("is_accepted", [False, True], ids=["in review", "closed"])
@pytest.mark.parametrize("reads_of_the_moves", [1, 2])
def test_a_slow_rival_does_not_claim_a_ticket_that_is_finished_between_its_reads(
    platform, machine, monkeypatch, reads_of_the_moves, is_accepted
):
    clawban, fake, respond = machine("me"), platform.fake, platform.fake.respond
    platform.use_real_time()
    ticket = platform.add_ticket("Keep carts")
    comments = platform.issue(ticket).comments
    clawban.ok("start", ticket, "--as", "dead")
    comments[0].created_at -= timedelta(hours=3)
    clawban.ok("next", "--claim", "--as", "quick")
    held_back = [comments.pop()]
    fake.requests.clear()

    def respond_as_the_other_works(path, token, body):
        if b"query Thread(" in body and held_back:
            comments.append(held_back.pop())
        if b"query History(" in body and fake.requests.count("History") == reads_of_the_moves - 1:
            platform.move(ticket, "in-review")
            if is_accepted:
                platform.close(ticket)
        return respond(path, token, body)

    monkeypatch.setattr(fake, "respond", respond_as_the_other_works)

    assert clawban.ok("next", "--claim", "--as", "slow")["ticket"] is None
    assert platform.stage(ticket) == (None if is_accepted else "in-review")
    assert [text.split("`")[1] for text in platform.comments(ticket)] == ["dead", "quick"]
