"""The error classes and their stable codes, with helpers that make or suppress common errors."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TypeVar

Name = TypeVar("Name")
Found = TypeVar("Found")

LONGEST_TEXT = 250_000
"""The most characters in one text. Each goes to the todo file, which has limits of its own."""


class Code(StrEnum):
    """The kinds of failure, as they appear in JSON output."""

    USAGE = "usage"
    NOT_CONFIGURED = "not_configured"
    INVALID_CONFIG = "invalid_config"
    CONFIG_EXISTS = "config_exists"
    NOT_FOUND = "not_found"
    ALREADY_IN_PROGRESS = "already_in_progress"
    INCONSISTENT_STATE = "inconsistent_state"
    TICKET_CLOSED = "ticket_closed"
    ALREADY_WATCHING = "already_watching"
    WORK_STOPPED = "work_stopped"
    NEEDS_ANSWER = "needs_answer"
    CLAIMED = "claimed"
    PERSON_ONLY = "person_only"
    UNREAD = "unread"
    CLI_MISSING = "cli_missing"
    NOT_AUTHENTICATED = "not_authenticated"
    FORBIDDEN = "forbidden"
    RATE_LIMITED = "rate_limited"
    UNREACHABLE = "unreachable"
    PLATFORM_ERROR = "platform_error"
    UNREADABLE_FILE = "unreadable_file"
    FILE_CONFLICT = "file_conflict"
    TOO_LARGE = "too_large"


class ClawbanError(Exception):
    """A failure to report: its `code`, what went wrong (`message`) and what to do (`hint`)."""

    def __init__(self, code: Code, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details: dict[str, object] = {}
        """Further fields of the error's JSON."""

    @property
    def is_outage(self) -> bool:
        """Tell whether every call to the platform would fail now, and not only this one."""
        lasting = (Code.CLI_MISSING, Code.NOT_AUTHENTICATED, Code.INVALID_CONFIG)
        return isinstance(self, TransientError) or self.code in lasting


class TransientError(ClawbanError):
    """A failure that may pass by itself. A write that met it may still have been stored."""

    def __init__(
        self, code: Code, message: str, hint: str, *, retry_after: float | None = None
    ) -> None:
        super().__init__(code, message, hint)
        self.retry_after = retry_after


class WrongPasswordError(ClawbanError):
    """The server's refusal of a password. More tries with it may get the account locked."""


class SpentMarkError(ClawbanError):
    """A comment refused for its mark: the platform has had that mark, but no longer shows it."""


def no_such_ticket(name: str, reason: str = "is not on this board") -> ClawbanError:
    """Return the `not_found` error for a ticket. `reason` completes "Ticket NAME …"."""
    return ClawbanError(
        Code.NOT_FOUND, f"Ticket {name} {reason}.", "Check the id: `clawban list` shows them."
    )


def too_long(what: str) -> ClawbanError:
    """Return the usage error for a text, such as the "body", that exceeds `LONGEST_TEXT`."""
    return ClawbanError(
        Code.USAGE,
        f"The {what} is longer than the limit of {LONGEST_TEXT:,} characters.",
        "Nothing was sent. Shorten it, or put the bulk in a file and give its path.",
    )


def ticket_closed(id_: str) -> ClawbanError:
    """Return the error for a verb that needs an open ticket."""
    return ClawbanError(
        Code.TICKET_CLOSED,
        f"{id_} is closed.",
        "Leave it, and run `clawban next`. Only a person reopens a closed ticket.",
    )


def person_only(action: str, instead: str) -> ClawbanError:
    """Return the error for an agent that tries what only a person may do.

    `action` is that, such as "comment", and `instead` is the agent's next step.
    """
    return ClawbanError(
        Code.PERSON_ONLY,
        f"Only a person may {action}, and this call is an agent's.",
        f"{instead} A person's call has no --as, CLAWBAN_AGENT or CLAWBAN_ROLE.",
    )


@contextmanager
def unless_gone() -> Iterator[None]:
    """Suppress `not_found`, for a ticket that was deleted or moved away since it was listed."""
    try:
        yield
    except ClawbanError as error:
        if error.code is not Code.NOT_FOUND:
            raise


def read_each(read: Callable[[Name], Found], names: Iterable[Name]) -> Iterator[Found]:
    """Yield what `read` returns for each ticket in turn, and leave out those that are gone."""
    for name in names:
        with unless_gone():
            yield read(name)
