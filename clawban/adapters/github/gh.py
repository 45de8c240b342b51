"""Makes one request through `gh api`, and turns each way of failing into an error code."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.message import Message
from email.parser import HeaderParser
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NamedTuple

from pydantic import BaseModel

from clawban.adapters import process
from clawban.adapters.failures import Failures, retry_after
from clawban.adapters.github import PROGRAM_VARIABLE, pacing
from clawban.adapters.remote import parse_reply
from clawban.core.errors import ClawbanError, Code, TransientError
from clawban.core.pacing import Allowance

_OLDEST_RELEASE = (2, 23)
_EXIT_SIGNED_OUT = 4
_ALLOW_ESCAPES = "--allow-escape-sequences"
_CONNECTION_FAILURE = re.compile(r'(Get|Post) "http|error connecting to')
_RATE_LIMIT = re.compile(r"rate limit|submitted too quickly", re.IGNORECASE)
_NEEDED_SCOPE = re.compile(r"following scopes: \['([\w:]+)'")
_TIMEOUT = re.compile(r"result of a timeout|timedout|in time\b", re.IGNORECASE)
_ALREADY_ADDED = "Content already exists in this project"
_UNDEFINED = {"undefinedField": "fieldName", "undefinedType": "typeName"}
_FAILURES = Failures(
    "GitHub",
    sign_in_hint="Run `gh auth login`, or set GH_TOKEN.",
    access_hint="See with `gh auth status` who is signed in, and give that account access.",
    missing_hint="Check that the issue still exists.",
    rejection_hint="Put right what GitHub names, then try again.",
    outage_hint="Try again in a moment. https://www.githubstatus.com tells of outages.",
    waits_out_outages=True,
)


class UnavailableError(ClawbanError):
    """Nothing was run, because the document names what this server or this token lacks."""

    def __init__(self, code: Code, message: str, hint: str, *, lacking: Collection[str]) -> None:
        super().__init__(code, message, hint)
        self.lacking = frozenset(lacking)
        """The names of fields, types or scopes."""


class TooHeavyError(TransientError):
    """GitHub gave up on the request. One that asks for less may pass."""

    def __init__(self, reason: str, *, timed_out: bool) -> None:
        outage = _FAILURES.outage(reason)
        super().__init__(outage.code, outage.message, outage.hint)
        self.timed_out = timed_out


class AlreadyAddedError(TransientError):
    """A Project's own workflow added the issue at the same moment. A repeat returns its item."""


class _NoSuchPathError(ClawbanError):
    """Not `not_found`: all issues are behind one path, so this says nothing of a ticket."""


class _Problem(BaseModel):
    message: str
    type: str | None = None
    path: list[str | int] = []
    extensions: dict[str, Any] = {}

    def is_under(self, fields: Collection[str]) -> bool:
        return any(step in fields for step in self.path)

    @property
    def undefined(self) -> str | None:
        """The field or the type that this server does not know."""
        key = _UNDEFINED.get(self.extensions.get("code", ""))
        return str(self.extensions.get(key)) if key else None


class _Envelope(BaseModel):
    data: dict[str, Any] | None = None
    errors: list[_Problem] = []


class _Response(NamedTuple):
    headers: Message
    body: Any


def check_version() -> None:
    """A build from source names no release, and passes."""
    release = re.match(r"gh version (\d+)\.(\d+)", _run(["--version"]).stdout)
    if release and (int(release[1]), int(release[2])) < _OLDEST_RELEASE:
        raise ClawbanError(
            Code.CLI_MISSING,
            f"{release[0]} is older than Clawban supports.",
            "Install {}.{} or newer from https://cli.github.com.".format(*_OLDEST_RELEASE),
        )


def has_login(host: str) -> bool:
    """Tells without a request, so that nothing is sent to a host that is no GitHub."""
    return bool(_run(["config", "get", "user", f"--host={host}"]).stdout.strip())


def signed_in_user() -> object:
    return _request(["user"], None).body


def get_if_allowed(path: str, host: str | None) -> object:
    """None if it does not exist, or the user may not read it."""
    try:
        return _request([path], host).body
    except ClawbanError as error:
        if not (error.code is Code.FORBIDDEN or isinstance(error, _NoSuchPathError)):
            raise
        return None


def query(
    document: str,
    variables: Mapping[str, object],
    *,
    optional: Collection[str] = (),
    host: str | None = None,
) -> dict[str, Any]:
    """The reply's data, with GitHub's clock as `servedAt` and the points left as `allowance`.

    What does not exist is null, and so is what the user may not read under an `optional` field.
    Without a `host`, `gh` takes its default.
    """
    headers, envelope = _graphql(document, variables, host)
    for problem in envelope.errors:
        hidden = problem.type == "FORBIDDEN" and problem.is_under(optional)
        if not envelope.data or not (hidden or problem.type == "NOT_FOUND"):
            raise _graphql_error(problem, headers)
    served_at = parsedate_to_datetime(headers["date"]) if "date" in headers else None
    return (envelope.data or {}) | {"servedAt": served_at, "allowance": _allowance(headers)}


def mutate(
    document: str,
    variables: Mapping[str, object],
    *,
    optional: Collection[str] = (),
    host: str | None = None,
) -> object:
    pacing.shared.take_turn()
    headers, envelope = _graphql(document, variables, host)
    for problem in envelope.errors:
        hidden = problem.type in ("FORBIDDEN", "NOT_FOUND") and problem.is_under(optional)
        if not (envelope.data and hidden):
            raise _graphql_error(problem, headers)
    return envelope.data


def download(path: str, host: str | None) -> str:
    """Plain text, with any terminal escape sequences that it holds."""
    output = _run([*_api(host), path])
    # Newer releases hold such text back without this flag, and older ones do not know it.
    if _ALLOW_ESCAPES in output.stderr:
        output = _run([*_api(host), _ALLOW_ESCAPES, path])
    return _accepted(output, host)[1]


def _graphql(
    document: str, variables: Mapping[str, object], host: str | None
) -> tuple[Message, _Envelope]:
    request = json.dumps({"query": document, "variables": variables})
    headers, body = _request(["graphql", "--input", "-"], host, request)
    envelope = parse_reply(_Envelope, body, "GitHub")
    if unknown := {each.undefined: each.message for each in envelope.errors if each.undefined}:
        raise UnavailableError(
            Code.PLATFORM_ERROR,
            f"This GitHub server lacks something that Clawban needs: {'; '.join(unknown.values())}",
            "Update Clawban, or ask for the server to be updated.",
            lacking=unknown,
        )
    return headers, envelope


def _run(arguments: list[str], stdin: str = "") -> process.Output:
    gh = process.find_program(PROGRAM_VARIABLE, ["gh"], "Install it from https://cli.github.com.")
    return process.run([gh, *arguments], stdin)


def _api(host: str | None) -> list[str]:
    return ["api", "--include", *([f"--hostname={host}"] if host else [])]


def _request(arguments: list[str], host: str | None, stdin: str = "") -> _Response:
    headers, text = _accepted(_run([*_api(host), *arguments], stdin), host)
    if (body := _parsed(text)) is None:
        raise _FAILURES.outage("its reply was cut off.")
    return _Response(headers, body)


def _accepted(output: process.Output, host: str | None) -> tuple[Message, str]:
    reply = re.match(r"HTTP/\S+ (\d{3})[^\n]*\n(.*?)\r\n\r\n(.*)", output.stdout, re.DOTALL)
    if not reply:
        raise _unanswered(output, host)
    status, headers = int(reply[1]), HeaderParser().parsestr(reply[2])
    if status != HTTPStatus.OK:
        body = _parsed(reply[3])
        message = body.get("message") if isinstance(body, dict) else None
        raise _http_error(status, f"{message or 'no reason given'} (HTTP {status})", headers, host)
    return headers, reply[3]


def _parsed(text: str) -> object:
    with suppress(json.JSONDecodeError):
        return json.loads(text)
    return None


def _unanswered(output: process.Output, host: str | None) -> ClawbanError:
    if output.exit_code == _EXIT_SIGNED_OUT:
        return _signed_out("`gh` has no login.", host)
    reason = output.stderr.strip().partition("\n")[0] or f"exit code {output.exit_code}"
    if _CONNECTION_FAILURE.search(output.stderr):
        return _FAILURES.unreachable(reason)
    return ClawbanError(
        Code.PLATFORM_ERROR, f"`gh` failed: {reason}", "Check that `gh api user` works."
    )


def _signed_out(reason: str, host: str | None) -> ClawbanError:
    hint = f"Run `gh auth login --hostname {host}`." if host else _FAILURES.sign_in_hint
    return _FAILURES._replace(sign_in_hint=hint).signed_out(reason)


def _http_error(status: int, reason: str, headers: Message, host: str | None) -> ClawbanError:
    wait = _stated_wait(headers)
    match status:
        case HTTPStatus.UNAUTHORIZED:
            return _signed_out(reason, host)
        # How GitHub ends a query after ten seconds.
        case HTTPStatus.BAD_GATEWAY | HTTPStatus.GATEWAY_TIMEOUT if not wait:
            return TooHeavyError(reason, timed_out=True)
        case HTTPStatus.FORBIDDEN if wait or _RATE_LIMIT.search(reason):
            return _FAILURES.rate_limited(wait or pacing.shared.back_off())
        case HTTPStatus.TOO_MANY_REQUESTS:
            return _FAILURES.rate_limited(wait or pacing.shared.back_off())
        case HTTPStatus.NOT_FOUND:
            rejection = _FAILURES.rejected(reason)
            return _NoSuchPathError(rejection.code, rejection.message, rejection.hint)
        case HTTPStatus.CONFLICT:
            return _FAILURES.rejected(reason)
    return _FAILURES.of_status(status, reason, wait)


def _graphql_error(problem: _Problem, headers: Message) -> ClawbanError:
    reason = problem.message
    if problem.type in ("RATE_LIMITED", "RATE_LIMIT") or _RATE_LIMIT.search(reason):
        return _FAILURES.rate_limited(_stated_wait(headers) or pacing.shared.back_off())
    match problem.type:
        case "INSUFFICIENT_SCOPES":
            scope = needed[1] if (needed := _NEEDED_SCOPE.search(reason)) else "repo"
            return UnavailableError(
                Code.FORBIDDEN,
                f"The token of `gh` lacks the scope {scope}.",
                f"Run `gh auth refresh -s {scope}`, or add that scope to the token in GH_TOKEN.",
                lacking=[scope],
            )
        case "RESOURCE_LIMITS_EXCEEDED" | "MAX_NODE_LIMIT_EXCEEDED":
            return TooHeavyError(reason, timed_out=False)
        case None if _TIMEOUT.search(reason):
            return TooHeavyError(reason, timed_out=True)
        case _ if _ALREADY_ADDED in reason:
            return AlreadyAddedError(Code.PLATFORM_ERROR, f"GitHub says: {reason}", "Try again.")
        case "FORBIDDEN":
            return _FAILURES.forbidden(reason)
        case "NOT_FOUND":
            return _FAILURES.not_found(reason)
        case None | "INTERNAL" | "SERVICE_UNAVAILABLE" if not problem.extensions:
            return _FAILURES.outage(reason)
    return _FAILURES.rejected(reason)


def _stated_wait(headers: Message) -> float | None:
    if (seconds := retry_after(headers["retry-after"])) is not None:
        return max(1, seconds)
    allowance = _allowance(headers)
    return allowance.refill_seconds if allowance and not allowance.left else None


def _allowance(headers: Message) -> Allowance | None:
    """An Enterprise Server may have no limit."""
    told = [headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")]
    if "date" not in headers or not all(map(str.isdecimal, told)):
        return None
    left, size, reset = map(int, told)
    return Allowance(left, size, max(1, reset - parsedate_to_datetime(headers["date"]).timestamp()))
