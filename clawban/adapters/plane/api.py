"""Plane's API through `plane request`. Reads are typed, paged, paced and retried."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, ValidationError

from clawban.adapters import process
from clawban.adapters.failures import Failures, retry_after
from clawban.adapters.plane import PROGRAM_VARIABLE
from clawban.adapters.plane.pacing import Pacing
from clawban.adapters.plane.replies import Item, ListedState, Page, Row, Summary, User
from clawban.adapters.remote import Model, parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.errors import ClawbanError, Code

ITEM_QUERY = {
    "fields": ",".join(Item.model_fields),
    "expand": "project,state,parent,assignees,labels",
}
DETAIL_QUERY = ITEM_QUERY | {"expand": f"{ITEM_QUERY['expand']},estimate_point"}
SUMMARY_QUERY = {"fields": ",".join(Summary.model_fields), "expand": "project,state,parent"}

_INSTALL = "Install `plane` from https://github.com/radjathaher/plane-cli."
_LONGEST_REASON = 300
_FAILURES = Failures(
    "Plane",
    sign_in_hint="Set PLANE_API_KEY to a personal access token, "
    "and PLANE_BASE_URL if you host Plane.",
    access_hint="Check the workspace's slug, and that the key's user is a Member of the project.",
    missing_hint="Check that it is not deleted or archived.",
    rejection_hint="Put right what Plane names. "
    "PLANE_BASE_URL must be an address that does not redirect.",
    network_hint="Check the network and PLANE_BASE_URL, then try again.",
)


def project_path(workspace: str, project: str) -> str:
    return f"workspaces/{workspace}/projects/{project}/"


class _Response(BaseModel):
    status: int
    headers: dict[str, str]
    body: Any


class Api:
    def __init__(self, *, polls: bool = False) -> None:
        self.pacing = Pacing(polls=polls)

    def get(self, shape: type[Model], path: str, query: Mapping[str, str] | None = None) -> Model:
        return parse_reply(shape, repeatable(lambda: self.request("GET", path, query)), "Plane")

    def get_all(self, shape: type[Page[Row]], path: str, query: Mapping[str, str]) -> list[Row]:
        """Every row, once. With no `per_page`, a server sends the largest pages that it allows."""
        page = self.get(shape, path, query)
        rows = {row.id: row for row in page.results}
        while page.next_page_results:
            page = self.get(shape, path, {**query, "cursor": page.next_cursor})
            rows |= {row.id: row for row in page.results}
        return list(rows.values())

    def viewer(self) -> User:
        return self.get(User, "users/me/")

    def states(self, project: str) -> list[ListedState]:
        """In the order of the board's columns. `project` is a `project_path`."""
        found = self.get_all(Page[ListedState], f"{project}states/", {"expand": "project"})
        return sorted(found, key=lambda state: state.sequence)

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: Mapping[str, object] | None = None,
    ) -> object:
        """The reply's body. `path` is relative to the API's root and ends in a slash."""

        def send() -> object:
            response = _run(method, path, query or {}, body)
            if (left := response.headers.get("x-ratelimit-remaining", "")).isdecimal():
                self.pacing.note_left(int(left))
            elif response.status == HTTPStatus.TOO_MANY_REQUESTS:
                self.pacing.note_left(0)
            # A redirected POST comes back as a GET, with status 200 and nothing written.
            if response.status != (HTTPStatus.CREATED if method == "POST" else HTTPStatus.OK):
                raise _http_error(response)
            return response.body

        return self.pacing.send(send)


def _run(
    method: str, path: str, query: Mapping[str, str], body: Mapping[str, object] | None
) -> _Response:
    program = process.find_program(PROGRAM_VARIABLE, ["plane", "plane-cli"], _INSTALL)
    command = [program, "request", method, path, "--raw"]
    for key, value in query.items():
        command += ["--query", f"{key}={value}"]
    output = process.run(command) if body is None else _run_with_body(command, body)
    try:
        return _Response.model_validate_json(output.stdout)
    except ValidationError:
        raise _unanswered(program, output) from None


def _run_with_body(command: list[str], body: Mapping[str, object]) -> process.Output:
    """Hand the body over in a private file, since the CLI reads no stdin."""
    with TemporaryDirectory(prefix="clawban-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "body.json")
        path.write_bytes(json.dumps(body).encode())
        return process.run([*command, "--body-file", str(path)])


def _unanswered(program: str, output: process.Output) -> ClawbanError:
    reason = output.stderr.strip().partition("\n")[0] or f"exit code {output.exit_code}"
    if reason == "error: PLANE_API_KEY missing":
        return _FAILURES.signed_out("`plane` has no API key.")
    if reason.startswith(("error: send request", "error: read response")):
        return _FAILURES.unreachable("`plane` got no reply.")
    if "--body-file" not in process.run([program, "request", "--help"]).stdout:
        return ClawbanError(
            Code.CLI_MISSING,
            f"`{program}` is the wrong CLI: it has no `request` command that Clawban can use.",
            f"{_INSTALL} If it is installed elsewhere, set {PROGRAM_VARIABLE} to its path.",
        )
    return ClawbanError(
        Code.PLATFORM_ERROR,
        f"`plane` failed: {reason}",
        "Check that `plane request GET users/me/` works.",
    )


def _http_error(response: _Response) -> ClawbanError:
    status = response.status
    reason = f"{_reason(response.body)[:_LONGEST_REASON]} (HTTP {status})"
    match status:
        case HTTPStatus.FORBIDDEN if "API token" in reason:
            return _FAILURES.signed_out(reason)
        case HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return ClawbanError(
                Code.USAGE, "The text is too long for Plane.", "Shorten it. Nothing was stored."
            )
    return _FAILURES.of_status(status, reason, retry_after(response.headers.get("retry-after")))


def _reason(body: object) -> str:
    if not isinstance(body, dict):
        return "no reason given"
    return str(body.get("detail") or body.get("error") or json.dumps(body, ensure_ascii=False))
