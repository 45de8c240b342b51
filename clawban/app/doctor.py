"""`clawban doctor`: finds what is wrong, and changes nothing.

The project is opened on a scratch copy of its state, so that the usual code can run unchanged.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from clawban import adapters
from clawban.app import config, doctor_file, views
from clawban.app.doctor_findings import Finding, notice, ok, problem
from clawban.app.doctor_scratch import copy_databases
from clawban.app.failures import explained
from clawban.app.layout import Layout
from clawban.app.project import Project
from clawban.app.views import Json
from clawban.core.errors import ClawbanError, Code


def diagnose(start: Path) -> Json:
    """With a problem, the document is the error of the first one. It always has `checks`."""
    with explained(), TemporaryDirectory(prefix="clawban-") as folder, ExitStack() as resources:
        checks = _Examination(start, Path(folder), resources).run()
    for check in checks:
        if check["status"] == "problem":
            first = ClawbanError(check["code"], check["message"], check["hint"])
            return views.error(first) | {"checks": checks}
    return views.ok(checks=checks)


class _Examination:
    def __init__(self, start: Path, scratch_home: Path, resources: ExitStack) -> None:
        self._start = start
        self._scratch_home = scratch_home
        self._resources = resources
        self._checks: list[Json] = []
        self._unusable: set[str] = set()
        """The checks that did not run to their end."""

    def run(self) -> list[Json]:
        self._run("config", self._check_config)
        self._run("state", self._check_state, "config")
        self._run("platform", self._check_platform, "config")
        self._run("file", lambda: doctor_file.check_file(self._todo_file), "config")
        self._run("copies", lambda: doctor_file.check_copies(self._todo_file), "config")
        self._run("tickets", lambda: doctor_file.check_tickets(self._project), "state", "file")
        self._run("watcher", self._check_watcher, "config")
        self._run("answers", lambda: doctor_file.check_answers(self._project), "state")
        self._run("steps", lambda: doctor_file.check_steps(self._project), "platform", "tickets")
        return self._checks

    def _run(self, name: str, check: Callable[[], Iterable[Finding]], *needs: str) -> None:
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
        return self._layout._replace(home=self._scratch_home)

    @cached_property
    def _config(self) -> config.Config:
        return config.load(self._scratch)

    @cached_property
    def _todo_file(self) -> Path:
        return self._layout.todo_file(self._config.file)

    @cached_property
    def _project(self) -> Project:
        return Project(self._scratch, self._resources)

    def _check_config(self) -> Iterator[Finding]:
        self._scratch.prepare_state_dir()
        self._scratch.remember_todo_file(self._todo_file)
        yield ok(f"{self._layout.config} is valid.")

    def _check_state(self) -> Iterator[Finding]:
        state_dir = self._layout.state_dir
        copy_databases(state_dir, self._scratch.state_dir)
        if self._config.adapter == "local" and not (state_dir / "board.db").exists():
            yield notice(
                f"There is no board.db in {state_dir}, so the local board starts empty.",
                "If it had tickets, restore that file from a backup.",
            )
        else:
            yield ok("No local database is damaged.")

    def _check_platform(self) -> Iterator[Finding]:
        adapter = self._config.adapter
        if adapter == "local":
            yield ok("The local board needs no CLI and no sign-in.")
            return
        site = adapters.Site(self._config.board, self._config.stages, self._scratch.state_dir)
        try:
            adapters.load(adapter, "setup").recheck(site)
        except ClawbanError as error:
            if error.code is not Code.USAGE:
                raise
            # What was a wrong flag in `setup` is now a config that the platform has outgrown.
            hint = f"{error.hint} Then run `clawban setup --force` again."
            raise ClawbanError(Code.INVALID_CONFIG, error.message, hint) from error
        yield ok(f"The {adapter} CLI works and is signed in. Permissions and mappings are right.")

    def _check_watcher(self) -> Iterator[Finding]:
        if _is_held(self._layout.watch_lock):
            yield ok("A watcher is running.")
        else:
            yield notice("No watcher is running.", "`clawban watch` keeps the file up to date.")


def _is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
