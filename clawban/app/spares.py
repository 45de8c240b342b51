"""Keeps a project's state safe from `git clean` and `git stash --all`.

Git takes the state folder for a nested repository, so it neither stashes nor cleans it. Only
`git clean -ff` goes further. Against that, each file that matters has a *spare*: a hard link in the
git folder, which is never out of date and takes no space. The next command puts the spares back.

The state itself does not move into the git folder, since an agent's sandbox may keep that
read-only, and people delete it to start a new history.

Each step is atomic and can be repeated, so a crash or a race between commands loses nothing.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from clawban.upgrade.paths import TABLES_BY_DATABASE
from mdbridge.sharing import OPEN_FILES_ARE_BARRED

STATE_FOLDER = ".clawban"
IGNORE_FILE = ".gitignore"
"""Written once the spares are back, so a state folder that lacks it has been cleaned away."""

# These come back even if they alone are missing, which is how a clean looks while it is under way.
_IRREPLACEABLE = frozenset({"board.db", "state.db", "local.json"})
_LOCKS = ("watch.lock", "watch.holder", "pass.lock", "notify.lock", "board.lock")
_KEPT = _IRREPLACEABLE | {
    *("worker.json", "unlisted", "demo"),
    *TABLES_BY_DATABASE,  # Of 0.1.0, until they are upgraded.
    *(() if OPEN_FILES_ARE_BARRED else _LOCKS),  # There, git cannot delete one that is held.
}
_KEPT_OF_WORK = ("ledger.json", "history.jsonl", "lock")

# Gives 0, or finds no table, for a database that SQLite has just made in place of a missing one.
_SIGN_OF_USE = {"board.db": "SELECT count(*) FROM tickets", "state.db": "PRAGMA application_id"}
_LEAVE_SIGN_OF_USE = f"PRAGMA application_id = {int.from_bytes(b'Claw')}"

_GIT_FILE = ".git"
_EXCLUDE_RULE = f"{STATE_FOLDER}/".encode()
_BARE_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
_GIT_TIMEOUT_SECONDS = 10


class Spares(NamedTuple):
    """The spares of one state folder."""

    state_dir: Path
    top: Path
    """The top folder of the worktree that holds the state folder."""
    git_dir: Path

    @property
    def folder(self) -> Path:
        return self._all_spares / self.state_dir.relative_to(self.top)

    def are_current(self) -> bool:
        """Tell whether there is nothing to put back or to renew, by listing the two folders."""
        files, spares = _inodes(self.state_dir), _inodes(self.folder)
        needed = {_GIT_FILE, IGNORE_FILE, "state.db", *(_IRREPLACEABLE & spares.keys())}
        return needed <= files.keys() and all(
            files[name] == spares.get(name) for name in _KEPT & files.keys()
        )

    def of_lost_files(self) -> list[Path]:
        """Return the spares that belong back in the state folder.

        A database that is damaged was deleted on purpose, as the error about it advises.
        """
        files, spares = _inodes(self.state_dir), _inodes(self.folder)
        missing = spares.keys() - files.keys()
        if IGNORE_FILE not in files:
            return [*(self.folder / name for name in missing & _KEPT), *_work_records(self.folder)]
        lost = (self.folder / name for name in missing & _IRREPLACEABLE)
        return [spare for spare in lost if not _is_damaged_database(spare)]

    def put_back(self) -> None:
        """Return the lost files to the state folder. A file that is there is never replaced."""
        for spare in self.of_lost_files():
            path = self.state_dir / spare.relative_to(self.folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                _link_or_copy(spare, path)

    def renew(self) -> None:
        """Protect the state folder as it is now, as far as the git folder can be written."""
        if self.state_dir.is_symlink() or not (self.git_dir / "HEAD").is_file():
            return  # Git follows no link, and cleans nothing for a repository that is gone.
        with suppress(OSError):
            self._pose_as_repository()
        with suppress(OSError, sqlite3.Error):
            if not self.folder.exists():
                self._drop_those_from_before_a_move()
            state_db = self.state_dir / "state.db"
            if not (self.folder / state_db.name).exists():
                sqlite3.connect(state_db).close()  # Made now, so that its first answer has a spare.
            for path in (
                *(self.state_dir / name for name in _KEPT),
                *_work_records(self.state_dir),
            ):
                with suppress(FileNotFoundError, sqlite3.Error):
                    self._renew(path)
            if self.has_spare(state_db.name) and _is_blank(state_db, state_db.name):
                with _opened(state_db, "rw") as database:
                    database.execute(_LEAVE_SIGN_OF_USE)

    def renew_work(self, records: Path) -> None:
        """Renew the spares of one ticket's records, since a saved ledger is a new file."""
        with suppress(OSError):
            for name in _KEPT_OF_WORK:
                self._renew(records / name)

    def drop(self, name: str) -> None:
        """Delete the spare of a file that is about to be deleted for good."""
        with suppress(OSError):
            (self.folder / name).unlink()

    def drop_all(self) -> None:
        """Delete every spare, so that the next project in this place starts afresh."""
        import shutil

        shutil.rmtree(self.folder, ignore_errors=True)

    def is_ignored_by_git(self) -> bool:
        """Tell whether git ignores the state folder, which only then can pose as a repository."""
        git_file = self.state_dir / _GIT_FILE
        return not (git_file.is_file() and git_file.stat().st_size == 0)

    def has_spare(self, name: str) -> bool:
        """Tell whether the file of this name has a spare, and so would outlive `git clean -ff`."""
        return _is_same_file(self.state_dir / name, self.folder / name)

    @property
    def _all_spares(self) -> Path:
        return self.git_dir / "clawban" / "spares"

    def _renew(self, path: Path) -> None:
        """Make one file's spare a link to it. A blank database gets its spare's content first."""
        spare = self.folder / path.relative_to(self.state_dir)
        if not path.is_file() or _is_same_file(path, spare):
            return
        spare.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.link(path, spare)  # Without a draft, which Windows cannot rename while it is open.
            return
        # Git may delete the file at any moment, so the old spare stays until the new one is made.
        draft = spare.with_name(f".{os.urandom(4).hex()}.tmp")
        os.link(path, draft)
        try:
            if path.name in _SIGN_OF_USE and _is_blank_over_used(spare, draft):
                _overwrite(path, spare)
                if _is_blank_over_used(spare, draft):
                    return
            if path.name in _IRREPLACEABLE and spare.exists() and not spare.samefile(draft):
                replaced = spare.with_name(f"{spare.name}.replaced")
                replaced.unlink(missing_ok=True)
                os.link(spare, replaced)
            draft.replace(spare)
        finally:
            draft.unlink(missing_ok=True)

    def _drop_those_from_before_a_move(self) -> None:
        """Delete the spares that are kept under the path that this project had before a move.

        Otherwise a new project in that place would start with this one's board.
        """
        for spare in list(self._all_spares.glob(f"**/{STATE_FOLDER}/state.db")):
            former = self._replace(state_dir=self.top / spare.parent.relative_to(self._all_spares))
            if _is_same_file(spare, self.state_dir / "state.db") and not former.state_dir.exists():
                former.drop_all()

    def _pose_as_repository(self) -> None:
        """Point the folder's `.git` at an empty repository, which goes when the real one goes."""
        from mdbridge.file import write_atomically

        empty, git_file = self.git_dir / "clawban" / "empty.git", self.state_dir / _GIT_FILE
        if git_file.is_dir():
            return  # The person keeps the folder in a repository of its own.
        pointer = b"gitdir: %s\n" % os.fsencode(_path_from(self.state_dir, empty))
        if (empty / "HEAD").exists() and git_file.exists() and git_file.read_bytes() == pointer:
            return
        self._exclude()
        for name in ("objects", "refs"):
            (empty / name).mkdir(parents=True, exist_ok=True)
        write_atomically(empty / "config", _BARE_CONFIG.encode())
        write_atomically(empty / "HEAD", b"ref: refs/heads/main\n")
        write_atomically(git_file, b"" if self._is_exclusion_overruled() else pointer)

    def _exclude(self) -> None:
        """Have git ignore the folder. It does not read the `.gitignore` of a nested repository."""
        exclude(self.git_dir, _EXCLUDE_RULE)

    def _is_exclusion_overruled(self) -> bool:
        """Tell whether a rule such as `!*/` shows git the folder. `git add` would then fail."""
        import subprocess

        places = (f"--git-dir={self.git_dir}", f"--work-tree={self.top}")
        command = ["git", *places, "check-ignore", "--quiet", "--no-index", STATE_FOLDER]
        try:
            done = subprocess.run(
                command,
                cwd=self.state_dir.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.SubprocessError):
            return False
        return done.returncode == 1


def exclude(git_dir: Path, rule: bytes) -> None:
    """Add a rule to the repository's own list of what git ignores, which is never committed."""
    rules = git_dir / "info" / "exclude"
    rules.parent.mkdir(exist_ok=True)
    with rules.open("a+b") as file:
        file.seek(0)
        if rule not in file.read().splitlines():
            file.write(b"\n%s\n" % rule)


def _inodes(folder: Path) -> dict[str, int]:
    """Map the names in a folder to their inodes, which a listing gives without a `stat`."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.inode() for entry in entries}
    except OSError:
        return {}


def _work_records(folder: Path) -> list[Path]:
    """Return the files of `clawban work` under a state folder, or its spares, that are kept."""
    return [path for path in folder.glob("work/*/*") if path.name in _KEPT_OF_WORK]


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _path_from(start: Path, target: Path) -> str:
    """Return a relative path if there is one, since that outlives a move of the repository."""
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:  # They are on two drives.
        return target.resolve().as_posix()


def _opened(path: Path, mode: Literal["ro", "rw"]) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True))


def _is_blank(path: Path, name: str) -> bool:
    """Tell whether a database shows no sign of use. `name` is what the state folder calls it."""
    try:
        with _opened(path, "ro") as database:
            return not database.execute(_SIGN_OF_USE[name]).fetchone()[0]
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # There is no such table.
            return True
        raise


def _is_blank_over_used(spare: Path, newcomer: Path) -> bool:
    """Tell whether the newcomer is a blank database that has taken the place of a used one.

    A command begins such a database if it runs during a clean, and so finds none.
    """
    if not spare.exists() or _is_damaged_database(spare):
        return False
    return _is_blank(newcomer, spare.name) and not _is_blank(spare, spare.name)


def _overwrite(path: Path, spare: Path) -> None:
    """Give a database the content of its spare, under SQLite's locks, since it may be open."""
    # By way of memory, since a racing command may have made the two into one file by now.
    with closing(sqlite3.connect(":memory:")) as content:
        with _opened(spare, "ro") as source:
            source.backup(content)
        with _opened(path, "rw") as target:
            content.backup(target)


def _is_damaged_database(path: Path) -> bool:
    if path.suffix != ".db":
        return False
    try:
        with _opened(path, "ro") as database:
            return bool(database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
    except sqlite3.DatabaseError as error:
        return not isinstance(error, sqlite3.OperationalError)  # That one is only busy.


def _link_or_copy(spare: Path, path: Path) -> None:
    """Put a spare back at `path`.

    It is linked, so that a held lock stays held. One that has another name was moved there, and is
    copied so as not to share it.
    """
    import shutil
    from tempfile import TemporaryDirectory

    if spare.stat().st_nlink == 1:
        with suppress(OSError):  # A sandbox may mount the git folder apart.
            os.link(spare, path)
    if not path.exists():
        with TemporaryDirectory(dir=path.parent) as scratch:
            os.link(shutil.copy2(spare, scratch), path)
