"""Drives a Plane project through its API, on the fake or on a real server."""

import json
import os
import subprocess
import time
from abc import abstractmethod
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from markdown_it import MarkdownIt

from tests.fakes.plane.world import MEMBER, SLUG, where
from tests.support.platform import Platform
from tests.support.processes import PATIENCE

STATE_NAMES = {
    "backlog": "Todo",
    "blocked": "Blocked",
    "in-progress": "In Progress",
    "in-review": "In Review",
    None: "Backlog",
}
_html = MarkdownIt("js-default").render


class PlanePlatform(Platform):
    """Makes a project of its own."""

    can_remove_blockers = False

    def __init__(self, slug, prefix, web_url):
        self.slug, self.prefix, self.web_url = slug, prefix, web_url
        self.users = {by: self.call("GET", "users/me/", by=by) for by in ("me", "colleague")}
        projects = f"workspaces/{slug}/projects/"
        self.project = self.call("POST", projects, {"name": prefix, "identifier": prefix})["id"]
        self.path = f"{projects}{self.project}/"
        colleague = {"member": self.users["colleague"]["id"], "role": MEMBER}
        self.call("POST", f"{self.path}members/", colleague)
        for name in ("Blocked", "In Review"):
            state = {"name": name, "group": "started", "color": "#888888"}
            self.call("POST", f"{self.path}states/", state)
        self.states = {state["name"]: state["id"] for state in self._all(f"{self.path}states/")}
        self.uids = {}

    @abstractmethod
    def request(self, by, method, path, query, body):
        """The status and the body of the reply."""

    def call(self, method, path, body=None, *, by="me", **query):
        status, reply = self.request(by, method, path, query, body)
        assert status < 300, (method, path, reply)
        return reply

    @property
    def setup_args(self):
        maps = [f"--map-{stage}={name}" for stage, name in STATE_NAMES.items() if stage]
        place = [f"--plane-workspace-slug={self.slug}", f"--plane-project-id={self.project}"]
        return ("--adapter=plane", *place, f"--plane-web-url={self.web_url}", *maps)

    def item_path(self, ticket):
        if ticket not in self.uids:
            numbered = f"workspaces/{self.slug}/work-items/{ticket}/"
            self.uids[ticket] = self.call("GET", numbered)["id"]
        return f"{self.path}work-items/{self.uids[ticket]}/"

    def item(self, ticket):
        return self.call("GET", self.item_path(ticket))

    def edit(self, ticket, **fields):
        self.call("PATCH", self.item_path(ticket), fields)

    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        fields = {"name": title, "state": self.states[STATE_NAMES[stage]]}
        fields |= {"description_html": _html(body)} if body else {}
        fields |= {"assignees": [self.users[assignee]["id"]]} if assignee else {}
        item = self.call("POST", f"{self.path}work-items/", fields)
        ticket = f"{self.prefix}-{item['sequence_id']}"
        self.uids[ticket] = item["id"]
        return ticket

    def comment(self, ticket, text, *, by="me"):
        fields = {"comment_html": _html(text)}
        if by == "bot":
            by, fields = "colleague", fields | {"external_source": "ci"}
        self.call("POST", f"{self.item_path(ticket)}comments/", fields, by=by)

    def comments(self, ticket):
        newest_first = self._all(f"{self.item_path(ticket)}comments/")
        return [comment["comment_html"] for comment in reversed(newest_first)]

    def stage(self, ticket):
        stages = {self.states[name]: stage for stage, name in STATE_NAMES.items()}
        return stages.get(self.item(ticket)["state"])

    def move(self, ticket, stage):
        self.edit(ticket, state=self.states[STATE_NAMES[stage]])

    def close(self, ticket):
        self.edit(ticket, state=self.states["Done"])

    def cancel(self, ticket):
        self.edit(ticket, state=self.states["Cancelled"])

    def is_cancelled(self, ticket):
        return self.item(ticket)["state"] == self.states["Cancelled"]

    def archive(self, ticket, state="Done"):
        """Plane's pages offer this only for a closed item."""
        self.edit(ticket, state=self.states[state], archived_at="2026-03-02")

    def let_the_worker_finish(self, ticket):
        """Until it has logged the item's creation."""
        self._await(lambda: self._all(f"{self.item_path(ticket)}activities/"))

    def archive_project(self):
        self.call("POST", f"{self.path}archive/")

    def restore_project(self):
        self.call("DELETE", f"{self.path}archive/")

    def delete(self, ticket):
        self.call("DELETE", self.item_path(ticket))

    def rename(self, ticket, title):
        self.edit(ticket, name=title)

    def set_body(self, ticket, body):
        self.edit(ticket, description_html=_html(body) or "<p></p>")

    def put_first(self, ticket):
        top = min(item["sort_order"] for item in self._all(f"{self.path}work-items/"))
        self.edit(ticket, sort_order=top - 1000)

    def relate(self, ticket, kind, other_uid):
        relation = {"relation_type": kind, "issues": [other_uid]}
        self.call("POST", f"{self.item_path(ticket)}relations/", relation)

    def block(self, ticket, blocker):
        self.relate(ticket, "blocked_by", self.item(blocker)["id"])

    def nest(self, ticket, parent):
        self.edit(ticket, parent=parent and self.item(parent)["id"])

    def blockers(self, ticket):
        newest_first = self.call("GET", f"{self.item_path(ticket)}relations/")["blocked_by"]
        return [self._shown_id(each["issue_id"]) for each in reversed(newest_first)]

    def parent(self, ticket):
        parent = self.item(ticket)["parent"]
        return parent and self._shown_id(parent)

    def titles(self):
        return [item["name"] for item in reversed(self._all(f"{self.path}work-items/"))]

    def spellings(self, ticket):
        number, uid = ticket.rpartition("-")[2], self.item(ticket)["id"]
        workspace = f"{self.web_url}/{self.slug}"
        return [
            *(number, f"#{number}", uid),
            f"{workspace}/browse/{ticket}/",
            f"{workspace}/browse/{ticket}#comment-1",
            f"{workspace}/projects/{self.project}/issues/{uid}",
        ]

    def unknown_id(self):
        return f"{self.prefix}-9999"

    def _await(self, is_logged):
        deadline = time.monotonic() + PATIENCE
        while not is_logged():
            assert time.monotonic() < deadline, "Plane's background worker is not running."
            time.sleep(0.2)

    def _shown_id(self, uid):
        item = self.call("GET", f"{self.path}work-items/{uid}/")
        return f"{self.prefix}-{item['sequence_id']}"

    def _all(self, path):
        pages = [self.call("GET", path)]
        while pages[-1]["next_page_results"]:
            pages.append(self.call("GET", path, cursor=pages[-1]["next_cursor"]))
        return [row for page in pages for row in page["results"]]


class FakePlatform(PlanePlatform):
    def __init__(self, fake, prefix="SHOP"):
        self.fake = fake
        super().__init__(SLUG, prefix, "https://plane.example.com")

    @property
    def env(self):
        return {
            "CLAWBAN_PLANE": str(self.fake.program),
            "PLANE_API_KEY": "me",
        }

    def request(self, by, method, path, query, body):
        return self.fake.request(by, method, path, query, body)

    def enforce_rate_limit(self, clock):
        self.fake.clock = clock

    @property
    def refused_calls(self):
        return self.fake.refused_calls

    def stored(self, ticket):
        """The fake's own record, to be changed in ways that the API does not offer."""
        return where(self.fake.world.items, id=self.item(ticket)["id"])[0]

    def add_outsiders_ticket(self, title, *, stage="backlog"):
        world = self.fake.world
        author = world.users["outsider"]["id"]
        fields = {"name": title, "state": self.states[STATE_NAMES[stage]], "created_by": author}
        return self._shown_id(world.add_item(self.project, fields)["id"])

    def comment(self, ticket, text, *, by="me"):
        if by not in ("outsider", "deleted"):
            return super().comment(ticket, text, by=by)
        # Outsiders comment on the published board, which is no part of this API.
        actor = self.fake.world.users[by]["id"] if by == "outsider" else None
        fields = {"comment_html": _html(text), "access": "EXTERNAL"}
        return self.fake.world.add_comment(self.stored(ticket), actor, fields)

    def edit_comment(self, ticket, old, new):
        comment = where(self.fake.world.comments, issue=self.item(ticket)["id"])[-1]
        comment["comment_html"] = comment["comment_html"].replace(old, new)

    def let_time_pass(self):
        self.fake.world.now += timedelta(seconds=2)

    def use_real_time(self):
        self.fake.world.now = datetime.now(UTC)


class RealPlatform(PlanePlatform):
    """The server that the CLAWBAN_TEST_PLANE_ variables name: see tests/adapters/plane."""

    authors = ("me", "colleague", "bot")

    def __init__(self):
        prefix = f"T{os.urandom(4).hex().upper()}"
        super().__init__(_variable("WORKSPACE"), prefix, _variable("URL"))

    @property
    def env(self):
        return {
            "CLAWBAN_PLANE": _variable("CLI"),
            "PLANE_BASE_URL": _variable("URL"),
            "PLANE_API_KEY": _variable("KEY"),
        }

    def request(self, by, method, path, query, body):
        command = [_variable("CLI"), "request", method, path, "--raw"]
        command += [f"--query={key}={value}" for key, value in query.items()]
        command += ["--body-json", json.dumps(body)] if body else []
        key = _variable("KEY" if by == "me" else "COLLEAGUE_KEY")
        env = os.environ | self.env | {"PLANE_API_KEY": key}
        reply = json.loads(subprocess.run(command, env=env, capture_output=True).stdout)
        if reply["status"] == HTTPStatus.TOO_MANY_REQUESTS:
            time.sleep(int(reply["headers"]["retry-after"]))
            return self.request(by, method, path, query, body)
        return reply["status"], reply["body"]

    def edit_comment(self, ticket, old, new):
        path = f"{self.item_path(ticket)}comments/"
        comment = self._all(path)[0]
        edited = {"comment_html": comment["comment_html"].replace(old, new)}
        self.call("PATCH", f"{path}{comment['id']}/", edited)

    def move(self, ticket, stage):
        """A person is slower than the worker that logs the move."""

        def logged():
            activities = self._all(f"{self.item_path(ticket)}activities/")
            return len(where(activities, new_identifier=self.states[STATE_NAMES[stage]]))

        before = logged()
        super().move(ticket, stage)
        self._await(lambda: logged() != before)

    def let_time_pass(self):
        time.sleep(1)


def _variable(name):
    return os.environ[f"CLAWBAN_TEST_PLANE_{name}"]
