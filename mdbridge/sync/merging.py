"""Takes the person's edits of ticket lines to the tracker."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from mdbridge.errors import RefusedError
from mdbridge.sync.edits import Edit, Verdict, judge
from mdbridge.sync.journal import Entry, Journal
from mdbridge.sync.outcome import MOST_UNCONFIRMED, Outcome, too_many
from mdbridge.sync.report import Action, Report, Step
from mdbridge.sync.tracker import CLOSED, Change, Item, Tracker


class Merger:
    def __init__(
        self, tracker: Tracker, journal: Journal, outcome: Outcome, report: Report
    ) -> None:
        self._tracker = tracker
        self._journal = journal
        self._outcome = outcome
        self._report = report
        self.applied: list[Entry] = []
        """For the journal, once the tracker's batch has ended."""

    def merge(self, edits: Iterable[Edit], items: Mapping[str, Item], *, confirmed: bool) -> None:
        plan = [
            (edit, item, judge(edit, item, self._earlier(edit)))
            for edit in edits
            if (item := items.get(edit.line.record.ticket))
        ]
        closes = sum(v is Verdict.APPLY and _action(edit) == "closed" for edit, _, v in plan)
        hold_closes = closes > MOST_UNCONFIRMED and not confirmed
        due = {edit: item for edit, item, verdict in plan if verdict is Verdict.APPLY}
        since = {edit: self._doubtful_since(edit) for edit in due}
        self._journal.note_attempts({edit.entry: item.updated_at for edit, item in due.items()})
        for edit, item, verdict in plan:
            if verdict is Verdict.AMBIGUOUS:
                self._hold(edit, item, "Held: this line has several new stage tags. Keep one.")
            elif verdict is not Verdict.APPLY:
                self._settle(edit, item, verdict)
            elif hold_closes and _action(edit) == "closed":
                self._hold(edit, item, too_many(closes, "closed"))
            else:
                self._apply(edit, item, since[edit])

    def _earlier(self, edit: Edit) -> list[str]:
        return self._journal.values(*edit.entry[:3])

    def _doubtful_since(self, edit: Edit) -> datetime | None:
        """An unknown base, or an attempt that was cut off, can hide a move there and back."""
        entry = edit.entry
        if self._earlier(edit) or self._journal.is_newest(entry.ref, entry.base):
            return self._journal.first_attempt(entry)
        return edit.line.record.written_at

    def _apply(self, edit: Edit, item: Item, since: datetime | None) -> None:
        try:
            won = self._tracker.apply(Change(item, edit.field, edit.value, since))
        except RefusedError as refusal:
            self._hold(edit, item, f"Refused ({edit.describe()}): {refusal}")
            return
        if won:
            self._report.steps.append(Step(_action(edit), item.label, edit.value))
        self._settle(edit, item, Verdict.AGREED if won else Verdict.CONFLICT)

    def _settle(self, edit: Edit, item: Item, verdict: Verdict) -> None:
        self._outcome.edited.add(item.ref)
        if verdict is Verdict.CONFLICT:
            self._outcome.overruled.setdefault(item.ref, []).append(edit.describe())
        elif verdict is Verdict.AGREED and edit.line.record.at:
            self.applied.append(edit.entry)

    def _hold(self, edit: Edit, item: Item, reason: str) -> None:
        self._outcome.pending.add((item.ref, edit.field))
        self._outcome.notes[edit.line.task] = reason
        self._report.hold(item.label, edit.describe(), reason)


def _action(edit: Edit) -> Action:
    if edit.field == "title":
        return "renamed"
    return "closed" if edit.value == CLOSED else "moved"
