"""The use cases that read or write the todo file."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING

from filelock import FileLock

from clawban.app.failures import explained
from clawban.app.outbox import open_outbox
from clawban.bridge.preview import PreviewTracker
from clawban.bridge.tracker import BoardTracker
from mdbridge import file
from mdbridge.errors import FileError
from mdbridge.sync.delivery import deliver
from mdbridge.sync.journal import Journal
from mdbridge.sync.outbox import Outbox
from mdbridge.sync.passes import Options, Pass
from mdbridge.sync.report import Report

if TYPE_CHECKING:
    from clawban.app.project import Project

_TRIES = 5


def sync(project: "Project", *, dry_run: bool = False, confirmed: bool = False) -> Report:
    """One whole pass, planned again if the person saves meanwhile."""
    report = Report()
    for _ in range(_TRIES):
        run_pass(project, report, dry_run=dry_run, confirmed=confirmed)
        if not report.overtaken:
            return report
    raise FileError(
        "file_conflict",
        f"{project.todo_file} kept changing, so it was not written. Its answers were sent.",
        "Run `clawban sync` again once the editing has stopped.",
    )


@explained()
def sync_once_settled(project: "Project") -> Report:
    """A pass that the person did not ask for, and so must not catch them typing."""
    with open_outbox(project) as outbox:
        _wait_out_save(project, outbox)
    return sync(project)


def run_pass(
    project: "Project", report: Report, *, dry_run: bool = False, confirmed: bool = False
) -> None:
    with _begin_pass(project, report, dry_run=dry_run) as current:
        current.run(Options(project.config.answered == "archive", confirmed, dry_run))


def record_answers(project: "Project") -> None:
    """Keep the file's answers safe from a stale save, without a call to the platform."""
    with _begin_pass(project, Report()) as current:
        current.record_answers()


def post_waiting_answers(project: "Project") -> Report:
    """The part of a pass that `next` needs. It never writes the file."""
    report = Report()
    with open_outbox(project) as outbox:
        _wait_out_save(project, outbox)
        try:
            with _begin_pass(project, report) as current:
                current.send_answers()
        except FileError as error:
            report.warn(f"{error.message} {error.hint}")
            deliver(tracker(project), outbox, outbox.waiting(), report)
    return report


def pass_lock(project: "Project") -> AbstractContextManager[object]:
    return FileLock(project.layout.state_dir / "pass.lock")


def tracker(
    project: "Project", warn: Callable[[str], None] | None = None, *, dry_run: bool = False
) -> BoardTracker:
    kind = PreviewTracker if dry_run else BoardTracker
    return kind(
        project.board, project.catalog, project.reopen_rule, warn or project.warnings.append
    )


def _wait_out_save(project: "Project", outbox: Outbox) -> None:
    if (stamp := file.stamp(project.todo_file)) != outbox.last_read:
        time.sleep(stamp.unsettled_for(project.config.settle))


@contextmanager
def _begin_pass(project: "Project", report: Report, *, dry_run: bool = False) -> Iterator[Pass]:
    with (
        pass_lock(project),
        open_outbox(project, dry_run=dry_run) as outbox,
        closing(Journal(project.layout.state_dir / "journal.db", dry_run=dry_run)) as journal,
    ):
        board = tracker(project, report.warn, dry_run=dry_run)
        yield Pass(project.todo_file, board, outbox, journal, report)
