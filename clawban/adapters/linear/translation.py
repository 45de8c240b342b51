"""From Linear's issues to the core's tickets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, Self

from clawban.adapters.attachments import find_uploads
from clawban.adapters.linear import queries, replies
from clawban.adapters.linear.cli import Variables
from clawban.adapters.linear.client import Client
from clawban.adapters.linear.marks import read_mark
from clawban.adapters.linear.settings import Settings
from clawban.core.agent_names import with_agent
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import (
    Attachment,
    Card,
    Comment,
    Link,
    Move,
    Relative,
    Stage,
    Thread,
    Ticket,
)

_UPLOAD = re.compile(r"https://uploads\.linear\.app/")
_OUTWARD = {"blocks": "blocks", "duplicate": "duplicate-of"}
_INWARD = {"blocks": "blocked-by", "duplicate": "duplicated-by"}

_UNARCHIVED = {"archivedAt": {"null": True}}


class Handle(NamedTuple):
    team_id: str
    archived: bool
    commented_at: str | None
    """Makes the card differ after a comment, which may leave the issue's `updatedAt` alone."""
    has_inline_comments: bool = False

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls(*json.loads(card.handle))

    @classmethod
    def of_issue(cls, issue: replies.Issue) -> Self:
        commented_at = next((c.updated_at.isoformat() for c in issue.last_comment.nodes), None)
        archived = issue.archived_at is not None
        return cls(issue.team.id, archived, commented_at, bool(issue.inline_comment.nodes))

    def encode(self) -> str:
        return json.dumps(self)


class Scope:
    """Which issues are on the board, and which state stands for which stage in each team."""

    def __init__(self, settings: Settings, stages: Mapping[Stage, str]) -> None:
        self.kind, self.id = settings.scope
        self.filter: Variables = {self.kind: {"id": {"eq": self.id}}}
        self._states = {settings.team_id: stages, **settings.other_teams}
        self.stage_of_state = {
            state: stage for states in self._states.values() for stage, state in states.items()
        }

    def holds(self, issue: replies.Filed) -> bool:
        owner = issue.project if self.kind == "project" else issue.team
        return owner is not None and owner.id == self.id and not issue.trashed

    def state_id(self, team_id: str, stage: Stage) -> str:
        if team_id not in self._states:
            raise ClawbanError(
                Code.INVALID_CONFIG,
                "The issue's team joined the project after setup, so its states are not mapped.",
                "Run `clawban setup --force` with the same options as before.",
            )
        return self._states[team_id][stage]

    def in_stages(self, *stages: Stage) -> Variables:
        ids = [state for state, stage in self.stage_of_state.items() if stage in stages]
        return {**self.filter, **_UNARCHIVED, "state": {"id": {"in": ids}}}

    def open_without_stage(self) -> Variables:
        state = {"id": {"nin": list(self.stage_of_state)}, "type": {"nin": replies.CLOSED_TYPES}}
        return {**self.filter, **_UNARCHIVED, "state": state}

    def closed(self) -> Variables:
        ways = [{"state": {"type": {"in": replies.CLOSED_TYPES}}}, {"archivedAt": {"null": False}}]
        return {**self.filter, "or": ways}


class Translator:
    """It fetches the rest of any list that did not fit into the reply."""

    def __init__(self, client: Client, scope: Scope) -> None:
        self._client = client
        self._all_of = client.all_of
        self._scope = scope

    def outline(self, issue: replies.Outline) -> Card:
        """All that is needed of an issue that is not on the board."""
        on_board = self._scope.holds(issue) and not issue.closed
        return Card(
            id=issue.identifier,
            uid=issue.id,
            title=issue.title,
            body=issue.description or "",
            stage=self._scope.stage_of_state.get(issue.state.id) if on_board else None,
            state=issue.state.name,
            closed=issue.closed and not issue.trashed,
            cancelled=issue.cancelled,
            url=issue.url,
            updated_at=issue.updated_at,
            children=None,
            blockers=None,
        )

    def card(self, issue: replies.Issue) -> Card:
        labels = issue.labels.nodes
        if len(labels) == queries.FEW_LABELS:
            labels = self._client.list_of(issue.id, "labels", replies.Page[replies.Named])
        children, inward = issue.few_children.nodes, issue.few_inverse_relations.nodes
        handle = Handle.of_issue(issue)
        return self.outline(issue)._replace(
            assignees=(issue.assignee.display_name,) if issue.assignee else (),
            mine=bool(issue.assignee and issue.assignee.is_me),
            labels=tuple(sorted(label.name for label in labels)),
            due=issue.due_date,
            comment_count=None if handle.commented_at else 0,
            author=_creator(issue),
            member=_is_by_member(issue),
            handle=handle.encode(),
            parent=next(iter(_relatives([issue.parent] if issue.parent else [])), None),
            children=_relatives(children) if len(children) < queries.FEW_RELATIVES else None,
            blockers=_blockers(inward) if len(inward) < queries.FEW_RELATIVES else None,
        )

    def whole_card(self, issue: replies.Family) -> Card:
        return _with_relatives(self.card(issue), *self._family(issue))

    def thread(self, issue: replies.Discussion) -> Thread:
        comments = self._all_of(issue.id, "comments", issue.comments)
        comments.reverse()  # They come newest first, and the sort keeps ties as they are.
        comments.sort(key=lambda comment: comment.created_at)
        return Thread(self.card(issue), tuple(_comment(each, issue.id) for each in comments))

    def ticket(self, issue: replies.LinkedDiscussion) -> Ticket:
        card, comments = self.thread(issue)
        attached = self._all_of(issue.id, "attachments", issue.attachments)
        uploads = find_uploads([card.body, *(comment.body for comment in comments)], _UPLOAD)
        attachments = (*(Attachment(each.title, each.url) for each in attached), *uploads)
        children, inward = self._family(issue)
        outward = self._all_of(issue.id, "relations", issue.relations)
        links = (
            Link(relation, other.identifier, other.title, other.closed)
            for relation, other in _related(issue.parent, children, outward, inward)
            if not other.trashed
        )
        card = _with_relatives(card, children, inward)
        return Ticket(card, comments, attachments, tuple(links), _fields(issue))

    def moves(self, spans: Iterable[replies.Span]) -> list[Move]:
        stages = self._scope.stage_of_state
        entered = (Move(stages.get(span.state_id), span.started_at) for span in spans)
        in_order = sorted(entered, key=lambda move: move.at)
        return [next(same) for _, same in groupby(in_order, key=lambda move: move.stage)]

    def was_staged_by_member(self, issue: replies.ChangeLog) -> bool:
        return any(
            _is_member(change.actor) and not change.bot_actor
            for change in self._client.rest(
                issue.history, queries.MORE["history"], {"id": issue.id}
            )
            if change.to_state_id in self._scope.stage_of_state
        )

    def _family(self, issue: replies.Family) -> tuple[list[replies.Ref], list[replies.Relation]]:
        return (
            self._all_of(issue.id, "children", issue.children),
            self._all_of(issue.id, "inverseRelations", issue.inverse_relations),
        )


def natural_id(issue: replies.Ref | replies.Place) -> tuple[str, int]:
    team, _, number = issue.identifier.rpartition("-")
    return team, int(number)


def _relatives(issues: Iterable[replies.Ref]) -> tuple[Relative, ...]:
    kept = sorted((issue for issue in issues if not issue.trashed), key=natural_id)
    return tuple(dict.fromkeys(Relative(e.identifier, e.id, e.closed, e.cancelled) for e in kept))


def _blockers(inward: Iterable[replies.Relation]) -> tuple[Relative, ...]:
    return _relatives(relation.other for relation in inward if relation.type == "blocks")


def _with_relatives(
    card: Card, children: Iterable[replies.Ref], inward: Iterable[replies.Relation]
) -> Card:
    return card._replace(children=_relatives(children), blockers=_blockers(inward))


def _related(
    parent: replies.Ref | None,
    children: Iterable[replies.Ref],
    outward: Iterable[replies.Relation],
    inward: Iterable[replies.Relation],
) -> Iterator[tuple[str, replies.Ref]]:
    if parent:
        yield "parent", parent
    for child in children:
        yield "child", child
    for relation in outward:
        yield _OUTWARD.get(relation.type, "related"), relation.other
    for relation in inward:
        yield _INWARD.get(relation.type, "related"), relation.other


def _fields(issue: replies.LinkedDiscussion) -> tuple[tuple[str, object], ...]:
    fields = {
        "priority": issue.priority_label if issue.priority else None,
        "estimate": issue.estimate,
        "cycle": issue.cycle and (issue.cycle.name or f"Cycle {issue.cycle.number}"),
        "project": issue.named_project and issue.named_project.name,
        "milestone": issue.project_milestone and issue.project_milestone.name,
        "delegate": issue.delegate and issue.delegate.display_name,
        "sla": issue.sla_breaches_at,
    }
    return tuple((name, value) for name, value in fields.items() if value is not None)


def _creator(issue: replies.Issue) -> str | None:
    if outsider := issue.external_user_creator or issue.asks_external_user_requester:
        return outsider.name
    if issue.creator:
        return issue.creator.display_name
    return (issue.bot_actor.name or issue.bot_actor.type) if issue.bot_actor else None


def _is_member(user: replies.Author | None) -> bool:
    return user is not None and (user.is_me if user.app else user.active)


def _is_by_member(issue: replies.Issue) -> bool:
    creator = issue.creator
    if creator is None or issue.external_user_creator or issue.asks_external_user_requester:
        return False
    if creator.app:
        return creator.is_me
    # An integration may file anyone's words under a member's name.
    return creator.active and not (issue.bot_actor or issue.integration_source_type)


def _comment(comment: replies.Comment, issue_id: str) -> Comment:
    user = comment.user
    by_own_hand = user is not None and not user.app and comment.bot_actor is None
    read = Comment(
        id=str(comment.id),
        author=_author(comment),
        body=comment.body,
        created_at=comment.created_at,
        member=user is not None and user.active,
        bot=not (by_own_hand or comment.external_user),
        claimed_mark=read_mark(comment.id, issue_id),
        reply_to=comment.parent_id,
        mine=user is not None and user.is_me,
    )
    return with_agent(read)


def _author(comment: replies.Comment) -> str | None:
    if comment.user:
        return comment.user.display_name
    if comment.external_user:
        return comment.external_user.name
    return (comment.bot_actor.name or comment.bot_actor.type) if comment.bot_actor else None
