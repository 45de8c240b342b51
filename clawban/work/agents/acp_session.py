"""What Clawban says to an ACP agent in one call, and what it permits."""

import base64
from collections.abc import Awaitable, Iterable
from typing import Any

import acp
from acp import schema
from acp.core import ClientSideConnection
from pydantic import ValidationError

from clawban import __version__
from clawban.core.errors import ClawbanError, Code
from clawban.work.agents import replies
from clawban.work.agents.acp_usage import AcpUsage
from clawban.work.agents.base import Call, Reply
from clawban.work.agents.sessions import Session
from clawban.work.processes import Finished

NAME = "The ACP agent"
_READING = {"read", "search", "think"}
_WRITING = {"edit", "delete", "move"}
_SIGN_IN_REQUIRED = acp.RequestError.auth_required().code


class Conversation:
    """Our side of one call. It offers the agent no files and no terminal: it has its own."""

    def __init__(self, call: Call, network: bool, resumed: Session | None = None) -> None:
        self.call, self._network, self._resumed = call, network, resumed
        self.usage = AcpUsage(call, resumed)
        self.resumable_id: str | None = None
        """The session's, once a turn has ended in an agent that can go on with it."""
        self._messages = [""]
        self._tools: dict[str, dict[str, Any]] = {}

    async def replying(self, dialogue: Awaitable[Reply]) -> Reply | None:
        try:
            return await dialogue
        except ConnectionError:
            return None
        except ValidationError as error:
            return Reply(problem=f"{NAME} broke the protocol: {replies.excerpt(str(error))}")
        except acp.RequestError as error:
            if error.code == _SIGN_IN_REQUIRED:
                raise replies.unavailable(Code.NOT_AUTHENTICATED, NAME, str(error)) from error
            reason = f"{error} {error.data or ''} (error {error.code})"
            return replies.failed(NAME, reason, self._last_words)

    def broken_off(self, finished: Finished) -> Reply:
        if finished.killed_for:
            return replies.killed(finished, self.call, self._last_words)
        # Its stderr is a log, in which a word such as "quota" is no sign of an outage.
        return replies.stopped(NAME, replies.exit_report(finished), self._last_words)

    async def greet(self, agent: ClientSideConnection) -> Reply:
        await self._open(agent)
        return Reply()

    async def ask(self, agent: ClientSideConnection) -> Reply:
        session_id, abilities = await self._open(agent)
        self._messages = [""]  # Loading a session replays its old answers.
        prompt: list[Any] = [schema.TextContentBlock(type="text", text=self.call.prompt)]
        if self.call.image:
            if not (abilities.prompt_capabilities and abilities.prompt_capabilities.image):
                return Reply(problem=f"{NAME} takes no images, so it cannot read a sketch.")
            image = base64.b64encode(self.call.image.read_bytes()).decode()
            prompt.append(schema.ImageContentBlock(type="image", data=image, mime_type="image/png"))
        answer = await agent.prompt(session_id=session_id, prompt=prompt)
        if abilities.load_session or _resumes_without_replay(abilities):
            self.resumable_id = session_id
        if answer.stop_reason != "end_turn":
            return replies.stopped(NAME, answer.stop_reason, self._last_words)
        return replies.reply_from_text(self._last_words, self.call)

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._messages[-1] += text
            case schema.ToolCallStart():
                self._messages.append("")
                self._note(update)
            case schema.ToolCallProgress():
                self._note(update)
            case schema.UsageUpdate():
                self.usage.hear(update)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: object,
    ) -> schema.RequestPermissionResponse:
        # Never "always", which the agent may remember for another role, or for the person.
        wanted = "allow_once" if self._allows(self._note(tool_call)) else "reject_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    @property
    def _last_words(self) -> str:
        return next((text for text in reversed(self._messages) if text.strip()), "")

    async def _open(self, agent: ClientSideConnection) -> tuple[str, schema.AgentCapabilities]:
        """Open or resume the session. Return its id, and what the agent can do."""
        us = schema.Implementation(name="clawban", version=__version__)
        greeting = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=us)
        abilities = greeting.agent_capabilities or schema.AgentCapabilities()
        folder = str(self.call.package.folder_in(self.call.folder.absolute()))
        if self._resumed:
            session_id = self._resumed.id
            resume = (
                agent.resume_session if _resumes_without_replay(abilities) else agent.load_session
            )
            options = (
                await resume(cwd=folder, session_id=session_id, mcp_servers=[])
            ).config_options
        else:
            opened = await agent.new_session(cwd=folder, mcp_servers=[])
            session_id, options = opened.session_id, opened.config_options
        if self.call.model:
            await self._choose_model(agent, session_id, options or (), self.call.model)
        return session_id, abilities

    async def _choose_model(
        self, agent: ClientSideConnection, session_id: str, options: Iterable[Any], model: str
    ) -> None:
        reason = "it offers no choice of model"
        for option in options:
            if option.category == "model":
                try:
                    await agent.set_config_option(
                        config_id=option.id, session_id=session_id, value=model
                    )
                    return
                except acp.RequestError as error:
                    reason = replies.excerpt(f"{error} {error.data or ''}")
        raise ClawbanError(
            Code.INVALID_CONFIG,
            f"{NAME} cannot use `{model}` for {self.call.role}: {reason}.",
            "Correct `work.models`, or remove it and name the model in the --acp command.",
        )

    def _note(self, tool: schema.ToolCallUpdate | schema.ToolCallStart) -> dict[str, Any]:
        """All that is known of a tool call, since each message tells only what is new."""
        known = self._tools.setdefault(tool.tool_call_id, {})
        known.update(tool.model_dump(include={"kind", "locations", "content"}, exclude_none=True))
        return known

    def _allows(self, tool: dict[str, Any]) -> bool:
        kind = tool.get("kind")
        if kind in _READING:
            return True
        if not self.call.may_write or kind == "switch_mode":
            return False
        if kind in _WRITING:
            places = (*tool.get("locations", ()), *tool.get("content", ()))
            folder = self.call.folder.resolve()
            start = folder / self.call.package.path
            paths = ((start / place["path"]).resolve() for place in places if "path" in place)
            return all(path.is_relative_to(folder) for path in paths)
        return kind != "fetch" or self._network


def _resumes_without_replay(abilities: schema.AgentCapabilities) -> bool:
    return bool(abilities.session_capabilities and abilities.session_capabilities.resume)
