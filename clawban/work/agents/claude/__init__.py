"""Claude Code as the agent of `clawban work`."""

from clawban.work.agents.claude.agent import Claude
from clawban.work.agents.claude.usage import cost_in

__all__ = ["Claude", "cost_in"]
