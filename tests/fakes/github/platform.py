"""One repository and its Project on the fake, worked as people do on the web."""

from datetime import UTC, datetime

from tests.fakes.github.limits import HourlyLimits
from tests.fakes.github.world import Bot, Issue, Organization, ProjectV2, Repository, User
from tests.support.platform import STAGES, Platform, under_mark

MAPPINGS = tuple(word for stage in STAGES for word in (f"--map-{stage}", f"stage:{stage}"))


class GitHubPlatform(Platform):
    setup_args = (
        *("--adapter", "github", "--github-repo", "acme/shop", "--github-project-number", "1"),
        *MAPPINGS,
    )
    has_due_dates = False

    def __init__(self, fake):
        self.fake = fake
        self.world = world = fake.world
        self.people = {login: User(world, login) for login in ("me", "colleague", "outsider")}
        self.people |= {"bot": Bot(world, "bot"), "deleted": None}
        self.project = ProjectV2(Organization(world, "acme"), 1, "Roadmap")
        self.repository = self.add_repository("acme/shop")

    @property
    def env(self):
        return self.fake.env("me")

    @property
    def pulls(self):
        """Oldest first. Each has `add_thread`, `add_review`, `add_comment`, `merge` and `close`."""
        return self.repository.pulls

    def add_person(self, login, role):
        self.people[login] = person = User(self.world, login)
        self.repository.permissions[person] = role
        return person

    def add_repository(self, name):
        repository = Repository(self.world, name)
        repository.permissions = {self.people[login]: "WRITE" for login in ("me", "colleague")}
        for stage in STAGES:
            repository.add_label(f"stage:{stage}")
        return repository

    def issue(self, ticket):
        return self.repository.numbered[int(ticket.removeprefix("GH-")) - 1]

    def label(self, stage):
        return self.repository.known_labels[f"stage:{stage}"]

    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        issue = Issue(self.repository, self.people["colleague"], title, body)
        if stage:
            issue.add_label(self.label(stage), issue.author)
        if assignee:
            issue.assignees.append(self.people[assignee])
        self.project.contents.append(issue)
        return f"GH-{issue.number}"

    def add_outsiders_ticket(self, title, *, stage="backlog", by="outsider"):
        """An issue template sets its labels in the author's name."""
        ticket = self.add_ticket(title, stage=None)
        issue = self.issue(ticket)
        issue.author = self.people[by]
        if stage:
            issue.add_label(self.label(stage), issue.author)
        return ticket

    def comment(self, ticket, text, *, by="me"):
        self.issue(ticket).add_comment(self.people[by], text)

    def edit_comment(self, ticket, old, new):
        """It leaves the issue's `updatedAt` alone, which is the harder case for a poll."""
        comment = self.issue(ticket).comments[-1]
        comment.body = comment.body.replace(old, new)

    def comments(self, ticket):
        return [comment.body for comment in self.issue(ticket).comments]

    def stage(self, ticket):
        issue = self.issue(ticket)
        stages = [stage for stage in STAGES if self.label(stage) in issue.labels]
        return None if issue.closed else " and ".join(stages) or None

    def move(self, ticket, stage):
        issue = self.issue(ticket)
        if stage:
            issue.add_label(self.label(stage), self.people["me"])
        for other in STAGES:
            if other != stage:
                issue.remove_label(self.label(other))
        if stage:
            issue.set_closed(False)

    def close(self, ticket):
        self.issue(ticket).set_closed(True)

    def cancel(self, ticket):
        self.issue(ticket).set_closed(False)
        self.issue(ticket).set_closed(True, "NOT_PLANNED")

    def is_cancelled(self, ticket):
        return self.issue(ticket).state_reason == "NOT_PLANNED"

    def delete(self, ticket):
        issue = self.issue(ticket)
        self.project.contents = [each for each in self.project.contents if each is not issue]
        issue.delete()

    def rename(self, ticket, title):
        self.issue(ticket).rename(title)

    def set_body(self, ticket, body):
        issue = self.issue(ticket)
        issue.set_body(under_mark(issue.body, body))

    def put_first(self, ticket):
        issue = self.issue(ticket)
        others = [content for content in self.project.contents if content is not issue]
        self.project.contents = [issue, *others]

    def block(self, ticket, blocker):
        self.issue(ticket).add_blocker(self.issue(blocker))

    def nest(self, ticket, parent):
        self.issue(ticket).set_parent(parent and self.issue(parent))

    def blockers(self, ticket):
        return [f"GH-{issue.number}" for issue in self.issue(ticket).blockers]

    def parent(self, ticket):
        parent = self.issue(ticket).parent
        return parent and f"GH-{parent.number}"

    def titles(self):
        return [issue.title for issue in self.repository.all_issues]

    def spellings(self, ticket):
        issue = self.issue(ticket)
        prefixes = ("", "#", "gh-", "acme/shop#", "ACME/Shop#")
        numbers = [f"{prefix}{issue.number}" for prefix in prefixes]
        return [*numbers, issue.url, f"{issue.url}#issuecomment-1"]

    def unknown_id(self):
        return "GH-9999"

    def enforce_rate_limit(self, clock):
        """The limits always hold. From now on they go by `clock`, and so does the `Date` header."""
        self.fake.limits = HourlyLimits(clock)

    @property
    def refused_calls(self):
        return self.fake.limits.refused

    def let_time_pass(self):
        self.world.wait(120)

    def use_real_time(self):
        self.world.now = datetime.now(UTC).replace(microsecond=0)
