"""Reads a document: which tasks stand for tickets, and which lines are unsafe to read. No I/O."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mdbridge.document import Document, Task, flatten, orphans, plain
from mdbridge.document.blocks import indent_under
from mdbridge.document.model import HiddenLine, read_markers
from mdbridge.document.rows import ANSWER_LABEL, Row, Zone, cut
from mdbridge.quote.markdown import wording
from mdbridge.quote.place import Place
from mdbridge.sync.agent_tasks import TAG, AgentTask, agent_tasks
from mdbridge.sync.answers import entry_wording, sent_digest
from mdbridge.sync.record import Record
from mdbridge.sync.ticket_line import TicketLine, label_of
from mdbridge.sync.tracker import Answer, Edit, Profile, Ticket

_LINES_NAMED = 10
_UNINDENTED_QUOTE = re.compile(r"^(?P<indent>[ \t]+)>.*\n(?=>[> ]*\r?\n(?P=indent)>)", re.MULTILINE)
_BULLET = r"(?:[-*+]|[0-9]+[.)]) +"
_NESTED_TASK = re.compile(rf"[ \t]+{_BULLET}\[.\] ")
_INDENTED_TITLE = re.compile(
    rf"^(?P<above>(?![ \t]*{_BULLET}).*\n(?P<bullet>[ \t]+{_BULLET})\[.\] \[?[\w-]*[0-9]\b.*\n)"
    r"(?P<rest>(?P<indent>[ \t]+)<!-- bot: \S+ v=2 .*\n?(?:(?P=indent)>.*\n?)*)",
    re.MULTILINE,
)
_AUTOCORRECTED = re.compile(
    r"<!(?:--|[\u2013\u2014])(?P<said> ?bot: (?:(?!-->)[^\n])*? )"
    r"(?:-->|(?:[\u2013\u2014]-?>|-?[\u2192\u27f6]|->)(?![^\n]*-->))"
)


class Trouble(NamedTuple):
    """Lines that allow no safe reading."""

    lines: Sequence[int]
    problem: str | None
    """None if there is nothing to say of them for now."""


@dataclass(frozen=True)
class TicketIndex:
    """The tasks of one document, sorted by whose they are."""

    document: Document
    profile: Profile
    lines: Mapping[str, TicketLine]
    own_tasks: Sequence[Task]
    """The person's: those with no hidden line."""
    left_alone: Collection[str]
    """The other tickets in the file: those in `troubles`, and those that were not parsed."""
    troubles: Sequence[Trouble]
    has_other_boards: bool

    def holds(self, ref: str) -> bool:
        return ref in self.lines or ref in self.left_alone

    def answers(self) -> list[Answer]:
        return [answer for line in self.lines.values() for answer in line.answers]

    def noted(self) -> set[str]:
        """The tickets that show a note, and of which all answers are known."""
        lines = (line for line in self.lines.values() if line.has_note)
        return {e.record.ticket for e in lines if not (e.said.unclear or e.said.needs_ticket)}

    def edits(self) -> list[Edit]:
        lines = self.lines.values()
        return [edit for e in lines for edit in e.edits(e.ticket.label if e.ticket else "")]

    @cached_property
    def agent_tasks(self) -> list[AgentTask]:
        return list(agent_tasks(self.document, self.own_tasks, self.profile.bot))

    def parent_of(self, task: Task, new: Mapping[int, str]) -> str | None:
        """The ticket under which a task stands, or "". None if that cannot be told for now.

        `new` has, by line, the tickets of the `#agent` tasks.
        """
        for above in self._ancestors[task]:
            if above.line in new:
                return new[above.line]
            if above.hidden(self.profile.bot) is not None or above in self._lines_by_task:
                line = self._lines_by_task.get(above)
                if line is None or (line.ticket and line.runs_into(line.ticket.label)):
                    return None
                return line.record.ticket
            if TAG in above.head.tags and not above.checked:
                return None
        return ""

    @cached_property
    def _lines_by_task(self) -> dict[Task, TicketLine]:
        return {line.task: line for line in self.lines.values()}

    @cached_property
    def _ancestors(self) -> dict[Task, list[Task]]:
        """The nearest first."""
        found: dict[Task, list[Task]] = {}
        above: list[Task] = []
        for task in self.document.tasks:
            found[task] = [each for each in above if task.line < each.end]
            above = [task, *found[task]]
        return found

    def warnings(self) -> list[str]:
        return [f"{self._place(lines)}: {problem}" for lines, problem in self.troubles if problem]

    def unclear(self, name: str) -> Iterator[str]:
        """Warnings for a file that gets no notes."""
        for line in self.lines.values():
            if line.said.unclear:
                number = self.document.line_number(line.task.line)
                yield f"Not sent, under line {number} of {name}: {line.said.unclear}"

    def with_tickets(self, tickets: Mapping[str, Ticket]) -> "TicketIndex":
        """Each line gets its ticket. Those whose hidden lines were lost are found by their ids."""
        absent = {t.label.casefold(): t for ref, t in tickets.items() if not self.holds(ref)}
        found, own_tasks = [], []
        for task in self.own_tasks:
            ticket = absent.get(label_of(task))
            if ticket and self._resembles(line := self._recovered(task, ticket), ticket):
                found.append(line)
            else:
                own_tasks.append(task)
        lines = {ref: line.with_ticket(tickets.get(ref)) for ref, line in self.lines.items()}
        index = replace(self, lines=lines, own_tasks=own_tasks)._with(found)
        if not found:
            vars(index)["agent_tasks"] = self.agent_tasks  # They are costly, and the same.
        return index

    def is_displaced(self, line: TicketLine, ticket: Ticket) -> bool:
        """Whether a line with a new title is another task, which has inherited the hidden line."""
        label = ticket.label.casefold()
        if label_of(line.task) == label:
            return False
        return not self.has_stage_tag(line.task) or any(
            label_of(task) == label and self._resembles(replace(line, task=task), ticket)
            for task in self.own_tasks
        )

    def has_stage_tag(self, task: Task) -> bool:
        return any(tag in self.profile.stage_tags for tag in task.head.tags)

    def _resembles(self, line: TicketLine, ticket: Ticket) -> bool:
        """An id alone is too little: a person's own task may well start with one."""
        link = line.task.head.link
        if link and link.url != ticket.url:
            return False
        is_unmistakable = link is not None or not self.has_other_boards
        return line.title(ticket.label) == plain(ticket.title) or (
            self.has_stage_tag(line.task) and is_unmistakable
        )

    def _recovered(self, task: Task, ticket: Ticket) -> TicketLine:
        """Only a conversation shows that the quote is one of format 2, which shares all of it."""
        quote = Place(self.document, task, self.profile.bot, is_asking=True).inner
        if quote.has_entries:
            shown = {wording(own.text) for own in quote.own_texts}
            entries = (e for e in reversed(ticket.entries) if e.kind in ("question", "completion"))
            asked = (e.mark for e in entries if quote.question and entry_wording(e) in shown)
            sent = None if quote.has_answer_label else sent_digest(quote.typed)
            record = Record(ticket.ref, ask=(ask := next(asked, None)), sent=None if ask else sent)
        else:
            text = task.question and task.question.text
            asked = (q.id for q in reversed(ticket.questions) if flatten(q.text) == text)
            record = Record(ticket.ref, version=1, ask=next(asked, None))
        return TicketLine(self.document, task, record, self.profile, ticket)

    def _with(self, found: Iterable[TicketLine]) -> "TicketIndex":
        by_ref = defaultdict(list)
        for line in found:
            by_ref[line.record.ticket].append(line)
        copied = {ref: lines for ref, lines in by_ref.items() if len(lines) > 1}
        troubles = (
            Trouble(
                [line.task.line for line in lines],
                f"copies of one ticket, {ref}. Nothing in them is sent or updated "
                "until you delete the copy, or its id and hidden line.",
            )
            for ref, lines in copied.items()
        )
        return replace(
            self,
            lines={**self.lines, **{ref: by_ref[ref][0] for ref in by_ref if ref not in copied}},
            left_alone={*self.left_alone, *copied} if copied else self.left_alone,
            troubles=[*self.troubles, *troubles],
        )

    def _place(self, lines: Sequence[int]) -> str:
        numbers = [str(self.document.line_number(line)) for line in lines[:_LINES_NAMED]]
        if more := len(lines) - len(numbers):
            numbers.append(f"{more} more")
        *others, last = numbers
        return f"Lines {', '.join(others)} and {last}" if others else f"Line {last}"


def read(document: Document, profile: Profile, unparsed: Iterable[str] = ()) -> TicketIndex:
    """`unparsed` are the tickets in the items that the document omits."""
    lines, own_tasks, foreign, troubles = [], [], [], []
    left_alone = set(unparsed)
    for task in document.tasks:
        fields = task.hidden(profile.bot) or {}
        record = Record.from_fields(fields, profile)
        if record is None:
            own_tasks.append(task)
        elif not profile.owns(record.ticket):
            foreign.append(task.line)
        elif fields.get("v", "1") != str(record.version):
            left_alone.add(record.ticket)
            troubles.append(
                Trouble([task.line], "written by a newer release and left alone. Upgrade.")
            )
        else:
            lines.append(TicketLine(document, task, record, profile))
    if foreign:
        troubles.append(
            Trouble(foreign, "from another board, and left alone. Move or delete such tasks.")
        )
    present = left_alone | {line.record.ticket for line in lines}
    for opener, refs in _swallowed(document, profile).items():
        is_harmless = present.issuperset(refs)
        problem = "a code block or comment starts here, and hides the tickets below. Close it."
        troubles.append(Trouble([opener], None if is_harmless else problem))
        left_alone.update(set(refs) - present)
        if not is_harmless:
            lines = [
                replace(e, swallower=opener) if _is_just_above(e, opener) else e for e in lines
            ]
    for trouble, cut_off in _orphaned(document, profile):
        troubles.append(trouble)
        left_alone.update({cut_off} - present if cut_off else ())
    index = TicketIndex(document, profile, {}, own_tasks, left_alone, troubles, bool(foreign))
    return index._with(lines)


def named_tickets(document: Document, profile: Profile) -> Iterator[str]:
    """Those of every hidden line, wherever it stands."""
    for line in document.blocks.lines:
        if record := _record_on(line, profile):
            yield record.ticket


def mend(text: str) -> str:
    """Undo what would cut a quote short or hide all that follows it.

    Autocorrect changes a marker's arrows, and markdownlint adds a `>` with no indentation.
    People nest a ticket by indenting its title line alone.
    """
    if "bot: " not in text:
        return text
    text = _UNINDENTED_QUOTE.sub(r"\g<0>\g<indent>", text)
    text = _INDENTED_TITLE.sub(_indent_the_rest, text)
    return _AUTOCORRECTED.sub(r"<!--\g<said>-->", text)


def _indent_the_rest(found: re.Match[str]) -> str:
    old, new = found["indent"], indent_under(found["bullet"])
    if len(old.expandtabs(4)) >= len(new.expandtabs(4)):
        return found[0]
    return found["above"] + re.sub(f"(?m)^{old}", new, found["rest"])


def _record_on(line: str, profile: Profile) -> Record | None:
    if f"bot: {profile.bot} " not in line:
        return None
    found = read_markers(Row(0, 1, Zone.BODY, "", cut(line, Zone.BODY)))
    hidden = next((each for each in found if isinstance(each, HiddenLine)), None)
    return Record.from_fields(hidden.fields, profile) if hidden else None


def _orphaned(document: Document, profile: Profile) -> Iterator[tuple[Trouble, str | None]]:
    """With the ticket, if its task is still there and would be added a second time."""
    lines = document.blocks.lines
    for number in orphans(document, profile.bot):
        _, *answers = ANSWER_LABEL.split(lines[number])
        record = _record_on(lines[number], profile)
        if answers and wording(answers[-1]):
            problem = "an answer under no ticket is not sent. Move it to its task."
            yield Trouble([number], problem), None
        elif record is None or record.version != 2:
            continue
        elif number and _NESTED_TASK.match(lines[number - 1]):
            problem = (
                "a line above, which is not indented, parts this task from its list. "
                "Nothing in the task is sent or updated until that line is indented."
            )
            yield Trouble([number - 1], problem), record.ticket
        else:
            problem = (
                "this hidden line is under no task, so nothing in the quote below it is sent. "
                "Move your words to the ticket's task, and delete the rest."
            )
            yield Trouble([number], problem), None


def _swallowed(document: Document, profile: Profile) -> dict[int, list[str]]:
    """The tickets whose hidden lines are in a code block or a comment, by its first line."""
    blocks = document.blocks
    openers = {
        n: start for start, end in blocks.comment_ends.items() for n in range(start + 1, end)
    }
    for number in sorted(blocks.code):
        openers[number] = openers.get(number - 1, number) if number - 1 in blocks.code else number
    found = defaultdict(list)
    for number, opener in openers.items():
        record = _record_on(blocks.lines[number], profile)
        if record and profile.owns(record.ticket):
            found[opener].append(record.ticket)
    return found


def _is_just_above(line: TicketLine, opener: int) -> bool:
    between = range(line.task.end, opener)
    return line.task.line < opener and not any(map(line.document.starts_item, between))
