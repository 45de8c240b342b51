"""What went wrong, with the part that may be published kept apart from the part that may not."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from clawban.core.errors import ClawbanError
from clawban.work.agents.base import AgentUnavailableError
from clawban.work.git.command import PrintedError
from clawban.work.text import abridged


@dataclass(frozen=True)
class Failure:
    """As a string, it is only its summary, so its output gets into no text by accident."""

    summary: str
    """Our own words or an agent's explanation, for a ticket, a pull request or a notification."""
    output: str = field(default="", repr=False)
    """What a command printed. It is only for prompts, the terminal and `work logs`."""
    exit_code: int | None = None

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def of_error(cls, error: ClawbanError) -> Self:
        """Tell an error by its code, unless its message is known to quote no program."""
        if isinstance(error, PrintedError):
            return cls(error.message, f"{error.output}\n{error.hint}")
        if isinstance(error, AgentUnavailableError):
            return cls(f"The agent cannot work (`{error.code}`). {error.hint}", error.message)
        return cls(f"Clawban met an error (`{error.code}`).", f"{error.message}\n{error.hint}")

    @classmethod
    def joined(cls, failures: Iterable[Self]) -> Self:
        """Make one failure of several."""
        parts = list(failures)
        outputs = (part.output for part in parts if part.output)
        return cls("\n".join(part.summary for part in parts), "\n\n".join(outputs))

    def reworded(self, summary: str) -> Self:
        """Return a failure with this summary and the same output."""
        return type(self)(summary, self.output, self.exit_code)

    def with_output(self) -> str:
        """Return both parts, for a prompt or `work logs`."""
        return f"{self.summary}\n{self.output}".strip()

    def for_terminal(self) -> str:
        """Return the summary, with both ends of the output."""
        return f"{self.summary}\n{abridged(self.output)}".strip()
