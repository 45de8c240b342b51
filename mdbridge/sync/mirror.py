"""Plans the edits that make the file show the tracker. It does no I/O."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from mdbridge.document import Document, Editor, NewTask, Task, flatten, plain, summarise
from mdbridge.sync.archive import Archive
from mdbridge.sync.edits import needs_ticket
from mdbridge.sync.lines import Line, Survey
from mdbridge.sync.outcome import Outcome
from mdbridge.sync.promoting import TAG
from mdbridge.sync.record import GONE, PERSONS, Record, digest
from mdbridge.sync.report import Step
from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Item

HEADING = "Tickets"

_STANDING_NOTES = {
    OFF_BOARD: "This ticket has left the board.",
    GONE: "This ticket was deleted or moved away.",
}


class Context(NamedTuple):
    bot: str
    stage_tags: Sequence[str]
    archive: bool
    now: datetime
    salt: str
    """Random for each pass."""
    is_delivered: Callable[[str], bool]
    is_superseded: Callable[[str, str], bool]
    """Whether a ticket has had a newer base than this one."""


class Mirror:
    def __init__(self, document: Document, context: Context, outcome: Outcome) -> None:
        self._editor = Editor(document)
        self._context = context
        self._outcome = outcome
        self.steps: list[Step] = []
        self.new_bases: dict[str, str] = {}
        self._archive = Archive(self._editor, self.steps, context.now, keep=context.archive)

    def render(self, survey: Survey, items: Mapping[str, Item]) -> str:
        for task in survey.own_tasks:
            if task not in self._outcome.promoted:
                self._show_note(task, None)
        for ref, line in survey.lines.items():
            record = self._update(line, items[ref]) if ref in items else self._mark_gone(line)
            if record != line.record or line.task.hidden(self._context.bot) is None:
                self._editor.set_hidden(line.task, self._context.bot, record.to_fields())
            self._show_note(line.task, _STANDING_NOTES.get(record.stage or ""))
        for item in items.values():
            if item.stage and not survey.holds(item.ref):
                self._add(item)
        for answer, reason in self._outcome.abandoned.items():
            self._archive.undelivered(answer, reason)
        return self._editor.render()

    def _add(self, item: Item) -> None:
        question, summary = item.open_question, summarise(item.body)
        record = Record(
            ticket=item.ref,
            ask=question.id if question else None,
            turn=self._new_turn(item),
            stage=item.state,
            title=digest(plain(item.title)),
            summary=digest(summary),
            due=item.due.isoformat() if item.due else None,
            seen=item.suggestions[-1].id if item.suggestions else None,
        )
        task = NewTask(
            title=item.title,
            label=item.label,
            url=item.url,
            tag=item.stage,
            due=item.due,
            bot=self._context.bot,
            fields=self._rebased(record, item).to_fields(),
            summary=summary,
            suggestions=[suggestion.text for suggestion in item.suggestions],
            question=question.text if question else None,
        )
        self._editor.add_task(HEADING, task)
        self.steps.append(Step("added", item.label, item.title))
        if question:
            self.steps.append(Step("asked", item.label, question.text))

    def _update(self, line: Line, item: Item) -> Record:
        if line.task in self._outcome.promoted:
            line = self._promote(line, item)
        for edit in self._outcome.overruled.get(item.ref, ()):
            self._archive.overruled(item, edit)
        old = line.record
        record = old._replace(
            stage=self._show_state(line, item), title=self._show_title(line, item)
        )
        if record != old or item.ref in self._outcome.edited or self._is_old_copy(old):
            record = self._rebased(record, item)
        record = record._replace(
            summary=self._show_summary(line, item), due=self._show_due(line, item)
        )
        if record != old and line.task not in self._outcome.promoted:
            self.steps.append(Step("updated", item.label, f"{item.title} ({record.stage})"))
        record = record._replace(seen=self._show_suggestions(line, item))
        return self._show_conversation(Line(line.task, record), item)

    def _is_old_copy(self, record: Record) -> bool:
        """It needs a new base even if it agrees with the ticket, or its next edit would lose."""
        is_held = any(ref == record.ticket for ref, _ in self._outcome.pending)
        return not is_held and self._context.is_superseded(record.ticket, record.at or "0")

    def _promote(self, line: Line, item: Item) -> Line:
        task = line.task
        self._editor.replace_tags(task, [TAG], item.stage)
        if line.title(item.label) == plain(item.title):
            self._editor.set_label(task, item.label, item.url)
        else:
            self._archive.overruled(item, f"title: {task.title}")
        return line if task.answers else Line(task, line.record._replace(turn=self._new_turn(item)))

    def _mark_gone(self, line: Line) -> Record:
        if line.record.stage == GONE or not needs_ticket(line, self._context.stage_tags):
            return line.record
        self._editor.replace_tags(line.task, self._context.stage_tags, None)
        return line.record._replace(stage=GONE)

    def _rebased(self, record: Record, item: Item) -> Record:
        record = record.dated(item.updated_at)
        self.new_bases[item.ref] = record.at or ""
        return record

    def _show_note(self, task: Task, standing_note: str | None) -> None:
        note = self._outcome.notes.get(task, standing_note)
        shown = [marker.text for marker in task.markers if marker.bot == self._context.bot]
        if shown != ([flatten(note)] if note else []):
            self._editor.set_note(task, self._context.bot, note)

    def _show_state(self, line: Line, item: Item) -> str | None:
        if (item.ref, "state") in self._outcome.pending:
            return line.record.stage
        task, shown = line.task, list(line.stage_tags(self._context.stage_tags))
        if task.checked != (item.state == CLOSED):
            self._editor.set_checked(task, item.state == CLOSED)
        if shown != ([item.stage] if item.stage else []):
            self._editor.replace_tags(task, shown, item.stage)
        return item.state

    def _show_title(self, line: Line, item: Item) -> str | None:
        if (item.ref, "title") in self._outcome.pending:
            return line.record.title
        wanted = plain(item.title)
        if line.title(item.label) != wanted:
            if line.task.title_markdown.count("](") > bool(line.task.link and item.url):
                self._archive.overruled(item, f"title: {line.task.title_markdown}")
            self._editor.set_title(line.task, item.title, item.label, item.url)
        return digest(wanted)

    def _show_summary(self, line: Line, item: Item) -> str | None:
        shown, base = line.task.summary, line.record.summary
        wanted = summarise(item.body)
        if base == PERSONS or (shown != wanted and digest(shown) != base):
            return base
        if shown != wanted:
            self._editor.set_summary(line.task, wanted)
        return digest(wanted)

    def _show_due(self, line: Line, item: Item) -> str | None:
        shown = line.task.due
        if shown != item.due:
            if (shown and shown.isoformat()) != line.record.due:
                return line.record.due  # The person's own date.
            self._editor.set_due(line.task, item.due)
        return item.due.isoformat() if item.due else None

    def _show_suggestions(self, line: Line, item: Item) -> str | None:
        """Each is shown once: one that the person has deleted stays away."""
        ids = [suggestion.id for suggestion in item.suggestions]
        seen = line.record.seen
        for suggestion in item.suggestions[ids.index(seen) + 1 if seen in ids else 0 :]:
            if all(marker.text != flatten(suggestion.text) for marker in line.task.markers):
                self._editor.suggest(line.task, suggestion.text)
                self.steps.append(Step("suggested", item.label, suggestion.text))
        return ids[-1] if ids else seen

    def _show_conversation(self, line: Line, item: Item) -> Record:
        task, record = line
        if not all(self._context.is_delivered(answer.key) for _, answer in line.answers()):
            return record  # The keys hang on `ask` and `turn`, so these stay until then.

        question = item.open_question
        is_shown = question is not None and question.id == record.ask
        if task.answers:
            self._archive.answers(line, item)
        elif record.ask and not is_shown:
            self._archive.ended_question(line, item)
        elif not question or (is_shown and task.question):
            return record

        if question and not (task.answers and is_shown):
            self._editor.ask(task, question.text)
            self.steps.append(Step("asked", item.label, question.text))
            return record._replace(ask=question.id, turn=self._new_turn(item))
        return record._replace(ask=None, turn=self._new_turn(item))

    def _new_turn(self, item: Item) -> str:
        return digest(self._context.salt + item.ref)
