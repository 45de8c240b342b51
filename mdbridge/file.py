"""Reads and replaces the todo file, which other programs write at any moment."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple, TypeVar

from mdbridge import encoding
from mdbridge.errors import FileError
from mdbridge.sharing import may_be_in_use, once_free

MAX_BYTES = 32 * 2**20

EMPTY_GRACE_SECONDS = 2.0
"""How long an empty file is waited on, since an editor that saves in place empties it first."""

TRIES = 5
"""How often a write starts again because the person has saved meanwhile."""

_ARCHIVE_ENDING = ".archive.md"
_IN_USE_HINT = "Close it in any program that locks it, or check its permissions. Then try again."

_Result = TypeVar("_Result")


class Stamp(NamedTuple):
    """A file's time, size and inode, which change when it does and cost far less than its text."""

    modified_ns: int = 0
    size: int = -1
    inode: int = 0

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_mtime_ns, status.st_size, status.st_ino)

    def unsettled_for(self, seconds: float) -> float:
        """Return the seconds until the file will have been unchanged for `seconds`."""
        age = time.time() - self.modified_ns / 1e9
        return min(seconds, max(0.0, seconds - age))


MISSING = Stamp()


class Settling:
    """Tells when a file has been left alone for `seconds`, even if it is dated in the future."""

    def __init__(self, seconds: float, patience: float = 0) -> None:
        """For `patience` seconds from now, it is worth waiting for a file to settle."""
        self._seconds = seconds
        self._deadline = time.monotonic() + patience
        self._seen: dict[Path, tuple[Stamp, float]] = {}

    def seconds_left(self, path: Path, found: Stamp) -> float:
        """Return the seconds until the file has settled, if it stays as it was `found`."""
        now = time.monotonic()
        if path not in self._seen or self._seen[path][0] != found:
            self._seen[path] = found, now + found.unsettled_for(self._seconds)
        return max(0.0, self._seen[path][1] - now)

    def mark_settled(self, path: Path, found: Stamp) -> None:
        """Count this state of the file as settled, since the caller knows that nobody is typing."""
        self._seen[path] = found, time.monotonic()

    def settled(self, paths: Iterable[Path]) -> dict[Path, Stamp]:
        """Return the stamps of those files that have settled."""
        stamps = ((path, stamp(path)) for path in paths)
        return {path: found for path, found in stamps if not self.seconds_left(path, found)}

    def can_wait(self, seconds: float) -> bool:
        """Whether a wait of so many seconds would end within the patience."""
        return time.monotonic() + seconds <= self._deadline


class Snapshot(NamedTuple):
    """A file's text, and its stamp when that was read."""

    text: str
    stamp: Stamp


class RawSnapshot(NamedTuple):
    """A snapshot as bytes, which are far cheaper than text to read and to compare."""

    data: bytes
    stamp: Stamp


def stamp(path: Path) -> Stamp:
    """Return the file's stamp, or MISSING if it cannot be looked at."""
    try:
        return Stamp.of(path.stat())
    except OSError:
        return MISSING


def read(path: Path) -> Snapshot:
    """Read the file, after a short wait if it was just emptied. A missing file reads as empty."""
    data, found = read_raw(path)
    return Snapshot(encoding.decode(data), found)


def read_raw(path: Path) -> RawSnapshot:
    """Do as `read`, without decoding."""
    if (before := stamp(path)).size == 0:
        time.sleep(before.unsettled_for(EMPTY_GRACE_SECONDS))
    return _read(path)


def replace(
    path: Path, snapshot: Snapshot, text: str, only_if: Callable[[], bool] = lambda: True
) -> Stamp | None:
    """Write `text` and return the new stamp. None if it was saved since, or `only_if` says no."""
    expected = RawSnapshot(encoding.encode(snapshot.text), snapshot.stamp)

    def is_unchanged() -> bool:
        return only_if() and _read(path) == expected and stamp(path) == snapshot.stamp

    try:
        if snapshot.stamp == MISSING:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif is_read_only(path):
            raise FileError(
                "unreadable_file", f"{path} is read-only.", "Make it writable, then try again."
            )
        data = encoding.encode(text)
        if _has_other_names(path) or _is_mounted_in_closed_folder(path):
            return _overwrite(path, data, is_unchanged)
        return write_atomically(path, data, is_unchanged, expected)
    except OSError as error:
        raise FileError(
            "unreadable_file",
            f"{path} could not be written, and is as it was: {error.strerror}.",
            _IN_USE_HINT
            if may_be_in_use(error)
            else "Check the free space and the permissions of its folder, then try again.",
        ) from error


def rewrite(
    path: Path,
    change: Callable[[str], tuple[str, _Result]],
    only_if: Callable[[], bool] = lambda: True,
) -> _Result:
    """Write the text that `change` returns, and start again if the file was saved meanwhile."""
    for _ in range(TRIES):
        snapshot = read(path)
        text, result = change(snapshot.text)
        if text == snapshot.text or replace(path, snapshot, text, only_if):
            return result
    raise FileError(
        "file_conflict",
        f"{path} kept changing, so it was not written.",
        "Try again once the editing has stopped.",
    )


def write_atomically(
    path: Path,
    data: bytes,
    only_if: Callable[[], bool] = lambda: True,
    expected: RawSnapshot | None = None,
) -> Stamp | None:
    """Replace a file by a rename, and return its stamp. None if `only_if` says no.

    Also None if the file turns out not to be as `expected`, where the system can tell in time.

    The file keeps its mode and owner, and any symbolic link to it. One that is a mount point, or
    that another program keeps open on Windows, cannot be renamed over, and is written in place.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")

    def place() -> bool:
        if not only_if():
            return False
        if expected and (is_placed := _place_if_expected(temporary, target, expected)) is not None:
            return is_placed
        temporary.replace(target)
        return True

    try:
        with temporary.open("xb") as stream:
            _copy_access(target, temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        written = stamp(temporary)
        try:
            # Each try looks anew, since the program in the way may be an editor that is saving.
            return written if once_free(place) else None
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.EXDEV) and not may_be_in_use(error):
                raise
            # The new file stays meanwhile, so that a crash leaves the whole text beside the file.
            return _overwrite(target, data, only_if)
    finally:
        with suppress(FileNotFoundError, PermissionError):  # What was written stands.
            once_free(temporary.unlink)


def is_read_only(path: Path) -> bool:
    """Whether the file's permissions forbid writing. A rename, or root, would get past them."""
    with suppress(FileNotFoundError):
        return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
    return False


def archive_of(path: Path) -> Path:
    """Return where a todo file's archive belongs: "TODO.archive.md" is beside "TODO.md"."""
    real = Path(os.path.realpath(path))
    return real.with_name(real.stem + _ARCHIVE_ENDING)


def is_named_like_copy(name: str, original: Path) -> bool:
    """Whether a name could be a conflict copy's, as "TODO 2.md" could be of "TODO.md"."""
    is_own = name in (original.name, original.stem + _ARCHIVE_ENDING)
    return (
        not is_own
        and name.startswith(original.stem)
        and name.endswith((".md", original.suffix or ".md"))
    )


def named_like_copies(path: Path) -> list[Path]:
    """Return the files beside this one whose names could be those of its conflict copies."""
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        names = sorted(os.listdir(real.parent))
        return [real.with_name(name) for name in names if is_named_like_copy(name, real)]
    return []


def _place_if_expected(new: Path, target: Path, expected: RawSnapshot) -> bool | None:
    """Put the new file in the target's place, unless that was saved since the last look.

    Return None if the system has no way to do that in one step.
    """
    from mdbridge.exchange import exchange

    if expected.stamp == MISSING:
        try:
            target.hardlink_to(new)
        except OSError as error:
            return False if isinstance(error, FileExistsError) else None
        return True
    placed = stamp(new)
    if not exchange(new, target):
        return None if target.exists() else False
    with suppress(FileError):
        if _read(new) == expected:
            return True
    # The save goes back. If yet another has landed meanwhile, that one is the newest.
    while (saved := stamp(new)) and exchange(new, target) and stamp(new) != placed:
        placed = saved
    return False


def _has_other_names(path: Path) -> bool:
    """Whether the file has a second hard link, which a rename would leave behind."""
    with suppress(FileNotFoundError):
        return path.stat().st_nlink > 1
    return False


def _read(path: Path) -> RawSnapshot:
    try:
        with once_free(lambda: path.open("rb")) as stream:
            found = Stamp.of(os.fstat(stream.fileno()))
            data = stream.read(MAX_BYTES + 1)  # A pipe has no size, and perhaps no end.
            if len(data) > MAX_BYTES:
                raise FileError(
                    "too_large",
                    f"{path} is larger than {MAX_BYTES // 2**20} MiB.",
                    "Move old parts of it, such as the Bot Log, to another file.",
                )
            if line := encoding.first_utf_16_line(data):
                raise FileError(
                    "unreadable_file",
                    f"Line {line} of {path} is in UTF-16, as PowerShell's > and >> write it.",
                    "Type that text again in an editor, and save the file as UTF-8.",
                )
            return RawSnapshot(data, found)
    except FileNotFoundError:
        return RawSnapshot(b"", MISSING)
    except OSError as error:
        raise FileError(
            "unreadable_file",
            f"{path} cannot be read: {error.strerror}.",
            _IN_USE_HINT
            if may_be_in_use(error)
            else "Check that it is a file and that you may read it.",
        ) from error


def _is_mounted_in_closed_folder(path: Path) -> bool:
    """Whether the file is mounted into a folder that is read-only, as in some containers."""
    folder = Path(os.path.realpath(path)).parent
    if os.access(folder, os.W_OK) or not path.exists():
        return False
    return path.stat().st_dev != folder.stat().st_dev or bool(
        os.statvfs(folder).f_flag & os.ST_RDONLY
    )


def _overwrite(path: Path, data: bytes, only_if: Callable[[], bool]) -> Stamp | None:
    """Write the file in place, and return its stamp. None if `only_if` says no, or a save follows.

    Between any two system calls it holds the old text or the new, then at most blank lines.
    """
    with path.open("r+b", buffering=0) as stream:
        old = stream.readall()
        if not only_if():
            return None
        padded = data.ljust(len(old), b"\n")
        try:
            # The room comes first, so that a full disk fails before a byte of text has changed.
            _write_at(stream, len(old), b"\n" * (len(padded) - len(old)))
            _write_at(stream, 0, padded)
        except OSError:
            _write_at(stream, 0, old)
            stream.truncate(len(old))
            raise
        if len(data) < len(old):
            stream.truncate(len(data))
        os.fsync(stream.fileno())
    written = stamp(path)
    # A save that came just after must not pass for this write.
    return written if path.read_bytes() == data else None


def _write_at(stream: FileIO, offset: int, data: bytes) -> None:
    stream.seek(offset)
    while data:
        data = data[stream.write(data) :]


def _copy_access(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):
        status = source.stat()
        target.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(target, status.st_uid, status.st_gid)
