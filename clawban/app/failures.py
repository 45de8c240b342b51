"""Turns the failures of files and databases into Clawban's errors."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from clawban.core.errors import ClawbanError, Code
from mdbridge.errors import FileError, TrackerError


@contextmanager
def explained() -> Iterator[None]:
    """Raise a `ClawbanError` with a hint in place of the block's file, database or text error."""
    try:
        yield
    except FileError as error:
        raise ClawbanError(Code(error.code), error.message, error.hint) from error
    except TrackerError as error:
        raise error.__cause__ or error from None
    except UnicodeEncodeError as error:
        raise not_utf8(error) from error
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


def not_utf8(error: UnicodeEncodeError) -> ClawbanError:
    """Return the error for input that is not UTF-8, naming the variable if it came from one.

    Python lets such bytes in from the system, and objects only once they are stored or sent.
    """
    stray = "[\udc80-\udcff]"
    # Only their names are told, since a value may be a secret.
    variables = [
        name
        for name, value in os.environ.items()
        if name not in ("PWD", "OLDPWD") and re.search(stray, value) and value in error.object
    ]
    if variables:
        return ClawbanError(
            Code.USAGE,
            f"The value of {' and '.join(variables)} is not UTF-8 text.",
            "Set it again in UTF-8, or unset it.",
        )
    return ClawbanError(
        Code.USAGE,
        "An argument, a variable or the name of a folder or file is not UTF-8 text.",
        "Rename or retype it in UTF-8, then try again.",
    )
