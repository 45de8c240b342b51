"""Reads and rewrites the waiting heading's line, and keeps what the person has typed in it."""

import re
from collections.abc import Sequence

from mdbridge.document.text import read_inline
from mdbridge.document.waiting_heading import LINE, NAME, NOT_SENT

_NAMES = re.compile(rf"(?<= )(?:[0-9]+ (?:tasks?|more)\b|(?P<name>{NAME}))")
_NO_WORDS = re.compile(r"%%.*?%%|<!--.*?-->|\^[\w-]+$|[\s#]")
"""Private spans, Obsidian's id of a block, and the hashes that may close a heading."""


def words_in(line: str) -> str:
    """Return the part of a line that fits the wording, as it reads. It may be empty."""
    found = LINE.match(line)
    return read_inline(found["words"]) if found else ""


def names_in(line: str) -> list[str]:
    """Return the names in the heading as they are spelt, such as `T-1 “Carts”` and `T-4`."""
    found = LINE.match(line)
    return list(filter(None, _NAMES.findall(found["words"]))) if found else []


def reworded(found: re.Match[str], words: str, typed_names: Sequence[str]) -> str:
    """Return the heading's line with new words, and after them a note with all that was typed."""
    is_same = read_inline(found["words"]) == read_inline(words)  # A formatter may have escaped it.
    start = found.string[: found.start("words")] + (found["words"] if is_same else words)
    rest = found.string[found.end() :].replace(NOT_SENT, "", 1)
    typed = "".join(f" {name}" for name in typed_names if not is_same) + rest
    return start + (NOT_SENT if _NO_WORDS.sub("", typed) else "") + typed
