"""Splits a shell script into its commands, well enough to see which files they name."""

import re
import shlex
from contextlib import suppress

SHELLS = frozenset({"sh", "bash", "dash", "zsh"})

_SEPARATOR = re.compile(r"[;&|()]+")


def commands_in(script: str) -> list[list[str]]:
    """Return the words of each command: `a -x && b` gives `[["a", "-x"], ["b"]]`."""
    commands: list[list[str]] = []
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        commands.append([])
        with suppress(ValueError):  # A quotation goes on in the next line.
            for word in words:
                if _SEPARATOR.fullmatch(word):
                    commands.append([])
                else:
                    commands[-1].append(word)
    return [command for command in commands if command]
