"""Plans a tidy file: finished tickets gone, the rest in order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from mdbridge.document import Editor, Task, parse
from mdbridge.document.rearrange import Arrangement, rearrange, tasks_by_list
from mdbridge.document.text import is_unformatted
from mdbridge.sync import format1
from mdbridge.sync.line_state import is_closed
from mdbridge.sync.read.index import TicketIndex, read
from mdbridge.sync.read.order import Slot, read_order
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.tracker import Ticket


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


def finished(index: TicketIndex) -> list[str]:
    """Return the tickets that are ticked and closed, and so may be dropped."""
    return [ref for ref, line in index.lines.items() if _is_finished(line)]


def tidy(index: TicketIndex, tickets: Mapping[str, Ticket], stages: Sequence[str]) -> Tidied:
    """Return the tidy text. `tickets` has the `finished` ones, and `stages` the wanted order."""
    entries: dict[tuple[str, str], Entry] = {}
    before = set(index.lines)
    # Two lists become one when all that stood between them is dropped, so repeat.
    while True:
        tidied = _tidy_once(index, tickets, stages)
        entries |= {(entry.action, entry.task.head.title): entry for entry in tidied.entries}
        if tidied.text == index.document.text:
            dropped = before - index.lines.keys()
            return Tidied(_ranked(index), list(entries.values()), tidied.warnings, dropped)
        index = read(parse(tidied.text), index.profile)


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


def _tidy_once(index: TicketIndex, tickets: Mapping[str, Ticket], stages: Sequence[str]) -> Tidied:
    document, warnings = index.document, index.warnings()
    planner = _Planner(index, tickets, stages)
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

    def __init__(
        self, index: TicketIndex, tickets: Mapping[str, Ticket], stages: Sequence[str]
    ) -> None:
        document = index.document
        self.dropped: set[Task] = set()
        self._text_lines = document.blocks.lines
        self._task_at = {task.line: task for task in document.tasks}
        self._lines = {line.task: line for line in index.lines.values()}
        self._ranks = {stage: rank for rank, stage in enumerate(stages)}
        self._tickets = tickets

    def plan(self, siblings: list[Task]) -> _Plan:
        tickets = [task for task in siblings if task in self._lines]
        reasons = {task: self._reason_to_keep(task) for task in tickets if self._is_finished(task)}
        entries = [Entry("kept" if why else "dropped", task, why) for task, why in reasons.items()]
        dropped = [task for task, reason in reasons.items() if reason is None]
        self.dropped.update(dropped)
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
        if self._lines[task].has_typing:
            return "an unsent answer"
        own = {number for row in task.rows for number in range(row.line, row.end)}
        number = task.line
        while number < task.end:
            child = self._task_at.get(number) if number > task.line else None
            if child and child not in self.dropped:
                return "subtasks"
            if not child and number not in own and self._text_lines[number].strip():
                return "notes"
            number = child.end if child else number + 1
        line = self._lines[task]
        if (ticket := self._tickets.get(line.hidden.ticket)) is None:
            return "a ticket that the board no longer has"
        if not _title_is_ours(line, ticket):
            return "an edited title, a tag or a date"
        return "notes" if line.has_words_of_its_own(ticket) else None


def _is_finished(line: TicketLine) -> bool:
    return line.task.checked and is_closed(line.hidden.state)


def _title_is_ours(line: TicketLine, ticket: Ticket) -> bool:
    """Tell whether the title line has nothing of the person's: no edit, tag, date or markup."""
    head = line.task.head
    return (
        line.hidden.has_title(line.title(ticket.label))
        and head.rendered == format1.title_of(line.task)  # It keeps what other tools add.
        and is_unformatted(head.markdown.partition(" ")[2])
        and not head.tags
        and head.due in (None, ticket.due)
    )
