"""The hidden line, which ties a task to its ticket and holds what was last written of it.

It travels with every copy of the file, so an old copy can be told from an edit with no other state.
Format 2 is `v=2 t=BOARD.TICKET.PACK`, or `t=BOARD:TICKETPACK` if TICKET is a UUID in base64.
"""

import hashlib
import re
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from functools import cache
from typing import NamedTuple, Self

from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Profile

GONE = "gone"
"""As a stage: the tracker no longer knows the ticket."""
NO_ENTRY = "000000"
"""As a cursor: the ticket has had no comment."""
HIGHEST_RANK = 2**20 - 1

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{12})")
_B64 = "[A-Za-z0-9+/]"
_TOKEN = re.compile(
    rf"(?P<board>{_B64}{{3}})(?::(?P<uuid>{_B64}{{22}})|\.(?P<uid>\S+)\.)"
    rf"(?P<pack>{_B64}{{30}}(?:{_B64}{{4}}(?:{_B64}{{2}}(?:{_B64}{{3}}){{0,2}})?)?)"
)
# In hexadecimal digits. A part that is all "f" is empty, and the last four may be left off.
_WIDTHS = {
    "at, stage, sharing, is asking": 12,
    "title": 6,
    "ask or sent": 8,
    "body": 6,
    "talk": 6,
    "cursor": 6,
    "rank, plan sharing, due sharing": 6,
    "due": 4,
    "after": 4,
    "parent": 4,
}
_ALWAYS_WRITTEN = 6
_FORMAT_1_FIELDS = ("ticket", "ask", "turn", "stage", "title", "summary", "due", "seen", "at")


class Sharing(IntEnum):
    """What becomes of an edit of the description, the blockers or the due date."""

    OFF = 0
    """It was written while edits stayed in the file, so none of it is ever sent."""
    ON = 1
    PRIVATE = 2
    """It holds such an edit, which is not overwritten."""
    STRANDED = 3
    """It holds words that may or may not have been meant for the tracker."""


def digest(text: str) -> str:
    return step_key(text)[:6]


def short_digest(names: Iterable[str]) -> str | None:
    """Of a set, and None of the empty one. It is never all "f"."""
    text = " ".join(sorted(names))
    return f"{int(digest(text), 16) % 0xFFFF:04x}" if text else None


def step_key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


class Record(NamedTuple):
    """A field is None where it is not known, as after the hidden line was lost."""

    ticket: str
    version: int = 2
    stage: str | None = None
    """A ticket's state, or GONE."""
    title: str | None = None
    """A digest."""
    due: str | None = None
    at: str | None = None
    """Dates the line by the tracker's clock, in hexadecimal milliseconds."""
    ask: str | None = None
    """The id of the question that the task shows: eight hexadecimal digits."""
    sent: str | None = None
    """Without `ask`, a digest of the answer that stands after `You:`."""
    body: str | None = None
    """A digest of the description."""
    sharing: Sharing = Sharing.OFF
    talk: str | None = None
    """A digest of the bot's own text below the description."""
    cursor: str | None = None
    """A digest of the id of the newest comment that was taken into the conversation."""
    due_sharing: Sharing = Sharing.OFF
    plan_sharing: Sharing = Sharing.OFF
    after: str | None = None
    """A short digest of the ids in the line's `after:`."""
    parent: str | None = None
    """A short digest of the ticket under which the line stood."""
    rank: int | None = None
    """Grows from line to line down the file. None while drags are not shared."""

    # Format 1 alone.
    turn: str | None = None
    summary: str | None = None
    seen: str | None = None

    @classmethod
    def from_fields(cls, fields: Mapping[str, str], profile: Profile) -> Self | None:
        """None if the fields name no ticket. One of another board has a ref that is not owned."""
        if "ticket" in fields:
            values: dict[str, str] = {k: fields[k] for k in _FORMAT_1_FIELDS if k in fields}
            if not re.fullmatch("[0-9a-f]{1,11}", values.get("at", "0")):
                del values["at"]
            return cls(version=1, **values)  # type: ignore[arg-type]
        if not (token := _TOKEN.fullmatch(fields.get("t", ""))):
            return None
        board = profile.board if token["board"] in map(_tag, profile.ids) else token["board"]
        uid = token["uid"] or re.sub(
            "(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", _hex(token["uuid"]), count=1
        )
        digits, parts = _hex(token["pack"]), []
        for width in _WIDTHS.values():
            part, digits = digits[:width], digits[width:]
            parts.append(part if part.strip("f") else None)
        head, title, exchange, body, talk, cursor, place, due, after, parent = parts
        number, placing = int(head or "0", 16), int(place or "0", 16)
        return cls(
            ticket=f"{board}#{uid}",
            stage=next(iter(_stages(profile)[number >> 3 & 7 :]), None),
            title=title,
            due=due and (_EPOCH.date() + timedelta(int(due, 16))).isoformat(),
            at=f"{number >> 6:x}" if number >> 6 else None,
            ask=exchange if number & 1 else None,
            sent=None if number & 1 else exchange,
            body=body,
            sharing=Sharing(number >> 1 & 3),
            talk=talk,
            cursor=cursor,
            due_sharing=Sharing(placing & 3),
            plan_sharing=Sharing(placing >> 2 & 3),
            after=after,
            parent=parent,
            rank=placing >> 4 or None,
        )

    def to_fields(self, profile: Profile) -> dict[str, str]:
        if self.version == 1:
            return {name: value for name in _FORMAT_1_FIELDS if (value := getattr(self, name))}
        stages = _stages(profile)
        stage = stages.index(self.stage) if self.stage in stages else 0
        head = (
            int(self.at or "0", 16) % 2**42 << 6 | stage << 3 | self.sharing << 1 | bool(self.ask)
        )
        days = (date.fromisoformat(self.due) - _EPOCH.date()).days if self.due else -1
        placing = (self.rank or 0) << 4 | self.plan_sharing << 2 | self.due_sharing
        parts = [
            *(f"{head:012x}", self.title, self.ask or self.sent, self.body, self.talk, self.cursor),
            f"{placing:06x}" if placing else None,
            f"{days:04x}" if 0 <= days < 0xFFFF else None,
            *(self.after, self.parent),
        ]
        while len(parts) > _ALWAYS_WRITTEN and parts[-1] is None:
            parts.pop()
        digits = "".join(
            (part or "f" * width)[:width]
            for part, width in zip(parts, _WIDTHS.values(), strict=False)
        )
        uid = self.ticket.rpartition("#")[2]
        name = f":{_base64(uid.replace('-', ''))}" if _UUID.fullmatch(uid) else f".{uid}."
        return {"v": "2", "t": f"{_tag(profile.ids[0])}{name}{_base64(digits)}"}

    def has_title(self, title: str) -> bool:
        """Format 1 has a longer digest. Some editors save an accent apart from its letter."""
        spellings = (digest(title), digest(unicodedata.normalize("NFC", title)))
        return self.title is not None and self.title.startswith(spellings)

    @property
    def written_at(self) -> datetime | None:
        return _EPOCH + (int(self.at, 16) + 1) * _MILLISECOND if self.at else None

    def dated(self, moment: datetime) -> Self:
        """A new base. Two never share a date, however coarse the tracker's clock is."""
        milliseconds = max((moment - _EPOCH) // _MILLISECOND, int(self.at or "0", 16) + 1)
        return self._replace(at=f"{milliseconds:x}")


def _stages(profile: Profile) -> list[str | None]:
    return [None, CLOSED, OFF_BOARD, GONE, *profile.stage_tags]


@cache
def _tag(board_id: str) -> str:
    return _base64(step_key(board_id))[:3]


def _base64(digits: str) -> str:
    return b64encode(bytes.fromhex(digits)).decode().rstrip("=")


def _hex(text: str) -> str:
    return b64decode(f"{text}==").hex()
