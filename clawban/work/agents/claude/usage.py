"""Reads from Claude Code's output what a call has used."""

import json
from contextlib import suppress
from pathlib import Path

from clawban.work.agents import replies
from clawban.work.agents.base import Call
from clawban.work.agents.token_counter import TokenCounter

_COUNTED = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
_PAID_BEFORE = "clawban_paid_before"


class ClaudeTokens(TokenCounter):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._of_this_reply: dict[str, int] = {}

    def hear(self, lines: str) -> None:
        for line in replies.events(lines, "stream_event"):
            event = line["event"]
            if event["type"] == "message_start":
                self._of_this_reply, event = {}, event["message"]
            usage = event.get("usage") or {}
            # Within one reply of the model, each number replaces the one before.
            for kind in filter(usage.get, _COUNTED):
                self.tokens += usage[kind] - self._of_this_reply.get(kind, 0)
                self._of_this_reply[kind] = usage[kind]


def note_paid_before(transcript: Path, dollars: float) -> None:
    """Note what a session's earlier calls have cost, which Claude Code adds to the next one's."""
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("a", encoding="utf-8") as file:
        print(json.dumps({"type": _PAID_BEFORE, "dollars": dollars}), file=file)


def cost_in(transcript: Path) -> float | None:
    """Return one call's dollars. Claude Code tells them at its end, also if it is interrupted."""
    paid_before, cost = 0, None
    with suppress(FileNotFoundError):
        printed = transcript.read_text(encoding="utf-8", errors="replace")
        for event in replies.events(printed, _PAID_BEFORE, "result"):
            if event["type"] == _PAID_BEFORE:
                paid_before = event["dollars"]
            elif (total := event.get("total_cost_usd")) is not None:
                cost = max(total - paid_before, 0)
    return cost
