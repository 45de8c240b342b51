"""`clawban demo`."""

import shlex
import sys
from functools import partial
from pathlib import Path

import click

from clawban.app import demo as demo_project
from clawban.app import watching
from clawban.cli import events, output
from clawban.cli.output import json_option

_SETTLE_SECONDS = 2

_GUIDE = """\
An agent has a question for you.

1. Open {file}
2. At the end of the line that asks "Redis or Postgres?", type:  Answer: Postgres
3. Save, and watch the answer being posted below.
4. In another terminal, see what the agent gets:

   cd {folder} && {python} -m clawban next
"""


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default="clawban-demo",
    show_default=True,
    help="The folder for the demo.",
)
@json_option
def demo(folder: Path, as_json: bool) -> None:
    """Make a local board with an open question, and watch its todo file.

    \b
    Example: clawban demo
    """
    todo = demo_project.prepare(folder)
    paths = {"folder": shlex.quote(str(folder)), "python": shlex.quote(sys.executable)}
    output.say(_GUIDE.format(file=todo, **paths), err=as_json)
    watching.watch(folder, partial(events.log, as_json=as_json), _SETTLE_SECONDS, None)
