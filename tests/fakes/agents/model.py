"""A scripted model on loopback, and the environment that points the real Codex at it."""

import json
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.serving import serving

CODEX = Path(__file__).parents[3] / ".tools/codex/node_modules/.bin/codex"
CONFIG = """\
model = "scripted"
model_provider = "fake"
check_for_update_on_startup = false
chatgpt_base_url = "{url}/backend/"
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.fake]
name = "fake"
base_url = "{url}/v1"
env_key = "FAKE_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class Turn(NamedTuple):
    """One run of Codex: it may run a shell command, then gives the result."""

    role: str
    result: object = None
    shell: str | None = None
    status: int | None = 200
    """None drops the connection."""


class ScriptedModel:
    def __init__(self, home):
        self.env = {
            "HOME": str(home),
            "CODEX_HOME": str(home / ".codex"),
            "CLAWBAN_CODEX": str(CODEX),
            "FAKE_MODEL_KEY": "dummy",
        }
        self.turns = deque()
        self.requests = []
        """The last request of each turn, which holds all its history."""

    def expect(self, *turns):
        self.turns.extend(turns)

    def prompts(self, role):
        return [text for text in map(_prompt, self.requests) if _role(text) == role]

    def shell_output(self):
        return _outputs(self.requests[-1])[-1]

    def respond(self, request):
        role = _role(_prompt(request))
        if not self.turns or self.turns[0].role != role:
            return 400, f"The script has no turn for {role} here."
        turn = self.turns[0]
        if turn.shell and not _outputs(request):
            arguments = json.dumps({"cmd": turn.shell, "yield_time_ms": 30_000})
            call = {"call_id": "c1", "name": "exec_command", "arguments": arguments}
            return 200, _stream({"type": "function_call", **call})
        self.turns.popleft()
        self.requests.append(request)
        text = turn.result if isinstance(turn.result, str) else json.dumps(turn.result)
        content = [{"type": "output_text", "text": text}]
        message = {"type": "message", "role": "assistant", "content": content}
        return turn.status, _stream(message) if turn.status == 200 else "{}"


def _prompt(request):
    *_, message = (item for item in request["input"] if item.get("role") == "user")
    return [part["text"] for part in message["content"] if part["type"] == "input_text"][-1]


def _role(prompt):
    return prompt.partition("\n")[0].removeprefix("Role: ")


def _outputs(request):
    return [item["output"] for item in request["input"] if item["type"] == "function_call_output"]


def _stream(item):
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    events = (
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    )
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.model.respond(request)
        if status is None:
            return
        self.send_response_only(status)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def model_or_skip(home):
    if not CODEX.exists():
        pytest.skip("needs Codex in .tools/: run .ci/install-tools")
    with serving(HTTPServer(("127.0.0.1", 0), _Handler)) as server:
        config = home / ".codex" / "config.toml"
        config.parent.mkdir(parents=True)
        config.write_text(CONFIG.format(url=f"http://127.0.0.1:{server.server_port}"))
        server.model = ScriptedModel(home)
        yield server.model
