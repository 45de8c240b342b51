"""The parts of Plane's replies that Clawban reads."""

from datetime import UTC, date, datetime
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, Field, RootModel

from clawban.adapters.plane.settings import UUID

Id = Annotated[str, Field(pattern=f"^{UUID}$")]
"""Checked, because it may go into the path of the next call."""

# Plane writes times in the zone of the caller's profile.
Time = Annotated[AwareDatetime, AfterValidator(lambda time: datetime.astimezone(time, UTC))]

# A null reference expands to an object without an id.
_NO_ID_IS_NONE = BeforeValidator(
    lambda value: None if isinstance(value, dict) and not value.get("id") else value
)


class Record(BaseModel):
    id: Id


class Records(RootModel[list[Record]]):
    pass


Row = TypeVar("Row", bound=Record)


class Page(BaseModel, Generic[Row]):
    results: list[Row]
    total_count: int
    next_cursor: str
    next_page_results: bool


class User(Record):
    display_name: str
    email: str | None = None


class Users(RootModel[list[User]]):
    pass


class Project(Record):
    identifier: str


class ListedProject(Project):
    name: str
    member_role: int | None = None
    is_deployed: bool = False
    archived_at: Time | None = None


class State(Record):
    name: str
    group: str

    @property
    def closed(self) -> bool:
        return self.cancelled or self.group == "completed"

    @property
    def cancelled(self) -> bool:
        return self.group == "cancelled"


class ListedState(State):
    sequence: float
    project: Project


class Estimate(Record):
    value: str


class Label(BaseModel):
    name: str


class Parent(Record):
    project_id: Id
    sequence_id: int


class Summary(Record):
    """As much of an item as its relatives tell of it."""

    sequence_id: int
    name: str
    project: Project
    state: Annotated[State | None, _NO_ID_IS_NONE]
    parent: Annotated[Parent | None, _NO_ID_IS_NONE]
    archived_at: str | None = None

    @property
    def closed(self) -> bool:
        return bool(self.archived_at or (self.state and self.state.closed))

    @property
    def cancelled(self) -> bool:
        return bool(self.state and self.state.cancelled)


class ItemBase(Record):
    sequence_id: int
    name: str
    description_html: str | None = None
    target_date: date | None = None
    sort_order: float | None = None
    created_at: Time
    updated_at: Time


class WrittenItem(ItemBase):
    """The reply to a write, which Plane never expands."""

    state: Id | None
    parent: Id | None = None
    assignees: list[Id]


class Item(Summary, ItemBase):
    assignees: list[User]
    labels: list[Label]
    priority: str | None = None
    start_date: date | None = None
    estimate_point: Annotated[Estimate | str | None, _NO_ID_IS_NONE] = None
    """Only an id in a listing."""
    created_by: Id | None = None
    external_source: str | None = None


class Comment(Record):
    comment_html: str
    access: str
    actor: Annotated[User | None, _NO_ID_IS_NONE]
    created_at: Time
    parent: str | None = None
    external_source: str | None = None
    external_id: str | None = None


class Activity(Record):
    field: str | None
    old_identifier: str | None
    new_identifier: str | None
    actor: Id | None = None
    created_at: Time


class LoggedItem(WrittenItem):
    """An item as its activities tell of it, which they do even when it is archived or deleted."""

    created_by: Id | None = None
    external_source: str | None = None
    priority: str | None = None
    start_date: date | None = None
    archived_at: str | None = None
    deleted_at: str | None = None


class ItemActivity(Record):
    issue: LoggedItem


class File(BaseModel):
    name: str = "attachment"


class Upload(Record):
    attributes: File


class Uploads(RootModel[list[Upload]]):
    pass


class Related(BaseModel):
    issue_id: Id
    project_id: Id


class Relations(RootModel[dict[str, list[Related | Id]]]):
    """Server 1.3.0 gives bare ids."""
