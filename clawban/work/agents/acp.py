"""Runs a role with any agent that speaks the Agent Client Protocol. Its SDK is an extra."""

import asyncio
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

import acp
from acp.core import ClientSideConnection

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError, Code
from clawban.work.agents.acp_session import Conversation
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.launcher import Launcher
from clawban.work.agents.sessions import Session, SessionStore, resumed_or_fresh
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
        conversation = Conversation(greeting, self.launcher.sandbox.network)
        if problem := self._talk(conversation, conversation.greet).problem:
            raise ClawbanError(
                Code.CLI_MISSING,
                f"No session could be opened. {problem}",
                "Give --acp the command that starts the agent's ACP mode, such as `gemini --acp`.",
            )

    def run(self, call: Call) -> Reply:
        if not (call.keeps_session or call.session):
            return self._ask(None, call, None)
        store = SessionStore(call.folder, "acp")
        return resumed_or_fresh(call, store.resumable(call.session), partial(self._ask, store))

    def _ask(self, store: SessionStore | None, call: Call, resumed: Session | None) -> Reply:
        conversation = Conversation(call, self.launcher.sandbox.network, resumed)
        if store and resumed:
            store.begin(resumed.id)
        reply, used = self._talk(conversation, conversation.ask), conversation.usage
        if store and (session_id := conversation.resumable_id):
            store.keep(used.totals_of(session_id))
            reply = reply._replace(session=session_id)
        return reply._replace(dollars=used.dollars, tokens=used.tokens)

    def _talk(self, conversation: Conversation, dialogue: Dialogue) -> Reply:
        reply = None
        ours, theirs = socket.socketpair()
        with ours, theirs, theirs.makefile("rb") as stdin:

            def attend(program: Program) -> None:
                nonlocal reply
                # Or a write to an agent that has died would wait for ever.
                stdin.close()
                theirs.close()
                reply = asyncio.run(_converse(program, ours, conversation, dialogue))

            with self.launcher.prepared(conversation.call.folder) as prepared:
                finished = self.launcher.run(
                    conversation.call, prepared, stdin=stdin, attend=attend
                )
        return reply or conversation.broken_off(finished)


async def _converse(
    program: Program, stdin: socket.socket, conversation: Conversation, dialogue: Dialogue
) -> Reply | None:
    """None if the agent ended first, or reached a limit."""
    _, writer = await asyncio.open_connection(sock=stdin)
    reader, fed = asyncio.StreamReader(), 0
    connection = acp.connect_to_agent(cast(acp.Client, conversation), writer, reader)
    talk = asyncio.ensure_future(conversation.replying(dialogue(connection)))
    try:
        while not talk.done():
            goes_on = program.goes_on() and not conversation.usage.is_used_up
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
