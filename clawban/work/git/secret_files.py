"""Keeps what is in the included and the encrypted files out of commits, and tells what to mask."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from clawban.work.git import crypt
from clawban.work.git.command import Git, Refusal
from clawban.work.git.included import IncludedFiles

_LARGEST_FILE = 100_000
"""In bytes. A larger one holds data or code, and no settings."""
_SETTING = re.compile(r"""(?:export |- )?["']?[^\s"'=]+?["']?\s*(?:=|:(?:\s|$))\s*(.*)""")
_QUOTED_VALUE = re.compile(r"""[=:]\s*(["'])(.+?)\1""")
_BASE64 = re.compile(r"(?:[a-zA-Z\d+/]{4})+(?:[a-zA-Z\d+/]{2}==|[a-zA-Z\d+/]{3}=)")
_TELLING = re.compile(r"(?=\S*\d)(?=\S*[^\W\d])\S{12,}")
"""A value that no file would have by chance."""


class SecretFiles:
    def __init__(self, checkout: Git, included: IncludedFiles) -> None:
        self._checkout = checkout
        self.included = included
        self._values: frozenset[str] | None = None

    @property
    def values(self) -> frozenset[str]:
        """All that they have held during this run."""
        return self.take_note() if self._values is None else self._values

    def take_note(self, *worktrees: Git) -> frozenset[str]:
        """Read the person's files anew, and those in the worktrees, which may be older or newer."""
        files = [file for git in (self._checkout, *worktrees) for file in self._files_in(git)]
        found = {value for file in files for value in values_in(_text_of(file))}
        self._values = frozenset(found).union(self._values or ())
        return self._values

    def decrypt_restored(self, worktree: Git) -> None:
        crypt.decrypt_restored(worktree, crypt.encrypted_files(worktree, self._filters))

    def refuse_staged(self, worktree: Git, since: str) -> Refusal | None:
        """Unstage the changed files that would reveal any of them, and return why."""
        if not (self._filters or self.included.names):
            return None
        listing = ("--cached", "--name-only", "-z", "--no-renames", "--diff-filter=d", since)
        changed = worktree.run("diff", *listing).split("\0")[:-1]
        exposed = {*self._no_longer_encrypted(worktree, changed, since)}
        exposed |= self._copies(worktree, changed) | self._with_values(worktree, changed, since)
        if not exposed:
            return None
        worktree.run("reset", "--quiet", since, "--", *_literal(exposed))
        return Refusal(
            f"These files would reveal what an ignored or encrypted file holds: "
            f"{', '.join(sorted(exposed))}. Take that out of them, or leave them encrypted."
        )

    @cached_property
    def _filters(self) -> list[str]:
        return crypt.filters(self._checkout)

    def _files_in(self, git: Git) -> list[Path]:
        names = (*self.included.names, *crypt.encrypted_files(git, self._filters))
        return [git.folder / name for name in names if (git.folder / name).is_file()]

    def _no_longer_encrypted(self, git: Git, changed: list[str], since: str) -> Iterator[str]:
        for name in changed if self._filters else ():
            if crypt.is_encrypted(git, f"{since}:{name}") and not crypt.is_encrypted(
                git, f":0:{name}"
            ):
                yield name

    def _copies(self, git: Git, changed: list[str]) -> set[str]:
        """Return those of the changed files that equal one of the person's, byte for byte."""
        files = [str(file) for file in self._files_in(self._checkout) if file.stat().st_size]
        blobs = set(git.run("hash-object", "--no-filters", "--", *files).split())
        entries = (entry.split("\t", 1) for entry in git.files("--stage"))
        return {name for details, name in entries if details.split()[1] in blobs} & set(changed)

    def _with_values(self, git: Git, changed: list[str], since: str) -> set[str]:
        """Return those of the changed files that have a value which no committed file had."""
        if not (changed and (telling := list(filter(_TELLING.fullmatch, self.values)))):
            return set()
        with TemporaryDirectory(prefix="clawban-") as folder:
            (patterns := Path(folder, "values")).write_text("\n".join(telling), encoding="utf-8")
            search = ("grep", "--no-color", "--no-line-number", "--no-column", "-Foz", "-I", "-f")
            found = git.attempt(*search, str(patterns), "--cached", "--", *_literal(changed)).stdout
            known = found and git.attempt(*search, str(patterns), "-h", since).stdout
        places = re.findall(r"([^\0]+)\0(.*)\n", found)
        return {name for name, value in places if value not in known.splitlines()}


def values_in(text: str) -> Iterator[str]:
    """Yield the value of each setting in dotenv, INI, YAML or JSON, and any other line whole.

    `KEY="a b" # Mine` gives `a b`.
    """
    for line in map(str.strip, text.splitlines()):
        yield from (value for _, value in _QUOTED_VALUE.findall(line))
        if (setting := _SETTING.fullmatch(line.lstrip("# "))) and not _BASE64.fullmatch(line):
            line = setting[1].partition(" #")[0]
        elif line.startswith(("#", "// ", "[")):
            continue
        if re.search(r"\w", value := line.strip(" \t\"',")):
            yield value


def _text_of(file: Path) -> str:
    content = file.read_bytes() if file.stat().st_size <= _LARGEST_FILE else b""
    return "" if b"\0" in content else content.decode("utf-8-sig", errors="replace")


def _literal(names: Iterable[str]) -> list[str]:
    return [f":(literal){name}" for name in names]
