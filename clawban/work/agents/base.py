"""What the pipeline asks of an agent CLI, and what it gets back."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError, Code
from clawban.work.package import WHOLE_REPOSITORY, Package


class Call(NamedTuple):
    role: Role
    prompt: str
    """All that a fresh conversation needs to know."""
    schema: Mapping[str, Any]
    """A strict JSON Schema of the result."""
    folder: Path
    may_write: bool
    model: str | None
    """None leaves the choice to the runner."""
    image: Path | None
    transcript: Path
    """Gets all that the agent prints, as it prints it."""
    timeout_seconds: float
    silence_seconds: float
    dollars_left: float
    on_cost: Callable[[float], None] = lambda dollars: None
    """Hears the call's dollars so far, even 0, from an agent that reports dollars."""
    on_tokens: Callable[[int], None] = lambda tokens: None
    """Hears the call's tokens so far, whenever the agent tells of more."""
    is_out_of_tokens: Callable[[], bool] = lambda: False
    keeps_session: bool = False
    """Whether a later call may go on with this conversation."""
    session: str | None = None
    """An earlier reply's, to go on with. If it is lost, the agent starts afresh from `prompt`."""
    follow_up: str = ""
    """What a resumed conversation is told in place of `prompt`."""
    package: Package = WHOLE_REPOSITORY
    """Where in `folder` the agent starts."""


class Reply(NamedTuple):
    result: object = None
    """The agent's JSON, not yet validated."""
    dollars: float | None = None
    """None where the CLI reports no cost."""
    problem: str | None = None
    """Why there is no result, in a sentence."""
    tokens: int | None = None
    """None where the agent reports none."""
    session: str | None = None
    """What a later call needs to resume the conversation. None where the agent cannot."""


class AgentUnavailableError(ClawbanError):
    """A quota, a sign-in or an outage: no fault of the ticket's."""

    def __init__(self, code: Code, message: str, hint: str, resets_at: float | None = None) -> None:
        super().__init__(code, message, hint)
        self.resets_at = resets_at
        """When a usage limit ends, in epoch seconds, if the agent has said so."""

    @property
    def is_outage(self) -> bool:
        return True

    @property
    def may_pass(self) -> bool:
        """Whether waiting may cure it. A bad key and empty credit need the person."""
        return self.code in (Code.RATE_LIMITED, Code.UNREACHABLE)


class Agent(Protocol):
    def check(self, folder: Path) -> None:
        """Raises if the agent could not work in `folder`. No model is called."""

    def run(self, call: Call) -> Reply:
        """Raises `AgentUnavailableError`, or `cli_missing`. Other failures are a `problem`."""


class NoAgent:
    """Stands in for the agent of a command that calls none, so that none need be installed."""

    def check(self, folder: Path) -> None:
        pass

    def run(self, call: Call) -> Reply:
        raise AssertionError(f"This command has no agent to play the {call.role}.")
