"""Counts a call's tokens while its agent runs, and ends the agent when they are used up."""

from abc import ABC, abstractmethod

from clawban.work.agents.base import Call
from clawban.work.processes import Program


class TokenCounter(ABC):
    """Counts output, and the input that was not read from the model's cache."""

    def __init__(self, call: Call) -> None:
        self.tokens = 0
        self._call = call
        self._program: Program | None = None
        self._stdout_heard = self._stderr_heard = 0

    @abstractmethod
    def hear(self, lines: str) -> None:
        """Add to `tokens` what these new lines of the agent's output tell."""

    def attend(self, program: Program) -> None:
        """Wait for the program, but no longer than its tokens last."""
        self._program = program
        while program.goes_on() and not self._call.is_out_of_tokens():
            program.read()
            self.catch_up()

    def catch_up(self) -> None:
        """Count what has been printed since last time, such as the last words of a killed agent."""
        if self._program:
            before = self.tokens
            self._stdout_heard = self._hear_from(self._program.stdout, self._stdout_heard)
            self._stderr_heard = self._hear_from(self._program.stderr, self._stderr_heard)
            if self.tokens != before:
                self._call.on_tokens(self.tokens)

    def _hear_from(self, printed: bytearray, start: int) -> int:
        """Hear the whole lines from `start` on, and return where they end."""
        if end := printed.rfind(b"\n", start) + 1:
            self.hear(printed[start:end].decode(errors="replace"))
        return end or start
