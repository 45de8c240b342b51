"""Adds what `tidy` takes out of the todo file to the text of its archive. No I/O."""

from collections.abc import Iterable
from datetime import UTC, datetime

from mdbridge.document.blocks import LINE_END


def with_items(archive: str, items: Iterable[str], now: datetime) -> str:
    """Return the archive with a new section for those of the list items that it lacks.

    It has some already if a tidy was cut short, or an old view has brought them back.
    """
    archived = _comparable(archive)
    if not (new := [item for item in items if _comparable(item) not in archived]):
        return archive
    end = found[0] if (found := LINE_END.search(archive)) else "\n"
    gap = "" if not archive else end if archive.endswith(end) else end * 2
    lines = [f"## Tidied on {now.astimezone(UTC):%Y-%m-%dT%H:%MZ}", "", *new, ""]
    return archive + gap + "\n".join(lines).replace("\n", end)


def _comparable(text: str) -> str:
    """Return whole lines, without the indentation, blank lines and escapes that an app changes."""
    lines = (line.strip() for line in text.replace("\\", "").splitlines())
    return "".join(f"\n{line}" for line in lines if line.strip("> ")) + "\n"
