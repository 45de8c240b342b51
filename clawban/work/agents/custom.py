"""Runs a role with an `--agent-command`: the prompt on stdin, the role's JSON on stdout."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from clawban.core.errors import Code
from clawban.work.agents import replies
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.launcher import Launcher

NAME = "The agent command"


@dataclass(frozen=True)
class CustomAgent:
    launcher: Launcher

    def check(self, folder: Path) -> None:
        self.launcher.check(folder)

    def run(self, call: Call) -> Reply:
        with self.launcher.prepared(call.folder) as prepared:
            image = call.image and shutil.copy(call.image, prepared.scratch)
            env = {"CLAWBAN_MODEL": call.model or "", "CLAWBAN_IMAGE": str(image or "")}
            finished = self.launcher.run(call, prepared, env=env)
        if finished.killed_for:
            return replies.killed(finished, call, finished.stdout + finished.stderr)
        report = f"{finished.stdout} {replies.exit_report(finished)}"
        if finished.exit_code == os.EX_TEMPFAIL:
            raise replies.unavailable(Code.RATE_LIMITED, NAME, report)
        if finished.exit_code:
            return Reply(problem=f"{NAME} failed: {replies.excerpt(report)}")
        if not finished.stdout.strip():
            return Reply(problem=f"{NAME} printed no result: {replies.excerpt(finished.stderr)}")
        return _with_tokens(replies.reply_from_text(finished.stdout, call))


def _with_tokens(reply: Reply) -> Reply:
    """Take the optional field `tokens` out of the result, whose schema does not have it."""
    match reply.result:
        case {"tokens": int(tokens), **result} if tokens >= 0:
            return Reply(result, tokens=tokens)
        case {"tokens": None, **result}:
            return Reply(result)
        case {"tokens": _}:
            return Reply(problem=f"{NAME} gave a `tokens` that is not a whole number, 0 or more.")
    return reply
