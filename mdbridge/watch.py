"""Runs a sync whenever the todo file is saved, the watcher is woken, or it is time to poll."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal, NamedTuple

from watchdog import events
from watchdog.observers import Observer

from mdbridge import file
from mdbridge.errors import FileError
from mdbridge.file import Snapshot, Stamp, is_named_like_copy

_Signal = Literal["saved", "woken", "stop"]

_FILE_CHECK_SECONDS = 1
"""How often the stamp is checked, since a bind mount or a network drive reports no saves."""

_MOST_SAVES_KEPT = 30
"""Between two passes. Each holds the whole text."""

# Not the events of reading, which each pass would cause.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class NoFileEventsError(Exception):
    """The system refuses to report saves. `poll_file` does without."""


class PassResult(NamedTuple):
    """What a pass tells the watcher when it ends."""

    stamp: Stamp | None = None
    """The state in which the pass left the file, so that its own write is not taken for a save."""
    pause: float = 0
    """Seconds until the next poll, if not as many as usual."""


class Watcher:
    """Calls `run_pass` once the file has settled after a save, on a wake-up, and at each poll."""

    def __init__(
        self, path: Path, wake_file: Path, *, settle: float, poll: float, poll_file: bool = False
    ) -> None:
        self._path = path
        self._wake_file = wake_file
        self._settle = settle
        self._poll = poll
        self._poll_file = poll_file
        self._last_wake = file.stamp(wake_file)
        self._signals: SimpleQueue[_Signal] = SimpleQueue()
        self._saves: deque[Snapshot] = deque(maxlen=_MOST_SAVES_KEPT)

    def take_saves(self) -> list[Snapshot]:
        """Return each text that the file has had since the last call, but the one it has now."""
        saves = {save.stamp: save for save in (self._saves.popleft() for _ in self._saves.copy())}
        current = saves.pop(file.stamp(self._path), None)
        if current:  # A save may yet overwrite it before a pass has read it.
            self._saves.appendleft(current)
        return list(saves.values())

    def stop(self) -> None:
        """End `run` after the current pass. Safe to call from a signal handler."""
        self._signals.put("stop")

    def run(self, run_pass: Callable[[Stamp], PassResult], has_news: Callable[[], bool]) -> None:
        """Watch until `stop` is called.

        `run_pass` gets the stamp of the file that has settled. `has_news` is asked at least once a
        second, and starts a pass by returning True.
        """
        with nullcontext() if self._poll_file else self._file_events():
            self._loop(run_pass, has_news)

    @contextmanager
    def _file_events(self) -> Iterator[None]:
        """Turn the system's file events into signals, for the length of the block."""
        # Folders are watched, because a save by rename leaves the file's inode behind.
        meaning: dict[str, _Signal] = {
            os.path.realpath(self._path): "saved",
            str(self._path.parent.resolve() / self._path.name): "saved",
            os.path.realpath(self._wake_file): "woken",
        }
        observer = Observer()
        handler = _Forwarder(meaning, Path(os.path.realpath(self._path)), self._on_signal)
        self._wake_file.parent.mkdir(parents=True, exist_ok=True)
        # A missing folder may be on a drive that is away. The loop's own looks cover its file.
        for folder in filter(os.path.isdir, {os.path.dirname(path) for path in meaning}):
            observer.schedule(handler, folder, event_filter=_WRITES)
        try:
            observer.start()
        except OSError as error:
            observer.stop()
            raise NoFileEventsError(error.strerror or error) from error
        try:
            yield
        finally:
            observer.stop()
            observer.join()

    def _on_signal(self, signal: _Signal) -> None:
        if signal == "saved":
            self._keep_save()
        self._signals.put(signal)

    def _loop(self, run_pass: Callable[[Stamp], PassResult], has_news: Callable[[], bool]) -> None:
        known = file.stamp(self._path)
        due = time.monotonic()
        settled = due + known.unsettled_for(self._settle)
        while True:
            signals = self._receive(
                until=min(max(due, settled), time.monotonic() + _FILE_CHECK_SECONDS)
            )
            if "stop" in signals:
                return
            now = time.monotonic()
            # Events only prompt a look. The stamp decides, so a lost event loses no save.
            if (current := file.stamp(self._path)) != known:
                known, due, settled = current, now, now + self._settle
                self._keep_save()
            if any(["woken" in signals, self._finds_wake_up(), has_news()]):
                due = now
            if now >= max(due, settled):
                result = run_pass(known)
                known = result.stamp or known
                due = time.monotonic() + (result.pause or self._poll)

    def _keep_save(self) -> None:
        """Read the file at once, even during a pass, since the next save may follow any moment."""
        found = file.stamp(self._path)
        if found.size > 0 and all(save.stamp != found for save in self._saves.copy()):
            with suppress(FileError):
                self._saves.append(file.read(self._path))

    def _finds_wake_up(self) -> bool:
        """Whether the wake file has changed since the last call."""
        before, self._last_wake = self._last_wake, file.stamp(self._wake_file)
        return self._last_wake != before

    def _receive(self, until: float) -> set[_Signal]:
        """Wait for a signal until that time, and return all that have come."""
        try:
            signals = {self._signals.get(timeout=max(0, until - time.monotonic()))}
        except Empty:
            return set()
        while not self._signals.empty():
            signals.add(self._signals.get())
        return signals


class _Forwarder(events.FileSystemEventHandler):
    """Sends a signal for each event on the todo file, its conflict copies or the wake file."""

    def __init__(
        self, meaning: dict[str, _Signal], todo: Path, send: Callable[[_Signal], None]
    ) -> None:
        self._meaning = meaning
        self._todo = todo
        self._send = send

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if signal := self._meaning.get(path):
                self._send(signal)
            elif is_named_like_copy(os.path.basename(path), self._todo):
                self._send("woken")
