"""Finds out when a file was made, which Python's `stat` does not say on Linux."""

import ctypes
import os
import struct
import sys
from pathlib import Path

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")
"""Of `struct statx`: the mask of the fields that are filled in, and the birth time."""


def birth_time_ns(path: Path) -> int | None:
    """Return when the file was made, or None if the system does not record it."""
    if seconds := getattr(path.stat(), "st_birthtime", None):
        return int(seconds * 1e9)
    if sys.platform == "win32":
        return path.stat().st_ctime_ns  # Where Python 3.11 has it.
    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(_STATX.size)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result):
        return None
    filled, whole_seconds, nanoseconds = _STATX.unpack(result)
    return whole_seconds * 10**9 + nanoseconds if filled & _STATX_BTIME else None
