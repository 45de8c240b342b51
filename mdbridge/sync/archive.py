"""Retires questions in place, and writes the Bot Log."""

from datetime import UTC, datetime

from mdbridge.document import Editor, flatten, log_entry, tombstone
from mdbridge.sync.lines import Line
from mdbridge.sync.report import Step
from mdbridge.sync.tracker import CLOSED, Delivery, Item


class Archive:
    def __init__(self, editor: Editor, steps: list[Step], now: datetime, *, keep: bool) -> None:
        """Without `keep`, questions are only cleared. Words that exist nowhere else are logged."""
        self._editor = editor
        self._steps = steps
        self._now = now
        self._keep = keep

    def answers(self, line: Line, item: Item) -> None:
        """For answers that the tracker has."""
        task = line.task
        asked = task.question if line.record.ask else None
        for answer in task.answers:
            self._editor.retire(task, answer, self._tombstone("answered"))
            question = answer.question or asked
            self._exchange(item, self._now, question.text if question else None, answer.text)
        if asked and all(answer.question != asked for answer in task.answers):
            self._editor.retire(task, asked, self._tombstone("answered"))

    def ended_question(self, line: Line, item: Item) -> None:
        """For a question that ended on the platform."""
        marker = line.task.question
        if marker is None:
            return
        reply = next((q.reply for q in item.questions if q.id == line.record.ask), None)
        if reply:
            fate, moment, answer = "answered", reply.at, reply.text or "(a private reply)"
        else:
            fate = "replaced" if item.open_question else "withdrawn"
            fate = "closed" if item.state == CLOSED else fate
            moment, answer = self._now, f"(none: {fate})"
        self._editor.retire(line.task, marker, self._tombstone(fate))
        self._exchange(item, moment, marker.text, answer)

    def overruled(self, item: Item, edit: str) -> None:
        self._steps.append(Step("overruled", item.label, edit))
        self._log(f"{item.label} {item.title} | The board's version stands. Your {edit}")

    def undelivered(self, answer: Delivery, reason: str) -> None:
        self._log(f"{answer.ref} | Not posted: {reason} | A: {answer.text}")

    def _tombstone(self, fate: str) -> str:
        return tombstone(fate, logged=self._keep)

    def _exchange(self, item: Item, moment: datetime, question: str | None, answer: str) -> None:
        self._steps.append(Step("archived", item.label, question or flatten(answer)))
        is_retyped = question and all(flatten(each.text) != question for each in item.questions)
        if self._keep or is_retyped:
            self._editor.log(log_entry(moment, f"{item.label} {item.title}", question, answer))

    def _log(self, entry: str) -> None:
        self._editor.log(f"{self._now.astimezone(UTC):%Y-%m-%dT%H:%MZ} {entry}")
