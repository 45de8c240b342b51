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
2. Find the line that ends in "{question} --> Answer:", and type after it:  Postgres
3. Save, and watch the answer being posted below.
4. In another terminal, see what the agent gets:

   {alias}
   {cd}
   clawban next

This terminal goes on watching the file until you press Ctrl-C.
"""
_ANSWERED = """\
The demo's question has been answered. Go on in {file},
or delete {folder} to start over.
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
    """Make a demo board with an open question, and watch its todo file.

    \b
    Example: clawban demo
    """
    todo, is_asking = demo_project.prepare(folder)
    guide = _GUIDE if is_asking else _ANSWERED
    words = {"file": todo, "folder": folder, "question": demo_project.QUESTION}
    output.say(guide.format(**words, **_shell_lines(folder)), err=as_json)
    watching.watch(folder, partial(events.log, as_json=as_json), _SETTLE_SECONDS, None)


def _shell_lines(folder: Path) -> dict[str, str]:
    """Return the lines that define `clawban` and enter the folder: on Windows, for PowerShell."""
    if sys.platform == "win32":
        python, place = (str(path).replace("'", "''") for path in (sys.executable, folder))
        return {
            "alias": f"function clawban {{ & '{python}' -m clawban @args }}",
            "cd": f"cd -LiteralPath '{place}'",
        }
    command = shlex.join([sys.executable, "-m", "clawban"])
    return {"alias": f"alias clawban={shlex.quote(command)}", "cd": shlex.join(["cd", str(folder)])}
