"""A call to an agent, as the pipeline would make it, and what may befall it."""

import base64
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clawban.app.config.work import Role, WorkSettings
from clawban.work.agents import find_agent
from clawban.work.agents.base import Call
from clawban.work.processes import ending_all
from clawban.work.results import Verdict, strict_schema
from clawban.work.sandbox import Sandbox
from tests.support.processes import PATIENCE
from tests.support.tools import BUBBLEWRAP, SANDBOX, need

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def call_in(folder, role=Role.REVIEWER, **changes):
    worktree = folder / "worktree"
    worktree.mkdir(exist_ok=True)
    return Call(
        role=role,
        prompt=f"Role: {role}\n\nJudge `$(this)` — naïvely.",
        schema=strict_schema(Verdict),
        folder=worktree,
        may_write=role is Role.DEVELOPER,
        model=None,
        image=None,
        transcript=folder / "transcripts" / "agent.log",
        timeout_seconds=PATIENCE,
        silence_seconds=PATIENCE,
        dollars_left=2.5,
    )._replace(**changes)


def sandbox_with(**settings):
    need(*SANDBOX)
    return Sandbox(WorkSettings(**settings), Path.cwd(), private=[])


def agent_with(name="claude", command=None, *, acp=None, **settings):
    """The agent as `clawban work` finds it, under these `work` settings."""
    return find_agent(name, command, sandbox_with(**settings), acp=acp)


def wait_for(condition):
    """For what no process of the test's own brings about."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.05)


def run_until_heard(agent, call, words):
    """Runs the call as a job does, and ends it as Ctrl-C does once it has printed `words`."""
    with ThreadPoolExecutor() as jobs:
        job = jobs.submit(agent.run, call)
        log = call.transcript
        wait_for(lambda: job.done() or (log.exists() and words in log.read_text()))
        with ending_all(), pytest.raises(KeyboardInterrupt):
            job.result()


def refuse_namespaces(folder, monkeypatch):
    """Bubblewrap as it is on a kernel that allows no user namespaces."""
    need(BUBBLEWRAP)
    bwrap = folder / "bin" / "bwrap"
    bwrap.parent.mkdir()
    bwrap.write_text(
        f'#!/bin/sh\ncase "$1" in --help|--version) exec {shutil.which("bwrap")} "$@";; esac\n'
        "echo 'bwrap: No permissions to create new namespace' >&2; exit 1\n"
    )
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(bwrap.parent), prepend=os.pathsep)
