"""Locks between this machine's processes. A wait says who holds the lock, and has an end."""

import logging
import os
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from clawban.core.errors import Code, TransientError

SILENT_SECONDS = 5.0
PATIENCE_SECONDS = 120.0


class Lock:
    """A file lock that records who holds it. Its holder may take it again."""

    def __init__(self, path: Path, code: Code = Code.PLATFORM_ERROR) -> None:
        """`code` is that of the error when the wait is given up."""
        self._lock = FileLock(path)
        self._name = path.name
        self._code = code
        # Beside the lock, which each waiter empties.
        self._holder = path.with_suffix(".holder")

    def __enter__(self) -> None:
        if self.acquire(SILENT_SECONDS):
            return
        logging.getLogger("clawban").warning(
            "Waiting up to %g seconds for %s, which holds %s.",
            *(PATIENCE_SECONDS, self._describe_holder(), self._name),
        )
        if not self.acquire(PATIENCE_SECONDS):
            raise TransientError(
                self._code,
                f"Gave up after {PATIENCE_SECONDS:g} seconds of waiting for "
                f"{self._describe_holder()}, which holds {self._name}.",
                "Let it finish, or end it if it hangs. Then try again.",
            )

    def __exit__(self, *_: object) -> None:
        self.release()

    def acquire(self, seconds: float) -> bool:
        """Wait up to `seconds` for the lock, and tell whether it was taken."""
        try:
            self._lock.acquire(timeout=seconds)
        except Timeout:
            return False
        if self._lock.lock_counter == 1:
            # Only the command's name, since its arguments may be private.
            command = " ".join(["clawban", *filter(str.isalpha, sys.argv[1:2])])
            since = f"{datetime.now().astimezone():%H:%M:%S}"
            with suppress(OSError):
                self._holder.write_text(f"`{command}` (process {os.getpid()}, since {since})")
        return True

    def release(self) -> None:
        if self._lock.lock_counter == 1:
            with suppress(OSError):
                self._holder.unlink()
        self._lock.release()

    @property
    def is_held(self) -> bool:
        """Whether another process holds the lock. This takes a free lock for an instant."""
        if not os.path.exists(self._lock.lock_file):
            return False
        try:
            with self._lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _describe_holder(self) -> str:
        with suppress(OSError):
            if holder := self._holder.read_text():
                return holder
        return "another process"
