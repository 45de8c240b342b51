"""`clawban work land`."""

from functools import partial
from pathlib import Path

import click

from clawban.app import views
from clawban.app.failures import explained
from clawban.cli import output
from clawban.cli.callers import require_person
from clawban.cli.output import json_option
from clawban.cli.params import word
from clawban.forges.port import Delivery
from clawban.work.agents.base import NoAgent
from clawban.work.commands import land as landing
from clawban.work.job import Run
from clawban.work.workspace import Workspace


@click.command()
@click.argument("keys", metavar="[KEY]...", type=word, nargs=-1)
@json_option
def land(keys: tuple[str, ...], as_json: bool) -> None:
    """Accept and merge the named work, or merge all that is accepted.

    \b
    Example: clawban work land T-1 T-2
    """
    require_person("land work", "Leave it to them, and run `clawban next`.")
    with explained():
        run = Run(Workspace(Path.cwd()), NoAgent(), Delivery.NONE, partial(output.say, err=True))
        results = landing.land(run, keys)
    document = views.ok(
        changed=any(each.changed for each in results),
        landings=[{"key": r.key, "outcome": r.fate.value, "reason": r.reason} for r in results],
    )
    text = "\n".join(each.describe() for each in results) or "No accepted work waits to be merged."
    output.result(document, text, "`clawban work report` tells what is left.", as_json=as_json)
