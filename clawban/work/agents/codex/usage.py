"""Reads from Codex's output what a call has used."""

import re
from collections.abc import Callable

from clawban.work.agents import replies
from clawban.work.agents.base import Call
from clawban.work.agents.token_counter import TokenCounter

LOGGER = "codex_otel.trace_safe"
"""It tells each reply's tokens. The events tell only a total, and none if the call fails."""
_REPLY = re.compile(rf"^.* {re.escape(LOGGER)}: .*event\.kind=response\.completed .*", re.MULTILINE)
_COUNT = re.compile(r"\b(input|output|cached)_token_count=(\d+)")


class CodexTokens(TokenCounter):
    def __init__(self, call: Call, on_session: Callable[[str], None] = lambda _: None) -> None:
        """`on_session` hears the id that Codex gives the session, as soon as it has one."""
        super().__init__(call)
        self._on_session = on_session

    def hear(self, lines: str) -> None:
        for thread in replies.events(lines, "thread.started"):
            self._on_session(thread["thread_id"])
        for line in _REPLY.findall(lines):
            for kind, count in _COUNT.findall(line):
                self.tokens += -int(count) if kind == "cached" else int(count)


def tokens_of_session(stdout: str) -> int | None:
    """Return the total with which a turn ends. It includes the session's earlier calls."""
    for turn in replies.events(stdout, "turn.completed"):
        usage: dict[str, int] = turn["usage"]
        return usage["input_tokens"] - usage["cached_input_tokens"] + usage["output_tokens"]
    return None
