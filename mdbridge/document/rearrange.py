"""Move and remove whole tasks. Nothing else in this package does either."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, pairwise
from typing import NamedTuple

from mdbridge.document.blocks import indent_under
from mdbridge.document.model import Document, Task
from mdbridge.document.reader import parse
from mdbridge.document.rows import Kind


class Arrangement(NamedTuple):
    """Tasks of one list in their new order, among the places that they and the dropped hold."""

    order: list[Task]
    dropped: list[Task]


class _Line(NamedTuple):
    text: str
    end: str

    @property
    def is_blank(self) -> bool:
        return not self.text.replace(">", "").strip()


_Cell = list[_Line | None]  # What stands where one line stood. None is a dropped task.


def tasks_by_list(document: Document) -> list[list[Task]]:
    """Return the tasks of each list. A list comes before any that it is nested in."""
    found: dict[int, list[Task]] = {}
    list_ids = {item.line: item.list_id for item in document.blocks.items}
    for task in document.tasks:
        found.setdefault(list_ids[task.line], []).append(task)
    return [found[list_id] for list_id in sorted(found, reverse=True)]


def rearrange(document: Document, arrangements: Iterable[Arrangement]) -> str | None:
    """Return the text with tasks moved and dropped, or None if a line would change its task.

    The arrangements come in the order of `lists`.
    """
    cells = _cells(document)
    dropped: set[Task] = set()
    for arrangement in arrangements:
        _apply(arrangement, cells)
        dropped.update(arrangement.dropped)
    lines = {number for task in dropped for number in range(task.line, task.end)}
    return _text_if_safe(document, cells, {task for task in document.tasks if task.line in lines})


def without_lines(document: Document, numbers: Iterable[int]) -> str | None:
    """Return the text without these lines, or None if that would change a task."""
    cells = _cells(document)
    for number in numbers:
        cells[number] = [None]
    return _text_if_safe(document, cells, ())


def as_item(lines: Iterable[str], bullet: str) -> str:
    """Return the lines of a list item that has this bullet, as a top-level item with "-"."""
    moved = _with_bullet([_Line(line, "") for line in lines], bullet, "- ")
    return "\n".join(line.text for line in moved if line)


def _cells(document: Document) -> list[_Cell]:
    blocks = document.blocks
    usual = next(filter(None, blocks.line_ends), "\n")
    pairs = zip(blocks.lines, blocks.line_ends, strict=True)
    return [[_Line(text, end or usual)] for text, end in pairs]


def _text_if_safe(document: Document, cells: list[_Cell], dropped: Collection[Task]) -> str | None:
    """Return the cells as text, if that has all tasks but the dropped ones as they were."""
    blocks = document.blocks
    lines = _close_gaps(line for cell in cells for line in cell)
    if lines and not blocks.line_ends[-1]:
        lines[-1] = lines[-1]._replace(end="")
    text = blocks.bom + "".join(line.text + line.end for line in lines)
    is_safe = text == document.text or _task_contents(parse(text), ()) == _task_contents(
        document, dropped
    )
    return text if is_safe else None


def _apply(arrangement: Arrangement, cells: list[_Cell]) -> None:
    """Move and drop one list's tasks in `cells`."""
    order, dropped = arrangement
    places = sorted([*order, *dropped], key=lambda task: task.line)
    if not dropped and places == order:
        return
    contents = {
        task: [line for cell in cells[task.line : task.end] for line in cell] for task in order
    }
    for place in places:
        cells[place.line : place.end] = [[None] for _ in range(place.line, place.end)]
    # A numbered list gives up its last numbers, so that it starts and counts as before.
    if not any(map(str.isdigit, places[0].bullet)):
        places = [place for place in places if place in contents]
    for place, task in zip(places, order, strict=False):
        moved = list(_with_bullet(contents[task], task.bullet, place.bullet))
        cells[place.line : place.end] = [moved, *([] for _ in range(place.line + 1, place.end))]


def _with_bullet(lines: _Cell, old: str, new: str) -> Iterator[_Line | None]:
    """Yield a task's lines with another bullet, and indented to fit it."""
    for line in lines:
        if line and line.text.startswith(old):
            line = line._replace(text=new + line.text.removeprefix(old))
        yield line
        old, new = indent_under(old), indent_under(new)


def _close_gaps(lines: Iterable[_Line | None]) -> list[_Line]:
    """Return the lines without the dropped tasks, and never two blank lines where they stood."""
    kept: list[_Line] = []
    after_gap = False
    for line in lines:
        if line and not (after_gap and line.is_blank and (not kept or kept[-1].is_blank)):
            kept.append(line)
        after_gap = line is None
    if after_gap and kept and kept[-1].is_blank:
        kept.pop()
    return kept


def _task_contents(document: Document, without: Collection[Task]) -> Counter[object]:
    """Return what each task holds and is nested in, in a form that ignores the tasks' order."""
    blocks = document.blocks
    titles = {
        item: task.head.title for item, task in zip(blocks.items, document.tasks, strict=True)
    }
    return Counter(
        (
            item.parent and titles[item.parent],
            tuple((r.zone, r.is_code, *r.content.split()) for r in task.rows if not r.is_blank),
            _gaps_in_answers(task),
        )
        for item, task in zip(blocks.items, document.tasks, strict=True)
        if task not in without
    )


def _gaps_in_answers(task: Task) -> tuple[tuple[bool, bool], ...]:
    """Return for each row that may be part of an answer whether a gap stands above it.

    A gap is a blank row, or a sub-task. Either can end an answer.
    """
    asking = {marker.line for marker in task.markers if marker.awaits_answer}
    rows = dropwhile(lambda row: not (row.line in asking or row.has(Kind.ANSWER)), task.rows)
    return tuple(
        (above.is_blank, above.end != row.line) for above, row in pairwise(rows) if not row.is_blank
    )
