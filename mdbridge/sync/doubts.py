"""Typing that probably means something other than what it says. It is held, with a note."""

from collections.abc import Iterable, Mapping

from mdbridge.document import has_answer_label, plain
from mdbridge.sync.edits import Edit
from mdbridge.sync.lines import Line, Survey
from mdbridge.sync.outcome import Outcome
from mdbridge.sync.report import Report
from mdbridge.sync.tracker import Field, Item


class Doubts:
    def __init__(self, survey: Survey, outcome: Outcome, report: Report) -> None:
        self._survey = survey
        self._outcome = outcome
        self._report = report

    def without_doubtful(self, edits: list[Edit], items: Mapping[str, Item]) -> Iterable[Edit]:
        for edit in edits:
            item = items.get(edit.line.record.ticket)
            if item and edit.field == "title" and edit.value != plain(item.title):
                self._check_title(edit, item)
        pending = self._outcome.pending
        return (edit for edit in edits if (edit.line.record.ticket, edit.field) not in pending)

    def check_replies(self, items: Mapping[str, Item]) -> None:
        for ref, line in self._survey.lines.items():
            if line.task in self._outcome.notes or ref not in items:
                continue
            if any(answer.is_cut_short for answer in line.task.answers):
                advice = "the answer ends in a colon. Start the lines that belong to it with >."
                self._hold(line, items[ref], "answer", advice)
            elif line.record.ask and line.task.has_unlabelled_reply:
                advice = 'to send your words, put "Answer:" right after the question, before them.'
                self._hold(line, items[ref], "answer", advice)

    def _check_title(self, edit: Edit, item: Item) -> None:
        line = edit.line
        fields: list[Field] = ["title"]
        if self._survey.is_displaced(line, item):
            fields.append("state")
            advice = (
                f"the hidden line of {item.label} is under this task. Move or delete it, "
                f"or start the title with {item.label} if this is that ticket."
            )
        elif line.task.title_runs_on:
            advice = "the title runs on below its line. Join it up, or move a note under the >."
        elif line.record.ask and has_answer_label(edit.value) and not has_answer_label(item.title):
            advice = "an answer is in the title. Move it to the end of the question."
        else:
            return
        self._outcome.pending.update((item.ref, field) for field in fields)
        self._hold(line, item, edit.describe(), advice)

    def _hold(self, line: Line, item: Item, step: str, advice: str) -> None:
        reason = f"Held: {advice}"
        self._outcome.notes[line.task] = reason
        self._report.hold(item.label, step, reason)
