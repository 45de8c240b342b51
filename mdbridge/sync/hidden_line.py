"""The hidden line, which ties a task to its ticket and holds what was last written of it.

It travels with every copy of the file, so an old copy can be told from an edit with no other state.
It reads `v=2 t=TOKEN`, and then `NAME=VALUE` for whatever has no place in the token: a further
field, a further key of `share`, or a further state. docs/file-format.md has the layout.
"""

import hashlib
import re
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from functools import cache
from typing import ClassVar, Self, TypeVar

from mdbridge.sync.tracker import CLOSED, OFF_BOARD, Profile

GONE = "gone"
"""As a state: the tracker no longer knows the ticket."""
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
    "at, state, description sharing, is asking": 12,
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
_PACKED_BASES = ("title", "due", "after", "parent")
_PACKED_SHARES = ("description", "plan", "due")
_PACKED_STATES = 8
_SHARE_PREFIX = "share."

_Value = TypeVar("_Value")


class Sharing(IntEnum):
    """What becomes of an edit of the fields that one key of `share` covers."""

    OFF = 0
    """They were written while edits stayed in the file, so no edit of them is ever sent."""
    ON = 1
    PRIVATE = 2
    """They hold such an edit, which is not overwritten."""
    UNCLEAR = 3
    """They hold words that may or may not have been meant for the tracker."""


_SHARINGS = {str(each.value): each for each in Sharing}


def key_of(*parts: str) -> str:
    """Return sixteen hexadecimal digits that identify these texts."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def digest(text: str) -> str:
    """Return the six digits by which the hidden line remembers a text."""
    return key_of(text)[:6]


def title_digest(title: str) -> str:
    """Return the digest of a title. It is not `digest`, which marks the lines of older releases."""
    return digest(f"as typed\0{title}")


def short_digest(names: Iterable[str]) -> str | None:
    """Return four digits for a set of names, never all "f", or None for the empty set."""
    text = " ".join(sorted(names))
    return f"{int(digest(text), 16) % 0xFFFF:04x}" if text else None


@dataclass(frozen=True, slots=True)
class HiddenLine:
    """What a hidden line says. A value is None where it is not known, as after a lost line."""

    version: ClassVar[str] = "2"

    ticket: str
    """The ticket's ref."""
    state: str | None = None
    """As `Ticket.state` gives it, or GONE."""
    at: str | None = None
    """Dates the line by the tracker's clock, in hexadecimal milliseconds."""
    bases: Mapping[str, str] = field(default_factory=dict)
    """By a field's name, what `Field.base_of` made of the value that was last written."""
    shares: Mapping[str, Sharing] = field(default_factory=dict)
    """By key of `share`, those that are not OFF."""
    rank: int | None = None
    """Grows from line to line down the file. None while drags are not shared."""
    body: str | None = None
    """A digest of the description."""
    ask: str | None = None
    """The id of the question that the task shows: eight hexadecimal digits."""
    sent: str | None = None
    """Without `ask`, a digest of the answer that stands after `You:`."""
    talk: str | None = None
    """A digest of the bot's own text below the description."""
    cursor: str | None = None
    """A digest of the id of the newest comment that was taken into the conversation."""

    @classmethod
    def read(cls, words: Mapping[str, str], profile: Profile) -> "HiddenLine | None":
        """Read a line from its `NAME=VALUE` words. Return None if they name no ticket.

        A line of another board gets a ref that the profile does not own.
        """
        if not (token := _TOKEN.fullmatch(words.get("t", ""))):
            return None
        hidden = _unpacked(_ref_in(token, profile), _hex(token["pack"]), profile)
        for name, value in words.items():
            if name == "state":
                hidden = replace(hidden, state=value)
            elif name.startswith(_SHARE_PREFIX) and value in _SHARINGS:
                hidden = hidden.with_sharing(name.removeprefix(_SHARE_PREFIX), _SHARINGS[value])
            elif name not in ("v", "t", *_PACKED_BASES):
                hidden = hidden.with_base(name, value)
        return hidden

    def words(self, profile: Profile) -> dict[str, str]:
        """Return the `NAME=VALUE` words that `read` turns back into this line."""
        uid = self.ticket.rpartition("#")[2]
        name = f":{_base64(uid.replace('-', ''))}" if _UUID.fullmatch(uid) else f".{uid}."
        words = {"v": "2", "t": f"{_tag(profile.ids[0])}{name}{_base64(_packed(self, profile))}"}
        if self.state and self.state not in _packed_states(profile):
            words["state"] = self.state
        words |= {name: base for name, base in self.bases.items() if name not in _PACKED_BASES}
        further = (key for key in self.shares if key not in _PACKED_SHARES)
        return words | {f"{_SHARE_PREFIX}{key}": str(self.shares[key].value) for key in further}

    def sharing(self, key: str) -> Sharing:
        return self.shares.get(key, Sharing.OFF)

    def with_sharing(self, key: str, sharing: Sharing) -> Self:
        if sharing is self.sharing(key):
            return self
        return replace(self, shares=_without_empty({**self.shares, key: sharing}))

    def with_base(self, name: str, base: str | None) -> Self:
        if base == self.bases.get(name):
            return self
        return replace(self, bases=_without_empty({**self.bases, name: base}))

    def has_title(self, title: str) -> bool:
        """Tell whether this is the title that was last written, however its accents are saved."""
        return self._has_digest_of(title, title_digest) or self.has_released_title(title)

    def has_released_title(self, title: str) -> bool:
        """Tell the same of a line from 0.2.0 or before, when tags and markup were in no title."""
        return self._has_digest_of(title, digest)

    def _has_digest_of(self, title: str, digest_of: Callable[[str], str]) -> bool:
        spellings = (digest_of(title), digest_of(unicodedata.normalize("NFC", title)))
        return self.bases.get("title", "").startswith(spellings)

    def can_remember(self, name: str) -> bool:
        """Tell whether this format has a place for a field, for "order", or for "share"."""
        return True

    def is_other_base(self, new: "HiddenLine") -> bool:
        """Tell whether `new` has other values of the board's, and so needs a date of its own.

        Where the line stands, and a description that stays private, are not the board's.
        """
        has_new_body = new.body != self.body and new.sharing("description") is not Sharing.PRIVATE
        bases, new_bases = ({**each.bases, "parent": ""} for each in (self, new))
        return has_new_body or (new.state, new_bases) != (self.state, bases)

    @property
    def written_at(self) -> datetime | None:
        """A moment, by the tracker's clock, just after the last change that the line shows."""
        return _EPOCH + (int(self.at, 16) + 1) * _MILLISECOND if self.at else None

    def has_date(self, moment: datetime) -> bool:
        """Tell whether the line is dated at this very millisecond."""
        return (
            self.written_at is not None and timedelta() < self.written_at - moment <= _MILLISECOND
        )

    def dated(self, moment: datetime) -> Self:
        """Return the line as a new base. No two share a date, however coarse the clock is."""
        milliseconds = max((moment - _EPOCH) // _MILLISECOND, int(self.at or "0", 16) + 1)
        return replace(self, at=f"{milliseconds:x}")


def newest_date(text: str, profile: Profile) -> int:
    """Return the highest `at` among this board's hidden lines in a text, or 0 if it has none."""
    tags = set(map(_tag, profile.ids))
    tokens = map(_TOKEN.match, re.findall(rf"{re.escape(profile.bot)} v=2 t=(\S+)", text))
    starts = (token["pack"][:8] for token in tokens if token and token["board"] in tags)
    return max((int.from_bytes(b64decode(start)) >> 6 for start in starts), default=0)


def _ref_in(token: re.Match[str], profile: Profile) -> str:
    board = profile.board if token["board"] in map(_tag, profile.ids) else token["board"]
    uid = token["uid"] or re.sub(
        "(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", _hex(token["uuid"]), count=1
    )
    return f"{board}#{uid}"


def _unpacked(ref: str, digits: str, profile: Profile) -> HiddenLine:
    """Read the hexadecimal digits of a token, which `_WIDTHS` lays out."""
    parts = []
    for width in _WIDTHS.values():
        part, digits = digits[:width], digits[width:]
        parts.append(part if part.strip("f") else None)
    head, title, exchange, body, talk, cursor, place, days, after, parent = parts
    first, second = int(head or "0", 16), int(place or "0", 16)
    due = days and (_EPOCH.date() + timedelta(int(days, 16))).isoformat()
    sharings = map(Sharing, (first >> 1 & 3, second >> 2 & 3, second & 3))
    return HiddenLine(
        ticket=ref,
        state=next(iter(_packed_states(profile)[first >> 3 & 7 :]), None),
        at=f"{first >> 6:x}" if first >> 6 else None,
        bases=_without_empty(dict(zip(_PACKED_BASES, (title, due, after, parent), strict=True))),
        shares=_without_empty(dict(zip(_PACKED_SHARES, sharings, strict=True))),
        rank=second >> 4 or None,
        body=body,
        ask=exchange if first & 1 else None,
        sent=None if first & 1 else exchange,
        talk=talk,
        cursor=cursor,
    )


def _packed(hidden: HiddenLine, profile: Profile) -> str:
    """Return the hexadecimal digits of a token, which `_WIDTHS` lays out."""
    title, due, after, parent = map(hidden.bases.get, _PACKED_BASES)
    description_sharing, plan_sharing, due_sharing = map(hidden.sharing, _PACKED_SHARES)
    states = _packed_states(profile)
    state = states.index(hidden.state) if hidden.state in states else 0
    at = int(hidden.at or "0", 16) % 2**42
    first = at << 6 | state << 3 | description_sharing << 1 | bool(hidden.ask)
    second = (hidden.rank or 0) << 4 | plan_sharing << 2 | due_sharing
    days = (date.fromisoformat(due) - _EPOCH.date()).days if due else -1
    parts = [
        *(f"{first:012x}", title, hidden.ask or hidden.sent),
        *(hidden.body, hidden.talk, hidden.cursor),
        f"{second:06x}" if second else None,
        f"{days:04x}" if 0 <= days < 0xFFFF else None,
        *(after, parent),
    ]
    while len(parts) > _ALWAYS_WRITTEN and parts[-1] is None:
        parts.pop()
    widths = _WIDTHS.values()
    return "".join((part or "f" * n)[:n] for part, n in zip(parts, widths, strict=False))


def _packed_states(profile: Profile) -> list[str | None]:
    states: list[str | None] = [None, CLOSED, OFF_BOARD, GONE, *profile.stage_tags]
    return states[:_PACKED_STATES]


def _without_empty(values: Mapping[str, _Value | None]) -> dict[str, _Value]:
    return {name: value for name, value in values.items() if value}


@cache
def _tag(board_id: str) -> str:
    return _base64(key_of(board_id))[:3]


def _base64(digits: str) -> str:
    return b64encode(bytes.fromhex(digits)).decode().rstrip("=")


def _hex(text: str) -> str:
    return b64decode(f"{text}==").hex()
