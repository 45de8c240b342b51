"""The shapes of GitHub's replies to `queries`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Generic, TypeVar

from pydantic import AliasPath, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from clawban.core.pacing import Allowance

T = TypeVar("T")

# A node that is no issue, such as a pull request, matches no fragment and arrives as `{}`.
_EMPTY_AS_NONE = BeforeValidator(lambda node: node or None)


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class PageInfo(Shape):
    has_next_page: bool
    end_cursor: str | None


class Page(Shape, Generic[T]):
    page_info: PageInfo
    nodes: list[T | None]

    @property
    def items(self) -> list[T]:
        """Without the nodes that the user may not read."""
        return [node for node in self.nodes if node is not None]

    @property
    def next_cursor(self) -> str | None:
        return self.page_info.end_cursor if self.page_info.has_next_page else None


class Count(Shape):
    total_count: int


class Account(Shape):
    login: str


class Viewer(Account):
    id: str


class Author(Account):
    kind: str = Field(alias="__typename")


class Label(Shape):
    name: str


class StageLabel(Label):
    id: str


class Repository(Shape):
    id: str
    name_with_owner: str


class Home(Repository):
    viewer_permission: str | None
    """None for an app's token."""
    backlog: StageLabel | None
    blocked: StageLabel | None
    in_progress: StageLabel | None
    in_review: StageLabel | None


class Context(Shape):
    viewer: Viewer
    home: Home | None
    allowance: Allowance | None


class Role(StrEnum):
    OUTSIDER = "outsider"
    MEMBER = "member"
    """May move tickets, or belongs to the repository with rights that GitHub does not tell."""
    WRITER = "writer"


class Permission(BaseModel):
    permission: str
    """It gives Maintain as `write`, Triage as `read`, and a custom role as its base."""
    role_name: str | None = None

    @property
    def role(self) -> Role:
        if self.permission in ("admin", "write"):
            return Role.WRITER
        return Role.MEMBER if self.role_name == "triage" else Role.OUTSIDER


class Post(Shape):
    id: str
    body: str
    author: Author | None
    viewer_did_author: bool
    author_association: str
    confirmed_role: Role | None = None
    """No part of the reply: `Roles` fills it in."""

    @property
    def apparent_role(self) -> Role:
        if self.viewer_did_author or self.author_association == "OWNER":
            return Role.WRITER
        belongs = self.author_association in ("MEMBER", "COLLABORATOR")
        return Role.MEMBER if belongs else Role.OUTSIDER

    @property
    def is_doubtful(self) -> bool:
        is_user = self.author is not None and self.author.kind == "User"
        return is_user and self.apparent_role is not Role.WRITER

    @property
    def by_member(self) -> bool:
        return (self.confirmed_role or self.apparent_role) is not Role.OUTSIDER

    @property
    def by_writer(self) -> bool:
        return (self.confirmed_role or self.apparent_role) is Role.WRITER


class IssueComment(Post):
    created_at: AwareDatetime


class Milestone(Shape):
    title: str
    due_on: AwareDatetime | None


class Reference(Shape):
    id: str
    number: int
    title: str
    closed: bool
    state_reason: str | None = None
    repository: Repository

    @property
    def cancelled(self) -> bool:
        return self.closed and self.state_reason in ("NOT_PLANNED", "DUPLICATE")


class Issue(Reference, Post):
    url: str
    updated_at: AwareDatetime
    milestone: Milestone | None
    comment_count: Count
    labels: Page[Label]
    assignees: Page[Account]
    parent: Reference | None = None
    sub_issues: Page[Reference] | None = None
    blocked_by: Page[Reference] | None = None


class Discussion(Issue):
    comments: Page[IssueComment]


class Mention(Shape):
    source: Annotated[Reference | None, _EMPTY_AS_NONE]


class ProjectField(Label):
    data_type: str


class FieldValue(Shape):
    """Which of the values it has depends on the field's type."""

    field: ProjectField | None = None
    text: str | None = None
    number: int | float | None = None
    date: str | None = None
    name: str | None = None
    title: str | None = None
    options: list[Label] | None = None


class ItemValues(Shape):
    project_path: str = Field(validation_alias=AliasPath("project", "resourcePath"))
    """Names the owner, whose login can take the scope read:org."""
    values: list[FieldValue | None] = Field(validation_alias=AliasPath("fieldValues", "nodes"))


class LinkedDiscussion(Discussion):
    mentions: Page[Mention]
    duplicate_of: Reference | None = None
    blocking: Page[Reference] | None = None
    relates_to: Page[Reference] | None = None
    issue_type: Label | None = None
    project_items: Page[ItemValues] | None = None


class Event(Shape):
    kind: str = Field(alias="__typename")
    created_at: AwareDatetime
    label: Label | None = None


class History(Issue):
    events: Page[Event]


class Labeling(Shape):
    label: Label
    actor: Author | None


class LabelledIssue(Issue):
    labelings: Page[Labeling]


class Found(Shape, Generic[T]):
    found: T


class OneIssue(Shape, Generic[T]):
    issue: T | None = Field(default=None, validation_alias=AliasPath("found", "issue"))


class Lookup(Shape):
    issue: Issue | None


class Lookups(Context):
    """The aliases of `queries.cards` are its extra fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Lookup | None]

    served_at: AwareDatetime | None

    @property
    def issues(self) -> list[Issue | None]:
        return [found.issue if found else None for found in self.__pydantic_extra__.values()]


class Descendant(Discussion):
    above: "Descendant | None" = None


class RelativeLookup(Shape):
    issue: Descendant | None


class RelativeLookups(Context):
    """The aliases of `queries.relatives` are its extra fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, RelativeLookup | None]

    served_at: AwareDatetime | None

    def issues(self) -> Iterator[Discussion]:
        for found in self.__pydantic_extra__.values():
            issue = found.issue if found else None
            while issue:
                yield issue
                issue = issue.above


class Access(Shape):
    viewer_permission: str | None
    visibility: str
    has_issues_enabled: bool
    is_archived: bool


class Counts(Shape):
    open: Count
    staged: Count


class Listing(Shape):
    issues: Page[Issue] = Field(validation_alias=AliasPath("found", "issues"))
    staged: Count = Field(validation_alias=AliasPath("found", "staged"))
    served_at: AwareDatetime


class AddedItem(Shape):
    id: str = Field(validation_alias=AliasPath("item", "id"))
    is_archived: bool = Field(validation_alias=AliasPath("item", "isArchived"))


class ProjectItem(Shape):
    id: str
    content: Annotated[Issue | None, _EMPTY_AS_NONE]


class Project(Shape):
    id: str
    title: str
    items: Page[ProjectItem]


class ProjectReply(Shape):
    project: Project | None = Field(default=None, validation_alias=AliasPath("owner", "project"))


class QueueReply(ProjectReply):
    backlog: Page[Issue] = Field(validation_alias=AliasPath("found", "issues"))
    started: Page[Issue] = Field(validation_alias=AliasPath("found", "started"))


class Payload(Shape):
    issue: Issue


class Written(Shape):
    written: Payload
    reopened: Payload | None = None
