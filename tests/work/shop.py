"""A real repository in which `clawban work` runs a scripted agent."""

import fcntl
import json
import marshal
import os
import shlex
import subprocess
import sys
from pathlib import Path

from clawban.work.sandbox.home import CLEAN_CHECKOUT
from tests.support.cli import Clawban
from tests.support.tools import SANDBOX, need
from tests.work import scripted_agent

ONE_PASS = ["plan_creator", "developer", "reviewer", "gatekeeper"]
SHORT_PASS = ["developer", "gatekeeper"]
WORKING_VERBS = ("next", "ticket", "task", "jira", "jira-fallback", "sketch", "review")
REJECT = {"result": {"approved": False, "problems": ["The total is never rounded."]}}
CRASH = {"write": {}, "stdout": "", "stderr": "Out of cheese.", "exit": 1}


def plan(*titles):
    return {"result": {"tasks": [{"title": title, "description": "Do it."} for title in titles]}}


def asks(question):
    return {"write": {}, "result": {"question": question}}


def python(code):
    return [sys.executable, "-I", "-S", "-c", code]


class Agent:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "calls").touch()
        self.follows()
        self.command = shlex.join(
            [sys.executable, "-I", "-S", scripted_agent.__file__, str(folder)]
        )

    def follows(self, **steps):
        """Each role's steps, counted from its first call in the test."""
        (self.folder / "script").write_bytes(marshal.dumps(steps))

    def roles(self, ticket=None):
        return [call["role"] for call in self._calls(ticket)]

    def prompts(self, role, ticket=None):
        return [call["prompt"] for call in self._calls(ticket) if call["role"] == role]

    def has_reached(self, gate):
        return (self.folder / f"{gate}.reached").exists()

    def open(self, gate):
        (self.folder / f"{gate}.open").touch()

    def is_hanging(self):
        return (self.folder / "hanging").exists()

    def _calls(self, ticket=None):
        with (self.folder / "calls").open("rb") as log:
            fcntl.flock(log, fcntl.LOCK_SH)
            calls = scripted_agent.calls_in(log)
            return [call for call in calls if ticket in {None, call["ticket"]}]


class Shop(Clawban):
    thorough = True
    """Whether work runs with `--thorough`. The fixture `short_path` turns that off."""

    def __init__(self, parent):
        need(*SANDBOX)
        missing = str(parent / "not-installed")
        super().__init__(
            parent / "shop",
            {
                "HOME": str(parent),
                "XDG_STATE_HOME": None,
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
                "CLAWBAN_USER": None,
                # No test may reach a program that is installed on the machine.
                **{f"CLAWBAN_{name}": missing for name in ("CLAUDE", "CODEX", "JIRA", "GH")},
                "CLAWBAN_INHIBITOR": missing,
            },
        )
        self.agent = Agent(parent / "agent")
        self.flags = ("--agent-command", self.agent.command, "--no-pr")
        self.folder.mkdir()
        (self.folder / "README.md").write_text("A shop.\n")
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "me")
        self.git("config", "user.email", "me@example.com")
        self.git("add", ".")
        self.git("commit", "-m", "Begin")

    def run(self, *args, stdin=None):
        self.admit_agent(args)
        return super().run(*self.on_its_path(args), stdin=stdin)

    def spawn(self, *args, **options):
        self.admit_agent(args)
        return super().spawn(*self.on_its_path(args), **options)

    def on_its_path(self, args):
        if self.thorough and len(args) > 1 and args[0] == "work" and args[1] in WORKING_VERBS:
            return (*args[:2], "--thorough", *args[2:])
        return args

    def admit_agent(self, args):
        """Open the test's whole folder to the scripted agent, which also plays the people.

        It stays in the sandbox, and checks get nothing. A test's own `sandbox.agent` holds instead.
        """
        if self.agent.command not in args:
            return
        path = self.folder / "config" / "clawban.json"
        work = json.loads(path.read_text()).get("work", {}) if path.exists() else {}
        sandbox = work.get("sandbox", {})
        if isinstance(sandbox, dict) and "agent" not in sandbox:
            paths = [str(self.agent.folder.parent), ".", ".git", ".clawban", "TODO.md"]
            self.settings(**work | {"sandbox": sandbox | {"agent": {"paths": paths}}})

    def work(self, *args):
        return self.ok("work", *args, *self.flags)

    def stops(self, *args, code="work_stopped"):
        """The message and the hint of a run that has to stop."""
        result = self.run("work", *args, *self.flags, "--json")
        assert (result.exit_code, result.json.get("code")) == (5, code), result
        return f"{result.json['message']} {result.json['hint']}"

    def settings(self, **work):
        path = self.folder / "config" / "clawban.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text('{"version": 1}')
        self.configure(work=work)

    def environment(self):
        return {k: v for k, v in (os.environ | self.env).items() if v is not None}

    def git(self, *args):
        env = self.environment()
        return subprocess.check_output(["git", *args], cwd=self.folder, env=env, text=True)

    def branches(self):
        names = self.git("branch", "--format=%(refname:short)").split()
        return [name for name in names if name != "main"]

    def commits(self):
        [branch] = self.branches()
        return self.git("log", "--reverse", "--format=%s", f"main..{branch}").splitlines()

    def changed_files(self):
        [branch] = self.branches()
        return self.git("diff", "--name-only", f"main...{branch}").splitlines()

    def worktree(self, key=None):
        lines = self.git("worktree", "list", "--porcelain").splitlines()
        _, *linked = (Path(line[9:]) for line in lines if line.startswith("worktree "))
        tickets = (folder for folder in linked if folder.name != CLEAN_CHECKOUT)
        [folder] = (folder for folder in tickets if key in {None, folder.name})
        return folder

    def state(self, name, key=None):
        return json.loads((self.worktree(key) / ".agent-state" / name).read_text())
