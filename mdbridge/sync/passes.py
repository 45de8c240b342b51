"""One pass over a todo file. The caller sees to it that no two run at once."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from mdbridge import file
from mdbridge.copies import conflict_copies
from mdbridge.document import Document, Editor, parse
from mdbridge.errors import FileError, SignedOutError, UnavailableError
from mdbridge.sync.delivery import deliver
from mdbridge.sync.doubts import Doubts
from mdbridge.sync.edits import Edit, find_edits, needs_ticket
from mdbridge.sync.journal import Journal
from mdbridge.sync.lines import Survey
from mdbridge.sync.merging import Merger
from mdbridge.sync.mirror import Context, Mirror
from mdbridge.sync.outbox import Outbox
from mdbridge.sync.outcome import Outcome
from mdbridge.sync.promoting import Promoter, tagged_tasks
from mdbridge.sync.report import Report, Step
from mdbridge.sync.tracker import Delivery, Item, Tracker


class Options(NamedTuple):
    archive: bool = True
    """Whether answered questions go to the Bot Log, or are only cleared."""
    confirmed: bool = False
    """Whether to go ahead with many closes or creates."""
    dry_run: bool = False
    """Leave the file alone. The tracker, outbox and journal must be ones that keep nothing."""


class Pass:
    """Reads the file when it is made. What then happens is added to `report`."""

    def __init__(
        self, path: Path, tracker: Tracker, outbox: Outbox, journal: Journal, report: Report
    ) -> None:
        self._path = path
        self._tracker = tracker
        self._outbox = outbox
        self._journal = journal
        self._report = report
        self._outcome = Outcome()
        self._snapshot = file.read(path)
        report.begin(self._snapshot.stamp)
        self._document = _parse(path, self._snapshot.text)
        self._survey = Survey(self._document, tracker, report.warn)
        self._doubts = Doubts(self._survey, self._outcome, report)
        self._answers_in_copies = list(self._read_conflict_copies())

    def record_answers(self) -> None:
        """Put the answers on disk. This needs nothing of the tracker, so it works offline."""
        self._outbox.record([*self._survey.deliveries(), *self._answers_in_copies])

    def send_answers(self) -> None:
        """Post the answers, and leave the file as it is."""
        self.record_answers()
        if any(task.answers for task in self._survey.own_tasks):
            self._tracker.refresh()
            self._survey.relink(self._items().values())
            self.record_answers()
        self._outbox.note_read(self._snapshot.stamp)
        self._deliver()

    def run(self, options: Options) -> None:
        try:
            items = self._exchange(options)
        except SignedOutError as error:
            if not options.dry_run:
                self._write(self._with_notes_on_waiting_steps(f"Waiting: {error}"))
            raise
        self._doubts.check_replies(items)
        context = Context(
            bot=self._tracker.bot,
            stage_tags=self._tracker.stage_tags,
            archive=options.archive,
            now=datetime.now(UTC),
            salt=os.urandom(8).hex(),
            is_delivered=self._outbox.is_done,
            is_superseded=self._journal.is_superseded,
        )
        mirror = Mirror(self._document, context, self._outcome)
        text = mirror.render(self._survey, items)
        if options.dry_run or self._write(text):
            self._report.steps += mirror.steps
            self._journal.note_bases(mirror.new_bases)
            self._outbox.discard(answer.key for answer in self._outcome.abandoned)

    def _exchange(self, options: Options) -> Mapping[str, Item]:
        """Take the file's steps, and return the tickets as they then are."""
        self.send_answers()
        self._tracker.refresh()
        if self._survey.own_tasks or self._edits({}):
            self._push_edits(options)
        self._report.steps += (Step("reopened", label, "") for label in self._tracker.reopen())
        return self._items()

    def _push_edits(self, options: Options) -> None:
        steps_before = len(self._report.steps)
        shared = self._outcome, self._report
        merger = Merger(self._tracker, self._journal, *shared)
        items = self._items()
        self._survey.relink(items.values())
        promoter = Promoter(self._tracker, self._journal, self._survey, *shared)
        if not items.keys() >= set(promoter.known.values()):
            items = self._items(promoter.known.values())
        edits = self._doubts.without_doubtful(self._edits(items), items)
        outage = None
        with self._tracker.batch():
            try:
                merger.merge(edits, items, confirmed=options.confirmed)
                promoter.promote(items, confirmed=options.confirmed)
            except UnavailableError as error:
                outage = error  # What went through before it must still reach the journal.
        self._journal.note_steps(merger.applied, promoter.created)
        if outage:
            raise outage
        if any(task.answers for task in self._outcome.promoted):
            self.record_answers()
            self._deliver()
        if len(self._report.steps) > steps_before:
            self._tracker.refresh()

    def _deliver(self) -> None:
        in_file = {answer.key for answer in self._survey.deliveries()}
        untried = [a for a in self._outbox.waiting() if a not in self._outcome.refused]
        for answer, refusal in deliver(self._tracker, self._outbox, untried, self._report).items():
            self._outcome.refused.add(answer)
            if answer.key in in_file:
                task = self._survey.lines[answer.ref].task
                self._outcome.notes[task] = f"Refused (the answer): {refusal}"
            elif refusal.for_good and answer not in self._answers_in_copies:
                self._outcome.abandoned[answer] = str(refusal)

    def _edits(self, items: Mapping[str, Item]) -> list[Edit]:
        return [
            edit
            for ref, line in self._survey.lines.items()
            for edit in find_edits(
                line, items[ref].label if ref in items else "", self._tracker.stage_tags
            )
        ]

    def _items(self, more: Iterable[str] = ()) -> Mapping[str, Item]:
        stage_tags = self._tracker.stage_tags
        wanted = [ref for ref, line in self._survey.lines.items() if needs_ticket(line, stage_tags)]
        return self._tracker.items([*wanted, *more])

    def _with_notes_on_waiting_steps(self, note: str) -> str:
        editor = Editor(self._document)
        waiting = [*tagged_tasks(self._survey), *(edit.line.task for edit in self._edits({}))]
        for line in self._survey.lines.values():
            if not all(self._outbox.is_done(answer.key) for _, answer in line.answers()):
                waiting.append(line.task)
        for task in waiting:
            editor.set_note(task, self._tracker.bot, note)
        return editor.render()

    def _write(self, text: str) -> bool:
        """Return False if the person has saved since the file was read."""
        if text == self._snapshot.text:
            return True
        stamp = file.replace(self._path, self._snapshot, text)
        if stamp is None:
            self._report.overtaken = True
            return False
        self._report.wrote_file, self._report.stamp = True, stamp
        self._outbox.note_read(stamp)
        return True

    def _read_conflict_copies(self) -> Iterable[Delivery]:
        for copy in conflict_copies(self._path):
            try:
                survey = Survey(_parse(copy, file.read(copy).text), self._tracker, lambda _: None)
            except FileError as error:
                self._report.warn(f"A conflict copy cannot be read. {error.message}")
                continue
            self._report.warn(
                f"{copy.name} is a conflict copy. Its answers are sent, and nothing else of it. "
                "Take what you need from it, then delete it."
            )
            yield from survey.deliveries()


def _parse(path: Path, text: str) -> Document:
    try:
        return parse(text)
    except FileError as error:
        raise FileError(error.code, f"{path}: {error.message}", error.hint) from error
