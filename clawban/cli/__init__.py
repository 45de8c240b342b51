"""The `clawban` command: parse, call the app, print."""

import click

from clawban import __version__
from clawban.cli.group import Root


@click.group("clawban", cls=Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="clawban %(version)s")
def root() -> None:
    """A ticket board for coding agents, answered from a Markdown todo file.

    To see it work, run `clawban demo`. To use it in a project, start with `clawban setup`.
    """
