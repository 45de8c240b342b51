import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime

from clawban.adapters import Site
from clawban.adapters.base import BaseBoard
from clawban.adapters.local import DATABASE, SPEC, USER_VARIABLE
from clawban.adapters.local.schema import MIGRATIONS
from clawban.adapters.positions import Spacing
from clawban.core.agent_names import with_agent
from clawban.core.board import Board, Changes, Queue, Spot
from clawban.core.errors import no_such_ticket, read_each
from clawban.core.marks import CLAIM_TAG, Mark
from clawban.core.tickets import Card, Comment, Link, Move, Relative, Stage, Thread, Ticket
from mdbridge.database import Database

_FIRST_PAGE = 20
_PAGE = 1000
_SPACING = Spacing(step=1)
_STAGES = {stage.word: stage for stage in Stage}
_NAME = re.compile(r"(?:t-|#)?(?P<number>[0-9]{1,18})(?:~(?P<birth>[a-z0-9]*))?")
"""With `~`, only the ticket that has this birth mark, or that has none if nothing follows."""

_ORDERS = {Stage.BACKLOG: "position, id", None: "updated_at DESC, id DESC"}
"""Of the backlog and of the closed tickets."""

_RELATED = {
    "parent": "tickets other WHERE other.id = tickets.parent",
    "child": "tickets other WHERE other.parent = tickets.id",
    "blocked-by": "blockers JOIN tickets other ON other.id = blocker WHERE ticket = tickets.id",
    "blocks": "blockers JOIN tickets other ON other.id = ticket WHERE blocker = tickets.id",
}
"""For each relation, where to find the `other` tickets of a row of `tickets`."""
_RELATIVES = """group_concat(
    other.id || ' ' || ifnull(other.birth, '') || ' ' || other.closed || ' ' || other.cancelled
)"""
_CARDS = f"""SELECT *,
    (SELECT count(*) FROM comments WHERE ticket = tickets.id) AS comment_count,
    (SELECT {_RELATIVES} FROM {_RELATED["parent"]}) AS parents,
    (SELECT {_RELATIVES} FROM {_RELATED["child"]}) AS children,
    (SELECT {_RELATIVES} FROM {_RELATED["blocked-by"]}) AS blockers
FROM tickets"""
_TEXT = f"""title || ' ' || body || ' ' || ifnull((
    SELECT group_concat(body, ' ') FROM comments
    WHERE ticket = tickets.id AND ifnull(mark, '') NOT GLOB '*:update:*:{CLAIM_TAG}'), '')"""
"""All that a search looks in."""
_UNBLOCKED = " AND ".join(
    f"""NOT EXISTS (SELECT 1 FROM blockers JOIN tickets other ON other.id = blocker
    WHERE ticket = tickets.{column} AND NOT other.closed)"""
    for column in ("id", "parent")  # With `IN`, SQLite would build a table for each row.
)


def open_board(site: Site) -> Board:
    return LocalBoard(site)


class LocalBoard(BaseBoard):
    platform = "SQLite"
    calls_cost = False
    staging_hint = "Add its stage tag in the todo file, or run `clawban start ID`."

    def __init__(self, site: Site) -> None:
        if not site.may_create:
            SPEC.require_database(site.state_dir)
        self._db = Database(site.state_dir / DATABASE, MIGRATIONS)
        if site.numbers_taken:
            self._db.execute(
                """INSERT INTO sqlite_sequence SELECT 'tickets', ?
                WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'tickets')""",
                (site.numbers_taken,),
            )
        self._state_names = site.stages
        self._user = os.environ.get(USER_VARIABLE) or "me"
        self.name = f"local:{self._db.value('SELECT id FROM board')}"

    def exact_name(self, uid: str) -> str:
        return uid if "~" in uid else f"{uid}~"

    def disconnect(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[object]:
        return self._db.transaction()

    def batch(self) -> AbstractContextManager[object]:
        return self._db.transaction()

    def ticket(self, name: str) -> Ticket:
        row = self._row(name)
        return Ticket(self._card(row), self._comments(row["id"]), links=self._links(row["id"]))

    def thread(self, name: str) -> Thread:
        row = self._row(name)
        return Thread(self._card(row), self._comments(row["id"]))

    def threads(self, cards: Sequence[Card]) -> Iterator[Thread]:
        return read_each(lambda card: Thread(card, self._comments(self._number(card))), cards)

    def cards(self, names: Sequence[str]) -> Iterator[Card]:
        return read_each(lambda name: self._card(self._row(name)), names)

    def closed_cards(self) -> list[Card]:
        return self._cards(f"closed ORDER BY {_ORDERS[None]}")

    def moves(self, card: Card) -> list[Move]:
        rows = self._db.execute(
            "SELECT stage, at FROM moves WHERE ticket = ? ORDER BY rowid", (self._number(card),)
        )
        return [Move(_STAGES.get(stage), datetime.fromisoformat(at)) for stage, at in rows]

    def changes(self, cursor: str | None) -> Changes:
        """The cursor is a revision with its stamp, which a restored board does not know."""
        latest = self._db.value(
            "SELECT number || ' ' || stamp FROM revisions ORDER BY number DESC LIMIT 1"
        )
        number, _, stamp = (cursor or "").partition(" ")
        if not self._db.value(
            "SELECT 1 FROM revisions WHERE number = ? AND stamp = ?", number, stamp
        ):
            return Changes(self._staged(), latest, complete=True)
        total = self._db.value("SELECT count(*) FROM tickets WHERE stage IS NOT NULL")
        cards = self._cards("revision > ?", int(number))
        return Changes(cards, latest, complete=False, total=total)

    def queue(self) -> Queue:
        in_progress = self._cards("stage = 'in-progress' ORDER BY id")
        return Queue(in_progress, self._backlog(), self._backlog(_UNBLOCKED))

    def backlog_at(self, spot: Spot) -> list[Card]:
        if spot == "top":
            return self._cards("stage = 'backlog' ORDER BY position, id LIMIT 1")
        upwards = "ORDER BY position DESC, id DESC"
        if spot == "bottom":
            return self._cards(f"stage = 'backlog' {upwards} LIMIT 1")
        row = self._row(self.exact_name(spot.uid))
        condition = f"stage = 'backlog' AND (position, id) <= (?, ?) {upwards} LIMIT 2"
        return self._cards(condition, row["position"], row["id"])[::-1]

    def search(
        self, stage: Stage | None, fits: Callable[[str], bool] | None, limit: int
    ) -> tuple[list[Card], int]:
        where = f"stage = '{stage.word}'" if stage else "stage IS NULL AND closed"
        order = _ORDERS.get(stage, "updated_at DESC, id")
        if fits is None:
            total = self._db.value(f"SELECT count(*) FROM tickets WHERE {where}")
            first = f"id IN (SELECT id FROM tickets WHERE {where} ORDER BY {order} LIMIT ?)"
            return self._cards(f"{first} ORDER BY {order}", min(limit, total)), total
        rows = self._db.execute(f"SELECT id, {_TEXT} FROM tickets WHERE {where} ORDER BY {order}")
        found = [str(number) for number, text in rows if fits(text)]
        return list(self.cards(found[:limit])), len(found)

    def count_unstaged(self) -> int:
        return int(
            self._db.value("SELECT count(*) FROM tickets WHERE stage IS NULL AND NOT closed")
        )

    def add_comment(self, card: Card, text: str, mark: Mark) -> None:
        self._db.execute(
            "INSERT INTO comments (ticket, author, body, mark) VALUES (?, ?, ?, ?)",
            (self._number(card), self._user, text, mark.encode()),
        )

    def _write_stage(self, card: Card, stage: Stage) -> Card:
        return self._update(card, "stage = ?, closed = 0", stage.word)

    def close(self, card: Card) -> Card:
        return self._update(card, "stage = NULL, closed = 1, cancelled = 0")

    def cancel(self, card: Card) -> Card:
        return self._update(card, "stage = NULL, closed = 1, cancelled = 1")

    def _write_title(self, card: Card, title: str) -> Card:
        return self._update(card, "title = ?", title)

    def _write_body(self, card: Card, body: str) -> Card:
        return self._update(card, "body = ?", body)

    def set_due(self, card: Card, due: date | None) -> Card:
        return self._update(card, "due = ?", due and due.isoformat())

    def set_parent(self, card: Card, parent: Card | None) -> None:
        self._update(card, "parent = ?", parent and self._number(parent))

    def add_blocker(self, card: Card, blocker: Card) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO blockers (ticket, blocker) VALUES (?, ?)",
            (self._number(card), self._number(blocker)),
        )

    def remove_blocker(self, card: Card, blocker: Relative) -> None:
        self._db.execute(
            "DELETE FROM blockers WHERE ticket = ? AND blocker = ?",
            (self._number(card), self._number(blocker)),
        )

    def reorder(self, card: Card, above: Card | None, below: Card | None) -> None:
        with self._db.transaction():
            if above and below:
                position = self._position_after(self._number(above))
            elif above:
                last = self._db.value("SELECT max(position) FROM tickets")
                position = _SPACING.between(last, None)
            else:
                first = self._db.value("SELECT min(position) FROM tickets")
                position = _SPACING.between(None, first)
            self._update(card, "position = ?", position)

    def create(self, title: str, body: str, mark: Mark, stage: Stage = Stage.BACKLOG) -> Card:
        added = self._db.execute(
            """INSERT INTO tickets (title, body, stage, assignee, author, create_key, position)
            VALUES (?, ?, ?, ?, ?, ?, (SELECT ifnull(max(position), 0) + 1 FROM tickets))""",
            (title, body, stage.word, self._user, self._user, mark.key),
        )
        return self._cards("id = ?", added.lastrowid)[0]

    def find_created(self, mark: Mark) -> Card | None:
        return next(iter(self._cards("create_key = ?", mark.key)), None)

    def _update(self, card: Card, assignments: str, *values: object) -> Card:
        number = self._number(card)
        self._db.execute(f"UPDATE tickets SET {assignments} WHERE id = ?", (*values, number))
        return self._cards("id = ?", number)[0]

    def _position_after(self, number: int) -> float:
        low = self._db.value("SELECT position FROM tickets WHERE id = ?", number)
        high = self._db.value(
            "SELECT min(position) FROM tickets WHERE position >= ? AND id != ?", low, number
        )
        if low < (middle := _SPACING.between(low, high)) != high:
            return middle
        # Positions are equal, or halving has used up the gap.
        rows = self._db.execute("SELECT id FROM tickets ORDER BY position, id").fetchall()
        self._db.executemany(
            "UPDATE tickets SET position = ? WHERE id = ?", enumerate(row["id"] for row in rows)
        )
        return self._position_after(number)

    def _number(self, card: Card | Relative) -> int:
        """Raises if the ticket is gone, even though another may have its number."""
        return int(self._row(self.exact_name(card.uid), "SELECT id, birth FROM tickets")["id"])

    def _row(self, name: str, select: str = _CARDS) -> sqlite3.Row:
        wanted = _NAME.fullmatch(name.strip().lower())
        query = f"{select} WHERE id = ?"
        rows: list[sqlite3.Row] = (
            self._db.execute(query, (int(wanted["number"]),)).fetchall() if wanted else []
        )
        if not (wanted and rows):
            raise no_such_ticket(name if wanted is None else f"T-{wanted['number']}")
        if wanted["birth"] not in (None, rows[0]["birth"] or ""):
            raise no_such_ticket(f"T-{wanted['number']}", "is gone, and another has its number")
        return rows[0]

    def _comments(self, number: int) -> tuple[Comment, ...]:
        rows = self._db.execute("SELECT * FROM comments WHERE ticket = ? ORDER BY id", (number,))
        return tuple(_comment(row, self._user) for row in rows)

    def _links(self, number: int) -> tuple[Link, ...]:
        return tuple(
            Link(relation, f"T-{row['id']}", row["title"], bool(row["closed"]))
            for relation, others in _RELATED.items()
            for row in self._db.execute(
                f"""SELECT other.id, other.title, other.closed
                FROM tickets, {others} AND tickets.id = ? ORDER BY other.id""",
                (number,),
            )
        )

    def _backlog(self, condition: str = "1") -> Iterator[Card]:
        after, page = (float("-inf"), 0), _FIRST_PAGE
        while rows := self._rows(
            f"""stage = 'backlog' AND (position, id) > (?, ?) AND {condition}
            ORDER BY position, id LIMIT ?""",
            *after,
            page,
        ):
            yield from map(self._card, rows)
            after, page = (rows[-1]["position"], rows[-1]["id"]), 2 * page

    def _staged(self) -> Iterator[Card]:
        """What changes between two pages is in the next `changes`."""
        after = 0
        while rows := self._rows("stage IS NOT NULL AND id > ? ORDER BY id LIMIT ?", after, _PAGE):
            yield from map(self._card, rows)
            after = rows[-1]["id"]

    def _cards(self, condition: str, *parameters: object) -> list[Card]:
        return [self._card(row) for row in self._rows(condition, *parameters)]

    def _rows(self, condition: str, *parameters: object) -> list[sqlite3.Row]:
        return self._db.execute(f"{_CARDS} WHERE {condition}", parameters).fetchall()

    def _card(self, row: sqlite3.Row) -> Card:
        stage = _STAGES.get(row["stage"])
        return Card(
            id=f"T-{row['id']}",
            uid=_uid(row["id"], row["birth"]),
            title=row["title"],
            body=row["body"],
            stage=stage,
            state="closed" if row["closed"] else "open",
            closed=bool(row["closed"]),
            cancelled=bool(row["cancelled"]),
            url=None,
            updated_at=datetime.fromisoformat(row["updated_at"]),
            assignees=(row["assignee"],) if row["assignee"] else (),
            mine=row["assignee"] == self._user,
            labels=(self._state_names[stage],) if stage else (),
            due=date.fromisoformat(row["due"]) if row["due"] else None,
            comment_count=row["comment_count"],
            author=row["author"],
            member=True,
            parent=next(iter(_relatives(row["parents"])), None),
            children=_relatives(row["children"]),
            blockers=_relatives(row["blockers"]),
        )


def _uid(number: int | str, birth: str | None) -> str:
    return f"{number}~{birth}" if birth else str(number)


def _relatives(listed: str | None) -> tuple[Relative, ...]:
    if not listed:
        return ()
    entries = (entry.split(" ") for entry in listed.split(","))
    return tuple(
        Relative(f"T-{number}", _uid(number, birth), closed != "0", cancelled != "0")
        for number, birth, closed, cancelled in sorted(entries, key=lambda each: int(each[0]))
    )


def _comment(row: sqlite3.Row, user: str) -> Comment:
    read = Comment(
        id=str(row["id"]),
        author=row["author"],
        body=row["body"],
        created_at=datetime.fromisoformat(row["created_at"]),
        member=True,
        claimed_mark=Mark.decode(row["mark"] or ""),
        mine=row["author"] == user,
    )
    return with_agent(read)
