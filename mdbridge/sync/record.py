"""The hidden line, which ties a task to its ticket and holds what was last written of it.

It travels with every copy of the file, so an old copy can be told from an edit with no other state.
"""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple, Self

VERSION = "1"

CLOSED = "closed"
OFF_BOARD = "none"


def digest(*parts: str, digits: int = 8) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:digits]


class Record(NamedTuple):
    """A field is None where it is not known, as after the hidden line was lost."""

    ticket: str
    ask: str | None = None
    """The id of the question that the task shows."""
    turn: str | None = None
    """Renewed at each archive, so that the same words typed again are a new answer."""
    stage: str | None = None
    """A stage tag, CLOSED or OFF_BOARD."""
    title: str | None = None
    """A digest, like `summary`."""
    summary: str | None = None

    @classmethod
    def from_fields(cls, fields: Mapping[str, str]) -> Self:
        return cls._make(fields.get(name) for name in cls._fields)

    def to_fields(self) -> dict[str, str]:
        return {name: value for name, value in self._asdict().items() if value is not None}
