"""Drives a new board through Planka's API alone, so it works on the fake and on a real server."""

import json
from datetime import UTC, datetime
from secrets import token_hex
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.fakes.planka.server import ADMIN
from tests.support.platform import STAGES, Platform, under_mark

STEP = 65536
OPENER = build_opener(ProxyHandler({}))


class Account(NamedTuple):
    id: str
    token: str
    seat: str


class PlankaPlatform(Platform):
    authors = ("me", "colleague", "outsider", "deleted")
    """Planka has no bots. Only members can comment, so an outsider is one who has left."""

    def __init__(self, url, admin_login, cli):
        self.url, self.cli = url, cli
        self.password = f"Pw-{token_hex(12)}"
        self._suffix = token_hex(4)
        self._admin = self._sign_in(*admin_login)
        self._made = []
        self._accounts = {}
        self._position = STEP
        self.project = self.make("projects", type="shared", name=f"Clawban test {self._suffix}")
        self.board = self.add_board()
        self.lists = {stage: self.add_list(stage) for stage in STAGES}
        self.lists |= {None: self.add_list("Ideas"), "done": self.add_list("Done", "closed")}
        self.lists |= {x["type"]: x["id"] for x in self._parts()["lists"] if x["name"] is None}
        self.me = self.account("me")
        maps = (word for stage in STAGES for word in (f"--map-{stage}", stage))
        self.setup_args = ("--adapter", "planka", "--planka-board-id", self.board, *maps)

    @property
    def env(self):
        return {
            "CLAWBAN_PLANKA": str(self.cli),
            "CLAWBAN_PLANKA_PYTHON": None,
            "PLANKA_URL": self.url,
            "PLANKA_USERNAME": self.email("me"),
            "PLANKA_PASSWORD": self.password,
            "NO_PROXY": "*",
        }

    def call(self, method, path, token=None, **body):
        headers = {"Content-Type": "application/json"}
        if token != "":
            headers["Authorization"] = f"Bearer {token or self._admin}"
        data = json.dumps(body).encode() if body else None
        request = Request(f"{self.url}/api/{path}", data, headers, method=method)
        with OPENER.open(request, timeout=60) as response:
            return json.load(response)

    def post(self, path, token=None, **body):
        return self.call("POST", path, token, **body)["item"]["id"]

    def make(self, path, **body):
        """Add something that `clean_up` has to delete."""
        id_ = self.post(path, **body)
        self._made.append(f"{path.rpartition('/')[2]}/{id_}")
        return id_

    def unmake(self, path):
        self._made.remove(path)
        self.call("DELETE", path)

    def clean_up(self):
        for path in self._made[::-1]:
            self.unmake(path)
        self.call("DELETE", "access-tokens/me")

    def email(self, who):
        return f"{who}.{self._suffix}@example.test"

    def add_user(self, who):
        names = {"name": who.title(), "username": f"{who}_{self._suffix}"}
        login = {"email": self.email(who), "password": self.password}
        return self.make("users", role="boardUser", **names, **login)

    def account(self, who):
        if who not in self._accounts:
            id_ = self.add_user(who)
            seat = self.post(f"boards/{self.board}/board-memberships", userId=id_, role="editor")
            self._accounts[who] = Account(id_, self._sign_in(self.email(who), self.password), seat)
        return self._accounts[who]

    def add_board(self):
        return self.make(f"projects/{self.project}/boards", name="Shop", position=self._last())

    def add_list(self, name, type_="active", board=None):
        path = f"boards/{board or self.board}/lists"
        return self.post(path, type=type_, name=name, position=self._last())

    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        fields = {"type": "project", "name": title, "description": body or None}
        ticket = self.post(f"lists/{self.lists[stage]}/cards", position=self._last(), **fields)
        if assignee:
            self.post(f"cards/{ticket}/card-memberships", userId=self.account(assignee).id)
        return ticket

    def add_outsiders_ticket(self, title, *, stage="backlog"):
        author, path = self.account(f"outsider{token_hex(2)}"), f"lists/{self.lists[stage]}/cards"
        ticket = self.post(path, author.token, type="project", name=title, position=self._last())
        self.call("DELETE", f"board-memberships/{author.seat}")
        return ticket

    def comment(self, ticket, text, *, by="me"):
        author = self.account(by if by in ("me", "colleague") else f"{by}{token_hex(2)}")
        self.post(f"cards/{ticket}/comments", author.token, text=text)
        if by == "outsider":
            self.call("DELETE", f"board-memberships/{author.seat}")
        if by == "deleted":
            self.unmake(f"users/{author.id}")

    def edit_comment(self, ticket, old, new):
        comment = self.call("GET", f"cards/{ticket}/comments")["items"][0]
        self._rewrite(comment["id"], comment["text"].replace(old, new))

    def comments(self, ticket):
        texts, query = [], ""
        while page := self.call("GET", f"cards/{ticket}/comments{query}")["items"]:
            texts += [comment["text"] for comment in page]
            query = f"?beforeId={page[-1]['id']}"
        return texts[::-1]

    def notifications(self, who):
        """The texts of the comments that they were told of. Planka shows 30 characters of each."""
        notes = self.call("GET", "notifications", self.account(who).token)["items"]
        return [note["data"]["text"] for note in notes if note["type"] == "commentCard"]

    def card(self, ticket):
        return self.call("GET", f"cards/{ticket}")["item"]

    def stage(self, ticket):
        list_id = self.card(ticket)["listId"]
        return next((stage for stage in STAGES if self.lists[stage] == list_id), None)

    def move(self, ticket, stage):
        self.call("PATCH", f"cards/{ticket}", listId=self.lists[stage], position=self._last())

    def close(self, ticket):
        self.move(ticket, "done")

    def cancel(self, ticket):
        labels = self.call("GET", f"boards/{self.board}")["included"]["labels"]
        new = {"name": "Cancelled", "color": "berry-red", "position": 1}
        label = next((each for each in labels if each["name"] == new["name"]), None)
        label = label or self.call("POST", f"boards/{self.board}/labels", **new)["item"]
        self.call("POST", f"cards/{ticket}/card-labels", labelId=label["id"])
        self.close(ticket)

    def is_cancelled(self, ticket):
        parts = self.call("GET", f"boards/{self.board}")["included"]
        ids = [each["labelId"] for each in parts["cardLabels"] if each["cardId"] == ticket]
        return [each["name"] for each in parts["labels"] if each["id"] in ids] == ["Cancelled"]

    def delete(self, ticket):
        self.call("DELETE", f"cards/{ticket}")

    def move_away(self, ticket):
        board = self.add_board()
        place = {"boardId": board, "listId": self.add_list("Elsewhere", board=board)}
        self.call("PATCH", f"cards/{ticket}", position=self._last(), **place)

    def rename(self, ticket, title):
        self.call("PATCH", f"cards/{ticket}", name=title)

    def set_body(self, ticket, body):
        stored = self.call("GET", f"cards/{ticket}")["item"]["description"] or ""
        self.call("PATCH", f"cards/{ticket}", description=under_mark(stored, body) or None)

    def put_first(self, ticket):
        top = min(card["position"] for card in self._parts()["cards"])
        self.call("PATCH", f"cards/{ticket}", position=top / 2)

    def block(self, ticket, blocker):
        self.add_task(ticket, "Blocked by", linkedCardId=blocker)

    def nest(self, ticket, parent):
        self.add_task(parent, "Child", linkedCardId=ticket)

    def blockers(self, ticket):
        return self._linked(ticket, "Blocked by", "Blocks")

    def parent(self, ticket):
        [parent] = self._linked(ticket, "Parent", "Child") or [None]
        return parent

    def add_task(self, ticket, list_name, **task):
        lists = self.call("GET", f"cards/{ticket}")["included"]["taskLists"]
        home = next((x["id"] for x in lists if x["name"] == list_name), None) or self.post(
            f"cards/{ticket}/task-lists", name=list_name, position=self._last()
        )
        self.post(f"task-lists/{home}/tasks", position=self._last(), **task)

    def tasks(self, ticket):
        """The names of the tasks in each of its task lists."""
        parts = self.call("GET", f"cards/{ticket}")["included"]
        return [
            (home["name"], [x["name"] for x in parts["tasks"] if x["taskListId"] == home["id"]])
            for home in parts["taskLists"]
        ]

    def titles(self):
        return [card["name"] for card in sorted(self._parts()["cards"], key=lambda x: int(x["id"]))]

    def spellings(self, ticket):
        return [f"#{ticket}", f"{self.url}/cards/{ticket}", f"{self.url}/cards/{ticket}/?a=1#b"]

    def unknown_id(self):
        return "1234567890123456789"

    def _rewrite(self, comment_id, text):
        self.call("PATCH", f"comments/{comment_id}", self.me.token, text=text)

    def _linked(self, ticket, own_list, their_list):
        parts, found = self._parts(), []
        lists = {x["id"]: (x["cardId"], x["name"]) for x in parts["taskLists"]}
        for task in sorted(parts["tasks"], key=lambda x: int(x["id"])):
            holder, name = lists[task["taskListId"]]
            if (holder, name) == (ticket, own_list) and task["linkedCardId"]:
                found.append(task["linkedCardId"])
            elif (task["linkedCardId"], name) == (ticket, their_list):
                found.append(holder)
        return found

    def _parts(self):
        return self.call("GET", f"boards/{self.board}")["included"]

    def _last(self):
        """Wide apart, to leave room for the cards that Clawban puts last."""
        self._position += 100 * STEP
        return self._position

    def _sign_in(self, email, password):
        try:
            reply = self.call("POST", "access-tokens", "", emailOrUsername=email, password=password)
        except HTTPError as refusal:
            with refusal:
                pending = {"pendingToken": json.load(refusal)["pendingToken"]}
            signature = self.call("GET", "terms", "")["item"]["signature"]
            reply = self.call(
                "POST", "access-tokens/accept-terms", "", signature=signature, **pending
            )
        return reply["item"]


class FakePlatform(PlankaPlatform):
    def __init__(self, fake, cli):
        self._world = fake.world
        super().__init__(fake.url, ADMIN, cli)

    def _rewrite(self, comment_id, text):
        self._world.get("comment", comment_id)["text"] = text

    def use_real_time(self):
        self._world.began = datetime.now(UTC)
