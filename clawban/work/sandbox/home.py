"""What the sandbox keeps beside a project's worktrees: a home for each, and shared caches."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CLEAN_CHECKOUT = "+checks"
"""The name of the worktree in which the checks run. No ticket has such a key."""

_GIT_CONFIG, _PNPM_CONFIG = Path(".gitconfig"), Path(".config/pnpm/rc")
_PNPM_STORE = ".local/share/pnpm/store"
"""Unless it is told, pnpm makes its store in the worktree, which it takes for another disk."""
_SHARED_CACHES = (
    *(".cache/pip", ".cache/uv", ".cache/pypoetry/artifacts", ".cache/ms-playwright"),
    *(".npm", ".cache/yarn", ".cache/node", _PNPM_STORE, ".bun/install/cache"),
    *(".cargo/registry", ".cargo/git", "go/pkg/mod", ".cache/go-build"),
    *(".m2/repository", ".gradle/wrapper", ".nuget/packages"),
)
"""Downloads, which would otherwise be repeated for each ticket."""


@dataclass(frozen=True)
class Home:
    """The home folder of one worktree's commands. What `init` installs there, the checks find."""

    worktree: Path

    @property
    def path(self) -> Path:
        return self._own_folder / "home"

    @property
    def config_files(self) -> list[Path]:
        """Those that are written anew for each command."""
        return [self.path / _GIT_CONFIG, self.path / _PNPM_CONFIG]

    @property
    def git_setup(self) -> Path:
        """The config and the hooks that `init` left in its git folder."""
        return self._own_folder / "git"

    @property
    def sessions(self) -> Path:
        """The conversations that a later call may resume."""
        return self.all_sessions / self.worktree.name

    @property
    def all_sessions(self) -> Path:
        return self._storage / "sessions"

    @property
    def caches(self) -> Path:
        """The tickets' downloads. The clean checkout has its own, which no agent can write."""
        is_apart = self.worktree.name == CLEAN_CHECKOUT
        return (self._own_folder if is_apart else self._storage) / "caches"

    @property
    def installed_hooks(self) -> Path:
        """The hooks as `init` first installed them, out of every command's reach."""
        return self._own_folder / "hooks"

    @property
    def records(self) -> Path:
        """What Clawban knows of the worktree's files, out of every command's reach."""
        return self._own_folder / "records"

    @property
    def checks_lock(self) -> Path:
        return self._storage / "checks.lock"

    @property
    def written(self) -> list[Path]:
        """Where a command may have left anything, for a later one to find."""
        return [self.worktree, self._storage]

    def variables(self, path: str) -> dict[str, str]:
        """Return the variables that lead programs here. `path` is the person's `PATH`."""
        return {
            "HOME": str(self.path),
            "PATH": os.pathsep.join([path, str(self.path / ".local" / "bin")]),
            "pnpm_config_store_dir": str(self.path / _PNPM_STORE),  # From pnpm 11 on.
            # Java takes the home folder from the user database, and not from HOME.
            "GRADLE_USER_HOME": str(self.path / ".gradle"),
            "MAVEN_OPTS": f"-Duser.home={self.path}",
        }

    def furnish(self, shown: Iterable[Path], git_config: str) -> None:
        """Link the caches into it, and those of the `shown` paths that are in the person's home."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.caches.mkdir(exist_ok=True)
        person = Path.home()
        links = {path.relative_to(person): path for path in shown if person in path.parents}
        for name in _SHARED_CACHES:
            cache = self.caches / name.replace("/", "-").lstrip(".")
            if links.setdefault(Path(name), cache) == cache and not os.path.lexists(cache):
                cache.mkdir(exist_ok=True)
        for name_in_home, target in links.items():
            if links.keys().isdisjoint(name_in_home.parents):
                self._cleared(name_in_home).symlink_to(target)
        texts = {_GIT_CONFIG: git_config, _PNPM_CONFIG: f"store-dir={self.path / _PNPM_STORE}\n"}
        for file, text in texts.items():
            if links.keys().isdisjoint((file, *file.parents)):
                self._cleared(file).write_text(text, encoding="utf-8")

    def remove(self) -> None:
        shutil.rmtree(self._own_folder, ignore_errors=True)
        shutil.rmtree(self.sessions, ignore_errors=True)

    @property
    def _storage(self) -> Path:
        return self.worktree.parent / ".sandbox"

    @property
    def _own_folder(self) -> Path:
        return self._storage / "tickets" / self.worktree.name

    def _cleared(self, name: Path) -> Path:
        """Make room for a file, following none of the links that a command may have left."""
        path = self.path
        for part in name.parts:
            path.mkdir(exist_ok=True)
            path /= part
            if path.is_symlink() or not path.is_dir():
                path.unlink(missing_ok=True)
        if path.exists():
            shutil.rmtree(path)
        return path
