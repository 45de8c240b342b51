"""Plans a tidy file: closed tickets and old log lines go to the archive, the rest in order."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from mdbridge.document import Document, Editor, Task, parse
from mdbridge.document.reader import LOG_ENTRY
from mdbridge.document.rearrange import (
    Arrangement,
    as_item,
    rearrange,
    tasks_by_list,
    without_lines,
)
from mdbridge.sync.hidden_line import Sharing
from mdbridge.sync.line_state import is_closed
from mdbridge.sync.read.index import TicketIndex, read
from mdbridge.sync.read.order import Slot, read_order
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.read.sections import comment_ends
from mdbridge.sync.ticket_line import TicketLine

_LOG_AGE = timedelta(days=7)


class Entry(NamedTuple):
    """What tidying does to one task, and why if it is finished and stays."""

    action: Literal["dropped", "moved", "kept"]
    task: Task
    reason: str | None = None


class Tidied(NamedTuple):
    text: str
    entries: list[Entry]
    warnings: list[str]
    dropped: Collection[str] = ()
    """The refs of the tickets that have left the file."""
    archived: Sequence[str] = ()
    """The list items that have left it, which the archive has to get first."""


def tidy(
    index: TicketIndex, stages: Sequence[str], now: datetime, waiting: Collection[str] = ()
) -> Tidied:
    """Return the tidy text. `stages` has the wanted order, and the refs in `waiting` stay."""
    entries: dict[tuple[str, str], Entry] = {}
    archived: list[str] = []
    before = set(index.lines)
    # Two lists become one when all that stood between them is dropped, so repeat.
    while True:
        tidied = _tidy_once(index, stages, waiting)
        entries |= {(entry.action, entry.task.head.title): entry for entry in tidied.entries}
        archived += _dropped_items(index, tidied.entries)
        text = tidied.text
        if text == index.document.text:
            text, log = _without_old_log(index.document, now)
            archived += log
        if text == index.document.text:
            dropped = before - index.lines.keys()
            done = list(entries.values())
            return Tidied(_ranked(index), done, tidied.warnings, dropped, archived)
        index = read(parse(text), index.profile)


def _dropped_items(index: TicketIndex, entries: Sequence[Entry]) -> Iterator[str]:
    """Yield each dropped task with all that is nested in it, less the hidden lines."""
    hidden_line = re.compile(rf"[\s>]*<!-- bot: {re.escape(index.profile.bot)}(?: \S+=\S+)+ -->\s*")
    end = 0
    for task in (entry.task for entry in entries if entry.action == "dropped"):
        if task.line >= end:
            end = task.end
            lines = index.document.blocks.lines[task.line : end]
            yield as_item((line for line in lines if not hidden_line.fullmatch(line)), task.bullet)


def _without_old_log(document: Document, now: datetime) -> tuple[str, list[str]]:
    """Return the text without the Bot Log's old entries, and those. The person's items stay."""
    lines, ends = document.blocks.lines, comment_ends(document)
    oldest = f"{(now - _LOG_AGE).astimezone(UTC):%Y-%m-%dT%H:%MZ}"
    tasks = {task.line for task in document.tasks}
    old = {}
    for item in document.log_items():
        entry = LOG_ENTRY.search(lines[item.start])
        bullet = lines[item.start][: entry.start()] if entry else ""
        is_old = entry and len(bullet.split()) == 1 and entry[0] < oldest
        if is_old and tasks.isdisjoint(item) and not _ends_a_comment(item, ends):
            old[item] = as_item(lines[item.start : item.stop], bullet)
    text = without_lines(document, (number for item in old for number in item))
    return (document.text, []) if text is None else (text, list(old.values()))


def _ends_a_comment(lines: range, ends: Sequence[int]) -> bool:
    """Tell whether these lines have one end of a `%%` comment, which keeps other lines private."""
    return (bisect_left(ends, lines.stop) - bisect_left(ends, lines.start)) % 2 == 1


def _ranked(index: TicketIndex) -> str:
    """Return the text with new ranks, or the next pass would take what was moved for dragged."""
    lines = sorted((e for e in index.lines.values() if e.hidden.rank), key=lambda e: e.task.line)
    ranks = read_order([Slot(line.hidden.ticket, line.hidden.rank) for line in lines]).ranks
    editor, profile = Editor(index.document), index.profile
    for line in lines:
        hidden = replace(line.hidden, rank=ranks[line.hidden.ticket])
        if hidden != line.hidden and not line.words_in_hidden_line:
            editor.set_hidden(line.task, profile.bot, hidden.words(profile))
    return editor.render()


def _tidy_once(index: TicketIndex, stages: Sequence[str], waiting: Collection[str]) -> Tidied:
    document, warnings = index.document, index.warnings()
    planner = _Planner(index, stages, waiting)
    plans = [planner.plan(siblings) for siblings in tasks_by_list(document)]
    if (text := rearrange(document, (plan.arrangement for plan in plans))) is not None:
        return _tidied(text, plans, warnings)

    # Rare, and slow: find the lists that can be changed safely.
    planner.dropped.clear()
    text, plans = document.text, []
    for siblings in tasks_by_list(document):
        plan = planner.plan(siblings)
        if (tried := rearrange(document, (p.arrangement for p in (*plans, plan)))) is None:
            planner.dropped.difference_update(siblings)
            warnings.append(
                f"Line {siblings[0].line + 1}: this list was left as it is, because tidying it "
                "would change which task some text belongs to. Check its indentation."
            )
        else:
            text, plans = tried, [*plans, plan]
    return _tidied(text, plans, warnings)


class _Plan(NamedTuple):
    arrangement: Arrangement
    entries: list[Entry]


def _tidied(text: str, plans: list[_Plan], warnings: list[str]) -> Tidied:
    entries = [entry for plan in plans for entry in plan.entries]
    return Tidied(text, sorted(entries, key=lambda entry: entry.task.line), warnings)


class _Planner:
    """Sorts each list, and drops its finished tickets. It must be given inner lists first."""

    def __init__(self, index: TicketIndex, stages: Sequence[str], waiting: Collection[str]) -> None:
        document = index.document
        self.dropped: set[Task] = set()
        self._waiting = waiting
        self._comment_ends = comment_ends(document)
        self._task_at = {task.line: task for task in document.tasks}
        self._lines = {line.task: line for line in index.lines.values()}
        self._ranks = {stage: rank for rank, stage in enumerate(stages)}
        own = index.owners.tasks(Owner.OWN_STEP, Owner.UNDECIDED)
        self._own_steps = {task for task in own if task in index.owners.outline.numbers}

    def plan(self, siblings: list[Task]) -> _Plan:
        tickets = [task for task in siblings if task in self._lines]
        reasons = {task: self._reason_to_keep(task) for task in tickets if self._is_finished(task)}
        entries = [Entry("kept" if why else "dropped", task, why) for task, why in reasons.items()]
        dropped = [task for task, reason in reasons.items() if reason is None]
        self.dropped.update(dropped)
        if not self._own_steps.isdisjoint(siblings):  # The order says what waits for them.
            unsorted = [task for task in siblings if task not in self.dropped]
            return _Plan(Arrangement(unsorted, dropped), entries)
        staying = [task for task in tickets if task not in self.dropped]
        order = sorted(staying, key=self._rank)
        entries += [
            Entry("moved", task)
            for before, task in zip(staying, order, strict=True)
            if task is not before and task not in reasons
        ]
        return _Plan(Arrangement(order, dropped), entries)

    def _is_finished(self, task: Task) -> bool:
        return _is_finished(self._lines[task])

    def _rank(self, task: Task) -> tuple[bool, int]:
        stage = self._lines[task].hidden.state or ""
        return self._is_finished(task), self._ranks.get(stage, len(self._ranks))

    def _reason_to_keep(self, task: Task) -> str | None:
        if _has_unsent_words(self._lines[task]):
            return "unsent words"
        if self._lines[task].ref in self._waiting:
            return "work that waits to land"
        inside = filter(None, map(self._task_at.get, range(task.line + 1, task.end)))
        if not all(each in self.dropped or _is_own_and_done(each) for each in inside):
            return "open sub-tasks"
        if _ends_a_comment(range(task.line, task.end), self._comment_ends):
            return "one end of a %% comment"
        return None


def _is_finished(line: TicketLine) -> bool:
    return line.task.checked and is_closed(line.hidden.state)


def _is_own_and_done(task: Task) -> bool:
    return not task.hidden_lines and task.checked


def _has_unsent_words(line: TicketLine) -> bool:
    is_shared = line.hidden.sharing("description") is Sharing.ON
    return bool(
        line.has_typing
        or line.edited_state
        or line.has_note
        or not line.is_written_title(line.title(""))
        or (is_shared and line.has_edited_description)
    )
