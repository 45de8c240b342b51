"""The hidden line, which ties a task to its ticket and holds what was last written of it.

It travels with every copy of the file, so an old copy can be told from an edit with no other state.
"""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

VERSION = "1"

GONE = "gone"
"""As a stage: the tracker no longer knows the ticket."""
PERSONS = "own"
"""As a summary: the person wrote the description, so it is never rewritten."""

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def digest(text: str) -> str:
    return step_key(text)[:8]


def step_key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


class Record(NamedTuple):
    """A field is None where it is not known, as after the hidden line was lost."""

    ticket: str
    ask: str | None = None
    """The id of the question that the task shows."""
    turn: str | None = None
    """Renewed at each archive, so that the same words typed again are a new answer."""
    stage: str | None = None
    """An item's state, or GONE."""
    title: str | None = None
    """A digest, like `summary`."""
    summary: str | None = None
    due: str | None = None
    seen: str | None = None
    """The id of the newest suggestion that was shown."""
    at: str | None = None
    """Dates `stage` and `title` by the tracker's clock, in hexadecimal milliseconds."""

    @classmethod
    def from_fields(cls, fields: Mapping[str, str]) -> Self:
        record = cls._make(map(fields.get, cls._fields))
        return (
            record if re.fullmatch("[0-9a-f]{1,11}", record.at or "0") else record._replace(at=None)
        )

    def to_fields(self) -> dict[str, str]:
        return {name: value for name, value in zip(self._fields, self, strict=True) if value}

    @property
    def written_at(self) -> datetime | None:
        return _EPOCH + (int(self.at, 16) + 1) * _MILLISECOND if self.at else None

    def dated(self, moment: datetime) -> Self:
        """A new base. Two never share a date, however coarse the tracker's clock is."""
        milliseconds = max((moment - _EPOCH) // _MILLISECOND, int(self.at or "0", 16) + 1)
        return self._replace(at=f"{milliseconds:x}")
