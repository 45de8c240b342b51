"""A ticket board for coding agents, answered from a Markdown todo file."""

__version__ = "0.1.0"
