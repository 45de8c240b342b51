"""One board, worked through Linear's API: on the fake, or on a real team."""

import time
from abc import abstractmethod
from datetime import UTC, datetime, timedelta
from functools import cached_property

from clawban.adapters.linear.cli import find_cli
from tests.fakes.linear import api
from tests.support.platform import Platform

STATE_NAMES = {
    "backlog": "Todo",
    "blocked": "Blocked",
    "in-progress": "In Progress",
    "in-review": "In Review",
}
MAPPINGS = tuple(word for stage, name in STATE_NAMES.items() for word in (f"--map-{stage}", name))

_TEAM = """query Team($id: String!) {
    viewer { id } team(id: $id) { key states { nodes { id name type } } } }"""
_ISSUE = """query Issue($id: String!) { issue(id: $id) {
    id url state { name } comments(first: 250) { nodes { body } } parent { identifier }
    inverseRelations(first: 250) { nodes { type issue { identifier } } } } }"""
_ISSUES = """query Issues($team: ID) { issues(first: 250, filter: {team: {id: {eq: $team}}}) {
    nodes { id title sortOrder } } }"""
_CREATE = """mutation Create($input: IssueCreateInput!) {
    issueCreate(input: $input) { issue { identifier } } }"""
_UPDATE = """mutation Update($id: String!, $input: IssueUpdateInput!) {
    issueUpdate(id: $id, input: $input) { success } }"""
_COMMENT = (
    "mutation Comment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }"
)
_NEWEST_COMMENT = """query NewestComment($id: String!) {
    issue(id: $id) { comments(first: 1) { nodes { id body } } } }"""
_EDIT = """mutation Edit($id: String!, $input: CommentUpdateInput!) {
    commentUpdate(id: $id, input: $input) { success } }"""
_RELATE = """mutation Relate($input: IssueRelationCreateInput!) {
    issueRelationCreate(input: $input) { success } }"""
_DELETE = "mutation Delete($id: String!) { issueDelete(id: $id) { success } }"


class LinearPlatform(Platform):
    def __init__(self, team_id, view_id, colleague_id, project_id=None):
        self._team_id, self._project_id, self._colleague_id = team_id, project_id, colleague_id
        scope = ("--linear-project-id", project_id) if project_id else ("--linear-team-id", team_id)
        self.scope_args = ("--adapter", "linear", *scope)
        self.setup_args = (*self.scope_args, "--linear-view-id", view_id, *MAPPINGS)

    @abstractmethod
    def request(self, document, input=None, **variables): ...

    @cached_property
    def _facts(self):
        return self.request(_TEAM, id=self._team_id)

    def _state(self, **wanted):
        states = self._facts["team"]["states"]["nodes"]
        return next(state["id"] for state in states if wanted.items() <= state.items())

    def _state_of(self, stage):
        return self._state(name=STATE_NAMES[stage]) if stage else self._state(type="backlog")

    def _read(self, ticket):
        return self.request(_ISSUE, id=ticket)["issue"]

    def _all(self):
        return self.request(_ISSUES, team=self._team_id)["issues"]["nodes"][::-1]

    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        people = {"me": self._facts["viewer"]["id"], "colleague": self._colleague_id, None: None}
        issue = {
            "teamId": self._team_id,
            "projectId": self._project_id,
            "title": title,
            "description": body,
            "stateId": self._state_of(stage),
            "assigneeId": people[assignee],
            "sortOrder": time.time(),
            "preserveSortOrderOnCreate": True,
        }
        return self.request(_CREATE, issue)["issueCreate"]["issue"]["identifier"]

    def comment(self, ticket, text, *, by="me"):
        self.request(_COMMENT, {"issueId": ticket, "body": text})

    def comments(self, ticket):
        return [comment["body"] for comment in reversed(self._read(ticket)["comments"]["nodes"])]

    def stage(self, ticket):
        state = self._read(ticket)["state"]["name"]
        return next((stage for stage, name in STATE_NAMES.items() if name == state), None)

    def move(self, ticket, stage):
        self.request(_UPDATE, {"stateId": self._state_of(stage)}, id=ticket)

    def close(self, ticket):
        self.request(_UPDATE, {"stateId": self._state(type="completed")}, id=ticket)

    def cancel(self, ticket):
        self.request(_UPDATE, {"stateId": self._state(type="canceled")}, id=ticket)

    def is_cancelled(self, ticket):
        return self._read(ticket)["state"]["name"] == "Canceled"

    def rename(self, ticket, title):
        self.request(_UPDATE, {"title": title}, id=ticket)

    def set_body(self, ticket, body):
        self.request(_UPDATE, {"description": body}, id=ticket)

    def put_first(self, ticket):
        top = min(-time.time(), *(issue["sortOrder"] - 1 for issue in self._all()))
        self.request(_UPDATE, {"sortOrder": top}, id=ticket)

    def block(self, ticket, blocker):
        self.request(_RELATE, {"type": "blocks", "issueId": blocker, "relatedIssueId": ticket})

    def nest(self, ticket, parent):
        self.request(_UPDATE, {"parentId": parent}, id=ticket)

    def blockers(self, ticket):
        inward = reversed(self._read(ticket)["inverseRelations"]["nodes"])
        return [each["issue"]["identifier"] for each in inward if each["type"] == "blocks"]

    def parent(self, ticket):
        parent = self._read(ticket)["parent"]
        return parent and parent["identifier"]

    def delete(self, ticket):
        self.request(_DELETE, id=ticket)

    def titles(self):
        return [issue["title"] for issue in self._all()]

    def spellings(self, ticket):
        issue, number = self._read(ticket), ticket.rpartition("-")[2]
        url = issue["url"]
        return [number, f"#{number}", issue["id"], url, url.rpartition("/")[0], f"{url}#comment-1a"]

    def unknown_id(self):
        return f"{self._facts['team']['key']}-999999"


class RealPlatform(LinearPlatform):
    authors = ("me",)

    def request(self, document, input=None, **variables):
        cli = find_cli()
        return cli.mutate(document, input, variables) if input else cli.query(document, variables)

    def edit_comment(self, ticket, old, new):
        [comment] = self.request(_NEWEST_COMMENT, id=ticket)["issue"]["comments"]["nodes"]
        self.request(_EDIT, {"body": comment["body"].replace(old, new)}, id=comment["id"])

    def let_time_pass(self):
        time.sleep(1)

    def delete_all(self):
        for issue in self._all():
            self.delete(issue["id"])


class FakePlatform(LinearPlatform):
    def __init__(self, fake, program="linear", *, as_project=False):
        self.fake, self.world, self._program = fake, fake.world, program
        world = fake.world
        self.team, self.other_team = world.add_team("ENG"), world.add_team("OPS")
        self.view = world.add_view("Roadmap")
        self.project = world.add("Project", name="Shop", teams=[self.team, self.other_team])
        colleague = world.add_user("colleague")
        self._signatures = {
            "me": {"user": world.viewer},
            "colleague": {"user": colleague},
            "outsider": {"externalUser": {"name": "outsider"}, "botActor": {"type": "slack"}},
            "bot": {"botActor": {"type": "github", "name": "GitHub"}},
            "deleted": {"user": world.add_user("gone", active=False)},
            "app": {"user": world.add_user("app", app=True)},
            "automation": {"user": colleague, "botActor": {"type": "workflow"}},
            "nobody": {},
        }
        project_id = self.project["id"] if as_project else None
        super().__init__(self.team["id"], self.view["id"], colleague["id"], project_id)

    @property
    def env(self):
        return {"CLAWBAN_LINEAR": str(self.fake.folder / self._program)}

    def request(self, document, input=None, **variables):
        _, body = api.answer(self.world, document, variables | {"input": input}, is_charged=False)
        assert "errors" not in body, body
        return body["data"]

    def issue(self, ticket):
        return self.world.get("Issue", ticket)

    def add_outsiders_ticket(self, title, *, stage="backlog"):
        ticket = self.add_ticket(title, stage=stage)
        self.issue(ticket).update(
            creator=None, externalUserCreator={"name": "outsider"}, integrationSourceType="email"
        )
        return ticket

    def comment(self, ticket, text, *, by="me"):
        self.world.add_comment({"issueId": ticket, "body": text}, **self._signatures[by])

    def edit_comment(self, ticket, old, new):
        comment = self.issue(ticket)["comments"][-1]
        comment.update(body=comment["body"].replace(old, new), updatedAt=self.world.tick())

    def move_away(self, ticket):
        issue = self.issue(ticket)
        issue["project"] = None
        self.world.file_under(issue, self.other_team)

    def let_time_pass(self):
        self.world.tick(300)

    def enforce_rate_limit(self, clock):
        self.world.limits.enforce(clock)

    @property
    def refused_calls(self):
        return self.world.limits.refused

    def use_real_time(self):
        self.world.now = datetime.now(UTC) - timedelta(seconds=1)
