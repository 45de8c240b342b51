"""Turns each way in which Linear or its CLIs fail into an error code."""

import json
from typing import Any

from pydantic import BaseModel

from clawban.adapters.process import Output
from clawban.adapters.remote import parse_reply
from clawban.core.errors import ClawbanError, Code, TransientError

_UNSTATED_WAIT_SECONDS = 60
_EXIT_SIGNED_OUT, _EXIT_RATE_LIMITED = 3, 4
_TRY_LATER = "Try again in a moment. https://linearstatus.com tells of outages."


class IdTakenError(ClawbanError):
    """Something with the id that we chose has been stored before."""


class _Problem(BaseModel):
    message: str
    extensions: dict[str, Any] = {}


class _Failure(BaseModel):
    """Linear's own body, or the report that `linear-cli` wraps around it."""

    errors: list[_Problem] = []
    error: object = None
    message: str = ""
    details: object = None
    retry_after: float | None = None

    @property
    def problems(self) -> list[_Problem]:
        body = {"errors": self.details} if isinstance(self.details, list) else self.details
        if isinstance(body, dict):
            return parse_reply(_Failure, body, "Linear").errors
        return self.errors


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except json.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def recognise(output: Output) -> ClawbanError | None:
    """The stream that holds Linear's errors depends on an HTTP status that we cannot see."""
    body = json_object(output.stdout) or json_object(output.stderr)
    failure = parse_reply(_Failure, body, "Linear")
    if problems := failure.problems:
        return _api_error(problems[0], failure.retry_after)
    reason = _reason(output)
    if "No API key" in reason or (failure.error and output.exit_code == _EXIT_SIGNED_OUT):
        return _signed_out(reason)
    if failure.error and output.exit_code == _EXIT_RATE_LIMITED:
        return _rate_limited(failure.retry_after)
    if "error sending request" in reason:
        return TransientError(
            Code.UNREACHABLE,
            f"Linear cannot be reached: {reason}",
            "Check the network, then try again.",
        )
    return None


def garbled(output: Output) -> TransientError:
    return TransientError(
        Code.PLATFORM_ERROR, f"Linear gave no usable reply: {_reason(output)}", _TRY_LATER
    )


def _reason(output: Output) -> str:
    text = str(json_object(output.stderr).get("message") or output.stderr or output.stdout)
    return text.strip().partition("\n")[0][:200] or f"exit code {output.exit_code}"


def _api_error(problem: _Problem, retry_after: float | None) -> ClawbanError:
    code, kind = problem.extensions.get("code"), problem.extensions.get("type")
    reason = problem.extensions.get("userPresentableMessage") or problem.message
    if code == "AUTHENTICATION_ERROR":
        return _signed_out(reason)
    if code == "RATELIMITED":
        return _rate_limited(retry_after)
    if problem.message.startswith("Entity not found"):
        return ClawbanError(Code.NOT_FOUND, f"Linear says: {reason}", "Check that it still exists.")
    if kind in ("forbidden", "feature not accessible", "usage limit exceeded"):
        return ClawbanError(
            Code.FORBIDDEN,
            f"Linear refused: {reason}",
            "Check the permissions of the API key, and the workspace's plan.",
        )
    if kind in ("lock timeout", "internal error"):
        return TransientError(Code.PLATFORM_ERROR, f"Linear failed: {reason}", _TRY_LATER)
    error = IdTakenError if "conflict on insert" in problem.message else ClawbanError
    return error(
        Code.PLATFORM_ERROR,
        f"Linear rejected the request: {reason}",
        "Put right what Linear names. If a state or a team is gone, run `clawban setup --force`.",
    )


def _signed_out(reason: str) -> ClawbanError:
    return ClawbanError(
        Code.NOT_AUTHENTICATED,
        f"The CLI is not signed in to Linear: {reason}",
        "Run the CLI's `auth login`, or set LINEAR_API_KEY.",
    )


def _rate_limited(retry_after: float | None) -> TransientError:
    wait = retry_after or _UNSTATED_WAIT_SECONDS
    return TransientError(
        Code.RATE_LIMITED,
        "Linear's rate limit is used up.",
        f"Try again in {wait:.0f} seconds.",
        retry_after=wait,
    )
