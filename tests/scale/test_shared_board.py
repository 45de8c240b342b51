"""Eight agents and two watchers on one board, each a process with its own login and folder."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.fakes.github.world import User
from tests.support.processes import running, wait_until
from tests.support.todo import answer, bot_log, entry

AGENTS = [f"agent-{number}" for number in range(8)]
PEOPLE = ["me", "colleague"]


class Agent:
    def __init__(self, clawban, stack):
        env = {k: v for k, v in (os.environ | clawban.env).items() if v is not None}
        command = [sys.executable, "-m", "tests.scale.agent", clawban.folder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, cwd=Path(__file__).parents[2], env=env, **pipes)
        stack.enter_context(self.process)
        stack.callback(self.process.kill)

    def wake(self):
        print(file=self.process.stdin, flush=True)

    def handed(self):
        """The ticket that it took when woken, and the replies that came with it."""
        report = self.process.stdout.readline()
        assert report, "The agent failed: see its stderr."
        return json.loads(report)


@pytest.fixture
def stack(platform):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def agents(platform, machine, stack):
    for login in AGENTS:
        platform.people[login] = User(platform.world, login)
        platform.repository.permissions[platform.people[login]] = "WRITE"
    return {login: Agent(machine(login, "--pick", "mine"), stack) for login in AGENTS}


@pytest.fixture
def watchers(machine, stack):
    """By person, their todo file and the process that watches it."""
    found = {}
    for login in PEOPLE:
        clawban = machine(login, "--pick", "any")
        process = clawban.spawn("watch", "--settle", "0.2", "--poll", "4")
        found[login] = clawban.todo, stack.enter_context(running(process))
    return found


def save_at_once(watchers, answers):
    """Everyone types into an editor's copy first, so that no one has seen another's answer."""
    drafts = {}
    for person, (todo, _) in watchers.items():
        drafts[todo] = Path(shutil.copy(todo, todo.with_suffix(".swap")))
        for ticket, text in answers[person].items():
            answer(drafts[todo], ticket, text)
    for todo, draft in drafts.items():
        draft.replace(todo)


def is_archived(todo, texts):
    return all(text in bot_log(todo) for text in texts)


def test_no_ticket_goes_to_two_agents_and_no_answer_is_lost(platform, agents, watchers):
    nobodys = platform.add_ticket("First in the order, and assigned to no one")
    own = {login: platform.add_ticket(f"For {login}", assignee=login) for login in AGENTS}
    tickets = list(own.values())
    # Both people answer the middle two.
    answers = {
        person: {ticket: f"{person} on {ticket}." for ticket in share}
        for person, share in zip(PEOPLE, (tickets[:5], tickets[3:]), strict=True)
    }

    def given(ticket):
        return [texts[ticket] for texts in answers.values() if ticket in texts]

    def times_posted(ticket):
        return ["\n".join(platform.comments(ticket)).count(text) for text in given(ticket)]

    for agent in agents.values():
        agent.wake()
    for login, agent in agents.items():
        assert agent.handed() == [own[login], []]

    for todo, process in watchers.values():
        wait_until(lambda t=todo: all("bot: question" in entry(t, n) for n in tickets), process)
    save_at_once(watchers, answers)

    # Woken as its answer lands, an agent's auto-reopen races with that of both watchers.
    for login, agent in agents.items():
        wait_until(lambda ticket=own[login]: any(times_posted(ticket)), agent.process)
        agent.wake()
    for login, agent in agents.items():
        ticket, replies = agent.handed()
        assert ticket == own[login]
        assert any(text in reply for text in given(ticket) for reply in replies)

    for person, (todo, process) in watchers.items():
        wait_until(lambda p=person, t=todo: is_archived(t, answers[p].values()), process)
    for ticket in tickets:
        assert set(times_posted(ticket)) == {1}, platform.comments(ticket)
    assert (platform.stage(nobodys), platform.comments(nobodys)) == ("backlog", [])
