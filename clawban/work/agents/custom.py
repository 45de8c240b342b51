"""Runs an `--agent-command`: the prompt on stdin, the role's JSON on stdout."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from clawban.core.errors import Code
from clawban.work.agents import running
from clawban.work.agents.base import Call, Reply

NAME = "The agent command"


@dataclass(frozen=True)
class CustomAgent:
    command: Sequence[str]

    def run(self, call: Call) -> Reply:
        env = {"CLAWBAN_MODEL": call.model or "", "CLAWBAN_IMAGE": str(call.image or "")}
        finished = running.run_agent(self.command, call, env)
        if finished.killed_for:
            return running.killed(finished, call)
        report = running.exit_report(finished)
        if finished.exit_code == os.EX_TEMPFAIL:
            raise running.unavailable(Code.RATE_LIMITED, NAME, report)
        if finished.exit_code:
            return Reply(problem=f"{NAME} failed: {running.excerpt(report)}")
        return running.reply_from_json(finished.stdout)
