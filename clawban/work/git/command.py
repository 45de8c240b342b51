"""Runs git unattended, and within a time limit."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code, TransientError

TIMEOUT_SECONDS = 600.0

_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GPG_TTY": "",
    "GCM_INTERACTIVE": "never",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
}
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
"""A hook that starts Clawban passes these on, and they would aim git at the person's checkout."""
_IN_A_WORKTREE = {
    "core.fsmonitor": "false",
    "submodule.recurse": "false",
    "diff.submodule": "short",
}
"""Git must start no program of the worktree's, and enter no repository that an agent made in it."""


class PrintedError(ClawbanError):
    """A command has failed. The message is fit to publish, and what it printed is not."""

    def __init__(self, code: Code, message: str, hint: str, output: str) -> None:
        super().__init__(code, message, hint)
        self.output = output


@dataclass(frozen=True)
class Refusal:
    """Why a commit or a push was not made."""

    reason: str
    """If there is a `command`, this is what it printed, and must not be published."""
    command: str | None = None
    """What refused, in words: "the pre-commit hook"."""
    exit_code: int | None = None
    """None if it ran out of time."""
    hook: str | None = None

    @property
    def fate(self) -> str:
        """How the command ended, in words that are fit to publish."""
        code = self.exit_code
        return "ran out of time" if code is None else f"ended with exit code {code}"

    @property
    def is_of_message(self) -> bool:
        """Whether the same files may pass with other words."""
        return self.hook == "commit-msg"

    def __str__(self) -> str:
        return self.reason


class GitResult(NamedTuple):
    """The exit code and the output of one git command."""

    exit_code: int
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def report(self) -> str:
        return (self.stdout + self.stderr).strip()

    def refusal_by(self, command: str) -> Refusal | None:
        return None if self.ok else Refusal(self.report, f"`{command}`", self.exit_code)


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    mutes_hooks: bool = True
    """An agent may have written them. Turn this off only to ask git where they are."""
    timeout_seconds: float | None = None

    @classmethod
    def confined_to(cls, worktree: Path, settings: Mapping[str, str] = {}) -> "Git":
        """Return the git for an agent's worktree. If that is broken, it finds no other above it."""
        ceiling = {"GIT_CEILING_DIRECTORIES": str(worktree.resolve().parent)}
        return cls(worktree, ceiling, {**settings, **_IN_A_WORKTREE})

    def using_index(self, index: Path) -> "Git":
        return replace(self, env={**self.env, "GIT_INDEX_FILE": str(index)})

    def run(self, *arguments: str) -> str:
        """The output, without its last line end."""
        result = self.attempt(*arguments)
        if not result.ok:
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"`git {arguments[0]}` failed in {self.folder}: {result.report}",
                "Put right what git names, then run the command again.",
            )
        return result.stdout.removesuffix("\n")

    def attempt(self, *arguments: str) -> GitResult:
        seconds = self.timeout_seconds or TIMEOUT_SECONDS
        with self._start(arguments) as process:
            try:
                streams = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                raise TransientError(
                    Code.UNREACHABLE,
                    f"`git {arguments[0]}` did not end within {seconds:g} seconds.",
                    "Check the network and the repository's hooks, then try again.",
                ) from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        stdout, stderr = (stream.decode(errors="replace") for stream in streams)
        return GitResult(process.returncode, stdout, stderr)

    def commit_of(self, ref: str) -> str | None:
        found = self.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        return found.stdout.strip() or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", older, newer).ok

    def path_of(self, name: str) -> Path:
        """Where git keeps one of its own files."""
        return self.folder.absolute() / self.run("rev-parse", "--git-path", name)

    def current_branch(self) -> str | None:
        return self.run("branch", "--show-current") or None

    def changes(self, *pathspecs: str) -> list[str]:
        """The files that differ from the last commit."""
        status = self.run("status", "--porcelain", "--untracked-files=all", "--", *pathspecs)
        return [line[3:] for line in status.splitlines()]

    def files(self, *arguments: str) -> list[str]:
        """Return what `git ls-files` lists."""
        return self.run("ls-files", "-z", *arguments).split("\0")[:-1]

    def ignored_files(self, *pathspecs: str) -> list[str]:
        """Return the untracked files that git ignores. A worktree that is not there has none."""
        ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        return self.attempt(*ignored, "--", *pathspecs).stdout.split("\0")[:-1]

    def _start(self, arguments: tuple[str, ...]) -> subprocess.Popen[bytes]:
        inherited = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}
        # With an entry such as `node_modules/.bin`, git would find the worktree's `ssh` or `gpg`.
        inherited["PATH"] = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
        settings = {**self.settings, "core.quotePath": "false"}
        if self.mutes_hooks:
            settings["core.hooksPath"] = os.devnull
        options = [word for pair in settings.items() for word in ("-c", "=".join(pair))]
        try:
            return subprocess.Popen(
                ["git", "-C", self.folder, *options, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**inherited, **_UNATTENDED, **self.env},
                start_new_session=True,  # With no terminal, ssh cannot ask either.
            )
        except OSError as error:
            raise ClawbanError(
                Code.CLI_MISSING,
                f"`git` could not be started: {error.strerror}.",
                "Install it from https://git-scm.com.",
            ) from error
