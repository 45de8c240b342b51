"""Keeps the last few texts of the todo file and of its archive, which git does not hold."""

import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from clawban.app.layout import Layout
from mdbridge import encoding, file

_MOST_KEPT = 6
_WORDS = re.compile(r"[ \t]*+[^\s#]")
"""A line that is no heading, since a new file has the same headings as a lost one."""


class KeptTexts:
    """The texts of one file, numbered from the oldest. A failure to keep one stops nothing."""

    def __init__(self, layout: Layout, path: Path) -> None:
        spares = layout.spares
        safest = spares.folder if spares and spares.folder.exists() else layout.state_dir
        self._path = path
        self._folder = safest / "texts" / path.name

    def keep(self, text: str) -> None:
        """Keep a text that Clawban has just written."""
        with suppress(OSError):
            if (data := encoding.encode(text)) != self._newest():
                _add(self._folder, data)

    def see(self, text: str) -> list[str]:
        """Keep the text that the file has. Warn if the last one has vanished or was replaced.

        That one is then set apart, so that later syncs do not push it out.
        """
        warnings = []
        with suppress(OSError):
            if (data := encoding.encode(text)) == (last := self._newest()):
                return []
            if _is_lost(last, text):
                kept = _add(self._folder / "lost", last)
                warnings.append(
                    f"{self._path} {'was replaced' if text else 'had vanished or was emptied'}. "
                    f"Its last text is kept in {kept}. To get it back, copy that over the file."
                )
            _add(self._folder, data)
        return warnings

    def see_if_resized(self) -> list[str]:
        """Do as `see` for a file that nothing else reads, if its size shows a change."""
        with suppress(OSError):
            size = max(file.stamp(self._path).size, 0)
            if size != sum(each.stat().st_size for each in _texts(self._folder)[-1:]):
                return self.see(encoding.decode(self._path.read_bytes()) if size else "")
        return []

    def _newest(self) -> bytes:
        return b"".join(each.read_bytes() for each in _texts(self._folder)[-1:])


def _is_lost(old: bytes, new: str) -> bool:
    """Tell whether nothing is left of a text. If it had just one line, that may be an edit."""
    gone = set()
    lines = map(encoding.decode, BytesIO(old))  # One by one, since the first is most often left.
    for line in map(str.strip, filter(_WORDS.match, lines)):
        if line not in gone and line in new:
            return False
        gone.add(line)
    return len(gone) > bool(new)


def _texts(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("*.md") if path.stem.isdecimal())
    return sorted(found, key=lambda path: int(path.stem))


def _add(folder: Path, data: bytes) -> Path:
    """Store a text as the folder's newest, drop the oldest, and return where it is."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    older = _texts(folder)
    path = folder / f"{int(older[-1].stem) + 1 if older else 1}.md"
    file.write_atomically(path, data)
    for each in older[: 1 - _MOST_KEPT]:
        with suppress(PermissionError):  # On Windows, the person may have it open.
            each.unlink()
    return path
