"""`clawban watch`: syncs whenever the file or the board changes, whatever fails in between."""

import gc
import math
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from clawban.adapters.sessions import Sessions
from clawban.app import views
from clawban.app.config import Config
from clawban.app.failures import explained
from clawban.app.git import GitFile
from clawban.app.layout import Layout
from clawban.app.project import Project, open_project
from clawban.app.sync import StillTypingError
from clawban.app.views import Json
from clawban.core.errors import ClawbanError, Code, TransientError, WrongPasswordError
from clawban.core.pacing import Pace
from clawban.lock import Lock
from mdbridge import file
from mdbridge.sync.grace import Grace
from mdbridge.sync.report import News, Report
from mdbridge.watch import NoFileEventsError, PassResult, Watcher

_LONGEST_BACKOFF_POLLS = 8
_RETRY_SECONDS = 30
_SIGN_IN_PATIENCE_SECONDS = 24 * 3600
"""How long to go on polling while signed out. A sign-in may run out at night, and be renewed."""


def watch(
    start: Path,
    emit: Callable[[Json], None],
    settle: float | None,
    poll: float | None,
    *,
    poll_file: bool = False,
) -> None:
    """Run the watcher until SIGINT or SIGTERM, and pass each of its events to `emit`.

    `settle` and `poll` are seconds, and None takes the config's.
    """
    with open_project(start) as project:
        layout, path = project.layout, project.todo_file
        settle = project.config.settle if settle is None else settle
        poll = project.config.poll if poll is None else poll
    watcher = Watcher(path, layout.wake_file, settle=settle, poll=poll, poll_file=poll_file)
    with explained():
        lock = Lock(layout.watch_lock)
        # `doctor` holds the lock for an instant, to see whether it is free.
        if not lock.acquire(0.25):
            raise ClawbanError(
                Code.ALREADY_WATCHING,
                f"A watcher is already running on {path}.",
                "Leave it running, or stop it before you start another.",
            )
        with ExitStack() as held:
            held.callback(lock.release)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: watcher.stop())
            emit({"event": "watching", "file": str(path), "settle": settle, "poll": poll})
            gc.freeze()  # Keeps the modules out of each later collection.
            git_monitor = _GitMonitor(layout, path, settle)
            passes = _Passes(
                start, emit, poll, git_monitor, held.enter_context(Sessions()), watcher.take_saves
            )
            try:
                watcher.run(passes.run, git_monitor.has_news)
            except NoFileEventsError as error:
                raise ClawbanError(
                    Code.PLATFORM_ERROR,
                    f"The system gives no file events for {path}: {error}.",
                    "Run `clawban watch --poll-file`, which needs none.",
                ) from error
    emit({"event": "stopped"})


class _GitMonitor:
    """Notices what raises no file event: a save in another worktree's copy, or git finishing."""

    def __init__(self, layout: Layout, todo: Path, settle: float) -> None:
        self.settling = file.Settling(settle)
        self.write_is_owed = False
        """Whether the last pass could not write the file, because of git or a new save."""
        self._layout = layout
        self._todo = todo
        self._seen: object = None

    def has_news(self) -> bool:
        """Tell whether a copy or git's state has changed, or a write that had to wait can go."""
        try:
            copies = self._layout.copies_of(self._todo)
            markers = {path: GitFile(path).operation_markers() for path in (self._todo, *copies)}
        except OSError:
            return False  # The next poll says what is wrong.
        before, self._seen = self._seen, (self.settling.settled(copies), markers)
        # An operation can begin and end between two looks, with a pass in the middle.
        return self._seen != before or (self.write_is_owed and not markers[self._todo])


class _PassInputs(NamedTuple):
    """All that a pass depends on: the config, the todo file's stamp and the catalog's version."""

    config: Config
    stamp: file.Stamp
    catalog_version: int | None

    @classmethod
    def of(cls, project: Project) -> "_PassInputs":
        return cls(project.config, file.stamp(project.todo_file), project.catalog.version)


class _Passes:
    """Runs the watcher's passes, and decides how long to pause after each.

    It backs off while the platform is down, and reports each trouble once, not at every pass.
    """

    def __init__(
        self,
        start: Path,
        emit: Callable[[Json], None],
        poll: float,
        git_monitor: _GitMonitor,
        sessions: Sessions,
        take_saves: Callable[[], list[file.Snapshot]],
    ) -> None:
        self._take_saves = take_saves
        self._sessions = sessions
        self._git_monitor = git_monitor
        self._start = start
        self._emit = emit
        self._poll = poll
        self._pace = Pace(poll, self._warn)
        self._news = News()
        self._grace = Grace()
        self._emitted_troubles: set[str] = set()
        self._failure: Code | None = None
        self._last_inputs: _PassInputs | None = None
        """Those of the last pass, if it left nothing to do."""
        self._backoff_polls = 1
        self._rate_limited_until = 0.0
        self._signed_out_since = math.inf

    def run(self, settled: file.Stamp) -> PassResult:
        """Run one pass. `settled` is the stamp with which the todo file was seen to settle."""
        try:
            return self._run(settled)
        except StillTypingError:
            return PassResult()  # That save brings on a pass of its own.
        finally:
            gc.collect()  # The entry point makes this rare, which suits only a short command.

    def _run(self, settled: file.Stamp) -> PassResult:
        report = Report()
        failure = None
        settling = self._git_monitor.settling
        self._git_monitor.write_is_owed = False
        wait = self._rate_limited_until - time.monotonic()
        try:
            # Opened anew each time, so that a changed config or deleted state does no harm.
            with open_project(self._start, sessions=self._sessions) as project:
                settling.mark_settled(project.todo_file, settled)
                if saves := self._take_saves():
                    project.sync.note_saves(saves)
                if wait > 0:
                    project.sync.keep_answers(settling)
                    return PassResult(pause=self._pause_for_limit(wait))
                if self._has_nothing_changed(project):
                    self._pace.adjust(project.board.allowances())
                    return PassResult(pause=self._pace.seconds)
                failure = self._sync(project, report)
        except ClawbanError as error:
            failure = error
        self._emit_events(report, failure)
        return PassResult(report.stamp if report.wrote_file else None, self._pause(failure))

    def _sync(self, project: Project, report: Report) -> ClawbanError | None:
        """Sync and notify. Return an error if the file had no room for all its tickets."""
        result = project.sync.try_pass(report, self._git_monitor.settling, grace=self._grace)
        self._pace.adjust(project.board.allowances())
        report.warn(*project.warnings)
        too_large = project.sync.too_large_error(report)
        self._git_monitor.write_is_owed = result is None or report.overtaken
        if result is None:
            project.notify(report)
        elif not report.overtaken:
            inputs = _PassInputs(project.config, report.stamp, project.catalog.version_read)
            if project.notify(report) and not report.held:
                self._last_inputs = inputs
        return too_large

    def _has_nothing_changed(self, project: Project) -> bool:
        """Tell whether the last pass left nothing to do, and its inputs are still the same.

        This spares a poll that finds no change the parsing of the file.
        """
        inputs, self._last_inputs = self._last_inputs, None
        if inputs is None or inputs != _PassInputs.of(project) or project.may_have_answers():
            return False
        project.catalog.look_ahead()
        if inputs != _PassInputs.of(project) or project.catalog.has_unexamined:
            return False
        self._last_inputs = inputs
        return True

    def _pause(self, failure: ClawbanError | None) -> float:
        """Return the seconds until the next poll, which grow while an outage lasts."""
        if self._gives_up_signing_in(failure):
            self._warn(
                "The watcher has stopped trying to sign in. Once that is put right, save the "
                "todo file, or restart the watcher if its variables have changed."
            )
            return math.inf
        if not (failure and failure.is_outage):
            self._backoff_polls = 1
            return min(self._pace.seconds, self._grace.seconds_left)
        self._backoff_polls = min(2 * self._backoff_polls, _LONGEST_BACKOFF_POLLS)
        if isinstance(failure, TransientError) and failure.retry_after:
            self._rate_limited_until = time.monotonic() + failure.retry_after
            return self._pause_for_limit(failure.retry_after)
        return max(self._backoff_polls * self._poll, self._pace.seconds)

    def _pause_for_limit(self, wait: float) -> float:
        """Return the seconds to pause for a rate limit that ends in `wait` seconds.

        What was typed must not sit out a long poll, nor take each call as it is freed.
        """
        return max(wait, min(self._poll, _RETRY_SECONDS))

    def _gives_up_signing_in(self, failure: ClawbanError | None) -> bool:
        """Tell whether to stop polling: the password is wrong, or sign-in has failed for a day."""
        if not (failure and failure.code is Code.NOT_AUTHENTICATED):
            self._signed_out_since = math.inf
            return False
        now = time.monotonic()
        self._signed_out_since = min(self._signed_out_since, now)
        is_overdue = now - self._signed_out_since >= _SIGN_IN_PATIENCE_SECONDS
        return is_overdue or isinstance(failure, WrongPasswordError)

    def _warn(self, message: str) -> None:
        self._emit({"event": "warning", "message": message})

    def _emit_events(self, report: Report, failure: ClawbanError | None) -> None:
        """Emit those of a pass's steps, warnings, held edits and errors that are new."""
        if self._failure and not failure:
            self._emit({"event": "recovered"})
        report.events = self._news.among(report.events)
        troubles = [
            *views.held(report),
            *({"event": "warning", "message": w} for w in report.warnings),
        ]
        for event in (
            *views.steps(report),
            *(t for t in troubles if repr(t) not in self._emitted_troubles),
        ):
            self._emit(event)
        if failure and failure.code is not self._failure:
            details = {"code": failure.code.value, "message": failure.message, "hint": failure.hint}
            self._emit({"event": "error", **details})
        # A pass that failed may not have come as far as the troubles that are still there.
        self._emitted_troubles = set(map(repr, troubles)) | (
            self._emitted_troubles if failure else set()
        )
        self._failure = failure.code if failure else None
