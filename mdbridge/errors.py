"""The failures of a todo file."""

from typing import Literal

FileErrorCode = Literal["unreadable_file", "file_conflict", "too_large"]


class FileError(Exception):
    """The file cannot be used as it is. It has not been changed."""

    def __init__(self, code: FileErrorCode, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
