"""The shapes of what the wrapper and Planka send."""

from typing import Any, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

T = TypeVar("T")


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)


class Identity(Shape):
    url: str
    user_id: str


class Response(Shape):
    status: int
    text: str
    retry_after: str | None
    etag: str | None


class Failure(Shape):
    failure: str
    detail: str
    status: int | None = None
    retry_after: str | None = None


class Record(Shape):
    id: str


class User(Record):
    name: str
    username: str | None = None

    @property
    def handle(self) -> str:
        return self.username or self.name


class Board(Record):
    name: str
    project_id: str
    default_card_type: str


class BoardMembership(Shape):
    user_id: str
    role: str


class CardList(Record):
    type: str
    name: str | None
    position: float | None


class Stopwatch(Shape):
    started_at: str | None
    total: int | float


class Card(Record):
    board_id: str
    list_id: str
    prev_list_id: str | None = None
    creator_user_id: str | None
    name: str
    description: str | None
    position: float | None
    due_date: AwareDatetime | None
    is_due_completed: bool | None = None
    stopwatch: Stopwatch | None = None
    comments_total: int
    created_at: AwareDatetime
    updated_at: AwareDatetime | None
    list_changed_at: AwareDatetime | None


class CardMembership(Shape):
    card_id: str
    user_id: str


class Label(Record):
    name: str | None
    color: str
    position: float | None = None


class CardLabel(Shape):
    card_id: str
    label_id: str


class TaskList(Record):
    card_id: str
    name: str
    position: float


class Task(Record):
    task_list_id: str
    name: str
    position: float
    is_completed: bool
    linked_card_id: str | None = None


class CustomField(Record):
    name: str


class CustomFieldValue(Record):
    card_id: str
    custom_field_id: str
    content: str


class AttachmentData(Shape):
    url: str


class Attachment(Shape):
    card_id: str
    type: str
    name: str
    data: AttachmentData


class Comment(Record):
    user_id: str | None
    text: str
    created_at: AwareDatetime


class ActionData(Shape):
    list: Record | None = None
    to_list: Record | None = None


class Action(Record):
    type: str
    user_id: str | None = None
    data: ActionData
    created_at: AwareDatetime


class People(Shape):
    users: list[User]


class CustomFields(Shape):
    custom_fields: list[CustomField]


class CardParts(People, CustomFields):
    custom_field_values: list[CustomFieldValue]
    card_memberships: list[CardMembership]
    card_labels: list[CardLabel]
    task_lists: list[TaskList]
    tasks: list[Task]
    attachments: list[Attachment]


class BoardParts(CardParts):
    board_memberships: list[BoardMembership]
    lists: list[CardList]
    labels: list[Label]
    cards: list[Card]


class One(Shape, Generic[T]):
    item: T


class WholeBoard(One[Board]):
    included: BoardParts


class WholeCard(One[Card]):
    included: CardParts


class WholeProject(Shape):
    included: CustomFields


class Page(Shape, Generic[T]):
    items: list[T]


class Comments(Page[Comment]):
    included: People


class Cards(Page[Card]):
    included: CardParts


class Release(Shape):
    version: str = ""


AnyPage = TypeVar("AnyPage", bound=Page[Any])
