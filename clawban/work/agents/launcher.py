"""Starts an agent's program: in Clawban's sandbox, or ready for the one that it brings."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.base import Call
from clawban.work.processes import Finished, Program
from clawban.work.sandbox import PROBE_SECONDS, Needs, Place, Prepared, Sandbox
from clawban.work.sandbox.known_agents import login_of


@dataclass(frozen=True)
class Launcher:
    command: Sequence[str]
    sandbox: Sandbox
    has_own_sandbox: bool = False
    """Its process then keeps the person's home, and it confines the commands that it runs."""

    def check(self, folder: Path) -> None:
        if not self.sandbox.is_installed(self.command[0], folder):
            raise ClawbanError(
                Code.CLI_MISSING,
                f"The agent `{self.command[0]}` was not found{self.sandbox.where}.",
                "Install it there, or choose another agent.",
            )

    def prepared(self, folder: Path) -> AbstractContextManager[Prepared]:
        """Set up one call. If the agent has its own sandbox, the access is that of its commands."""
        if self.has_own_sandbox:
            return self.sandbox.prepared(Place.CHECKS, folder, Needs([self.command]))
        needs = Needs([self.command], login=login_of(self.command))
        return self.sandbox.prepared(Place.AGENT, folder, needs)

    def ask(self, folder: Path, arguments: Sequence[str], env: Mapping[str, str] = {}) -> Finished:
        """Run one of the program's own short commands, which calls no model."""
        with self.prepared(folder) as prepared:
            return self.sandbox.start(
                prepared,
                [*self.command, *arguments],
                env,
                has_own_sandbox=self.has_own_sandbox,
                log=Path(os.devnull),
                timeout_seconds=PROBE_SECONDS,
            )

    def run(
        self,
        call: Call,
        prepared: Prepared,
        arguments: Sequence[str] = (),
        env: Mapping[str, str] = {},
        *,
        stdin: IO[bytes] | None = None,
        interrupts: bool = False,
        attend: Callable[[Program], None] = Program.wait,
    ) -> Finished:
        """Run the program for one call. Its input is the prompt, unless `stdin` is given."""
        return self.sandbox.start(
            prepared,
            [*self.command, *arguments],
            {"CLAWBAN_ROLE": call.role.value, **env},
            has_own_sandbox=self.has_own_sandbox,
            package=call.package,
            log=call.transcript,
            timeout_seconds=call.timeout_seconds,
            silence_seconds=call.silence_seconds,
            stdin=stdin or call.prompt,
            ends_daemons=True,
            interrupts=interrupts,
            attend=attend,
        )
