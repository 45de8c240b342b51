"""Turns the failures of files and databases into Clawban's errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from clawban.core.errors import ClawbanError, Code
from mdbridge.errors import FileError, TrackerError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise ClawbanError(Code(error.code), error.message, error.hint) from error
    except TrackerError as error:
        raise error.__cause__ or error from None
    except sqlite3.Error as error:
        raise ClawbanError(
            Code.PLATFORM_ERROR,
            f"A database in .clawban cannot be used: {error}.",
            "Check the free space and the permissions. If a database is damaged, delete it, "
            "unless it is board.db: that is the local board, so restore it from a backup.",
        ) from error
    except OSError as error:
        raise ClawbanError(
            Code.PLATFORM_ERROR,
            f"Cannot use {error.filename or 'the disk'}: {error.strerror or error}.",
            "Check the free space and the permissions, then try again.",
        ) from error
