"""Which of the file's top-level items are at rest, so that a pass costs only what changed.

An item is at rest if a pass found nothing to do with it and nothing to say of it. It stays so
until its text or one of its tickets changes. Losing this memory costs one slow pass.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from mdbridge.database import Database
from mdbridge.document import cut_items
from mdbridge.sync.boxes import parse_mended
from mdbridge.sync.order import Slot
from mdbridge.sync.read import TicketIndex, mend, named_tickets, read
from mdbridge.sync.ticket_line import label_of
from mdbridge.sync.tracker import Profile, Ticket

_MIGRATIONS = [
    (
        "CREATE TABLE resting_scope (scope TEXT NOT NULL)",
        """CREATE TABLE resting_items (digest BLOB PRIMARY KEY, rest TEXT NOT NULL)
        WITHOUT ROWID""",
    )
]


class Rest(NamedTuple):
    """All that the rest of one item depends on, but for its text."""

    revisions: Mapping[str, int | None]
    """Of its tickets, by ref."""
    labels: Collection[str]
    """The first words of the person's own tasks in it, one of which may be a ticket's id."""
    ranks: Sequence[int | None]
    """Those in its hidden lines, in the order of `revisions`."""
    waiting: Mapping[str, str]
    """By ref, the labels of those of its tickets that have an open question."""


class Memory:
    def __init__(self, path: Path, scope: str) -> None:
        """`scope` stands for the code and the settings. When it changes, all is forgotten."""
        self._db = Database(path, _MIGRATIONS, part="resting items")
        self._scope = scope

    def close(self) -> None:
        self._db.close()

    def recall(self) -> dict[bytes, Rest]:
        if not self._is_in_scope():
            return {}
        rows = self._db.execute("SELECT * FROM resting_items").fetchall()
        rests = json.loads(f"[{','.join(row[1] for row in rows)}]")  # Far faster than row by row.
        return {row[0]: Rest(*rest) for row, rest in zip(rows, rests, strict=True)}

    def replace(self, old: Mapping[bytes, Rest], new: Mapping[bytes, Rest]) -> None:
        """`old` is what `recall` gave."""
        with self._db.transaction():
            if not self._is_in_scope():
                self._db.execute("DELETE FROM resting_items")
                self._db.execute("DELETE FROM resting_scope")
                self._db.execute("INSERT INTO resting_scope VALUES (?)", (self._scope,))
            self._db.executemany(
                "DELETE FROM resting_items WHERE digest = ?", ((key,) for key in old.keys() - new)
            )
            self._db.executemany(
                "REPLACE INTO resting_items VALUES (?, ?)",
                ((key, json.dumps(rest)) for key, rest in new.items() if old.get(key) != rest),
            )

    def _is_in_scope(self) -> bool:
        return bool(self._db.value("SELECT scope = ? FROM resting_scope", self._scope))


class Items:
    """A file's text, of which only the items that are awake get parsed."""

    def __init__(self, text: str, recalled: Mapping[bytes, Rest], profile: Profile) -> None:
        self._profile = profile
        self._texts = cut_items(text)
        self._digests = list(map(_digest, self._texts))
        self._asleep = {
            place: rest for place, key in enumerate(self._digests) if (rest := recalled.get(key))
        }
        for place, item in enumerate(self._texts):
            if place not in self._asleep and (mended := mend(item)) != item:
                self._texts[place], self._digests[place] = mended, _digest(mended)
        self._index: TicketIndex | None = None
        self._places: dict[str, int] = {}
        """By ref, where each ticket is that is asleep."""
        self._labelled: dict[str, list[int]] = defaultdict(list)
        copied = set()
        for place, rest in self._asleep.items():
            for ref in rest.revisions:
                if (first := self._places.setdefault(ref, place)) != place:
                    copied |= {first, place}
            for label in rest.labels:
                self._labelled[label].append(place)
        self._wake(copied)

    def index(self) -> TicketIndex:
        while self._index is None:
            document = parse_mended(self._texts, self._asleep)
            for place in document.places:  # Their texts may have been mended.
                self._digests[place] = _digest(self._texts[place])
            self._wake(document.places)
            self._index = read(document, self._profile, self._places)
            # A ticket may be in the file a second time, in an item that has not changed.
            self.wake(named_tickets(document, self._profile))
        return self._index

    def changed(self, revisions: Mapping[str, int]) -> list[str]:
        """The tickets that are no longer as they were when their items came to rest."""
        return [
            ref
            for rest in self._asleep.values()
            for ref, revision in rest.revisions.items()
            if revisions.get(ref) != revision
        ]

    def wake(self, names: Iterable[str]) -> None:
        """Have the items parsed that hold a ticket with such a ref, or a task with such a label."""
        for name in list(names):
            self._wake(self._labelled.get(name, ()))
            if name in self._places:
                self._wake([self._places[name]])

    def _wake(self, places: Iterable[int]) -> None:
        for place in places:
            if rest := self._asleep.pop(place, None):
                self._index = None
                for ref in rest.revisions:
                    self._places.pop(ref, None)

    def is_asleep(self, ref: str) -> bool:
        return ref in self._places

    def waiting(self) -> dict[str, str]:
        """By ref, the labels of the tickets that are asleep and have an open question."""
        asking = (rest.waiting for rest in self._asleep.values() if rest.waiting)
        return {ref: label for each in asking for ref, label in each.items()}

    def labels(self) -> set[str]:
        """The first words of all the person's own tasks."""
        asleep = (label for rest in self._asleep.values() for label in rest.labels)
        return {*asleep, *map(label_of, self.index().own_tasks)}

    def slots(
        self, index: TicketIndex, added: Sequence[str], added_at: int
    ) -> list[tuple[str | int, int | None]]:
        """All that has or gets a rank, from the top. `added_at` is where new items go."""
        awake = [
            *((line.task.line, Slot(ref, line.record.rank)) for ref, line in index.lines.items()),
            *((task.line, Slot(task.line)) for task in index.agent_tasks),
            *((added_at - 0.5, Slot(ref)) for ref in added),
        ]
        runs = [*((line, [slot]) for line, slot in awake), *self._slots_asleep(index)]
        return list(chain.from_iterable(run for _, run in sorted(runs, key=itemgetter(0))))

    def _slots_asleep(
        self, index: TicketIndex
    ) -> Iterator[tuple[float, Iterable[tuple[str | int, int | None]]]]:
        """Each run of items with the line that stands in for it."""
        spans = index.document.places
        for above, below in pairwise([-1, *spans, len(self._texts)]):
            places = range(above + 1, below)
            rests = list(filter(None, map(self._asleep.get, places)))
            refs = chain.from_iterable(rest.revisions for rest in rests)
            ranks = chain.from_iterable(rest.ranks for rest in rests)
            yield spans[above].stop if above in spans else 0, zip(refs, ranks, strict=True)

    def at_rest(
        self,
        index: TicketIndex,
        tickets: Mapping[str, Ticket],
        busy: Collection[int],
        added: Mapping[str, str],
        ranks: Mapping[str | int, int],
    ) -> dict[bytes, Rest]:
        """After a pass that had to do with the `busy` lines, and wrote the `added` items by ref."""
        resting = {self._digests[place]: rest for place, rest in self._asleep.items()}
        lines = {line.task.line: line for line in index.lines.values()}
        own_tasks = {task.line: task for task in index.own_tasks}
        for place, span in index.document.self_contained_items():
            if any(number in busy for number in span):
                continue
            revisions: dict[str, int | None] = {}
            for line in (lines[number] for number in span if number in lines):
                ticket = tickets.get(line.record.ticket)
                revisions[line.record.ticket] = ticket.revision if ticket else None
                if ticket and ticket.revision is None:
                    break  # It is not listed, so nothing would tell of a change.
            else:
                own_ranks = [index.lines[ref].record.rank for ref in revisions]
                labels = [label_of(own_tasks[number]) for number in span if number in own_tasks]
                waiting = _waiting(tickets[ref] for ref in revisions if ref in tickets)
                resting[self._digests[place]] = Rest(revisions, labels, own_ranks, waiting)
        for ref, text in added.items():
            if (revision := tickets[ref].revision) is not None:
                waiting = _waiting([tickets[ref]])
                resting[_digest(text)] = Rest({ref: revision}, [], [ranks.get(ref)], waiting)
        return resting


def _waiting(tickets: Iterable[Ticket]) -> dict[str, str]:
    return {ticket.ref: ticket.label for ticket in tickets if ticket.open_question}


def _digest(item: str) -> bytes:
    """Blank lines after an item mean nothing, and apps add them to whole lists at once."""
    return blake2b(item.rstrip("\r\n").encode(), digest_size=16).digest()
