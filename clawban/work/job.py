"""One ticket in hand, with all that its steps need."""

import os
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import gettempdir

from clawban.app.config.work import Command
from clawban.core.marks import derive_key
from clawban.forges.port import Delivery, Forge
from clawban.work import faults, history, privacy
from clawban.work.agents.base import Agent
from clawban.work.channel import Channel
from clawban.work.failure import Failure
from clawban.work.git.worktree import Guard, Worktree
from clawban.work.ledger import Ledger, Spending
from clawban.work.privacy import PrivateOutput, Public
from clawban.work.run_budget import RunBudget
from clawban.work.sandbox import Place
from clawban.work.state import FOLDER, Plan, WorkTicket, preserved
from clawban.work.text import abridged, one_line
from clawban.work.workspace import Workspace

_KEPT_OUTPUT = 6_000


class QuestionError(Exception):
    """A role needs a person. The text is the question."""


class CapError(Exception):
    """A ticket's tries or budget have run out, or something else needs a person to step in."""

    def __init__(self, summary: str, output: str = "") -> None:
        super().__init__(summary)
        self.failure = Failure(summary, output)


@dataclass
class Run:
    """One invocation of `clawban work`, which may take many tickets."""

    workspace: Workspace
    agent: Agent
    delivery: Delivery
    say: Callable[[str], None]
    stacks: bool = False
    name: str | None = None
    """The one given with `--as`."""
    loops: bool = False
    lands: bool = False
    """Whether it merges the work that the person accepts."""
    budget: RunBudget = field(init=False)
    check_results: dict[str, dict[str, Failure]] = field(default_factory=dict)
    """The failures on each base, and the commits that had none, by `Job.checks_on`."""
    touched: set[str] = field(default_factory=set)
    """The keys of the tickets that it has done anything about."""
    stopping: threading.Event = field(default_factory=threading.Event)
    has_tried_hooks: bool = False
    rehearsal_turn: threading.Lock = field(default_factory=threading.Lock)
    _warned: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        settings = self.workspace.settings
        self.budget = RunBudget(settings.per_run, settings.per_ticket)

    @property
    def spent(self) -> Spending:
        return self.budget.spent

    @property
    def forge(self) -> Forge:
        return self.workspace.forge(self.delivery)

    def masked(self, text: str) -> Public:
        """Hide the values of passed variables and secret files, in all that is published."""
        workspace = self.workspace
        return privacy.masked(text, workspace.sandbox.secrets | workspace.secret_files.values)

    def sandbox_advice(self, place: Place) -> str:
        """Name the settings that may mend a command which fails on the base, if any apply."""
        if self.workspace.sandbox.wrap or self.workspace.sandbox.is_off:
            return ""
        return (
            f"The sandbox may be the cause. `env`, `paths` and `ports` in `work.sandbox.{place}` "
            "let a variable, a file or a port through. `work.network` opens the network to checks."
        )

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self.say(f"Warning: {warning}")


@dataclass
class Job:
    run: Run
    channel: Channel
    ledger: Ledger
    image: Path | None = None
    check_results: dict[str, dict[str, Failure]] = field(default_factory=dict)
    """Like the run's, for its own failed commits. After a person's reply they are tried anew."""

    @cached_property
    def worktree(self) -> Worktree:
        return self.run.workspace.worktree(self.ledger)

    @property
    def checks(self) -> list[Command]:
        return self.ledger.checks or self.run.workspace.settings.checks

    @property
    def is_thorough(self) -> bool:
        return self.run.workspace.settings.thorough

    @property
    def key(self) -> str:
        return self.ledger.ticket.key

    @property
    def folder(self) -> Path:
        return self.run.workspace.worktree_path(self.key)

    @property
    def state(self) -> Path:
        return self.folder / FOLDER

    @property
    def records(self) -> Path:
        return self.run.workspace.records(self.key)

    def checks_on(self, commit: str) -> str:
        """Name a run of the ticket's checks on `commit`."""
        lines = "\n".join(map(shlex.join, self.checks))
        return f"{commit}:{derive_key(lines)}"

    def state_under(self, plan: Plan) -> str:
        """Name the branch as it now is, with its plan and its checks."""
        return f"{plan.number}:{self.checks_on(self.worktree.head())}"

    def was_validated(self, commit: str) -> bool:
        """Tell whether the checks and the gatekeeper have passed `commit`, under any plan."""
        return (self.ledger.validated or "").endswith(f":{self.checks_on(commit)}")

    def has_passed_checks(self, commit: str) -> bool:
        is_checked = self.ledger.checked == self.checks_on(commit)
        return not self.checks or is_checked or self.was_validated(commit)

    def current_ticket(self) -> WorkTicket:
        """Raises `WithdrawnError`."""
        return self.channel.read(self.ledger.ticket, has_pull_request=bool(self.ledger.pull_url))

    def say(self, text: str, detail: str = "") -> None:
        """`detail` shows only in `work logs`."""
        history.record(self.records, text, detail)
        self.run.say(f"{self.key}: {text} [{self.ledger.total.describe()}]")

    @contextmanager
    def read_only(self) -> Iterator[Guard]:
        with self.worktree.unchanged(patches=self.records) as guard:
            yield guard
        if guard.patch:
            self.run.warn(f"Changes to the worktree were undone. They are kept in {guard.patch}.")

    def run_init(self, folder: Path | None = None) -> Failure | None:
        """Run `init`, if there is one, in the worktree or in `folder`."""
        init = self.run.workspace.settings.init
        if not init:
            return None
        with self.run.workspace.secret_files.included.withheld_from(folder or self.folder):
            failure = self._failure_of(Place.INIT, init, folder or self.folder)
        if folder is None:
            self.worktree.hooks.keep_installed()
        return failure

    def run_checkout_hook(self, folder: Path) -> None:
        """Run any `post-checkout` hook. As in git, the checkout stands even if it fails."""
        workspace = self.run.workspace
        with preserved(self.state), workspace.secret_files.included.withheld_from(folder):
            refusal = workspace.hooks(self.ledger, folder).after_checkout()
        if refusal:
            history.record(self.records, f"{refusal.command} {refusal.fate}", refusal.reason)
            advice = self.run.sandbox_advice(Place.CHECKS)
            self.run.warn(f"The post-checkout hook {refusal.fate}. {advice}".strip())

    def run_check(self, check: Sequence[str], folder: Path) -> Failure | None:
        return self._failure_of(Place.CHECKS, check, folder)

    def _failure_of(self, place: Place, command: Sequence[str], folder: Path) -> Failure | None:
        """Run the command. If it fails, tell what happened, with the end of its output."""
        self.say(f"running {shlex.join(command)}")
        with preserved(self.state):
            done = self.run.workspace.sandbox.run(
                place,
                command,
                folder=folder,
                package=self.run.workspace.package,
                log=self.records / "commands.log",
                timeout_seconds=self.run.workspace.settings.command_seconds,
            )
        if done.exit_code == 0:
            return None
        fate = "ran out of time" if done.killed_for else f"ended with exit code {done.exit_code}"
        output = (done.stdout + done.stderr)[-_KEPT_OUTPUT:]
        self.keep_private(output)
        return Failure(f"`{shlex.join(command)}` {fate}.", output, done.exit_code)

    def private_output(self) -> PrivateOutput:
        return PrivateOutput.load(self.records) or PrivateOutput()

    def keep_private(self, output: str, *, echoed: str = "") -> None:
        """Remember what a command printed, so that an agent's quote of it is not published.

        Its echo of the ticket, of a check's command, of a file's name or of `echoed` tells nothing.
        """
        ticket, printed = self.ledger.ticket, self.private_output()
        lines = map(str.strip, output.splitlines())
        folders = {self.folder, self.folder / self.run.workspace.package.path}
        names = (line for line in lines if not os.path.isabs(line))
        files = (name for name in names if any(os.path.exists(each / name) for each in folders))
        known = (ticket.summary, ticket.description, *map(" ".join, self.checks), *files, echoed)
        printed.add(output.encode(errors="replace").decode(), known="\n".join(known))
        printed.save(self.records)

    def without_output(self, text: str) -> Public:
        """Make an agent's text fit to be published."""
        return self.run.masked(self.private_output().without_quotes(text))

    def require_room(self) -> None:
        """Raise if a disk that the work needs is full, which would explain any failure."""
        git_dir = self.run.workspace.repository.git_dir
        faults.require_room(self.folder.parent, self.records, git_dir, Path(gettempdir()))

    def count_failure(self, step: str, failure: Failure, cap: int | None = None) -> None:
        """Use up one of the step's tries. Raises `CapError` after the last."""
        self.require_room()
        failures = self.ledger.count_failure(step)
        reason = failure.with_output()
        self.say(f"{step} failed: {one_line(abridged(reason))}", reason)
        if failures >= (cap or self.run.workspace.settings.tries):
            brief = abridged(self.without_output(failure.summary))
            summary = f"{step} failed {failures} times. The last reason: {brief}"
            raise CapError(summary, failure.output)
