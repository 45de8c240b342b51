"""Turns the todo file's bytes into text and back, and keeps each byte that is not UTF-8.

Such a stray byte becomes one of the last 128 code points, which Unicode leaves to private use.
Unlike Python's surrogate escapes, those can be hashed, stored and printed like any other text.
"""

import codecs
import re

_FIRST = 0x10FF00
# The patterns are not compiled here, since `next` imports this module and rarely uses it.
_STAND_IN = "[\U0010ff80-\U0010ffff]"
_ESCAPE = "[\udc80-\udcff\U0010ff80-\U0010ffff]"
# Two characters in a row with a zero byte each, or a line end that has one.
_UTF_16 = rb"[^\0]\0[^\0]\0|\n\0\Z"


def decode(data: bytes) -> str:
    """Return the text, from which `encode` gives exactly these bytes again."""
    if not _may_have_stand_ins(data):
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    return re.sub(_ESCAPE, _stand_ins, data.decode(errors="surrogateescape"))


def encode(text: str) -> bytes:
    """Return the bytes of a text, with its stray bytes as they were read."""
    if not _may_have_stand_ins(data := text.encode(errors="surrogateescape")):
        return data
    escaped = re.sub(_STAND_IN, lambda found: chr(0xDC00 + ord(found[0]) - _FIRST), text)
    return escaped.encode(errors="surrogateescape")


def has_stray_bytes(text: str) -> bool:
    return re.search(_STAND_IN, text) is not None


def legible(text: str) -> str:
    """Return the text with the replacement character in the place of each stray byte."""
    return re.sub(_STAND_IN, "\N{REPLACEMENT CHARACTER}", text)


def first_utf_16_line(data: bytes) -> int | None:
    """Return the number of the first line that is in UTF-16, if there is one."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return 1
    found = b"\0" in data and re.search(_UTF_16, data)
    return data.count(b"\n", 0, data.index(b"\0", found.start())) + 1 if found else None


def _may_have_stand_ins(data: bytes) -> bool:
    """In UTF-8, this byte starts only the last 65,536 code points. One byte is found fastest."""
    return b"\xf4" in data


def _stand_ins(found: re.Match[str]) -> str:
    return "".join(chr(_FIRST + byte) for byte in found[0].encode(errors="surrogateescape"))
