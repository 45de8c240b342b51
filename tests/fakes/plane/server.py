"""The CLI's side of the fake: its arguments, its streams and its exit codes."""

import argparse
import json
import math
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

from tests.fakes.plane.api import Api
from tests.fakes.plane.world import World
from tests.fakes.stand_in import standing_in

CALLS_PER_MINUTE = 60

_USAGE = argparse.ArgumentParser("plane", add_help=False, allow_abbrev=False, exit_on_error=False)
_USAGE.add_argument("words", nargs="*")
_USAGE.add_argument("--raw", action="store_true")
_USAGE.add_argument("--query", action="append", default=[])
_USAGE.add_argument("--body-file", type=Path)


class Fault(NamedTuple):
    """A reply in place of the real one. With no status, the connection is dropped."""

    status: int | None
    body: object = "<html>Bad Gateway</html>"
    headers: dict | None = None
    stored: bool = False
    """Whether the request takes effect all the same."""


class FakePlane:
    """A user's API key is the user's name."""

    def __init__(self, folder):
        self.world = World()
        self.program = folder / "plane"
        self.calls = []
        """The method and path of each request that came through the CLI."""
        self.clock = None
        """Gives epoch seconds. With one, the rate limit is kept."""
        self.refused_calls = 0
        self._allowed_at = defaultdict(list)
        self._faults = []
        self._lock = Lock()

    def fail(self, method, path_end, *faults):
        """Meet the next such requests with these faults, one each."""
        self._faults += [(method, path_end, fault) for fault in faults]

    def request(self, key, method, path, query=None, body=None):
        """The status and the body of the API's reply."""
        with self._lock:
            return Api(self.world, key, query or {}, body or {}).answer(method, path)

    def run_cli(self, arguments, key):
        if arguments == ["request", "--help"]:
            return 0, _USAGE.format_help(), ""
        options, unknown = _USAGE.parse_known_args(arguments)
        if unknown or len(options.words) != 3 or options.words[0] != "request":
            return 2, "", _USAGE.format_usage()
        if key is None:
            return 1, "", "error: PLANE_API_KEY missing\n"
        query = dict(pair.partition("=")[::2] for pair in options.query)
        if empty := [name for name, value in query.items() if not value]:
            return 1, "", f"error: invalid query param: {empty[0]}=\n"
        _, method, path = options.words
        body = json.loads(options.body_file.read_bytes()) if options.body_file else None
        status, reply, headers, _ = self._respond(key, method, path, query, body)
        if status is None:
            return 1, "", "error: send request\n"
        raw = {"body": reply, "headers": headers or {}, "status": status}
        stdout = json.dumps(raw if options.raw else reply, ensure_ascii=False) + "\n"
        return (0, stdout, "") if status < 300 else (1, stdout, f"error: http {status}: {stdout}")

    def _respond(self, key, method, path, query, body):
        self.calls.append((method, path))
        for index, (wanted, path_end, fault) in enumerate(self._faults):
            if wanted == method and path.endswith(path_end):
                del self._faults[index]
                if fault.stored:
                    self.request(key, method, path, query, body)
                return fault
        headers = self._throttle(key) if self.clock and key in self.world.users else {}
        if "retry-after" in headers:
            return Fault(429, {"error_code": 5900, "error_message": "RATE_LIMIT_EXCEEDED"}, headers)
        return Fault(*self.request(key, method, path, query, body), headers)

    def _throttle(self, key):
        """A sliding minute for each key, in which a refused call does not count."""
        now = self.clock()
        times = self._allowed_at[key] = [at for at in self._allowed_at[key] if at > now - 60]
        if len(times) >= CALLS_PER_MINUTE:
            self.refused_calls += 1
            return {"retry-after": str(math.ceil(times[0] + 60 - now))}
        times.append(now)
        left = CALLS_PER_MINUTE - len(times)
        return {"x-ratelimit-remaining": str(left), "x-ratelimit-reset": str(int(now + 60))}


@contextmanager
def running_plane():
    def answer(call):
        return fake.run_cli(call.arguments, call.key)

    with TemporaryDirectory(prefix="plane-") as folder:
        fake = FakePlane(Path(folder))
        with standing_in([fake.program], answer, key_variable="PLANE_API_KEY"):
            yield fake
