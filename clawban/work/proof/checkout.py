"""The clean checkout, in which all of a project's tickets run their checks, one at a time.

Between two uses everything in it and in its home folder is deleted, but for what `init` made. That
stays only if `init` would make the same again, and no command has touched it since.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from clawban.core.errors import ClawbanError, Code
from clawban.work import disk
from clawban.work.failure import Failure
from clawban.work.git import links
from clawban.work.git.locks import remove_stale_locks
from clawban.work.git.submodules import Submodules
from clawban.work.git.trees import Tree
from clawban.work.proof.init_inputs import digest_of_inputs
from clawban.work.sandbox import Place
from clawban.work.sandbox.home import CLEAN_CHECKOUT, Home
from clawban.work.workspace import Workspace
from mdbridge.file import write_atomically


class _Installation(NamedTuple):
    """What `init` made."""

    inputs: str | None
    """A digest of all that went into it. None if it is never to be reused."""
    stamps: dict[str, str]


class CleanCheckout:
    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.worktree_path(CLEAN_CHECKOUT)
        self._workspace = workspace
        self._repository = workspace.repository
        self._git = workspace.repository.git_in(self.path)
        self._home = Home(self.path)
        self._record = self._home.path.with_name("installed.json")
        self._lock = FileLock(self.path.with_name(f"{CLEAN_CHECKOUT}.lock"))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other job or run uses the checkout, and keep them out for the block."""
        with self._lock:
            yield

    def prepare(
        self,
        tree: Tree,
        run_init: Callable[[Path], Failure | None],
        run_hook: Callable[[Path], None],
    ) -> Failure | None:
        """Make the checkout hold `tree`, ready for the checks. Returns any failure of `init`."""
        self._register(tree.commit)
        settings = self._workspace.settings
        inputs = digest_of_inputs(settings, tree, self._workspace.package)
        installed = self._last_installation()
        touched = {path for path, _ in installed.stamps.items() - self._stamps().items()}
        if inputs and installed.inputs == inputs and not touched:
            self._delete_all_but(installed.stamps)
            self._check_out(tree, run_hook)
        else:
            self._record.unlink(missing_ok=True)
            self._delete_all_but(self._in_untouched_caches(installed.stamps, touched))
            self._check_out(tree, run_hook)
            if settings.init and (failure := self._install(inputs, run_init)):
                return failure
        self._workspace.secret_files.included.copy_into(self.path)
        self._workspace.secret_files.take_note(self._git)
        return None

    def remove(self) -> None:
        """Delete the checkout and its home folder, unless a run is using them."""
        with suppress(Timeout), self._lock.acquire(timeout=0):
            self._remove()

    def _remove(self) -> None:
        if self.path.is_dir():
            self._delete(list(self.path.iterdir()))
        self._delete([self.path, self._record.parent])
        with self._repository.lock:
            self._repository.git.attempt("worktree", "remove", "-ff", "--", str(self.path))

    def _register(self, commit: str) -> None:
        """Make the worktree anew, unless it and this repository still name each other."""
        record = links.git_dir_named_in(self.path)
        is_ours = record and record.parent == self._repository.git_dir / "worktrees"
        if record and is_ours and links.worktree_of(record) and self._git.commit_of("HEAD"):
            remove_stale_locks(self.path)
            (record / "index").unlink(missing_ok=True)
            return
        self._remove()
        with self._repository.lock:
            add = ("worktree", "add", "--detach", "--no-checkout", "--", str(self.path), commit)
            self._repository.git.run(*add)

    def _check_out(self, tree: Tree, run_hook: Callable[[Path], None]) -> None:
        self._git.run("update-ref", "--no-deref", "HEAD", tree.commit)
        self._git.run("read-tree", "--reset", "-u", "HEAD")
        Submodules(self._repository, self._git).update()
        run_hook(self.path)

    def _install(
        self, inputs: str | None, run_init: Callable[[Path], Failure | None]
    ) -> Failure | None:
        committed = disk.stamps(self.path)
        if failure := run_init(self.path):
            return failure
        found = self._stamps()
        new = found.keys() - committed.keys()
        folders = set(map(Path, set(map(os.path.dirname, new))))
        holders = {str(each) for folder in folders for each in (folder, *folder.parents)}
        made = {path: stamp for path, stamp in found.items() if path in new or path in holders}
        # The next checkout would undo what `init` did to a committed file.
        has_edited = self._git.run("status", "--porcelain", "--untracked-files=no")
        installed = _Installation(None if has_edited else inputs, made)
        self._record.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._record, json.dumps(installed).encode())
        return None

    def _last_installation(self) -> _Installation:
        try:
            return _Installation(*json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError):
            return _Installation(None, {})

    def _in_untouched_caches(self, made: Iterable[str], touched: set[str]) -> list[str]:
        """Return the downloads that can stay. A cache that a check has changed goes as a whole."""
        start = f"{self._home.caches}{os.sep}"
        caches = {
            path: path.removeprefix(start).partition(os.sep)[0]
            for path in made
            if path.startswith(start)
        }
        spoiled = {caches[path] for path in touched & caches.keys()}
        return [path for path, cache in caches.items() if cache not in spoiled]

    def _stamps(self) -> dict[str, str]:
        """Return all that a command can write, less the files that Clawban writes for it."""
        home = self._home
        found: dict[str, str] = {}
        for folder in (self.path, home.path, home.caches, home.git_setup):
            found |= disk.stamps(folder)
        for own in (self.path / ".git", *home.config_files):
            found.pop(str(own), None)
        return found

    def _delete_all_but(self, kept: Iterable[str]) -> None:
        unwanted = self._stamps().keys() - kept
        self._delete(Path(path) for path in unwanted if os.path.dirname(path) not in unwanted)

    def _delete(self, paths: Iterable[Path]) -> None:
        left = []
        for path in paths:
            disk.delete(path)
            if os.path.lexists(path):
                left.append(str(path))
        if left and (sandbox := self._workspace.sandbox).wrap:
            # A container often writes as root.
            sandbox.probe(Place.INIT, ["rm", "-rf", "--", *left], self.path)
        if stuck := next(filter(os.path.lexists, left), None):
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{stuck} cannot be deleted, so the checks would have no clean checkout.",
                "Delete it, then run the command again.",
            )
