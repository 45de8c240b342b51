"""Waits for a file that another program has open, which on Windows bars others from it."""

import sys
from collections.abc import Callable
from time import sleep
from typing import TypeVar

OPEN_FILES_ARE_BARRED = sys.platform == "win32"

_PAUSES_SECONDS = (0.01, 0.03, 0.1, 0.3)
"""Long enough for an editor's save, or a virus scanner's look."""

_Result = TypeVar("_Result")


def may_be_in_use(error: OSError) -> bool:
    """Tell whether another program may be the cause. Windows words that as a lack of permission."""
    return OPEN_FILES_ARE_BARRED and isinstance(error, PermissionError)


def once_free(action: Callable[[], _Result]) -> _Result:
    """Do something with a file, and try again for a moment while that is in use."""
    for pause in _PAUSES_SECONDS:
        try:
            return action()
        except OSError as error:
            if not may_be_in_use(error):
                raise
        sleep(pause)
    return action()
