"""Runs the checks in order, and skips those that depend on one that failed.

The project is opened on a scratch copy of its state, so that the usual code can run unchanged.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from clawban.app import views
from clawban.app.config import Config
from clawban.app.config.loading import load_config
from clawban.app.copies import ConflictCopies
from clawban.app.doctor import checks
from clawban.app.doctor.checks import Finding, ok, problem
from clawban.app.failures import explained
from clawban.app.layout import LOCAL_SETTINGS, Layout
from clawban.app.project import Project
from clawban.app.views import Json
from clawban.bridge.profile import profile_of
from clawban.core.errors import ClawbanError
from mdbridge.database import BUSY_TIMEOUT_SECONDS
from mdbridge.file import named_like_copies


def diagnose(start: Path) -> Json:
    """Run every check, and return the document of `clawban doctor`.

    With a problem, the document is the error of the first one. It always has `checks`.
    """
    with explained(), TemporaryDirectory(prefix="clawban-") as folder, ExitStack() as resources:
        results = _Examination(start, Path(folder), resources).run()
    for check in results:
        if check["status"] == "problem":
            first = ClawbanError(check["code"], check["message"], check["hint"])
            return views.error(first) | {"checks": results}
    return views.ok(checks=results)


class _Examination:
    """One run of all checks on a project."""

    def __init__(self, start: Path, scratch_home: Path, resources: ExitStack) -> None:
        self._start = start
        self._scratch_home = scratch_home
        self._resources = resources
        self._checks: list[Json] = []
        self._unusable: set[str] = set()
        """The checks that did not run to their end."""

    def run(self) -> list[Json]:
        self._run("config", self._check_config)
        self._run("share", lambda: checks.check_sharing(self._config), "config")
        self._run("state", self._check_state, "config")
        self._run("platform", lambda: checks.check_platform(self._config, self._scratch), "config")
        self._run("file", lambda: checks.check_file(self._todo_file), "config")
        self._run("copies", lambda: checks.check_copies(self._conflict_copies()), "config")
        self._run("tickets", lambda: checks.check_tickets(self._project), "state", "file")
        self._run("watcher", lambda: checks.check_watcher(self._layout), "config")
        self._run("answers", lambda: checks.check_answers(self._project), "state")
        self._run("steps", lambda: checks.check_steps(self._project), "platform", "tickets")
        return self._checks

    def _run(self, name: str, check: Callable[[], Iterable[Finding]], *needs: str) -> None:
        """Run one check and keep its findings, or skip it if a check that it `needs` failed."""
        if lacking := [need for need in needs if need in self._unusable]:
            self._unusable.add(name)
            findings = [Finding("skipped", f"Depends on: {', '.join(lacking)}.")]
        else:
            try:
                with explained():
                    findings = list(check())
            except ClawbanError as error:
                self._unusable.add(name)
                findings = [problem(error.code, error.message, error.hint)]
        self._checks += ({"name": name, **finding._asdict()} for finding in findings)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.find(self._start)

    @cached_property
    def _scratch(self) -> Layout:
        """The layout of the project's scratch copy, which the checks may change."""
        return Layout(self._layout.config, self._scratch_home)

    @cached_property
    def _config(self) -> Config:
        return load_config(self._scratch)

    @cached_property
    def _todo_file(self) -> Path:
        return self._layout.todo_file(self._config.file, self._layout.locate(LOCAL_SETTINGS))

    @cached_property
    def _project(self) -> Project:
        return Project(self._scratch, self._resources)

    def _conflict_copies(self) -> list[Path]:
        """Return the todo file's conflict copies. Without the state, their names have to do."""
        siblings = named_like_copies(self._todo_file)
        if not siblings or "state" in self._unusable:
            return siblings
        return ConflictCopies(self._todo_file, profile_of(self._project.board)).find()

    def _check_config(self) -> Iterator[Finding]:
        self._scratch.prepare_state_dir()
        self._scratch.remember_todo_file(self._todo_file)
        yield ok(f"{self._layout.config} is valid.")

    def _check_state(self) -> Iterator[Finding]:
        layout = self._layout
        lost = layout.spares.of_lost_files() if layout.spares else []
        _copy_databases([*layout.state_dir.glob("*"), *lost], self._scratch.state_dir)
        yield from checks.check_board_file(self._config, layout)
        yield from checks.check_spares(layout)


def _copy_databases(paths: Iterable[Path], target_dir: Path) -> None:
    """Copy the databases among `paths` into a folder, and raise if one is damaged.

    Each copy is whole even while another process writes.
    """
    for path in sorted(path for path in paths if path.suffix == ".db"):
        try:
            _copy(path, target_dir / path.name)
        except sqlite3.Error as error:
            raise sqlite3.DatabaseError(f"{path}: {error}") from error


def _copy(path: Path, target: Path) -> None:
    read_only = f"{path.as_uri()}?mode=ro"
    with (
        closing(sqlite3.connect(read_only, uri=True, timeout=BUSY_TIMEOUT_SECONDS)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        (verdict,) = original.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        original.backup(copy)
