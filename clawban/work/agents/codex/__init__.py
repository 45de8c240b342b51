"""Codex as the agent of `clawban work`."""

from clawban.work.agents.codex.agent import Codex

__all__ = ["Codex"]
