"""`python -m bench [GROUP]...`"""

import sys
import tempfile
from pathlib import Path

import click

from bench import idle, programs, report, syncing, verbs, watcher
from bench.lab import FULL, TRIAL, Lab

GROUPS = {
    "verbs": verbs.measure,
    "sync": syncing.measure_mirroring,
    "create": syncing.measure_creating,
    "watch": watcher.measure,
    "idle": idle.measure,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--trial", is_flag=True, help="Use tiny sizes, to check the benchmark itself.")
@click.option("--write", is_flag=True, help="Put the figures into docs/performance.md.")
def main(groups: tuple[str, ...], trial: bool, write: bool) -> None:
    """Measure the named groups, or all of them, and print a Markdown table."""
    if write and (groups or trial):
        raise click.UsageError("--write takes a whole run: leave out the groups and --trial.")
    if sys.platform != "linux":
        raise click.ClickException("The benchmark reads /proc, so run it on Linux.")
    rows: list[report.Row] = []
    with tempfile.TemporaryDirectory(prefix="clawban-bench-") as folder:
        click.echo("Installing Clawban", err=True)
        programs.install_clawban()
        lab = Lab(Path(folder), TRIAL if trial else FULL)
        conditions = report.conditions(lab.root)
        for name in groups or GROUPS:
            click.echo(f"Measuring {name}", err=True)
            rows += GROUPS[name](lab)
    figures = f"{conditions}\n\n{report.table(rows)}"
    click.echo(figures)
    if write:
        report.write_page(figures)


main()
