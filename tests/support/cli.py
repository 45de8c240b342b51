"""Runs the `clawban` command as a user does, in a project folder."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from typing import NamedTuple

from click.testing import CliRunner

from clawban.cli import root


class Result(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Clawban:
    def __init__(self, folder, env=None):
        self.folder = folder
        self.env = dict(env or {})
        self.todo = folder / "TODO.md"

    def run(self, *args, stdin=None):
        """Run in this process, which spares each call the start of Python."""
        with chdir(self.folder):
            result = CliRunner().invoke(
                root, list(map(str, args)), input=stdin, env=self.env, catch_exceptions=False
            )
        return Result(result.exit_code, result.stdout, result.stderr)

    def ok(self, *args, stdin=None):
        """The JSON of a command that has to succeed."""
        result = self.run(*args, "--json", stdin=stdin)
        assert result.exit_code == 0, result
        return result.json

    def fails(self, *args, stdin=None):
        """The exit code and the error code of a command that has to fail."""
        result = self.run(*args, "--json", stdin=stdin)
        assert result.json["status"] == "error", result
        assert result.json["message"]
        assert result.json["hint"]
        return result.exit_code, result.json["code"]

    def spawn(self, *args, **options):
        """Start a real process. The caller waits for it or ends it."""
        env = {k: v for k, v in (os.environ | self.env).items() if v is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [sys.executable, "-m", "clawban", *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, env=env, **pipes | options)

    def configure(self, **values):
        path = self.folder / "config" / "clawban.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | values))
