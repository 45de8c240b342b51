"""The four stages side by side. Apart from the other views, since rich is slow to import."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from clawban.app.views import Json
from clawban.cli.overview_text import awaiting, excerpt, holding, wait, width
from clawban.core.tickets import Stage
from mdbridge.terminal import escape_controls

_COLOURS = {
    Stage.BACKLOG: "blue",
    Stage.BLOCKED: "red",
    Stage.IN_PROGRESS: "green",
    Stage.IN_REVIEW: "magenta",
}


def print_board(columns: Sequence[Json]) -> None:
    # Colours alone, so that NO_COLOR leaves no escape behind.
    table = Table(box=box.SIMPLE_HEAD, expand=True, show_edge=False, pad_edge=False)
    cells = []
    for column in columns:
        stage = Stage(column["stage"])
        heading = Text(f"{stage.word} ({column['total']})", _COLOURS[stage])
        table.add_column(heading, ratio=1, overflow="fold")
        cards = [_card(ticket, _COLOURS[stage]) for ticket in column["tickets"]]
        if more := column["total"] - len(cards):
            cards.append(Text(f"and {more} more\n"))
        cells.append(Group(*cards))
    table.header_style = ""
    table.add_row(*cells)
    Console(width=width()).print(table)


def _card(ticket: Json, colour: str) -> Text:
    """A `Text` is never read as markup."""
    lines = [Text.assemble((escape_controls(ticket["id"]), colour), " ", excerpt(ticket["title"]))]
    if question := ticket["question"]:
        if question["answered"]:
            lines.append(Text("answered", "green"))
        else:
            lines += [Text(f"> {excerpt(question['text'])}"), Text(wait(question), "yellow")]
    if claim := ticket["claim"]:
        lines.append(Text(escape_controls(holding(ticket)), "green"))
        lines += [Text("stale", "red")] if claim["stale"] else []
    if ticket["waits_for"] or ticket["unvetted"]:
        lines.append(Text(excerpt(awaiting(ticket))))
    return Text("\n").join([*lines, Text()])
