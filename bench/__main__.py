"""`python -m bench [GROUP]...`"""

import sys
import tempfile
import time
from pathlib import Path

import click

from bench import commands, huge, idle, night, plans, syncing, views, watcher
from bench.lab import FULL, TRIAL, Lab
from bench.report import Figures

GROUPS = {
    "commands": commands.measure,
    "night": night.measure,
    "views": views.measure,
    "sync": syncing.measure,
    "plans": plans.measure,
    "watch": watcher.measure,
    "idle": idle.measure,
    "waiting": huge.measure_waiting,
    "refusal": huge.measure_refusal,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--trial", is_flag=True, help="Use tiny sizes, to check the benchmark itself.")
@click.option("--write", is_flag=True, help="Put the figures into docs/performance.md.")
def main(groups: tuple[str, ...], trial: bool, write: bool) -> None:
    """Measure the named groups, or all of them, and print Markdown tables."""
    if write and (trial or groups):
        raise click.UsageError("--write needs one whole run. Leave out --trial and the groups.")
    if sys.platform != "linux":
        raise click.ClickException("The benchmark reads /proc, so run it on Linux.")
    with tempfile.TemporaryDirectory(prefix="clawban-bench-") as folder:
        figures = Figures(Path(folder))
        click.echo("Installing Clawban", err=True)
        lab = Lab(Path(folder), TRIAL if trial else FULL)
        try:
            for name in groups or GROUPS:
                click.echo(f"{time.strftime('%X')} Measuring {name}", err=True)
                figures.add(GROUPS[name](lab))
        finally:
            click.echo(figures)  # A late failure does not cost the earlier groups.
    if write:
        figures.write_page()


main()
