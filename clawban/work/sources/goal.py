"""Reads what `work plan` is given: a goal in words, and the documents that it names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code
from clawban.work.job import Run
from mdbridge.private import without_private

MOST_CHARACTERS = 100_000

_DOCUMENT = re.compile(r"[\w~./-]+\.(?:md|markdown|rst|adoc|org|txt)\b", re.IGNORECASE)
_MOST_BYTES_OF_A_CHARACTER = 4


class Goal(NamedTuple):
    words: str
    documents: dict[str, str]
    """Their texts, as the person's checkout has them now, by the names that the goal uses."""


def read_goal(run: Run, typed: str) -> Goal:
    """Read a goal, which may also be just the path of a file."""
    if not (words := typed.strip()):
        raise ClawbanError(Code.USAGE, "The goal is empty.", "Say what should be achieved.")
    is_path = os.path.isfile(_path_of(run, words)) or _DOCUMENT.fullmatch(words)
    names = [words] if is_path else _named_documents(run, words)
    documents = {name: _read(run, name) for name in names}
    if len(words) + sum(map(len, documents.values())) > MOST_CHARACTERS:
        raise _too_long()
    return Goal(f"Do what {words} asks for" if is_path else words, documents)


def _named_documents(run: Run, words: str) -> Iterator[str]:
    """Yield the documents that a goal mentions, but none that may be private."""
    repository = run.workspace.repository
    for name in dict.fromkeys(_DOCUMENT.findall(words)):
        if not os.path.isfile(path := _path_of(run, name)):
            continue  # It may be one that is yet to be written.
        real = path.resolve()
        if (
            real.is_relative_to(repository.folder.resolve())
            and real not in run.workspace.todo_files
            and not repository.git.attempt("check-ignore", "--quiet", "--", str(real)).ok
        ):
            yield name
        else:
            run.warn(f"{name} may be private, so it is read only if its path is the whole goal.")


def _path_of(run: Run, name: str) -> Path:
    return run.workspace.start / os.path.expanduser(name)


def _read(run: Run, name: str) -> str:
    path, most_bytes = _path_of(run, name), MOST_CHARACTERS * _MOST_BYTES_OF_A_CHARACTER
    try:
        if path.stat().st_size > most_bytes:
            raise _too_long()
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}."
        raise ClawbanError(Code.USAGE, message, "Check the path.") from error
    except UnicodeDecodeError as error:
        raise ClawbanError(Code.USAGE, f"{name} is not text.", "Save it as UTF-8.") from error
    if not text.strip():
        raise ClawbanError(Code.USAGE, f"{name} is empty.", "Save it, or name another file.")
    return without_private(text) if path.resolve() in run.workspace.todo_files else text


def _too_long() -> ClawbanError:
    message = f"The goal and its files have more than {MOST_CHARACTERS:,} characters."
    return ClawbanError(Code.TOO_LARGE, message, "Plan one part of it at a time.")
