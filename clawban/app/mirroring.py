"""The use cases that read or write the todo file.

The parser and the lock are slow to import, so they are imported only once the file must be read.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from clawban.bridge.tracker import BoardTracker
from mdbridge import file
from mdbridge.errors import FileError
from mdbridge.sync.delivery import deliver
from mdbridge.sync.outbox import Outbox
from mdbridge.sync.report import Report

if TYPE_CHECKING:
    from clawban.app.project import Project
    from mdbridge.sync.passes import Pass

_TRIES = 5


def sync(project: "Project", *, dry_run: bool = False) -> Report:
    """One whole pass, planned again if the person saves meanwhile."""
    report = Report()
    for _ in range(_TRIES):
        run_pass(project, report, dry_run=dry_run)
        if not report.overtaken:
            return report
    raise FileError(
        "file_conflict",
        f"{project.todo_file} kept changing, so it was not written. Its answers were sent.",
        "Run `clawban sync` again once the editing has stopped.",
    )


def run_pass(project: "Project", report: Report, *, dry_run: bool = False) -> None:
    archive = project.config.answered == "archive"
    tracker = _tracker(project, dry_run=dry_run)
    with _outbox(project) as outbox, _begin_pass(project, tracker, outbox, report) as current:
        (current.preview if dry_run else current.run)(archive=archive)


def post_waiting_answers(project: "Project") -> Report:
    """The part of a pass that `next` needs. It never writes the file."""
    report = Report()
    tracker = _tracker(project)
    with _outbox(project) as outbox:
        stamp = file.stamp(project.todo_file)
        if stamp != outbox.last_read:
            time.sleep(stamp.unsettled_for(project.config.settle))
            try:
                with _begin_pass(project, tracker, outbox, report) as current:
                    current.record_answers()
            except FileError as error:
                report.warn(f"{error.message} {error.hint}")
        deliver(tracker, outbox, report)
    return report


@contextmanager
def _begin_pass(
    project: "Project", tracker: BoardTracker, outbox: Outbox, report: Report
) -> Iterator["Pass"]:
    from filelock import FileLock

    from mdbridge.sync.passes import Pass

    with FileLock(project.layout.state_dir / "pass.lock"):
        yield Pass(project.todo_file, tracker, outbox, report)


def _tracker(project: "Project", *, dry_run: bool = False) -> BoardTracker:
    return BoardTracker(project.board, project.catalog, project.reopen_rule, dry_run=dry_run)


def _outbox(project: "Project") -> closing[Outbox]:
    return closing(Outbox(project.layout.state_dir / "sync.db"))
