"""Tells whether an agent or the person runs a command. This stops accidents, and no attacker."""

import os
from contextlib import AbstractContextManager

import click
from click.core import ParameterSource

from clawban.app.project import Project, open_project
from clawban.cli.output import is_at_terminal
from clawban.core.errors import person_only


def is_agent() -> bool:
    """Whether the caller has a name or a role of `clawban work`.

    A name from the environment does not count at a terminal, where a person may have exported it.
    """
    name_source = click.get_current_context().get_parameter_source("agent")
    if name_source is ParameterSource.COMMANDLINE or os.environ.get("CLAWBAN_ROLE"):
        return True
    return bool(os.environ.get("CLAWBAN_AGENT")) and not is_at_terminal()


def require_person(action: str, instead: str) -> None:
    """Raise `person_only` for an agent. The arguments are those of `errors.person_only`."""
    if is_agent():
        raise person_only(action, instead)


def open_as_caller(name: str | None) -> AbstractContextManager[Project]:
    """Open the project for a command in which the person may do more than an agent."""
    return open_project(agent=name, by_agent=True) if is_agent() else open_project()
