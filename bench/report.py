"""The table of figures, and its place in the manual."""

import os
import platform
import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

from bench.programs import BACKLOG_VERSION, REPOSITORY, output_of

MEGABYTE = 1_000_000

_PAGE = REPOSITORY / "docs" / "performance.md"
_BEGIN, _END = "<!-- figures: begin -->", "<!-- figures: end -->"


class Row(NamedTuple):
    measure: str
    target: str
    figure: str
    met: bool


def duration(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def at_most_times(measure: str, limit: float, base_name: str, seconds: float, base: float) -> Row:
    figure = f"{seconds / base:.2f}x ({duration(seconds)} against {duration(base)})"
    return Row(measure, f"at most {limit}x {base_name}", figure, seconds <= limit * base)


def table(rows: Iterable[Row]) -> str:
    lines = ["| Measure | Target | Figure | Result |", "|---|---|---|---|"]
    for measure, target, figure, met in rows:
        lines.append(f"| {measure} | {target} | {figure} | {'met' if met else '**MISSED**'} |")
    return "\n".join(lines)


def conditions(scratch: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = output_of("df", "--output=fstype", scratch).split()[-1]
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()} with {memory:.0f} GiB, on Linux with the "
        f"boards on {file_system}. The load average at the start was {os.getloadavg()[0]:.1f}.\n"
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"Backlog.md {BACKLOG_VERSION}."
    )


def write_page(figures: str) -> None:
    head, _, rest = _PAGE.read_text("utf-8").partition(_BEGIN)
    _, end, tail = rest.partition(_END)
    if not end:
        raise click.ClickException(f"Put the lines {_BEGIN} and {_END} back into {_PAGE}.")
    _PAGE.write_text(f"{head}{_BEGIN}\n\n{figures}\n\n{_END}{tail}", "utf-8")
