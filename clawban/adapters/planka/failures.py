"""Turns what went wrong in the wrapper or at the server into Clawban's errors."""

from textwrap import shorten

from clawban.adapters.planka.launcher import wrong_cli
from clawban.adapters.planka.replies import Failure
from clawban.core.errors import ClawbanError, Code, TransientError

EDITOR_HINT = "Ask a manager of the project to add you to the board as an editor."
_LOGIN = "`planka-cli login --url URL --username NAME --password PASSWORD`"


class ConflictError(ClawbanError):
    """What was to be added is there already."""


def of_wrapper(failure: Failure) -> ClawbanError:
    detail = _brief(failure.detail)
    if failure.failure == "unsupported":
        return wrong_cli(detail)
    if "Missing credentials" in detail:
        return ClawbanError(Code.NOT_AUTHENTICATED, "planka-cli has no login.", f"Run {_LOGIN}.")
    if failure.status is None:
        return TransientError(
            Code.UNREACHABLE,
            f"Planka could not be reached ({detail}).",
            "Check the network and `planka-cli status`, then try again.",
        )
    if failure.status == 429 or failure.status >= 500:
        return of_response(failure.status, None, None)
    return ClawbanError(
        Code.NOT_AUTHENTICATED,
        f"Planka refused the sign-in (HTTP {failure.status}).",
        f"If the address or the password is wrong, run {_LOGIN}. A new account must first accept "
        "the terms, once, in a browser.",
    )


def of_response(status: int, body: object, retry_after: str | None) -> ClawbanError:
    said = body if isinstance(body, dict) else {}
    detail = _brief(str(said.get("problems") or said.get("message") or f"HTTP {status}"))
    message = f"Planka answered: {detail}."
    match status:
        case 400 | 413:
            hint = "A title holds 1,024 characters, and a text just under 1 MiB. Shorten it."
            return ClawbanError(Code.USAGE, message, hint)
        case 401:  # The token has expired or was revoked. The next try signs in anew.
            return TransientError(Code.NOT_AUTHENTICATED, message, f"Run {_LOGIN}.")
        case 403:
            return ClawbanError(Code.FORBIDDEN, message, EDITOR_HINT)
        case 404 if said.get("code") == "E_NOT_FOUND":
            return ClawbanError(Code.NOT_FOUND, message, "Check that it is still on the board.")
        case 409:
            return ConflictError(Code.PLATFORM_ERROR, message, "Try again.")
        case 429:
            wait = float(retry_after) if retry_after and retry_after.isdecimal() else None
            hint = f"Wait {wait or 60:g} seconds, then try again."
            return TransientError(Code.RATE_LIMITED, message, hint, retry_after=wait)
    kind = TransientError if status >= 500 else ClawbanError
    return kind(Code.PLATFORM_ERROR, message, "Check that Planka 2 runs there, then try again.")


def _brief(text: str) -> str:
    return shorten(text, 300).rstrip(".")
