"""The failures of a todo file, and of the tracker that it is synced with."""

from typing import Literal

FileErrorCode = Literal["unreadable_file", "file_conflict", "too_large"]


class TodoError(Exception):
    """What went wrong (`message`) and what to do (`hint`). The file has not been changed."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def __reduce__(self) -> tuple[object, ...]:
        # By default an exception is rebuilt from `args`, which holds only the message.
        return type(self), (self.code, self.message, self.hint), vars(self)


class FileError(TodoError):
    """The file cannot be used as it is."""

    code: FileErrorCode

    def __init__(self, code: FileErrorCode, message: str, hint: str) -> None:
        super().__init__(code, message, hint)


class TrackerError(Exception):
    """A call to the tracker failed. The error's text is a sentence for the person."""


class UnavailableError(TrackerError):
    """The tracker cannot be reached, so no step can be taken for now."""


class SignedOutError(UnavailableError):
    """No step can be taken until the person signs in."""


class RefusedError(TrackerError):
    """This one step is refused. With `for_good`, trying it again will never help."""

    def __init__(self, reason: str, *, for_good: bool = False) -> None:
        super().__init__(reason)
        self.for_good = for_good
