"""A board for a dry run: it reads the real one, and keeps each write in memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, date, datetime, timedelta
from typing import Any

from clawban.core.board import Board, Changes, Queue
from clawban.core.marks import Mark
from clawban.core.tickets import Card, Comment, Move, Relative, Stage, Thread, Ticket
from mdbridge.sync.tracker import UNKNOWN_LABEL

_INSTANT = timedelta(microseconds=1)


class RehearsedBoard(Board):
    """Tickets read as the writes so far would have left them. Listings are the real board's."""

    def __init__(self, real: Board) -> None:
        self._real = real
        self.name, self.lasting_id, self.staging_hint = (
            real.name,
            real.lasting_id,
            real.staging_hint,
        )
        self.has_order, self.has_due_dates = real.has_order, real.has_due_dates
        self._created: dict[str, Card] = {}
        self._changed: dict[str, dict[str, Any]] = defaultdict(dict)
        """By uid, the fields of the card that were written."""
        self._nested: dict[str, tuple[Relative, str | None]] = {}
        """By uid, each ticket that was given a parent or lost one, with that parent's uid."""
        self._comments: dict[str, list[Comment]] = defaultdict(list)
        self._moves: dict[str, list[Move]] = defaultdict(list)

    # Reads that show the writes.

    def thread(self, name: str) -> Thread:
        created = self._created.get(name)
        return self._as_written(Thread(created, ()) if created else self._real.thread(name))

    def threads(self, cards: Sequence[Card]) -> Iterable[Thread]:
        real = self._real.threads([card for card in cards if card.uid not in self._created])
        created = (Thread(self._created[e.uid], ()) for e in cards if e.uid in self._created)
        return map(self._as_written, (*real, *created))

    def cards(self, names: Sequence[str]) -> Iterable[Card]:
        real = [name for name in names if name not in self._created]
        created = (self._created[name] for name in names if name in self._created)
        return map(self._card_as_written, (*(self._real.cards(real) if real else ()), *created))

    def moves(self, card: Card) -> Sequence[Move]:
        real = () if card.uid in self._created else self._real.moves(card)
        return [*real, *self._moves[card.uid]]

    def exact_name(self, uid: str) -> str:
        return uid if uid in self._created else self._real.exact_name(uid)

    # Reads and checks that are passed on.

    def ticket(self, name: str) -> Ticket:
        return self._real.ticket(name)

    def closed_cards(self) -> Iterable[Card]:
        return self._real.closed_cards()

    def changes(self, cursor: str | None) -> Changes:
        return self._real.changes(cursor)

    def queue(self) -> Queue:
        return self._real.queue()

    def count_unstaged(self) -> int:
        return self._real.count_unstaged()

    def find_created(self, mark: Mark) -> Card | None:
        return self._real.find_created(mark)

    def find_all_created(self, marks: Sequence[Mark]) -> Iterable[Card | None]:
        return self._real.find_all_created(marks)

    def can_set_body(self, card: Card) -> bool:
        return card.uid in self._created or self._real.can_set_body(card)

    # Writes.

    def transaction(self) -> AbstractContextManager[object]:
        return nullcontext()

    def add_comment(self, card: Card, text: str, mark: Mark) -> None:
        at = self._write(card).updated_at
        comment = Comment(mark.key, None, text, at, True, claimed_mark=mark, mine=True)
        self._comments[card.uid].append(comment)

    def move(self, card: Card, stage: Stage) -> Card:
        return card if card.stage is stage else self._move(card, stage)

    def close(self, card: Card) -> Card:
        return self._move(card, None)

    def cancel(self, card: Card) -> Card:
        return self._move(card, None, cancelled=True)

    def rename(self, card: Card, title: str) -> Card:
        self._real.require_title_fits(title)
        return self._write(card, title=title)

    def set_body(self, card: Card, body: str) -> Card:
        self._real.require_body_fits(body)
        return self._write(card, body=body)

    def set_due(self, card: Card, due: date | None) -> Card:
        return self._write(card, due=due)

    def set_parent(self, card: Card, parent: Card | None) -> None:
        self._nested[card.uid] = card.as_relative(), parent and parent.uid
        self._write(card, parent=parent and parent.as_relative())

    def add_blocker(self, card: Card, blocker: Card) -> None:
        self._write(card, blockers=(*(card.blockers or ()), blocker.as_relative()))

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        self._write(card, blockers=tuple(e for e in card.blockers or () if e.uid != blocker.uid))

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        """Do nothing, since no later step of a pass reads the order again."""

    def create(self, title: str, body: str, mark: Mark, stage: Stage = Stage.BACKLOG) -> Card:
        self._real.require_title_fits(title)
        self._real.require_body_fits(body)
        uid, now = f"rehearsed-{mark.key}", datetime.now(UTC)
        card = Card(UNKNOWN_LABEL, uid, title, body, stage, stage, False, None, now, mine=True)
        self._created[uid] = card = card._replace(comment_count=0, member=True)
        return card

    def _move(self, card: Card, stage: Stage | None, *, cancelled: bool = False) -> Card:
        moved = self._write(card, stage=stage, closed=stage is None, cancelled=cancelled)
        self._moves[card.uid].append(Move(stage, moved.updated_at))
        return moved

    def _write(self, card: Card, **values: Any) -> Card:
        """Change these fields, at a time after all others, whatever the platform's clock says."""
        at = max(datetime.now(UTC), self._card_as_written(card).updated_at + _INSTANT)
        self._changed[card.uid].update(values, updated_at=at)
        return self._card_as_written(card)

    def _as_written(self, thread: Thread) -> Thread:
        comments = (*thread.comments, *self._comments[thread.card.uid])
        return Thread(self._card_as_written(thread.card), comments)

    def _card_as_written(self, card: Card) -> Card:
        card = card._replace(**self._changed.get(card.uid, {}))
        if card.children is not None:
            staying = (each for each in card.children if each.uid not in self._nested)
            new = (child for child, parent in self._nested.values() if parent == card.uid)
            card = card._replace(children=self._relatives_as_written((*staying, *new)))
        if card.blockers is not None:
            card = card._replace(blockers=self._relatives_as_written(card.blockers))
        return card

    def _relatives_as_written(self, relatives: Iterable[Relative]) -> tuple[Relative, ...]:
        return tuple(
            each._replace(closed=new["closed"], cancelled=new["cancelled"])
            if "closed" in (new := self._changed.get(each.uid, {}))
            else each
            for each in relatives
        )
