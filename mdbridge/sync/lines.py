"""Finds the tasks that stand for tickets, and the answers under them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mdbridge.document import Answer, Document, Task, flatten, orphaned_answers, plain
from mdbridge.sync.record import VERSION, Record, digest, step_key
from mdbridge.sync.tracker import Delivery, Item, Tracker


class Line(NamedTuple):
    task: Task
    record: Record

    def answers(self) -> Iterator[tuple[Answer, Delivery]]:
        ticket, ask = self.record.ticket, self.record.ask
        for answer in self.task.answers:
            occasion = ask or self.record.turn or ""
            key = step_key(ticket, occasion, answer.fingerprint)
            yield answer, Delivery(key, ticket, ask, answer.text)

    def title(self, label: str) -> str:
        """The title as the file has it, without the ticket's label, which may be unknown."""
        whole = self.task.title
        first, _, rest = whole.partition(" ")
        if _label(self.task) == label.casefold():
            return rest
        # A link keeps the label that the ticket had when it was written.
        may_be_label = not label or (self.task.link and self.task.link.label == first)
        return rest if may_be_label and digest(rest) == self.record.title else whole

    def stage_tags(self, known: Sequence[str]) -> dict[str, str]:
        """The line's stage tags, by how they are spelt. `#in-review` may replace the only one."""
        tags = {tag: tag for tag in self.task.tags if tag in known}
        if tags or self.record.stage not in known:
            return tags
        joined = {tag: tag.replace("-", "").replace("_", "") for tag in self.task.tags}
        return {tag: stage for tag, stage in joined.items() if stage in known}


class Survey:
    """The tasks of one document, sorted by whose they are."""

    def __init__(self, document: Document, tracker: Tracker, warn: Callable[[str], None]) -> None:
        self.lines: dict[str, Line] = {}
        self.own_tasks: list[Task] = []
        """The person's: those with no hidden line."""
        self.untouchable: set[str] = set()
        """Tickets that are in the file, but in a way that allows no safe reading."""
        self._report_warning = warn
        self._stage_tags = set(tracker.stage_tags)

        claims: dict[str, list[Line]] = defaultdict(list)
        foreign = []
        for task in document.tasks:
            fields = task.hidden(tracker.bot) or {}
            if "ticket" not in fields:
                self.own_tasks.append(task)
            elif not tracker.owns(fields["ticket"]):
                foreign.append(task)
            elif fields.get("v", VERSION) != VERSION:
                self.untouchable.add(fields["ticket"])
                self._warn([task], "written by a newer release and left alone. Upgrade.")
            else:
                claims[fields["ticket"]].append(Line(task, Record.from_fields(fields)))
        self._has_foreign = bool(foreign)
        if foreign:
            self._warn(foreign, "from another board, and left alone. Move or delete such tasks.")
        for number in orphaned_answers(document, tracker.bot):
            warn(f"Line {number + 1}: an answer under no ticket is not sent. Move it to its task.")
        self._adopt(claims)

    def deliveries(self) -> list[Delivery]:
        answers = (each for line in self.lines.values() for each in line.answers())
        return [delivery for answer, delivery in answers if not answer.is_cut_short]

    def holds(self, ref: str) -> bool:
        return ref in self.lines or ref in self.untouchable

    def relink(self, items: Iterable[Item]) -> None:
        """Find, by their visible ids, the tickets whose hidden lines were lost."""
        absent = {item.label.casefold(): item for item in items if not self.holds(item.ref)}
        claims: dict[str, list[Line]] = defaultdict(list)
        remaining = []
        for task in self.own_tasks:
            item = absent.get(_label(task))
            if item and self._resembles(line := Line(task, _recovered(task, item)), item):
                claims[item.ref].append(line)
            else:
                remaining.append(task)
        self.own_tasks = remaining
        self._adopt(claims)

    def is_displaced(self, line: Line, item: Item) -> bool:
        """Whether a line with a new title is another task, which has inherited the hidden line."""
        label = item.label.casefold()
        if _label(line.task) == label:
            return False
        return self._stage_tags.isdisjoint(line.task.tags) or any(
            _label(task) == label and self._resembles(Line(task, line.record), item)
            for task in self.own_tasks
        )

    def _resembles(self, line: Line, item: Item) -> bool:
        """An id alone is too little: a person's own task may well start with one."""
        if line.task.link and line.task.link.url != item.url:
            return False
        has_stage = not self._stage_tags.isdisjoint(line.task.tags)
        is_unmistakable = line.task.link is not None or not self._has_foreign
        return line.title(item.label) == plain(item.title) or (has_stage and is_unmistakable)

    def _adopt(self, claims: dict[str, list[Line]]) -> None:
        for ref, lines in claims.items():
            if len(lines) == 1:
                self.lines[ref] = lines[0]
            else:
                self.untouchable.add(ref)
                self._warn(
                    [line.task for line in lines],
                    f"copies of one ticket, {ref}. Nothing in them is sent or updated "
                    "until you delete the copy, or its id and hidden line.",
                )

    def _warn(self, tasks: Sequence[Task], problem: str) -> None:
        numbers = [str(task.line + 1) for task in tasks[:10]]
        if more := len(tasks) - len(numbers):
            numbers.append(f"{more} more")
        *others, last = numbers
        place = f"Lines {', '.join(others)} and {last}" if others else f"Line {last}"
        self._report_warning(f"{place}: {problem}")


def _label(task: Task) -> str:
    return task.title.partition(" ")[0].rstrip(":").casefold()


def _recovered(task: Task, item: Item) -> Record:
    shown = task.question and task.question.text
    asked = (q.id for q in reversed(item.questions) if flatten(q.text) == shown)
    return Record(item.ref, ask=next(asked, None))
