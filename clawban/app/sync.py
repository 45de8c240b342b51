"""The use cases that read or write the todo file."""

import math
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from clawban.app.config import Config
from clawban.app.copies import ConflictCopies, CopiesRead
from clawban.app.drive import require_drive
from clawban.app.git import GitFile
from clawban.app.idle_items import items_of, open_idle_items
from clawban.app.kept_texts import KeptTexts
from clawban.app.layout import Layout
from clawban.app.origins import Origins
from clawban.bridge.catalog import Catalog
from clawban.bridge.profile import profile_of
from clawban.bridge.tracker import BoardTracker
from clawban.core.board import Board
from clawban.core.errors import ClawbanError, Code
from clawban.core.reopen import ReopenRule
from clawban.lock import Lock
from mdbridge import file, size_limits
from mdbridge.document import parse
from mdbridge.errors import FileError
from mdbridge.file import Settling, Snapshot, Stamp
from mdbridge.sync import archive, tidy
from mdbridge.sync.facts import Options
from mdbridge.sync.go_ahead import without_words
from mdbridge.sync.grace import GRACE_SECONDS, Grace
from mdbridge.sync.read.index import TicketIndex, read, read_whole
from mdbridge.sync.read.saves import hidden_lines_digest, note_save
from mdbridge.sync.read.skipping import IdleItems
from mdbridge.sync.read.todo import Todo
from mdbridge.sync.report import Event, Report
from mdbridge.sync.run import Result, run_pass, send_answers, send_kept_answers
from mdbridge.sync.state import State
from mdbridge.sync.untouched import untouched_items

_TIDY_ORDER = ("blocked", "inreview", "inprogress", "backlog")
_PATIENCE_IN_SETTLES = 3


class StillTypingError(Exception):
    """The file has not settled, and there is no more time to wait for it."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is still being edited, so its answers are left for later.")


class Sync:
    """Runs passes over one project's todo file, one at a time, and never against git."""

    def __init__(
        self,
        layout: Layout,
        config: Config,
        board: Board,
        catalog: Catalog,
        state: State,
        rule: ReopenRule,
    ) -> None:
        self._layout = layout
        self._config = config
        self._board = board
        self._catalog = catalog
        self._state = state
        self._rule = rule
        self._path = layout.todo_file(config.file)
        self._git = GitFile(self._path)
        self._archive = file.archive_of(self._path)
        self._texts = KeptTexts(layout, self._path)
        self._archive_texts = KeptTexts(layout, self._archive)
        self._copies_read = CopiesRead(layout.state_db, board.name)
        self._conflict_copies = ConflictCopies(self._path, profile_of(board))
        self._origins = Origins(layout.state_db, self._git, profile_of(board))
        self._lock = Lock(layout.pass_lock, Code.FILE_CONFLICT)

    def run(self, *, dry_run: bool = False, confirmed: bool = False) -> Report:
        """Run a pass over the file as it is, and another if the person saves meanwhile."""
        report = Report()
        self._run(report, dry_run=dry_run, confirmed=confirmed)
        return report

    def run_once_settled(self) -> Report:
        """Run a pass once the file has settled, since the person may still be typing."""
        report = Report()
        try:
            self._run(report, self._patient_settling())
        except StillTypingError as error:
            self._do_without_file(report, str(error))
        self._warn_if_too_large(report)
        return report

    def catch_up(self) -> Report:
        """Run a pass for an agent once the file has settled. Trouble with the file only warns."""
        report = Report()
        is_recent = time.time() - file.stamp(self._path).modified_ns / 1e9 < GRACE_SECONDS
        grace = Grace() if is_recent else None
        with self._doing_without_file(report):
            self._run(report, self._patient_settling(), grace=grace)
        if grace and math.isfinite(grace.seconds_left):
            self._state.record_synced(file.MISSING)  # So that a later call looks again.
            report.warn(f"A task that was just added to {self._path} waits a minute for `#me`.")
        return report

    def too_large_error(self, report: Report) -> ClawbanError | None:
        """Return an error if the file had no room for all that a pass had to show."""
        limit = f"{self._path} would have more than {size_limits.limits_in_words()}"
        if report.is_file_full:
            message = f"{limit}, so it is not updated. What you type in it is still sent."
        elif report.left_out:
            message = (
                f"The board is too large for the todo file: {limit}, so no ticket is added to it. "
                "Those that it holds are still synced."
            )
        else:
            return None
        hint = "move old parts of the file, such as the Bot Log, to another file."
        if self._config.mirror == "waiting":
            hint = f'"mirror" is "waiting" already, so close some tickets, or {hint}'
        else:
            hint = (
                f'Set "mirror": "waiting" in {self._layout.config}, which adds only the tickets '
                f"that wait for you. If that is not enough, {hint}"
            )
        return ClawbanError(Code.TOO_LARGE, message, hint)

    def try_pass(
        self,
        report: Report,
        settling: Settling | None = None,
        *,
        dry_run: bool = False,
        confirmed: bool = False,
        grace: Grace | None = None,
    ) -> Result | None:
        """Run one pass. If git is at work on the file, only send its answers, and return None.

        With `settling`, it may raise `StillTypingError`.
        """
        options = Options(
            archive=self._config.answered == "archive",
            confirmed=confirmed,
            dry_run=dry_run,
            share=self._config.share or (),
            only_waiting=self._config.mirror == "waiting",
            grace=grace,
        )
        if self._gives_way_to_git(report):
            if not dry_run:
                self._send_answers(report, settling)
                self._reopen(report)
            return None
        with self._reading(report, settling, options) as todo:
            if not dry_run:
                report.warn(*self._texts.see(todo.snapshot.text))
                report.warn(*self._archive_texts.see_if_resized())
            result = run_pass(todo, self.tracker(), self._state, report, options)
            if not (dry_run or report.overtaken):
                self._state.record_synced(report.stamp)
            is_new = todo.snapshot.stamp == file.MISSING and report.wrote_file
            if is_new and not self._git.is_tracked():
                self._git.keep_out()
            if not (dry_run or report.overtaken or report.is_file_full):
                self._texts.keep(result.text)
                self._origins.forget_settled(result.text, is_anything_held=bool(report.held))
            return result

    def keep_answers(self, settling: Settling) -> None:
        """Keep the file's answers safe from a stale save, without a call to the platform."""
        if not _is_passing_through(self._git):
            with self._reading(Report(), settling) as todo:
                todo.keep(self._state)

    def note_saves(self, saves: Iterable[Snapshot]) -> None:
        """Add to their views the saves that a later one has overwritten before any pass."""
        with self._lock:
            last_read_ns = self._state.last_read.modified_ns
            for save in (each for each in saves if each.stamp.modified_ns > last_read_ns):
                with suppress(FileError):  # The pass reports it, if the file still has the fault.
                    text = without_words(save.text)
                    items = items_of(text, self._layout, self._config, self._board)
                    note_save(save, items, self._state)

    def post_answers(self, settling: Settling | None = None) -> Report:
        """Post the file's answers, and leave its other edits and the file as they are."""
        report = Report()
        self._gives_way_to_git(report)
        with self._doing_without_file(report):
            self._send_answers(report, settling or self._patient_settling())
        return report

    def tidy(self, *, dry_run: bool = False) -> tuple[Report, list[tidy.Entry]]:
        """Sync, and then move the closed tickets to the archive and sort the others."""
        report = Report()
        if (synced := self._run(report, dry_run=dry_run)) is None:
            raise FileError(
                "file_conflict",
                f"{self._path} was not tidied, since git is in the middle of "
                f"{self._git.operation() or 'an operation'}.",
                "Finish or abort that, then run `clawban tidy` again.",
            )
        self._warn_if_too_large(report)
        profile, now = profile_of(self._board), datetime.now(UTC)

        def plan(text: str) -> tuple[str, tidy.Tidied]:
            tidied = tidy.tidy(read(parse(text), profile), _TIDY_ORDER, now, synced.waiting)
            if tidied.archived and not dry_run:
                self._add_to_archive(tidied.archived, now)  # First, so that a crash loses nothing.
            return tidied.text, tidied

        with self._lock:
            if dry_run:
                _, tidied = plan(synced.text)
            else:
                tidied = file.rewrite(self._path, plan, self._may_write)
                hidden_lines = hidden_lines_digest(tidied.text, profile.bot)
                self._state.record_tidied(tidied.dropped, hidden_lines)
                self._texts.keep(tidied.text)
                report.wrote_file |= bool(tidied.archived)
        report.warn(*tidied.warnings)
        return report, tidied.entries

    def index(self) -> TicketIndex:
        """Read the whole file, for a use case that only looks."""
        return read_whole(file.read(self._path).text, profile_of(self._board))

    def tracker(self) -> BoardTracker:
        return BoardTracker(self._board, self._catalog, self._rule)

    def _run(
        self,
        report: Report,
        settling: Settling | None = None,
        *,
        dry_run: bool = False,
        confirmed: bool = False,
        grace: Grace | None = None,
    ) -> Result | None:
        """Run a pass, and repeat it if a save overtakes it. Return None if git is at work."""
        for _ in range(file.TRIES):
            result = self.try_pass(
                report, settling, dry_run=dry_run, confirmed=confirmed, grace=grace
            )
            if result is None or not report.overtaken:
                return result
        raise FileError(
            "file_conflict",
            f"{self._path} kept changing, so it was not written. Its answers were sent.",
            "Run `clawban sync` again once the editing has stopped.",
        )

    def _add_to_archive(self, items: Sequence[str], now: datetime) -> None:
        """Write items to the archive. A new one is as private as the todo file."""
        is_new = not self._archive.exists()
        if is_new and not self._git.is_tracked():
            GitFile(self._archive).keep_out()

        def add(old: str) -> tuple[str, str]:
            text = archive.with_items(old, items, now)
            return text, text

        self._archive_texts.keep(file.rewrite(self._archive, add))
        if is_new:
            with suppress(OSError):
                shutil.copymode(self._path, self._archive)

    def _warn_if_too_large(self, report: Report) -> None:
        """Add a warning to the report if the todo file had no room for all that it should show."""
        if error := self.too_large_error(report):
            report.warn(f"{error.message} {error.hint}")

    def _gives_way_to_git(self, report: Report) -> bool:
        """Tell whether a git operation keeps the file from being written, and warn if so."""
        if operation := self._git.operation():
            report.warn(
                f"Git is in the middle of {operation}, so {self._path} is not written until that "
                "is over. Answers that you type in it are sent; all else waits."
            )
        return operation is not None

    def _may_write(self) -> bool:
        return self._git.operation() is None

    def _send_answers(self, report: Report, settling: Settling | None) -> None:
        """Send the file's answers, or only the stored ones if git has put this version there."""
        if _is_passing_through(self._git):
            self._send_kept_answers(report)
            return
        with self._reading(report, settling) as todo:
            send_answers(todo, self.tracker(), self._state, report)

    @contextmanager
    def _doing_without_file(self, report: Report) -> Iterator[None]:
        """Do without the file if it is still being edited, or cannot be read or written."""
        try:
            yield
        except StillTypingError as error:
            self._do_without_file(report, str(error))
        except FileError as error:
            self._do_without_file(report, f"{error.message} {error.hint}")

    def _do_without_file(self, report: Report, reason: str) -> None:
        """Warn why the file is not read, and send the answers that were stored earlier."""
        report.warn(reason)
        self._send_kept_answers(report)

    def _send_kept_answers(self, report: Report) -> None:
        with self._lock:
            send_kept_answers(self.tracker(), self._state, report)

    def _reopen(self, report: Report) -> None:
        """Run auto-reopen, and add an event to the report for each ticket that it moves."""
        self._catalog.refresh()
        reopened = self._catalog.reopen_answered(self._rule, report.warn)
        report.events += (Event("reopened", card.id, "") for card in reopened)

    def _recover(self, idle_items: IdleItems, options: Options) -> None:
        """Store the items that can be found idle without the parser."""
        with suppress(FileError):  # The pass reports it.
            text = file.read(self._path).text
            if found := untouched_items(text, self.tracker(), self._state, options):
                idle_items.replace({}, found)

    def _patient_settling(self) -> Settling:
        """Return a wait for the file to settle, which gives up after a few `settle` times."""
        return Settling(self._config.settle, patience=_PATIENCE_IN_SETTLES * self._config.settle)

    @contextmanager
    def _reading(
        self, report: Report, settling: Settling | None, options: Options | None = None
    ) -> Iterator[Todo]:
        """Hold the pass lock, and yield the file with its copies once they have settled.

        `options` are given for a whole pass.
        """
        dry_run = bool(options and options.dry_run)
        with (
            self._turn(report, settling) as stamps,
            open_idle_items(self._layout, self._config, self._board) as idle_items,
        ):
            # Answers are put on disk before any call to a platform, and this asks the board.
            if options and idle_items.is_lost and not self._board.calls_cost:
                self._recover(idle_items, options)
            copies = {path: stamp for path, stamp in stamps.items() if path != self._path}
            last_read = self._state.last_read
            was_read = last_read != file.MISSING
            require_drive(self._path, self._layout.home, self._layout.state_db, was_read=was_read)
            siblings = self._copies_read.changed(file.named_like_copies(self._path))
            todo = Todo(
                self._path,
                profile_of(self._board),
                idle_items,
                report,
                copies=list(copies),
                conflicts=self._conflict_copies.find(),
                provenance=lambda found: self._origins.of(
                    found.text, is_new=found.stamp != last_read, dry_run=dry_run
                ),
                may_write=self._may_write,
                is_by_git=self._git.was_written_by_git,
            )
            for path, stamp in stamps.items():
                if settling and file.stamp(path) != stamp:
                    raise StillTypingError(path)
            yield todo
            # A copy with a held answer is read each time, since the go-ahead may come.
            if copies and not all(each.is_in_file for each in todo.held_answers(self._state)):
                copies = {}
            if (copies or siblings) and not dry_run:
                self._copies_read.note({**copies, **siblings})

    @contextmanager
    def _turn(self, report: Report, settling: Settling | None) -> Iterator[dict[Path, Stamp]]:
        """Hold the pass lock, and yield the stamps of the file and of the copies that can be read.

        They are judged under the lock, since a save can land while another pass has it.
        """
        while True:
            with self._lock:
                stamps = {self._path: file.stamp(self._path), **self._copies_to_read()}
                left = self._unsettled(stamps, settling) if settling else {}
                if not (settling and left and settling.can_wait(max(left.values()))):
                    if self._path in left:
                        raise StillTypingError(self._path)
                    report.warn(*(str(StillTypingError(copy)) for copy in left))
                    yield {path: stamp for path, stamp in stamps.items() if path not in left}
                    return
            time.sleep(max(left.values()))

    def _unsettled(self, stamps: Mapping[Path, Stamp], settling: Settling) -> dict[Path, float]:
        """Return the seconds left for each file in which the person may be typing."""

        def is_whole(path: Path) -> bool:
            if path == self._path:
                return stamps[path] == self._state.last_read
            return not GitFile(path).is_edited()  # A new checkout.

        times = {path: settling.seconds_left(path, stamp) for path, stamp in stamps.items()}
        return {path: left for path, left in times.items() if left and not is_whole(path)}

    def _copies_to_read(self) -> dict[Path, Stamp]:
        """Return the todo file's copies in linked worktrees that may hold an unsent answer."""
        if not (copies := self._layout.copies_of(self._path)):
            return {}
        # A pass has to know whether an unsent answer still stands in any of them.
        if self._state.unsent():
            stamps = {copy: file.stamp(copy) for copy in copies}
        else:
            stamps = self._copies_read.changed(copies)
        return {c: stamp for c, stamp in stamps.items() if not _is_passing_through(GitFile(c))}


def _is_passing_through(todo: GitFile) -> bool:
    """Tell whether the file is a version that git has put there on its way to another."""
    return todo.operation() is not None and not todo.is_edited()
