"""Where a project keeps its config, its local state and its todo file."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from clawban.adapters import CACHE_FILE
from clawban.app.spares import IGNORE_FILE, STATE_FOLDER, Spares
from clawban.core.errors import ClawbanError, Code
from clawban.upgrade.paths import old_worktrees_folder

CONFIG_PATH = Path("config", "clawban.json")
LOCAL_SETTINGS = "local.json"
WORKTREES_NOTE = "clawban-worktrees.json"
"""Marks a folder whose worktrees are agents'."""


class Layout(NamedTuple):
    """The paths of one project's files."""

    config: Path
    home: Path
    """The project's folder in the main worktree, which all worktrees share."""
    spares: Spares | None = None
    """None where git cleans nothing: outside a repository, and inside a bare one."""

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Return the layout of a project in `folder`, whether or not it has a config yet."""
        config, checkout = folder / CONFIG_PATH, Checkout.holding(folder)
        if checkout is None:
            return cls(config, folder)
        top, home = checkout.main_top, checkout.in_main_worktree(folder)
        if top == checkout.common_dir:
            return cls(config, home)
        return cls(config, home, Spares(home / STATE_FOLDER, top, checkout.common_dir))

    @classmethod
    def search(cls, start: Path) -> Self | None:
        """Return the layout of the nearest project at or above `start`, or None."""
        checkout, folders = Checkout.holding(start), [start, *start.parents]
        if checkout and is_agents_worktree(checkout.top):  # What lies above it is not its project.
            folders = [folder for folder in folders if folder.is_relative_to(checkout.top)]
        # A linked worktree has no config of its own until the config is committed.
        in_main = checkout.in_main_worktree(start) if checkout else start
        for folder in (*folders, in_main, *in_main.parents):
            if (folder / CONFIG_PATH).is_file():
                return cls.at(folder)
        return None

    @classmethod
    def find(cls, start: Path) -> Self:
        """Do as `search`, but raise `not_configured` if there is no project."""
        if layout := cls.search(start):
            return layout
        hint = "Run `clawban setup --adapter local` in the project, or see `clawban setup --help`."
        layouts = map(cls.at, (start, *start.parents))
        if left := next((each for each in layouts if each.locate("state.db").exists()), None):
            hint = (
                f"The project in {left.home} has kept its state, with any local board. If you "
                "stashed the config, run `git stash pop`. Otherwise run `clawban setup` there, "
                "with the options that you gave it before."
            )
        raise ClawbanError(
            Code.NOT_CONFIGURED,
            f"There is no {CONFIG_PATH.as_posix()} in {start} or above it.",
            hint,
        )

    @property
    def state_dir(self) -> Path:
        return self.home / STATE_FOLDER

    @property
    def rules_file(self) -> Path:
        """The person's standing rules. An agent's branch cannot change the main worktree's.

        A bare repository has no main worktree, so there they lie beside the config.
        """
        return (self.home / CONFIG_PATH if self.spares else self.config).with_name("rules.md")

    def has_seen_any(self, agent: str | None) -> bool:
        """Tell whether there is a `seen_file` of this agent's for any ticket."""
        pattern = self.seen_file("*", agent)
        return any(pattern.parent.glob(pattern.name))

    def read_rules(self) -> str:
        """Return the text of the standing rules, or "" if there are none."""
        try:
            return self.rules_file.read_bytes().decode("utf-8-sig", "replace").strip()
        except FileNotFoundError:
            return ""

    def seen_file(self, uid: str, agent: str | None) -> Path:
        """Return the file that holds what an agent last saw of a ticket."""
        # Capitals are marked, since macOS and Windows take "Ann" and "ann" for one file.
        name = "".join(f"+{letter}" if letter.isupper() else letter for letter in agent or "")
        return self.state_dir / "seen" / f"{uid}@{name}.json"

    @property
    def state_db(self) -> Path:
        return self.state_dir / "state.db"

    @property
    def cache_db(self) -> Path:
        return self.state_dir / CACHE_FILE

    @property
    def pass_lock(self) -> Path:
        return self.state_dir / "pass.lock"

    @property
    def notify_lock(self) -> Path:
        return self.state_dir / "notify.lock"

    @property
    def wake_file(self) -> Path:
        return self.state_dir / "wake"

    @property
    def watch_lock(self) -> Path:
        return self.state_dir / "watch.lock"

    def wake_watcher(self) -> None:
        """Have a running watcher sync at once, by writing to a file that it watches.

        A mere touch would raise no event.
        """
        self.wake_file.write_bytes(b"\n")

    def prepare_state_dir(self) -> None:
        """Make the state folder, put back what git has cleaned away, and protect what is new."""
        if self.spares and self.spares.are_current():
            return
        ignore = self.state_dir / IGNORE_FILE
        is_new = not ignore.exists()
        if self.spares:
            self.spares.put_back()
        if is_new:
            self.state_dir.mkdir(parents=True, exist_ok=True)
            ignore.write_text("*\n")
        if self.spares:
            self.spares.renew()

    def locate(self, name: str) -> Path:
        """Return where a file of the state folder can be read: until it is put back, its spare."""
        if self.spares and (spare := self.spares.folder / name) in self.spares.of_lost_files():
            return spare
        return self.state_dir / name

    def delete(self, name: str) -> None:
        """Delete a file of the state folder, so that it does not come back."""
        if self.spares:
            self.spares.drop(name)
        (self.state_dir / name).unlink(missing_ok=True)

    def todo_file(self, configured: str, settings: Path | None = None) -> Path:
        """Return the todo file's path: the one in `local.json`, or else the `configured` one.

        `settings` is a file to read in place of the state folder's `local.json`.
        """
        try:
            named = json.loads((settings or self._local_settings).read_bytes())["file"]
            return self.home / Path(named)
        except FileNotFoundError:
            return self.home / configured
        except (ValueError, LookupError, TypeError):
            raise ClawbanError(
                Code.INVALID_CONFIG,
                f"{self._local_settings} no longer names the todo file.",
                "Run `clawban setup --force` again, with --file.",
            ) from None

    def copies_of(self, todo: Path) -> list[Path]:
        """Return the todo file's copies in the repository's linked worktrees.

        Agents' worktrees are left out, since whoever writes a copy speaks as the person.
        """
        checkout = Checkout.holding(self.config.parents[1])
        if not (checkout and todo.is_relative_to(checkout.main_top)):
            return []
        old_worktrees = old_worktrees_folder(self.state_dir).resolve()
        copies = (
            top / todo.relative_to(checkout.main_top)
            for top in checkout.linked_tops()
            if not is_agents_worktree(top) and top.parent != old_worktrees
        )
        return [c for c in copies if os.path.isfile(c) and c.resolve() != todo.resolve()]

    def remembers(self, todo: Path) -> bool:
        """Tell whether `local.json` names this todo file."""
        with suppress(ClawbanError):
            return self._local_settings.exists() and self.todo_file("") == todo
        return False

    def remember_todo_file(self, own_path: Path | None) -> None:
        """Store in `local.json` a todo file that only this clone uses. None forgets it.

        A path inside the project is given relative to it, since the project may move.
        """
        if own_path:
            self._local_settings.write_text(json.dumps({"version": 1, "file": str(own_path)}))
        else:
            self.delete(LOCAL_SETTINGS)
        self.prepare_state_dir()  # Setup ends here, and what it has made needs spares at once.

    @property
    def _local_settings(self) -> Path:
        return self.state_dir / LOCAL_SETTINGS


class Checkout(NamedTuple):
    """The folders of a git worktree, read from git's files: many times faster than starting git."""

    top: Path
    git_dir: Path
    common_dir: Path
    """The git folder that all worktrees of the repository share."""

    @classmethod
    def holding(cls, folder: Path) -> Self | None:
        """Return the worktree that `folder` lies in, or None outside a repository."""
        top = next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)
        if top is None:
            return None
        git_dir = top / ".git"
        if not git_dir.is_dir():
            git_dir = top / _pointer(git_dir).removeprefix("gitdir:").strip()
        if not (git_dir / "commondir").is_file():
            return cls(top, git_dir, git_dir)
        return cls(top, git_dir, (git_dir / _pointer(git_dir / "commondir")).resolve())

    @property
    def main_top(self) -> Path:
        """The top folder of the repository's main worktree."""
        if self.git_dir == self.common_dir:
            return self.top
        # A bare repository has no main worktree, and stands in for it.
        return self.common_dir.parent if self.common_dir.name.startswith(".") else self.common_dir

    def in_main_worktree(self, folder: Path) -> Path:
        """Return the folder of the main worktree that corresponds to `folder` in this one."""
        return self.main_top / folder.relative_to(self.top)

    def linked_tops(self) -> list[Path]:
        """Return the top folder of each of the repository's linked worktrees."""
        records = self.common_dir / "worktrees"
        tops = []
        with suppress(OSError):
            for name in sorted(os.listdir(records)):
                with suppress(OSError):  # Git may be adding or removing it just now.
                    dot_git = records / name / _pointer(records / name / "gitdir")
                    tops.append(Path(os.path.normpath(dot_git)).parent)
        return tops


def is_agents_worktree(top: Path) -> bool:
    """Tell whether `clawban work` made the worktree at `top`.

    That may have been for any project, since a repository may hold several.
    """
    is_old = top.parent == old_worktrees_folder(top.parent.parent.parent / STATE_FOLDER)
    return is_old or os.path.isfile(top.parent / WORKTREES_NOTE)


def keep_records(records: Path) -> None:
    """Protect a ticket's folder `.clawban/work/KEY` from `git clean -ff`, after a save in it."""
    spares = Layout.at(records.parent.parent.parent).spares
    if spares and spares.folder.exists() and records.is_relative_to(spares.state_dir):
        spares.renew_work(records)


def _pointer(path: Path) -> str:
    """Return the text of one of git's one-line files, which names a path."""
    return os.fsdecode(path.read_bytes()).strip()
