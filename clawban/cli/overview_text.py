"""The documents of `inbox` and `board` as text for reading."""

import shutil
import textwrap
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from clawban.app.views import Json, awaited
from clawban.cli import output
from clawban.core.marks import Kind
from mdbridge.terminal import escape_controls

_UNITS = {"d": 86_400, "h": 3_600, "min": 60}
_LONGEST_EXCERPT = 70
_NARROWEST = 40
_MOST_NOT_READY = 10


def board_text(board: Json) -> str:
    """What follows the table."""
    return "\n".join([*_plan_notes(board), _tally(board["waiting"])])


def inbox_text(document: Json) -> str:
    path = Path(document["file"])
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return "\n\n".join([*_sections(document, shown), _tally(len(document["tickets"]))])


def every_inbox_text(document: Json) -> str:
    read = [project for project in document["projects"] if project["status"] == "ok"]
    parts = []
    for project in read:
        if sections := _sections(project, Path(project["file"])):
            parts += [f"== {project['folder']}", *sections]
    total = output.count(len(document["projects"]), "project")
    return "\n\n".join([*parts, f"Read {len(read)} of {total}. {_tally(len(document['tickets']))}"])


def _sections(inbox: Json, file: Path) -> list[str]:
    not_ready = _rows(inbox["not_ready"][:_MOST_NOT_READY], awaiting)
    if more := len(inbox["not_ready"]) - len(not_ready):
        not_ready.append(f"  and {more} more")
    overdue = _rows(inbox["overdue"], lambda ticket: f"due {ticket['due']}")
    lists = {
        "Overdue:": overdue,
        "Claimed:": _rows(inbox["claimed"], holding),
        "Not ready:": not_ready,
    }
    return [
        *(_in_full(ticket, file) for ticket in inbox["tickets"]),
        *("\n".join([name, *rows]) for name, rows in lists.items() if rows),
        *_plan_notes(inbox),
    ]


def _rows(tickets: Sequence[Json], note: Callable[[Json], str]) -> list[str]:
    rows = (f"{each['id']} {excerpt(each['title'])}: {note(each)}" for each in tickets)
    return [_wrapped(row, "  ", "      ") for row in rows]


def _plan_notes(document: Json) -> list[str]:
    notes = []
    if cycle := document["cycle"]:
        notes.append(f"These wait for each other, until you part them: {' → '.join(cycle)}.")
    if unchecked := document["unchecked"]:
        notes.append(
            f"Not checked for blockers, to spare calls: {output.count(unchecked, 'ticket')}. "
            "`clawban list --ready` checks them all."
        )
    return [_wrapped(note, "", "") for note in notes]


def _tally(waiting: int) -> str:
    if not waiting:
        return "Nothing waits for you."
    return f"Waiting for you: {output.count(waiting, 'ticket')}."


def excerpt(words: str) -> str:
    line = escape_controls(" ".join(words.split()))
    fits = cell_len(line) <= _LONGEST_EXCERPT
    return line if fits else f"{set_cell_size(line, _LONGEST_EXCERPT - 1)}…"


def _in_full(ticket: Json, file: Path) -> str:
    heading = _wrapped(" ".join([ticket["id"], *ticket["title"].split()]), "", "    ")
    if not (question := ticket["question"]):
        return f"{heading}\n  Stale claim, {holding(ticket)}"
    kind = "To review" if question["kind"] == Kind.COMPLETE else "To answer"
    kind += " (tick to merge)" if question["offers_merge"] else ""
    place = f"{file}:{question['line']}" if question["line"] else "not found in the file"
    lines = [
        heading,
        f"  {kind}, {wait(question)}, {place}",
        *(_wrapped(line, "  > ", "  > ") or "  >" for line in question["text"].splitlines()),
    ]
    return "\n".join(lines)


def _wrapped(line: str, first: str, further: str) -> str:
    """A long word stays whole, since it may be a URL."""
    return textwrap.fill(
        escape_controls(line),
        width(),
        initial_indent=first,
        subsequent_indent=further,
        break_long_words=False,
        break_on_hyphens=False,
    )


def wait(question: Json) -> str:
    return f"waiting {_span(question['waited_seconds'])}"


def holding(ticket: Json) -> str:
    claim = ticket["claim"]
    held = datetime.now(UTC) - datetime.fromisoformat(claim["since"])
    return f"held by {claim['agent']} for {_span(int(held.total_seconds()))}"


def awaiting(ticket: Json) -> str:
    tickets = ", ".join(awaited(ticket["waits_for"] or (), ticket["stalled_by"]))
    if not ticket["unvetted"]:
        return f"waits for {tickets}"
    return f"from an outsider, waits for a member's comment or move{tickets and f' and {tickets}'}"


def _span(seconds: int) -> str:
    spans = (f"{seconds // size} {unit}" for unit, size in _UNITS.items() if seconds >= size)
    return next(spans, "<1 min")


def width() -> int:
    return max(_NARROWEST, shutil.get_terminal_size().columns)
