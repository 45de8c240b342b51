"""Keeps connections open for a command that polls, though it opens its board anew for each poll."""

from contextlib import ExitStack, closing
from typing import Protocol, TypeVar, cast


class _Session(Protocol):
    def close(self) -> None: ...


Session = TypeVar("Session", bound=_Session)


class Sessions(ExitStack):
    """One open connection of each class, for one thread. Leaving the context closes them all."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[type, object] = {}

    def get(self, kind: type[Session]) -> Session:
        """Return the one instance of this class, which is made at the first request."""
        if kind not in self._open:
            self._open[kind] = self.enter_context(closing(kind()))
        return cast(Session, self._open[kind])
