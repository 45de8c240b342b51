"""The repository, settings and folders that all of a project's work shares."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import ValidationError

from clawban.app.config.loading import load_config, load_values
from clawban.app.config.model import SETTLE_SECONDS
from clawban.app.config.work import WorkSettings
from clawban.app.layout import Checkout, Layout, is_agents_worktree
from clawban.core.errors import ClawbanError, Code
from clawban.forges.git import LocalGit, RemoteGit
from clawban.forges.github.forge import GitHub
from clawban.forges.port import Delivery, Forge, PullStatus, Trust
from clawban.upgrade.paths import old_worktrees_folder
from clawban.work.git.included import IncludedFiles
from clawban.work.git.repository import Repository, top_folder
from clawban.work.git.secret_files import SecretFiles
from clawban.work.git.trees import Tree
from clawban.work.git.worktree import Worktree
from clawban.work.git.worktrees_folder import worktrees_folder
from clawban.work.hooks import SandboxedHooks
from clawban.work.ledger import Ledger
from clawban.work.package import Package
from clawban.work.sandbox import Sandbox
from mdbridge.file import archive_of


class Workspace:
    def __init__(self, start: Path, **overrides: object) -> None:
        top = top_folder(start)
        self.start = _outside_agents_worktree(start)
        found = Layout.search(self.start)
        self.layout = found or Layout.at(_outside_agents_worktree(top))
        if self.layout.locate("state.db") != self.layout.state_db:  # Git has cleaned it away.
            self.layout.prepare_state_dir()
        self._config = load_values(found) if found else {}
        given = {name: value for name, value in overrides.items() if value}
        configured = self._config.get("work", {})
        if "agent" in given:
            configured = configured | {"agent_command": None, "acp": None}
        try:
            self.settings = WorkSettings.model_validate(configured | given)
        except ValidationError as error:
            flag = error.errors()[0]["loc"][0]
            raise ClawbanError(
                Code.USAGE, f"--{flag} cannot be {given[str(flag)]!r}.", "Correct it."
            ) from error
        self.checks_from_flags = self.settings.checks if "checks" in given else []
        self.repository = Repository(top, self.settings.remote)
        self.project_name = self.layout.home.name
        self._top = Layout.at(top).home
        is_inside = self._top in self.layout.home.parents
        place = self.layout.home.relative_to(self._top).as_posix() if is_inside else ""
        self.package = Package(place)

    @cached_property
    def sandbox(self) -> Sandbox:
        layout, repository = self.layout, self.repository
        checkouts = (self._top, repository.folder, repository.git_dir)
        return Sandbox(self.settings, layout.home, [*checkouts, layout.state_dir, *self.todo_files])

    @cached_property
    def secret_files(self) -> SecretFiles:
        git, private = self.repository.git, [self.layout.state_dir, *self.todo_files]
        return SecretFiles(git, IncludedFiles(git, private))

    def forge(self, delivery: Delivery) -> Forge:
        """Return the forge that delivers work in that way."""
        match delivery:
            case Delivery.PULL_REQUEST:
                return self._github
            case Delivery.PUSH:
                return RemoteGit(self.repository)
            case Delivery.NONE:
                return LocalGit(self.repository)

    def forge_of(self, ledger: Ledger) -> Forge:
        """Return the forge through which a ticket's work was delivered."""
        return self.forge(ledger.delivery)

    def pull_status(self, forge: Forge, ledger: Ledger) -> PullStatus | None:
        trust = Trust(anyone=self.settings.trust == "anyone", bots=self.settings.review_bots)
        return forge.status(ledger.branch, ledger.pull_url, trust)

    def records(self, key: str) -> Path:
        return self.layout.state_dir / "work" / key

    def ledger(self, key: str) -> Ledger | None:
        try:
            return Ledger.load(self.records(key))
        except OSError as error:
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{error.filename} cannot be read: {error.strerror}.",
                "Put that right, or delete it, and run the command again.",
            ) from error

    def ledgers(self) -> list[Ledger]:
        """Those that can be read. One that cannot must not stop the work on the others."""
        return [found for _, found in self._read_ledgers() if isinstance(found, Ledger)]

    def damaged_ledgers(self) -> dict[str, ClawbanError]:
        """By key, what is wrong with each that `ledgers` leaves out."""
        return {key: each for key, each in self._read_ledgers() if isinstance(each, ClawbanError)}

    def find(self, key: str) -> Ledger:
        for known in self._keys():
            if known.casefold() == key.casefold() and (ledger := self.ledger(known)):
                return ledger
        raise ClawbanError(
            Code.NOT_FOUND, f"There is no work on {key} here.", "See `clawban work status`."
        )

    def worktree_path(self, key: str) -> Path:
        inside = old_worktrees_folder(self.layout.state_dir) / key
        return inside if inside.exists() else self._worktrees / key

    def worktree(self, ledger: Ledger) -> Worktree:
        files = self.todo_files
        private = [file.relative_to(self._top) for file in files if file.is_relative_to(self._top)]
        path = self.worktree_path(ledger.ticket.key).absolute()
        hooks = self.hooks(ledger, path)
        worktree = Worktree(
            self.repository, path, ledger.branch, private, hooks, hooks.base, self.secret_files
        )
        worktree.reconnect()
        return worktree

    def hooks(self, ledger: Ledger, folder: Path) -> SandboxedHooks:
        """Return the hooks of a ticket's base, to run in its worktree or the clean checkout."""
        repository, log = self.repository, self.records(ledger.ticket.key) / "commands.log"
        base = partial(self._base_of, ledger)
        return SandboxedHooks(self.sandbox, repository.git, repository.git_in(folder), base, log)

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """The system frees the lock when a run dies, so a rerun can take it."""
        with self._turn_at_lock(key) as lock:
            try:
                held = lock.acquire(timeout=0)
            except Timeout:
                raise ClawbanError(
                    Code.ALREADY_IN_PROGRESS,
                    f"Another run is working on {key}.",
                    "Let it finish, or stop it and run this again.",
                ) from None
        with held:
            yield

    def is_running(self, key: str) -> bool:
        with self._turn_at_lock(key) as lock:
            try:
                with lock.acquire(timeout=0):
                    return False
            except Timeout:
                return True

    @contextmanager
    def _turn_at_lock(self, key: str) -> Iterator[BaseFileLock]:
        """One at a time, or whoever only tries a ticket's lock would pass for a run."""
        self.layout.prepare_state_dir()
        self.records(key).mkdir(parents=True, exist_ok=True)
        with FileLock(self.records(key) / "turn.lock"):
            yield FileLock(self.records(key) / "lock")

    def _base_of(self, ledger: Ledger) -> Tree:
        """Return the base as the ticket's branch has it, without the work of tickets below it."""
        repository, start = self.repository, ledger.start_commit or "HEAD"
        if ledger.stack:
            refs = f"remotes/{repository.remote}" if repository.has_remote else "heads"
            fork = repository.git.attempt("merge-base", start, f"refs/{refs}/{ledger.base}")
            start = fork.stdout.strip() or start
        return Tree(repository.git, start)

    @property
    def has_board(self) -> bool:
        return "adapter" in self._config

    @property
    def settle_seconds(self) -> float:
        """How long the todo file must have been left alone before it is written."""
        return load_config(self.layout).settle if self.has_board else SETTLE_SECONDS

    @property
    def todo_file(self) -> Path:
        return self.layout.todo_file(self._config.get("file", "TODO.md"))

    @property
    def todo_files(self) -> set[Path]:
        """The todo file, what it links to, and its archive."""
        path = self.todo_file
        return {path, Path(os.path.realpath(path)), archive_of(path)}

    @cached_property
    def _github(self) -> GitHub:
        board_repo = load_config(self.layout).repository if self.has_board else None
        return GitHub(self.repository, board_repo, self.layout.state_dir)

    @cached_property
    def _worktrees(self) -> Path:
        return worktrees_folder(self.repository, self.layout)

    def _keys(self) -> list[str]:
        paths = self.layout.state_dir.glob(f"work/*/{Ledger.file_name}")
        return sorted(path.parent.name for path in paths)

    def _read_ledgers(self) -> Iterator[tuple[str, Ledger | ClawbanError | None]]:
        for key in self._keys():
            try:
                yield key, self.ledger(key)
            except ClawbanError as error:
                yield key, error


def _outside_agents_worktree(folder: Path) -> Path:
    """Return the person's own folder in place of an agent's, whose config a branch can change."""
    checkout = Checkout.holding(folder)
    if not (checkout and is_agents_worktree(checkout.top)):
        return folder
    own = checkout.in_main_worktree(folder)
    return next(each for each in (own, *own.parents) if each.is_dir())


def branch_name(key: str, summary: str) -> str:
    slug = "-".join(re.findall("[a-z0-9]+", summary.lower()))[:40].strip("-")
    return f"clawban/{key}-{slug}" if slug else f"clawban/{key}"
