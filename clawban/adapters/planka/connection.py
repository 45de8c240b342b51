"""Planka's REST API, through one run of the wrapper that signs in at the first call."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import Any

from clawban.adapters.planka import PROGRAM_VARIABLE, PYTHON_VARIABLE, failures, replies
from clawban.adapters.process import LineProcess, find_program
from clawban.adapters.remote import Model, parse_reply
from clawban.adapters.retry import repeatable

WRAPPER = Path(__file__).with_name("wrapper.py")
PAGE_SIZE = 50
"""Fixed by the server, which tells in no other way that a page is the last."""

SIGN_IN_SECONDS = 15 * 60
"""How long a command that polls keeps one sign-in, and so how soon it follows a change of login."""

# Where the path is long or has a space, installers put it on a second line for `sh` to run.
_INTERPRETER_LINE = re.compile(rb"#!(?:/bin/sh\n'''exec' )?(.*)")
# On Windows, pip's launcher is a program, then that line, then a zip file with the script.
_INTERPRETER_IN_EXE = re.compile(rb'#!"?([^"\0\r\n]+\.exe)"?[^\0\r\n]*[\r\n]+PK\x03\x04')
_LAUNCHER_BYTES = 2**20


class Connection:
    def __init__(self) -> None:
        self._signed_in: tuple[LineProcess, replies.Identity] | None = None
        self._signed_in_at = 0.0
        self._last_board: tuple[str | None, replies.WholeBoard] | None = None

    @property
    def is_old(self) -> bool:
        return monotonic() - self._signed_in_at > SIGN_IN_SECONDS

    def whoami(self) -> replies.Identity:
        return repeatable(self._sign_in)[1]

    def get(self, path: str, shape: type[Model], **params: str) -> Model:
        return _parse(shape, repeatable(lambda: self._call("GET", path, params=params)))

    def board(self, board_id: str) -> replies.WholeBoard:
        """The server sends it only if it differs from the last. Its ETag is a hash of the reply."""
        etag, board = self._last_board or (None, None)
        response = repeatable(lambda: self._call("GET", f"boards/{board_id}", etag=etag))
        if not board or response.status != HTTPStatus.NOT_MODIFIED:
            board = _parse(replies.WholeBoard, response)
            self._last_board = response.etag, board
        return board

    def pages(self, path: str, shape: type[replies.AnyPage]) -> Iterator[replies.AnyPage]:
        """Newest first."""
        page = self.get(path, shape)
        yield page
        while len(page.items) >= PAGE_SIZE:
            page = self.get(path, shape, beforeId=page.items[-1].id)
            yield page

    def write(self, method: str, path: str, shape: type[Model], **body: object) -> Model:
        """One try, since only the caller knows whether a second is safe."""
        return _parse(shape, self._call(method, path, body=body))

    def close(self) -> None:
        if self._signed_in:
            (wrapper, _), self._signed_in = self._signed_in, None
            wrapper.close()

    def _sign_in(self) -> tuple[LineProcess, replies.Identity]:
        if not self._signed_in:
            # Isolated, so that no `scripts` package of the project shadows the CLI's.
            wrapper = LineProcess([_find_interpreter(), "-I", str(WRAPPER)], "planka-cli")
            try:
                identity = parse_reply(replies.Identity, _message(wrapper.exchange()), "Planka")
            except BaseException:
                wrapper.close()
                raise
            self._signed_in, self._signed_in_at = (wrapper, identity), monotonic()
        return self._signed_in

    def _call(self, method: str, path: str, **parts: object) -> replies.Response:
        wrapper, _ = self._sign_in()
        request = {"method": method, "path": f"/api/{path}", **parts}
        try:
            message = _message(wrapper.exchange(f"{json.dumps(request)}\n"))
        except BaseException:
            self.close()  # A late reply must not be taken for that of the next request.
            raise
        response = parse_reply(replies.Response, message, "Planka")
        if response.status == HTTPStatus.UNAUTHORIZED:
            self.close()
        if response.status not in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
            raise failures.of_response(response.status, _json(response.text), response.retry_after)
        return response


def _parse(shape: type[Model], response: replies.Response) -> Model:
    return parse_reply(shape, _json(response.text), "Planka")


def _find_interpreter() -> str:
    """The Python in which `planka-cli` is installed."""
    if os.environ.get(PYTHON_VARIABLE):
        return find_program(PYTHON_VARIABLE, [], failures.INSTALL_HINT)
    launcher = find_program(PROGRAM_VARIABLE, ["planka-cli"], failures.INSTALL_HINT)
    with open(launcher, "rb") as file:
        start = file.read(_LAUNCHER_BYTES)
    with suppress(ValueError):
        if inside := _INTERPRETER_IN_EXE.search(start):
            return os.fsdecode(inside[1])
        if line := _INTERPRETER_LINE.match(start):
            for word in shlex.split(os.fsdecode(line[1])):
                if Path(word).name.startswith("python"):
                    return word
    raise failures.wrong_cli(f"{launcher} is no Python script")


def _message(line: str) -> object:
    message = _json(line)
    if isinstance(message, dict) and "failure" in message:
        raise failures.of_wrapper(parse_reply(replies.Failure, message, "Planka"))
    return message


def _json(text: str) -> Any:
    """None for what is no JSON, such as a proxy's error page."""
    try:
        return json.loads(text)
    except ValueError:
        return None
