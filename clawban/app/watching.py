"""`clawban watch`: passes for as long as it runs, whatever fails in between."""

import signal
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from clawban.app import mirroring
from clawban.app.failures import explained
from clawban.app.project import open_project
from clawban.app.views import Json
from clawban.core.errors import ClawbanError, Code, TransientError
from mdbridge.sync.report import Report
from mdbridge.watch import PassResult, Watcher


def watch(
    start: Path, emit: Callable[[Json], None], settle: float | None, poll: float | None
) -> None:
    """Run until SIGINT or SIGTERM, telling `emit` of each event."""
    with open_project(start) as project:
        layout, path = project.layout, project.todo_file
        settle = project.config.settle if settle is None else settle
        poll = project.config.poll if poll is None else poll
    watcher = Watcher(path, layout.wake_file, settle=settle, poll=poll)
    with explained():
        try:
            lock = FileLock(layout.state_dir / "watch.lock").acquire(timeout=0)
        except Timeout:
            raise ClawbanError(
                Code.ALREADY_WATCHING,
                f"A watcher is already running on {path}.",
                "Leave it running, or stop it before you start another.",
            ) from None
        with lock:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: watcher.stop())
            emit({"event": "watching", "file": str(path), "settle": settle, "poll": poll})
            watcher.run(_Passes(start, emit).run)
    emit({"event": "stopped"})


class _Passes:
    """Reports a warning or a failure once, however many passes meet it."""

    def __init__(self, start: Path, emit: Callable[[Json], None]) -> None:
        self._start = start
        self._emit = emit
        self._warnings: list[str] = []
        self._failure: Code | None = None

    def run(self) -> PassResult:
        report = Report()
        failure = None
        try:
            # Opened anew each time, so that a changed config or deleted state does no harm.
            with open_project(self._start) as project:
                mirroring.run_pass(project, report)
        except ClawbanError as error:
            failure = error
        self._tell(report, failure)
        pause = failure.retry_after if isinstance(failure, TransientError) else None
        return PassResult(report.stamp if report.wrote_file else None, pause or 0)

    def _tell(self, report: Report, failure: ClawbanError | None) -> None:
        if self._failure and not failure:
            self._emit({"event": "recovered"})
        for step in report.steps:
            self._emit({"event": step.action, "ticket": step.ticket, "text": step.text})
        for warning in report.warnings:
            if warning not in self._warnings:
                self._emit({"event": "warning", "message": warning})
        if failure and failure.code is not self._failure:
            details = {"code": failure.code.value, "message": failure.message, "hint": failure.hint}
            self._emit({"event": "error", **details})
        self._warnings = report.warnings
        self._failure = failure.code if failure else None
