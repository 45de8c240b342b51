"""Reads the person's `#agent` tasks: the title and the body that each would give its ticket."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from mdbridge.document import Document, Task
from mdbridge.document.blocks import indent_under
from mdbridge.document.head import AGENT_TAG, Head, has_links, read_head
from mdbridge.document.literal import in_one_spelling
from mdbridge.document.rows import Row, Zone
from mdbridge.document.text import plain, shorten
from mdbridge.links import with_inline_links
from mdbridge.quote.doubts import doubt_in, doubt_in_title
from mdbridge.quote.guards import unguard
from mdbridge.quote.lines import private_texts, read_lines, shared_text
from mdbridge.quote.parts import Quote
from mdbridge.quote.task_lines import own_lines
from mdbridge.sync import format1
from mdbridge.sync.hidden_line import key_of
from mdbridge.sync.read.owners import Owner, Owners
from mdbridge.sync.tracker import Ticket

TAG = AGENT_TAG

_LONGEST_TITLE = 255  # Plane's limit, which is the lowest of the platforms'.
_SENTENCE_END = re.compile(r"(?<=[^\W\d][\w)][.!?])(?= [^a-z])|(?<=[\u3002\uff01\uff1f])")
_LIKE_A_TASK = re.compile(rf"\s*(?:[-*+]|[0-9]+[.)])\s[^`]*(?<!\S)#{TAG}(?!\S)")
_LIKE_AN_ITEM = re.compile(r"\s*(?:[-*+][\s\[]|[0-9]+[.)][0-9.]*[\s\[]|[A-Za-z][.)]\s|\[.?\])")


@dataclass(frozen=True)
class AgentTask:
    """A task that has or inherits `#agent`, read as the ticket that it would become."""

    task: Task
    owner: Owner
    number: int
    """Its line, as an editor counts."""
    head: Head
    """What its title says, as far as the line with the tag."""
    title: str
    body: str
    released_body: str
    """The body as releases up to 0.2.0 sent it."""
    private: Sequence[str]
    """The comments among the lines of the body."""
    title_end: int
    """The line after its title."""
    body_lines: Sequence[int]
    """The lines that the ticket's quote takes the place of."""
    is_unclosed: bool
    """A comment starts in its body, and never ends."""
    doubt: str | None
    """Why a private span in its title or its body may be meant literally."""
    false_item: str | None
    """A line of its title or its body that looks like another task, and is none to Markdown."""
    unindented: str | None
    """A line that Markdown joins to it, and that may be the person's own all the same."""

    @property
    def line(self) -> int:
        return self.task.line

    @cached_property
    def name(self) -> str:
        return name_of(self.title)

    @cached_property
    def keys(self) -> list[str]:
        """The key for a new ticket, and then any other with which a release made one."""
        released = map(_folded, (self.head.rendered, format1.title_of(self.task)))
        return list(dict.fromkeys(map(key_of, (self.name, *released))))

    def has_title(self, title: str) -> bool:
        """Tell whether the task gave this title, perhaps before a formatter or an upgrade."""
        return title == self.head.rendered or in_one_spelling(title) == in_one_spelling(self.title)

    def body_for(self, ticket: Ticket) -> str:
        """Return the body, read as it was when this ticket was made of the task."""
        is_released = plain(ticket.title) == self.head.rendered != self.title
        return self.released_body if is_released else self.body


def agent_tasks(document: Document, owners: Owners, bot: str) -> Iterator[AgentTask]:
    """Yield those of the person's tasks that are for the agents, and have a title."""
    tasks = document.tasks
    for place, task in enumerate(tasks):
        owner = owners.of.get(task)
        if owner and owner.is_agent and task.head.title:
            later = (tasks[index] for index in range(place + 1, len(tasks)))
            inside = list(takewhile(lambda each: each.line < task.end, later))  # noqa: B023
            apart = [e for e in inside if owners.of.get(e) not in (None, Owner.DESCRIPTION)]
            yield _read(document, task, owner, inside, apart, bot)


def name_of(title: str) -> str:
    """Return the name by which a task is known again: "Dark  Mode" gives "dark mode"."""
    return _folded(in_one_spelling(title))


def _folded(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def _read(
    document: Document,
    task: Task,
    owner: Owner,
    inside: Sequence[Task],
    apart: Sequence[Task],
    bot: str,
) -> AgentTask:
    """Read a task. `apart` are those of the tasks `inside` it that are no part of its body."""
    rows, head = _title_rows(task)
    if owner is not Owner.AGENT_BY_TAG:
        head = read_head(rows, is_inherited=True)
    skipped = {number for each in apart for number in range(each.line, each.end)}
    numbers = [number for number in range(rows[-1].end, task.end) if number not in skipped]
    texts = _body_texts(document, task, numbers)
    quote = Quote(texts, bot).with_note(None)
    text = "\n".join(quote.texts)
    head = head if head.title else task.head
    title, below = _short_title(head.title), unguard(shared_text(text))
    linked = with_inline_links(head.markdown, document)
    opening = linked if title != head.title or has_links(linked) else ""
    # A sub-task stays where it is if a ticket hangs on it.
    holders = (e for e in inside if not skipped.isdisjoint(range(e.line, e.end)))
    staying = {line.number for each in holders for line in own_lines(each)}
    body_lines = [number for number in numbers if number not in staying]
    return AgentTask(
        task=task,
        owner=owner,
        number=document.line_number(task.line),
        head=head,
        title=title,
        body=_paragraphs(opening, with_inline_links(below, document)),
        released_body=_paragraphs(head.untagged if head.has_links else "", below),
        private=private_texts(text),
        title_end=rows[-1].end,
        body_lines=body_lines,
        is_unclosed=quote.has_unclosed_comment,
        doubt=doubt_in_title(rows) or doubt_in(text),
        false_item=next((e.content for e in rows[1:] if _LIKE_AN_ITEM.match(e.content)), None)
        or next(tagged_items(text), None),
        unindented=first_unindented(
            document, task, [*range(task.line + 1, rows[-1].end), *numbers]
        ),
    )


def _short_title(whole: str) -> str:
    """Return the text, or its first sentence if it is too long for a title."""
    if len(whole) <= _LONGEST_TITLE:
        return whole
    return shorten(_SENTENCE_END.split(whole, maxsplit=1)[0], _LONGEST_TITLE)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _title_rows(task: Task) -> tuple[list[Row], Head]:
    """Return the rows of the title as far as the one with the tag, and what they say."""
    rows = [row for row in task.rows if row.zone is Zone.TITLE]
    for count in range(1, len(rows)):
        if TAG in (head := read_head(rows[:count])).tags:
            return rows[:count], head
    return rows, task.head


def _body_texts(document: Document, task: Task, numbers: Iterable[int]) -> list[str]:
    """Return these lines without their indentation and `>`, with a blank one around a quote."""
    own = {line.number: line for line in own_lines(task)}
    quoted = {number for number, line in own.items() if line.zone is Zone.QUOTE}
    indent = len(indent_under(task.bullet).expandtabs(4))
    texts: list[str] = []
    for number in numbers:
        if texts and (number in quoted) != (number - 1 in quoted):
            texts.append("")
        line = own.get(number)
        texts.append(line.text if line else document.blocks.lines[number].expandtabs(4)[indent:])
    return texts


def tagged_items(text: str) -> Iterator[str]:
    """Yield the lines of a text that look like `#agent` tasks."""
    lines, _ = read_lines(text.split("\n"))
    return (e.words for e in lines if not e.is_code and _LIKE_A_TASK.match(e.words))


def first_unindented(document: Document, task: Task, numbers: Iterable[int]) -> str | None:
    """Return the words of the first of these lines that starts no further right than the task."""

    def margin(line: str) -> int:
        return len(line := line.expandtabs(4)) - len(line.lstrip(" \xa0>"))

    lines = document.blocks.lines
    edge = margin(lines[task.line])
    outside = (lines[number] for number in numbers if margin(lines[number]) <= edge)
    return next(filter(None, (shared_text(line).strip(" \t\xa0>") for line in outside)), None)
