"""Keeps a worktree's conversation for a later call, apart from the person's own history."""

import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from clawban.work.agents.base import Call, Reply
from clawban.work.sandbox.home import Home


class Session(BaseModel):
    """A conversation, and the running totals that its agent last reported for it."""

    id: str
    dollars: float = 0
    tokens: int = 0


class _Record(Session):
    is_whole: bool
    """False while a call runs. After a kill, nobody knows what the agent's totals include."""


class SessionStore:
    """Holds one agent's newest session in a worktree, where no command can reach it."""

    def __init__(self, worktree: Path, agent: str) -> None:
        self.folder = Home(worktree).sessions / agent
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._record = self.folder / "session.json"

    @property
    def newest_id(self) -> str | None:
        """That of the last session to begin, even if its call was killed."""
        return record.id if (record := self._read()) else None

    def resumable(self, session_id: str | None) -> Session | None:
        """Return the session, if it is the one that is kept and its last call ended in order."""
        record = self._read()
        return record if record and record.is_whole and record.id == session_id else None

    def begin(self, session_id: str) -> None:
        self._write(_Record(id=session_id, is_whole=False))

    def keep(self, session: Session) -> None:
        self._write(_Record(**session.model_dump(), is_whole=True))

    def take(self, paths: Iterable[Path]) -> None:
        """Move a session's files here from the person's history."""
        for path in list(paths):
            shutil.move(path, self.folder / path.name)

    def _read(self) -> _Record | None:
        with suppress(FileNotFoundError, ValidationError):
            return _Record.model_validate_json(self._record.read_bytes())
        return None

    def _write(self, record: _Record) -> None:
        self._record.write_text(record.model_dump_json(), encoding="utf-8")


def resumed_or_fresh(
    call: Call, session: Session | None, attempt: Callable[[Call, Session | None], Reply]
) -> Reply:
    """Go on with `session`, and start afresh if that fails before the model has answered.

    `attempt` gets a call whose `prompt` is the one to send.
    """
    if session is None:
        return attempt(call, None)
    started = time.monotonic()
    reply = attempt(call._replace(prompt=call.follow_up or call.prompt), session)
    seconds_left = call.timeout_seconds - (time.monotonic() - started)
    if reply.problem is None or reply.tokens or reply.dollars or seconds_left <= 0:
        return reply
    return attempt(call._replace(timeout_seconds=seconds_left), None)
