"""The HTTP side of the fake, and the environment that points `gh` at it."""

import json
import os
import re
from collections import defaultdict, deque
from contextlib import contextmanager
from email.utils import format_datetime, formatdate
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import UnixStreamServer
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.fakes.github import api
from tests.fakes.github.checks import CheckRun
from tests.fakes.github.limits import HourlyLimits
from tests.fakes.github.world import Bot, World
from tests.support.serving import serving


class Fault(NamedTuple):
    """A reply in place of the real one. With no status, the connection is dropped."""

    status: int | None
    body: dict | str = "<html>Unicorn!</html>"
    headers: dict | None = None
    stored: bool = False
    """Whether the request takes effect all the same."""


class FakeGitHub:
    def __init__(self, home):
        self.home = home
        self.world = World()
        self.page_size = 100
        self.requests = []
        """The operation name of each GraphQL request, or the path of any other."""
        self.writes = []
        self.points = []
        """Of each GraphQL request."""
        self.hosts = []
        """To which each request was addressed."""
        self.limits = HourlyLimits(lambda: self.world.now.timestamp())
        self.write_limit = None
        """A `WriteLimit`, in tests that have a running clock."""
        self._faults = defaultdict(deque)

    def env(self, login):
        """A user's token is the login. None unsets a variable."""
        inherited = [name for name in os.environ if re.match("GH_|GITHUB_|XDG_|CLAWBAN_GH", name)]
        return dict.fromkeys(inherited) | {
            "HOME": str(self.home),
            "GH_CONFIG_DIR": str(self.home),
            "GH_TOKEN": login,
            "GH_TELEMETRY": "0",
            "GH_NO_UPDATE_NOTIFIER": "1",
            # These halve what it costs to start `gh`, which is most of what these tests cost.
            "GOGC": "off",
            "GOMAXPROCS": "1",
            "TCELL_MINIMIZE": "1",
        }

    def fail(self, operation, *faults):
        """Meet the next requests of this name with these faults, one each."""
        self._faults[operation].extend(faults)

    def respond(self, path, token, body):
        request = json.loads(body) if path == "/graphql" else None
        kind, name = re.match(r"(\w+) (\w+)", request["query"]).groups() if request else ("", path)
        self.requests.append(name)
        if kind == "mutation":
            self.writes.append(name)
            if self.write_limit and not self.write_limit.admits():
                return 403, {"message": "You have exceeded a secondary rate limit."}, {}
        if not self._faults[name]:
            return self._answer(path, token, request)
        fault = self._faults[name].popleft()
        if fault.stored:
            self._answer(path, token, request)
        return fault.status, fault.body, fault.headers or {}

    def _answer(self, path, token, request):
        viewer = self.world.users.get(token)
        if viewer is None:
            return 401, {"message": "Bad credentials"}, {}
        if request:
            self.points.append(api.cost(request).points)
        resource, amount = ("graphql", self.points[-1]) if request else ("core", 1)
        is_served, headers = self.limits.spend(viewer.login, resource, amount)
        headers["Date"] = formatdate(self.limits.clock(), usegmt=True)
        if not is_served:
            problem = {"type": "RATE_LIMITED", "message": "API rate limit exceeded."}
            return (200, {"errors": [problem]}, headers) if request else (403, problem, headers)
        if request:
            return 200, api.answer(self.world, viewer, request, self.page_size), headers
        status, body, own_headers = self._rest(path, viewer)
        return status, body, headers | own_headers

    def _rest(self, path, viewer):
        if asked := re.fullmatch(r"/repos/([^/]+/[^/]+)/collaborators/([^/]+)/permission", path):
            return self._permission(viewer, *asked.groups())
        if asked := re.match(r"/repos/([^/]+/[^/]+)/actions/workflows", path):
            paths = self.world.repositories[asked[1].lower()].disabled_workflows
            disabled = [{"path": each, "state": "disabled_manually"} for each in paths]
            return 200, {"workflows": disabled}, {}
        if path == "/user" and isinstance(viewer, Bot):
            return 403, {"message": "Resource not accessible by integration"}, {}
        if path == "/user":
            return 200, {"login": viewer.login, "node_id": viewer.id}, {}
        if job := re.fullmatch(r"/repos/[^/]+/[^/]+/actions/jobs/(\d+)/logs(\?signed)?", path):
            return self._log(int(job[1]), path, is_signed=bool(job[2]))
        return 404, {"message": "Not Found"}, {}

    def _permission(self, viewer, name, login):
        repository, user = self.world.repositories.get(name.lower()), self.world.users.get(login)
        if not (repository and user):
            return 404, {"message": "Not Found"}, {}
        if not (repository.may_write(viewer) or isinstance(viewer, Bot)):
            return 403, {"message": "Must have push access to view collaborator permission."}, {}
        return 200, repository.permission_of(user), {}

    def _log(self, number, path, *, is_signed):
        runs = (node for node in self.world.nodes.values() if isinstance(node, CheckRun))
        job = next((run for run in runs if run.database_id == number), None)
        if not (job and job.conclusion and job.check_suite.workflow_run):
            return 404, {"message": "Not Found"}, {}
        if job.log is None:
            return 410, {"message": "Gone"}, {}
        if not is_signed:
            return 302, "", {"Location": f"{path}?signed"}
        lines = (f"2026-01-05T09:00:00.0000000Z {line}\n" for line in job.log.splitlines())
        return 200, "\ufeff" + "".join(lines), {"Content-Type": "text/plain"}


class _Server(UnixStreamServer):
    request_queue_size = 128  # A Unix socket refuses the callers that its queue cannot hold.


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        fake = self.server.fake
        token = self.headers.get("Authorization", "").removeprefix("token ")
        fake.hosts.append(self.headers["Host"])
        # An Enterprise Server has its API below a path.
        path = re.sub("^/api(/v3)?", "", self.path)
        status, body, headers = fake.respond(path, token, self._body())
        if status is None:
            return
        is_text = isinstance(body, str)
        payload = (body if is_text else json.dumps(body, ensure_ascii=False)).encode()
        self.send_response_only(status)
        usual = {
            "Date": format_datetime(fake.world.now, usegmt=True),
            "Content-Type": "text/html" if is_text else "application/json; charset=utf-8",
            "Content-Length": len(payload),
        }
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = serve  # noqa: N815

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)


@contextmanager
def running_github():
    # pytest's own folders can be too long for a socket's path.
    with TemporaryDirectory(prefix="gh-") as folder:
        home = Path(folder)
        socket = home / "socket"
        (home / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        with serving(_Server(str(socket), _Handler)) as server:
            server.fake = FakeGitHub(home)
            yield server.fake
