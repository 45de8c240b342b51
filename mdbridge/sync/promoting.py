"""Makes tickets of the tasks that the person tagged `#agent`, once each."""

import unicodedata
from collections.abc import Iterator, Mapping

from mdbridge.document import Task
from mdbridge.errors import RefusedError
from mdbridge.sync.journal import Journal
from mdbridge.sync.lines import Line, Survey
from mdbridge.sync.outcome import MOST_UNCONFIRMED, Outcome, too_many
from mdbridge.sync.record import PERSONS, Record, digest, step_key
from mdbridge.sync.report import Report, Step
from mdbridge.sync.tracker import CLOSED, Change, Item, Tracker

TAG = "agent"

_LONGEST_EARLIER_TITLE = 256


def tagged_tasks(survey: Survey) -> list[Task]:
    return [
        task for task in survey.own_tasks if TAG in task.tags and task.title and not task.checked
    ]


class Promoter:
    def __init__(
        self, tracker: Tracker, journal: Journal, survey: Survey, outcome: Outcome, report: Report
    ) -> None:
        self._tracker = tracker
        self._journal = journal
        self._survey = survey
        self._outcome = outcome
        self._report = report
        self._names = {task: _normalised(task.title) for task in tagged_tasks(survey)}
        self.known = {
            task: ref
            for task, name in self._names.items()
            if (ref := journal.created(step_key(name))) and tracker.owns(ref)
        }
        """The tickets that these tasks became before, in another copy of the file."""
        self.created: dict[str, str] = {}
        """For the journal, once the tracker's batch has ended."""

    def promote(self, items: Mapping[str, Item], *, confirmed: bool) -> None:
        new = [task for task in self._names if self.known.get(task) not in items]
        for task, ref in self.known.items():
            if ref in items:
                self._take(task, items[ref])
        lineless = self._lineless(items)
        for task in new:
            if len(new) > MOST_UNCONFIRMED and not confirmed:
                self._hold(task, too_many(len(new), "created"))
            else:
                self._take(task, None, lineless)

    def _take(self, task: Task, item: Item | None, lineless: Mapping[str, Item] = {}) -> None:
        key = step_key(self._names[task])
        try:
            item = item or self._begun_as(task, lineless) or self._create(task, key)
            self.created[key] = item.ref
        except RefusedError as refusal:
            self._hold(task, f"Refused: {refusal}")
            return
        # Even a finished ticket's name is taken: this could as well be a merged old copy.
        if self._survey.holds(item.ref):
            self._hold(task, f"Held: this is ticket {item.label} already. Reword it for a new one.")
            return
        if item.state == CLOSED:
            self._report.warn(f'"{task.title}" was {item.label} already. Untick it to reopen it.')
        summary = PERSONS if task.description else digest("")
        record = Record(item.ref, title=digest(task.title), summary=summary)
        self._survey.lines[item.ref] = Line(task, record)
        self._outcome.promoted.add(task)

    def _create(self, task: Task, key: str) -> Item:
        linked_title = task.title_markdown if task.title_has_links else ""
        body = "\n\n".join(filter(None, (linked_title, task.description)))
        item, is_new = self._tracker.create(key, task.title, body)
        if is_new:
            self._report.steps.append(Step("created", item.label, item.title))
        return item

    def _lineless(self, items: Mapping[str, Item]) -> dict[str, Item]:
        """The open tickets that the file lacks, by the normalised title that no task has now."""
        taken = set(self._names.values())
        absent = (
            item for item in items.values() if item.stage and not self._survey.holds(item.ref)
        )
        return {name: item for item in absent if (name := _normalised(item.title)) not in taken}

    def _begun_as(self, task: Task, lineless: Mapping[str, Item]) -> Item | None:
        """The ticket that was made of this task when an autosave caught its title half typed."""
        for start in _starts(self._names[task]) if lineless else ():
            item = lineless.get(start)
            if item and not self._survey.holds(item.ref) and self._was_made_of(start, item):
                if self._tracker.apply(Change(item, "title", task.title)):
                    self._report.steps.append(Step("renamed", item.label, task.title))
                return item
        return None

    def _was_made_of(self, name: str, item: Item) -> bool:
        if self._journal.created(step_key(name)) == item.ref:
            return True
        found = self._tracker.find(step_key(name))
        return found is not None and found.ref == item.ref

    def _hold(self, task: Task, reason: str) -> None:
        self._outcome.notes[task] = reason
        self._report.hold(None, f"create: {task.title}", reason)


def _normalised(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def _starts(name: str) -> Iterator[str]:
    """Longest first. "Part 1" is no start of "Part 12"."""
    for end in range(min(len(name) - 1, _LONGEST_EARLIER_TITLE), 0, -1):
        if not name[end - 1 : end + 1].isdigit():
            yield name[:end]
