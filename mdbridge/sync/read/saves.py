"""Reads a save as the parts that a `View` follows, and adds it to the stored view."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from operator import lt

from mdbridge.document.head import CANCEL_TAG
from mdbridge.document.literal import in_one_spelling
from mdbridge.file import Snapshot
from mdbridge.quote.compare import meaning
from mdbridge.sync.fields import FIELDS, PARENT, TITLE, Surroundings
from mdbridge.sync.hidden_line import key_of
from mdbridge.sync.line_state import CANCELLED, state_on_task
from mdbridge.sync.read.agent_tasks import AgentTask
from mdbridge.sync.read.index import TicketIndex
from mdbridge.sync.read.skipping import Items
from mdbridge.sync.state import State
from mdbridge.sync.ticket_line import TicketLine
from mdbridge.sync.view import (
    ABSENT,
    ORDER,
    OWN_TEXT,
    Origin,
    Save,
    View,
    part_of_line,
    part_of_task,
)

# Neither a line of a quote, nor the title above a hidden line.
_OWN_LINE = re.compile(r"\n[ \t]*+([^\s>].*+)(?!\s*+<!-- bot: )")
_OWN_COMMENT = r"<!--(?! bot:)[^<>\n]*+>"
_PRIVATE_SPAN = rf"%%[^%\n]*+%%|{_OWN_COMMENT}"
_ANSWER = "answer"


def hidden_lines_digest(text: str, bot: str) -> str:
    """Return what all saves of one view have in common: a digest of the hidden lines."""
    return key_of(*sorted(re.findall(rf"<!-- bot: {re.escape(bot)} (\w+=.*?)-->", text)))


def note_save(
    snapshot: Snapshot, items: Items, state: State, is_by_git: Callable[[], bool] | None = None
) -> View:
    """Return the view that a state of the file belongs to, and store it with that save added.

    Without `is_by_git` it is a save that has been overwritten since, which counts only if no later
    one has been noted.
    """
    hidden_lines = hidden_lines_digest(snapshot.text, items.profile.bot)
    stored, stamp = state.view(hidden_lines), snapshot.stamp
    view = View.from_json(stored) if stored else View()
    is_overtaken = is_by_git is None and stamp.modified_ns <= view.saved_ns
    if is_overtaken or stamp in (view.stamp, state.last_read):
        return view if view.hidden_lines == hidden_lines else View(hidden_lines, stamp)
    saved_ns = min(stamp.modified_ns, time.time_ns())
    parts = _parts(snapshot.text, items, view)
    save = Save(hidden_lines, stamp, saved_ns, parts, bool(is_by_git and is_by_git()))
    view = replace(view.after(save), untagged=_untagged(items.index(), view))
    if view.has_edits:
        state.record_view(hidden_lines, view.to_json())
    return view


def keep_repeated_answers(index: TicketIndex, view: View, state: State) -> None:
    """Put in the outbox each sent answer that the view has gone back to after another one.

    It gets a key of that save, so it goes out once more and is the last word again.
    """
    for ref in view.tickets & index.lines.keys():
        line = index.lines[ref]
        trail = view.trail(part_of_line(ref, line.hidden.at, _ANSWER))
        if not (trail.is_return and trail.origin is Origin.SAME_VIEW):
            continue
        for answer in (each for each in line.answers if each.base):
            again = answer._replace(key=key_of(answer.key, answer.base, str(trail.save)))
            waiting = [each for each in state.unsent() if each.ref == ref]
            last = waiting[-1] if waiting else state.last_sent(ref)
            is_outdone = last and last.base == answer.base and last.text != answer.text
            if is_outdone and state.sent([answer, again]) == {answer.key}:
                state.keep([again])


def state_asked_for(line: TicketLine, view: View) -> str | None:
    """Return a line's `edited_state`, or a cancellation if its view has typed `#wontfix` again."""
    if CANCEL_TAG in line.task.head.tags and _state_part(line) in view.untagged:
        return None if line.hidden.state == CANCELLED else CANCELLED
    return line.edited_state


def _parts(text: str, items: Items, view: View) -> dict[str, str]:
    """Return the parts of all that is parsed, and those that `view` has edited before."""
    items.unskip(view.tickets)
    index = items.index()
    parts = {OWN_TEXT: _own_text(text, index), ORDER: _order(items, index)}
    parts |= {part_of_task(name, TITLE.name): ABSENT for name in view.tasks}  # Unless still there.
    for ref, line in index.lines.items():
        parts |= {part_of_line(ref, line.hidden.at, n): e for n, e in _of_line(line, index, view)}
    of_tasks: dict[str, list[str]] = defaultdict(list)
    for task in index.agent_tasks:
        for name, value in _of_task(task, index):
            of_tasks[part_of_task(task.name, name)] += filter(None, [value])
    return parts | {name: _digest("\n".join(values)) for name, values in of_tasks.items()}


def _untagged(index: TicketIndex, view: View) -> list[str]:
    """Return the `View.untagged` that holds once this save is added."""
    cancelled = (line for line in index.lines.values() if line.hidden.state == CANCELLED)
    unticked = {_state_part(line): line.task for line in cancelled if not line.task.checked}
    return [n for n, e in unticked.items() if n in view.untagged or CANCEL_TAG not in e.head.tags]


def _state_part(line: TicketLine) -> str:
    return part_of_line(line.ref, line.hidden.at, "state")


def _of_line(line: TicketLine, index: TicketIndex, view: View) -> Iterator[tuple[str, str]]:
    yield "state", state_asked_for(line, view) or ""
    yield "body", _digest(meaning(line.description)) if line.has_edited_description else ""
    yield _ANSWER, _digest(_typing_in(line))
    for field in FIELDS:
        if field is not PARENT:
            value = field.edited_value(line, Surroundings())
            yield field.name, "" if value is None else key_of(value)
    parent = index.parent_of(line.task, {})
    is_in_place = parent is not None and PARENT.base_of(parent) == line.hidden.bases.get("parent")
    yield PARENT.name, "" if is_in_place else key_of(parent or index.holder_name(line.task))


def _typing_in(line: TicketLine) -> str:
    """Return what was typed for the agent, or all that may be so if only the comments can tell."""
    said = line.said
    if said.unclear or said.needs_ticket:
        quote = line.place.quote_alone
        return meaning("\n\n".join([*(own.text for own in quote.bot_texts), quote.typed]))
    return said.meaning + "".join(aside.meaning for aside in said.asides)


def _of_task(task: AgentTask, index: TicketIndex) -> Iterator[tuple[str, str]]:
    yield TITLE.name, in_one_spelling(task.title)
    yield "state", state_on_task(task.task) or ""
    yield "body", meaning(task.body)
    around = Surroundings(parent=index.holder_name(task.task), step_before="")
    yield from ((field.name, field.on_task(task.task, around) or "") for field in FIELDS)


def _digest(text: str) -> str:
    return text and key_of(text)


def _own_text(text: str, index: TicketIndex) -> str:
    """Return a digest of the lines that no other part covers, hidden lines included."""
    lines = index.document.blocks.lines
    of_tasks = {
        lines[number].strip()
        for task in index.agent_tasks
        for number in (*range(task.line, task.title_end), *task.body_lines)
    }
    own_lines = set(map(str.rstrip, _OWN_LINE.findall(f"\n{text}"))) - of_tasks
    if (heading := index.document.blocks.waiting_heading) is not None:
        own_lines.discard(lines[heading].strip())  # A note changes it, and no hidden line.
    # A pattern with a fixed start is found far faster.
    spans = re.findall(_PRIVATE_SPAN if "%%" in text else _OWN_COMMENT, text)
    return key_of(*sorted(own_lines), *sorted(spans))


def _order(items: Items, index: TicketIndex) -> str:
    """Return a digest of the order of the tickets and `#agent` tasks, or "" if it is as written."""
    names: dict[str | int, str] = {task.line: task.name for task in index.agent_tasks}
    slots = items.slots(index, added=(), of_tasks={})
    ranks: Sequence[int] = [rank for _, rank in slots if rank]
    if not names and all(starmap(lt, pairwise(ranks))):
        return ""
    return key_of(*(names.get(name, str(name)) for name, _ in slots))
