"""A running `clawban mcp`, spoken to as a client does. The SDK would make the benchmark large."""

import itertools
import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from bench.lab import Lab, Run

_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


class Session:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self._server = server
        self._ids = itertools.count(1)
        self._request("initialize", _GREETING)
        self._send(method="notifications/initialized")

    def call(self, tool: str, arguments: Mapping[str, object]) -> Run:
        """Time one call, from the request to the reply."""
        began = time.perf_counter()
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        seconds = time.perf_counter() - began
        return Run(seconds, 0, result["content"][0]["text"], int(result.get("isError", False)))

    def _request(self, method: str, params: Mapping[str, object]) -> dict:
        self._send(id=next(self._ids), method=method, params=params)
        reply = json.loads(self._server.stdout.readline() or "{}")
        if "result" not in reply:
            raise click.ClickException(f"`clawban mcp` answered {method} with {reply}.")
        return reply["result"]

    def _send(self, **message: object) -> None:
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()


@contextmanager
def serving(lab: Lab, folder: Path) -> Iterator[Session]:
    """Yield a session with the project's server, which ends when its input is closed."""
    pipe = subprocess.PIPE
    with lab.start(folder, lab.clawban, "mcp", output=pipe, source=pipe) as server:
        yield Session(server)
