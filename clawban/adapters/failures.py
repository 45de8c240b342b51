"""The ways in which any platform fails, and the error that each of them becomes."""

from http import HTTPStatus
from typing import NamedTuple

from clawban.core.errors import ClawbanError, Code, TransientError

_USUAL_WAIT_SECONDS = 60


class ConflictError(ClawbanError):
    """The platform's refusal to add something, because its key is taken already."""


class Failures(NamedTuple):
    """Builds one platform's errors, from the name and the hints that its adapter supplies."""

    platform: str
    sign_in_hint: str
    access_hint: str
    missing_hint: str
    rejection_hint: str
    outage_hint: str = "Try again in a moment."
    network_hint: str = "Check the network, then try again."
    conflict_hint: str = "Try again with other words or another --key."
    waits_out_outages: bool = False
    """Whether Retry-After is obeyed on a server's error too, and not only on a rate limit."""

    def of_status(self, status: int, reason: str, wait: float | None = None) -> ClawbanError:
        """Return the error for an HTTP status, in its standard meaning.

        An adapter first catches the cases in which its platform means something else.
        """
        match status:
            case HTTPStatus.UNAUTHORIZED:
                return self.signed_out(reason)
            case HTTPStatus.FORBIDDEN:
                return self.forbidden(reason)
            case HTTPStatus.NOT_FOUND:
                return self.not_found(reason)
            case HTTPStatus.CONFLICT:
                return self.conflict(reason)
            case HTTPStatus.TOO_MANY_REQUESTS:
                return self.rate_limited(wait)
            case _ if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                return self.outage(reason, wait if self.waits_out_outages else None)
        return self.rejected(reason)

    def signed_out(self, reason: str) -> ClawbanError:
        message = f"The CLI is not signed in to {self.platform}: {reason}"
        return ClawbanError(Code.NOT_AUTHENTICATED, message, self.sign_in_hint)

    def forbidden(self, reason: str) -> ClawbanError:
        return ClawbanError(Code.FORBIDDEN, f"{self.platform} refused: {reason}", self.access_hint)

    def not_found(self, reason: str) -> ClawbanError:
        return ClawbanError(Code.NOT_FOUND, f"{self.platform} says: {reason}", self.missing_hint)

    def conflict(self, reason: str) -> ConflictError:
        message = f"{self.platform} holds something under the same key already: {reason}"
        return ConflictError(Code.PLATFORM_ERROR, message, self.conflict_hint)

    def rejected(self, reason: str) -> ClawbanError:
        """Return the error for a request that the platform refuses, and would refuse again."""
        message = f"{self.platform} rejected the request: {reason}"
        return ClawbanError(Code.PLATFORM_ERROR, message, self.rejection_hint)

    def rate_limited(self, wait: float | None) -> TransientError:
        wait = _USUAL_WAIT_SECONDS if wait is None else wait
        return TransientError(
            Code.RATE_LIMITED,
            f"{self.platform}'s rate limit is used up.",
            f"Try again in {wait:.0f} seconds.",
            retry_after=wait,
        )

    def outage(self, reason: str, wait: float | None = None) -> TransientError:
        """Return the error for a fault of the platform's server, which may pass."""
        message = f"{self.platform} failed: {reason}"
        return TransientError(Code.PLATFORM_ERROR, message, self.outage_hint, retry_after=wait)

    def unreachable(self, reason: str) -> TransientError:
        message = f"{self.platform} cannot be reached: {reason}"
        return TransientError(Code.UNREACHABLE, message, self.network_hint)


def retry_after(header: str | None) -> float | None:
    """Return the seconds in a Retry-After header: 30.0 for "30", and None for a date."""
    return float(header) if header and header.isdecimal() else None
