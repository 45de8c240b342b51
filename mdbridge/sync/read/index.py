"""Sorts a document's tasks into the lines of tickets and the person's own. No I/O."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mdbridge.answers import has_answer
from mdbridge.document import Document, Task, cut_items, plain
from mdbridge.document.head import ASIDE_TAGS
from mdbridge.sync.fields import has_edited_field, rebased
from mdbridge.sync.hidden_line import GONE
from mdbridge.sync.line_state import CANCELLED
from mdbridge.sync.read.agent_tasks import AgentTask, agent_tasks
from mdbridge.sync.read.formats import read_hidden_line, recovered_line, ticket_line
from mdbridge.sync.read.owners import Owner, Owners
from mdbridge.sync.read.repairs import parse_with_boxes_repaired, repair_quotes
from mdbridge.sync.read.troubles import Trouble, lines_under_no_task, tickets_inside_blocks
from mdbridge.sync.state import Journal
from mdbridge.sync.ticket_line import TicketLine, label_of
from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Answer, Profile, Ticket

_LINES_NAMED = 10


@dataclass(frozen=True)
class TicketIndex:
    """The tasks of one document, sorted by whose they are."""

    document: Document
    profile: Profile
    lines: Mapping[str, TicketLine]
    """By ref."""
    own_tasks: Sequence[Task]
    """The person's: those with no hidden line."""
    left_alone: Collection[str]
    """The other tickets in the file: those in `troubles`, and those that were not parsed."""
    troubles: Sequence[Trouble]
    has_other_boards: bool

    def holds(self, ref: str) -> bool:
        """Tell whether the file has this ticket, so that it must not be added."""
        return ref in self.lines or ref in self.left_alone

    def answers(self) -> list[Answer]:
        """Return the answers typed under the tickets' lines, whether or not the board has them."""
        return [answer for line in self.lines.values() for answer in line.answers]

    def own_tasks_with_answers(self) -> Iterator[Task]:
        """Yield the person's tasks that hold an answer, as one that lost its hidden line may."""
        return (task for task in self.own_tasks if has_answer(self.document, task))

    def noted(self) -> dict[str, str]:
        """Return by ref the `at` of each line that shows a note, if all its answers are known."""
        lines = (line for line in self.lines.values() if line.has_note)
        known = (line for line in lines if not (line.said.unclear or line.said.needs_ticket))
        return {line.ref: line.hidden.at or "" for line in known}

    @cached_property
    def owners(self) -> Owners:
        return Owners(self.document, self.own_tasks)

    @cached_property
    def agent_tasks(self) -> list[AgentTask]:
        """The person's tasks that have or inherit `#agent`."""
        return list(agent_tasks(self.document, self.owners, self.profile.bot))

    def parent_of(self, task: Task, new: Mapping[int, str]) -> str | None:
        """Return the ticket under which a task stands, "" for none, or None if that is unclear.

        `new` has, by line, the tickets of the `#agent` tasks.
        """
        for above in self._ancestors[task]:
            if above.line in new:
                return new[above.line]
            if above.hidden(self.profile.bot) is not None or above in self._lines_by_task:
                line = self._lines_by_task.get(above)
                is_unsafe = line and line.ticket and line.is_joined_to_task_above(line.ticket.label)
                return line.ref if line and not is_unsafe else None
            if self.owners.of.get(above, Owner.PRIVATE).is_agent and not above.checked:
                return None
        return ""

    def holder_name(self, task: Task) -> str:
        """Return the title of the task that this one is nested in, or "" at the top level."""
        return next((above.head.title for above in self._ancestors[task]), "")

    def is_under_cancelled_box(self, task: Task) -> bool:
        """Tell whether a task is nested in one that has `[-]` and no hidden line."""
        return any(e.has_cancelled_box and not e.ticket_format for e in self._ancestors[task])

    def with_sent_edits(self, journal: Journal) -> "TicketIndex":
        """Return the index with each line's edits counted from the last that its view has sent."""
        lines = dict(self.lines)
        for ref in journal.edits.keys() & lines.keys():
            if sent := journal.last_values(ref, lines[ref].hidden.at or ""):
                lines[ref] = lines[ref].with_base(rebased(lines[ref].written, sent, self.profile))
        index = replace(self, lines=lines)
        vars(index).update(owners=self.owners, agent_tasks=self.agent_tasks)
        return index

    def warnings(self) -> list[str]:
        """Return a sentence for each of the troubles, with its lines."""
        return [
            f"{self._in_words(lines)}: {problem}" for lines, problem in self.troubles if problem
        ]

    def unclear(self, file_name: str) -> Iterator[str]:
        """Yield a warning for each ticket whose typing is held, in a file that gets no notes."""
        for line in self.lines.values():
            if line.said.unclear:
                number = self.document.line_number(line.task.line)
                yield f"Not sent, under line {number} of {file_name}: {line.said.unclear}"

    def with_tickets(self, tickets: Mapping[str, Ticket]) -> "TicketIndex":
        """Return the index with each line's ticket. A task with no hidden line goes by its id."""
        absent = {t.label.casefold(): t for ref, t in tickets.items() if not self.holds(ref)}
        found, own_tasks = [], []
        for task in self.own_tasks:
            ticket = absent.get(label_of(task))
            line = ticket and recovered_line(self.document, task, self.profile, ticket)
            if ticket and line and self._resembles(line, ticket):
                found.append(line)
            else:
                own_tasks.append(task)
        lines = {ref: line.with_ticket(tickets.get(ref)) for ref, line in self.lines.items()}
        index = replace(self, lines=lines, own_tasks=own_tasks).with_lines(found)
        if not found:
            # They are costly, and the same.
            vars(index).update(owners=self.owners, agent_tasks=self.agent_tasks)
        return index

    def with_lines(self, found: Iterable[TicketLine]) -> "TicketIndex":
        """Return the index with these lines too. Copies of one ticket become a trouble."""
        by_ref = defaultdict(list)
        for line in found:
            by_ref[line.ref].append(line)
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

    def is_another_task(self, line: TicketLine, ticket: Ticket) -> bool:
        """Tell whether a line with a new title is another task, which got the hidden line."""
        label = ticket.label.casefold()
        if label_of(line.task) == label:
            return False
        return not self.has_stage_tag(line.task) or any(
            label_of(task) == label and self._resembles(replace(line, task=task), ticket)
            for task in self.own_tasks
        )

    def has_stage_tag(self, task: Task) -> bool:
        """Tell whether a task's title line has a tag such as `#backlog`."""
        return any(tag in (*self.profile.stage_tags, *ASIDE_TAGS) for tag in task.head.tags)

    @cached_property
    def _lines_by_task(self) -> dict[Task, TicketLine]:
        return {line.task: line for line in self.lines.values()}

    @cached_property
    def _ancestors(self) -> dict[Task, list[Task]]:
        """By task, the tasks that it is nested in, the nearest first."""
        found: dict[Task, list[Task]] = {}
        above: list[Task] = []
        for task in self.document.tasks:
            found[task] = [each for each in above if task.line < each.end]
            above = [task, *found[task]]
        return found

    def _resembles(self, line: TicketLine, ticket: Ticket) -> bool:
        """Tell whether a task that starts with a ticket's id has its title or a stage tag too.

        An id alone is too little: a person's own task may well start with one.
        """
        link = line.task.head.link
        if link and link.url != ticket.url:
            return False
        is_unmistakable = link is not None or not self.has_other_boards
        return line.title(ticket.label) == plain(ticket.title) or (
            self.has_stage_tag(line.task) and is_unmistakable
        )

    def _in_words(self, lines: Sequence[int]) -> str:
        """Name lines as an editor counts them: "Lines 3, 8 and 12"."""
        numbers = [str(self.document.line_number(line)) for line in lines[:_LINES_NAMED]]
        if more := len(lines) - len(numbers):
            numbers.append(f"{more} more")
        *others, last = numbers
        return f"Lines {', '.join(others)} and {last}" if others else f"Line {last}"


def read_whole(text: str, profile: Profile) -> TicketIndex:
    """Return the index of all of a file's text, with its accidents repaired."""
    return read(parse_with_boxes_repaired(cut_items(repair_quotes(text))), profile)


def read(document: Document, profile: Profile, unparsed: Iterable[str] = ()) -> TicketIndex:
    """Return the index of a document. `unparsed` are the tickets in the items that it omits."""
    lines, index = _sort_tasks(document, profile)
    left_alone, troubles = {*unparsed, *index.left_alone}, list(index.troubles)
    present = left_alone | {line.ref for line in lines}
    for opener, refs in tickets_inside_blocks(document, profile).items():
        if present.issuperset(refs):
            troubles.append(Trouble([opener], None))
            continue
        problem = "a code block or comment starts here, and hides the tickets below. Close it."
        troubles.append(Trouble([opener], problem))
        left_alone.update(set(refs) - present)
        lines = [replace(e, unclosed_block=opener) if _ends_at(e, opener) else e for e in lines]
    for trouble, ref in lines_under_no_task(document, profile):
        troubles.append(trouble)
        left_alone.update({ref} - present if ref else ())
    return replace(index, left_alone=left_alone, troubles=troubles).with_lines(lines)


def needs_ticket(line: TicketLine) -> bool:
    """Tell whether a line's ticket must be looked up. One off the board need not, until used."""
    state = line.hidden.state
    if state not in (CLOSED, CANCELLED, OFF_BOARD, GONE) or line.has_typing:
        return True
    return state != GONE and bool(
        line.edited_state or line.has_edited_description or has_edited_field(line)
    )


def _sort_tasks(document: Document, profile: Profile) -> tuple[list[TicketLine], TicketIndex]:
    """Return the lines of this board's tickets, and an index of all the other tasks."""
    lines, own_tasks, foreign, too_new, troubles = [], [], [], set(), []
    for task in document.tasks:
        words = task.hidden(profile.bot) or {}
        hidden = read_hidden_line(words, profile)
        if hidden is None:
            own_tasks.append(task)
        elif not profile.owns(hidden.ticket):
            foreign.append(task.line)
        elif words.get("v", "1") != hidden.version:
            too_new.add(hidden.ticket)
            problem = "written by a newer release and left alone. Upgrade."
            troubles.append(Trouble([task.line], problem))
        else:
            lines.append(ticket_line(document, task, hidden, profile))
    if foreign:
        problem = "from another board, and left alone. Move or delete such tasks."
        troubles.append(Trouble(foreign, problem))
    return lines, TicketIndex(document, profile, {}, own_tasks, too_new, troubles, bool(foreign))


def _ends_at(line: TicketLine, opener: int) -> bool:
    """Tell whether a block opens inside this ticket, or right after it."""
    between = range(line.task.end, opener)
    return line.task.line < opener and not any(map(line.document.starts_item, between))
