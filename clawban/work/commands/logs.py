"""`work logs`: the history of one piece of work."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, pairwise
from pathlib import Path
from textwrap import indent

from clawban.app import views
from clawban.work import history
from clawban.work.history import Event
from clawban.work.ledger import Ledger
from clawban.work.roles.budget import TRANSCRIPTS
from clawban.work.text import abridged, one_line
from clawban.work.workspace import Workspace

_UNDER_THE_TIME = " " * len("  00:00:00    ")


class Logs:
    """The recorded events of one piece of work, as JSON or as text."""

    def __init__(self, workspace: Workspace, key: str) -> None:
        self._ledger: Ledger = workspace.find(key)
        self.key = self._ledger.ticket.key
        records = workspace.records(self.key)
        self._transcripts: Path = records / TRANSCRIPTS
        self._events = history.read(records)

    def as_json(self) -> views.Json:
        events = [
            {
                "at": views.timestamp(event.at),
                "text": event.text,
                "detail": event.detail,
                "transcript": event.transcript and str(self._transcripts / event.transcript),
            }
            for event in self._events
        ]
        return {"key": self.key, "events": events, "spent": self._ledger.total.model_dump()}

    def as_text(self, *, in_full: bool) -> str:
        """Return the events day by day. Long details are cut unless `in_full`."""
        lines = [f"{self.key}: {self._ledger.ticket.summary}"]
        for day, events in groupby(_without_repeats(self._events), _day):
            lines += ["", str(day), *(_event_text(event, in_full=in_full) for event in events)]
        if not self._events:
            lines.append("No history is recorded.")
        lines += ["", f"Spent: {self._ledger.total.describe()}"]
        if self._transcripts.exists():
            lines.append(f"Each call's prompt and output: {self._transcripts}")
        return "\n".join(lines)


def _without_repeats(events: Sequence[Event]) -> Iterator[Event]:
    """Yield the events, without the details that their own text or the event before has told.

    A role's answer comes again as the reason of a failure, and that again in its own line.
    """
    yield from events[:1]
    for before, event in pairwise(events):
        text = event.text.removesuffix(f": {one_line(abridged(event.detail))}")
        is_echo = before.transcript and all(
            line in before.detail for line in event.detail.splitlines()
        )
        yield event.model_copy(update={"text": text, "detail": "" if is_echo else event.detail})


def _day(event: Event) -> date:
    return event.at.astimezone().date()


def _event_text(event: Event, *, in_full: bool) -> str:
    source = f" [{event.transcript}]" if event.transcript else ""
    line = f"  {event.at.astimezone():%H:%M:%S}  {one_line(event.text)}{source}"
    detail = (event.detail if in_full else abridged(event.detail)).strip()
    return f"{line}\n{indent(detail, _UNDER_THE_TIME)}" if detail else line
