"""Starts a CLI on Windows without its `.cmd` shim.

Windows hands a batch file's arguments to cmd.exe, which cuts them at a line break, fills in
`%NAME%`, and runs what follows `&`. No quoting prevents all of that, so no batch file is ever run.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from clawban.core.errors import ClawbanError, Code

_BATCH_ENDINGS = (".cmd", ".bat")

# How npm's shim ends: with Node and a script, or with a program, relative to the shim's folder.
_NODE_SCRIPT = re.compile(r'(?s)SET "_prog=node".*"%_prog%" +"%dp0%\\([^"%]+)" %\*\s*\Z')
_PROGRAM = re.compile(r'\n"%dp0%\\([^"%]+\.exe)" +%\*\s*\Z')


def without_shim(command: Sequence[str]) -> list[str]:
    """Return the command with what npm's shim would start in its place. Refuse any other shim."""
    program, *arguments = command
    if not _is_batch_file(program):
        return [program, *arguments]
    with suppress(OSError):
        if target := _target_of(Path(program)):
            return [*target, *arguments]
    raise ClawbanError(
        Code.CLI_MISSING,
        f"`{program}` is a batch file, through which Windows would change your text, or run it.",
        "Put the CLI's .exe before it on PATH, or install the CLI with npm, with Node on PATH.",
    )


def _is_batch_file(program: str) -> bool:
    return program.lower().rstrip(". ").endswith(_BATCH_ENDINGS)  # Windows drops those two.


def _target_of(shim: Path) -> list[str] | None:
    """Return the words that npm's shim puts before its arguments, or None for another file."""
    text = shim.read_text(encoding="utf-8", errors="replace")
    if found := _PROGRAM.search(text):
        return [_beside(shim, found[1])]
    node = shutil.which(_beside(shim, "node.exe")) or shutil.which("node")
    if (found := _NODE_SCRIPT.search(text)) and node and not _is_batch_file(node):
        return [os.path.abspath(node), _beside(shim, found[1])]
    return None


def _beside(shim: Path, windows_path: str) -> str:
    return str(shim.parent.joinpath(*windows_path.split("\\")))
