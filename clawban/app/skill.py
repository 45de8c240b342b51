"""Puts the skill where coding agents look for it."""

import os
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from clawban.app.failures import explained
from clawban.core.errors import ClawbanError, Code
from mdbridge.file import write_atomically

_RECEIPTS = {"SKILL.md": ".installed-sha256", "SKILL-work.md": ".installed-work-sha256"}
"""For each of the skill's files, a checksum that tells an older release's text from an edit."""


def usual_folders() -> list[Path]:
    """Return Claude Code's folder of skills, and the one that Codex and OpenClaw share."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return [claude / "skills", Path.home() / ".agents" / "skills"]


@explained()
def install(folders: list[Path], *, force: bool = False) -> dict[Path, bool]:
    """Write the skill into each folder. Return each file's path, and whether it changed.

    Without `force`, a file that the person has edited stops all before any write.
    """
    texts = {
        folder.absolute() / "clawban" / name: files("clawban").joinpath(name).read_bytes()
        for folder in folders
        for name in _RECEIPTS
    }
    edited = [str(path) for path, text in texts.items() if _is_edited(path, text)]
    if edited and not force:
        raise ClawbanError(
            Code.CONFIG_EXISTS,
            f"Nothing was installed, to keep the edits in {' and '.join(edited)}.",
            "Save the edits elsewhere, then add --force to overwrite them.",
        )
    return {path: _write(path, text) for path, text in texts.items()}


def _is_edited(path: Path, text: bytes) -> bool:
    """Tell whether an installed skill is neither `text` nor what Clawban last wrote there."""
    found = _content(path)
    return found is not None and _digest(found) not in (
        _digest(text),
        _content(path.with_name(_RECEIPTS[path.name])),
    )


def _write(path: Path, text: bytes) -> bool:
    """Write the skill and its checksum, and tell whether the skill changed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if changed := _content(path) != text:
        write_atomically(path, text)
    write_atomically(path.with_name(_RECEIPTS[path.name]), _digest(text))
    return changed


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _digest(text: bytes) -> bytes:
    return sha256(text).hexdigest().encode()
