"""A scripted model on loopback, and an environment in which a real agent knows nothing else."""

import json
import os
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event
from typing import NamedTuple

import pytest

from tests.fakes.agents.dialects import Codex, Use
from tests.support.processes import PATIENCE
from tests.support.serving import serving
from tests.support.tools import need


class Turn(NamedTuple):
    """One run of an agent: it may use tools, and then gives the result."""

    role: str
    result: object = None
    shell: str | None = None
    writes: Path | None = None
    """A file to make with the agent's own tool for that."""
    status: int | None = 200
    """None drops the connection."""
    hangs: bool = False
    """Having sent the result's text, and before it ends its reply."""
    uses: Sequence[Use] = ()
    """More tools to use, one after another."""
    error: Mapping[str, object] = {}
    """The fields of the error that comes with a `status` other than 200."""
    headers: Mapping[str, str] = {}
    """Those that come with that error."""

    @property
    def text(self):
        return self.result if isinstance(self.result, str) else json.dumps(self.result)


class Failure(NamedTuple):
    error: Mapping[str, object]
    headers: Mapping[str, str] = {}


class ScriptedModel:
    def __init__(self, dialect, url):
        self.dialect, self.url = dialect, url
        self.turns = deque()
        self.requests = []
        """The last request of each turn, which holds all its history."""
        self.posts = 0
        self.refuses = None
        """A text for which it refuses any request."""
        self._outputs_before = None
        """Those of a resumed conversation's earlier turns."""
        self.headers = None
        """Those of the last post."""
        self.downloads = []
        """The paths that a command has fetched, as it would fetch a package."""
        self.hanging, self.released = Event(), Event()

    def expect(self, *turns):
        self.turns.extend(turns)

    def prompts(self, role):
        return [text for text in map(self.dialect.prompt, self.requests) if _role(text) == role]

    def tool_output(self):
        return self.dialect.outputs(self.requests[-1])[-1]

    def respond(self, request):
        """The status, and the events or the failure."""
        if self.refuses and self.refuses in json.dumps(request):
            return 400, Failure({"message": "This conversation has expired."})
        role = _role(self.dialect.prompt(request))
        if not self.turns or self.turns[0].role != role:
            return 400, Failure({"message": f"The script has no turn for {role} here."})
        turn = self.turns[0]
        outputs = len(self.dialect.outputs(request))
        if self._outputs_before is None or outputs < self._outputs_before:
            self._outputs_before = outputs
        if to_use := self._uses(turn)[outputs - self._outputs_before :]:
            return 200, self.dialect.use_tool(to_use[0], request)
        self._outputs_before = None
        self.turns.popleft()
        self.requests.append(request)
        if turn.status != 200:
            return turn.status, Failure({"message": "Scripted.", **turn.error}, turn.headers)
        events = self.dialect.answer(turn, request)
        return 200, self._hang(events) if turn.hangs else events

    def _uses(self, turn):
        shell = [self.dialect.shell(turn.shell)] if turn.shell else []
        writes = [self.dialect.write(turn.writes)] if turn.writes else []
        return [*shell, *writes, *turn.uses]

    def _hang(self, events):
        for event in events:
            yield event
            if "delta" in event:
                self.hanging.set()
                self.released.wait(PATIENCE)
                return


def _role(prompt):
    return prompt.partition("\n")[0].removeprefix("Role: ")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.model.downloads.append(self.path)
        self._start(200, "text/plain")
        self.wfile.write(b"a package")

    def do_POST(self):
        model = self.server.model
        model.posts += 1
        model.headers = self.headers
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        unknown = 404, Failure({"message": f"No {self.path} here."})
        status, reply = model.respond(request) if model.dialect.serves(self.path) else unknown
        if status == 200:
            self._start(status, "text/event-stream")
            for event in reply:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        elif status:
            self._start(status, "application/json", reply.headers)
            self.wfile.write(json.dumps({"error": {"code": status, **reply.error}}).encode())

    def _start(self, status, content_type, headers=None):
        self.send_response_only(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *args):
        pass


@contextmanager
def model_or_skip(home, dialect=Codex):
    """Within this, the environment holds no login and no setting of whoever runs the tests."""
    need(*dialect.needs)
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    with serving(server), pytest.MonkeyPatch.context() as patch:
        model = server.model = ScriptedModel(dialect, f"http://127.0.0.1:{server.server_port}")
        home.mkdir()
        for name in os.environ.keys() - {"PATH", "TMPDIR", "PYTEST_CURRENT_TEST"}:
            patch.delenv(name)
        model.env = {"HOME": str(home), **dialect.set_up(home, model.url)}
        for name, value in model.env.items():
            patch.setenv(name, value)
        try:
            yield model
        finally:
            model.released.set()
