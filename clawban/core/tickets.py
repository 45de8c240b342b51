"""Tickets as every adapter presents them. All times carry a time zone; all text is Markdown.

These are named tuples because dataclasses would add a tenth to the time that a verb takes.
"""

from datetime import date, datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from clawban.core.marks import (
    ACCEPTED_TAG,
    ASIDE_TAG,
    CLAIM_TAG,
    FORMER_DESCRIPTION_TAG,
    GATES_TAG,
    PARKED_TAG,
    UNPARKED_TAG,
    WITHDRAWN_TAG,
    Kind,
    Mark,
)


class Stage(StrEnum):
    """Where an open ticket stands in the workflow."""

    BACKLOG = "stage:backlog"
    BLOCKED = "stage:blocked"
    IN_PROGRESS = "stage:in-progress"
    IN_REVIEW = "stage:in-review"

    @property
    def word(self) -> str:
        """Return the stage without its prefix, such as `in-review`."""
        return self.removeprefix("stage:")


WAITING = (Stage.BLOCKED, Stage.IN_REVIEW)
"""The stages in which a ticket waits for a person."""


class Relative(NamedTuple):
    """A ticket's parent, child or blocker, as it was when that ticket was read."""

    id: str
    uid: str
    closed: bool
    cancelled: bool = False

    @property
    def is_done(self) -> bool:
        """Tell whether it was closed as done, which frees the tickets that it blocks."""
        return self.closed and not self.cancelled


class Card(NamedTuple):
    """A ticket's fields as a listing gives them, without its comments."""

    id: str
    """What people see and type, such as `GH-12`."""
    uid: str
    """Names the ticket on its board for good. No white space; stored in todo files."""
    title: str
    body: str
    stage: Stage | None
    """None when the ticket is closed or in no mapped state."""
    state: str
    """The platform's own word for where the ticket stands."""
    closed: bool
    url: str | None
    updated_at: datetime
    assignees: tuple[str, ...] = ()
    mine: bool = False
    """Whether the signed-in user is among the assignees."""
    labels: tuple[str, ...] = ()
    due: date | None = None
    comment_count: int | None = None
    """How many comments the ticket has. None where a listing does not tell."""
    author: str | None = None
    member: bool = False
    """Whether the signed-in user or a member created it, and not an outsider or an integration.

    A listing, or the reply to a write, may tell this and `read_only` only as they appear.
    """
    read_only: bool = False
    """Whether the author, though a member, is not known to have write access to the code."""
    handle: str = ""
    """Whatever else the adapter needs in order to write to this ticket."""
    rich_body: str = ""
    """The body as the platform stores it, where that is not Markdown. For the adapter alone."""
    parent: Relative | None = None
    children: tuple[Relative, ...] | None = ()
    blockers: tuple[Relative, ...] | None = ()
    """Like `children`, None where this read does not tell. An unreadable relative is left out."""
    cancelled: bool = False
    """Whether it is closed as not planned, or as a duplicate."""

    @property
    def close_reason(self) -> Literal["done", "cancelled"] | None:
        """Return why the ticket is closed, or None if it is open."""
        if not self.closed:
            return None
        return "cancelled" if self.cancelled else "done"

    def as_relative(self) -> Relative:
        """Return what another ticket that is related to this one tells of it."""
        return Relative(self.id, self.uid, self.closed, self.cancelled)

    @property
    def by_member(self) -> bool:
        """Tell whether the author is a member with write access, whose text `work` trusts."""
        return self.member and not self.read_only


class Pick(StrEnum):
    """Which tickets agents may take, going by their assignees."""

    MINE_OR_UNASSIGNED = "mine-or-unassigned"
    MINE = "mine"
    ANY = "any"

    def admits(self, card: Card) -> bool:
        """Tell whether agents may take a ticket with these assignees."""
        if self is Pick.ANY or card.mine:
            return True
        return self is Pick.MINE_OR_UNASSIGNED and not card.assignees


class Comment(NamedTuple):
    """One comment on a ticket, by a person, an agent or a bot."""

    id: str
    author: str | None
    body: str
    """The text, without the mark."""
    created_at: datetime
    member: bool
    """Whether the author is the signed-in user or belongs to the project."""
    bot: bool = False
    internal: bool = False
    """Whether the platform hides it from some who can see the ticket."""
    claimed_mark: Mark | None = None
    """The mark that the comment carries, whoever wrote it. `mark` is the one to trust."""
    reply_to: str | None = None
    mine: bool = False
    """Whether the signed-in user wrote it."""
    agent: str | None = None
    """The name under which an agent wrote it."""
    read_only: bool = False
    """Whether the author, though a member, is not known to have write access to the code."""

    @property
    def mark(self) -> Mark | None:
        """Return the comment's mark, or None if an outsider wrote it: anyone can type one."""
        return self.claimed_mark if self.member else None

    @property
    def human(self) -> bool:
        """Tell whether the words are a person's, even if Clawban posted them."""
        return self.mark.kind.speaks_for_person if self.mark else not self.bot

    @property
    def tag(self) -> str | None:
        """Return the tag that tells what kind of an agent's update the comment is, if any."""
        return self.mark.question if self.mark and self.mark.kind is Kind.UPDATE else None

    @property
    def is_pause(self) -> bool:
        """Tell whether the comment only records that the ticket is parked, unparked or gated."""
        return self.tag in (PARKED_TAG, UNPARKED_TAG, GATES_TAG)

    @property
    def is_verdict(self) -> bool:
        """Tell whether the comment records that a receipt is accepted, or is so no longer."""
        return self.tag in (ACCEPTED_TAG, WITHDRAWN_TAG)

    @property
    def is_claim(self) -> bool:
        """Tell whether the comment only records a claim, and is no part of the conversation."""
        return self.tag == CLAIM_TAG

    @property
    def is_aside(self) -> bool:
        """Tell whether a person's comment answers no question, as a reply to a suggestion."""
        mark = self.mark
        return mark is not None and mark.kind.speaks_for_person and mark.question == ASIDE_TAG

    @property
    def is_former_description(self) -> bool:
        """Tell whether the comment holds a description that an agent has replaced."""
        return self.tag == FORMER_DESCRIPTION_TAG


class Thread(NamedTuple):
    """A ticket with every one of its comments, oldest first."""

    card: Card
    comments: tuple[Comment, ...]

    def holds(self, mark: Mark) -> bool:
        """Tell whether a member's comment carries a mark with this mark's key."""
        return any(comment.mark and comment.mark.key == mark.key for comment in self.comments)

    def wording(self) -> dict[str, str]:
        """Return the texts in which a change is news: fields by name, members' comments by id."""
        card = self.card
        said = {each.id: each.body for each in self.comments if each.member and each.human}
        return {"title": card.title, "body": card.body, "due": str(card.due or ""), **said}


class Attachment(NamedTuple):
    filename: str
    url: str


class Link(NamedTuple):
    """A relation to another ticket, as `show` lists it."""

    relation: str
    """Such as `blocked-by`, `blocks`, `parent`, `child`, `duplicate-of` or `related`."""
    id: str
    """An id that `show` accepts."""
    title: str | None
    """None where the signed-in user may not read the other ticket."""
    closed: bool | None = None


class Claim(NamedTuple):
    """A named agent's hold on a ticket. Another agent may take over a stale one."""

    agent: str
    since: datetime
    stale: bool


class Ticket(NamedTuple):
    """A card with its comments, oldest first, and all else that `show` prints."""

    card: Card
    comments: tuple[Comment, ...]
    attachments: tuple[Attachment, ...] = ()
    links: tuple[Link, ...] = ()
    fields: tuple[tuple[str, object], ...] = ()
    """What else people have set, by its name on the platform. The values are JSON."""
    claim: Claim | None = None
    """The current claim. The core fills it in, and leaves claim comments out of `comments`."""
    outsiders_reply: bool = False
    """Whether an outsider's comment counts as a reply. The project fills it in from its config."""
    context: Any = None
    """Its `brief.Brief`, if that was asked for and is not empty."""


class VerbResult(NamedTuple):
    """What a verb returns: the ticket, whether the verb changed anything, and the claim on it."""

    card: Card
    changed: bool
    claim: Claim | None = None


class Move(NamedTuple):
    """The moment at which a ticket entered a stage, or left the board (`stage` is None)."""

    stage: Stage | None
    at: datetime
