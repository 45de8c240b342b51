"""The config's `work` object."""

import math
import re
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

Command = Annotated[list[str], Field(min_length=1)]

TOKENS_PER_DOLLAR = 200_000
"""About what a dollar buys of a large model, with the reading from its cache that goes along."""
_PLACEHOLDER = re.compile(r"\{(key|title)\}")


class Role(StrEnum):
    TICKET_CREATOR = "ticket_creator"
    PLAN_CREATOR = "plan_creator"
    DEVELOPER = "developer"
    REVIEWER = "reviewer"
    GATEKEEPER = "gatekeeper"
    PR_CREATOR = "pr_creator"
    COMMENT_HANDLER = "comment_handler"


class Allowance(BaseModel, extra="forbid"):
    """What agent calls may use up. Dollars count only where the CLI reports them."""

    calls: int = Field(gt=0)
    minutes: float = Field(gt=0)
    dollars: float = Field(gt=0)
    tokens: int | None = Field(
        default=None,
        gt=0,
        description="By default, only calls that report no dollars have a limit: "
        f"{TOKENS_PER_DOLLAR:,} for each of `dollars`.",
    )

    @property
    def limits(self) -> dict[str, float]:
        """By the field of the spending that each holds for."""
        return {
            "calls": self.calls,
            "minutes": self.minutes,
            "dollars": self.dollars,
            "tokens": self.tokens or math.inf,
            "unpriced_tokens": math.inf if self.tokens else round(self.dollars * TOKENS_PER_DOLLAR),
        }


class TicketAllowance(Allowance):
    calls: int = Field(default=60, gt=0)
    minutes: float = Field(default=240, gt=0)
    dollars: float = Field(default=25, gt=0)


class RunAllowance(Allowance):
    calls: int = Field(default=300, gt=0)
    minutes: float = Field(default=720, gt=0)
    dollars: float = Field(default=100, gt=0)


class PlaceSettings(BaseModel, extra="forbid", use_attribute_docstrings=True):
    """What one place in the sandbox may reach, beyond the defaults."""

    env: list[Annotated[str, Field(pattern=r"^[^=\s]+$")]] = []
    """The names of variables to pass in. A `*` stands for any characters."""
    paths: list[Annotated[str, Field(min_length=1)]] = []
    """Files and folders to read. Only the agent may also write its own."""
    ports: list[Annotated[int, Field(ge=1024, le=65535)]] = Field(default=[], max_length=100)
    """Ports of this machine's loopback. A lower one needs `work.network`."""


class SandboxSettings(BaseModel, extra="forbid", use_attribute_docstrings=True):
    checks: PlaceSettings = PlaceSettings()
    """For checks, git hooks and the developer's commands."""
    init: PlaceSettings = PlaceSettings()
    agent: PlaceSettings = PlaceSettings()
    """For a custom or an ACP agent."""


class WorkSettings(BaseModel, extra="forbid", use_attribute_docstrings=True):
    agent: Literal["claude", "codex"] = "claude"
    agent_command: Command | None = None
    """Your own agent, in place of `agent`. Its files are your checkout's, not a branch's."""
    acp: Command | None = None
    """Likewise, an agent that speaks the Agent Client Protocol."""
    delivery: Literal["pull-request", "push-only", "no-pr"] = "pull-request"
    """Where a validated branch goes."""
    models: dict[Role, str] = {}
    """The model for each role that should not use the agent's default."""
    remote: str = Field(default="origin", pattern=r"^\w[\w.-]*$")
    base: str | None = Field(default=None, pattern=r"^\w\S*$")
    """The branch that work starts from. By default, the remote's own."""
    init: Command | None = None
    """Installs the project, in each worktree and in the clean checkout. A list of arguments."""
    checks: list[Command] = []
    """Each must pass before a pull request is opened."""
    thorough: bool = False
    """Whether every ticket is planned first, and each of its tasks reviewed."""
    tests: list[Annotated[str, Field(pattern=r"^!?[^!]")]] = []
    """Patterns for test files and check scripts in unusual places. A leading `!` rules one out."""
    network: bool = False
    """Whether checks, hooks and the developer's commands may use the network."""
    sandbox: SandboxSettings | bool = True
    """What the sandbox lets through besides. False is for a machine that is itself a sandbox."""
    wrap: Command | None = None
    """A command prefix, such as a container, that replaces the sandbox."""
    commit_message: str = "{title}"
    """A commit's first line. `{key}` is the ticket's key, and `{title}` the task's title."""
    review_bots: list[str] = []
    """The logins of the bots whose feedback on a pull request starts a round."""
    trust: Literal["members", "anyone"] = "members"
    """Whose text may reach a prompt."""
    tries: int = Field(default=3, gt=0)
    """How often one step may fail."""
    replans: int = Field(default=5, gt=0)
    """How often the developer may find the plan impossible."""
    per_ticket: TicketAllowance = TicketAllowance()
    per_run: RunAllowance = RunAllowance()
    silence_seconds: float = Field(default=600, gt=0)
    """An agent that prints nothing for this long is killed."""
    command_seconds: float = Field(default=1800, gt=0)
    """The time limit of the init command, of each check, and of `--until-empty`'s wait for CI."""
    pause_seconds: float = Field(default=300, gt=0)
    """How long `--loop` waits after an agent's outage, or at a limit with no stated reset."""

    @field_validator("sandbox", mode="before")
    @classmethod
    def _is_settings_or_a_switch(cls, value: object) -> object:
        """Validate `sandbox` as an object or a boolean, so that an error names the one mistake.

        Pydantic would tell how the value fails to be either.
        """
        if isinstance(value, dict):
            return SandboxSettings.model_validate(value)
        if not isinstance(value, bool):
            raise ValueError("it must be false, or an object with `checks`, `init` or `agent`")
        return value

    @field_validator("commit_message")
    @classmethod
    def _is_a_template(cls, template: str) -> str:
        if not template.strip() or template.splitlines() != [template]:
            raise ValueError("it must be one line, such as `feat: {title} ({key})`")
        if {"{", "}"} & set(_PLACEHOLDER.sub("", template)):
            raise ValueError("only {key} and {title} may stand in braces")
        return template

    @model_validator(mode="after")
    def _names_one_agent(self) -> Self:
        if sum(map(bool, (self.agent != "claude", self.agent_command, self.acp))) > 1:
            raise ValueError("it may have only one of `agent`, `agent_command` and `acp`")
        return self

    def commit_subject(self, key: str, title: str) -> str:
        """Fill in `commit_message`: "{key}: {title}" gives "T-1: Store the cart"."""
        return self.commit_message.format(key=key, title=" ".join(title.split()))
