"""A ticket board for coding agents, answered from a Markdown todo file.

Programs use Clawban through its commands with `--json`, or over MCP. Its modules are internal and
may change in any release. The public Python API for todo files is the package `mdbridge`.
"""

__all__ = ["__version__"]

__version__ = "0.3.0"
