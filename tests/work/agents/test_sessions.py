"""A resumed conversation with each real agent, and a scripted model."""

import json
import subprocess

import pytest

from clawban.app.config.work import Role
from clawban.work.sandbox.home import Home
from tests.fakes.agents.calls import agent_with, call_in, run_until_heard
from tests.fakes.agents.dialects import Claude, Codex, Gemini
from tests.fakes.agents.model import Turn, model_or_skip

RESULT = {"approved": True, "problems": []}
WHOLE, FOLLOW_UP = "Role: developer\n\nThe whole ticket.", "Role: developer\n\nA check failed."
TOKENS_OF_A_REPLY = {Claude: 11_000, Codex: 15}
own_sandboxes = pytest.mark.parametrize("dialect", [Claude, Codex])


@pytest.fixture
def tmp_path(tmp_path_outside_dev):
    return tmp_path_outside_dev


@pytest.fixture(params=[Claude, Codex, Gemini])
def dialect(request):
    return request.param


class Developer:
    def __init__(self, folder, model):
        self.folder, self.model, self.session = folder, model, None
        name = model.dialect.__name__.lower()
        self.agent = agent_with(acp=Gemini.command) if name == "gemini" else agent_with(name)

    def call(self, **changes):
        log = self.folder / f"{self.model.posts}.log"
        fields = {"prompt": WHOLE, "follow_up": FOLLOW_UP, "session": self.session, **changes}
        return call_in(self.folder, Role.DEVELOPER, keeps_session=True, transcript=log, **fields)

    def works(self, shell=None, **changes):
        self.model.expect(Turn("developer", RESULT, shell))
        reply = self.agent.run(self.call(**changes))
        self.session = reply.session
        return reply

    def was_told(self):
        sent = json.dumps(self.model.requests[-1])
        return sent.count("The whole ticket."), sent.count("A check failed.")

    def traces_in(self, folder):
        files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
        return [path for path in files if b"The whole ticket." in path.read_bytes()]


@pytest.fixture
def developer(tmp_path, dialect):
    with model_or_skip(tmp_path / "home", dialect) as model:
        subprocess.run(["git", "init", "-q", tmp_path / "worktree"], check=True)
        yield Developer(tmp_path, model)


def test_it_goes_on_with_only_what_is_new_and_pays_for_each_call_once(developer, dialect, tmp_path):
    first = developer.works()
    # An allowance that the session as a whole has passed.
    allowance = {"dollars_left": first.dollars * 2.5} if first.dollars else {}
    second, third = (developer.works("true", **allowance) for _ in range(2))

    assert (third.result["approved"], developer.was_told()) == (True, (1, 2))
    if dialect is Gemini:  # It tells only the size of its context, which the script keeps the same.
        assert (first.tokens, third.tokens) == (15, None)
    else:
        one = TOKENS_OF_A_REPLY[dialect]
        assert (first.tokens, second.tokens, third.tokens) == (one, 2 * one, 2 * one)
    if dialect is Claude:
        assert [second.dollars, third.dollars] == pytest.approx([2 * first.dollars] * 2)

    assert developer.traces_in(tmp_path / "home") == []
    assert list((tmp_path / "home").rglob(f"*{third.session}*")) == []
    assert developer.traces_in(tmp_path / ".sandbox")
    Home(tmp_path / "worktree").remove()
    assert developer.traces_in(tmp_path / ".sandbox") == []


def test_a_lost_session_starts_afresh_within_the_call(developer, tmp_path):
    developer.works()
    for file in developer.traces_in(tmp_path / ".sandbox"):
        if file.suffix in (".json", ".jsonl"):
            file.unlink()
    reply = developer.works()

    assert (reply.problem, developer.was_told()) == (None, (1, 0))
    developer.works()
    assert developer.was_told() == (1, 1)


@own_sandboxes
def test_a_session_that_the_model_refuses_starts_afresh(developer):
    first = developer.works()
    developer.model.refuses = "A check failed."
    reply = developer.works()

    assert (reply.problem, developer.was_told()) == (None, (1, 0))
    assert (reply.tokens, reply.dollars) == (first.tokens, first.dollars)


@own_sandboxes
def test_an_interrupted_call_is_counted_and_leaves_no_history(developer, dialect, tmp_path):
    developer.model.expect(Turn("developer", "A long reply", "true", hangs=True))
    heard = []
    words = '"text_delta"' if dialect is Claude else "agentMessage/delta"
    run_until_heard(developer.agent, developer.call(on_tokens=heard.append), words)

    assert heard[-1] >= TOKENS_OF_A_REPLY[dialect]
    assert developer.traces_in(tmp_path / "home") == []


@own_sandboxes
def test_it_is_ended_when_its_tokens_are_used_up(developer):
    heard = []
    reply = developer.works(
        "sleep 600", on_tokens=heard.append, is_out_of_tokens=lambda: bool(heard)
    )

    assert (reply.result, developer.model.posts) == (None, 1)
    assert reply.tokens == heard[-1]
