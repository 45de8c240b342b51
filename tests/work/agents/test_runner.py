"""`--agent-command`, and the supervision that every agent gets."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

from clawban.core.errors import ClawbanError
from clawban.work.agents.base import AgentUnavailableError, Reply
from clawban.work.processes import supervise
from tests.fakes.agents.calls import agent_with, call_in, run_until_heard, wait_for
from tests.support.processes import PATIENCE, wait_until

TOKENS = (
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "JIRA_API_TOKEN"),
    *("LINEAR_API_KEY", "PLANE_API_KEY", "PLANKA_PASSWORD"),
)
DAEMON = "perl -e 'use POSIX; setsid; fork or sleep 600'"
WITH_A_CHILD = f"exec 3>alive; echo started >&3; {DAEMON}; sleep 600 &"


IN_AND_OUT = pytest.mark.parametrize("sandbox", [True, False], ids=["sandbox", "none"])


def run(folder, script, sandbox=True, **changes):
    return agent_with(command=["sh", "-c", script], sandbox=sandbox).run(call_in(folder, **changes))


def run_python(folder, expression, **settings):
    script = f"import json, os, sys; print(json.dumps({expression}))"
    return (
        agent_with("claude", [sys.executable, "-c", script], **settings).run(call_in(folder)).result
    )


@pytest.fixture
def all_died(tmp_path):
    """Waits for the end of a pipe, which comes only when every process that held it is gone."""
    os.mkfifo(fifo := call_in(tmp_path).folder / "alive")
    pipe = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)

    def wait():
        assert os.read(pipe, 100) == b"started\n"
        return select.select([pipe], [], [], PATIENCE)[0] and not os.read(pipe, 1)

    yield wait
    os.close(pipe)


def test_a_command_gets_the_prompt_and_the_role_in_the_worktree(tmp_path):
    seen = run_python(tmp_path, "[sys.stdin.read(), os.environ['CLAWBAN_ROLE'], os.getcwd()]")
    call = call_in(tmp_path)
    assert seen == [call.prompt, "reviewer", str(call.folder)]


def test_with_no_sandbox_the_environment_holds_no_tracker_token_and_no_gh_login(
    tmp_path, monkeypatch
):
    for name in TOKENS:
        monkeypatch.setenv(name, "tracker-secret")
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "its-own")
    names, gh_files = run_python(
        tmp_path, "[[*os.environ], os.listdir(os.environ['GH_CONFIG_DIR'])]", sandbox=False
    )

    assert not set(names) & set(TOKENS)
    assert "ANTHROPIC_API_KEY" in names
    assert gh_files == []


def test_a_script_is_found_from_where_the_person_stands(tmp_path, monkeypatch):
    (tmp_path / "agent.sh").write_text("echo 7")
    monkeypatch.chdir(tmp_path)
    assert agent_with("claude", ["sh", "./agent.sh"]).run(call_in(tmp_path)) == Reply(7)


def test_a_long_prompt_that_is_never_read_blocks_nothing(tmp_path):
    script = "head -c 3000000 /dev/zero >&2; echo 7"
    assert run(tmp_path, script, prompt="x" * 3_000_000) == Reply(7)
    assert call_in(tmp_path).transcript.stat().st_size == 3_000_002


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        (r"printf 'Done \377'", "not JSON: Done"),
        ("echo {}; echo oops >&2; exit 3", "oops"),
        ("echo The database is down.; exit 3", "The database is down."),
        ("echo The database is down. >&2", "The database is down."),
        ("echo The database is down.; seq 2000", "The database is down."),
        ("""echo '{"problems": [{"approved": true}, '""", "not JSON"),
        ("""echo 'It has {"name": "shop"} in it.'""", "not JSON"),
    ],
)
def test_a_failed_command_is_a_problem(tmp_path, script, problem):
    reply = run(tmp_path, script)
    assert reply.result is None
    assert problem in reply.problem


@pytest.mark.parametrize(
    "answer",
    [
        "```json\nRESULT\n```",
        "My verdict {as asked}: RESULT. Thanks!",
        'First I thought {"approved": true}. But:\n\n```\nRESULT\n```',
        'RESULT\n\nThe file has {"name": "shop", "problems": 0} and {} in it.',
        'It prints {"total": oops}, so: RESULT',
    ],
)
def test_a_result_is_found_in_prose_or_a_fence(tmp_path, answer):
    result = {"approved": False, "problems": ['Close the } and the ``` in {"approved": true}.']}
    prompt = answer.replace("RESULT", json.dumps(result, indent=2))
    assert run(tmp_path, "cat", prompt=prompt) == Reply(result)


def test_exit_75_means_try_later(tmp_path):
    with pytest.raises(AgentUnavailableError, match="out of tokens"):
        run(tmp_path, "echo out of tokens >&2; exit 75")


@pytest.mark.parametrize("is_custom", [True, False])
def test_a_missing_agent_is_reported_before_any_work(tmp_path, monkeypatch, is_custom):
    absent = str(tmp_path / "absent")
    monkeypatch.setenv("CLAWBAN_CODEX", absent)
    with pytest.raises(ClawbanError) as caught:
        agent_with("codex", [absent] if is_custom else None)
    assert caught.value.code == "cli_missing"


@IN_AND_OUT
def test_a_silent_agent_dies_with_its_children_though_they_ignore_sigterm(
    tmp_path, all_died, sandbox
):
    reply = run(tmp_path, f"trap '' TERM; {WITH_A_CHILD} wait", sandbox, silence_seconds=1)
    assert "printed nothing" in reply.problem
    assert all_died()


def test_a_talkative_agent_dies_when_its_time_is_up(tmp_path, all_died):
    reply = run(tmp_path, f"{WITH_A_CHILD} while sleep 0.1; do echo; done", timeout_seconds=1)
    assert "ran out of time" in reply.problem
    assert all_died()


@IN_AND_OUT
def test_what_an_agent_leaves_running_is_ended(tmp_path, all_died, sandbox):
    assert run(tmp_path, f"{WITH_A_CHILD} echo 7", sandbox) == Reply(7)
    assert all_died()


def test_a_call_ends_with_all_the_jobs(tmp_path, all_died):
    agent = agent_with("claude", ["sh", "-c", f"{WITH_A_CHILD} echo working; wait"])
    run_until_heard(agent, call_in(tmp_path), "working")
    assert all_died()


def test_an_agent_dies_with_its_reaper(tmp_path, all_died):
    reply = run(tmp_path, "exec 3>alive; echo started >&3; kill -9 $PPID; exec sleep 600", False)
    assert "exit code -9" in reply.problem
    assert all_died()


def test_the_daemon_of_a_check_that_has_ended_is_spared(tmp_path):
    os.mkfifo(tmp_path / "requests")
    with open(tmp_path / "requests", "r+b", buffering=0) as requests:
        server = "import os; os.setsid(); os.fork() or os.mkdir(input())"
        check = ["sh", "-c", '"$0" -c "$1" < requests; true', sys.executable, server]
        supervise(check, folder=tmp_path, env={}, log=tmp_path / "log", timeout_seconds=PATIENCE)
        requests.write(b"served\n")
        wait_for((tmp_path / "served").exists)


def test_a_sandboxed_agent_is_given_time_to_tidy_up(tmp_path):
    script = "trap 'sleep 0.2; echo tidied; exit' TERM; echo working; sleep 600 & wait"
    run_until_heard(agent_with(command=["sh", "-c", script]), call_in(tmp_path), "working")
    assert "tidied" in call_in(tmp_path).transcript.read_text()


@IN_AND_OUT
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT], ids=lambda blow: blow.name)
def test_the_agent_dies_with_clawban(tmp_path, all_died, blow, sandbox):
    script = (
        "import pathlib, signal, sys; from clawban.app.config.work import WorkSettings;"
        "from clawban.work.sandbox import Place, Sandbox;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); here = pathlib.Path.cwd();"
        f"Sandbox(WorkSettings(sandbox={sandbox}), here, []).run("
        "Place.AGENT, sys.argv[1:], folder=here, log=here / 'log', timeout_seconds=600)"
    )
    call = call_in(tmp_path)
    log = call.folder / "log"
    command = [sys.executable, "-c", script, "sh", "-c", f"{WITH_A_CHILD} echo working; wait"]
    with subprocess.Popen(command, cwd=call.folder, start_new_session=True) as clawban:
        wait_until(lambda: log.exists() and log.read_text(), clawban)
        os.killpg(clawban.pid, blow)
    assert all_died()
