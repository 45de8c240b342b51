"""Runs the base's git hooks in the sandbox. Git itself is never let run one in a worktree.

With a relative `core.hooksPath`, as husky sets it, the hooks lie in the worktree, where an agent
can rewrite them. So each runs from a copy of that folder, which has the base's files, and the
ignored ones of the person's checkout or else of `init`.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from clawban.work import disk
from clawban.work.git.command import TIMEOUT_SECONDS, Git, Refusal
from clawban.work.git.trees import Tree
from clawban.work.sandbox import Place, Sandbox
from clawban.work.sandbox.home import Home

_VARIABLES = {"GIT_EDITOR": ":", "GIT_LFS_SKIP_PUSH": "1"}
"""Clawban uploads the files of Git LFS itself, since a hook has no network and no login."""
_AS_GIT_DOES = ("sh", "-c", '"$0" "$@"')
"""A hook need not start with `#!`."""
_POST_CHECKOUT = "post-checkout"
_COPY = ".clawban-hooks"


@dataclass(frozen=True)
class SandboxedHooks:
    sandbox: Sandbox
    checkout: Git
    worktree: Git
    base: Callable[[], Tree]
    log: Path

    def find(self) -> dict[str, Path]:
        """Return the hooks by name. The person's come before those that `init` installed.

        A relative path stands for a file of the base's, which `run` puts into the worktree.
        """
        self.keep_installed()  # `init` may have run under an earlier release.
        found: dict[str, Path] = {}
        for folder in self.folders():
            for name in self._names_in(folder):
                found.setdefault(name, folder / name)
        return found

    def folders(self) -> list[Path]:
        """Return where hooks are looked for. A relative path starts at the repository's top."""
        return [self._persons_folder(), self._installed_path() or self._kept / "hooks"]

    def after_checkout(self) -> Refusal | None:
        """Run the person's `post-checkout` hook, if they have one, as `git worktree add` does."""
        if _POST_CHECKOUT not in self._names_in(folder := self._persons_folder()):
            return None
        head = self.worktree.run("rev-parse", "HEAD")
        return self.run(folder / _POST_CHECKOUT, ["0" * len(head), head, "1"])

    def keep_installed(self) -> None:
        """Remember what `init` has installed. A later `init`, on an agent's files, only adds."""
        setup = Home(self.worktree.folder).git_setup
        if not (setup / "config").exists():
            return
        _copy_missing((f"hooks/{hook.name}" for hook in setup.glob("hooks/*")), setup, self._kept)
        if not self._installed_path():
            shutil.copy(setup / "config", self._kept / "config")
        for folder in filter(_is_inside, self.folders()):
            generated = _ignored_files(self.worktree, _with_scripts(folder))
            _copy_missing(generated, self.worktree.folder, self._kept / "ignored")

    def run(self, hook: Path, arguments: Sequence[str] = (), stdin: str = "") -> Refusal | None:
        with self._in_reach(hook) as program:
            finished = self.sandbox.run(
                Place.CHECKS,
                [*_AS_GIT_DOES, str(program), *arguments],
                folder=self.worktree.folder,
                reads=[_with_scripts(hook.parent)] if hook.is_absolute() else [],
                env=_VARIABLES,
                log=self.log,
                timeout_seconds=TIMEOUT_SECONDS,
                stdin=stdin,
            )
        if finished.exit_code == 0:
            return None
        reason = (finished.stdout + finished.stderr).strip() or f"The {hook.name} hook refused."
        if finished.killed_for:
            reason = f"The {hook.name} hook did not end within {TIMEOUT_SECONDS:g} seconds."
        return Refusal(reason, f"the {hook.name} hook", finished.exit_code, hook=hook.name)

    @property
    def _kept(self) -> Path:
        return Home(self.worktree.folder).installed_hooks

    def _persons_folder(self) -> Path:
        unmuted = replace(self.worktree, mutes_hooks=False)
        folder = _hooks_path(unmuted) or unmuted.path_of("hooks")
        return folder if _is_inside(folder) else self.checkout.folder.absolute() / folder

    def _installed_path(self) -> Path | None:
        """Return the `core.hooksPath` that `init` has set."""
        if not (config := self._kept / "config").exists():
            return None
        path = _hooks_path(replace(self.worktree, mutes_hooks=False), f"--file={config}")
        # An agent could have `init` name any folder, and so get to read it.
        return path if path and _is_inside(path) else None

    def _names_in(self, folder: Path) -> list[str]:
        if folder.is_absolute():
            return [hook.name for hook in folder.glob("*") if _is_program(hook)]
        with self._copy_of(_with_scripts(folder)) as copy:
            hooks = (copy / folder.relative_to(_with_scripts(folder))).glob("*")
            return [hook.name for hook in hooks if hook.is_symlink() or _is_program(hook)]

    @contextmanager
    def _in_reach(self, hook: Path) -> Iterator[Path]:
        """Yield the file to run. A copy lies beside its original, so that `../` leads as far."""
        if hook.is_absolute():
            yield hook
            return
        top, folder = self.worktree.folder.resolve(), _with_scripts(hook.parent)
        parent = top / folder.parent
        copy = (parent if parent.is_dir() and parent.resolve() == parent else top) / _COPY
        disk.delete(copy)  # A run that was killed leaves it behind.
        copy.mkdir()
        try:
            (copy / ".gitignore").write_bytes(b"*\n")
            with self._copy_of(folder) as files:
                (files / ".gitignore").unlink(missing_ok=True)
                shutil.copytree(files, copy, symlinks=True, dirs_exist_ok=True)
            yield copy / hook.relative_to(folder)
        finally:
            disk.delete(copy)

    @contextmanager
    def _copy_of(self, folder: Path) -> Iterator[Path]:
        """Yield a temporary folder with the base's version of a folder of hooks."""
        with TemporaryDirectory(prefix="clawban-") as name:
            self._fill(Path(name), folder)
            yield Path(name)

    def _fill(self, copy: Path, folder: Path) -> None:
        base = self.base()
        base.copy_folder(folder.as_posix(), copy)
        for link in filter(Path.is_symlink, list(copy.rglob("*"))):
            target = os.path.normpath(folder / link.relative_to(copy).parent / link.readlink())
            is_file = target in base.entries
            if is_file and self.worktree.run("diff", "--name-only", base.commit, "--", target):
                link.unlink()
                link.write_bytes(base.text(target).encode())
                link.chmod(0o755)
        is_tracked = any(name.startswith(f"{folder.as_posix()}/") for name in base.entries)
        persons, installed = self.checkout.folder / folder, self._kept / "ignored" / folder
        ignored = (os.path.relpath(name, folder) for name in _ignored_files(self.checkout, folder))
        _copy_missing(ignored if is_tracked else _files_in(persons), persons, copy)
        _copy_missing(_files_in(installed), installed, copy)


def _hooks_path(git: Git, *options: str) -> Path | None:
    setting = git.attempt("config", *options, "--type=path", "core.hooksPath").stdout[:-1]
    return Path(setting) if setting else None


def _is_inside(path: Path) -> bool:
    """Tell whether a path names a folder among the repository's files."""
    return bool(path.parts) and not path.is_absolute() and not {"..", ".git"} & set(path.parts)


def _is_program(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.X_OK)


def _with_scripts(folder: Path) -> Path:
    """Return the folder that holds all the hooks' files. Husky's are one up from `.husky/_`."""
    return folder.parent if folder.name == "_" and folder.parent.parts else folder


def _ignored_files(git: Git, folder: Path) -> list[str]:
    return git.ignored_files(f":(literal){folder}")


def _files_in(folder: Path) -> list[str]:
    return [os.path.relpath(file, folder) for file in folder.rglob("*")]


def _copy_missing(names: Iterable[str], source: Path, destination: Path) -> None:
    """Copy plain files. A link on either side could lead to any of the person's files."""
    destination.mkdir(parents=True, exist_ok=True)
    for name in names:
        original, copy = source.resolve() / name, destination.resolve() / name
        is_plain = original.is_file() and (original.resolve(), copy.resolve()) == (original, copy)
        if is_plain and not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)
