"""The shapes of Linear's replies."""

from datetime import date
from typing import Generic, Literal, TypeVar
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

T = TypeVar("T")

_CANCELLED_TYPES = ("canceled", "duplicate")
CLOSED_TYPES = ("completed", *_CANCELLED_TYPES)


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class Found(Reply, Generic[T]):
    found: T


class Nodes(Reply, Generic[T]):
    nodes: list[T]


class PageInfo(Reply):
    has_next_page: bool
    end_cursor: str | None


class Page(Reply, Generic[T]):
    nodes: list[T]
    page_info: PageInfo


class Entity(Reply):
    id: str


class Named(Reply):
    name: str


class Stamp(Reply):
    updated_at: AwareDatetime


class State(Entity, Named):
    type: str

    @property
    def closed(self) -> bool:
        return self.type in CLOSED_TYPES


class TeamState(State):
    position: float


class TargetBranch(Reply):
    branch_pattern: str


class Automation(Reply):
    """Where Linear moves an issue on an event of its pull request. With no state, nowhere."""

    event: str
    state: State | None
    target_branch: TargetBranch | None


class Team(Entity):
    key: str
    states: Nodes[TeamState]
    git_automation_states: Nodes[Automation]


class Workspace(Reply):
    url_key: str


class Limit(Reply):
    allowed_amount: float
    remaining_amount: float
    period: float
    """The milliseconds in which it fills up from nothing, at a steady rate."""


class RateLimits(Reply):
    limits: list[Limit]


class Standing(Reply):
    organization: Workspace
    scope: Nodes[Entity]
    rate_limit_status: RateLimits


class ViewPreferences(Reply):
    view_ordering: str | None


class View(Entity, Named):
    model_config = ConfigDict(protected_namespaces=())

    model_name: str
    shared: bool
    view_preferences_values: ViewPreferences | None


class Assignee(Reply):
    display_name: str
    is_me: bool


class Author(Assignee):
    app: bool
    active: bool


class Bot(Reply):
    type: str
    name: str | None


class Comment(Reply):
    id: UUID
    body: str
    created_at: AwareDatetime
    parent_id: str | None
    user: Author | None
    bot_actor: Bot | None
    external_user: Named | None


class Ref(Entity):
    identifier: str
    title: str
    state: State
    archived_at: AwareDatetime | None
    trashed: bool | None

    @property
    def closed(self) -> bool:
        return self.state.closed or self.archived_at is not None

    @property
    def cancelled(self) -> bool:
        return self.state.type in _CANCELLED_TYPES and not self.trashed


class Relation(Entity):
    type: str
    other: Ref


class Filed(Entity):
    """As much of an issue as tells whether it is on the board."""

    trashed: bool | None
    team: Entity
    project: Entity | None


class Trace(Entity, Stamp):
    """As much of an issue as tells whether it has changed."""

    archived_at: AwareDatetime | None
    last_comment: Nodes[Stamp]


class Outline(Ref, Filed, Stamp):
    description: str | None
    url: str


class Issue(Outline, Trace):
    due_date: date | None
    assignee: Assignee | None
    creator: Author | None
    bot_actor: Bot | None
    integration_source_type: str | None
    external_user_creator: Named | None
    asks_external_user_requester: Named | None
    labels: Nodes[Named]
    parent: Ref | None
    few_children: Nodes[Ref]
    few_inverse_relations: Nodes[Relation]
    inline_comment: Nodes[Entity]


class Discussion(Issue):
    comments: Page[Comment]


class Descendant(Discussion):
    above: "Descendant | None" = None


class Relatives(Reply):
    parents: Nodes[Descendant]
    others: Nodes[Discussion]


class Attachment(Reply):
    title: str
    url: str


class Family(Issue):
    children: Page[Ref]
    inverse_relations: Page[Relation]


class Cycle(Reply):
    number: int
    name: str | None


class LinkedDiscussion(Discussion, Family):
    attachments: Page[Attachment]
    relations: Page[Relation]
    priority: float
    priority_label: str
    estimate: int | float | None
    sla_breaches_at: str | None
    cycle: Cycle | None
    named_project: Named | None
    project_milestone: Named | None
    delegate: Assignee | None


class Span(Reply):
    state_id: str
    started_at: AwareDatetime


class History(Reply):
    state_history: Page[Span]


class Change(Reply):
    to_state_id: str | None
    actor: Author | None
    bot_actor: Bot | None


class ChangeLog(Entity):
    history: Page[Change]


class RecentRelation(Stamp):
    type: str
    related_issue: Filed


class WorkspaceNews(Reply):
    anywhere: Nodes[Outline]
    last_relations: Nodes[RecentRelation]
    last_comment: Nodes[Stamp]


class Everything(WorkspaceNews):
    staged: Page[Issue]


class Changes(WorkspaceNews):
    touched: Page[Trace]
    newest: Nodes[Discussion]


class Place(Entity):
    identifier: str
    sort_order: float


class InView(Reply):
    places: Page[Place]
    cards: Nodes[Issue]


class Queue(Reply):
    started: Page[Issue]
    backlog: Page[Issue]
    view: InView | None = None


class Success(Reply):
    success: Literal[True]


class Written(Success):
    issue: Issue
