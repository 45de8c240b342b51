"""Marks the answers, edits and tasks that a version of the file from git has brought. No I/O."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from mdbridge.document import Task
from mdbridge.quote.compare import meaning, wording
from mdbridge.sync import go_ahead
from mdbridge.sync.fields import has_edited_field
from mdbridge.sync.line_state import state_on_task
from mdbridge.sync.read.index import TicketIndex, read_whole
from mdbridge.sync.ticket_line import TicketLine, label_of
from mdbridge.sync.tracker import Profile

ANSWER, NEW_TASK, GO_AHEAD, ANY = "answer", "new task", "go-ahead", ""


class Mark(NamedTuple):
    """One thing in the file that asks for a write to the tracker."""

    subject: str
    """A ticket's ref, the first word of a task with no hidden line, or an `#agent` task's name."""
    field: str
    """As in `Edit.field`, or one of the constants above."""
    words: str = ANY
    """The mark lapses once the person has replaced these."""

    def covers(self, subjects: Collection[str], field: str, text: str) -> bool:
        """Tell whether sending this text would send what is marked."""
        return (
            self.subject in (*subjects, ANY)
            and self.field in (field, ANY)
            and (self.words == ANY or f" {self.words} " in f" {_words_of(text)} ")
        )


class Provenance(NamedTuple):
    """What in the file the person did not type here, and what they have confirmed."""

    marks: Mapping[Mark, str] = {}
    """Each with where it came from, as in "a commit by Ann"."""
    go_aheads: Collection[str] = ()

    def source_of(self, subjects: Collection[str], field: str, text: str) -> str | None:
        """Return where this text came from, or None if the person typed it here."""
        covering = (s for mark, s in self.marks.items() if mark.covers(subjects, field, text))
        return next(covering, None)


def marks_added(before: str, after: str, profile: Profile) -> set[Mark]:
    """Return the marks of all that the later text asks for, and the earlier one does not."""
    return {mark for mark, _ in set(_requests(after, profile)) - set(_requests(before, profile))}


def still_standing(marks: Collection[Mark], text: str, profile: Profile) -> set[Mark]:
    """Return those of the marks whose fields still ask for something in this text."""
    asking = {mark[:2] for mark, _ in _requests(text, profile)}
    return {mark for mark in marks if mark[:2] in asking}


def _requests(text: str, profile: Profile) -> Iterator[tuple[Mark, object]]:
    """Yield a mark for all that a text may ask for, with a value that changes when that does."""
    yield from ((Mark(word, GO_AHEAD), None) for word in go_ahead.words_in(text))
    index = read_whole(go_ahead.without_words(text), profile)
    above = None
    for ref, line in index.lines.items():
        yield from _requests_of_line(index, line)
        yield Mark(ref, "rank"), above
        above = ref
    for each in index.agent_tasks:
        yield Mark(each.name, NEW_TASK), (meaning(each.body), _fields_of(each.task))
        if each.body:  # It stays foreign under another title.
            yield Mark(ANY, NEW_TASK, _words_of(each.body)), None
    for task in set(index.own_tasks) - {each.task for each in index.agent_tasks}:
        # It may be a ticket's line that has lost its hidden line.
        if label := label_of(task):
            yield Mark(label, ANY), meaning(_text_of(index, task))


def _requests_of_line(index: TicketIndex, line: TicketLine) -> Iterator[tuple[Mark, object]]:
    ref, head = line.ref, line.task.head
    for answer in line.answers:
        for typed in filter(str.strip, answer.text.split("\n")):
            yield Mark(ref, ANSWER, _words_of(typed)), (answer.question, meaning(typed))
    if line.said.needs_ticket or line.said.unclear:
        yield Mark(ref, ANSWER), meaning(_text_of(index, line.task))
    if state := line.edited_state:
        yield Mark(ref, "state", _words_of(state)), None
    if line.has_edited_description:
        yield Mark(ref, "body"), meaning(line.description)
    if has_edited_field(line):
        yield Mark(ref, "title"), head.title
        yield Mark(ref, "due"), head.due
        yield Mark(ref, "after"), head.after
    yield Mark(ref, "parent"), index.parent_of(line.task, {})


def _fields_of(task: Task) -> object:
    return state_on_task(task), task.depth, task.head.due, task.head.after


def _text_of(index: TicketIndex, task: Task) -> str:
    return "\n".join(index.document.blocks.lines[task.line : task.end])


def _words_of(text: str) -> str:
    """Return a text's words, which a formatter leaves as they are. An emoji stands for itself."""
    return wording(text) or text.strip()
