"""Text that is safe to print, and streams that can print it."""

import io
import re
import sys

_CONTROL_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def prepare_output() -> None:
    """Have stdout and stderr give UTF-8 and plain line feeds to a pipe or a file, on any system.

    A terminal keeps its own encoding, and is given an escape for a character that it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")


def escape_controls(text: str) -> str:
    """Spell out control characters, so that someone's text cannot drive the terminal."""
    return re.sub(_CONTROL_CHARACTER, lambda c: f"\\x{ord(c[0]):02x}", text.replace("\r\n", "\n"))
