"""The tables of figures, and their place in the manual."""

import os
import platform
import re
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from bench.programs import BACKLOG_VERSION, REPOSITORY, output_of

MEGABYTE = 1_000_000

_PEAK_MEGABYTES = 200
_SPEEDUP = 10
_PAGE = REPOSITORY / "docs" / "performance.md"
_BEGIN, _END = "<!-- figures: begin -->", "<!-- figures: end -->"


class Row(NamedTuple):
    """A measure with its upper limit."""

    measure: str
    limit: str
    figure: str
    met: bool

    def cells(self) -> list[str]:
        return [self.measure, self.limit, _marked(self.figure, met=self.met)]


class Timing(NamedTuple):
    """The seconds that a command takes, on the small board and on the large one."""

    command: str
    by_command_line: tuple[float, float]
    over_mcp: tuple[float, float] | None = None
    of_peer: float | None = None
    """On the small board."""

    def cells(self) -> list[str]:
        times = (self.by_command_line, self.over_mcp or ())
        pairs = (", ".join(f"{seconds * 1000:.0f}" for seconds in pair) for pair in times)
        speedup = self.of_peer and self.of_peer / self.by_command_line[0]
        against = _marked(f"{speedup:.1f}x", met=speedup >= _SPEEDUP) if speedup else ""
        return [self.command, *pairs, against]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def worst_ratio(measure: str, limit: float, base_name: str, ratios: Iterable[float]) -> Row:
    worst = max(ratios)
    return Row(
        measure, f"{limit}x {base_name}", f"{worst:.{2 if worst < 10 else 1}f}x", worst <= limit
    )


def within_memory(measure: str, peak_bytes: int) -> Row:
    peak = peak_bytes / MEGABYTE
    return Row(measure, f"{_PEAK_MEGABYTES} MB", f"{peak:.0f} MB", peak <= _PEAK_MEGABYTES)


def joined(*rows: Row) -> Row:
    """Return one row for several limits of one measure. Each figure keeps its own verdict."""
    _, limits, figures = zip(*(row.cells() for row in rows), strict=True)
    return Row(rows[0].measure, ", ".join(limits), ", ".join(figures), met=True)


class Figures:
    def __init__(self, scratch: Path) -> None:
        self._machine = _machine(scratch)
        self._rows: list[Row | Timing] = []

    def add(self, rows: Iterable[Row | Timing]) -> None:
        self._rows.extend(rows)

    def write_page(self) -> None:
        head, _, rest = _PAGE.read_text("utf-8").partition(_BEGIN)
        _, end, tail = rest.partition(_END)
        if not end:
            raise click.ClickException(f"Put the lines {_BEGIN} and {_END} back into {_PAGE}.")
        _PAGE.write_text(f"{head}{_BEGIN}\n\n{self}\n\n{_END}{tail}", "utf-8")

    def __str__(self) -> str:
        against = f"Against Backlog.md (at least {_SPEEDUP}x)"
        timings = self._table(Timing, "Small, large", "Command line, ms", "MCP, ms", against)
        limits = self._table(Row, "Measure", "At most", "Figure")
        return "\n\n".join(filter(None, (self._machine, timings, limits)))

    def _table(self, kind: type, *headings: str) -> str:
        rows = [_line(row.cells()) for row in self._rows if isinstance(row, kind)]
        return "\n".join([_line(headings), "|---" * len(headings) + "|", *rows]) if rows else ""


def _marked(figure: str, *, met: bool) -> str:
    return figure if met else f"**{figure} missed**"


def _line(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def _machine(scratch: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    file_system = output_of("df", "--output=fstype", scratch).split()[-1]
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}, at a load of {os.getloadavg()[0]:.1f}, with "
        f"{file_system}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version} and "
        f"Backlog.md {BACKLOG_VERSION}."
    )
