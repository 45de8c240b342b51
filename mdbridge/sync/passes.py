"""One pass over a todo file. The caller sees to it that no two run at once."""

import os
from datetime import UTC, datetime
from pathlib import Path

from mdbridge import file
from mdbridge.document import parse
from mdbridge.errors import FileError
from mdbridge.sync.delivery import deliver
from mdbridge.sync.lines import Survey
from mdbridge.sync.mirror import Context, Mirror
from mdbridge.sync.outbox import Outbox
from mdbridge.sync.record import CLOSED, OFF_BOARD
from mdbridge.sync.report import Report, Step
from mdbridge.sync.tracker import Listing, Tracker


class Pass:
    """Reads the file when it is made. What then happens is added to `report`."""

    def __init__(self, path: Path, tracker: Tracker, outbox: Outbox, report: Report) -> None:
        self._path = path
        self._tracker = tracker
        self._outbox = outbox
        self._report = report
        self._snapshot = file.read(path)
        report.stamp = self._snapshot.stamp
        try:
            self._document = parse(self._snapshot.text)
        except FileError as error:
            raise FileError(error.code, f"{path}: {error.message}", error.hint) from error
        self._survey = Survey(self._document, tracker, report.warn)

    def record_answers(self) -> None:
        """Put the file's answers in the outbox, and leave the file as it is."""
        self._outbox.record(self._survey.deliveries())
        if any(task.answers for task in self._survey.own_tasks):
            self._survey.relink(self._list().items)
            self._outbox.record(self._survey.deliveries())
        self._outbox.note_read(self._snapshot.stamp)

    def run(self, *, archive: bool) -> None:
        self.record_answers()
        deliver(self._tracker, self._outbox, self._report)
        mirror = self._mirror(archive, assume_delivered=False)
        text = mirror.render(self._survey, self._relinked_listing().items)
        self._report.overtaken = False
        if text != self._snapshot.text:
            stamp = file.replace(self._path, self._snapshot, text)
            if stamp is None:
                self._report.overtaken = True
                return
            self._report.wrote_file, self._report.stamp = True, stamp
            self._outbox.note_read(stamp)
        self._report.steps += mirror.steps

    def preview(self, *, archive: bool) -> None:
        """Report what `run` would do. The tracker, too, must be one that only previews."""
        listing = self._relinked_listing()
        waiting = {a.key: a for a in (*self._outbox.waiting(), *self._survey.deliveries())}
        for answer in waiting.values():
            is_due = self._tracker.owns(answer.ref) and not self._outbox.is_done(answer.key)
            if is_due and (label := self._tracker.post(answer)):
                self._report.steps.append(Step("posted", label, answer.text))
        mirror = self._mirror(archive, assume_delivered=True)
        mirror.render(self._survey, listing.items)
        self._report.steps += mirror.steps

    def _list(self) -> Listing:
        # A ticket that is known to be off the board needs no look-up until its line is used.
        wanted = [
            ref
            for ref, line in self._survey.lines.items()
            if line.record.stage not in (CLOSED, OFF_BOARD) or line.task.answers
        ]
        listing = self._tracker.listing(wanted)
        self._report.steps += (Step("reopened", label, "") for label in listing.reopened)
        return listing

    def _relinked_listing(self) -> Listing:
        listing = self._list()
        self._survey.relink(listing.items)
        return listing

    def _mirror(self, archive: bool, *, assume_delivered: bool) -> Mirror:
        context = Context(
            bot=self._tracker.bot,
            stage_tags=self._tracker.stage_tags,
            archive=archive,
            now=datetime.now(UTC),
            salt=os.urandom(8).hex(),
            is_delivered=lambda key: assume_delivered or self._outbox.is_done(key),
        )
        return Mirror(self._document, context)
