"""What the fake stores. Classes and attributes are named after GitHub's schema.

A field with arguments is a method, which gets the signed-in user first.
"""

import math
import os
import subprocess
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from graphql import GraphQLError
from graphql.pyutils import camel_to_snake


def refusal(kind, message):
    return GraphQLError(message, extensions={"type": kind})


def record(typename, **fields):
    return SimpleNamespace(typename=typename, **fields)


class World:
    def __init__(self):
        self.now = datetime(2026, 1, 5, 9, tzinfo=UTC)
        self.nodes = {}
        self.users = {}
        self.repositories = {}
        self.lacking = frozenset()
        """What an older server's schema does not have, as in `Issue.parent`."""
        self.most_posts = math.inf
        """A reply with more issues and comments than this exceeds the server's resources."""

    def wait(self, seconds):
        """The clock stands still otherwise, so events tie as they do within one second."""
        self.now += timedelta(seconds=seconds)

    def register(self, node):
        node_id = f"{type(node).__name__}_{len(self.nodes)}"
        self.nodes[node_id] = node
        return node_id

    def find(self, node_id):
        if self.nodes.get(node_id) is None:
            raise refusal("NOT_FOUND", f"Could not resolve to a node with the id '{node_id}'")
        return self.nodes[node_id]


class User:
    def __init__(self, world, login):
        self.id = world.register(self)
        self.login = login
        self.scopes = {"repo", "project"}
        self.is_fine_grained = False
        """Such a token cannot be given the right to read check runs."""
        self.world = world
        self.projects = {}
        world.users[login] = self

    def project_v2(self, viewer, number):
        if number not in self.projects:
            raise refusal("NOT_FOUND", f"Could not resolve to a ProjectV2 numbered {number}.")
        return self.projects[number]


class Organization(User):
    pass


class Bot(User):
    pass


class ProjectV2:
    def __init__(self, owner, number, title):
        self.id = owner.world.register(self)
        self.owner, self.number, self.title = owner, number, title
        self.contents = []
        """In the people's order, archived ones too."""
        self.auto_added = []
        """Issues that the Project's own workflow adds just as someone else does."""
        self._items = {}
        owner.projects[number] = self

    @property
    def resource_path(self):
        kind = "orgs" if isinstance(self.owner, Organization) else "users"
        return f"/{kind}/{self.owner.login}/projects/{self.number}"

    def item_of(self, content):
        if id(content) not in self._items:
            self._items[id(content)] = ProjectV2Item(self, content)
        return self._items[id(content)]

    def items(self, viewer, order_by, **defaults):
        assert order_by == {"field": "POSITION", "direction": "ASC"}
        return [item for item in map(self.item_of, self.contents) if not item.is_archived]


class ProjectV2Item:
    def __init__(self, project, content):
        self.id = project.owner.world.register(self)
        self.project, self.content = project, content
        self.is_archived = False
        self._values = []

    def fill_in(self, field, kind, **value):
        """`kind` is a word of the value's type name, such as SingleSelect."""
        self._values.append(_field_value(field, kind, camel_to_snake(kind).upper(), **value))

    def field_values(self, viewer, order_by):
        title = _field_value("Title", "Text", "TITLE", text=self.content.title)
        return [record("ProjectV2ItemFieldRepositoryValue"), title, *self._values]


def _field_value(field, kind, data_type, **value):
    definition = record("ProjectV2Field", name=field, data_type=data_type)
    return record(f"ProjectV2ItemField{kind}Value", field=definition, **value)


class Label:
    def __init__(self, world, name):
        self.id = world.register(self)
        self.name = name


class Protection:
    """A branch's rules. As by default on GitHub, they do not bind an administrator."""

    def __init__(self):
        self.required_checks = []
        self.requires_review = self.requires_up_to_date = False
        self.requires_linear_history = self.has_merge_queue = False
        self.ruleset_methods = None

    def rules(self):
        parameters = record("PullRequestParameters", allowed_merge_methods=self.ruleset_methods)
        rule = record("RepositoryRule", type="PULL_REQUEST", parameters=parameters)
        return [rule] if self.ruleset_methods else []


class Repository:
    def __init__(self, world, name_with_owner):
        self.id = world.register(self)
        self.world = world
        self.name_with_owner = name_with_owner
        self.visibility = "PRIVATE"
        self.has_issues_enabled = True
        self.is_archived = False
        self.permissions = {}
        self.private_members = set()
        """Of the organisation. Their association hides that from whoever is outside it."""
        self.known_labels = {}
        self.numbered = []
        self.pulls = []
        self.git_folder = None
        """The bare repository that holds the branches, if the test has one."""
        self.checks = defaultdict(list)
        """By commit."""
        self.merge_commit_allowed = self.squash_merge_allowed = self.rebase_merge_allowed = True
        self.viewer_default_merge_method = "MERGE"
        self.protection = Protection()
        """Of `main`."""
        self.ci = None
        """Called with a pull request, once for each head commit that is asked about."""
        self.ci_branches = None
        """The bases for which `ci` runs, if not for all."""
        self.disabled_workflows = []
        self.parent = None
        """The repository of which this is a fork."""
        world.repositories[name_with_owner.lower()] = self

    def rename(self, name_with_owner):
        """The old name redirects, until another repository takes it."""
        self.name_with_owner = name_with_owner
        self.world.repositories[name_with_owner.lower()] = self

    def add_label(self, name):
        self.known_labels[name.lower()] = Label(self.world, name)

    def take_number(self, item):
        self.numbered.append(item)
        return len(self.numbered)

    def may_write(self, user):
        return self.permissions.get(user) in ("WRITE", "MAINTAIN", "ADMIN")

    def viewer_permission(self, viewer):
        return None if isinstance(viewer, Bot) else self.permissions.get(viewer, "READ")

    def permission_of(self, user):
        """As REST gives it."""
        role = self.permissions.get(user, "READ" if self.visibility == "PUBLIC" else "").lower()
        base = {"maintain": "write", "triage": "read", "": "none"}.get(role, role)
        return {"permission": base, "role_name": role, "user": {"login": user.login}}

    def label(self, viewer, name):
        return self.known_labels.get(name.lower())

    @property
    def all_issues(self):
        return [item for item in self.numbered if isinstance(item, Issue)]

    def issue(self, viewer, number):
        for issue in self.all_issues:
            if issue.number == number:
                return issue
        raise refusal("NOT_FOUND", f"Could not resolve to an Issue with the number of {number}.")

    def git(self, *args):
        """What it prints, or None if it fails."""
        identity = ("-c", "user.name=GitHub", "-c", "user.email=noreply@example.com")
        done = subprocess.run(
            ["git", "-C", self.git_folder, *identity, *args],
            capture_output=True,
            text=True,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
        )
        return None if done.returncode else done.stdout

    def tip_of(self, branch):
        if self.git_folder is None:
            return "0" * 40
        return (self.git("rev-parse", "--verify", "-q", f"heads/{branch}") or "").strip()

    def read(self, commit, path):
        return self.git("show", f"{commit}:{path}")

    def object(self, viewer, expression):
        oid = self.git_folder and self.git("rev-parse", "--verify", "-q", expression)
        return oid and record("Tree", oid=oid.strip(), entries=lambda _: self._entries(expression))

    def _entries(self, tree):
        return [
            record("TreeEntry", name=name, object=record("Blob", text=self.git("show", blob)))
            for name in self.git("ls-tree", "--name-only", tree).splitlines()
            for blob in [f"{tree}/{name}"]
        ]

    def pull_request(self, viewer, number):
        for pull in self.pulls:
            if pull.number == number:
                return pull
        raise refusal("NOT_FOUND", f"Could not resolve to a PullRequest numbered {number}.")

    def pull_requests(self, viewer, head_ref_name, order_by):
        assert order_by == {"field": "CREATED_AT", "direction": "DESC"}
        return [pull for pull in reversed(self.pulls) if pull.head_ref_name == head_ref_name]

    def issues(self, viewer, states=None, labels=None, filter_by=None, order_by=None):
        found, filters = self.all_issues, filter_by or {}
        if states:
            found = [i for i in found if ("CLOSED" if i.closed else "OPEN") in states]
        if labels:
            wanted = {self.label(viewer, name) for name in labels}
            found = [i for i in found if wanted.intersection(i.labels)]
        if since := filters.get("since"):
            found = [i for i in found if i.updated_at >= datetime.fromisoformat(since)]
        if login := filters.get("createdBy"):
            found = [i for i in found if i.author and i.author.login == login]
        if order_by:
            field = order_by["field"].lower()
            found.sort(key=lambda issue: getattr(issue, field))
            if order_by["direction"] == "DESC":
                found.reverse()
        return found


class Post:
    def __init__(self, repository, author, body):
        self.world = repository.world
        self.id = self.world.register(self)
        self.repository = repository
        self.author = author
        self.body = body
        self.created_at = self.updated_at = self.world.now

    @property
    def url(self):
        return f"https://github.com/{self.repository.name_with_owner}#{self.id}"

    def viewer_did_author(self, viewer):
        return self.author is viewer

    def author_association(self, viewer):
        if self.author in self.repository.private_members:
            return "MEMBER" if viewer in self.repository.private_members else "NONE"
        return "COLLABORATOR" if self.author in self.repository.permissions else "NONE"


class IssueComment(Post):
    pass


class Issue(Post):
    def __init__(self, repository, author, title, body=""):
        super().__init__(repository, author, body)
        self.number = repository.take_number(self)
        self.title = title
        self.closed, self.state_reason = False, None
        self.milestone = self.parent = self.duplicate_of = self.issue_type = None
        self.labels, self.assignees, self.comments, self.events = [], [], [], []
        self.sub_issues, self.blockers, self.blocked, self.related = [], [], [], []

    @property
    def url(self):
        return f"https://github.com/{self.repository.name_with_owner}/issues/{self.number}"

    def blocked_by(self, viewer, order_by):
        return self.blockers[::-1]

    def blocking(self, viewer, order_by):
        return self.blocked[::-1]

    def relates_to(self, viewer, order_by):
        return self.related[::-1]

    def project_items(self, viewer, include_archived):
        projects = (each for user in self.world.users.values() for each in user.projects.values())
        return [project.item_of(self) for project in projects if self in project.contents]

    def timeline_items(self, viewer, item_types):
        wanted = {kind.title().replace("_", "") for kind in item_types}
        return [event for event in self.events if event.typename in wanted]

    def log(self, typename, **fields):
        self.updated_at = self.world.now
        self.events.append(record(typename, created_at=self.world.now, **fields))

    def add_comment(self, author, body):
        self.updated_at = self.world.now
        self.comments.append(IssueComment(self.repository, author, body))
        return self.comments[-1]

    def add_label(self, label, actor=None):
        if label not in self.labels:
            self.labels.append(label)
            self.log("LabeledEvent", label=label, actor=actor)

    def remove_label(self, label):
        if label in self.labels:
            self.labels.remove(label)
            self.log("UnlabeledEvent", label=label)

    def set_closed(self, closed, reason="COMPLETED"):
        """Closing a closed issue keeps its reason, since GitHub does not promise otherwise."""
        if closed != self.closed:
            self.closed, self.state_reason = closed, reason if closed else "REOPENED"
            self.log("ClosedEvent" if closed else "ReopenedEvent")

    def rename(self, title):
        self.title = title
        self.log("RenamedTitleEvent")

    def set_body(self, body):
        self.body, self.updated_at = body, self.world.now

    # Relations leave `updatedAt` alone on both sides, which is the harder case for a poll.

    def set_parent(self, parent):
        if self.parent:
            self.parent.sub_issues.remove(self)
        if parent:
            parent.sub_issues.append(self)
        self.parent = parent

    def add_blocker(self, blocker):
        self.blockers.append(blocker)
        blocker.blocked.append(self)

    def remove_blocker(self, blocker):
        self.blockers.remove(blocker)
        blocker.blocked.remove(self)

    def delete(self):
        for child in [self, *self.sub_issues]:
            child.set_parent(None)
        for blocker in list(self.blockers):
            self.remove_blocker(blocker)
        for blocked in list(self.blocked):
            blocked.remove_blocker(self)
        self.repository.numbered[self.number - 1] = self.world.nodes[self.id] = None
