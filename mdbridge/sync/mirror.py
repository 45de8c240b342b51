"""Plans the edits that make the file show the tracker. It does no I/O."""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from mdbridge.document import Document, Editor, NewTask, flatten, plain, summarise
from mdbridge.sync.lines import Line, Survey
from mdbridge.sync.record import CLOSED, OFF_BOARD, Record, digest
from mdbridge.sync.report import Step
from mdbridge.sync.tracker import Item, Question

HEADING = "Tickets"


class Context(NamedTuple):
    bot: str
    stage_tags: Collection[str]
    archive: bool
    """Whether answered questions go to the Bot Log, or are only cleared."""
    now: datetime
    salt: str
    """Random for each pass."""
    is_delivered: Callable[[str], bool]


class Mirror:
    def __init__(self, document: Document, context: Context) -> None:
        self._editor = Editor(document)
        self._context = context
        self.steps: list[Step] = []

    def render(self, survey: Survey, items: Sequence[Item]) -> str:
        by_ref = {item.ref: item for item in items}
        for ref, line in survey.lines.items():
            record = self._update(line, by_ref[ref]) if ref in by_ref else self._mark_gone(line)
            if record != line.record or line.task.hidden(self._context.bot) is None:
                self._editor.set_hidden(line.task, self._context.bot, record.to_fields())
        for item in items:
            if item.stage and item.ref not in survey.lines and item.ref not in survey.untouchable:
                self._add(item)
        return self._editor.render()

    def _add(self, item: Item) -> None:
        question = _open_question(item)
        record = Record(
            ticket=item.ref,
            ask=question.id if question else None,
            turn=self._new_turn(item),
            stage=item.stage,
            title=digest(plain(item.title)),
            summary=digest(summarise(item.body)),
        )
        task = NewTask(
            title=item.title,
            label=item.label,
            url=item.url,
            tag=item.stage,
            bot=self._context.bot,
            fields=record.to_fields(),
            summary=summarise(item.body),
            question=question.text if question else None,
        )
        self._editor.add_task(HEADING, task)
        self.steps.append(Step("added", item.label, item.title))
        if question:
            self.steps.append(Step("asked", item.label, question.text))

    def _update(self, line: Line, item: Item) -> Record:
        record = line.record._replace(
            stage=self._show_stage(line, item),
            title=self._show_title(line, item),
            summary=self._show_summary(line, item),
        )
        if record != line.record:
            self.steps.append(Step("updated", item.label, f"{item.title} ({record.stage})"))
        return self._show_conversation(Line(line.task, record), item)

    def _mark_gone(self, line: Line) -> Record:
        if line.record.stage in (CLOSED, OFF_BOARD):
            return line.record
        self._editor.replace_tags(line.task, self._context.stage_tags, None)
        self._editor.set_note(
            line.task, self._context.bot, "This ticket was deleted or moved away."
        )
        return line.record._replace(stage=OFF_BOARD)

    def _show_stage(self, line: Line, item: Item) -> str | None:
        task, base = line.task, line.record.stage
        stage = item.stage or (CLOSED if item.closed else OFF_BOARD)
        tags = [tag for tag in task.tags if tag in self._context.stage_tags]
        ticked_by_person = task.checked not in (base == CLOSED, item.closed)
        if ticked_by_person or set(tags) - {base, stage}:
            return base
        if task.checked != item.closed:
            self._editor.set_checked(task, item.closed)
        if tags != ([item.stage] if item.stage else []):
            self._editor.replace_tags(task, self._context.stage_tags, item.stage)
        if (stage == OFF_BOARD) != (base == OFF_BOARD):
            note = "This ticket has left the board." if stage == OFF_BOARD else None
            self._editor.set_note(task, self._context.bot, note)
        return stage

    def _show_title(self, line: Line, item: Item) -> str | None:
        shown, wanted = line.title(item), plain(item.title)
        if shown != wanted:
            if digest(shown) != line.record.title:
                return line.record.title
            self._editor.set_title(line.task, item.title, item.label, item.url)
        return digest(wanted)

    def _show_summary(self, line: Line, item: Item) -> str | None:
        shown, wanted = line.task.summary, summarise(item.body)
        if shown != wanted:
            if digest(shown) != line.record.summary:
                return line.record.summary
            self._editor.set_summary(line.task, wanted)
        return digest(wanted)

    def _show_conversation(self, line: Line, item: Item) -> Record:
        task, record = line
        answers = list(line.answers())
        if not all(self._context.is_delivered(delivery.key) for _, delivery in answers):
            return record  # The keys hang on `ask` and `turn`, so these stay until then.

        question = _open_question(item)
        if answers:
            self._archive_answers(line, item)
        elif record.ask and not (question and question.id == record.ask):
            self._archive_question(line, item)
        elif not question or (record.ask and task.question):
            return record

        if question and not (answers and question.id == record.ask):
            self._editor.ask(task, question.text)
            self.steps.append(Step("asked", item.label, question.text))
            return record._replace(ask=question.id, turn=self._new_turn(item))
        return record._replace(ask=None, turn=self._new_turn(item))

    def _archive_answers(self, line: Line, item: Item) -> None:
        task = line.task
        asked = task.question if line.record.ask else None
        for answer in task.answers:
            self._editor.retire(task, answer, self._tombstone("answered"))
            question = answer.question or asked
            self._log(item, self._context.now, question.text if question else None, answer.text)
        if asked and all(answer.question != asked for answer in task.answers):
            self._editor.retire(task, asked, self._tombstone("answered"))

    def _archive_question(self, line: Line, item: Item) -> None:
        """For a question that ended on the platform."""
        marker = line.task.question
        if marker is None:
            return
        reply = next((q.reply for q in item.questions if q.id == line.record.ask), None)
        if reply:
            self._editor.retire(line.task, marker, self._tombstone("answered"))
            self._log(item, reply.at, marker.text, reply.text or "(a private reply)")
        else:
            fate = "closed" if item.closed else "replaced" if _open_question(item) else "withdrawn"
            self._editor.retire(line.task, marker, self._tombstone(fate))
            self._log(item, self._context.now, marker.text, f"(none: {fate})")

    def _tombstone(self, fate: str) -> str:
        what = "Archived: moved to Bot Log" if self._context.archive else "Cleared question"
        return f"{what} ({fate})"

    def _log(self, item: Item, moment: datetime, question: str | None, answer: str) -> None:
        self.steps.append(Step("archived", item.label, question or flatten(answer)))
        if self._context.archive:
            head = f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ} {item.label} {item.title}"
            self._editor.log(f"{head} | Q: {question or '(none)'} | A: {answer}")

    def _new_turn(self, item: Item) -> str:
        return digest(self._context.salt, item.ref)


def _open_question(item: Item) -> Question | None:
    return item.questions[-1] if item.questions and item.questions[-1].open else None
