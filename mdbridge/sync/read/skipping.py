"""Lets a pass skip the top-level items that need nothing, so that it costs only what changed.

An item is idle if a pass found nothing to do with it and nothing to say of it. Later passes skip
it, unparsed, until its text or one of its tickets changes. Losing this record costs one slow pass.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Self

from mdbridge.database import Database
from mdbridge.document import Task, cut_items
from mdbridge.document.appends import end_of
from mdbridge.sync.read.index import TicketIndex, read
from mdbridge.sync.read.order import Slot
from mdbridge.sync.read.repairs import parse_with_boxes_repaired, repair_quotes
from mdbridge.sync.read.sections import HEADING
from mdbridge.sync.read.troubles import named_tickets
from mdbridge.sync.ticket_line import TicketLine, label_of
from mdbridge.sync.tracker import Need, Profile, Ticket, Waiting

_MIGRATIONS = [
    (
        "CREATE TABLE resting_scope (scope TEXT NOT NULL)",
        """CREATE TABLE resting_items (digest BLOB PRIMARY KEY, rest TEXT NOT NULL)
        WITHOUT ROWID""",
    )
]


class IdleItem(NamedTuple):
    """What a pass has to know of an item that it skips, and what would end its idleness."""

    revisions: Mapping[str, int | None]
    """Of its tickets, by ref."""
    labels: Collection[str]
    """The first words of the person's own tasks in it, one of which may be a ticket's id."""
    ranks: Sequence[int | None]
    """Those in its hidden lines, in the order of `revisions`."""
    waiting: Mapping[str, tuple[str, str, Need]]
    """By ref, those of its tickets that wait for the person, as the fields of `Waiting`."""
    renewal: Sequence[str] = []  # As JSON gives it back, so that `replace` sees no difference.
    """A hidden line of 0.2.0 in it and the one that takes its place, which is all that it needs."""

    @classmethod
    def of_added(cls, ticket: Ticket, rank: int | None) -> Self | None:
        """Return the record of a ticket's new item, or None if nothing would tell of a change."""
        if ticket.revision is None:
            return None
        return cls({ticket.ref: ticket.revision}, [], [rank], _waiting([ticket]))


class IdleItems:
    """The SQLite cache of the list items that a sync can skip, by a digest of their text."""

    def __init__(self, path: Path, scope: str) -> None:
        """`scope` stands for the code and the settings. When it changes, all is forgotten."""
        self._db = Database(path, _MIGRATIONS, part="resting items")
        self._scope = scope

    def close(self) -> None:
        """Close the connection to the database. Only `replace` stores anything."""
        self._db.close()

    def load(self) -> dict[bytes, IdleItem]:
        """Return the stored items by digest, or none if the code or the settings have changed."""
        if self.is_lost:
            return {}
        rows = self._db.execute("SELECT * FROM resting_items").fetchall()
        items = json.loads(f"[{','.join(row[1] for row in rows)}]")  # Far faster than row by row.
        return {row[0]: IdleItem(*item) for row, item in zip(rows, items, strict=True)}

    def replace(self, old: Mapping[bytes, IdleItem], new: Mapping[bytes, IdleItem]) -> None:
        """Store `new` in the place of `old`, which `load` gave, writing only what differs."""
        with self._db.transaction():
            if self.is_lost:
                self._db.execute("DELETE FROM resting_items")
                self._db.execute("DELETE FROM resting_scope")
                self._db.execute("INSERT INTO resting_scope VALUES (?)", (self._scope,))
            self._db.executemany(
                "DELETE FROM resting_items WHERE digest = ?", ((key,) for key in old.keys() - new)
            )
            self._db.executemany(
                "REPLACE INTO resting_items VALUES (?, ?)",
                ((key, json.dumps(item)) for key, item in new.items() if old.get(key) != item),
            )

    @property
    def is_lost(self) -> bool:
        """Whether nothing was stored yet under this code and these settings."""
        return not self._db.value("SELECT scope = ? FROM resting_scope", self._scope)


class Items:
    """A file's text, cut into top-level items, of which those that are idle are not parsed."""

    def __init__(self, text: str, idle: Mapping[bytes, IdleItem], profile: Profile) -> None:
        self.profile = profile
        self._texts = cut_items(text)
        self._digests = list(map(digest_of_item, self._texts))
        self._skipped = {
            place: item for place, key in enumerate(self._digests) if (item := idle.get(key))
        }
        for place, typed in enumerate(self._texts):
            if place not in self._skipped and (repaired := repair_quotes(typed)) != typed:
                self._rewrite(place, repaired)
        self._before_renewal: dict[int, str] = {}
        """By place, the text to go back to if a renewed item has to be parsed after all."""
        for place, item in self._skipped.items():
            if item.renewal:
                old, new = item.renewal
                self._before_renewal[place] = self._texts[place]
                self._rewrite(place, self._texts[place].replace(old, new))
                self._skipped[place] = item._replace(renewal=[])
        self._index: TicketIndex | None = None
        self._places: dict[str, int] = {}
        """By ref, where each ticket is that is skipped."""
        self._labelled: dict[str, list[int]] = defaultdict(list)
        copied = set()
        for place, item in self._skipped.items():
            for ref in item.revisions:
                if (first := self._places.setdefault(ref, place)) != place:
                    copied |= {first, place}
            for label in item.labels:
                self._labelled[label].append(place)
        self._unskip_places(copied)

    def _rewrite(self, place: int, text: str) -> None:
        self._texts[place], self._digests[place] = text, digest_of_item(text)

    def index(self) -> TicketIndex:
        """Return the index of the items that are not skipped. It is the same until one more is."""
        while self._index is None:
            document = parse_with_boxes_repaired(self._texts, self._skipped)
            if renewed := self._before_renewal.keys() & document.places:
                self._unskip_places(renewed)
                continue
            for place in document.places:  # Their texts may have been mended.
                self._digests[place] = digest_of_item(self._texts[place])
            self._unskip_places(document.places)
            self._index = read(document, self.profile, self._places)
            # A ticket may be in the file a second time, in an item that has not changed.
            plans = list(self._skipped_in_plans(self._index))
            self.unskip(named_tickets(document, self.profile))
            self._unskip_places(plans)
        return self._index

    def _skipped_in_plans(self, index: TicketIndex) -> Iterator[int]:
        """Yield the places of the skipped items that a heading or another step may bear on."""
        sections, whole = index.owners.outline.sections, index.owners.parts_to_read_whole()
        has_plans = whole or sections.tagged or sections.set_aside
        for line, places in self._skipped_runs(index) if has_plans else ():
            items = ((place, self._skipped[place]) for place in places)
            if sections.part_at(line) in whole:
                yield from places
            elif sections.heading_at(line):
                yield from (place for place, e in items if e.labels or not e.revisions)
            elif sections.set_aside_at(line) is not None:
                yield from (place for place, e in items if e.revisions)

    def _skipped_runs(self, index: TicketIndex) -> Iterator[tuple[int, list[int]]]:
        """Yield the places of each run of skipped items, after the line that stands in for it."""
        spans = index.document.places
        for above, below in pairwise([-1, *spans, len(self._texts)]):
            places = [place for place in range(above + 1, below) if place in self._skipped]
            yield spans[above].stop if above in spans else 0, places

    def changed(self, revisions: Mapping[str, int]) -> list[str]:
        """Return the skipped tickets that have changed since their items were found idle."""
        return [
            ref
            for item in self._skipped.values()
            for ref, revision in item.revisions.items()
            if revisions.get(ref) != revision
        ]

    def unskip(self, names: Iterable[str]) -> None:
        """Have the items parsed that hold a ticket with such a ref, or a task with such a label."""
        for name in list(names):
            self._unskip_places(self._labelled.get(name, ()))
            if name in self._places:
                self._unskip_places([self._places[name]])

    def _unskip_places(self, places: Iterable[int]) -> None:
        for place in places:
            if item := self._skipped.pop(place, None):
                self._index = None
                if typed := self._before_renewal.pop(place, None):
                    self._rewrite(place, typed)
                for ref in item.revisions:
                    self._places.pop(ref, None)

    def is_skipped(self, ref: str) -> bool:
        """Tell whether this ticket's line is in an item that is left unparsed."""
        return ref in self._places

    def skipped_waiting(self) -> dict[str, Waiting]:
        """Return by ref the skipped tickets that wait for the person."""
        asking = (item.waiting for item in self._skipped.values() if item.waiting)
        return {ref: Waiting(*fields) for each in asking for ref, fields in each.items()}

    def labels(self) -> set[str]:
        """Return the first words of all the person's own tasks."""
        skipped = (label for item in self._skipped.values() for label in item.labels)
        return {*skipped, *map(label_of, self.index().own_tasks)}

    def slots(
        self, index: TicketIndex, added: Sequence[str], of_tasks: Mapping[int, Slot]
    ) -> list[tuple[str | int, int | None]]:
        """Return all that has or gets a rank, from the top, with the `added` tickets.

        `of_tasks` has, by line, the slots of the `#agent` tasks that have tickets already.
        """
        added_at = end_of(index.document.blocks, HEADING)
        parsed = [
            *((line.task.line, Slot(ref, line.hidden.rank)) for ref, line in index.lines.items()),
            *((e.line, of_tasks.get(e.line, Slot(e.line))) for e in index.agent_tasks),
            *((added_at - 0.5, Slot(ref)) for ref in added),
        ]
        runs = [*((line, [slot]) for line, slot in parsed), *self._skipped_slots(index)]
        return list(chain.from_iterable(run for _, run in sorted(runs, key=itemgetter(0))))

    def _skipped_slots(
        self, index: TicketIndex
    ) -> Iterator[tuple[float, Iterable[tuple[str | int, int | None]]]]:
        """Yield the slots of each run of skipped items, after the line that stands in for it."""
        for line, places in self._skipped_runs(index):
            items = [self._skipped[place] for place in places]
            refs = chain.from_iterable(item.revisions for item in items)
            ranks = chain.from_iterable(item.ranks for item in items)
            yield line, zip(refs, ranks, strict=True)

    def idle_after_pass(
        self,
        index: TicketIndex,
        tickets: Mapping[str, Ticket],
        busy: Collection[int],
        added: Mapping[str, str],
        ranks: Mapping[str | int, int],
    ) -> dict[bytes, IdleItem]:
        """Return the items that are idle after a pass with these `busy` lines and `added` items."""
        idle = {self._digests[place]: item for place, item in self._skipped.items()}
        lines = {line.task.line: line for line in index.lines.values()}
        own_tasks = {task.line: task for task in index.own_tasks}
        for place, span in index.document.self_contained_items():
            own = [own_tasks[number] for number in span if number in own_tasks]
            inside = [lines[number] for number in span if number in lines]
            is_busy = any(number in busy for number in span)
            if not is_busy and (item := _as_idle(inside, own, tickets)):
                idle[self._digests[place]] = item
        for ref, text in added.items():
            if item := IdleItem.of_added(tickets[ref], ranks.get(ref)):
                idle[digest_of_item(text)] = item
        return idle


def _as_idle(
    lines: Sequence[TicketLine], own_tasks: Sequence[Task], tickets: Mapping[str, Ticket]
) -> IdleItem | None:
    """Return the record of an item, or None if nothing would tell that a ticket of it changed."""
    found = [tickets[line.ref] for line in lines if line.ref in tickets]
    if any(ticket.revision is None for ticket in found):
        return None
    revisions = dict.fromkeys(line.ref for line in lines) | {e.ref: e.revision for e in found}
    ranks = [line.hidden.rank for line in lines]
    return IdleItem(revisions, list(map(label_of, own_tasks)), ranks, _waiting(found))


def _waiting(tickets: Iterable[Ticket]) -> dict[str, Waiting]:
    return {ticket.ref: found for ticket in tickets if (found := Waiting.of(ticket))}


def digest_of_item(item: str) -> bytes:
    """Return a digest of an item, less the blank lines at its end, which apps add everywhere."""
    return blake2b(item.rstrip("\r\n").encode(), digest_size=16).digest()
