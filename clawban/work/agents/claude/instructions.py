"""Gives Claude Code back the instructions that `--restricted` keeps it from finding.

It still loads the CLAUDE.md of each folder in `--add-dir`. So the worktree is one of those, and
another holds a CLAUDE.md with all the rest.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.git.command import Git
from clawban.work.git.repository import LOCAL_NOTES

FILE = "CLAUDE.md"
VARIABLES = {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_SCOPED = (f":(glob)*/**/{FILE}", ":(glob).claude/rules/**/*.md")


def compose(personal: ConfigFolder, worktree: Path, package: Path) -> str:
    """Return the text of a CLAUDE.md with the person's instructions, and the worktree's others."""
    rules = [] if personal.sandbox.wrap else sorted(personal.path.glob("rules/**/*.md"))
    texts = _with_imports(personal, [personal.path / FILE, *rules], seen=set())
    imports = [*_imports_from(worktree), *_imports_from_package(package, worktree)]
    return "\n\n".join(filter(None, [*texts, *imports, _scoped_in(worktree)]))


def _with_imports(personal: ConfigFolder, files: list[Path], seen: set[Path]) -> Iterator[str]:
    """Yield the text of each file, and of those that it names as `@path`."""
    for file in files:
        if file not in seen:
            seen.add(file)
            yield (text := personal.read(file))
            names = (name.replace("\\ ", " ") for name in _IMPORT.findall(_CODE.sub("", text)))
            imported = (file.parent / os.path.expanduser(name) for name in names)
            yield from _with_imports(personal, [Path(os.path.normpath(p)) for p in imported], seen)


def _imports_from(worktree: Path) -> Iterator[str]:
    """Yield imports, and no text: Claude Code refuses a link that leads out of the worktree."""
    has_own = (worktree / FILE).exists() or (worktree / ".claude" / FILE).exists()
    for name in (LOCAL_NOTES,) if has_own else ("AGENTS.md", LOCAL_NOTES):
        if (worktree / name).exists():
            yield _import_of(worktree / name)


def _imports_from_package(package: Path, worktree: Path) -> Iterator[str]:
    """Yield an import for each folder on the way from the worktree's top to the package."""
    for folder in reversed((package, *package.parents)):
        files = (folder / name for name in (FILE, f".claude/{FILE}", "AGENTS.md"))
        if worktree in folder.parents and (file := next(filter(Path.exists, files), None)):
            yield _import_of(file)


def _import_of(file: Path) -> str:
    return "@" + str(file).replace(" ", "\\ ")


def _scoped_in(worktree: Path) -> str:
    """Name the files that hold for only a part of the code, which it would load on its way."""
    names = Git.confined_to(worktree).attempt("ls-files", "--", *_SCOPED).stdout.splitlines()
    heading = "These hold instructions for parts of the code. Read each before you work there:"
    return "\n".join([heading, *(f"- `{name}`" for name in names)]) if names else ""
