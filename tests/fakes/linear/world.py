"""One workspace. Each entity is a dict whose keys are the schema's fields."""

import uuid
from datetime import UTC, datetime, timedelta

from graphql import GraphQLError

from tests.fakes.linear.limits import Limits

STATES = {
    "Icebox": "backlog",
    "Todo": "unstarted",
    "Blocked": "started",
    "In Progress": "started",
    "In Review": "started",
    "Done": "completed",
    "Shipped": "completed",
    "Canceled": "canceled",
    "Duplicate": "duplicate",
}
UNLOGGED = timedelta(minutes=3)
"""What changes so soon after an issue's creation is not in its `history`."""


def refusal(message, code="INPUT_ERROR", **more):
    return GraphQLError(message, extensions={"type": "invalid input", "code": code, **more})


def stamp(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _remove(entities, entity):
    """By identity: entities refer to each other, so comparing them may never end."""
    entities[:] = [each for each in entities if each is not entity]


class World:
    def __init__(self, name="acme"):
        self.organization = {"urlKey": name}
        self.limits = Limits()
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.issues, self.comments, self.issueRelations = [], [], []
        self._entities = {}
        self.viewer = self.add_user("me", isMe=True)

    @property
    def teams(self):
        return self._all("Team")

    @property
    def projects(self):
        return self._all("Project")

    def _all(self, kind):
        return [entity for key, entity in self._entities.items() if key[0] == kind]

    def tick(self, seconds=0.001):
        self.now += timedelta(seconds=seconds)
        return stamp(self.now)

    def get(self, kind, id_):
        if (kind, id_) not in self._entities:
            raise refusal(f"Entity not found: {kind}")
        return self._entities[kind, id_]

    def forget(self, kind, entity):
        del self._entities[kind, entity["id"]]

    def add(self, kind, id_=None, **fields):
        id_ = id_ or str(uuid.uuid4())
        if uuid.UUID(id_).version != 4:
            raise refusal("Argument Validation Error", "INVALID_INPUT")
        if (kind, id_) in self._entities:
            raise refusal(f"conflict on insert of {kind}")
        now = self.tick()
        self._entities[kind, id_] = {"id": id_, "createdAt": now, "updatedAt": now, **fields}
        return self._entities[kind, id_]

    def add_user(self, name, **fields):
        usual = {"displayName": name, "isMe": False, "app": False, "active": True}
        return self.add("User", **usual | fields)

    def add_team(self, key):
        states = [
            self.add("WorkflowState", name=name, type=kind, position=position)
            for position, (name, kind) in enumerate(STATES.items())
        ]
        return self.add(
            "Team",
            key=key,
            states=states,
            count=0,
            setIssueSortOrderOnStateChange="noChange",
            gitAutomationStates=[],
        )

    def automate(self, team, event, state_name, branch=None):
        state = next((each for each in team["states"] if each["name"] == state_name), None)
        target = branch and {"branchPattern": branch}
        team["gitAutomationStates"].append({"event": event, "state": state, "targetBranch": target})

    def hear_of_pull_request(self, issue, event):
        for rule in issue["team"]["gitAutomationStates"]:
            if rule["event"] == event and rule["state"] and not rule["targetBranch"]:
                self.update_issue(
                    issue, {"stateId": rule["state"]["id"]}, botActor={"type": "github"}
                )

    def add_view(self, name):
        return self.add(
            "CustomView",
            name=name,
            modelName="Issue",
            shared=True,
            viewPreferencesValues={"viewOrdering": "manual"},
            filter={},
        )

    def add_issue(self, values):
        team = self.get("Team", values["teamId"])
        # Unless told otherwise, a new issue goes to the top.
        kept = values.get("preserveSortOrderOnCreate")
        lists = ("labels", "comments", "attachments", "children", "relations", "inverseRelations")
        issue = self.add(
            "Issue",
            values.get("id"),
            title=values["title"],
            description=values.get("description") or None,
            project=values.get("projectId") and self.get("Project", values["projectId"]),
            assignee=values.get("assigneeId") and self.get("User", values["assigneeId"]),
            sortOrder=values["sortOrder"] if kept else self._top(),
            priority=0,
            priorityLabel="No priority",
            creator=self.viewer,
            stateHistory=[],
            history=[],
            **{name: [] for name in lists},
        )
        self.file_under(issue, team, values.get("stateId"))
        self.issues.append(issue)
        return issue

    def _top(self):
        return min((issue["sortOrder"] for issue in self.issues), default=0) - 1000

    def file_under(self, issue, team, state_id=None):
        team["count"] += 1
        identifier = f"{team['key']}-{team['count']}"
        url = f"https://linear.app/{self.organization['urlKey']}/issue/{identifier}/a-slug"
        issue.update(team=team, number=team["count"], identifier=identifier, url=url)
        self._entities["Issue", identifier] = issue
        self.update_issue(issue, {"stateId": state_id or team["states"][0]["id"]})

    def update_issue(self, issue, values, **by):
        now = self.tick()
        if "stateId" in values:
            state = self.get("WorkflowState", values["stateId"])
            if state not in issue["team"]["states"]:
                raise refusal("Discrepancy between issue team and state")
            if "state" in issue and issue["team"]["setIssueSortOrderOnStateChange"] == "first":
                issue["sortOrder"] = self._top()
            issue["state"] = state
            issue["stateHistory"].append({"stateId": state["id"], "startedAt": now})
            if self.now - datetime.fromisoformat(issue["createdAt"]) > UNLOGGED:
                issue["history"].append(self.add("IssueHistory", toStateId=state["id"], **by))
        if "parentId" in values:
            self._nest(issue, values["parentId"] and self.get("Issue", values["parentId"]))
        issue.update(values, updatedAt=now)
        return issue

    def _nest(self, issue, parent):
        ancestor = parent
        while ancestor:
            if ancestor is issue:
                raise refusal("An issue cannot be its own ancestor")
            ancestor = ancestor.get("parent")
        if old := issue.get("parent"):
            _remove(old["children"], issue)
        if parent:
            parent["children"].append(issue)
        issue["parent"] = parent

    def add_comment(self, values, **author):
        """It leaves the issue's `updatedAt` alone, which is the harder case for a poll."""
        issue = self.get("Issue", values["issueId"])
        fields = {"body": values["body"], "parentId": values.get("parentId"), **author}
        comment = self.add("Comment", values.get("id"), **fields)
        issue["comments"].append(comment)
        self.comments.append(comment)
        return comment

    def relate(self, issue, kind, other):
        """Like a comment, it leaves the issues' `updatedAt` alone."""
        if issue is other:
            raise refusal("An issue cannot be related to itself")
        relation = self.add("IssueRelation", type=kind, issue=issue, relatedIssue=other)
        self.issueRelations.append(relation)
        issue["relations"].append(relation)
        other["inverseRelations"].append(relation)

    def unrelate(self, relation):
        self.forget("IssueRelation", relation)
        _remove(self.issueRelations, relation)
        _remove(relation["issue"]["relations"], relation)
        _remove(relation["relatedIssue"]["inverseRelations"], relation)

    def archive(self, issue, *, trashed=None):
        issue.update(archivedAt=self.tick(), trashed=trashed)
