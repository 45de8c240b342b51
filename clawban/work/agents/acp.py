"""Runs a role with any agent that speaks the Agent Client Protocol. Its SDK is an extra."""

import asyncio
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import acp
from acp.core import ClientSideConnection

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.acp_session import Session
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.launcher import Launcher
from clawban.work.processes import Program

GREETING_SECONDS = 120
_POLL_SECONDS = 0.01

# It would print a traceback for each message that it does not know.
logging.getLogger("acp").addHandler(logging.NullHandler())

Dialogue = Callable[[ClientSideConnection], Awaitable[Reply]]


@dataclass(frozen=True)
class AcpAgent:
    launcher: Launcher

    def check(self, folder: Path) -> None:
        self.launcher.check(folder)
        greeting = Call(
            role=Role.PLAN_CREATOR,
            prompt="",
            schema={},
            folder=folder,
            may_write=False,
            model=None,
            image=None,
            transcript=Path(os.devnull),
            timeout_seconds=GREETING_SECONDS,
            silence_seconds=GREETING_SECONDS,
            dollars_left=0,
        )
        session = Session(greeting, self.launcher.sandbox.network)
        if problem := self._talk(session, session.greet).problem:
            raise ClawbanError(
                Code.CLI_MISSING,
                f"No session could be opened. {problem}",
                "Give --acp the command that starts the agent's ACP mode, such as `gemini --acp`.",
            )

    def run(self, call: Call) -> Reply:
        session = Session(call, self.launcher.sandbox.network)
        return self._talk(session, session.ask)._replace(dollars=session.dollars)

    def _talk(self, session: Session, dialogue: Dialogue) -> Reply:
        reply = None
        ours, theirs = socket.socketpair()
        with ours, theirs, theirs.makefile("rb") as stdin:

            def attend(program: Program) -> None:
                nonlocal reply
                # Or a write to an agent that has died would wait for ever.
                stdin.close()
                theirs.close()
                reply = asyncio.run(_converse(program, ours, session, dialogue))

            with self.launcher.prepared(session.call.folder) as prepared:
                finished = self.launcher.run(session.call, prepared, stdin=stdin, attend=attend)
        return reply or session.broken_off(finished)


async def _converse(
    program: Program, stdin: socket.socket, session: Session, dialogue: Dialogue
) -> Reply | None:
    """None if the agent ended first, or reached a limit."""
    _, writer = await asyncio.open_connection(sock=stdin)
    reader, fed = asyncio.StreamReader(), 0
    connection = acp.connect_to_agent(cast(acp.Client, session), writer, reader)
    talk = asyncio.ensure_future(session.replying(dialogue(connection)))
    try:
        while not talk.done():
            goes_on = program.goes_on() and not session.has_spent_its_dollars
            program.read(patience=0)
            reader.feed_data(program.stdout[fed:])
            fed = len(program.stdout)
            if not goes_on:
                reader.feed_eof()
                writer.transport.abort()
                break
            await asyncio.wait([talk], timeout=_POLL_SECONDS)
        return await talk
    finally:
        with suppress(ConnectionError):
            await connection.close()
        writer.transport.abort()
