"""Remembers which outsiders' tickets are vetted, so that one that has not changed costs no call."""

import time
from collections.abc import Sequence
from pathlib import Path

from clawban.bridge.catalog import FULL_READ_SECONDS
from clawban.core.board import Board
from clawban.core.tickets import Card
from clawban.core.vetting import find_unvetted
from mdbridge.database import Database

_TICKETS_AT_ONCE = 25
"""So many verdicts are stored together, so that the next try after a rate limit gets further."""

_MIGRATIONS = [
    (
        """CREATE TABLE verdicts (
            ref TEXT PRIMARY KEY,
            uid TEXT NOT NULL,
            version TEXT NOT NULL,
            is_vetted INTEGER NOT NULL,
            judged_at REAL NOT NULL
        )""",
    )
]


class Verdicts:
    def __init__(self, path: Path, board: Board) -> None:
        self._db = Database(path, _MIGRATIONS, part="verdicts")
        self._board = board

    def close(self) -> None:
        self._db.close()

    def find_unvetted(self, cards: Sequence[Card]) -> set[str]:
        """Return the uids of those that wait for a member, as `vetting.find_unvetted` does."""
        known = self._recall(cards)
        unvetted = {uid for uid, is_vetted in known.items() if not is_vetted}
        new = [card for card in cards if not card.member and card.uid not in known]
        for start in range(0, len(new), _TICKETS_AT_ONCE):
            unvetted |= self._judge(new[start : start + _TICKETS_AT_ONCE])
        return unvetted

    def last_unvetted(self) -> list[str]:
        """Return the uids that were last found unvetted. A listing may take some for a member's."""
        return [uid for (uid,) in self._db.execute("SELECT uid FROM verdicts WHERE NOT is_vetted")]

    def _recall(self, cards: Sequence[Card]) -> dict[str, bool]:
        """A verdict expires, since a new role or an unreported comment leaves the card as it is."""
        versions = {self._board.ref(card): _version(card) for card in cards}
        return {
            row["uid"]: bool(row["is_vetted"])
            for row in self._db.among("SELECT * FROM verdicts WHERE ref", versions)
            if row["version"] == versions[row["ref"]]
            and 0 <= time.time() - row["judged_at"] < FULL_READ_SECONDS
        }

    def _judge(self, cards: Sequence[Card]) -> set[str]:
        unvetted, now = find_unvetted(self._board, cards), time.time()
        rows = ((self._board.ref(c), c.uid, _version(c), c.uid not in unvetted, now) for c in cards)
        with self._db.transaction():
            self._db.execute("DELETE FROM verdicts WHERE judged_at < ?", (now - FULL_READ_SECONDS,))
            self._db.executemany("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?)", rows)
        return unvetted


def _version(card: Card) -> str:
    """Between them, these change with each comment and each move on every platform."""
    return f"{card.updated_at.isoformat()} {card.comment_count} {card.handle}"
