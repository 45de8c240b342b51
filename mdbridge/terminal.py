"""Text that is safe to print."""

import re

_CONTROL_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def escape_controls(text: str) -> str:
    """Spell out control characters, so that someone's text cannot drive the terminal."""
    return re.sub(_CONTROL_CHARACTER, lambda c: f"\\x{ord(c[0]):02x}", text.replace("\r\n", "\n"))
